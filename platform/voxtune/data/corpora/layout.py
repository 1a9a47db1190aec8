"""The options of `voxtune import folder`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from voxtune.data.corpora.listed import Listed
from voxtune.data.metadata import KNOWN
from voxtune.data.sheets import column_name, tidied
from voxtune.errors import InputError, refuse, suggest

# While a row is built: the class that its path may give, as it is spelt there, and its folders that are no column.
CLASS, FOLDERS = "{class}", "{folders}"
_SKIP = "Such files are often one whole class. Mend that, or leave them out with --skip-unmatched."


@dataclass(frozen=True)
class Layout:
    """How a folder says what its files are."""

    pattern: str | None = None
    metadata: Sequence[str] = ()
    sheets: Sequence[str] = ()
    key: str | None = None
    keyed_by: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    label_map: Mapping[str, str] = field(default_factory=dict)
    speaker_per_file: bool = False
    same_id: str | None = None
    skip_unmatched: bool = False

    def __post_init__(self) -> None:
        if self.same_id not in (None, "one", "two"):
            raise InputError(f"--same-id is {self.same_id!r}; give one, for one person, or two")
        if not self.metadata and (self.sheets or self.key or self.keyed_by or self.columns):
            raise InputError("--sheet, --key, --keyed-by and --column are about --metadata, which is not given")
        if unknown := [name for name in self.columns if name not in KNOWN or name == "path"]:
            raise InputError(f"--column names {unknown[0]!r}, which is not voxtune's; {suggest(unknown[0], KNOWN[1:])}")

    def renamed(self, label: str) -> str:
        return tidied(
            next((new for old, new in self.label_map.items() if column_name(old) == column_name(label)), label)
        )


def unmatched(listed: Listed, layout: Layout, details: Mapping[str, str], reason: str, hint: str = "") -> None:
    """Refuse these files, or leave them out if the layout allows it."""
    for name in details:
        listed.leave_out(name, reason)
    if not layout.skip_unmatched or not listed.rows:
        count = f"That is {len(details)} of the {len(listed.audio)} audio files. "
        refuse([f"{name}: {reason}{own}" for name, own in details.items()], count + hint + _SKIP * bool(listed.rows))
