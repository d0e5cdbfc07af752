"""A trained captioner at work: it captions photos, and finds the photos that fit a text."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from mmsem.errors import MmsemError
from mmsem.matrices import Matrix, highest, row_dots, spans, unit
from mmsem.mlbl.captions import Captions, tokenize_captions
from mmsem.mlbl.choosing import Chooser, as_captions
from mmsem.mlbl.decoding import Hypothesis, beam_search, sample
from mmsem.mlbl.model import LogBilinear
from mmsem.mlbl.novelty import are_unfamiliar
from mmsem.mlbl.options import Decoding, Sampling
from mmsem.mlbl.retrieval import Ranker, Rankings, all_pairs
from mmsem.mlbl.trained import Shape, TrainedCaptioner, TrainedModel
from mmsem.text.queries import content_words
from mmsem.vision.image_text import ImageTextModel

_PHOTOS_AT_ONCE = 1024  # Each has a nudge for every word, which bounds the memory.


@dataclass(frozen=True)
class WrittenCaption:
    words: list[str]
    score: float  # Its log probability, plus any length bonus.
    fit: float  # The photo's cosine with the guide's vector for it; or else with the training photos that it describes.

    @property
    def text(self) -> str:
        return " ".join(self.words)


@dataclass(frozen=True)
class Hit:
    row: int  # Of the features that were searched.
    score: float  # log P(text | photo), plus the guide's weighted match.


class Captioner:
    """Its methods take photos' features as their extractor gave them. `name` is what messages call it."""

    def __init__(
        self,
        trained: TrainedCaptioner,
        device: str,
        name: str = "The captioner",
        image_text: ImageTextModel | None = None,
    ) -> None:
        """`image_text` is the model behind its guide. Without it, the guide is not used."""
        self.image_text = image_text
        self.trained = trained
        self.name = name
        self.model = _load(trained.shape, trained.model, device)
        self.additive = self.model  # The model that makes the shortlists.
        if trained.shortlist is not None:
            self.additive = _load(trained.shape.for_shortlists(), trained.shortlist, device)

    def caption(self, features: Matrix, decoding: Decoding, number: int = 1) -> list[list[WrittenCaption]]:
        """Up to `number` captions for each photo. Beam search gives the best first."""
        if isinstance(decoding, Sampling):
            return self._with_fits(self._sample(features, decoding, number), features)
        search = replace(decoding, beam=max(decoding.beam, number))
        if self.image_text is None:
            standardised = self.trained.standardiser(features)
            by_photo = beam_search(self.model, standardised, search.beam, self.trained.longest, search.length_bonus)
            return self._with_fits([captions[:number] for captions in by_photo], features)
        chooser = Chooser(self.trained, self.model, self.image_text)
        blocks = spans(len(features), _PHOTOS_AT_ONCE)
        chosen = (captions for rows in blocks for captions in chooser.best_captions(features[rows], search))
        return [[self._written(caption, fit) for caption, fit in captions[:number]] for captions in chosen]

    def are_unfamiliar(self, features: Matrix) -> np.ndarray:
        return are_unfamiliar(self.trained.standardiser(features), self.trained.bank)

    def _written(self, caption: Hypothesis, fit: float) -> WrittenCaption:
        return WrittenCaption(self.decode(caption.tokens), caption.score, fit)

    def _with_fits(self, by_photo: list[list[Hypothesis]], features: Matrix) -> list[list[WrittenCaption]]:
        captions = as_captions(by_photo)
        if self.image_text:
            texts = [" ".join(self.decode(tokens)) for written in by_photo for tokens, _ in written]
            fits = row_dots(self.image_text.text_vectors(texts), unit(features)[captions.photos])
        else:
            described = softmax(all_pairs(self.additive, captions, self.trained.bank), axis=1)  # P(photo | caption)
            photos = unit(self.trained.standardiser(features))
            fits = row_dots(described @ unit(self.trained.bank), photos[captions.photos])
        remaining = iter(fits.tolist())
        return [[self._written(caption, next(remaining)) for caption in written] for written in by_photo]

    def check_query(self, text: str) -> None:
        """Refuse a search that means nothing, and warn of unknown words."""
        if not self.trained.shape.uses_photos:
            raise MmsemError(f"{self.name} is an lbl model, which ignores photos. Train with --model b, f or deep.")
        [[words]] = tokenize_captions([[text]])
        unknown = set(words) - set(self.trained.words)
        if self.image_text:
            unknown = self.image_text.unknown(sorted(unknown))
        content_words(words, lambda word: word not in unknown, self.name)

    def rank_photos(self, text: str, features: Matrix, number: int, shortlist: int) -> list[Hit]:
        """The `number` photos that fit the text best, best first. Only a guide can tell unknown words apart."""
        query = Captions.encode(tokenize_captions([[text]]), self.trained.words)
        ranker = self.ranker(max(shortlist, number))
        standardised = self.trained.standardiser(features)
        if self.image_text:
            boosts = self.boosts(self.image_text.text_vectors([text]), features)
            [scores] = ranker.photos_for(query, standardised, boosts.photos)
        else:
            [scores] = ranker.photos_for(query, standardised)
        return [Hit(int(row), float(scores[row])) for row in highest(scores, number)]

    def boosts(self, text_vectors: np.ndarray, features: np.ndarray) -> Rankings:
        """What the guide adds to the captioner's scores."""
        guide = self.trained.guide
        assert guide
        return Rankings(
            photos=np.float32(guide.photo_weight) * guide.matcher(text_vectors, features),
            captions=np.float32(guide.caption_weight) * text_vectors @ unit(features).T,
        )

    def ranker(self, shortlist: int) -> Ranker:
        return Ranker(self.model, self.additive, shortlist)

    def decode(self, tokens: list[int]) -> list[str]:
        return [self.trained.words[token] for token in tokens]

    def _sample(self, features: Matrix, sampling: Sampling, number: int) -> list[list[Hypothesis]]:
        standardised = self.trained.standardiser(features)
        random = np.random.default_rng(sampling.seed)
        lengths = np.full(len(standardised), self.trained.longest)
        rounds = [sample(self.model, standardised, lengths, random, may_end=True) for _ in range(number)]
        return [list(captions) for captions in zip(*rounds, strict=True)]


def _load(shape: Shape, trained: TrainedModel, device: str) -> LogBilinear:
    model = LogBilinear(shape)
    model.load_weights(trained.weights)
    return model.eval().to(device)
