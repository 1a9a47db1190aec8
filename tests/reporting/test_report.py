import re
import shutil
import subprocess
from contextlib import contextmanager
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import voxtune
from support.browser import needs_browser, new_page
from support.in_process import run_in_process
from support.studies import assert_same_numbers, copy_corpus, small_study, tiny_net
from support.tables import HOSTILE, SHARED, aged, saved, table_study, voices

SECTIONS = ["Scores", "Comparisons", "Labels needed", "ROC curves", "Confusion matrices", "Calibration", "Subgroups"]
SECTIONS += ["Audit", "Hyperparameters", "Features", "Protocol", "Failures", "Compute time"]
SVD = SHARED / "svd" / "manifest.csv"
A4_PIXELS = 680  # between the margins


@contextmanager
def opened(path):
    """The page, which must have asked for nothing else, logged no error and opened no dialog."""
    with new_page() as page:
        events = []
        for kind in ("request", "console", "pageerror", "dialog"):
            page.on(kind, events.append)
        page.goto(path.as_uri())
        yield page
        assert [getattr(event, "url", event) for event in events] == [path.as_uri()]


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """Fifteen methods, on a table whose every name means something to some program."""
    folder = tmp_path_factory.mktemp("hostile") / "100% $x_<b>"
    folder.mkdir()
    table = aged(voices(60, 4)).assign(task=HOSTILE * 60).replace({"ill": HOSTILE[0], "healthy": HOSTILE[1]})
    table = table.rename(columns={f"F{number}": name for number, name in enumerate(HOSTILE)})
    table = pd.concat([table, table[:1].assign(speaker=HOSTILE[0])])
    methods = [{"method": "probe", "name": f"_probe_{n}", "params": {"alpha": 2.0**n}} for n in range(14)] + [
        "logistic"
    ]
    study = table_study(saved(table, folder / "table.csv"), methods, trials=6, final_models=False)
    run_in_process(study | {"report": {"targets": 0.75}}, folder / "out")
    with mpl.rc_context({"text.usetex": True}):
        return voxtune.report(folder / "out")


@needs_browser
def test_the_page_is_whole_offline_fits_on_paper_and_shows_users_text_as_text(hostile):
    with opened(hostile.files.report) as page:
        assert page.locator("h3").all_inner_texts() == SECTIONS
        assert page.locator("script, a[href^=http]").count() == 0
        assert page.locator("img").evaluate_all("all => all.map(image => image.naturalWidth > 300)") == [True] * 4
        headers = page.locator("th").all_inner_texts()
        assert {f"{name} (n=60)" for name in HOSTILE[1:]} | {*HOSTILE, f"called {HOSTILE[0]}", "UAR 0.75"} <= {*headers}
        page.emulate_media(media="print")
        page.set_viewport_size({"width": A4_PIXELS, "height": 1000})
        assert page.evaluate("document.documentElement.scrollWidth") <= A4_PIXELS


def test_the_answer_names_the_best_method_and_says_that_it_is_a_selection(hostile):
    best = (
        hostile.curves.query("budget == 'all' and level == 'recording' and metric == 'uar'")
        .nlargest(1, "value")
        .iloc[0]
    )
    assert f"{best['method']} has the highest UAR per recording, {best['value']:.2f}" in hostile.summary
    assert "best of 15 methods on the same test speakers, which is a selection" in hostile.summary
    assert f"age and sex alone gives {best['no_audio']:.2f}" in hostile.summary


def test_no_cell_of_a_csv_file_is_a_formula(hostile):
    for path in hostile.folder.rglob("*.csv"):
        cells = pd.read_csv(path, header=None, dtype=str).stack().dropna()
        assert pd.to_numeric(cells[cells.str.match("[=+@-]")], errors="coerce").notna().all(), path.name
    assert f"'{HOSTILE[1]}" in pd.read_csv(hostile.files.report_files / "voices" / "features.csv")["feature"].tolist()


def test_a_csv_file_has_the_curves_numbers(hostile):
    table = pd.read_csv(hostile.files.report_files / "voices" / "uar-per-recording.csv", index_col="method")
    expected = hostile.curves.query("budget == '8' and level == 'recording' and metric == 'uar'")
    np.testing.assert_allclose(
        table.loc[expected["method"], ["8", "8 low", "8 high"]], expected[["value", "low", "high"]], atol=1e-6
    )


def test_markdown_shows_users_text_as_text(hostile):
    text = (hostile.files.report_files / "voices" / "features.md").read_text()
    page = ElementTree.fromstring(f"<body>{MarkdownIt().enable('table').render(text)}</body>")
    assert {cell.text for cell in page.iter("td")} >= set(HOSTILE)
    assert {element.tag for element in page.iter()} == {"body", "p", "table", "thead", "tbody", "tr", "th", "td"}


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex and pdftotext")
def test_every_latex_table_and_pdf_figure_compiles_and_shows_users_text_as_text(hostile, tmp_path):
    folder = shutil.copytree(hostile.files.report_files / "voices", tmp_path / "paper")
    parts = [rf"\input{{{path.name}}}\clearpage" for path in sorted(folder.glob("*.tex"))]
    parts += [rf"\includegraphics[width=\textwidth]{{{path.name}}}\clearpage" for path in folder.glob("*.pdf")]
    (folder / "main.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{''.join(parts)}\end{{document}}"
    )
    subprocess.run(
        ["pdflatex", "-halt-on-error", "-no-shell-escape", "main"],
        cwd=folder,
        check=True,
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    text = subprocess.run(["pdftotext", "main.pdf", "-"], cwd=folder, check=True, capture_output=True, text=True).stdout
    for part in (HOSTILE[0], "=cmd()|", r"100% $\x$", "& #1", "@[x](http://a.b)"):
        assert part in text


def test_a_figures_legend_has_every_method_though_its_name_starts_with_an_underscore(hostile):
    drawn = re.findall("<!-- (.*) -->", (hostile.files.report_files / "voices" / "curves.svg").read_text())
    assert set(drawn) >= set(hostile.curves["method"])


def test_mlflows_copy_names_no_speaker_and_shows_no_spectrogram(manifest, tmp_path):
    copy = copy_corpus(
        manifest,
        tmp_path / "c",
        lambda table: table.assign(label=table["label"].mask(table.index == 0, r"$\x$").replace("dysphonic", r"$\x$")),
    )
    run_in_process(small_study(copy, [tiny_net("sgan")], protocol={"folds": 2, "budgets": [4]}), tmp_path / "out")
    files = voxtune.report(tmp_path / "out").files
    whole, nameless = files.report.read_text(), files.nameless_report.read_text()
    for part, is_kept in (
        ("synthetic-000", False),
        ("The spectrograms of", False),
        ("The losses of", True),
        ("several classes", True),
    ):
        assert (part in whole, part in nameless) == (True, is_kept)


def test_an_unfinished_study_is_reported_as_far_as_it_has_come_and_then_resumes(tmp_path):
    study = table_study(saved(aged(voices(40)), tmp_path / "t.csv"), ["logistic", "knn"], protocol={"repeats": 2})
    finished, states = run_in_process(study, tmp_path / "whole"), []
    for jobs in (0, 8, 22):
        run_in_process(study, tmp_path / "out", stop_after=jobs)
        results = voxtune.report(tmp_path / "out")
        states.append(set(results.curves["status"]))
        assert "unfinished" in results.summary
        assert results.comparisons.empty
        with pytest.raises(voxtune.InputError, match="has not finished"):
            voxtune.compare(finished, results)
    assert states == [{"pending"}, {"pending", "partial"}, {"partial"}]
    first = finished.predictions.query("repeat == 0 and method == 'knn' and budget == 'all'")
    (so_far,) = results.curves.query(
        "method == 'knn' and budget == 'all' and level == 'recording' and metric == 'accuracy'"
    )["value"]
    assert so_far == pytest.approx((first["label"] == first["predicted"]).mean())
    assert_same_numbers(run_in_process(study, tmp_path / "out"), finished)
    assert "unfinished" not in voxtune.report(tmp_path / "out").summary


@needs_browser
@pytest.mark.skipif(not SVD.exists(), reason="needs the SVD in ../shared/data/svd")
def test_the_report_on_svd_shows_that_age_beats_the_voice(tmp_path):
    study = small_study(SVD, trials=5, protocol={"folds": 5, "budgets": [10, 40, "all"]}, final_models=False)
    study["datasets"]["voices"] |= {"labelled": {"task": "a_n"}, "unlabelled": "none"}
    run_in_process(study, tmp_path)
    with opened(voxtune.report(tmp_path).files.report) as page:
        answer = page.locator(".answer").inner_text()
        assert re.search(r"age and sex alone gives 0\.7\d\. The UAR of acoustic-svm differs from that by -0\.", answer)
        assert "can be told from age" in answer
        assert page.locator("h3").all_inner_texts() == SECTIONS
        assert page.locator("img").evaluate_all("all => all.map(image => image.naturalWidth > 300)") == [True] * 3
