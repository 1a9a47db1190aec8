"""An output folder that lives on S3. A run works in a local copy, and keeps S3 up to it."""

import secrets
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from voxtune.data import s3
from voxtune.data.cache import Cache
from voxtune.data.lease import Lease
from voxtune.data.places import Place
from voxtune.data.s3 import S3Path
from voxtune.errors import InputError, VoxtuneError, in_use
from voxtune.files import replacing
from voxtune.folder.layout import Folder, alone_in
from voxtune.folder.transfer import LEDGER, MARKER, Uploader, download, names_of_run, prefix_of, stored_names
from voxtune.hashing import digest
from voxtune.progress import Progress

_SECONDS_BETWEEN_SAVES = 20
_FAILURES = (VoxtuneError, OSError, sqlite3.Error)


class Output:
    """A folder on this machine, which needs no saving elsewhere."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder

    def start_saving(self) -> None:
        """Call it once the folder holds nothing stale."""

    def check(self) -> None:
        """Raises if the folder is no longer this run's."""


class _OnS3(Output):
    """`home` holds the copy, and what this machine knows of it."""

    def __init__(self, place: S3Path, home: Path, lease: Lease, progress: Progress) -> None:
        super().__init__(Folder(home / "copy"))
        self._place, self._lease, self._progress = place, lease, progress
        self._uploader = Uploader(self.folder.root, place, home / "sent.json")
        self._is_ahead = home / "ahead"  # exists while the copy may hold work that S3 lacks
        self._ended, self._saving = threading.Event(), threading.Thread(target=self._keep_saving, daemon=True)

    def catch_up(self) -> None:
        """Keep the copy if S3 follows it and nothing has damaged it. Otherwise take what S3 has."""
        root, stored, is_ahead = self.folder.root, stored_names(self._place), self._is_ahead.exists()
        needed = (MARKER, LEDGER) if is_ahead else stored
        if self._lease.wrote_last and stored and all((root / name).exists() for name in needed):
            self._uploader.keep_only(stored)
            return
        if is_ahead and self.folder.ledger.exists():
            aside = root.rename(root.with_name(f"unsent-{secrets.token_hex(4)}"))
            self._progress.say(f"{self._place} has changed since this machine's last run, which is kept in {aside}")
        self._is_ahead.unlink(missing_ok=True)
        shutil.rmtree(root, ignore_errors=True)
        if stored:
            self._progress.say(f"Fetching the run from {self._place}")
            download(self._place, root)
        self._uploader.take_as_sent()

    def start_saving(self) -> None:
        self._is_ahead.touch()
        # Ahead of the rest, or an old ledger could vouch for a model that has been trained anew.
        self._uploader.send(self._lease.renew_to_write, only=(MARKER, LEDGER))
        self._uploader.send(self._lease.renew_to_write)
        self._saving.start()

    def check(self) -> None:
        self._lease.check()

    def finish(self) -> None:
        if self._saving.is_alive():
            self._ended.set()
            self._saving.join()
            self._uploader.send(self._lease.renew_to_write)
            self._is_ahead.unlink()

    def _keep_saving(self) -> None:
        took, is_failing = 0.0, False
        while not self._ended.wait(max(_SECONDS_BETWEEN_SAVES, 5 * took)):  # a large ledger goes up whole
            started = time.monotonic()
            try:
                self._uploader.send(self._lease.renew_to_write)
                took, is_failing = time.monotonic() - started, False
            except _FAILURES as error:
                if not is_failing:
                    self._progress.say(f"Not saved to S3, and trying on: {error}")
                is_failing = True


@contextmanager
def opened(place: Place, progress: Progress, may_be_new: bool = True) -> Iterator[Output]:
    if isinstance(place, Path):
        yield Output(Folder(place))
        return
    if (names := stored_names(place) if may_be_new else names_of_run(place)) and MARKER not in names:
        raise InputError(f"{place} holds {names[0]}, which is not from a voxtune run; choose an empty prefix as --out")
    home = Cache.of_user().root / "runs" / digest(s3.client().meta.endpoint_url, place.bucket, prefix_of(place))
    with alone_in(home, in_use(place)), Lease(place, _name_of(home)) as lease:
        (output := _OnS3(place, home, lease, progress)).catch_up()
        try:
            yield output
        except BaseException:
            with suppress(*_FAILURES):
                output.finish()
            raise
        try:
            output.finish()
        except _FAILURES as error:
            raise VoxtuneError(
                f"the results are in {output.folder}, but not all reached S3: {error}\n"
                "Run the same command again on this machine to send the rest."
            ) from error
        progress.say(f"Saved to {place}")


def glimpsed(place: Place, scratch: Path) -> Folder:
    """Enough of the folder to take stock of it, without holding it."""
    if isinstance(place, S3Path) and stored_names(place):
        download(place, scratch, only=(MARKER, LEDGER))
    return Folder(place if isinstance(place, Path) else scratch)


def _name_of(home: Path) -> str:
    if not (file := home / "name").exists():
        with replacing(file) as path:
            path.write_text(secrets.token_hex(16))
    return file.read_text()
