from contextlib import suppress

import psutil
import pytest

from support.commands import VOXTUNE, environment
from support.docs import example
from support.studies import small_study, write_study

# While the file `hold` exists, each fit after the second notes that in `held` and waits.
WATCHED = """

import pathlib, sys, time
import voxtune

NOTES = pathlib.Path({notes!r})
if "run" in sys.argv:
    (NOTES / "driver").write_text(voxtune.__file__)


class Watched(NearestCentroid):
    def fit(self, labelled, pool, params, context):
        with (NOTES / "fits").open("a", buffering=1) as fits:
            fits.write("\\n")
            number = fits.tell()
        while (NOTES / "hold").exists() and number > 2:
            (NOTES / "held").touch()
            time.sleep(0.1)
        return super().fit(labelled, pool, params, context)


class Fails(NearestCentroid):
    def fit(self, labelled, pool, params, context):
        raise RuntimeError("it cannot learn")
"""


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes").mkdir()
    return tmp_path / "notes"


@pytest.fixture
def own_study(manifest, notes, tmp_path):
    """Call it for a tiny study of a method in a file beside it. A shell would mangle the names of both."""
    (folder := tmp_path / "my $HOME's study").mkdir()
    code = example("extending.md", "python") + WATCHED.format(notes=str(notes))
    (folder / "it's $mine.py").write_text(code)

    def write(method="Watched", data=manifest, **sections):
        study = small_study(data, [f"it's $mine.py:{method}"], protocol={"folds": 2}, final_models=False, **sections)
        return write_study(folder / "study.yaml", study)

    return write


@pytest.fixture
def submitting(tmp_path):
    """Call it to start `voxtune submit`. Gives the process, and a function that reads what it has said."""
    started = []

    def start(*arguments, **variables):
        log = tmp_path / f"submit-{len(started)}.log"
        with log.open("w") as file:
            command = [*VOXTUNE, "submit", *map(str, arguments)]
            started.append(psutil.Popen(command, stdout=file, stderr=file, env=environment(**variables)))
        return started[-1], log.read_text

    yield start
    for process in started:
        with suppress(psutil.NoSuchProcess):
            for own in [*process.children(recursive=True), process]:
                own.kill()
