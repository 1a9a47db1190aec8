"""A command ends without a word from the libraries that it loaded."""

import importlib.util
import subprocess
import sys

import pytest


@pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="needs triton, which PyTorch's CUDA build brings")
def test_triton_which_an_encoder_imports_reports_no_leak():
    program = "import triton; from voxtune.cli.app import main; main()"
    done = subprocess.run([sys.executable, "-c", program, "--version"], capture_output=True, text=True, check=True)
    assert done.stdout
    assert not done.stderr
