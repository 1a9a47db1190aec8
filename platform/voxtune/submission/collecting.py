"""Bringing a run's folder back, from a head or from S3."""

import json
import os
import shlex
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path, PurePosixPath

from voxtune.data.places import typed
from voxtune.errors import InputError, VoxtuneError
from voxtune.files import Location, replacing
from voxtune.folder.layout import Folder
from voxtune.folder.ledger import Ledger
from voxtune.folder.transfer import download
from voxtune.hashing import file_digest
from voxtune.submission import ray_cli
from voxtune.submission.sending import is_jobs_api
from voxtune.submission.terms import BASE


def collect(
    run: Location,
    out: Location | None = None,
    *,
    cluster: Location | None = None,
) -> Path:
    """Copy a run from `s3://`, or from the head of the launcher file `cluster`. Gives the folder, `out` or runs/NAME.

    `run` is the submission's `out`. An earlier copy of the same run is brought up to date.
    """
    place = typed(run)
    if isinstance(place, Path) and (cluster is None or is_jobs_api(os.fspath(cluster))):
        raise InputError(
            f"{run} is no s3:// address, so give its cluster's launcher file as --from. "
            "The jobs API carries no files: there, submit with --out s3://BUCKET/PREFIX."
        )
    named = typed(Path("runs", place.name) if out is None else out)
    if not isinstance(named, Path):
        raise InputError(f"--out is {named}; give a folder on this machine")
    target = Folder(named)
    if named.is_file() or (not target.marker_file.exists() and any(named.glob("*"))):
        raise InputError(f"{named} is there already, and is not from a voxtune run; choose another --out")
    try:
        (real := named.resolve()).parent.mkdir(parents=True, exist_ok=True)
        # Beside it, so that a broken transfer changes nothing and the last step is only renaming.
        with tempfile.TemporaryDirectory(prefix=".collecting-", dir=real.parent) as scratch:
            copy = Folder(Path(scratch, "run"))
            if isinstance(place, Path):
                _from_head(os.fspath(run), ray_cli.launcher_file(cluster or "", "--from"), copy, target)
            else:
                download(place, copy.root)
            _put_in_place(copy, target)
    except OSError as error:
        raise VoxtuneError(f"{error}. Mend that and run the command again.") from error
    except sqlite3.DatabaseError as error:
        raise VoxtuneError(f"a ledger cannot be read ({error}). If the run is going on, collect it again.") from error
    return named


def _from_head(run: str, cluster: str, copy: Folder, target: Folder) -> None:
    path = PurePosixPath(run.removeprefix("~/")) if run.startswith("~/") else PurePosixPath(BASE, run)
    remote = shlex.quote(str(path))  # relative to the head's home
    copy.root.mkdir()
    # The marker first, so that a wrong path cannot start the download of a corpus.
    missing = f"{path} on the head is no run's folder, or the head cannot be reached (`ray up {cluster}`)."
    ray_cli.call(["rsync-down", cluster, "--", f"{remote}/{copy.marker_file.name}", str(copy.marker_file)], missing)
    _check_same_run(copy, target)
    broken = "the transfer broke off, as it may while the run is writing; collect it again."
    ray_cli.call(["rsync-down", cluster, "--", f"{remote}/", f"{copy.root}/"], broken)


def _check_same_run(copy: Folder, target: Folder) -> None:
    if target.marker_file.exists() and target.marker().id != copy.marker().id:
        raise InputError(f"{target.root} holds another run; choose another --out")


def _put_in_place(copy: Folder, target: Folder) -> None:
    """File by file, so that the user's own stay."""
    _check_same_run(copy, target)
    theirs = _finished_cells(copy)
    paths = [path for path in copy.root.rglob("*") if path.is_file() and not path.name.endswith(".lock")]
    arriving = {path.relative_to(copy.root).as_posix(): file_digest(path) for path in paths}
    if not target.marker_file.exists():
        copy.root.rename(target.root.resolve())
    else:
        with target.claimed():
            if lost := _finished_cells(target) - theirs:
                raise InputError(
                    f"{target.root} has {len(lost)} results that the cluster's run lacks, as after a run here or a "
                    "--refresh there; choose another --out, or delete it"
                )
            _update(copy, target, arriving)
    with replacing(target.collected) as path:
        path.write_text(json.dumps(arriving))


def _update(copy: Folder, target: Folder, arriving: dict[str, str]) -> None:
    earlier = json.loads(target.collected.read_text()) if target.collected.exists() else {}
    here = {name: file_digest(path) for name in arriving if (path := target.root / name).is_file()}
    store = target.mlflow_db
    is_edited = here.get(store.name) not in (None, earlier.get(store.name))  # it may hold the user's tags and notes
    if is_edited and arriving[store.name] == earlier.get(store.name):
        here[store.name] = arriving[store.name]
    changed = [name for name in arriving if arriving[name] != here.get(name)]
    if store.name in changed:
        if is_edited:
            store.rename(store.with_stem(f"mlflow-edited-{here[store.name][:8]}"))
        for journal in target.root.glob(f"{store.name}-*"):  # it would corrupt the new database
            journal.unlink()
    if not copy.planned.exists():
        shutil.rmtree(target.planned, ignore_errors=True)
    for name in earlier.keys() - arriving.keys():
        (target.root / name).unlink(missing_ok=True)
    for name in changed:
        (target.root / name).parent.mkdir(parents=True, exist_ok=True)
        (copy.root / name).replace(target.root / name)


def _finished_cells(folder: Folder) -> set[str]:
    if not folder.ledger.exists():
        return set()
    with closing(Ledger(folder.ledger)) as ledger:
        return {outcome.uid for _, outcome in ledger.outcomes() if not outcome.error}
