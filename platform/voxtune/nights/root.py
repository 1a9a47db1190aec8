"""The folder of a suite's nights."""

import json
import shutil
import socket
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from voxtune.errors import InputError
from voxtune.files import replacing
from voxtune.folder.layout import Folder
from voxtune.hashing import digest

_MARK = ".voxtune-night"  # holds the time at which the night began, and its name
PUBLISHED, STUDIES, ERRORS = "published", "studies", "errors.log"


class Root:
    """It has the marker of an output folder, so that `voxtune ui` serves its store and follows it when it moves."""

    def __init__(self, path: Path, suite: str) -> None:
        self.path, self.files, self._suite = path, Folder(path), suite
        self.latest = path / "latest"
        self._memory = self.files.suite

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """The system frees the lock when its process dies, so a killed night does not block the next."""
        if self.files.ledger.exists():
            raise InputError(f"{self.path} is the output folder of a study; choose another --root")
        if self.latest.exists() and not self.latest.is_symlink():
            raise InputError(f"{self.latest} would be replaced by a link to the last night; choose another --root")
        with self.files.claimed(busy=f"another night is running in {self.path}; wait for it"):
            self.remember(self.baseline())
            yield

    def holder(self) -> str:
        """What the lock stands for. A copy of the root, or another machine's view of it, is not the same."""
        return digest(self.files.marker().id, socket.gethostname(), str(self.path.resolve()))

    def baseline(self) -> str:
        """The last pin that a night here has seen, which tells a first night from a store that has been lost."""
        try:
            known = json.loads(self._memory.read_text())
            suite, baseline = known["suite"], str(known["baseline"])
        except FileNotFoundError:
            return ""
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self._memory} is damaged; delete it") from error
        if suite != self._suite:
            raise InputError(f"{self.path} holds the suite {suite!r}; give that --name, or choose another --root")
        return baseline

    def remember(self, baseline: str) -> None:
        with replacing(self._memory) as path:
            path.write_text(json.dumps({"suite": self._suite, "baseline": baseline}))

    def names(self) -> set[str]:
        return {own.name for own in self.path.iterdir()}

    def add(self, night: str, started: float) -> Path:
        (folder := self.path / night).mkdir()
        with replacing(folder / _MARK) as path:
            path.write_text(f"{started} {night}")
        return folder

    def show(self, night: str) -> None:
        with replacing(self.latest) as link:
            link.symlink_to(Path(night, PUBLISHED))

    def prune(self, keep: int, spared: Collection[str]) -> list[str]:
        """Delete the folders of all but the last nights, and give their names."""
        marks = {mark.parent: mark.read_text().split(" ") for mark in self.path.glob(f"*/{_MARK}")}
        # A user's copy of a night has another name.
        nights = [own for own, mark in marks.items() if mark[1:] == [own.name] and not own.is_symlink()]
        nights.sort(key=lambda own: float(marks[own][0]))
        old = [folder for folder in nights[:-keep] if folder.name not in spared]
        for folder in old:
            shutil.rmtree(folder)
        return [folder.name for folder in old]
