"""A study as far as it can be read on a machine that lacks its data."""

from collections.abc import Mapping, Sequence

from voxtune.files import Location
from voxtune.study.loading import Source, load_study, study_file
from voxtune.study.schema import Study

# Only a file's header says whether it is a manifest or a table, so the default study's methods are those of either.
_EITHER = {"datasets": {kind: {kind: "unread.csv"} for kind in ("manifest", "table")}}


def is_data(source: Source) -> bool:
    """Whether it stands for the default study."""
    return not isinstance(source, Mapping) and study_file(source) is None


def load_without_data(source: Source | None, manifest: Location | None = None, methods: Sequence[str] = ()) -> Study:
    """Of the default study, only the methods are true."""
    if source is None or is_data(source):
        return load_study(_EITHER, methods=methods)
    return load_study(source, manifest, methods)
