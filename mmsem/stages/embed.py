"""`embed`: words become vectors from a pretrained model."""

from pathlib import Path

from mmsem.artifacts.artifact import is_artifact_like
from mmsem.artifacts.job import Job
from mmsem.artifacts.output import Output
from mmsem.artifacts.spaces import SpaceFile, lexicon_of, open_space
from mmsem.artifacts.vectors import VectorsFile, write_embedded
from mmsem.datasets.benchmarks.options import BenchmarkOptions
from mmsem.errors import MmsemError
from mmsem.lexicon import Lexicon
from mmsem.pretrained.hub import locate_model
from mmsem.records import from_record
from mmsem.runtime import files
from mmsem.runtime.execution import workers
from mmsem.settings.api import command
from mmsem.settings.embed import MAX_WORDS, Embed
from mmsem.space import Space
from mmsem.text.terms import as_text, words_to_embed


@command(Embed)
def embed(settings: Embed) -> Path:
    """Returns the path of the vectors artifact."""
    spaces = [open_space(path) for path in settings.words if is_artifact_like(files.require(path))]
    if not spaces:
        settings = settings.without("max_words", because="a list or a benchmark is taken whole")
    output = Output(settings.output, VectorsFile, settings, settings.words)
    lexicon = _words(spaces, output, settings)
    model = locate_model(settings.model, output.fingerprints.of, "text", settings.revision)
    # Only the words enter the vectors, so a space's photos and tuning sets are not inherited.
    data = [lexicon.words, lexicon.targets, lexicon.language, lexicon.lemmas, model.revision, model.tokenizer]
    job = Job(output, data=data, ignoring=["model", "revision"])
    if job.current():
        return job.keep()
    from mmsem.artifacts.word_rows import WordRows
    from mmsem.text.embedding import TextEncoder
    from mmsem.text.tokenizers import spellable_rows

    output.save_stamps()
    encoder = TextEncoder.of(model, settings.device, settings.precision, settings.pooling, settings.layer)
    lexicon = lexicon.subset(spellable_rows(model, lexicon.words))
    with workers(settings.scheduler) as pool:
        rows = WordRows(output, encoder, pool, centre=settings.centre)
        vectors = rows.vectors([as_text(word) for word in lexicon.words])
    return write_embedded(job, Space(lexicon, vectors), encoder.describe() | {"identity": rows.identity}, rows.centre)


def _words(spaces: list[SpaceFile], output: Output[VectorsFile], settings: Embed) -> Lexicon:
    from mmsem.datasets.terms import read_terms

    space_paths = {space.path for space in spaces}
    tables = [path for path in settings.words if path not in space_paths]
    terms = output.noted(read_terms(tables, from_record(BenchmarkOptions, vars(settings))))
    lexicon = words_to_embed([lexicon_of(space) for space in spaces], settings.max_words, terms)
    if not lexicon.words:
        raise MmsemError("There are no words to embed. Raise --max-words, or give a word list.")
    if len(lexicon.words) > MAX_WORDS:
        raise MmsemError(f"{len(lexicon.words):,} words are past the limit of {MAX_WORDS:,}.")
    return lexicon
