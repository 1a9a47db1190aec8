"""The commands. Each imports what it needs when it runs, so that `--help` is instant."""

import atexit
import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

import voxtune
from voxtune.cli.common import Address, DryRun, Methods, Refresh, Register, SkipBad, Tolerance, Workers, interruptible
from voxtune.cli.importing import import_corpus
from voxtune.cli.nightly import nightly
from voxtune.cli.submitting import collect, prefetch, submit

app = typer.Typer(
    help="Which method works on your speech recordings, and how many labelled speakers does it need?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _version(asked: bool) -> None:
    if asked:
        print(voxtune.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version and exit.")] = False,
) -> None:
    pass


@app.command()
def demo(
    out: Annotated[Path, typer.Option(help="The output folder.")] = Path("runs", "synthetic-demo"),
    workers: Workers = None,
    refresh: Refresh = False,
) -> None:
    """Run a small study on synthetic voices."""
    from voxtune.cli.display import show_results

    with interruptible():
        results = voxtune.demo(out, workers=workers, refresh=refresh)
    raise typer.Exit(show_results(results))


@app.command()
def run(
    study: Annotated[
        str, typer.Argument(help="A study (.yaml), a bundled study's name, or a manifest or table for the default one.")
    ],
    out: Annotated[
        str | None, typer.Option(help="The output folder, or s3://BUCKET/PREFIX. Default: runs/NAME.")
    ] = None,
    manifest: Annotated[str | None, typer.Option(help="Run the study on this corpus, in place of its own.")] = None,
    method: Methods = None,
    skip_bad: SkipBad = False,
    register: Register = False,
    workers: Workers = None,
    address: Address = None,
    tracking_uri: Annotated[
        str | None, typer.Option(help="An MLflow server. Default: MLFLOW_TRACKING_URI, or OUT/mlflow.db.")
    ] = None,
    dry_run: DryRun = False,
    refresh: Refresh = False,
) -> None:
    """Run a study, or resume it."""
    from voxtune.cli.display import show_results
    from voxtune.cli.previews import show_plan
    from voxtune.study.loading import load_study

    if dry_run:
        show_plan(load_study(study, manifest, method or (), skip_bad), out)
        return
    with interruptible():
        results = voxtune.run(
            study,
            out,
            manifest=manifest,
            methods=method or (),
            skip_bad=skip_bad,
            register=register,
            workers=workers,
            address=address,
            tracking_uri=tracking_uri,
            refresh=refresh,
        )
    raise typer.Exit(show_results(results))


@app.command()
def upload(
    folder: Annotated[str, typer.Argument(help="A finished output folder, on disk or on S3.")],
    tracking_uri: Annotated[str | None, typer.Option(help="An MLflow server. Default: MLFLOW_TRACKING_URI.")] = None,
) -> None:
    """Send an MLflow server what it lacks of a finished run."""
    voxtune.upload(folder, tracking_uri=tracking_uri)


@app.command()
def check(
    study: Annotated[str, typer.Argument(help="A study (.yaml), a bundled study's name, a manifest or a table.")],
    manifest: Annotated[str | None, typer.Option(help="Check this corpus, in place of the study's own.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
    skip_bad: SkipBad = False,
) -> None:
    """Audit the data without training. Exits with 2 on a finding that would stop a run."""
    from voxtune.cli.previews import show_audits
    from voxtune.study.loading import load_study

    show_audits(load_study(study, manifest, skip_bad=skip_bad), as_json)


@app.command()
def predict(
    model: Annotated[str, typer.Argument(help="A model's folder, or an MLflow URI such as models:/NAME/1.")],
    inputs: Annotated[list[str], typer.Argument(help="Audio files, folders of them, manifests or tables.")],
    by: Annotated[str | None, typer.Option(help="speaker or session: a row for each, not per recording.")] = None,
    prevalence: Annotated[
        list[str] | None, typer.Option(help="The positive class's share of your population, or CLASS=SHARE.")
    ] = None,
    any_rate: Annotated[bool, typer.Option("--any-rate", help="Also take audio below the model's bandwidth.")] = False,
    tracking_uri: Annotated[str | None, typer.Option(help="The store of a URI. Default: MLFLOW_TRACKING_URI.")] = None,
) -> None:
    """Classify recordings or rows with a final model, as CSV. A research tool, not a medical device."""
    from voxtune.cli.display import print_csv

    shares = _shares(prevalence or [])
    print_csv(voxtune.predict(model, inputs, by=by, prevalence=shares, any_rate=any_rate, tracking_uri=tracking_uri))


def _shares(given: list[str]) -> float | dict[str, float] | None:
    try:
        shares = {name: float(share) for name, _, share in (text.rpartition("=") for text in given)}
    except ValueError as error:
        raise voxtune.InputError(f"--prevalence takes a share such as 0.05, or CLASS=0.05 ({error})") from error
    if len(shares) < len(given):
        raise voxtune.InputError("--prevalence is given twice for one class")
    return shares[""] if [*shares] == [""] else shares or None


app.command("import")(import_corpus)
for command in (submit, collect, prefetch, nightly):
    app.command()(command)


@app.command()
def cache(
    limit: Annotated[str | None, typer.Option(help="Keep it within this size from now on: 20GB, or none.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Delete all its entries.")] = False,
) -> None:
    """Show, limit or clear the cache of features and of copies from S3."""
    print(voxtune.cache(limit=limit, clear=clear))


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(help="An output folder. Its study may still be running.")],
    target: Annotated[
        list[float] | None, typer.Option(help="A UAR to count the labels for. Repeat it for more.")
    ] = None,
    specificity: Annotated[float | None, typer.Option(help="Give the sensitivity at this one. Default: 0.9.")] = None,
    baseline: Annotated[str | None, typer.Option(help="The method to compare with. Default: age and sex.")] = None,
) -> None:
    """Rebuild the tables, the figures and the report from saved predictions."""
    from voxtune.cli.display import show_results

    show_results(voxtune.report(folder, targets=target, specificity=specificity, baseline=baseline))


@app.command()
def compare(
    baseline: Annotated[str, typer.Argument(help="An output folder, or an MLflow run as runs:/ID.")],
    new: Annotated[str, typer.Argument(help="The same, of the run to judge.")],
    tolerance: Tolerance = 0.02,
    tracking_uri: Annotated[str | None, typer.Option(help="The store of a run. Default: MLFLOW_TRACKING_URI.")] = None,
) -> None:
    """Compare two runs on the speakers that they share. Exits with 3 on a significant drop beyond the tolerance."""
    from voxtune.cli.display import show_comparison

    raise typer.Exit(
        show_comparison(voxtune.compare(baseline, new, tolerance=tolerance, tracking_uri=tracking_uri), tolerance)
    )


@app.command()
def ui(
    folder: Annotated[Path | None, typer.Argument(help="An output folder. Default: the latest in runs/.")] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: the first free from 5000.")] = None,
) -> None:
    """Serve the MLflow UI for a run, on this machine only."""
    from voxtune.tracking.ui import serve_ui

    serve_ui(folder, port)


@app.command()
def methods() -> None:
    """List each method, its source and its search space."""
    from voxtune.cli.display import show_methods

    show_methods(voxtune.methods())


@app.command()
def templates(
    name: Annotated[str | None, typer.Argument(help="The one to copy, or a group such as thesis.")] = None,
    out: Annotated[Path, typer.Option(help="The folder for the copy.")] = Path(),
) -> None:
    """List the bundled studies and the files for clusters and servers, or copy one to edit."""
    if name is not None:
        print(*voxtune.copy_template(name, out), sep="\n")
        return
    for row in voxtune.templates().to_dict("records"):
        print(f"{row['name']:<30} {row['description']}")
    print(
        "\nCopy one with `voxtune templates NAME`. `voxtune run NAME` runs a study on --manifest, or else on what was "
        "imported into studies/data, as by `voxtune import sakar train_data.txt --out studies/data/sakar`.",
        file=sys.stderr,
    )


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # an encoder imports it, and it would print its uncollected objects as leaks
        gc.freeze()


def main() -> None:
    # The libraries' half a million objects are no garbage. Looking through them costs a third of a short command.
    gc.set_threshold(50_000)
    atexit.register(_skip_last_collection)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="voxtune")
    except voxtune.VoxtuneError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, voxtune.InputError) else 1)
