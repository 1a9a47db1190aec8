"""The manual's study files, rows and plug-ins, under the product's own readers."""

import csv

import pytest
import yaml

from support.docs import PAGES, blocks, example
from support.in_process import plan_of, run_in_process
from support.studies import small_study
from support.tables import voices
from voxtune.data.manifest import read_manifest
from voxtune.data.selection import Wanted
from voxtune.data.table import load_table
from voxtune.study.loading import load_study
from voxtune.study.overrides import configure_methods
from voxtune.study.schema import Study


def every_block(language):
    found = [(page, block) for page in PAGES for block in blocks(page, language)]
    return pytest.mark.parametrize(
        "text", [pytest.param(block.content, id=f"{page.name}:{block.map[0] + 1}") for page, block in found]
    )


@every_block("yaml")
def test_a_documented_study_is_valid(text, tmp_path):
    if "datasets" not in yaml.safe_load(text):
        text += "datasets: {clinic: {manifest: manifest.csv}}"
    (tmp_path / "study.yaml").write_text(text)
    assert configure_methods(load_study(tmp_path / "study.yaml"))


@every_block("csv")
def test_documented_rows_are_a_manifest_or_a_table(text, tmp_path):
    (file := tmp_path / "rows.csv").write_text(text)
    header, *rows = csv.reader(text.splitlines())
    if "path" in header:
        assert len(read_manifest(file, {}).rows) == len(rows)
    else:
        assert len(load_table(file, Wanted()).recordings) == len(rows)


def test_the_first_study_shows_the_defaults(tmp_path):
    (tmp_path / "study.yaml").write_text(example("study.md", "yaml"))
    study = load_study(tmp_path / "study.yaml")
    assert len(configure_methods(study)) == 3
    for section in ("protocol", "search", "final_models", "checkpoint_seconds", "report", "tracking"):
        assert getattr(study, section) == Study.model_fields[section].default


def test_the_documented_method_and_input_install_and_learn(manifest, tmp_path, monkeypatch):
    entry_points = example("extending.md", "toml")
    files = {
        "my_package/__init__.py": "",
        "my_package/centroid.py": example("extending.md", "python"),
        "my_package/bands.py": example("extending.md", "python", 1),
        "my_package-0.dist-info/METADATA": "Name: my-package\nVersion: 0",
        "my_package-0.dist-info/entry_points.txt": entry_points.replace("project.entry-points.", "").replace('"', ""),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    methods = ["centroid", {"method": "logistic", "input": "bands", "features": {"count": {"choice": [8, 16]}}}]
    results = run_in_process(small_study(manifest, methods, trials=2), tmp_path / "out")
    assert not results.failures
    assert results.curves.query("metric == 'auc' and budget == 'all'")["value"].min() > 0.7


def test_the_documented_study_of_a_table_is_valid(tmp_path):
    table = voices().rename(columns={"speaker": "Patient", "label": "Status"}).assign(UPDRS=1)
    table.to_excel(tmp_path / "features.xlsx", index=False)
    (tmp_path / "study.yaml").write_text(example("data.md", "yaml"))
    assert plan_of(tmp_path / "study.yaml").datasets[0].corpus.table.left_out == {"UPDRS": "ignored"}
