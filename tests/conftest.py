import os
import signal
from functools import partial

import pytest
from filelock import FileLock
from hypothesis import settings

from support.studies import PLUGINS
from voxtune import VoxtuneError
from voxtune.data.synthetic import write_corpus
from voxtune.features.hub import files_of

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", AWS_EC2_METADATA_DISABLED="true")
# Tests run side by side, so an idle thread of torch or NumPy must sleep and not spin.
os.environ.update(OMP_WAIT_POLICY="passive", OPENBLAS_THREAD_TIMEOUT="4")
# Without bytecode, each of the tests' many processes would compile voxtune again.
for name in ("MLFLOW_TRACKING_URI", "RAY_ADDRESS", "FORCE_COLOR", "PYTHONDONTWRITEBYTECODE"):
    os.environ.pop(name, None)
# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    """Files are handed out in this order, so the long ones do not end up running alone at the end."""
    longest = ["test_leaks", "clusters", "runs", "test_contract", "docs", "submission", "nights", "nets", "infra"]
    places = {name: place - len(longest) for place, name in enumerate(longest)}
    items.sort(key=lambda item: places.get(item.path.stem) or places.get(item.path.parent.name, 0))


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VOXTUNE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def all_files(tmp_path_factory, worker_id):
    """The folder that holds the temporary files of all test processes."""
    return tmp_path_factory.getbasetemp() if worker_id == "master" else tmp_path_factory.getbasetemp().parent


@pytest.fixture(scope="session")
def made_once(all_files):
    """Call it for the folder of that name, which the first test process to ask has filled with `make`."""

    def folder_of(name, make):
        folder, done = all_files / name, all_files / f"{name}.done"
        with FileLock(all_files / f"{name}.lock"):
            if not done.exists():
                folder.mkdir(exist_ok=True)
                make(folder)
                done.touch()
        return folder

    return folder_of


@pytest.fixture(scope="session")
def manifest(made_once):
    """24 synthetic speakers with two recordings each. Tests must not change it."""
    return made_once("corpus", partial(write_corpus, speakers=24)) / "manifest.csv"


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """The settings that put small encoders, in folders, in the place of the usual two."""
    from support.encoders import small_encoder

    folder = tmp_path_factory.mktemp("encoders")
    for kind in ("wav2vec2", "whisper"):
        small_encoder(folder / kind, kind)
    return {f"{kind}.model": str(folder / kind) for kind in ("wav2vec2", "whisper")}


@pytest.fixture(scope="session")
def hub():
    """Call it with the models that a test needs from the Hugging Face hub."""

    def need(*names):
        try:
            return [files_of(name)[0].parent for name in names]
        except VoxtuneError:
            pytest.skip(f"needs {' and '.join(names)} from the Hugging Face hub")

    return need


@pytest.fixture
def probes(monkeypatch):
    """Installs the methods of plugins/probes.py in this process."""
    monkeypatch.syspath_prepend(PLUGINS)
    import probes

    probes.SEEN.clear()
    return probes
