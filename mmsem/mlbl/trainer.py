"""The training loop of one model, with early stopping. A run can resume at any step."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from mmsem.errors import MmsemError
from mmsem.matrices import spans
from mmsem.mlbl import optimisation
from mmsem.mlbl.batches import on_device
from mmsem.mlbl.captions import Captions, plain_distances
from mmsem.mlbl.checkpoints import TrainingState
from mmsem.mlbl.kneser_ney import KneserNey
from mmsem.mlbl.model import TRAINING_ONLY
from mmsem.mlbl.options import TrainingPlan
from mmsem.mlbl.scoring import log_likelihoods, perplexity
from mmsem.mlbl.skip_grams import SkipGrams
from mmsem.mlbl.trained import Shape, TrainedModel
from mmsem.runtime import devices
from mmsem.runtime.execution import uninterrupted
from mmsem.runtime.progress import log, progress

# A small data set gets smaller batches, or it would see too few updates to learn from.
_LEAST_UPDATES_PER_EPOCH = 32
_SMALLEST_SHRUNK_BATCH = 4
_DIVERGED_LOSS = 50  # Per token. Guessing among a million words would lose only 14.
_UPDATE_STREAM = 1  # A last word in an update's seed, so that step n and epoch n draw different numbers.


@dataclass(frozen=True)
class Split:
    captions: Captions
    features: np.ndarray  # (photos, features), standardised


class Trainer:
    """Every random draw is seeded by the step's number, so no generator's state needs saving."""

    def __init__(
        self, shape: Shape, train: Split, plan: TrainingPlan, device: str, embeddings: np.ndarray | None = None
    ) -> None:
        self.plan = plan
        self.captions = train.captions
        self.device = device
        self.precision = devices.choose_precision(plan.precision, device)
        self.model = optimisation.initial_model(shape, train.captions, plan, embeddings).to(device)
        self.optimizer = optimisation.adamw(self.model, plan.weight_decay)
        self.features = on_device(self.model, train.features)
        self.batches = _epoch_batches(len(train.captions), plan.batch_size)

        self._skip_grams: SkipGrams | None = None
        self._kneser_ney: KneserNey | None = None
        if plan.labels == "skip-gram":
            self._skip_grams = SkipGrams(shape.context, plan.skips)
        if plan.labels == "kneser-ney":
            self._kneser_ney = KneserNey(train.captions, shape.words, shape.context, photo_discount=plan.discount)

        self._step = 0
        self._losses = np.zeros(plan.epochs)  # Summed over each epoch's tokens.
        self._dev_perplexities: list[float] = []
        self._best = self.model.weights()

    @property
    def _epochs_done(self) -> int:
        return len(self._dev_perplexities)

    def fit(self, dev: Split | None, save: Callable[[TrainingState], None]) -> TrainedModel:
        """Gives the weights of the best epoch; with no development split, those of the last."""
        try:
            while not self._finished():
                self.run_epoch()
                self._close_epoch(dev)
                save(self.state())
        except BaseException as stop:
            if not isinstance(stop, Exception):  # A signal, which can only arrive between steps.
                save(self.state())
            raise
        weights = {name: values for name, values in self._best.items() if name != TRAINING_ONLY}
        return TrainedModel(weights, self.precision, self._train_perplexities(), np.array(self._dev_perplexities))

    def _finished(self) -> bool:
        if not self._epochs_done:
            return False
        epochs_without_gain = self._epochs_done - 1 - _best_epoch(self._dev_perplexities)
        return self._epochs_done == self.plan.epochs or epochs_without_gain >= self.plan.patience

    def run_epoch(self) -> None:
        """Makes the updates that the current epoch still lacks."""
        epoch = self._epochs_done
        order = np.random.default_rng([self.plan.seed, epoch]).permutation(len(self.captions))
        batches_done = self._step - epoch * len(self.batches)
        remaining = self.batches[batches_done:]
        self.model.train()
        for batch in progress(remaining, f"Epoch {epoch + 1}", len(remaining)):
            with uninterrupted():
                self._losses[epoch] += self._update(order[batch])
                self._step += 1
        self.model.eval()

    def _update(self, batch: np.ndarray) -> float:
        """One step on these captions. Returns their summed loss, with each token counted once."""
        _seed_dropout(self.device, np.random.default_rng([self.plan.seed, self._step, _UPDATE_STREAM]))
        positions, owners = self.captions.positions(batch)
        token_count = len(positions)
        window = self.model.shape.context
        is_kept = None
        if self._skip_grams:
            examples = self._skip_grams.examples(self.captions.places[positions])
            positions = positions[examples.tokens]
            owners = owners[examples.tokens]
            window = self._skip_grams.window
            is_kept = on_device(self.model, examples.is_kept)
        contexts = on_device(self.model, self.captions.contexts(positions, plain_distances(window)))
        soft_labels = self._soft_labels(positions)  # (tokens, words)
        features = self.features[on_device(self.model, self.captions.photos[batch])]  # (captions, features)
        with devices.autocast(self.device, self.precision):
            encoded_photos = self.model.encode_photos(features)
            by_token = encoded_photos.index_select(0, on_device(self.model, owners))
            logits = self.model.predict(self.model.encode_contexts(contexts, is_kept), by_token)  # (tokens, words)
        tokens = on_device(self.model, self.captions.tokens[positions])
        loss = optimisation.backpropagate(logits, tokens, soft_labels)
        self._descend()
        return loss * (token_count / len(positions))

    def _soft_labels(self, positions: np.ndarray) -> Tensor | None:
        """None if the labels are just the next words."""
        if self._kneser_ney is None:
            return None
        return on_device(self.model, self._kneser_ney.distributions(self.captions, positions))

    def _descend(self) -> None:
        planned_updates = self.plan.epochs * len(self.batches)
        done = (self._step + 1) / (planned_updates + 1)  # Never 0 or 1, where the rate is zero.
        for group in self.optimizer.param_groups:
            group["lr"] = self.plan.learning_rate * optimisation.schedule(done)
        self.optimizer.step()
        self.optimizer.zero_grad()

    def _close_epoch(self, dev: Split | None) -> None:
        epoch = self._epochs_done
        loss = self._losses[epoch]
        if not np.isfinite(loss) or loss > _DIVERGED_LOSS * len(self.captions.tokens):
            raise MmsemError("Training diverged. Lower --learning-rate.")
        dev_perplexity = math.nan if dev is None else self._perplexity(dev)
        with uninterrupted():
            self._dev_perplexities.append(dev_perplexity)
            if _best_epoch(self._dev_perplexities) == epoch:
                self._best = self.model.weights()
        log.info(
            "Model %s, epoch %d: perplexity %.2f in training, %.2f on dev.",
            self.model.shape.model,
            epoch + 1,
            self._train_perplexities()[-1],
            dev_perplexity,
        )

    def _perplexity(self, split: Split) -> float:
        with devices.autocast(self.device, self.precision):
            return perplexity(log_likelihoods(self.model, split.captions, split.features), split.captions)

    def _train_perplexities(self) -> np.ndarray:
        return np.exp(self._losses[: self._epochs_done] / len(self.captions.tokens))

    def state(self) -> TrainingState:
        """A copy, which later updates leave alone."""
        moments = {}
        for parameter, tensors in self.optimizer.state_dict()["state"].items():
            moments[str(parameter)] = {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}
        return TrainingState(
            step=np.array(self._step, np.int64),
            losses=self._losses.copy(),
            dev_perplexities=np.array(self._dev_perplexities),
            weights=self.model.weights(),
            best=self._best,
            moments=moments,
        )

    def restore(self, state: TrainingState) -> None:
        self._step = int(state["step"])
        self._losses = state["losses"].copy()
        self._dev_perplexities = state["dev_perplexities"].tolist()
        self._best = state["best"]
        self.model.load_weights(state["weights"])
        moments = {}
        for parameter, arrays in state["moments"].items():
            moments[int(parameter)] = {name: torch.tensor(array) for name, array in arrays.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        log.info("Resuming after %d updates.", self._step)


def _epoch_batches(captions: int, batch_size: int) -> list[slice]:
    largest = max(_SMALLEST_SHRUNK_BATCH, captions // _LEAST_UPDATES_PER_EPOCH)
    return spans(captions, min(batch_size, largest))


def _seed_dropout(device: str, random: np.random.Generator) -> None:
    """Seeds this device's generator alone: `torch.manual_seed` visits every kind of device, at every update."""
    generator = torch.default_generator
    if device == "cuda":
        generator = torch.cuda.default_generators[torch.cuda.current_device()]
    generator.manual_seed(int(random.integers(2**62)))


def _best_epoch(dev_perplexities: list[float]) -> int:
    if math.isnan(dev_perplexities[0]):  # There is no development split.
        return len(dev_perplexities) - 1
    return int(np.argmin(dev_perplexities))
