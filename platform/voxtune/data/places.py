"""Where input lies: on this machine, or on S3."""

import errno
import os
import re
import stat
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from voxtune.data import s3
from voxtune.data.s3 import S3Path
from voxtune.errors import InputError
from voxtune.files import Location

type Place = Path | S3Path
_HERE = Path()


def place_of(given: Location, base: Place = _HERE) -> Place:
    """An `s3://` address, an absolute path, or one relative to `base`."""
    text = os.fspath(given)
    if address := re.fullmatch(r"s3:/+([^/]*)/?(.*)", text, re.IGNORECASE | re.DOTALL):  # a Path keeps one slash
        return S3Path(address[1], address[2])
    return Path(text) if text.startswith("/") else base / text


def typed(given: Location, base: Path = _HERE) -> Place:
    """A place as a user gives it, on the command line or in a study."""
    text = os.path.expanduser(given)  # noqa: PTH111 - Path's raises for `~$book.xlsx`
    if "\0" in text or re.match(r"(?!s3)\w\w+:/", text, re.IGNORECASE):
        raise InputError(f"{text!r} is neither a path nor an s3:// address")
    return place_of(text, base)


def absolute(place: Place) -> Place:
    return place.absolute() if isinstance(place, Path) else place


def is_same(one: Place, other: Place) -> bool:
    return one.samefile(other) if isinstance(one, Path) and isinstance(other, Path) else one == other


def is_folder(place: Place) -> bool:
    if isinstance(place, Path):
        return place.is_dir()
    return next(s3.objects(S3Path(place.bucket, place.as_prefix)), None) is not None


def located(places: Sequence[Place]) -> list[Place | None]:
    """Each as it is stored, or None. An accent may be composed in a manifest, and apart in a name from macOS."""
    spellings = [_spellings(place) for place in places]
    on_s3 = s3.listed(place for own in spellings for place in own if isinstance(place, S3Path))

    def stored(place: Place) -> Place | None:
        return on_s3.get(place) if isinstance(place, S3Path) else place if place.exists() else None

    return [next(filter(None, map(stored, own)), None) for own in spellings]


def local(place: Place, most_bytes: int) -> Path:
    """A file that this process can open. An object is downloaded, unless its copy in the cache is current."""
    if isinstance(place, Path):
        _check_size((status := place.stat()).st_size, most_bytes)
        if not stat.S_ISREG(status.st_mode):  # a pipe or a device might never end
            raise OSError(errno.EINVAL, "it is a folder" if place.is_dir() else "it is no regular file")
        return place
    found = place if place.listing else located([place])[0]
    if not isinstance(found, S3Path) or found.listing is None:
        raise FileNotFoundError(errno.ENOENT, "there is no such object")
    _check_size(found.listing.size, most_bytes)
    return found.copy()


@contextmanager
def reading(place: Place) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_own_failure(error):
            raise
        raise InputError(f"{place}: {error.strerror or error}") from error


def is_own_failure(error: OSError) -> bool:
    """Whether this machine is at fault, as with a full cache, and not the file that it was reading."""
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EMFILE, errno.ENFILE, errno.ENOMEM)


def files_under(folder: Place) -> dict[str, Place]:
    """By relative path, in order, at any depth. Hidden files, such as macOS's `._a.wav`, are not among them."""
    if isinstance(folder, S3Path):
        prefix = folder.as_prefix
        found: dict[str, Place] = {p.key.removeprefix(prefix): p for p in s3.objects(S3Path(folder.bucket, prefix))}
    else:
        with reading(folder):
            found = {name: folder / name for name in _walk(folder, ())}
    return {name: found[name] for name in sorted(found) if not any(map(_is_hidden, name.split("/")))}


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[str]:
    """A linked folder is followed, since it may be a whole class, unless it leads back up."""
    if (real := folder.resolve()) not in above:
        for entry in os.scandir(folder):
            if _is_hidden(entry.name) or not entry.is_dir():
                yield entry.name
            else:
                yield from (f"{entry.name}/{name}" for name in _walk(folder / entry.name, (*above, real)))


def _is_hidden(name: str) -> bool:
    return name in ("", "__MACOSX", "lost+found") or name.startswith((".", "~$"))


def _spellings(place: Place) -> list[Place]:
    if (text := str(place)).isascii():
        return [place]
    return [place, *(place_of(unicodedata.normalize(form, text)) for form in ("NFC", "NFD"))]


def _check_size(size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise OSError(errno.EFBIG, f"it is larger than {most_bytes // 2**20:,} MiB, which is voxtune's limit")
