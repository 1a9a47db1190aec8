import shutil

import pytest

import voxtune
from support.docs import ROOT, example
from support.in_process import plan_of, run_in_process
from support.studies import small_study
from support.tables import voices
from voxtune.study.loading import load_study
from voxtune.study.overrides import configure_methods
from voxtune.study.schema import Study


def test_the_documented_study_is_valid_and_shows_the_defaults(tmp_path):
    (tmp_path / "study.yaml").write_text(example("study.md", "yaml"))
    study = load_study(tmp_path / "study.yaml")
    assert len(configure_methods(study)) == 3
    for section in ("protocol", "search", "final_models", "checkpoint_seconds", "report", "tracking"):
        assert getattr(study, section) == Study.model_fields[section].default


@pytest.mark.parametrize("path", sorted(ROOT.glob("studies/**/*.yaml")), ids=lambda path: str(path.relative_to(ROOT)))
def test_a_bundled_study_is_valid(path):
    assert configure_methods(load_study(path))


@pytest.mark.parametrize("path", sorted(ROOT.glob("studies/thesis/speaker/*.yaml")), ids=lambda path: path.name)
def test_a_thesis_study_differs_between_its_two_folders_only_in_the_split(path):
    by_speaker, by_segment = load_study(path), load_study(path.parents[1] / "segment" / path.name)
    assert (by_speaker.protocol.split, by_segment.protocol.split) == ("speaker", "segment")
    apart = {"name": True, "protocol": {"split"}, "datasets": {"corpus": {"manifest"}}}
    assert by_speaker.model_dump(exclude=apart) == by_segment.model_dump(exclude=apart)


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
    (tmp_path / "study.yaml").write_text(example("tables.md", "yaml"))
    assert plan_of(tmp_path / "study.yaml").datasets[0].corpus.table.left_out == {"UPDRS": "ignored"}


def test_the_python_examples_run(manifest, hub, tmp_path, monkeypatch, capsys):
    hub("facebook/wav2vec2-base-960h", "openai/whisper-small")
    monkeypatch.chdir(shutil.copytree(manifest.parent, tmp_path / "clinic"))
    shutil.copy("audio/synthetic-000-0.wav", "audio/new.wav")
    exec(example("running.md", "python"), {})
    assert not voxtune.load("runs/clinic").failures
    for number in (0, 1):
        exec(example("models.md", "python", number), {})
        assert "p_dysphonic" in capsys.readouterr().out


@pytest.mark.parametrize(("page", "number"), [("inputs.md", 0), ("extending.md", 0), ("study.md", 1)])
def test_a_documented_study_is_valid(page, number, tmp_path):
    (tmp_path / "study.yaml").write_text(example(page, "yaml", number))
    assert len(configure_methods(load_study(tmp_path / "study.yaml"))) > 1
