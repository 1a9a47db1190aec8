"""A study of traced methods, and a run of it that a test can hold, watch and disturb."""

import json
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from support.commands import VOXTUNE, environment, wait_until
from support.studies import small_study, write_study

BOTH = ("OnCpu", "OnGpu")


def traced_study(manifest, folder, methods=BOTH, **options):
    shutil.copy(Path(__file__).with_name("traced.py"), folder)
    entries = [{"method": f"traced.py:{name}", "name": name} for name in methods]
    return write_study(folder / "study.yaml", small_study(manifest, entries, **{"trials": 4} | options))


class Trace:
    """The notes of the fits. `variables` must hold on every node."""

    def __init__(self, folder, head_file):
        self._folder, self._hold = Path(folder), Path(folder, "hold")
        self.variables = {"TRACE_FOLDER": str(folder), "HEAD_FILE": str(head_file)}

    def clear(self):
        for path in self._folder.iterdir():
            path.unlink(missing_ok=True)

    def hold(self):
        self._hold.touch()

    def release(self):
        self._hold.unlink()

    def notes(self, state="done"):
        return [json.loads(path.read_text()) for path in self._folder.glob(f"*.{state}")]

    def hold_after(self, fits, until=bool):
        """Let that many end, and then hold the next ones `until` their notes are as wanted."""
        wait_until(lambda: len(list(self._folder.glob("*.done"))) >= fits)
        self.hold()
        wait_until(lambda: until(self.notes("held")))
        return self.notes("held")


class Run:
    def __init__(self, process, log):
        self.process, self._log = process, log

    @property
    def said(self):
        return self._log.read_text()

    def ends(self, status=0):
        assert self.process.wait(300) == status, self.said
        assert "Traceback" not in self.said
        return self.said

    def kill_with_children(self):
        with suppress(psutil.NoSuchProcess):
            for process in [*self.process.children(recursive=True), self.process][::-1]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()


@contextmanager
def started(study, *options, before=(), **variables):
    """`voxtune run`, with its temporary files beside the study."""
    log = study.with_name("said.txt")
    with log.open("w") as file:
        command = [*before, *VOXTUNE, "run", str(study), *map(str, options)]
        variables = environment(TMPDIR=str(study.parent), **variables)
        run = Run(psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=file, env=variables), log)
    try:
        yield run
    except BaseException:
        print(run.said)
        raise
    finally:
        run.kill_with_children()
