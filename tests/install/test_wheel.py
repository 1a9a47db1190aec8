"""The wheel, as built from the sdist and used outside the clone. It borrows the libraries of this environment."""

import configparser
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tomllib
import zipfile

import pytest
import yaml

from support.docs import ROOT
from support.tables import voices

PRIVATE = ["studies/data/clinic/study.yaml", "studies/data/clinic/a.wav", "clinic/a.wav", "infra/.env", "nightly.env"]


def built(project, target):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target]
    subprocess.run(command, cwd=project, check=True, capture_output=True)
    (made,) = (project / "dist").iterdir()
    return made


def package_files(wheel):
    return {name for name in zipfile.ZipFile(wheel).namelist() if name.startswith(("voxtune/", "voxtune_trainables/"))}


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    """Of a clone in which someone has worked."""
    clone = tmp_path_factory.mktemp("clone")
    for top in ("platform", "trainables", "studies", "cluster", "infra"):
        corpora = ["data"] * (top == "studies")
        shutil.copytree(ROOT / top, clone / top, ignore=shutil.ignore_patterns("__pycache__", *corpora))
    for name in ("pyproject.toml", "constraints.txt", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, clone)
    for name in PRIVATE:
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        (clone / name).write_text("private")
    return built(clone, "sdist")


@pytest.fixture(scope="module")
def wheel(sdist, tmp_path_factory):
    shutil.unpack_archive(sdist, folder := tmp_path_factory.mktemp("sdist"))
    return built(next(folder.iterdir()), "wheel")


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """Runs the wheel's command. Without `site`, the editable install's paths to the clone are not read."""
    zipfile.ZipFile(wheel).extractall(site := tmp_path_factory.mktemp("site"))
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), sysconfig.get_path("purelib")])}
    script = "from importlib.metadata import distribution as d; d('voxtune').entry_points['voxtune'].load()()"

    def run(*arguments, cwd):
        command = [sys.executable, "-S", "-c", script, *arguments]
        done = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_recordings_and_secrets_in_a_clone_are_not_packaged(sdist, wheel):
    with tarfile.open(sdist) as archive:
        assert not {name.partition("/")[2] for name in archive.getnames()} & {*PRIVATE}
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if name.endswith((".wav", ".env"))]


def test_the_wheel_has_all_of_both_packages_and_every_entry_point(wheel):
    tops = (ROOT / "platform", ROOT / "trainables")
    files = {path.relative_to(top) for top in tops for path in top.rglob("*.*") if "__pycache__" not in path.parts}
    assert package_files(wheel) == {path.as_posix() for path in files}
    points = configparser.ConfigParser(delimiters="=")
    points.read_string(next(zipfile.Path(wheel).glob("*.dist-info/entry_points.txt")).read_text())
    for group, expected in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"].items():
        assert dict(points[group]) == expected


def test_a_bundled_study_is_found_by_name_and_reads_the_working_folders_data(installed, tmp_path):
    (folder := tmp_path / "studies/data/sakar").mkdir(parents=True)
    table = voices()
    table.assign(label=table["label"].replace(table["label"][0], "parkinson")).to_csv(folder / "table.csv", index=False)
    datasets = json.loads(installed("check", "ddslem/table-8", "--json", cwd=tmp_path))["datasets"]
    assert datasets["sakar"]["recordings"] == len(table)


def test_a_launchers_copy_has_all_that_the_nodes_and_the_image_install_voxtune_from(installed, wheel, tmp_path):
    assert "cluster/lab.yaml" in installed("templates", "lab", cwd=tmp_path).split()
    mounts = yaml.safe_load((tmp_path / "cluster/lab.yaml").read_text())["file_mounts"].values()
    copies = re.findall(r"^COPY (?!--|infra)(.*) \S+$", (ROOT / "infra/Dockerfile").read_text(), re.MULTILINE)
    assert not [path for path in [*mounts, *" ".join(copies).split()] if not (tmp_path / path).exists()]
    assert package_files(built(tmp_path, "wheel")) == {name for name in package_files(wheel) if "py.typed" not in name}
