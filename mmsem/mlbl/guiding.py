"""Giving a trained captioner its guide."""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax

from mmsem.matrices import row_dots, unit
from mmsem.mlbl.captioner import Captioner
from mmsem.mlbl.captions import SPECIAL, CaptionedPhotos, Captions, tokenize_captions
from mmsem.mlbl.guide import Guide, as_evidence
from mmsem.mlbl.matching import Matcher
from mmsem.mlbl.retrieval import all_pairs, log_mean_exp
from mmsem.mlbl.trained import TrainedCaptioner
from mmsem.runtime.progress import log
from mmsem.text.stop_words import english_stop_words
from mmsem.vision.image_text import ImageTextModel

_STRENGTHS = {300: 0.6, 6000: 0.25}  # By the number of training photos. With few, the guide knows more.
_LEAST_EVIDENCE = 0.1  # A word with less says nothing that a photo shows.
_MATCHER_CAPTIONS = 2000
_MOST_PHOTOS = 1000  # Of the development split. Each costs a pass through the text model.
_LEAST_PHOTOS = 50
_USUAL_WEIGHT = 220.0  # Flickr8k gives about this with SigLIP. It serves where there are too few photos to choose on.
_FACTOR_RANGE = (0.01, 10)  # Neither source is ever silenced.


def make_guide(
    captioner: Captioner, model: ImageTextModel, train: CaptionedPhotos, dev: CaptionedPhotos | None
) -> Guide:
    """`train` has only the photos that were trained on."""
    trained = captioner.trained
    vectors = model.text_vectors(trained.words[len(SPECIAL) :])
    word_vectors = np.pad(unit(vectors - vectors.mean(axis=0)), [(len(SPECIAL), 0), (0, 0)])
    strength = np.interp(np.log(len(train)), np.log(list(_STRENGTHS)), list(_STRENGTHS.values()))
    matcher = _matcher(model, train)
    weights = (_USUAL_WEIGHT, _USUAL_WEIGHT)
    if dev is not None and len(dev) >= _LEAST_PHOTOS:
        weights = _retrieval_weights(captioner, model, matcher, dev)
    return Guide(word_vectors, _usual_evidence(trained, word_vectors, train), float(strength), matcher, *weights)


def _matcher(model: ImageTextModel, train: CaptionedPhotos) -> Matcher:
    """It learns from every photo's first caption before any second one."""
    places = [(turn, photo) for photo, captions in enumerate(train.captions) for turn in range(len(captions))]
    chosen = sorted(places)[:_MATCHER_CAPTIONS]
    text_vectors = model.text_vectors([train.captions[photo][turn] for turn, photo in chosen])
    return Matcher.fit(text_vectors, train.features[[photo for _, photo in chosen]])


def _usual_evidence(trained: TrainedCaptioner, word_vectors: np.ndarray, train: CaptionedPhotos) -> np.ndarray:
    """Evidence is linear in a photo's direction, so a word's mean is that of its photos' mean direction."""
    captions = Captions.encode(tokenize_captions(train.captions), trained.words)
    photos = np.repeat(captions.photos, captions.lengths)
    mentions = sparse.csr_array((np.ones(len(photos)), (captions.tokens, photos)), (len(trained.words), len(train)))
    counts = mentions.sum(axis=1)
    mean_cosines = row_dots(mentions @ unit(train.features), word_vectors) / counts.clip(1)
    evidence = as_evidence(mean_cosines, word_vectors, trained.standardiser.undone(trained.bank))
    is_shown = (counts > 0) & (abs(evidence) > _LEAST_EVIDENCE) & ~np.isin(trained.words, english_stop_words())
    return np.where(is_shown, evidence, 0).astype(np.float32)


def _retrieval_weights(
    captioner: Captioner, model: ImageTextModel, matcher: Matcher, dev: CaptionedPhotos
) -> tuple[float, float]:
    texts = [captions[0] for captions in dev.captions[:_MOST_PHOTOS]]
    features = dev.features[:_MOST_PHOTOS]
    trained = captioner.trained
    captions = Captions.encode(tokenize_captions([[text] for text in texts]), trained.words)
    log_probabilities = all_pairs(captioner.additive, captions, trained.standardiser(features))
    log_priors = log_mean_exp(all_pairs(captioner.additive, captions, trained.bank))
    text_vectors = model.text_vectors(texts)
    photo_weight = best_weight(log_probabilities, matcher(text_vectors, features))
    caption_weight = best_weight((log_probabilities - log_priors).T, unit(features) @ text_vectors.T)
    log.info("The guide's weight is %.0f to find photos, and %.0f to find captions.", photo_weight, caption_weight)
    return photo_weight, caption_weight


def best_weight(log_probabilities: np.ndarray, cosines: np.ndarray) -> float:
    """b/a, for the a and b with which a softmax over each row of a·log P + b·cosine is surest of the diagonal."""
    sources = np.array([log_probabilities, _USUAL_WEIGHT * cosines], float)  # (2, queries, candidates)

    def loss_and_gradient(factors: np.ndarray) -> tuple[float, np.ndarray]:
        log_chances = log_softmax(np.tensordot(factors, sources, axes=1), axis=1)
        errors = np.exp(log_chances) - np.eye(len(log_chances))
        return -np.trace(log_chances), np.tensordot(sources, errors, axes=2)

    own_factor, guide_factor = minimize(loss_and_gradient, (0.5, 0.5), jac=True, bounds=[_FACTOR_RANGE] * 2).x
    return float(_USUAL_WEIGHT * guide_factor / own_factor)
