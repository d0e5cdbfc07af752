"""Writing captions: beam search and sampling, for many photos at once. Neither emits <s> or <unk>."""

import itertools
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mmsem.mlbl.batches import batches, each_batch, on_device
from mmsem.mlbl.captions import END, START, UNKNOWN
from mmsem.mlbl.model import LogBilinear

# A draw that rounded up to the total probability would pick a token past the last one.
_LARGEST_DRAW = np.float32(0.999999)


class Hypothesis(NamedTuple):
    tokens: list[int]  # Without END.
    score: float  # The log probability, plus any length bonus.


def _next_words(
    model: LogBilinear, history: Tensor, encoded_photos: Tensor, nudges: Tensor | None = None, *, may_end: bool
) -> Tensor:
    """The log probability of each next token, or −∞ if it is not allowed. (n, tokens) → (n, words).

    `nudges` are added to the logits of the words that are not in the caption yet.
    """
    logits = model(history[:, -model.shape.context :], encoded_photos)
    if nudges is not None:
        logits += nudges.scatter(1, history, 0)
    log_probabilities = logits.float().log_softmax(dim=1)
    forbidden = [START, UNKNOWN] if may_end else [START, UNKNOWN, END]
    log_probabilities[:, forbidden] = -torch.inf
    return log_probabilities


def beam_search(
    model: LogBilinear, features: np.ndarray, beam: int, longest: int, bonus: float, nudges: np.ndarray | None = None
) -> list[list[Hypothesis]]:
    """Each photo's `beam` most probable captions, ranked by log P + bonus · words, as probability favours brevity.

    `nudges` make some words more probable for a photo, and others less. Shape (photos, words).
    """

    def search(rows: slice) -> list[list[Hypothesis]]:
        encoded_photos = model.encode_photos(on_device(model, features[rows]))
        own_nudges = None if nudges is None else on_device(model, nudges[rows])
        by_photo = []
        for finished in _BeamSearch(model, encoded_photos, own_nudges, beam).run(longest):
            with_bonus = [Hypothesis(tokens, score + bonus * len(tokens)) for tokens, score in finished]
            by_photo.append(_best_first(with_bonus))
        return by_photo

    by_batch = each_batch(model, search, batches(model, len(features), beam))
    return list(itertools.chain.from_iterable(by_batch))


def _best_first(hypotheses: list[Hypothesis]) -> list[Hypothesis]:
    return sorted(hypotheses, key=lambda hypothesis: -hypothesis.score)


class _BeamSearch:
    """The search for one batch of photos. A photo leaves the tensors as soon as its result is settled."""

    def __init__(self, model: LogBilinear, encoded_photos: Tensor, nudges: Tensor | None, beam: int) -> None:
        self._nudges = nudges
        self._model = model
        self._encoded_photos = encoded_photos
        self._beam = beam
        count = len(encoded_photos)
        self._finished: list[list[Hypothesis]] = [[] for _ in range(count)]
        self._photos = torch.arange(count, device=model.device)  # Those still being searched.
        self._history = self._photos.new_full((count, 1, model.shape.context), START)  # (photos, beams, tokens)
        self._scores = encoded_photos.new_zeros((count, 1), dtype=torch.float32)  # (photos, beams), best first

    def run(self, longest: int) -> list[list[Hypothesis]]:
        for length in range(longest + 1):
            self._step(may_end=length > 0, must_end=length == longest)
            self._drop_settled_photos()
            if not len(self._photos):
                break
        return self._finished

    def _step(self, *, may_end: bool, must_end: bool) -> None:
        totals = self._extensions(may_end)  # (photos, beams, words)
        ended = totals[:, :, END].clone()  # (photos, beams)
        totals[:, :, END] = -torch.inf
        candidates = totals.flatten(1)  # (photos, beams · words)
        scores, chosen = candidates.topk(min(self._beam, candidates.shape[1]), dim=1)
        # A caption ends if doing so would have earned it a place in the beam.
        earns_a_place = ended >= scores[:, -1:]
        possible = ended > -torch.inf
        self._finish(possible & (earns_a_place | must_end), ended)
        self._advance(chosen, scores)

    def _extensions(self, may_end: bool) -> Tensor:
        """The log probability of each caption so far with each next token."""
        photos, beams = self._scores.shape
        encoded_photos = self._encoded_photos[self._photos].repeat_interleave(beams, dim=0)
        nudges = None if self._nudges is None else self._nudges[self._photos].repeat_interleave(beams, dim=0)
        steps = _next_words(self._model, self._history.flatten(0, 1), encoded_photos, nudges, may_end=may_end)
        return self._scores[:, :, None] + steps.view(photos, beams, -1)

    def _finish(self, ending: Tensor, scores: Tensor) -> None:
        """Files the captions that the mask marks among their photos' best. Both are (photos, beams)."""
        photos = self._photos[ending.nonzero()[:, 0]].tolist()
        captions = self._history[ending][:, self._model.shape.context :].tolist()
        for photo, tokens, score in zip(photos, captions, scores[ending].tolist(), strict=True):
            finished = [*self._finished[photo], Hypothesis(tokens, score)]
            self._finished[photo] = _best_first(finished)[: self._beam]

    def _advance(self, chosen: Tensor, scores: Tensor) -> None:
        """`chosen` is (photos, beams), of indices into a photo's flattened (beams, words)."""
        parents = chosen // self._model.shape.words
        tokens = chosen % self._model.shape.words
        prefixes = self._history.take_along_dim(parents[:, :, None], dim=1)
        self._history = torch.cat([prefixes, tokens[:, :, None]], dim=2)
        self._scores = scores

    def _drop_settled_photos(self) -> None:
        """A further word only lowers a score, so a beam that is behind the finished captions stays behind."""
        to_beat = [self._score_to_beat(photo) for photo in self._photos.tolist()]
        unsettled = self._scores[:, 0] > self._scores.new_tensor(to_beat)
        self._photos = self._photos[unsettled]
        self._history = self._history[unsettled]
        self._scores = self._scores[unsettled]

    def _score_to_beat(self, photo: int) -> float:
        finished = self._finished[photo]
        return finished[-1].score if len(finished) == self._beam else -np.inf


@torch.inference_mode()
def sample(
    model: LogBilinear, features: np.ndarray, lengths: np.ndarray, random: np.random.Generator, *, may_end: bool
) -> list[Hypothesis]:
    """One caption per row of features, of its length; or shorter, if it may end."""
    hypotheses = []
    for rows in batches(model, len(features), 1):
        encoded_photos = model.encode_photos(on_device(model, features[rows]))
        tokens, scores = _sample_batch(model, encoded_photos, on_device(model, lengths[rows]), random, may_end)
        for padded, score in zip(tokens.tolist(), scores.tolist(), strict=True):
            hypotheses.append(Hypothesis([token for token in padded if token != END], score))
    return hypotheses


def _sample_batch(
    model: LogBilinear, encoded_photos: Tensor, lengths: Tensor, random: np.random.Generator, may_end: bool
) -> tuple[Tensor, Tensor]:
    """Tokens padded with END, (photos, longest), and their log probabilities, (photos,)."""
    context = model.shape.context
    longest = int(lengths.max())
    history = lengths.new_full((len(lengths), context + longest), END)
    history[:, :context] = START
    scores = torch.zeros(len(lengths), device=model.device)
    active = (lengths > 0).nonzero()[:, 0]  # The photos whose captions go on.
    for length in range(longest):
        if not len(active):
            break
        column = context + length
        steps = _next_words(model, history[active, :column], encoded_photos[active], may_end=may_end and length > 0)
        tokens = _draw(model, steps, random)  # (active,)
        scores[active] += steps.gather(1, tokens[:, None])[:, 0]
        history[active, column] = tokens
        active = active[(tokens != END) & (lengths[active] > length + 1)]
    return history[:, context:], scores


def _draw(model: LogBilinear, log_probabilities: Tensor, random: np.random.Generator) -> Tensor:
    """A token from each row. The draws are numpy's, so a seed means the same on every device."""
    cumulative = log_probabilities.softmax(dim=1).cumsum(dim=1)  # (n, words)
    uniform = random.random((len(cumulative), 1), np.float32) * _LARGEST_DRAW
    draws = on_device(model, uniform) * cumulative[:, -1:]
    return torch.searchsorted(cumulative, draws, right=True)[:, 0]
