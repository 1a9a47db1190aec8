import sys
from importlib import import_module
from subprocess import PIPE, Popen

import pytest

from support.docs import ROOT

# It holds 200 MB for half a second of CPU.
BUSY = "import time; held = b'x' * 200_000_000\nwhile time.process_time() < 0.5: pass\nprint(flush=True); input()"


@pytest.fixture
def timings(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return lambda module: import_module(f"timings.{module}")


def test_every_command_function_input_and_method_has_a_case(timings, tmp_path):
    catalogue = timings("catalogue")
    cases = catalogue.all_cases(tmp_path, tmp_path)
    assert catalogue.lacking(cases) == []
    others = [case for case in cases if case.name not in ("report", "praat", "knn")]
    assert catalogue.lacking(others) == ["command report", "api report", "extractor praat", "method knn"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_tree_is_charged_for_a_process_that_is_still_running(timings):
    with Popen([sys.executable, "-c", f"input()\n{BUSY}"], stdin=PIPE, stdout=PIPE, bufsize=0) as child:
        cost = timings("measuring").of_tree(lambda: (child.stdin.write(b"\n"), child.stdout.readline()))
        child.stdin.write(b"\n")
    assert cost.cpu_s > 0.3
    assert cost.peak_mb > 200
