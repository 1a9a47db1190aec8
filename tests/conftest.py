import os

import pytest
from hypothesis import settings

from support.studies import PLUGINS
from voxtune.data.synthetic import write_corpus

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


@pytest.fixture
def probes(monkeypatch):
    """Installs the methods of plugins/probes.py in this process."""
    monkeypatch.syspath_prepend(PLUGINS)
    import probes

    probes.SEEN.clear()
    return probes
