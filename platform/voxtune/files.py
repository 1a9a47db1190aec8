"""Writing files so that an interruption never leaves half of one, and naming them without their place."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Location = str | os.PathLike[str]  # as a caller gives it


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path to write, which becomes `path` when the block ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def without_folders(value: Any) -> Any:
    """Settings with each absolute path cut to its last name, for what must not know where files lie."""
    if isinstance(value, dict):
        return {key: without_folders(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(without_folders, value))
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value
