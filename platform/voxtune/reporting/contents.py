"""The report's chapters, in their order."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from matplotlib.figure import Figure

from voxtune.errors import some
from voxtune.folder.layout import SPECTROGRAMS
from voxtune.reporting import comparison_tables, score_tables, work_tables
from voxtune.reporting.blocks import Block, Chapter, Picture, Section, Table, Text
from voxtune.reporting.curves import MOST_BANDS, each_curve_figure
from voxtune.reporting.probabilities import calibration_figure, roc_figure
from voxtune.reporting.protocol import protocol_paragraph
from voxtune.reporting.style import saved_as
from voxtune.results.analysis import Analysis
from voxtune.results.points import Evaluated

_MOST_FAILURES = 100
_FULLEST = "per recording, with the most labels"
_CALIBRATION = (
    "Classes are weighted alike, as the probabilities assume. The error is the mean distance from the diagonal."
)


def opening(analysis: Analysis, dataset: Evaluated, paragraphs: list[str], curves: Figure) -> Chapter:
    """A dataset's answer and its curves."""
    title = f"UAR against the number of labelled {dataset.unit}"
    blocks: list[Block] = [Text(paragraphs), _picture("curves", title, curves)]
    if len(dataset.methods) > MOST_BANDS:
        figure = each_curve_figure(analysis, dataset)
        blocks.append(_picture("each-curve", f"{title}, with each method's interval", figure, _dashed(dataset)))
    return Chapter(dataset.name, dataset.name, [Section("", blocks)])


def details(analysis: Analysis) -> list[Chapter]:
    chapters = [Chapter(f"{own.name} in detail", own.name, _of_dataset(analysis, own)) for own in analysis.datasets]
    skipped = analysis.results.study["provenance"]["skipped"]
    sections: dict[str, Iterable[Block]] = {
        "Failures": _failures(analysis),
        "Skipped": [Text(skipped, is_list=True)] * bool(skipped),
        "Compute time": [work_tables.compute_time(analysis)],
    }
    return [*chapters, Chapter("The run", "", _sections(sections, ""))]


def _of_dataset(analysis: Analysis, dataset: Evaluated) -> list[Section]:
    sections: dict[str, Iterable[Block]] = {"Scores": score_tables.by_budget(analysis, dataset)}
    if dataset.fullest():
        sections = {
            "Scores": [*sections["Scores"], score_tables.all_metrics(analysis, dataset)],
            "Comparisons": [*comparison_tables.differences(analysis, dataset), *_missing_twins(analysis, dataset)],
            "Labels needed": comparison_tables.label_needs(analysis, dataset),
            "Controls": comparison_tables.controls(analysis, dataset),
            "ROC curves": [_picture("roc", f"ROC curves {_FULLEST}", roc_figure(analysis, dataset), _dashed(dataset))],
            "Confusion matrices": [score_tables.confusion_table(analysis, dataset)],
            "Calibration": [
                _picture("calibration", f"Calibration {_FULLEST}", calibration_figure(analysis, dataset), _CALIBRATION)
            ],
            "Subgroups": score_tables.subgroup_tables(analysis, dataset),
        }
    sections |= {
        "Audit": _audit(analysis, dataset),
        "Hyperparameters": work_tables.parameters(analysis, dataset),
        "Features": work_tables.features(analysis, dataset),
        "The methods' pictures": _model_pictures(analysis, dataset),
        "Protocol": [Text([protocol_paragraph(analysis, dataset)])],
    }
    return _sections(sections, dataset.facts.note)


def _sections(blocks: dict[str, Iterable[Block]], note: str) -> list[Section]:
    noted = {
        title: [replace(b, note=note) if isinstance(b, Table) else b for b in own] for title, own in blocks.items()
    }
    return [Section(title, own) for title, own in noted.items() if own]


def _picture(name: str, title: str, figure: Figure, remark: str = "") -> Picture:
    return Picture(name, title, saved_as(figure, "svg", "pdf"), remark)


def _dashed(dataset: Evaluated) -> str:
    return (
        f"The dotted line is chance{', and the dashed one the baseline without audio' * bool(dataset.facts.no_audio)}."
    )


def _missing_twins(analysis: Analysis, dataset: Evaluated) -> Iterator[Text]:
    if alone := [
        method for method, twin in analysis.results.twins.items() if twin is None and method in dataset.methods
    ]:
        yield Text(
            [
                f"What unlabelled data adds to {some(alone, 12)} is not measured, since the study has no supervised "
                "twin with the same features. `voxtune methods` names the twins."
            ]
        )


def _audit(analysis: Analysis, dataset: Evaluated) -> Iterator[Text]:
    if (audit := analysis.results.audits.get(dataset.facts.source)) is None:
        yield Text(["This folder has no audit, and no record of age or sex. `voxtune check` audits its data."])
        return
    yield Text(audit.lines(), is_list=True)
    yield Text(["Findings:" if audit.findings else "The audit found nothing suspicious."])
    yield Text([finding.message for finding in audit.findings], True, [finding.summary for finding in audit.findings])


def _model_pictures(analysis: Analysis, dataset: Evaluated) -> Iterator[Picture]:
    for method in dataset.methods:
        for path in sorted(analysis.results.files.pictures(dataset.name, method).glob("*.png")):
            yield Picture(
                "",
                f"The {path.stem} of {method}'s final model",
                {"png": path.read_bytes()},
                shows_patients=path.name == SPECTROGRAMS,
            )


def _failures(analysis: Analysis) -> list[Block]:
    if not (failures := analysis.results.failures):
        return [Text(["No cell failed."])]
    shown, n_more = failures[:_MOST_FAILURES], len(failures) - _MOST_FAILURES
    rest = [f"and {n_more} more"] * (n_more > 0)
    return [Text([*map(str, shown), *rest], True, [*(str(failure.cell) for failure in shown), *rest])]
