"""The settings of `report`."""

from dataclasses import KW_ONLY
from typing import Literal, Self

from mmsem.settings.common import OUTPUT_HELP, OnDevice, Stage
from mmsem.settings.options import argument, option, running_option, settings_class
from mmsem.settings.values import File, Files, OptionalFile, OptionalNames


@settings_class
class Report(Stage, OnDevice):
    """Write a web page with a run's answer, figures and examples.

    The page is one file, which needs no network. It shows more for each .h5 file that you give. With a study's scores,
    it opens with the answer and a paragraph for a methods section.
    """

    command = "report"
    example = "scores.h5 mixed.h5 fused.h5 images.h5 captioner.h5 -o report.html"

    artifacts: Files = argument("ARTIFACT", "Any .h5 files of one run.")
    output: File = argument("FILE", OUTPUT_HELP)
    _: KW_ONLY
    force: bool = running_option(False, "Replace files that are not a report or its figures.", affects=False)
    words: OptionalNames = option(None, "Comma-separated words to show neighbours for.", metavar="LIST", parse=tuple)
    images: OptionalFile = option(None, "The photos' folder, if it has moved since they were encoded.", metavar="DIR")
    figures: OptionalFile = option(None, "Also save each figure in this folder.", metavar="DIR")
    figure_format: Literal["svg", "pdf", "png"] = option("svg", "The format of the saved figures.")

    def applicable(self) -> Self:
        return self if self.figures else self.without("figure_format", because="there is no --figures")
