"""log P(caption | photo) for every pair of a caption and a photo, and the rankings that follow from it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mmsem.matrices import spans
from mmsem.mlbl.batches import batches, each_batch, on_device
from mmsem.mlbl.captions import Captions, plain_distances
from mmsem.mlbl.model import LogBilinear
from mmsem.mlbl.scoring import log_likelihoods

_PHOTOS_AT_ONCE = 4096  # Each has a logit for every word, which bounds the memory.
# exp(−43)² is still a normal float32. Smaller products would be denormal numbers, which are slow, or zero.
_LEAST_LOGIT = -43
# The axes of a table of scores.
_CAPTIONS = 0
_PHOTOS = 1
_NO_BOOST = np.zeros((1, 1), np.float32)


@torch.inference_mode()
def all_pairs(model: LogBilinear, captions: Captions, features: np.ndarray) -> np.ndarray:
    """Exact, for an additive model. Shape (captions, photos).

    With logits = a(context) + c(photo), log P(w) = a[w] + c[w] − log(exp(a) · exp(c)), so one matrix product gives
    the normalisers of all contexts with all photos.
    """
    scores = np.zeros((len(captions), len(features)), np.float32)
    for photos in spans(len(features), _PHOTOS_AT_ONCE):
        _score_photos(model, captions, features[photos], out=scores[:, photos])
    return scores


def _score_photos(model: LogBilinear, captions: Captions, features: np.ndarray, out: np.ndarray) -> None:
    c = _photo_logits(model, features)  # (words, photos)
    exp_c = _exp(c)

    def score(batch: slice) -> None:
        positions, owners = captions.positions(np.arange(batch.start, batch.stop))
        contexts = captions.contexts(positions, plain_distances(model.shape.context))
        by_token = _token_scores(model, contexts, captions.tokens[positions], c, exp_c)
        by_caption = by_token.new_zeros(batch.stop - batch.start, by_token.shape[1])
        by_caption.index_add_(0, on_device(model, owners), by_token)
        out[batch] = by_caption.cpu().numpy()

    each_batch(model, score, batches(model, len(captions), captions.lengths.mean()))


def _photo_logits(model: LogBilinear, features: np.ndarray) -> Tensor:
    """c = R Cₘ x, less each photo's maximum so that exp cannot overflow. Shape (words, photos)."""
    c = functional.linear(model.encode_photos(on_device(model, features)), model.embeddings)
    c -= c.amax(dim=1, keepdim=True)
    return c.T.contiguous()


def _context_logits(model: LogBilinear, contexts: np.ndarray) -> Tensor:
    """a = R Σᵢ Cᵢ R[wᵢ] + b, less each context's maximum. Shape (contexts, words)."""
    a = functional.linear(model.encode_contexts(on_device(model, contexts)), model.embeddings, model.bias)
    a -= a.amax(dim=1, keepdim=True)
    return a


def _token_scores(model: LogBilinear, contexts: np.ndarray, tokens: np.ndarray, c: Tensor, exp_c: Tensor) -> Tensor:
    """log P(token | its context, photo). Shape (tokens, photos)."""
    distinct, copies = np.unique(contexts, axis=0, return_inverse=True)  # Many captions begin alike.
    a = _context_logits(model, distinct)
    log_normalisers = (_exp(a) @ exp_c).log_()  # (distinct contexts, photos)
    rows = on_device(model, copies)
    words = on_device(model, tokens)
    return a[rows, words, None] + c[words] - log_normalisers[rows]


def _exp(logits: Tensor) -> Tensor:
    return logits.clamp(min=_LEAST_LOGIT).exp_()


class Rankings(NamedTuple):
    """Two tables of scores, each (captions, photos)."""

    photos: np.ndarray  # A row ranks the photos for a caption.
    captions: np.ndarray  # A column ranks the captions for a photo.


class _Table(NamedTuple):
    captions: Captions
    features: np.ndarray
    rough: np.ndarray  # The additive model's log probabilities, (captions, photos).


class Ranker:
    """Rough scores from an additive model. If the full model is another one, it refines those of a shortlist.

    A boost is another model's score for each pair. It is added to the scores, and so helps to choose the shortlist.
    """

    def __init__(self, model: LogBilinear, additive: LogBilinear, shortlist: int) -> None:
        self._model = model
        self._additive = additive
        self._shortlist = shortlist

    def photos_for(self, captions: Captions, features: np.ndarray, boost: np.ndarray = _NO_BOOST) -> np.ndarray:
        """log P(caption | photo), plus the boost. Shape (captions, photos)."""
        rough = all_pairs(self._additive, captions, features)
        return self._rank_photos(_Table(captions, features, rough), boost)

    def both_ways(
        self,
        captions: Captions,
        features: np.ndarray,
        bank: np.ndarray,
        boosts: Rankings | None = None,
        *,
        per_token: bool,
    ) -> Iterator[Rankings]:
        """The captioner's own rankings, and then those with the boosts, if there are any."""
        table = _Table(captions, features, all_pairs(self._additive, captions, features))
        priors = self._log_priors(captions, bank)
        for boost in filter(None, [Rankings(_NO_BOOST, _NO_BOOST), boosts]):
            yield Rankings(
                photos=self._rank_photos(table, boost.photos),
                captions=self._rank_captions(table, priors, boost.captions, per_token),
            )

    def _rank_photos(self, table: _Table, boost: np.ndarray) -> np.ndarray:
        shortlisted = _top_mask(table.rough + boost, self._shortlist, _PHOTOS)
        return self._shortlist_first(self._refine(table, shortlisted) + boost, shortlisted, _PHOTOS)

    def _rank_captions(
        self, table: _Table, priors: tuple[np.ndarray, np.ndarray], boost: np.ndarray, per_token: bool
    ) -> np.ndarray:
        """log P(caption | photo) − log P(caption). Without the prior, short and common captions would always win."""
        rough_prior, prior_correction = priors
        lengths = table.captions.lengths[:, None] if per_token else np.ones((1, 1), np.float32)
        scaled_boost = boost / lengths.mean()
        rough_ratios = (table.rough - rough_prior) / lengths + scaled_boost
        shortlisted = _top_mask(rough_ratios, self._shortlist, _CAPTIONS)
        refined_ratios = (self._refine(table, shortlisted) - rough_prior - prior_correction) / lengths + scaled_boost
        ratios = np.where(shortlisted, refined_ratios, rough_ratios)
        return self._shortlist_first(ratios, shortlisted, _CAPTIONS)

    def _log_priors(self, captions: Captions, bank: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rough log P(caption), and what refining adds to it. Each is (captions, 1).

        P(caption) is the mean of P(caption | photo) over the bank. A few photos carry nearly all of that mean, so
        only they are refined.
        """
        rough = all_pairs(self._additive, captions, bank)
        leading = _top_mask(rough, self._shortlist, _PHOTOS)
        refined = self._refine(_Table(captions, bank, rough), leading)
        rough_part = log_mean_exp(np.where(leading, rough, -np.inf))
        refined_part = log_mean_exp(np.where(leading, refined, -np.inf))
        return log_mean_exp(rough), refined_part - rough_part

    def _refine(self, table: _Table, mask: np.ndarray) -> np.ndarray:
        """Where the mask is set, the mean of both models' log probabilities."""
        scores = table.rough.copy()
        if self._model is not self._additive:
            full = log_likelihoods(self._model, table.captions, table.features, np.argwhere(mask))
            scores[mask] = (table.rough[mask] + full) / 2
        return scores

    def _shortlist_first(self, scores: np.ndarray, shortlisted: np.ndarray, axis: int) -> np.ndarray:
        """The two models' scores are not on one scale, so the rest are moved to at least 1 below the shortlist."""
        if self._model is self._additive:
            return scores
        worst_inside = scores.min(axis, keepdims=True, where=shortlisted, initial=np.inf)
        best_outside = scores.max(axis, keepdims=True, where=~shortlisted, initial=-np.inf)
        drop = (best_outside - worst_inside + 1).clip(0)
        return np.where(shortlisted, scores, scores - drop)


def _top_mask(scores: np.ndarray, size: int, axis: int) -> np.ndarray:
    """Marks the `size` highest scores along an axis."""
    size = min(size, scores.shape[axis])
    highest = np.argpartition(-scores, size - 1, axis=axis).take(range(size), axis=axis)
    mask = np.zeros(scores.shape, bool)
    np.put_along_axis(mask, highest, True, axis=axis)
    return mask


def log_mean_exp(scores: np.ndarray) -> np.ndarray:
    """Over the photos. Shape (captions, 1)."""
    top = scores.max(axis=_PHOTOS, keepdims=True)
    return top + np.log(np.exp(scores - top).mean(axis=_PHOTOS, keepdims=True))
