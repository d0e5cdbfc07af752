"""The HTML page. Everything is embedded, and all text is escaped."""

import base64
import io
from importlib import resources
from typing import Any

import jinja2
from matplotlib.figure import Figure
from PIL import Image

from mmsem.report.plots import as_bytes
from mmsem.version import VERSION

MARK = b'<meta name="generator" content="mmsem'


def render(sections: dict[str, Any]) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"figure_uri": _figure_uri, "picture_uri": _picture_uri}
    template = environment.from_string(resources.files("mmsem.report").joinpath("page.html").read_text("utf-8"))
    return template.render(version=VERSION, **sections)


def _figure_uri(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(as_bytes(figure, "svg")).decode()


def _picture_uri(picture: Image.Image) -> str:
    buffer = io.BytesIO()
    Image.frombytes("RGB", picture.size, picture.tobytes()).save(buffer, "JPEG", quality=85)  # Pixels, no metadata.
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
