"""Where an input lies. The processes that are timed import this, so it imports no library."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Input:
    root: Path  # of all the sizes
    size: str

    @property
    def folder(self) -> Path:
        return self.root / self.size

    @property
    def corpus(self) -> Path:
        return self.folder / "corpus"

    @property
    def manifest(self) -> Path:
        return self.corpus / "manifest.csv"

    @property
    def audio(self) -> Path:
        return self.corpus / "audio"

    @property
    def recordings(self) -> list[Path]:
        return sorted(self.audio.iterdir())

    @property
    def study(self) -> Path:
        return self.folder / "study.yaml"
