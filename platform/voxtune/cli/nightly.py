"""The nightly command."""

import shlex
import sys
from typing import TYPE_CHECKING, Annotated

import typer

import voxtune
from voxtune.cli.common import Address, Tolerance, Workers, interruptible

if TYPE_CHECKING:
    from voxtune.nights.night import Night


def nightly(
    studies: Annotated[list[str] | None, typer.Argument(help="The suite: study files, or folders of them.")] = None,
    name: Annotated[str, typer.Option(help="The suite's name in MLflow. Each name has its own baseline.")] = "nightly",
    root: Annotated[str | None, typer.Option(help="The folder of all its nights. Default: runs/NAME.")] = None,
    tolerance: Tolerance = 0.02,
    pin: Annotated[
        str | None, typer.Option(metavar="NIGHT", help="Make this night, or the `latest`, the baseline. Runs nothing.")
    ] = None,
    keep_trials: Annotated[int, typer.Option(min=1, help="The last nights that keep their trial runs.")] = 14,
    keep_folders: Annotated[
        int | None, typer.Option(min=1, help="The last nights that keep their folders. Default: all.")
    ] = None,
    models: Annotated[bool, typer.Option("--models", help="Fit and register final models as the studies say.")] = False,
    workers: Workers = None,
    address: Address = None,
    tracking_uri: Annotated[
        str | None, typer.Option(help="An MLflow server. Default: MLFLOW_TRACKING_URI, or ROOT/mlflow.db.")
    ] = None,
) -> None:
    """Run a suite afresh, and compare it with its pinned baseline. Exits with 3 on a regression."""
    if pin is not None:
        if studies:
            raise voxtune.InputError(
                "--pin runs nothing, so give it no study; run the night first, and then --pin latest"
            )
        pinned = voxtune.pin_night(pin, name=name, root=root, tracking_uri=tracking_uri)
        print(f"The baseline of {name} is now {pinned}.")
        return
    with interruptible("The next night starts afresh."):
        night = voxtune.nightly(
            studies or [],
            name=name,
            root=root,
            tolerance=tolerance,
            keep_trials=keep_trials,
            keep_folders=keep_folders,
            models=models,
            workers=workers,
            address=address,
            tracking_uri=tracking_uri,
        )
    _show(night)
    raise typer.Exit(night.status)


def _show(night: Night) -> None:
    from voxtune.cli.display import show_comparison
    from voxtune.folder.layout import Folder
    from voxtune.nights.root import PUBLISHED

    for problem in night.problems:
        if problem.details:
            print(f"{problem.words}\n{problem.details}", file=sys.stderr)
    for study, table in night.comparisons.items():
        print(f"\n{study}")
        show_comparison(table, night.tolerance)
    print(f"\nReport: {night.folder / PUBLISHED / 'report.html'}")
    if Folder(night.folder.parent).mlflow_db.exists():
        print(f"MLflow: voxtune ui {shlex.quote(str(night.folder.parent))}")
    print(*night.lines, sep="\n")
