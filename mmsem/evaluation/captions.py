"""A captioner's scores on captioned photos: perplexity, the quality of its captions, and retrieval."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, assert_never

import numpy as np

from mmsem.errors import MmsemError
from mmsem.evaluation import recall
from mmsem.evaluation.caption_metrics import ORDERS, Comparison, bleu
from mmsem.evaluation.nearest_photo import nearest_captions
from mmsem.evaluation.score import Score
from mmsem.evaluation.statistics import Resampling, interval
from mmsem.matrices import unit
from mmsem.mlbl.captioner import Captioner
from mmsem.mlbl.captions import CaptionedPhotos, Captions, tokenize_captions
from mmsem.mlbl.decoding import sample
from mmsem.mlbl.kneser_ney import KneserNey
from mmsem.mlbl.options import BeamSearch
from mmsem.mlbl.retrieval import Rankings
from mmsem.mlbl.scoring import log_likelihoods, perplexity
from mmsem.settings.evaluation import Task

# From sums of per-photo statistics, along the last axis, to a score. It makes the bootstrap one matrix product.
_Aggregate = Callable[[np.ndarray], np.ndarray]

MAX_RETRIEVAL_PAIRS = 200_000_000  # Several tables with a score for every pair are in memory at once.
_KNESER_NEY_ORDER = 4
_SAMPLING_ROUNDS = 10  # One round is noisy, and meets only one of a photo's references.
_RECALL_AT = (1, 5, 10)


@dataclass(frozen=True)
class CaptionScoring:
    search: BeamSearch
    shortlist: int
    baseline: Literal["bank", "mean-photo"]  # What a caption's score is measured against when captions are ranked.


@dataclass(frozen=True)
class CaptionResults:
    scores: list[Score]
    written: list[str] | None  # Each photo's best caption, if `captions` was among the tasks.


def score_captioner(
    captioner: Captioner,
    photos: CaptionedPhotos,
    tasks: Sequence[Task],
    options: CaptionScoring,
    resampling: Resampling,
    *,
    benchmark: str,
    training: CaptionedPhotos | None = None,
) -> CaptionResults:
    """Scores in the order of the tasks, under the captioner's name. The resampling's seed also draws the samples.

    The `training` photos give a baseline its captions.
    """
    scorer = _Scorer(captioner, photos, resampling, benchmark)
    scores = []
    written = None
    for task in tasks:
        match task:
            case "perplexity":
                scores += scorer.perplexities()
            case "captions":
                best = [captions[0] for captions in captioner.caption(photos.features, options.search)]
                written = [caption.text for caption in best]
                scores += scorer.caption_quality([caption.words for caption in best], _signature(captioner, options))
                if training and captioner.trained.shape.uses_photos:
                    copied = nearest_captions(captioner.trained, training, photos.features)
                    copied_scores = scorer.caption_quality(copied, f"training-photos:{len(training)}")
                    scores += _as_baseline(copied_scores, "Nearest training photo")
            case "sampled":
                scores += scorer.sampled_bleu(resampling.seed)
            case "retrieval":
                scores += scorer.retrieval(options)
            case _:
                assert_never(task)
    return CaptionResults(scores, written)


def _signature(captioner: Captioner, options: CaptionScoring) -> str:
    guide = "|guide:yes" if captioner.image_text else ""
    return f"beam:{options.search.beam}|length-bonus:{options.search.length_bonus}{guide}"


def _as_baseline(scores: list[Score], name: str) -> list[Score]:
    return [replace(score, model=name, baseline=True) for score in scores]


class _Scorer:
    """What the tasks share. Intervals come from drawing photos, each with all its captions."""

    def __init__(self, captioner: Captioner, photos: CaptionedPhotos, resampling: Resampling, benchmark: str) -> None:
        self._captioner = captioner
        self._trained = captioner.trained
        self._resampling = resampling
        self._benchmark = benchmark
        self._photos = photos
        self._photo_count = len(photos)
        self._references = tokenize_captions(photos.captions)
        self._captions = Captions.encode(self._references, self._trained.words)
        self._features = self._trained.standardiser(photos.features)

    def perplexities(self) -> list[Score]:
        """The captioner's, and that of an n-gram model of the same training captions."""
        captions = self._captions
        signature = f"words:{len(self._trained.words)}|min-count:{self._trained.min_count}|end-token:scored"
        by_caption = log_likelihoods(self._captioner.model, captions, self._features)
        log_likelihood = np.bincount(captions.photos, by_caption)
        tokens = np.bincount(captions.photos, captions.lengths)
        per_photo = np.column_stack([log_likelihood, tokens])
        score = self._with_interval("perplexity", per_photo, lambda sums: np.exp(-_ratio(sums)), signature)
        return [score, self._kneser_ney_perplexity(signature)]

    def _kneser_ney_perplexity(self, signature: str) -> Score:
        training_captions = Captions.without_photos(self._trained.tokens)
        model = KneserNey(training_captions, len(self._trained.words), context=_KNESER_NEY_ORDER - 1)
        value = perplexity(model.log_probabilities(self._captions), self._captions)
        score = self._score("perplexity", value, signature)
        return replace(score, model=f"Kneser-Ney {_KNESER_NEY_ORDER}-gram", baseline=True)

    def caption_quality(self, written: list[list[str]], writing: str) -> list[Score]:
        """The COCO benchmark's metrics, of one caption per photo against all its references.

        `writing` is the part of the signature that says how the captions were written.
        """
        signature = f"{writing}|references:all|tokens:mmsem"
        bleu_signature = f"corpus|brevity-penalty:yes|{signature}"
        comparison = Comparison(written, self._references)
        statistics = comparison.bleu_statistics()
        scores = []
        for order in range(1, ORDERS + 1):
            aggregate = functools.partial(_bleu_of_order, order)
            scores.append(self._with_interval(f"bleu{order}", statistics, aggregate, bleu_signature))
        cider = self._mean("cider", comparison.cider(), f"cider-d|{signature}")
        if self._photo_count == 1:
            cider = replace(cider, value=None, interval=None, undefined="it weighs words by their rarity among photos")
        scores.append(cider)
        scores.append(self._mean("rouge_l", comparison.rouge_l(), signature))
        return scores

    def sampled_bleu(self, seed: int) -> list[Score]:
        """The papers' BLEU: of a sample as long as one reference, against that reference."""
        signature = f"sentence|sampled-at-reference-length|references:1|rounds:{_SAMPLING_ROUNDS}|seed:{seed}"
        random = np.random.default_rng(seed)
        rounds = [self._sampled_round(turn, random) for turn in range(_SAMPLING_ROUNDS)]
        by_order = np.mean(rounds, axis=0).T  # (orders, photos)
        return [self._mean(f"sampled_bleu{order}", values, signature) for order, values in enumerate(by_order, 1)]

    def _sampled_round(self, turn: int, random: np.random.Generator) -> np.ndarray:
        """Sentence BLEU, (photos, orders). A photo's references take turns."""
        references = [captions[turn % len(captions)] for captions in self._references]
        lengths = np.array([len(reference) for reference in references]).clip(1)
        samples = sample(self._captioner.model, self._features, lengths, random, may_end=False)
        candidates = [self._captioner.decode(tokens) for tokens, _ in samples]
        comparison = Comparison(candidates, [[reference] for reference in references])
        return bleu(comparison.bleu_statistics())

    def retrieval(self, options: CaptionScoring) -> list[Score]:
        """Finding each caption's photo (`image`), and each photo's captions (`text`).

        With a guide, the combination comes first, and then each of its two sources alone.
        """
        if not self._trained.shape.uses_photos:
            return []
        if len(self._captions) * self._photo_count > MAX_RETRIEVAL_PAIRS:
            raise MmsemError(
                f"Retrieval is limited to {MAX_RETRIEVAL_PAIRS:,} caption-photo pairs. "
                "Leave it out of --tasks, or use a smaller split."
            )
        sizes = f"photos:{self._photo_count}|captions:{len(self._captions)}"
        shortlist = "none" if self._trained.shape.additive else options.shortlist
        signature = f"{sizes}|shortlist:{shortlist}"
        prior = f"|baseline:{options.baseline}"
        image_text = self._captioner.image_text
        if image_text is None:
            return self._recalls(next(self._rankings(options, None)), signature, prior)

        texts = [caption for captions in self._photos.captions for caption in captions]
        text_vectors = image_text.text_vectors(texts)
        cosines = text_vectors @ unit(self._photos.features).T
        rankings = self._rankings(options, self._captioner.boosts(text_vectors, self._photos.features))
        alone = self._recalls(next(rankings), signature, prior)
        return [
            *self._recalls(next(rankings), f"{signature}|guide:yes", prior),
            *(replace(score, model=f"{score.model}:Captioner alone") for score in alone),
            *_as_baseline(self._recalls(Rankings(cosines, cosines), sizes, ""), "Image-text model alone"),
        ]

    def _rankings(self, options: CaptionScoring, boosts: Rankings | None) -> Iterator[Rankings]:
        as_in_papers = options.baseline == "mean-photo"
        mean_photo = np.zeros_like(self._features[:1])  # Standardised, the mean is zero.
        bank = mean_photo if as_in_papers else self._trained.bank
        ranker = self._captioner.ranker(options.shortlist)
        return ranker.both_ways(self._captions, self._features, bank, boosts, per_token=as_in_papers)

    def _recalls(self, rankings: Rankings, signature: str, prior_signature: str) -> list[Score]:
        photos = self._captions.photos
        image = self._recall("image", recall.photo_ranks(rankings.photos, photos), signature, photos)
        text = self._recall("text", recall.caption_ranks(rankings.captions, photos), signature + prior_signature)
        return image + text

    def _recall(self, target: str, ranks: np.ndarray, signature: str, photos: np.ndarray | None = None) -> list[Score]:
        scores = [self._mean(f"{target}_r{top}", ranks <= top, signature, photos) for top in _RECALL_AT]
        median = self._score(f"{target}_median_rank", float(np.median(ranks)), signature)
        return [*scores, median]

    def _mean(self, metric: str, values: np.ndarray, signature: str, photos: np.ndarray | None = None) -> Score:
        """`photos` gives each value's photo, unless there is one value per photo."""
        if photos is None:
            photos = np.arange(len(values))
        per_photo = np.column_stack([np.bincount(photos, values), np.bincount(photos)])
        return self._with_interval(metric, per_photo, _ratio, signature)

    def _with_interval(self, metric: str, per_photo: np.ndarray, aggregate: _Aggregate, signature: str) -> Score:
        """`per_photo` is (photos, statistics)."""
        value = float(aggregate(per_photo.sum(axis=0)))
        bounds = interval(lambda weights: aggregate(weights.T @ per_photo), self._photo_count, self._resampling)
        return replace(self._score(metric, value, signature), interval=bounds)

    def _score(self, metric: str, value: float, signature: str) -> Score:
        return Score(
            model=self._captioner.name,
            benchmark=self._benchmark,
            metric=metric,
            value=value,
            photos=self._photo_count,
            signature=signature,
        )


def _ratio(sums: np.ndarray) -> np.ndarray:
    return sums[..., 0] / sums[..., 1]


def _bleu_of_order(order: int, sums: np.ndarray) -> np.ndarray:
    return bleu(sums)[..., order - 1]
