"""What several commands share."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

Workers = Annotated[int | None, typer.Option(min=1, help="Trials at once. Default: as many as fit.")]
SkipBad = Annotated[bool, typer.Option("--skip-bad", help="Leave out bad files and rows, and record which.")]
Refresh = Annotated[bool, typer.Option("--refresh", help="Recompute results that a change has made stale.")]
Address = Annotated[str | None, typer.Option(help="A Ray cluster to join. Default: a private one.")]


@contextmanager
def resumable() -> Iterator[None]:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        print("Interrupted. Finished trials and checkpoints are kept: run the same command to resume.", file=sys.stderr)
        raise typer.Exit(130) from None
