"""What training saves in order to resume, and what it asks of the place that keeps it."""

from typing import Protocol, TypedDict

import numpy as np

from mmsem.mlbl.trained import Weights


class TrainingState(TypedDict):
    step: np.ndarray  # (): the updates made so far.
    losses: np.ndarray  # (planned epochs,): summed over each epoch's tokens.
    dev_perplexities: np.ndarray  # (finished epochs,)
    weights: Weights
    best: Weights
    moments: Weights  # AdamW's state.


class Checkpoints(Protocol):
    """Keeps the latest state of each model of one run. A state from other data or another plan must not be given."""

    def load(self, name: str) -> TrainingState | None: ...

    def save(self, name: str, state: TrainingState) -> None: ...
