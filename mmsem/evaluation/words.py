"""Scoring word spaces side by side on one benchmark."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from mmsem.datasets.benchmarks import RELATIONS, Categories, Norms, Pairs, Relations
from mmsem.evaluation import statistics
from mmsem.evaluation.records import Record, Scores
from mmsem.settings import Evaluate
from mmsem.space import Space
from mmsem.words import bare

LEAST_ITEMS = 3
CONCRETE = 3.0


@dataclass(frozen=True)
class Model:
    name: str
    space: Space
    about: Record = field(default_factory=dict)  # Goes into each of its records.


def unseen_in_tuning(benchmark: Pairs | Categories, models: list[Model]) -> tuple[np.ndarray, Record]:
    """The items to score, and what to say about the rest. A model's own tuning set is scored whole, and marked."""
    if not (tuning_sets := [set(model.space.tuned_on) for model in models if model.space.tuned_on]):
        return np.ones(len(_items(benchmark)), bool), {}
    keys = benchmark.keys
    others = set().union(*(items for items in tuning_sets if items != set(keys)))
    keep = np.array([key not in others for key in keys])
    notes = {"tuning_set": set(keys) in tuning_sets, "overlap": int((~keep).sum())}
    return keep, {name: value for name, value in notes.items() if value}


def _items(benchmark: Pairs | Categories) -> list[str]:
    return benchmark.first if isinstance(benchmark, Pairs) else benchmark.words


def score_pairs(models: list[Model], pairs: Pairs, name: str, settings: Evaluate, norms: Norms | None) -> Scores:
    keep, notes = unseen_in_tuning(pairs, models)
    pairs = pairs.select(keep)
    rows = [model.space.locate(pairs.first + pairs.second).reshape(2, -1) for model in models]
    cosines = np.array([model.space.cosines(*own) for model, own in zip(models, rows, strict=True)])
    about = [
        {"model": m.name} | m.about | notes | look_ups(m.space, pairs, own) for m, own in zip(models, rows, strict=True)
    ]
    subsets = dict(_subsets(pairs, norms, _pictured(models, rows) if settings.by_photos else None))
    return compare(about, cosines, pairs, name, settings, subsets)


def compare(
    about: list[Record],
    cosines: np.ndarray,
    pairs: Pairs,
    name: str,
    settings: Evaluate,
    subsets: dict[str, np.ndarray],
) -> Scores:
    """Records for each model's row of cosines, which are NaN for pairs that it lacks."""
    records, covered = [], np.isfinite(cosines)
    units = _units(pairs)
    for label, subset in {
        name: np.ones(len(pairs.first), bool),
        **{f"{name} [{k}]": v for k, v in subsets.items()},
    }.items():
        for at, own in enumerate(about):
            scored = subset & (covered.all(axis=0) if settings.pairs == "common" else covered[at])
            coverage = {
                "covered": int((covered[at] & subset).sum()),
                "total": int(subset.sum()),
                "scored": int(scored.sum()),
            }
            shared = own | {"benchmark": label} | coverage
            for record in _correlations(cosines[at, scored], pairs.ratings[scored], units[:, scored], settings):
                records.append(shared | record)
                if at and record["metric"] == "spearman" and record["value"] is not None:
                    records[-1] |= _against_first(cosines[[at, 0]], pairs.ratings, scored & covered[0], settings)
    detail = {
        "benchmark": name,
        "models": [own["model"] for own in about],
        "first": pairs.first,
        "second": pairs.second,
    }
    return Scores(records, {"pairs": [detail | {"ratings": pairs.ratings, "cosines": cosines}]})


def _units(pairs: Pairs) -> np.ndarray:
    """What the bootstrap draws: words where they recur across pairs, and otherwise the pairs themselves."""
    words = word_ids(pairs)
    return words if words.size and words.max() + 1 < 0.75 * words.size else np.arange(words.shape[1])[None]


def word_ids(pairs: Pairs) -> np.ndarray:
    """A number for each distinct word, in alphabetical order. Shape (2, pairs)."""
    return np.unique([bare(word) for word in pairs.first + pairs.second], return_inverse=True)[1].reshape(2, -1)


def _correlations(cosines: np.ndarray, ratings: np.ndarray, units: np.ndarray, settings: Evaluate) -> list[Record]:
    if reason := why_undefined(cosines, ratings):
        return [{"metric": metric, "value": None, "undefined": reason} for metric in ("spearman", "pearson")]
    units = np.unique(units, return_inverse=True)[1].reshape(units.shape)
    bounds = statistics.interval(
        lambda times: statistics.spearman(cosines, ratings, times), units, settings.resamples, settings.seed
    )
    resampled = {"resampled": "words" if len(units) > 1 else "pairs"} if bounds else {}
    return [
        {"metric": "spearman", "value": float(statistics.spearman(cosines, ratings)), **bounds, **resampled},
        {"metric": "pearson", "value": float(statistics.pearson(cosines, ratings))},
    ]


def why_undefined(cosines: np.ndarray, ratings: np.ndarray) -> str | None:
    if len(ratings) < LEAST_ITEMS:
        return f"only {len(ratings)} pairs are covered"
    return (
        "the ratings are constant"
        if not np.ptp(ratings)
        else "the model's scores are constant"
        if np.ptp(cosines) < 1e-6
        else None
    )


def _against_first(both: np.ndarray, ratings: np.ndarray, scored: np.ndarray, settings: Evaluate) -> Record:
    if scored.sum() < LEAST_ITEMS:
        return {}
    own, first, gold = (statistics.standard_ranks(values[scored]) for values in (*both, ratings))
    return _test((own - first) * gold, settings)


def _test(differences: np.ndarray, settings: Evaluate) -> Record:
    p = {"p": statistics.permutation_test(differences, settings.resamples, settings.seed)} if settings.resamples else {}
    return {"gain": float(differences.sum()), **p}


def look_ups(space: Space, pairs: Pairs, rows: np.ndarray) -> Record:
    """Words that were found under another word's row, and pairs of different words that share a row."""
    found = set(zip(pairs.first + pairs.second, rows.ravel().tolist(), strict=True))
    changes = sorted(
        [word, space.words[row]] for word, row in found if row >= 0 and bare(word) != bare(space.words[row])
    )
    same = np.flatnonzero((rows[0] == rows[1]) & (rows[0] >= 0))
    collapses = [[pairs.first[at], pairs.second[at]] for at in same if bare(pairs.first[at]) != bare(pairs.second[at])]
    return {
        "changed": len(changes),
        "collapsed": len(collapses),
        "changed_words": changes,
        "collapsed_pairs": collapses,
    }


def _pictured(models: list[Model], rows: list[np.ndarray]) -> np.ndarray | None:
    """Whether both words of each pair have photos, according to the first model that knows."""
    for model, own in zip(models, rows, strict=True):
        if model.space.photos is not None:
            return ((own >= 0) & (model.space.photos[own] > 0)).all(axis=0)
    return None


def _subsets(pairs: Pairs, norms: Norms | None, pictured: np.ndarray | None) -> Iterator[tuple[str, np.ndarray]]:
    if norms:
        ratings = np.array([norms.ratings.get(bare(word), 0) for word in pairs.first + pairs.second])
        yield "concrete", (concrete := ratings.reshape(2, -1).min(axis=0) >= CONCRETE)
        yield "not concrete", ~concrete
    if pictured is not None:
        yield "pictured", pictured
        yield "not pictured", ~pictured


def score_categories(models: list[Model], categories: Categories, name: str, settings: Evaluate) -> Scores:
    from mmsem.evaluation.categories import correctly_placed

    keep, notes = unseen_in_tuning(categories, models)
    categories = categories.select(keep)
    rows = np.array([model.space.locate(categories.words) for model in models])
    placed, records = np.full(rows.shape, np.nan), []
    for at, model in enumerate(models):
        scored = (rows >= 0).all(axis=0) if settings.pairs == "common" else rows[at] >= 0
        record = {"model": model.name, "benchmark": name, "metric": "purity", "value": None, **model.about, **notes}
        record |= {"covered": int((rows[at] >= 0).sum()), "total": len(categories.words), "scored": int(scored.sum())}
        if scored.sum() < LEAST_ITEMS or categories.membership[scored].any(axis=0).sum() < 2:
            records.append(record | {"undefined": f"only {scored.sum()} words, of too few classes, are covered"})
            continue
        placed[at, scored] = correctly_placed(
            model.space.cosine_matrix(rows[at, scored]), categories.membership[scored], settings.seed
        )
        differences = (placed[at] - placed[0])[np.isfinite(placed[at] - placed[0])]
        test = _test(differences / len(differences), settings) if at and len(differences) else {}
        records.append(record | _mean(placed[at, scored], settings) | test)
    return Scores(records)


def _mean(values: np.ndarray, settings: Evaluate) -> Record:
    bounds = statistics.interval(
        lambda times: values @ times / len(values), np.arange(len(values))[None], settings.resamples, settings.seed
    )
    return {"value": float(values.mean()), **bounds}


def score_relations(models: list[Model], relations: Relations, name: str, settings: Evaluate) -> Scores:
    """BLESS: each concept's highest cosine in each relation, z-scored over the relations."""
    from scipy.stats import tukey_hsd

    cosines = np.array(
        [m.space.cosines(*m.space.locate(relations.concepts + relations.relata).reshape(2, -1)) for m in models]
    )
    concepts, concept_of = np.unique(relations.concepts, return_inverse=True)
    kinds = np.unique(relations.relations)
    scores = Scores()
    for model, own in zip(models, cosines, strict=True):
        profile = _profile(
            np.where(np.isfinite(cosines).all(axis=0), own, np.nan) if settings.pairs == "common" else own,
            concept_of,
            relations.relations,
        )
        shared = {"model": model.name, "benchmark": name, **model.about, "total": len(concepts), "scored": len(profile)}
        shared["covered"] = len(_profile(own, concept_of, relations.relations))
        if len(profile) < LEAST_ITEMS:
            scores.records.append(
                shared
                | {"metric": "relations", "value": None, "undefined": f"only {len(profile)} concepts are covered"}
            )
            continue
        p_values, labels = np.nan_to_num(tukey_hsd(*profile.T).pvalue, nan=1), [RELATIONS[kind] for kind in kinds]
        for label, values, p in zip(labels, profile.T, p_values.tolist(), strict=True):
            scores.records.append(
                shared | {"metric": f"z_{label}", **_mean(values, settings), "tukey": dict(zip(labels, p, strict=True))}
            )
        scores.extend(
            Scores(
                [], {"relations": [{"benchmark": name, "model": model.name, "relations": labels, "profile": profile}]}
            )
        )
    return scores


def _profile(cosines: np.ndarray, concepts: np.ndarray, relations: np.ndarray) -> np.ndarray:
    """Shape (concepts, relations), for the concepts that have every relation."""
    best = np.full((concepts.max() + 1, len(RELATIONS)), np.nan)
    np.fmax.at(best, (concepts, relations), cosines)
    best = best[:, np.unique(relations)]
    best = best[np.ptp(best, axis=1) > 0]
    return (best - best.mean(axis=1, keepdims=True)) / best.std(axis=1, keepdims=True)
