"""Provenance: all that went into an artifact. A stage can only add to it, so no later stage forgets a leak."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from mmsem.records import Record


@dataclass(frozen=True)
class Step:
    """One run of a stage."""

    settings: Record  # Those that can change the result. Files appear by name.
    data: str | None = None  # A hash of the user's files that its arguments named.
    inputs: Mapping[str, str] = field(default_factory=dict)  # The same for each option, and the lemmatiser's version.

    @property
    def lemmatizes(self) -> bool:
        return self.settings.get("lemmatize", "none") != "none"

    def lineage(self) -> Record:
        return self.settings | ({"data": self.data} if self.data else {})


@dataclass(frozen=True)
class Provenance:
    steps: Mapping[str, Step] = field(default_factory=dict)  # By stage; a stage that ran again is "mix (second)".
    learned_from: frozenset[str] = frozenset()  # Hashes of the photos whose words shaped the vectors.
    tuning_sets: tuple[frozenset[str], ...] = ()  # The items of each benchmark that chose a setting.

    def joined(self, other: Provenance) -> Self:
        """That of something made from both."""
        steps = dict(self.steps)
        for label, step in other.steps.items():
            steps[_free_label(label, step, steps)] = step
        tuning_sets = tuple(dict.fromkeys(self.tuning_sets + other.tuning_sets))
        return replace(self, steps=steps, learned_from=self.learned_from | other.learned_from, tuning_sets=tuning_sets)

    def after(self, stage: str, step: Step) -> Self:
        """With one more step. It takes the stage's plain name, and an earlier run of that stage is relabelled."""
        steps = dict(self.steps)
        earlier = steps.pop(stage, None)
        steps[stage] = step
        if earlier:
            steps[_free_label(stage, earlier, steps)] = earlier
        return replace(self, steps=steps)

    def with_photos(self, hashes: Iterable[str]) -> Self:
        return self.joined(Provenance(learned_from=frozenset(hashes)))

    def with_tuning_set(self, items: Iterable[str]) -> Self:
        return self.joined(Provenance(tuning_sets=(frozenset(items),)))


def _free_label(label: str, step: Step, steps: Mapping[str, Step]) -> str:
    """The first of a stage's labels that no other step has."""
    stage = label.partition(" ")[0]
    numbered = (f"{stage} ({number})" for number in itertools.count(3))
    candidates = itertools.chain([label, f"{stage} (second)"], numbered)
    return next(candidate for candidate in candidates if steps.get(candidate, step) == step)
