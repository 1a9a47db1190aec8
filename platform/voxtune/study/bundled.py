"""The files that come with voxtune, and the studies among them."""

from pathlib import Path

STUDIES = Path("studies")


def bundled_folder() -> Path:
    """Laid out like the repository. An editable install has the repository itself."""
    above = Path(__file__).parents[2]
    return above.parent if above.name == "platform" else above / "voxtune_templates"


def bundled_studies() -> dict[str, Path]:
    """Each file by its name, such as `ddslem/table-8`."""
    found = {}
    for folder, subfolders, files in (top := bundled_folder() / STUDIES).walk():
        subfolders[:] = [name for name in subfolders if name != "data"]  # a clone's corpora
        for file in (folder / name for name in files if name.endswith(".yaml")):
            found[file.relative_to(top).with_suffix("").as_posix()] = file
    return dict(sorted(found.items()))
