"""A study's methods paragraph, written from its provenance."""

from pathlib import Path

from mmsem.evaluation.results import Results
from mmsem.provenance import Provenance
from mmsem.records import Record

# A sentence for each earlier stage, filled in from its settings.
_STAGES = {
    "count": "Word vectors were made by counting co-occurrences within {window} words on each side, {weighted}.",
    "embed": "Words were given vectors by a pretrained model ({model}).",
    "import": "Vectors that were made elsewhere were imported.",
    "visual-words": "Each photo was described by a bag of {size:,} visual words, counted on a {grid} by {grid} grid.",
    "encode": "Each photo was described by the features of a pretrained network ({model}).",
    "topics": "Visual words were grouped into {topics} topics.",
    "reduce": "Vectors were reduced by singular value decomposition (SVD) to at most {rank} dimensions.",
    "fuse": "One of the inputs was itself a fusion of text and visual vectors.",
}
_WEIGHTINGS = {
    "ppmi": "weighted by positive pointwise mutual information",
    "lmi": "weighted by local mutual information",
    "none": "with no weighting",
}
# By the number of words in an item.
_MEASURES = {
    1: "Word norms were predicted by ridge regression, and scored by R² on held-out words.",
    2: "Pairs were scored by Spearman's correlation between a model's similarities and the judgements.",
    3: "Triplets were scored by the share in which a model's cosines gave the choice that a person made.",
}
_ALIASES = "A table of aliases linked labels and senses to the words that they stand for."
_SUBJECTS = "A matrix with several subjects was scored by their mean correlation, and its test allows for their spread."
_TEST = (
    "The margin is the fused model's score less that of the better control. Its 95% interval and two-tailed p come "
    "from t tests whose variance is cluster-robust by word (Aronow, Samii & Assenova, 2015), and which allow for the "
    "spread of the shuffled draws. A gain was claimed only if it held against both controls."
)


def methods_paragraph(provenance: Provenance, results: Results) -> str:
    settings = provenance.steps["study"].settings
    has_photos = any(study.example_photos for study in results.studies)
    sentences = [
        *(_stage_sentence(label.partition(" ")[0], step.settings) for label, step in provenance.steps.items()),
        _photos_sentence(settings) if has_photos else "",
        _ALIASES if settings.get("aliases") else "",
        *_design_sentences(settings, has_photos=has_photos),
        *(_MEASURES[len(study.words)] for study in results.studies),
        _SUBJECTS if any(score.ceiling for score in results.scores) else "",
        _TEST,
    ]
    return " ".join(dict.fromkeys(filter(None, sentences)))


def _stage_sentence(stage: str, settings: Record) -> str:
    if stage == "encode" and settings.get("features"):
        return "Each photo was described by features that were computed elsewhere."
    if stage == "visual-words" and settings.get("codebook"):
        return "Each photo was described by a bag of visual words, from an existing codebook."
    weighted = _WEIGHTINGS[settings.get("weighting", "none")]
    model = Path(settings.get("model") or "").name  # It may be a folder.
    return _STAGES.get(stage, "").format_map(settings | {"weighted": weighted, "model": model})


def _photos_sentence(settings: Record) -> str:
    photos = "training photos" if settings.get("split") == "train" else "photos"
    least = settings.get("min_photos") or 1
    condition = f", if there were at least {least}" if least > 1 else ""
    return f"A word's visual vector was pooled from the {photos} whose tags or captions name it{condition}."


def _design_sentences(settings: Record, *, has_photos: bool) -> list[str]:
    shuffled = "features shuffled among the photos" if has_photos else "added vectors shuffled among the words"
    return [
        "A word that had no added vector was given one predicted from its text vector.",
        "The text and the added vectors were decomposed together by SVD, and then fused.",
        (
            f"The words were dealt into {settings['folds']} folds (seed {settings['seed']}), and each item was scored "
            "by a fusion whose settings were chosen on items that share no word with it."
        ),
        (
            "Two controls were tuned in the same way: the text control had the text alone, and the shuffled control "
            f"had the {shuffled}, in each of {settings['draws']:,} draws."
        ),
    ]
