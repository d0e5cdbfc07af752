"""The training loop of one model, with early stopping. A run can resume at any step."""

import functools
import math
from collections.abc import Callable

import numpy as np
import torch

from mmsem.errors import MmsemError
from mmsem.matrices import spans
from mmsem.mlbl import optimisation
from mmsem.mlbl.captions import Split
from mmsem.mlbl.checkpoints import TrainingState
from mmsem.mlbl.model import TRAINING_ONLY, LogBilinear
from mmsem.mlbl.objective import Objective
from mmsem.mlbl.options import TrainingPlan
from mmsem.mlbl.scoring import log_likelihoods, perplexity
from mmsem.mlbl.trained import TrainedModel
from mmsem.runtime import allowance, devices
from mmsem.runtime.execution import Workers, uninterrupted
from mmsem.runtime.progress import log, progress

# A small data set gets smaller batches, or it would see too few updates to learn from.
_LEAST_UPDATES_PER_EPOCH = 32
_SMALLEST_SHRUNK_BATCH = 4
_DIVERGED_LOSS = 50  # Per token. Guessing among a million words would lose only 14.
_UPDATE_STREAM = 1  # A last word in an update's seed, so that step n and epoch n draw different numbers.
# Threads share out each batch. A smaller share would cost more to start and to add up than it saves.
_LEAST_TOKENS_PER_SHARE = 80
_LEAST_PRODUCTS_PER_SHARE = 2**25  # Tokens times weights.


class Trainer:
    """Every random draw is seeded by the step's number, so no generator's state needs saving."""

    def __init__(self, model: LogBilinear, train: Split, plan: TrainingPlan, device: str) -> None:
        self.plan = plan
        self.captions = train.captions
        self.device = device
        self.precision = devices.choose_precision(plan.precision, device)
        self.model = model.to(device)
        self.batches = _epoch_batches(len(train.captions), plan.batch_size)
        self._objective = Objective(self.model, train, plan, self.precision)
        self._shares = self._shares_per_batch()
        self._optimizer = optimisation.AdamW(self.model, plan.weight_decay, self._shares)

        self._step = 0
        self._losses = np.zeros(plan.epochs)  # Summed over each epoch's tokens.
        self._dev_perplexities: list[float] = []
        self._best = self.model.weights()

    def _shares_per_batch(self) -> int:
        if self.device != "cpu":
            return 1
        tokens = len(self.captions.tokens) // len(self.batches)
        products = tokens * sum(parameter.numel() for parameter in self.model.parameters())
        worthwhile = min(tokens // _LEAST_TOKENS_PER_SHARE, products // _LEAST_PRODUCTS_PER_SHARE)
        return max(1, min(allowance.jobs(), worthwhile))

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
        with devices.torch_workers(self.device) as pool:
            for batch in progress(remaining, f"Epoch {epoch + 1}, updates", len(remaining)):
                with uninterrupted():
                    self._losses[epoch] += self._update(order[batch], pool)
                    self._step += 1
        self.model.eval()

    def _update(self, batch: np.ndarray, pool: Workers) -> float:
        """One step on these captions. Returns their summed loss."""
        shares = self._shared_out(batch)
        random = np.random.default_rng([self.plan.seed, self._step, _UPDATE_STREAM])
        seeds = random.integers(2**62, size=len(shares)).tolist()
        results = list(pool.map(lambda task: self._objective(*task), zip(shares, seeds, strict=True)))

        gradients = [result.gradient for result in results]
        descend = functools.partial(
            self._optimizer.update, gradients=gradients, updates_done=self._step, rate=self._learning_rate()
        )
        list(pool.map(descend, range(self._shares)))
        return sum(result.loss for result in results)

    def _shared_out(self, batch: np.ndarray) -> list[np.ndarray]:
        """Dealt out in order of length, so that the shares have about as many tokens."""
        by_length = batch[np.argsort(self.captions.lengths[batch], kind="stable")]
        return [by_length[share :: self._shares] for share in range(min(self._shares, len(batch)))]

    def _learning_rate(self) -> float:
        planned_updates = self.plan.epochs * len(self.batches)
        done = (self._step + 1) / (planned_updates + 1)  # Never 0 or 1, where the rate is zero.
        return self.plan.learning_rate * optimisation.schedule(done)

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
        return TrainingState(
            step=np.array(self._step, np.int64),
            losses=self._losses.copy(),
            dev_perplexities=np.array(self._dev_perplexities),
            weights=self.model.weights(),
            best=self._best,
            moments={name: values.cpu().numpy().copy() for name, values in self._optimizer.moments.items()},
        )

    def restore(self, state: TrainingState) -> None:
        self._step = int(state["step"])
        self._losses = state["losses"].copy()
        self._dev_perplexities = state["dev_perplexities"].tolist()
        self._best = state["best"]
        self.model.load_weights(state["weights"])
        for name, values in state["moments"].items():
            self._optimizer.moments[name].copy_(torch.from_numpy(values))
        log.info("Resuming after %d updates.", self._step)


def _epoch_batches(captions: int, batch_size: int) -> list[slice]:
    largest = max(_SMALLEST_SHRUNK_BATCH, captions // _LEAST_UPDATES_PER_EPOCH)
    return spans(captions, min(batch_size, largest))


def _best_epoch(dev_perplexities: list[float]) -> int:
    if math.isnan(dev_perplexities[0]):  # There is no development split.
        return len(dev_perplexities) - 1
    return int(np.argmin(dev_perplexities))
