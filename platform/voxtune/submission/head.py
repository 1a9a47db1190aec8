"""What a submission does on the head: check that its data is there, and keep `voxtune run` going on the cluster."""

import argparse
import importlib.util
import os
import signal
import socket
import sys
from collections.abc import Sequence
from pathlib import Path

from voxtune.data.places import Place, typed
from voxtune.errors import InputError, VoxtuneError
from voxtune.hashing import digest
from voxtune.sources import differing, files_in
from voxtune.study.loading import load_study
from voxtune.submission.addresses import refuse_secrets
from voxtune.submission.keeping import Kept
from voxtune.submission.terms import BASE, DETACH, INTERRUPTED, Submitted, first_line


def main(arguments: Sequence[str], packages: Path | None = None) -> int:
    """Takes the arguments of `voxtune run`, the study first. `packages` holds the user's that were sent along."""
    print(first_line(socket.gethostname()), flush=True)
    try:
        if packages is not None:
            _provide(packages)
        ended = _run(arguments)
    except (VoxtuneError, OSError) as error:
        print(f"Error: {error}")
        ended = Submitted(2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt:
        ended = Submitted(INTERRUPTED)
    print(ended.last_line, flush=True)
    return ended.status


def _run(arguments: Sequence[str]) -> Submitted:
    given, others = _parsed(arguments)
    refuse_secrets(given.tracking_uri, "--tracking-uri")
    _check_present(typed(given.study))
    study = load_study(given.study, given.manifest)
    for dataset in study.datasets.values():
        _check_present(dataset.path)
    base, out = Path.home() / BASE, given.out or f"runs/{study.name}"
    # In a Ray job the address is set; `auto` might find another cluster of the same machine.
    options = {"out": typed(out, base), "address": os.environ.get("RAY_ADDRESS") or "auto"}
    options |= {"manifest": given.manifest, "tracking-uri": given.tracking_uri}
    run = [*(f"--{name}={value}" for name, value in options.items() if value is not None), *others, "--", given.study]
    kept = Kept(base / "logs" / digest(str(Path.cwd()), run)[:12])
    if not kept.start([sys.executable, "-P", "-m", "voxtune", "run", *run]):
        print("This submission is running already.")
    print(f"Its log is {kept.log}. It goes on without this connection; submit it again to follow it.", flush=True)
    status = 0 if given.detach else kept.follow()
    if status == 128 + signal.SIGTERM:  # it was stopped before it could take the signal itself
        status = INTERRUPTED
    if status is None or status > INTERRUPTED:
        print("Error: the run was killed, as when the head runs out of memory. Submit it again to resume.")
        return Submitted(1, out)
    return Submitted(status, None if status == 2 else out)


def _parsed(arguments: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    for name in ("study", "--out", "--manifest", "--tracking-uri"):
        parser.add_argument(name)
    parser.add_argument(DETACH, action="store_true")
    try:
        return parser.parse_known_args(arguments)
    except argparse.ArgumentError as error:
        raise InputError(f"{error}; give a study on the head, and then the options of `voxtune run`") from error


def _check_present(place: Place) -> None:
    if isinstance(place, Path) and not place.exists():
        raise InputError(
            f"{place.absolute()} is not on the head. Submitting uploads no recordings, manifests or tables: put them "
            "on S3 or copy them to the head, and give that place. A path that starts with ~ is in the head's home."
        )


def _provide(packages: Path) -> None:
    """Only what the head lacks: each holds just the modules that the study needs, and would hide an installed one."""
    for own in sorted(packages.glob("*")):
        if importlib.util.find_spec(own.name) is None:
            os.environ["PYTHONPATH"] += f"{os.pathsep}{own}"
        elif file := differing(files_in(own)):
            raise VoxtuneError(f"the head has another version of {file} installed; update or uninstall it there")
