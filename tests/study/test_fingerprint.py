"""A third party's method, whose source and libraries change between runs."""

import importlib
import sys

import pytest

import voxtune
from support.in_process import run_in_process
from support.studies import small_study
from voxtune.hashing import code_of

FILES = {
    "lab/__init__.py": "",
    "lab/dsp.py": "import their_library\nGAIN = 1",
    "lab/features/__init__.py": "",
    "lab/features/level.py": """
from lab import dsp
from voxtune.method import FromAudio
class Level(FromAudio):
    def extract(self, waveform):
        return dsp.GAIN * waveform.samples[None, 900:902].astype(float)
""",
    "lab/method.py": """
from lab.features.level import Level
from voxtune_trainables.demographics import DemographicBaseline
class OnLevel(DemographicBaseline):
    features = Level()
""",
    "their_library.py": "",
    "named_otherwise-1.dist-info/METADATA": "Name: named-otherwise\nVersion: 1",
    "named_otherwise-1.dist-info/top_level.txt": "their_library",
    "named_otherwise-1.dist-info/entry_points.txt": "[voxtune.methods]\nlevel = lab.method:OnLevel",
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Writes the package with some text replaced, and forgets it as a new process would."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)

    def forget():
        code_of.cache_clear()
        importlib.invalidate_caches()
        for name in [name for name in sys.modules if name.partition(".")[0] == "lab"]:
            del sys.modules[name]

    def write(old="", new=""):
        for name, text in FILES.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text.replace(old, new))
        forget()

    write()
    yield write
    forget()


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("= Level()", "= Level()  # edited", "the method's source"),
        ("Version: 1", "Version: 2", "named-otherwise .1 to 2."),
    ],
)
def test_a_changed_source_or_library_is_stale(manifest, tmp_path, install, old, new, named):
    run_in_process(small_study(manifest, ["level"]), tmp_path / "out")
    install(old, new)
    with pytest.raises(voxtune.InputError, match=named):
        voxtune.run(small_study(manifest, ["level"]), tmp_path / "out")


def test_features_are_extracted_again_when_a_module_that_they_import_changes(manifest, tmp_path, install):
    before = run_in_process(small_study(manifest, ["level"]), tmp_path / "before")
    install("GAIN = 1", "GAIN = 9")
    after = run_in_process(small_study(manifest, ["level"]), tmp_path / "after")
    assert not before.predictions.equals(after.predictions)
