"""A trained captioner at work: it captions photos, and finds the photos that fit a text."""

from dataclasses import dataclass

import numpy as np

from mmsem.errors import MmsemError
from mmsem.matrices import Matrix, highest
from mmsem.mlbl.captions import Captions, tokenize_captions
from mmsem.mlbl.decoding import Hypothesis, beam_search, sample
from mmsem.mlbl.model import LogBilinear
from mmsem.mlbl.options import BeamSearch, Decoding, Sampling
from mmsem.mlbl.retrieval import Ranker
from mmsem.mlbl.trained import Shape, TrainedCaptioner, TrainedModel
from mmsem.text.queries import content_words


@dataclass(frozen=True)
class WrittenCaption:
    words: list[str]
    score: float  # Its log probability, plus any length bonus.

    @property
    def text(self) -> str:
        return " ".join(self.words)


@dataclass(frozen=True)
class Hit:
    row: int  # Of the features that were searched.
    score: float  # log P(text | photo)


class Captioner:
    """Its methods take photos' features as their extractor gave them. `name` is what messages call it."""

    def __init__(self, trained: TrainedCaptioner, device: str, name: str = "The captioner") -> None:
        self.trained = trained
        self.name = name
        self.model = _load(trained.shape, trained.model, device)
        self.additive = self.model  # The model that makes the shortlists.
        if trained.shortlist is not None:
            self.additive = _load(trained.shape.for_shortlists(), trained.shortlist, device)

    def caption(self, features: Matrix, decoding: Decoding, number: int = 1) -> list[list[WrittenCaption]]:
        """Up to `number` captions for each photo. Beam search gives the best first."""
        standardised = self.trained.standardiser(features)
        if isinstance(decoding, Sampling):
            by_photo = self._sample(standardised, decoding, number)
        else:
            by_photo = self._beam_search(standardised, decoding, number)
        return [[WrittenCaption(self.decode(tokens), score) for tokens, score in captions] for captions in by_photo]

    def check_query(self, text: str) -> None:
        """Refuse a search that means nothing, and warn of unknown words."""
        if not self.trained.shape.uses_photos:
            raise MmsemError(f"{self.name} is an lbl model, which ignores photos. Train with --model b, f or deep.")
        [[words]] = tokenize_captions([[text]])
        content_words(words, set(self.trained.words).__contains__, self.name)

    def rank_photos(self, text: str, features: Matrix, number: int, shortlist: int) -> list[Hit]:
        """The `number` photos under which the text is most probable, best first. Unknown words count as <unk>."""
        query = Captions.encode(tokenize_captions([[text]]), self.trained.words)
        ranker = self.ranker(max(shortlist, number))
        [scores] = ranker.photos_for(query, self.trained.standardiser(features))
        return [Hit(int(row), float(scores[row])) for row in highest(scores, number)]

    def ranker(self, shortlist: int) -> Ranker:
        return Ranker(self.model, self.additive, shortlist)

    def decode(self, tokens: list[int]) -> list[str]:
        return [self.trained.words[token] for token in tokens]

    def _beam_search(self, standardised: np.ndarray, search: BeamSearch, number: int) -> list[list[Hypothesis]]:
        beam = max(search.beam, number)
        by_photo = beam_search(self.model, standardised, beam, self.trained.longest, search.length_bonus)
        return [captions[:number] for captions in by_photo]

    def _sample(self, standardised: np.ndarray, sampling: Sampling, number: int) -> list[list[Hypothesis]]:
        random = np.random.default_rng(sampling.seed)
        lengths = np.full(len(standardised), self.trained.longest)
        rounds = [sample(self.model, standardised, lengths, random, may_end=True) for _ in range(number)]
        return [list(captions) for captions in zip(*rounds, strict=True)]


def _load(shape: Shape, trained: TrainedModel, device: str) -> LogBilinear:
    model = LogBilinear(shape)
    model.load_weights(trained.weights)
    return model.eval().to(device)
