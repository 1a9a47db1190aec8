"""The `__main__` of a parcel. It runs on the head before there is a voxtune, on whichever Python is there."""

import json
import os
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

ORDER = "order.json"


def main() -> int:
    parcel = Path(sys.argv[0]).absolute()
    with zipfile.ZipFile(parcel) as archive:
        order = json.loads(archive.read(ORDER))
        if list(sys.version_info[:2]) < order["python"]:
            needed = ".".join(map(str, order["python"]))
            sys.exit(f"the head's `python` is {sys.executable}, {sys.version.split()[0]}; voxtune needs {needed}")
        base = Path.home() / order["base"]
        folder = base / order["folder"]
        if not folder.exists():
            _extract(archive, folder)
    if parcel.parent.samefile(Path.home()):  # where `ray submit` leaves it
        parcel.unlink()
    # Ahead of any voxtune that the head has installed.
    sys.path[0] = str(folder / "lib")
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [sys.path[0], os.environ.get("PYTHONPATH")]))
    os.chdir(base)
    from voxtune.submission import head

    return head.main([*order["arguments"], *sys.argv[1:]], folder / "packages")


def _extract(archive: zipfile.ZipFile, folder: Path) -> None:
    """Whole or not at all, also when two submissions do it at once."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    partial = Path(tempfile.mkdtemp(prefix=".", dir=folder.parent))
    try:
        archive.extractall(partial, [name for name in archive.namelist() if "/" in name])
        partial.rename(folder)
    except OSError:
        shutil.rmtree(partial)
        if not folder.exists():
            raise


if __name__ == "__main__":
    sys.exit(main())
