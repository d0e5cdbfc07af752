"""`download` and `demo-data`: getting something to run on."""

from pathlib import Path

from mmsem.datasets.downloads import catalogue
from mmsem.datasets.downloads.fetching import Source, fetch
from mmsem.errors import MmsemError, UsageError, suggest
from mmsem.pretrained.hub import download_model
from mmsem.runtime import files
from mmsem.runtime.progress import log
from mmsem.settings.api import command
from mmsem.settings.exchange import DemoData, Download

_NOTICE = "A synthetic world, written by `mmsem demo-data`. Scores on it say nothing about real data.\n"


@command(Download)
def download(settings: Download) -> Path:
    """Returns the data folder."""
    known = [*catalogue.SOURCES, "encoder"]
    for name in settings.names:
        if name not in known:
            raise UsageError(f"There is no data set '{name}'. {suggest(name, known)}")
    _fetch_all([source for name in settings.names for source in catalogue.SOURCES.get(name, [])], settings.to)
    if "encoder" in settings.names:
        log.info("%s is in %s.", settings.model, download_model(settings.model, settings.revision))
    return settings.to


def _fetch_all(sources: list[Source], folder: Path) -> None:
    """One dead address does not hold up the rest."""
    failures = []
    for source in sources:
        try:
            fetch(source, folder)
        except MmsemError as error:
            failures.append(str(error))
    if failures:
        raise MmsemError("\n".join(failures))


@command(DemoData)
def demo_data(settings: DemoData) -> Path:
    """Returns the folder."""
    from mmsem.datasets.demo import write_world

    folder = settings.folder
    notice = folder / "SYNTHETIC.txt"
    holds_files = folder.is_file() or (folder.is_dir() and bool(files.visible_files(folder)))
    if holds_files and not notice.exists():
        raise UsageError(f"{folder} already holds other files. Choose a new folder.")
    files.prepare_output(notice)
    files.write_text(notice, _NOTICE)
    write_world(folder, settings.photos, settings.seed)
    log.info("Wrote %s.", folder)
    return folder
