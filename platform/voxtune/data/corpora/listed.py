"""What an importer of audio gives, and what they share."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from voxtune.data.audio import physionet
from voxtune.data.audio.files import SUFFIXES
from voxtune.data.places import Place, files_under, is_folder
from voxtune.errors import InputError, some

EGG = "it is an electroglottogram, and not audio"


@dataclass
class Listed:
    """A corpus's recordings. A file is known by its path below the source."""

    files: dict[str, Place]  # all that the source holds
    rows: dict[str, dict[str, str]] = field(default_factory=dict)  # each recording's columns
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason, in words that fit many files
    notes: list[str] = field(default_factory=list)
    positive: str | None = None
    credit: str = ""
    tasks: tuple[str, ...] = ()  # the starter study scores the first of these that every class has
    once_by: tuple[str, ...] = ()  # of the good recordings that agree in these columns, only the first is taken

    @classmethod
    def under(cls, source: Place) -> Listed:
        if not is_folder(source):
            raise InputError(f"{source} is no folder; give the one that holds the corpus, unpacked")
        listed = cls(files_under(source))
        listed.left_out = {name: EGG for name, place in listed.files.items() if place.suffix.casefold() == ".egg"}
        if not listed.audio:
            raise InputError(f"{source} holds no audio file, only {_by_suffix(listed.files) or 'empty folders'}")
        return listed

    @cached_property
    def audio(self) -> dict[str, Place]:
        return {name: place for name, place in self.files.items() if place.suffix.casefold() in SUFFIXES}

    def leave_out(self, name: str, reason: str) -> None:
        self.rows.pop(name, None)
        self.left_out[name] = reason

    def other_files(self) -> str:
        """Those that are no audio, counted by their suffix."""
        known = (*SUFFIXES, ".egg", physionet.SAMPLES)
        return _by_suffix({name: place for name, place in self.files.items() if place.suffix.casefold() not in known})


def _by_suffix(files: Mapping[str, Place]) -> str:
    counts = Counter(place.suffix.casefold() or "without a suffix" for place in files.values())
    return some([f"{count} {suffix}" for suffix, count in counts.most_common()], 8)
