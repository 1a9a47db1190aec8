"""`voxtune import` and its options."""

from pathlib import Path
from typing import Annotated, Any

import typer

import voxtune


def _of_folder(*names: str, metavar: str | None = None, says: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=says, rich_help_panel="For a folder")


def import_corpus(
    kind: Annotated[str, typer.Argument(help="Audio: folder, svd, pc-gita or voiced. Tables: sakar, lsvt or oxford.")],
    source: Annotated[str, typer.Argument(help="The corpus's folder or s3:// address, or a table's file.")],
    out: Annotated[Path, typer.Option(help="The folder for manifest.csv or table.csv, and study.yaml.")],
    pattern: Annotated[str | None, _of_folder(says="Such as '{label}/{speaker}_{task}.wav'.")] = None,
    metadata: Annotated[
        list[str] | None, _of_folder(metavar="FILE", says="A table to join, or CLASS=FILE. Repeat it for more.")
    ] = None,
    sheet: Annotated[
        list[str] | None, _of_folder(metavar="NAME", says="Only this sheet, or CLASS=NAME. Default: all with the key.")
    ] = None,
    key: Annotated[str | None, _of_folder(metavar="HEADER", says="The metadata's column to join on.")] = None,
    keyed_by: Annotated[str | None, _of_folder(says="What the key is: file, or a column of the pattern.")] = None,
    column: Annotated[
        list[str] | None, _of_folder(metavar="NAME=HEADER", says="Such as label=Status. Repeat it for more.")
    ] = None,
    label_map: Annotated[
        list[str] | None, _of_folder(metavar="OLD=NEW", says="Rename a label, as in 0=healthy. Repeat it for more.")
    ] = None,
    speaker_per_file: Annotated[bool, _of_folder("--speaker-per-file", says="Nobody was recorded twice.")] = False,
    same_id: Annotated[
        str | None, _of_folder(metavar="one|two", says="Whether an id in two classes is one person or two.")
    ] = None,
    skip_unmatched: Annotated[
        bool, _of_folder("--skip-unmatched", says="Leave out files that miss the pattern or the metadata.")
    ] = False,
    skip_bad: Annotated[bool, _of_folder("--skip-bad", says="Leave out files that are no usable audio.")] = False,
) -> None:
    """Write a corpus as a manifest or table, with a study to start from."""
    layout: dict[str, Any] = {
        "pattern": pattern,
        "metadata": metadata,
        "sheets": sheet,
        "key": key,
        "keyed_by": keyed_by,
        "columns": _pairs("--column", column or []),
        "label_map": _pairs("--label-map", label_map or []),
        "speaker_per_file": speaker_per_file,
        "same_id": same_id,
        "skip_unmatched": skip_unmatched,
    }
    voxtune.import_corpus(kind, source, out, skip_bad=skip_bad, **{name: own for name, own in layout.items() if own})


def _pairs(option: str, given: list[str]) -> dict[str, str]:
    pairs = {left.strip(): right.strip() for left, mark, right in (text.partition("=") for text in given) if mark}
    if len(pairs) < len(given) or (option == "--label-map" and any("=" in new for new in pairs.values())):
        raise voxtune.InputError(f"{option} takes one pair with `=` in it, and each name once; repeat it for more")
    return pairs
