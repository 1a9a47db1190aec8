"""Everything that is derived from saved predictions: curves.csv, curves.png and report.html."""

import base64

import jinja2

from voxtune.files import replacing
from voxtune.results.curves import compute_curves, uar_table
from voxtune.results.figure import draw_curves
from voxtune.results.saved import Results


def write_report(results: Results) -> None:
    files = results.files
    with replacing(files.curves) as path:
        compute_curves(results).to_csv(path, index=False)
    with replacing(files.figure) as path:
        draw_curves(results, path)
    with replacing(files.report) as path:
        path.write_text(render_report(results, with_errors=True), encoding="utf-8")


def render_report(results: Results, *, with_errors: bool) -> str:
    """One self-contained page. Only the text of errors can name a file or a speaker."""
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    levels = ("recording", "speaker", "segment")
    return templates.get_template("report.html.jinja").render(
        study=results.study,
        datasets=results.datasets,
        tables={name: {level: uar_table(results.curves, name, level) for level in levels} for name in results.datasets},
        figure=base64.b64encode(results.files.figure.read_bytes()).decode(),
        failures=[failure if with_errors else failure.cell for failure in results.failures],
    )
