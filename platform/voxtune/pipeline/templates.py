"""Copies of the bundled studies and deployment files, at the paths that they have in the repository."""

import sys
from dataclasses import dataclass
from pathlib import Path

from voxtune.errors import InputError, VoxtuneError, some, suggest
from voxtune.files import replacing
from voxtune.sources import own_files
from voxtune.study.bundled import bundled_folder, bundled_studies


@dataclass(frozen=True)
class Template:
    description: str
    patterns: tuple[str, ...]  # below the bundled folder
    needs_source: bool = False  # it installs voxtune elsewhere


_LAUNCHER = ("cluster/node.sh", "cluster/submit.py")
_SERVER = ("infra/*.py", "infra/servers/*.py", "infra/servers/*.ini", "infra/Dockerfile", "constraints.txt")
_DEPLOYMENTS = {
    "lab": Template("`ray up` on a lab's Linux machines.", ("cluster/lab.yaml", *_LAUNCHER), needs_source=True),
    "aws": Template("`ray up` on AWS, with spot workers.", ("cluster/aws.yaml", *_LAUNCHER), needs_source=True),
    "kuberay": Template("A RayJob on Kubernetes.", ("cluster/kuberay/*.yaml",)),
    "slurm": Template("A script for sbatch.", ("cluster/slurm.sbatch",)),
    "image": Template("voxtune's Docker image, for Kubernetes.", ("infra/Dockerfile",), needs_source=True),
    "server": Template("MLflow with logins, PostgreSQL and S3.", ("infra/compose.yaml", *_SERVER)),
    "nightly/github": Template("The nightly benchmark as a workflow.", ("infra/nightly/github/*.yml",)),
    "nightly/kubernetes": Template("The nightly benchmark as a CronJob.", ("infra/nightly/kubernetes/*.yaml",)),
    "nightly/systemd": Template("The nightly benchmark as a timer.", ("infra/nightly/systemd/voxtune-nightly.*",)),
}
_TOPS = {"voxtune": "platform", "voxtune_trainables": "trainables"}
_PROJECT = ("pyproject.toml", "constraints.txt", "README.md", "LICENSE")


def all_templates() -> dict[str, Template]:
    """By name. A study's first line describes it."""
    if not (studies := bundled_studies()):
        raise VoxtuneError("this voxtune, as on a cluster or in an image, has no templates; install its wheel")
    return {
        name: Template(
            file.read_text("utf-8").partition("\n")[0].lstrip("# "), (str(file.relative_to(bundled_folder())),)
        )
        for name, file in studies.items()
    } | _DEPLOYMENTS


def write_template(name: str, out: Path) -> list[Path]:
    """Write the template, or all those below `name/`, and give their files. One that differs is never overwritten."""
    known, below = all_templates(), f"{name.rstrip('/')}/"
    if not (chosen := [template for own, template in known.items() if f"{own}/".startswith(below)]):
        raise InputError(f"there is no template {name!r} (`voxtune templates` lists them); {suggest(name, known)}")
    own = _bundled(*(pattern for template in chosen for pattern in template.patterns))
    source = _source() if any(template.needs_source for template in chosen) else {}
    files = {out / path: content for path, content in (own | source).items()}
    if taken := [str(path) for path in files if path.exists() and path.read_bytes() != files[path]]:
        raise InputError(f"the copy would overwrite {some(taken)}; choose another --out")
    for path in (path for path in files if not path.exists()):
        with replacing(path) as partial:
            partial.write_bytes(files[path])
    return [out / path for path in own]


def _bundled(*patterns: str) -> dict[Path, bytes]:
    top = bundled_folder()
    return {file.relative_to(top): file.read_bytes() for pattern in patterns for file in sorted(top.glob(pattern))}


def _source() -> dict[Path, bytes]:
    """This very voxtune as a project, which `ray up` syncs and `docker build` installs."""
    files = _bundled(*_PROJECT)
    files[Path(".python-version")] = f"{sys.version_info.major}.{sys.version_info.minor}\n".encode()
    for name, content in own_files().items():
        if top := _TOPS.get(name.partition("/")[0]):
            files[Path(top, name)] = content
    return files
