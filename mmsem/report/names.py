"""What the page calls models, benchmarks and columns of ratings. A page that is shared should not give away folders."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from mmsem.artifacts.scores import ScoresFile
from mmsem.errors import encodable
from mmsem.evaluation.cases import Case
from mmsem.evaluation.results import PairDetails, Results, StudyDetails
from mmsem.evaluation.score import Score

_CASES = {
    Case.TEXT: "Text alone",
    Case.IMAGE: "Photos alone",
    Case.NAIVE_FEATURE_LEVEL: "Joined vectors, untuned",
    Case.NAIVE_SCORE_LEVEL: "Averaged cosines, untuned",
    Case.TEXT_MIXED: "Text, after mixing",
    Case.IMAGE_MIXED: "Photos, after mixing",
    Case.TUNED_FEATURE_LEVEL: "Joined vectors, tuned",
    Case.TUNED_SCORE_LEVEL: "Averaged cosines, tuned",
    Case.CROSS_VALIDATED: "Fused, tuned by fold",
}
_STAGES = {
    "count": "Text counts",
    "import": "Imported",
    "reduce": "Reduced",
    "topics": "Visual topics",
    "visual-words": "Visual words",
    "encode": "Photo features",
    "fuse": "Fused",
    "train-mlbl": "Captioner",
}


def readable_results(files: Sequence[ScoresFile]) -> list[Results]:
    """One for each file. A study's benchmark is kept apart from the same one in any other file."""
    parts = [file.results() for file in files]
    short = _short_names(name for part in parts for score in part.scores for name in _files_named(score))
    file_names = _short_names(str(file.path) for file in files)
    uses = Counter(name for part in parts for name in {short[score.benchmark] for score in part.scores})
    readable = []
    for file, part in zip(files, parts, strict=True):
        results = _with_short_names(part, short)
        shared = [name for name, count in uses.items() if count > 1 and results.studies]
        benchmarks = {name: f"{name} in {file_names[str(file.path)]}" for name in shared}
        models = {score.model: _model_name(score, results) for score in results.scores}
        readable.append(_with_readable_columns(_renamed(results, models, benchmarks)))
    return readable


def _files_named(score: Score) -> Iterator[str]:
    yield from filter(None, [score.model, score.benchmark, score.file, score.margin and score.margin.block])
    for choice in score.choices or []:
        yield from choice.get("blocks", [])


def _short_names(names: Iterable[str]) -> Mapping[str, str]:
    """File names without their folders, except where it takes those to tell two apart."""
    by_file_name = defaultdict(set)
    for name in names:
        by_file_name[Path(name).name].add(name)
    short: dict[str, str] = {}
    for alike in by_file_name.values():
        shared_folder = os.path.commonpath([Path(name).absolute().parent for name in alike])
        short |= {name: os.path.relpath(name, shared_folder) for name in alike}
    # The details are stored as labels, which have escapes where the scores have stray bytes.
    short = {name: encodable(short_name) for name, short_name in short.items()}
    return short | {encodable(name): short_name for name, short_name in short.items()}


def _with_short_names(results: Results, short: Mapping[str, str]) -> Results:
    renamed = _renamed(results, short, short)
    return replace(renamed, scores=[_with_short_sources(score, short) for score in renamed.scores])


def _with_short_sources(score: Score, short: Mapping[str, str]) -> Score:
    """The mixed artifact of a named case, and the blocks of a study."""
    score = replace(score, file=short.get(score.file or ""))
    if score.margin and score.margin.block:
        score = replace(score, margin=replace(score.margin, block=short[score.margin.block]))
    if score.choices and all("blocks" in choice for choice in score.choices):
        choices = [choice | {"blocks": [short[block] for block in choice["blocks"]]} for choice in score.choices]
        score = replace(score, choices=choices)
    return score


def _renamed(results: Results, models: Mapping[str, str], benchmarks: Mapping[str, str]) -> Results:
    def model(name: str) -> str:
        return models.get(name, name)

    def benchmark(name: str) -> str:
        return benchmarks.get(name, name)

    def renamed[Details: (PairDetails, StudyDetails)](details: Details) -> Details:
        return replace(details, benchmark=benchmark(details.benchmark), models=list(map(model, details.models)))

    return Results(
        [replace(score, benchmark=benchmark(score.benchmark), model=model(score.model)) for score in results.scores],
        list(map(renamed, results.pairs)),
        [replace(part, benchmark=benchmark(part.benchmark), model=model(part.model)) for part in results.relations],
        list(map(renamed, results.studies)),
    )


def _model_name(score: Score, results: Results) -> str:
    if score.case is Case.FUSED and results.studies:
        return f"Text + {_added_name(results)}"
    if score.case in _CASES:
        name = _CASES[score.case]
        return name if results.studies else f"{name} ({score.model})"
    if score.origin and score.origin.stage in _STAGES and not (score.case or score.baseline):
        return f"{_STAGES[score.origin.stage]} ({score.model})"
    return score.model


def _added_name(results: Results) -> str:
    if any(score.margin and score.margin.block for score in results.scores):
        return "all that was added"
    return "photos" if any(study.example_photos for study in results.studies) else "added vectors"


def _with_readable_columns(results: Results) -> Results:
    """`mean_similarity` becomes "mean similarity", unless another column is already called that."""
    taken = {score.column for score in results.scores}

    def column(heading: str) -> str:
        spaced = heading.replace("_", " ").strip()
        return encodable(spaced if spaced and spaced not in taken else heading)

    def renamed(study: StudyDetails) -> StudyDetails:
        return replace(study, column=column(study.column), headings=list(map(column, study.headings)))

    return Results(
        [replace(score, column=column(score.column)) if score.column else score for score in results.scores],
        [replace(pairs, heading=column(pairs.heading)) for pairs in results.pairs],
        results.relations,
        list(map(renamed, results.studies)),
    )
