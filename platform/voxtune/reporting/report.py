"""Writing everything that is derived from saved predictions."""

import base64
import functools
import shutil
from collections.abc import Sequence
from pathlib import Path

import jinja2

from voxtune.files import replacing
from voxtune.protocol.settings import Reporting
from voxtune.reporting import contents
from voxtune.reporting.answer import answer
from voxtune.reporting.blocks import Chapter, Picture, Table
from voxtune.reporting.curves import curves_figure
from voxtune.reporting.formats import files_of, is_wordy, rows_of
from voxtune.reporting.style import house_style, saved_as
from voxtune.results.analysis import Analysis
from voxtune.results.saved import Results

_MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}


@house_style()
def write_report(results: Results, settings: Reporting) -> None:
    files, analysis = results.files, Analysis.of(results, settings)
    analysis.save()
    answers = {own.name: answer(analysis, own) for own in analysis.datasets}
    figures = {own.name: curves_figure(analysis, [own]) for own in analysis.datasets}
    openings = [contents.opening(analysis, own, answers[own.name], figures[own.name]) for own in analysis.datasets]
    details = contents.details(analysis)
    first, *others = figures.values()
    _write(files.figure, saved_as(curves_figure(analysis, analysis.datasets) if others else first, "png")["png"])
    shutil.rmtree(files.report_files, ignore_errors=True)
    _export([*openings, *details], files.report_files)
    _write(files.summary, "".join(f"{name}: {text}\n" for name, own in answers.items() for text in own).encode())
    for path, nameless in ((files.report, False), (files.nameless_report, True)):
        _write(path, page_of(results.study["name"], openings, details, nameless).encode())


def page_of(name: str, openings: Sequence[Chapter], details: Sequence[Chapter], nameless: bool) -> str:
    return _template().render(name=name, openings=openings, details=details, nameless=nameless)


@functools.cache
def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    templates.globals |= {"rows_of": rows_of, "is_wordy": is_wordy, "source_of": _source_of}
    return templates.get_template("page.html.jinja")


def _export(chapters: Sequence[Chapter], root: Path) -> None:
    for chapter in chapters:
        for block in (block for section in chapter.sections for block in section.blocks):
            if isinstance(block, Table | Picture) and block.name:
                for kind, content in (files_of(block) if isinstance(block, Table) else block.files).items():
                    _write(root / chapter.folder / f"{block.name}.{kind}", content)


def _source_of(picture: Picture) -> str:
    """As an image, an SVG can run no script and cannot clash with the page's ids."""
    kind, content = next(iter(picture.files.items()))
    return f"data:{_MEDIA_TYPES[kind]};base64,{base64.b64encode(content).decode()}"


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)
