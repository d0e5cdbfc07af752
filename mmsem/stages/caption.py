"""`caption`: a trained captioner describes photos."""

from mmsem.artifacts.captioner import CaptionerFile
from mmsem.mlbl.options import BeamSearch, Sampling
from mmsem.records import Record
from mmsem.settings.api import command
from mmsem.settings.captions import Caption


@command(Caption)
def caption(settings: Caption) -> list[Record]:
    """Returns records with `photo`, `caption` and `score`, the caption's log probability plus any length bonus."""
    model = CaptionerFile.open(settings.captioner)
    names, features = model.feature_source().features_of(settings.photos, settings.device)
    decoding = Sampling(settings.seed) if settings.sample else BeamSearch(settings.beam, settings.length_bonus)
    by_photo = model.captioner(settings.device).caption(features, decoding, settings.number)
    return [
        {"photo": name, "caption": written.text, "score": written.score}
        for name, captions in zip(names, by_photo, strict=True)
        for written in captions
    ]
