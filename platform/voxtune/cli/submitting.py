"""The commands for a cluster."""

import shlex
import signal
from pathlib import Path
from typing import Annotated

import typer

from voxtune.cli.common import DryRun, Methods, Refresh, Register, SkipBad, Workers, interruptible


def submit(
    study: Annotated[str, typer.Argument(help="A study (.yaml) here, or a manifest or table on S3 or the head.")],
    to: Annotated[str, typer.Option(help="A launcher file such as cluster/lab.yaml, or http://HEAD:8265.")],
    out: Annotated[str | None, typer.Option(help="s3://..., or a folder on the head. Default: runs/NAME.")] = None,
    manifest: Annotated[str | None, typer.Option(help="Run the study on this corpus, on S3 or the head.")] = None,
    method: Methods = None,
    skip_bad: SkipBad = False,
    register: Register = False,
    workers: Workers = None,
    tracking_uri: Annotated[
        str | None, typer.Option(help="An MLflow server. Default: the head's MLFLOW_TRACKING_URI, or OUT/mlflow.db.")
    ] = None,
    dry_run: DryRun = False,
    refresh: Refresh = False,
    detach: Annotated[bool, typer.Option("--detach", help="Return once it has started.")] = False,
) -> None:
    """Run a study on a Ray cluster, or resume it. Its code is sent along, and its data is not."""
    from voxtune.submission import sending

    # SIGTERM stays as it is: a laptop that shuts down must leave the run going.
    with interruptible("Submit it again to resume.", (signal.SIGINT,)):
        ended = sending.submit(
            study,
            to,
            out,
            manifest=manifest,
            methods=method or (),
            skip_bad=skip_bad,
            register=register,
            workers=workers,
            tracking_uri=tracking_uri,
            refresh=refresh,
            dry_run=dry_run,
            detach=detach,
        )
    if ended.out is not None:
        source = [] if ended.out.startswith("s3:") else ["--from", "CLUSTER.yaml" if sending.is_jobs_api(to) else to]
        print(f"To fetch the results: {shlex.join(['voxtune', 'collect', ended.out, *source])}")
    raise typer.Exit(ended.status)


def collect(
    run: Annotated[str, typer.Argument(help="The run's --out: s3://..., or its folder on the head, as runs/NAME.")],
    cluster: Annotated[str | None, typer.Option("--from", help="The launcher file, for a folder on the head.")] = None,
    out: Annotated[Path | None, typer.Option(help="The folder here. Default: runs/NAME.")] = None,
) -> None:
    """Copy a run's folder from a cluster's head or from S3, also while it runs."""
    from voxtune.folder.layout import Folder
    from voxtune.submission import collecting

    folder = Folder(collecting.collect(run, out, cluster=cluster))
    if folder.report.exists() and not folder.planned.exists():
        print(f"Report: {folder.report}")
    else:
        print(f"The run has not finished. For its results so far: voxtune report {shlex.quote(str(folder.root))}")


def prefetch(
    study: Annotated[str | None, typer.Argument(help="A study (.yaml). Default: the default study.")] = None,
    method: Methods = None,
) -> None:
    """Download the encoders and weights that a study needs, so that it runs without internet. It reads no data."""
    from voxtune.submission import prefetching

    places = prefetching.prefetch(study, methods=method or ())
    print("\n".join(f"{model}: {place}" for model, place in places.items()) or "It needs no encoder and no weights.")
