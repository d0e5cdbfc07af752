"""MixLDA: each photo is a document of its words and its visual words."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from mmsem.matrices import Matrix, row_blocks, scaled, spans, stack, with_values
from mmsem.runtime.progress import progress

if TYPE_CHECKING:
    from sklearn.decomposition import LatentDirichletAllocation

_PHOTOS_PER_BATCH = 256
_UPDATES_PER_PHOTO = 20  # Of a photo's own mixture of topics, where most of the time goes. scikit-learn allows 100.
_LEARNING_OFFSET = 2.0  # Below scikit-learn's 10, so that a small set's few batches can move the topics.


@dataclass(frozen=True)
class TopicModel:
    topics: int
    passes: int
    visual_words: int  # That a photo keeps, on average. Its thousands would drown out its few words.
    seed: int


def word_topics(mentions: Matrix, histograms: Matrix, options: TopicModel) -> np.ndarray:
    """Each word's distribution over topics: the mean of its photos' mixtures, weighted by how often they name it.

    `mentions` is (words, photos); `histograms` is (photos, visual words). Returns (words, topics).
    """
    random = np.random.default_rng(options.seed)
    kept = stack([thinned(histograms[rows], options.visual_words, random) for rows in row_blocks(histograms)])
    documents = sparse.hstack([mentions.T, kept], format="csr", dtype=np.float32)
    documents = documents[:, np.unique(documents.indices)]  # Terms that never occur would only cost time.
    mixtures = _fitted(documents, options, random).transform(documents)
    by_word = mentions @ mixtures
    return scaled(by_word, 1 / by_word.sum(axis=1)).astype(np.float32)


def thinned(histograms: Matrix, mean_total: int, random: np.random.Generator) -> Matrix:
    """Each of a photo's visual words stays with the same chance, which leaves it `mean_total` on average."""
    chances = (mean_total / histograms.sum(axis=1).clip(1)).clip(max=1)
    counts = random.binomial(histograms.data.astype(np.int64), np.repeat(chances, np.diff(histograms.indptr)))
    kept = with_values(histograms, counts.astype(np.float32)).copy()
    kept.eliminate_zeros()
    return kept


def _fitted(documents: Matrix, options: TopicModel, random: np.random.Generator) -> LatentDirichletAllocation:
    """Online variational Bayes, on shuffled batches."""
    from sklearn.decomposition import LatentDirichletAllocation

    photos = documents.shape[0]
    model = LatentDirichletAllocation(
        options.topics,
        total_samples=photos,
        max_doc_update_iter=_UPDATES_PER_PHOTO,
        learning_offset=_LEARNING_OFFSET,
        random_state=options.seed,
    )
    for _ in progress(range(options.passes), "Topics", options.passes):
        order = random.permutation(photos)
        for batch in spans(photos, _PHOTOS_PER_BATCH):
            model.partial_fit(documents[order[batch]])
    return model
