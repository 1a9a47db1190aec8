"""An output folder that lives on S3. A run works in a local copy, and keeps S3 up to it."""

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
from voxtune.errors import InputError, VoxtuneError
from voxtune.files import replacing
from voxtune.folder.layout import Folder, alone_in
from voxtune.folder.transfer import LEDGER, MARKER, Uploader, download, stored_names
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
    def __init__(self, folder: Folder, uploader: Uploader, lease: Lease, progress: Progress) -> None:
        super().__init__(folder)
        self._uploader, self._lease, self._progress = uploader, lease, progress
        self._ended, self._saving = threading.Event(), threading.Thread(target=self._keep_saving, daemon=True)

    def start_saving(self) -> None:
        # Ahead of the rest, or an old ledger could vouch for a model that has been trained anew.
        self._uploader.send(self._lease.renew, only=(MARKER, LEDGER))
        self._uploader.send(self._lease.renew)
        self._saving.start()

    def check(self) -> None:
        self._lease.check()

    def finish(self) -> None:
        if self._saving.is_alive():
            self._ended.set()
            self._saving.join()
            self._uploader.send(self._lease.renew)

    def _keep_saving(self) -> None:
        took, is_failing = 0.0, False
        while not self._ended.wait(max(_SECONDS_BETWEEN_SAVES, 5 * took)):  # a large ledger goes up whole
            started = time.monotonic()
            try:
                self._uploader.send(self._lease.renew)
                took, is_failing = time.monotonic() - started, False
            except _FAILURES as error:
                if not is_failing:
                    self._progress.say(f"Not saved to S3, and trying on: {error}")
                is_failing = True


@contextmanager
def opened(place: Place, progress: Progress) -> Iterator[Output]:
    if isinstance(place, Path):
        yield Output(Folder(place))
        return
    if (names := stored_names(place)) and MARKER not in names:
        raise InputError(f"{place} holds {names[0]}, which is not from a voxtune run; choose an empty prefix as --out")
    home = Cache.of_user().root / "runs" / digest(s3.client().meta.endpoint_url, place.bucket, place.as_prefix)
    root, holder = home / "copy", home / "holder"
    with alone_in(home, str(place)), Lease(place, holder.read_text() if holder.exists() else "") as lease:
        uploader = Uploader(root, place, home / "sent.json")
        # Otherwise this copy is the one that S3 follows, and may be ahead of it.
        if not (lease.is_continued and Folder(root).marker_file.exists() and names):
            holder.unlink(missing_ok=True)
            shutil.rmtree(root, ignore_errors=True)
            if stored_names(place):
                progress.say(f"Fetching the run from {place}")
                download(place, root)
            uploader.take_as_sent()
            with replacing(holder) as path:
                path.write_text(lease.holder)
        output = _OnS3(Folder(root), uploader, lease, progress)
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
                f"the results are in {root}, but not all reached S3: {error}\n"
                "Run the same command again on this machine to send the rest."
            ) from error
        progress.say(f"Saved to {place}")


def glimpsed(place: Place, scratch: Path) -> Folder:
    """Enough of the folder to take stock of it, without holding it."""
    if isinstance(place, S3Path) and stored_names(place):
        download(place, scratch, only=(MARKER, LEDGER))
    return Folder(place if isinstance(place, Path) else scratch)
