"""The models that a study compares. Each is tuned in the same way, within the same folds."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mmsem.evaluation.cross_validation import CrossValidation, FoldSearch, HeldOut
from mmsem.evaluation.study.blocks import AddedBlock
from mmsem.matrices import Matrix, dense
from mmsem.runtime import allowance
from mmsem.runtime.execution import workers
from mmsem.runtime.progress import progress
from mmsem.semantics.mixing import Mixing, decomposed, side_by_side, visual_block

Blocks = tuple[int, ...]


@dataclass(frozen=True)
class Controls:
    """What the fused model must beat, for some of its blocks to have added anything."""

    without: HeldOut  # The model without them.
    shuffled: list[np.ndarray]  # Its predictions with them shuffled, for each draw.


@dataclass(frozen=True)
class StudyModels:
    text: HeldOut
    fused: HeldOut
    controls: Controls  # For all the added blocks together.
    by_block: list[Controls]  # For each one, if there are several.


class _Fitter:
    """Searches each combination of blocks, real or shuffled, at most once."""

    def __init__(self, text: Matrix, blocks: Sequence[AddedBlock], validation: CrossValidation, mixing: Mixing) -> None:
        self._text = text
        self._blocks = blocks
        self._validation = validation
        self._mixing = mixing
        self._combinations = _combinations(len(blocks))
        self._real = [self._visual(block, None) for block in blocks]
        self.text_only = self._search((), self._real)
        self._real_searches = {combination: self._search(combination, self._real) for combination in self._combinations}

    def check_direction(self) -> None:
        self._validation.check_direction(self._real_searches[self._combinations[-1]])

    def without(self, left_out: Blocks) -> HeldOut:
        searches = [search for used, search in self._real_searches.items() if set(used).isdisjoint(left_out)]
        return self._validation.best_of(searches or [self.text_only])

    def draw(self, number: int, questions: Sequence[Blocks]) -> list[np.ndarray]:
        """For each question, the fused model's predictions when the blocks in it are shuffled."""
        seeds = np.random.SeedSequence([self._mixing.seed, number]).spawn(len(self._blocks))
        shuffled = [
            self._visual(block, np.random.default_rng(seed)) for block, seed in zip(self._blocks, seeds, strict=True)
        ]
        searches: dict[tuple[Blocks, Blocks], FoldSearch]  # By the blocks in use, and those of them that are shuffled.
        searches = {(used, ()): search for used, search in self._real_searches.items()}
        predictions = []
        for question in questions:
            visuals = [(shuffled if block in question else self._real)[block] for block in range(len(self._blocks))]
            keys = [(used, tuple(block for block in used if block in question)) for used in self._combinations]
            for key in keys:
                if key not in searches:
                    searches[key] = self._search(key[0], visuals)
            predictions.append(self._validation.best_of([searches[key] for key in keys]).predictions)
        return predictions

    def _visual(self, block: AddedBlock, shuffle: np.random.Generator | None) -> np.ndarray:
        visual, _ = visual_block(self._text, block.sightings.observed(shuffle), self._mixing)
        return dense(visual)

    def _search(self, used: Blocks, visuals: Sequence[np.ndarray]) -> FoldSearch:
        """The blocks in use count equally, as one."""
        parts = [visuals[block] for block in used]
        visual = side_by_side(parts) if parts else np.zeros((len(self._text), 0), np.float32)
        mixture, _ = decomposed(self._text, visual, self._mixing)
        names = tuple(self._blocks[block].name for block in used) if len(self._blocks) > 1 else ()
        return self._validation.search(mixture, names)


def _combinations(count: int) -> list[Blocks]:
    """Each block alone, all but one, and all. Up to three blocks, that is every combination."""
    sizes = sorted({1, count - 1, count} - {0})
    return [used for size in sizes for used in itertools.combinations(range(count), size)]


def fit_models(
    text: Matrix, blocks: Sequence[AddedBlock], validation: CrossValidation, mixing: Mixing, draws: int
) -> StudyModels:
    """`text` has unit rows, and the blocks' words are among them."""
    fitter = _Fitter(text, blocks, validation, mixing)
    fitter.check_direction()
    every_block = tuple(range(len(blocks)))
    questions = [every_block, *((block,) for block in every_block if len(blocks) > 1)]
    with workers() as pool, allowance.limited_to(1):  # The draws fill the cores, so each has one thread.
        by_draw = list(progress(pool.map(lambda draw: fitter.draw(draw, questions), range(draws)), "Draws", draws))
    controls = [
        Controls(fitter.without(question), [predictions[index] for predictions in by_draw])
        for index, question in enumerate(questions)
    ]
    text_alone = validation.text_alone(fitter.text_only.mixture)
    return StudyModels(text_alone, fitter.without(()), controls[0], controls[1:])
