import os

import pytest
from hypothesis import settings

from support.studies import PLUGINS
from voxtune import VoxtuneError
from voxtune.data.synthetic import write_corpus
from voxtune.features.hub import files_of

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", AWS_EC2_METADATA_DISABLED="true")
for name in ("MLFLOW_TRACKING_URI", "RAY_ADDRESS", "FORCE_COLOR"):
    os.environ.pop(name, None)


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VOXTUNE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def manifest(tmp_path_factory):
    """24 synthetic speakers with two recordings each. Tests must not change it."""
    return write_corpus(tmp_path_factory.mktemp("corpus"), speakers=24)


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
