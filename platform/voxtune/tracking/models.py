"""Final models in MLflow's format. MLflow loads one by calling this module's `_load_pyfunc`."""

import tempfile
from pathlib import Path

import mlflow.pyfunc
from mlflow.entities import LoggedModelOutput

from voxtune.folder.layout import Folder
from voxtune.folder.models import DATA, FinalModel, ModelCard
from voxtune.hashing import digest
from voxtune.tracking.orders import MethodOrder, Orders
from voxtune.tracking.runs import MODEL_LINK, Run, Runs
from voxtune.tracking.summary import note_tags

_HELD_BACK = "held back: it contains training rows"


def _load_pyfunc(data_path: str) -> FinalModel:
    return FinalModel(Path(data_path))


def package_models(folder: Folder, orders: Orders) -> None:
    """Put MLflow's own files beside each model's data. This needs no server."""
    for order in orders.methods:
        model = folder.model(order.dataset, order.method)
        if (model / DATA).exists() and not (model / "MLmodel").exists():
            libraries = ModelCard.read(model / DATA).libraries
            with tempfile.TemporaryDirectory(dir=folder.state) as scratch:
                # voxtune itself is not listed: installing it by name would fetch whatever the index has.
                requirements = [f"{name}=={version}" for name, version in libraries.items()]
                mlflow.pyfunc.save_model(
                    scratch, loader_module=__name__, data_path=str(model / DATA), pip_requirements=requirements
                )
                for path in sorted(Path(scratch).iterdir(), key=lambda path: path.name == "MLmodel"):
                    if path.is_file():
                        path.replace(model / path.name)


def log_model(runs: Runs, parent: Run, folder: Folder, order: MethodOrder, orders: Orders) -> list[str]:
    """Log the final model and link it to the parent run. Returns what the user should be told."""
    path, client = folder.model(order.dataset, order.method), runs.client
    card = ModelCard.read(path / DATA)
    if card.keeps_training_rows and orders.holds_back_training_data:
        if MODEL_LINK not in parent.tags:
            runs.tag(parent, {MODEL_LINK: _HELD_BACK})
        return [
            f"The model of {order.method} on {order.dataset} contains training rows, so it was held back from the "
            "server. To send it, set `tracking: {upload_training_data: true}`."
        ]
    owner, key = (
        digest(runs.folder_id, order.dataset, order.method),
        digest(parent.id, (path / "MLmodel").read_bytes()),
    )
    model = None
    for found in client.search_logged_models([runs.experiment_id], f"tags.voxtune_owner = '{owner}'"):
        if model is None and found.tags["voxtune_key"] == key:
            model = found
        else:
            client.delete_logged_model(found.model_id)
    if model is None:
        model = client.create_logged_model(
            runs.experiment_id,
            name=f"{order.method} on {order.dataset}".replace(".", "_"),  # MLflow refuses a full stop
            source_run_id=parent.id,
            tags={"voxtune_owner": owner, "voxtune_key": key, **note_tags(card.note)},
            params={name: str(value) for name, value in card.params.items()},
        )
    if parent.tags.get(MODEL_LINK) != model.model_uri:
        client.log_model_artifacts(model.model_id, str(path))
        client.finalize_logged_model(model.model_id, "READY")
        outputs = client.get_run(parent.id).outputs
        if not outputs or model.model_id not in [output.model_id for output in outputs.model_outputs]:
            client.log_outputs(parent.id, [LoggedModelOutput(model.model_id, 0)])
        runs.tag(parent, {MODEL_LINK: model.model_uri})
    return []
