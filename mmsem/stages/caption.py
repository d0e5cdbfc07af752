"""`caption`: a trained captioner describes photos."""

from mmsem.artifacts.captioner import CaptionerFile
from mmsem.mlbl.options import BeamSearch, Sampling
from mmsem.records import Record
from mmsem.runtime.progress import log
from mmsem.settings.api import command
from mmsem.settings.captions import Caption


@command(Caption)
def caption(settings: Caption) -> list[Record]:
    """Returns records with `photo`, `caption`, `score`, `fit`, and whether the photo is `unfamiliar`.

    The score is the caption's log probability plus any length bonus.
    """
    model = CaptionerFile.open(settings.captioner)
    names, features = model.feature_source().features_of(settings.photos, settings.device)
    decoding = Sampling(settings.seed) if settings.sample else BeamSearch(settings.beam, settings.length_bonus)
    captioner = model.captioner(settings.device, guided=settings.guide)
    by_photo = captioner.caption(features, decoding, settings.number)
    marks = captioner.are_unfamiliar(features).tolist()
    if any(marks):
        log.info(
            "%d of %d photos are unlike the training photos, so their captions are guesses.", sum(marks), len(marks)
        )
    return [
        {"photo": name, "caption": written.text, "score": written.score, "fit": written.fit, "unfamiliar": mark}
        for name, mark, captions in zip(names, marks, by_photo, strict=True)
        for written in captions
    ]
