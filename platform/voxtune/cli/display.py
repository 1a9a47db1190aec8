"""What the commands print."""

import shlex
import sys

import pandas as pd
import yaml
from rich import box
from rich.console import Console
from rich.table import Table

from voxtune.reporting.formats import text_of
from voxtune.reporting.spreadsheet import as_csv
from voxtune.results.curves import spelt, uar_table
from voxtune.results.intervals import Interval
from voxtune.results.regression import REGRESSION, UNSCORED
from voxtune.results.saved import Results


def show_results(results: Results) -> int:
    """Print each dataset's curves, and return the exit status."""
    unit = results.study["protocol"]["budget_unit"]
    for name, facts in ((name, facts) for name, facts in results.datasets.items() if not facts.shuffle):
        tables = {level: uar_table(results.curves, name, level) for level in ("recording", "speaker")}
        for level, table in tables.items():
            if not table.empty and (level == "recording" or not table.equals(tables["recording"])):
                print(f"\n{name}: UAR per {level} with its 95% interval, by labelled {unit}")
                print_table(table.reset_index(), facts.note)
    print(f"\n{results.summary}\nReport: {results.files.report}")
    if results.files.mlflow_db.exists():
        print(f"MLflow: voxtune ui {shlex.quote(str(results.folder))}")
    if n_failed := (results.trials["state"] == "failed").sum():
        print(f"Failed trials: {n_failed}. Their errors are in trials.parquet.")
    if failures := results.failures:
        print(f"Failed cells: {len(failures)}. For tracebacks, see `error` in cells.parquet or models.parquet.")
    return 1 if failures else 0


def show_comparison(table: pd.DataFrame, tolerance: float) -> int:
    """Print it, and return the exit status."""
    changes = [Interval(*own) for own in table[["difference", "low", "high"]].to_numpy()]
    shown = table[["dataset", "method", "budget"]].join(table[["baseline", "new"]].map(text_of))
    shown["new less baseline"] = ["" if pd.isna(own.value) else spelt(own, "+") for own in changes]
    print("UAR per recording, and its paired change with the 95% interval")
    print_table(shown.assign(speakers=table["n_speakers"], verdict=table["verdict"]))
    print(*table.attrs["notes"], sep="\n")
    for verdict, words, status in (
        (REGRESSION, f"Regression: a significant drop of more than {tolerance:g} in", 3),
        (UNSCORED, "The new run has failed cells in", 1),
    ):
        if len(found := table[table["verdict"] == verdict]):
            print(f"{words} {', '.join((found['method'] + ' on ' + found['dataset']).unique())}.")
            return status
    print(f"No significant drop of more than {tolerance:g}.")
    return 0


def print_csv(table: pd.DataFrame) -> None:
    sys.stdout.buffer.write(as_csv(table).encode(errors="replace"))
    sys.stdout.flush()


def show_methods(methods: pd.DataFrame) -> None:
    for row in methods.to_dict("records"):
        default = f" (in the default study{' of a table' * row['any_vector']})" if row["default"] else ""
        print(f"{row['method']}{default}\n  {row['description']}")
        gpu = f", and {row['gpus']} GPU where there is one" if row["gpus"] else ""
        lines = {
            "source": row["source"] or "voxtune",
            "features": f"{'a table, any `input`, or ' * row['any_vector']}{row['features']}",
            "a prediction sees": "its whole session" if row["per_session"] else "its own recording",
            "a trial": f"{row['cpus']} CPU{gpu}",
        }
        if isinstance(row["twin"], str):
            lines["supervised twin"] = row["twin"]
        lines |= {f"params.{name}": _inline(dimension) for name, dimension in row["space"].items()}
        lines |= {f"preset {name}": _inline(params) for name, params in row["presets"].items()}
        print(*(f"  {name + ':':<30} {text}" for name, text in lines.items()), "", sep="\n")


def _inline(value: object) -> str:
    return yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=200).strip()[1:-1]


def print_table(frame: pd.DataFrame, note: str = "") -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for column in frame.columns:
        table.add_column(str(column), justify="left" if column in ("dataset", "method") else "right", overflow="fold")
    for row in frame.astype(str).to_numpy():
        table.add_row(*row)
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 1000
    console.print(table)
    if note:
        console.print(f"Note: {note}", style="red")
