import shutil
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from support.browser import needs_browser, new_page
from support.commands import VOXTUNE, free_port, serving


@pytest.fixture(scope="module")
def ui(finished, tmp_path_factory):
    """The address of `voxtune ui` on a moved run, and the link that it prints."""
    folder, port = tmp_path_factory.mktemp("ui"), free_port()
    shutil.copytree(finished.results.folder, folder / "runs" / "moved #1 ü")
    with (
        (folder / "said").open("w") as said,
        serving([*VOXTUNE, "ui", "--port", port], port, cwd=folder, stdout=said) as url,
    ):
        yield url, (folder / "said").read_text().splitlines()[1]


@needs_browser
def test_the_printed_link_draws_a_curve_for_each_method(finished, ui):
    with new_page() as page:
        page.set_default_timeout(60_000)
        page.goto(ui[1])
        page.get_by_placeholder("Search metric charts").fill("^uar$")
        charts = page.locator(".js-plotly-plot")
        expect(charts).to_have_count(1, timeout=60_000)
        # MLflow draws each curve twice: as logged, and smoothed, by default not at all.
        expect(charts.locator(".scatterlayer .trace")).to_have_count(10, timeout=60_000)
        drawn = charts.evaluate("chart => chart.data.map(line => [line.x, line.y])")
    curves = finished.results.curves.query("level == 'recording' and metric == 'uar'").groupby("method")["value"]
    for _, values in curves:
        assert [[8, 16], pytest.approx(list(values))] in drawn


def status_of(url, **headers):
    try:
        return urllib.request.urlopen(urllib.request.Request(url, headers=headers)).status
    except urllib.error.HTTPError as error:
        return error.code


def test_the_ui_answers_to_no_other_host_name_and_has_no_assistant(ui):
    url = f"{ui[0]}/ajax-api/2.0/mlflow/experiments/get?experiment_id=1"
    assert status_of(url) == 200
    assert status_of(url, Host="example.org") == 403
    assert status_of(f"{ui[0]}/ajax-api/3.0/mlflow/assistant/config") == 404
