"""The bundled studies and deployment files, as a clone has them."""

import pytest

import voxtune
from support.docs import ROOT
from voxtune.study.bundled import bundled_studies
from voxtune.study.loading import load_study
from voxtune.study.overrides import configure_methods
from voxtune.submission.dataless import load_without_data

STUDIES = bundled_studies()


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", STUDIES)
def test_a_bundled_study_is_valid_and_its_name_runs_what_its_copy_does(name, tmp_path):
    by_name = load_study(name)
    (copy,) = voxtune.copy_template(name)
    by_copy, files = load_study(copy), {"datasets": {"__all__": {"manifest", "table"}}}
    assert configure_methods(by_name)
    assert by_name.model_dump(exclude=files) == by_copy.model_dump(exclude=files)
    for own, other in zip(by_name.datasets.values(), by_copy.datasets.values(), strict=True):
        assert own.path == other.path.resolve()
        assert own.path.is_relative_to(tmp_path / "studies/data")


@pytest.mark.parametrize("name", [name for name in STUDIES if name.startswith("thesis/speaker/")])
def test_a_thesis_study_differs_between_its_two_folders_only_in_the_split(name):
    by_speaker, by_segment = load_study(name), load_study(name.replace("/speaker/", "/segment/"))
    assert (by_speaker.protocol.split, by_segment.protocol.split) == ("speaker", "segment")
    apart = {"name": True, "protocol": {"split"}}
    assert by_speaker.model_dump(exclude=apart) == by_segment.model_dump(exclude=apart)


def test_a_study_for_a_cluster_may_be_a_name_too():
    assert load_without_data("thesis/speaker/table-4.1") == load_study("thesis/speaker/table-4.1")


def test_a_manifest_replaces_the_one_that_all_datasets_read_and_never_several(tmp_path):
    assert [own.path for own in load_study("svd", "mine.csv").datasets.values()] == [tmp_path / "mine.csv"] * 2
    with pytest.raises(voxtune.InputError, match="set each one's `manifest`"):
        load_study({"datasets": {name: {"manifest": f"{name}.csv"} for name in "ab"}}, "mine.csv")


def test_the_templates_cover_every_study_and_deployment_file():
    listed = voxtune.templates()
    copied = {path for name in listed["name"] for path in voxtune.copy_template(name)}
    own = {path.relative_to(ROOT) for top in ("studies", "cluster", "infra") for path in (ROOT / top).rglob("*")}
    own = {path for path in own if not {"__pycache__", "data"} & {*path.parts} and not path.name.endswith(".env")}
    assert not {path for path in own if (ROOT / path).is_file()} - copied
    assert all(path.read_bytes() == (ROOT / path).read_bytes() for path in copied)
    assert listed["description"].str.endswith(".").all()


def test_an_edited_copy_is_never_overwritten_and_then_nothing_is_written():
    first, *_, last = voxtune.copy_template("ddslem")
    first.unlink()
    last.write_text("mine")
    with pytest.raises(voxtune.InputError, match=f"would overwrite {last}; choose another --out"):
        voxtune.copy_template("ddslem")
    assert (first.exists(), last.read_text()) == (False, "mine")


def test_an_unknown_name_gets_advice():
    with pytest.raises(voxtune.InputError, match="did you mean 'slurm'"):
        voxtune.copy_template("slrum")
    with pytest.raises(voxtune.InputError, match="`voxtune templates` names the bundled studies"):
        load_study("ddslem/table-9")
