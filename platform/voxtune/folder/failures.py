"""Failures of the disk or of a database, as errors that say what to do."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from safetensors import SafetensorError

from voxtune.data.s3 import S3Path
from voxtune.errors import VoxtuneError


@contextmanager
def environment_errors(place: object) -> Iterator[None]:
    """`place` is the folder that is being worked on."""
    try:
        yield
    except (OSError, sqlite3.DatabaseError, SafetensorError) as error:
        if re.search("No space left|disk is full", str(error)) and not getattr(error, "filename", None):
            own = "" if isinstance(place, S3Path) else f"{place}, "  # its copy is in the cache
            reason = f"a disk is full: that of {own}the cache or the temporary files"
        else:
            reason = str(error) if isinstance(error, OSError) else f"{place}: {error}"
        raise VoxtuneError(f"{reason}. Mend that and run the command again.") from error
