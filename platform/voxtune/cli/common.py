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
Methods = Annotated[list[str] | None, typer.Option(help="Only this method. Repeat it for more.")]
Register = Annotated[bool, typer.Option("--register", help="Register the final models in MLflow.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the plan, and train nothing.")]
Tolerance = Annotated[float, typer.Option(help="The drop in UAR that is let through.")]
Address = Annotated[str | None, typer.Option(help="A Ray cluster to join. Default: a private one.")]


@contextmanager
def interruptible(
    advice: str = "Finished trials and checkpoints are kept: run the same command to resume.",
    numbers: tuple[int, ...] = (signal.SIGINT, signal.SIGTERM),
) -> Iterator[None]:
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        print(f"Interrupted. {advice}", file=sys.stderr)
        raise typer.Exit(130) from None
