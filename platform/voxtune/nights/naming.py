"""A night's name: its date and its commit."""

import itertools
import os
import re
import subprocess
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path

import voxtune


def commit_of(folder: Path) -> str:
    """Of the repository that holds `folder`, or else of voxtune's own checkout, its image or its version."""
    package = Path(voxtune.__file__).parent
    describe = ("describe", "--always", "--dirty", "--exclude=*")
    found = _git(folder, *describe)
    if not found and _git(package, "ls-files", "__init__.py"):  # not an environment that lies in some repository
        found = _git(package, *describe)
    found = found or re.sub(r"^([0-9a-f]{7})[0-9a-f]{33}", r"\1", os.environ.get("VOXTUNE_COMMIT", "").strip())
    return re.sub(r"[^\w.+-]+", "-", found, flags=re.ASCII)[:40] or f"v{voxtune.__version__}"


def fresh_name(started: float, commit: str, taken: Collection[str]) -> str:
    """The date is UTC's, so that all machines agree."""
    name = f"{datetime.fromtimestamp(started, UTC):%Y-%m-%d}_{commit}"
    return next(own for own in itertools.chain([name], (f"{name}_{n}" for n in itertools.count(2))) if own not in taken)


def _git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, text=True, timeout=60, check=True)
    except OSError, subprocess.SubprocessError:
        return ""
    return done.stdout.strip()
