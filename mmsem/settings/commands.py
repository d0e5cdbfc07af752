"""The commands, in the order that the help lists them."""

from mmsem.settings.captions import Caption, TrainMlbl
from mmsem.settings.common import Settings
from mmsem.settings.embed import Embed
from mmsem.settings.evaluation import Evaluate
from mmsem.settings.exchange import DemoData, Download, Export, Import
from mmsem.settings.fusion import Fuse
from mmsem.settings.info import Info
from mmsem.settings.photos import Encode, VisualWords
from mmsem.settings.queries import Neighbours, Similarity
from mmsem.settings.report import Report
from mmsem.settings.search import Label, Search
from mmsem.settings.semantics import Mix, Reduce, Topics
from mmsem.settings.study import Study
from mmsem.settings.text import Count

# Each command's settings, and the name of its function in the Python API.
COMMANDS: dict[type[Settings], str] = {
    Count: "count",
    Embed: "embed",
    Encode: "encode",
    VisualWords: "visual_words",
    Study: "study",
    Reduce: "reduce",
    Topics: "topics",
    Mix: "mix",
    Fuse: "fuse",
    TrainMlbl: "train_mlbl",
    Evaluate: "evaluate",
    Report: "write_report",
    Neighbours: "neighbours",
    Similarity: "similarity",
    Caption: "caption",
    Search: "search",
    Label: "label",
    Import: "import_vectors",
    Export: "export_vectors",
    Info: "info",
    Download: "download",
    DemoData: "demo_data",
}
