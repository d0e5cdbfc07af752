"""What a captioner takes from the image-text model that encoded its photos, which has seen far more of the world."""

from dataclasses import dataclass

import numpy as np

from mmsem.matrices import unit
from mmsem.mlbl.matching import Matcher

_DOUBT = 0.6  # Of the strength: the penalty for each squared deviation that a word's evidence is below its usual.
# In an unfamiliar photo, the training captions' favourite words are no likelier than others, and need evidence.
_UNFAMILIAR_STRENGTH = 0.5
_NEEDED_EVIDENCE = 1
_UNSUPPORTED_PENALTY = 4


@dataclass(frozen=True)
class Guide:
    word_vectors: np.ndarray  # (words, features): centred text vectors, with zeros for special tokens.
    usual_evidence: np.ndarray  # Each word's, in the training photos that it describes. 0 if photos do not show it.
    strength: float  # What a word's logit gains for each standard deviation of evidence.
    matcher: Matcher
    # Retrieval adds to a log probability the match times the first, or the cosine times the second.
    photo_weight: float
    caption_weight: float

    def nudges(self, features: np.ndarray, bank_features: np.ndarray, is_unfamiliar: np.ndarray) -> np.ndarray:
        """What to add to each word's logit for each photo. Shape (photos, words)."""
        evidence = as_evidence(unit(features) @ self.word_vectors.T, self.word_vectors, bank_features)
        shortfall = (self.usual_evidence - evidence).clip(0)
        nudges = self.strength * (evidence - _DOUBT * shortfall**2)
        extra_strength = max(0, _UNFAMILIAR_STRENGTH - self.strength)
        unsupported = (_NEEDED_EVIDENCE - evidence).clip(0, 1)
        nudges += is_unfamiliar[:, None] * (extra_strength * evidence - _UNSUPPORTED_PENALTY * unsupported)
        return (nudges * (self.usual_evidence != 0)).astype(np.float32)


def as_evidence(cosines: np.ndarray, word_vectors: np.ndarray, bank_features: np.ndarray) -> np.ndarray:
    """How far each word's cosine is above its mean in the bank, in standard deviations. Words are the last axis."""
    in_bank = unit(bank_features) @ word_vectors.T
    mean = in_bank.mean(axis=0)
    spread = (in_bank - mean).std() or 1
    return (cosines - mean) / spread
