"""Submitting a study: with `ray submit` to a launcher's cluster, or with `ray job submit` to a jobs API."""

import importlib.util
import os
import secrets
import tempfile
from collections.abc import Sequence
from pathlib import Path

from voxtune.data.places import typed
from voxtune.errors import InputError, VoxtuneError
from voxtune.files import Location
from voxtune.progress import Progress
from voxtune.study.loading import Source
from voxtune.submission import ray_cli
from voxtune.submission.addresses import refuse_secrets
from voxtune.submission.parcel import write_parcel
from voxtune.submission.terms import DETACH, Submitted
from voxtune.tracking.orders import resolve_uri


def submit(
    study: Source,
    to: Location,
    out: Location | None = None,
    *,
    manifest: Location | None = None,
    methods: Sequence[str] = (),
    skip_bad: bool = False,
    register: bool = False,
    workers: int | None = None,
    tracking_uri: str | None = None,
    refresh: bool = False,
    dry_run: bool = False,
    detach: bool = False,
    progress: bool = True,
) -> Submitted:
    """Run or resume a study on a cluster: `to` is a launcher file, or the address of a jobs API.

    What fails on the head does not raise: it is in the `status`.
    """
    refuse_secrets(to := os.fspath(to), "--to")
    refuse_secrets(resolve_uri(tracking_uri or ""), "--tracking-uri")
    if "://" in to and not is_jobs_api(to):
        raise InputError(f"--to is {to}; give a launcher file, or the jobs API as http://HEAD:8265")
    cluster = to if is_jobs_api(to) else ray_cli.launcher_file(to, "--to")
    if out is not None and not isinstance(typed(out), Path):
        out = str(typed(out))
    values = {"out": out, "workers": workers, "tracking-uri": tracking_uri}
    flags = {"skip-bad": skip_bad, "register": register, "refresh": refresh, "dry-run": dry_run}
    options = [f"--{name}={value}" for name, value in values.items() if value is not None]
    options += [f"--{name}" for name, is_given in flags.items() if is_given]
    shown = Progress(progress)
    with tempfile.TemporaryDirectory(prefix="voxtune-") as folder:
        parcel = write_parcel(Path(folder), study, None if manifest is None else os.fspath(manifest), methods, options)
        shown.say(f"Sending the study, its code and voxtune to {to} ({parcel.stat().st_size // 1024} kB).")
        ended = (_as_job if is_jobs_api(to) else _over_ssh)(parcel, cluster, detach, shown)
    return Submitted(ended.status) if dry_run else ended


def is_jobs_api(to: str) -> bool:
    return to.startswith(("http://", "https://"))


def _over_ssh(parcel: Path, cluster: str, detach: bool, shown: Progress) -> Submitted:
    """Ray's ssh gives the head a terminal. It takes a Ctrl-C only if ssh reads from a terminal too."""
    failure = f"the study did not start on the head. Is the cluster up (`ray up {cluster}`)?"
    arguments = ["submit", cluster, str(parcel), "--", *[DETACH] * detach]
    keyboard, terminal = os.openpty()
    try:
        return ray_cli.relay(arguments, lambda: os.write(keyboard, b"\x03"), shown.say, failure, terminal)
    finally:
        os.close(keyboard)
        os.close(terminal)


def _as_job(parcel: Path, address: str, detach: bool, shown: Progress) -> Submitted:
    if importlib.util.find_spec("aiohttp_cors") is None:
        raise VoxtuneError("the jobs API needs Ray's extras; install them with `uv sync --extra cluster`")
    job, where = f"voxtune-{secrets.token_hex(6)}", f"--address={address}"
    arguments = ["job", "submit", where, f"--submission-id={job}", f"--working-dir={parcel.parent}"]
    arguments += [*["--no-wait"] * detach, "--", "python", parcel.name]
    failure = f"the study did not start at {address}. Does the jobs API answer there, and is your token the cluster's?"
    if detach:
        ray_cli.call(arguments, failure)
        shown.say(f"It is the job {job}. To follow it: ray job logs {where} --follow {job}")
        return Submitted(0)

    def stop() -> None:
        ray_cli.call(["job", "stop", where, job], f"the job {job} was not stopped, or had not begun.")

    shown.say(f"Its job is {job}.")
    return ray_cli.relay(arguments, stop, shown.say, failure)
