"""Putting MLflow's own files beside a final model's data: its signature and requirements. This needs no server."""

import tempfile
import zipfile
from pathlib import Path

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType

from voxtune import __version__
from voxtune.folder.layout import Folder
from voxtune.folder.models import DATA, ModelCard
from voxtune.sources import own_files
from voxtune.tracking import models
from voxtune.tracking.orders import Orders

_WHEEL = f"wheels/voxtune-{__version__}-py3-none-any.whl"
_ANY = AnyType()  # type: ignore[no-untyped-call]


def package_models(folder: Folder, orders: Orders) -> None:
    for order in orders.methods:
        model = folder.model(order.dataset, order.method)
        if (model / DATA).exists() and not (model / "MLmodel").exists():
            card = ModelCard.read(model / DATA)
            _write_wheel(model / _WHEEL)
            with tempfile.TemporaryDirectory(dir=folder.state) as scratch:
                # MLflow copies the data that it is shown, and this model's is in place already.
                (stand_in := Path(scratch, Path(DATA).name)).mkdir()
                mlflow.pyfunc.save_model(
                    made := Path(scratch, "model"),
                    loader_module=models.__name__,
                    data_path=str(stand_in),
                    signature=_signature(card),
                    pip_requirements=[_WHEEL, *(f"{name}=={version}" for name, version in card.libraries.items())],
                )
                for path in sorted(made.iterdir(), key=lambda path: path.name == "MLmodel"):
                    if path.is_file():
                        path.replace(model / path.name)


def _signature(card: ModelCard) -> ModelSignature:
    """A cell is of any type: under `double`, MLflow would refuse a column of whole numbers."""
    inputs = [ColSpec(_ANY, name) for name in card.reads]
    if not inputs:
        inputs = [ColSpec("string", "path", required=False), ColSpec("binary", "audio", required=False)]
        inputs += [ColSpec(_ANY, name, required=False) for name in ("start", "end")]
    if card.per_session:
        inputs += [ColSpec(_ANY, "speaker"), ColSpec(_ANY, "session", required=False)]
    outputs = [ColSpec("string", "predicted"), *(ColSpec("double", f"p_{name}") for name in card.classes)]
    return ModelSignature(
        Schema([*inputs]), Schema([*outputs]), ParamSchema([ParamSpec(models.ANY_RATE, "boolean", False)])
    )


def _write_wheel(path: Path) -> None:
    """This very voxtune. Listed by name, it would be whatever the package index has under that name."""
    info = f"voxtune-{__version__}.dist-info"
    files = own_files()
    files[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nGenerator: voxtune\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in [*files, f"{info}/RECORD"]).encode()
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, content in sorted(files.items()):
            wheel.writestr(name, content)
