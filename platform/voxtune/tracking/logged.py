"""Logging a final model, and registering it on request."""

import re

from mlflow.entities import LoggedModel, LoggedModelOutput
from mlflow.exceptions import MlflowException

from voxtune.folder.layout import Folder
from voxtune.folder.models import DATA, ModelCard
from voxtune.hashing import digest
from voxtune.tracking.orders import MethodOrder, Orders
from voxtune.tracking.runs import MODEL_LINK, REGISTERED, Run, Runs
from voxtune.tracking.summary import note_tags

_HELD_BACK = "held back: it contains training rows"
_KEY = "voxtune_key"


def log_model(runs: Runs, parent: Run, folder: Folder, order: MethodOrder, orders: Orders) -> list[str]:
    """Log the final model and link it to the parent run. Returns what the user should be told."""
    path, client = folder.model(order.dataset, order.method), runs.client
    card = ModelCard.read(path / DATA)
    if card.keeps_training_rows and orders.holds_back_training_data:
        if MODEL_LINK not in parent.tags:
            runs.tag(parent, {MODEL_LINK: _HELD_BACK})
        return [
            f"The model of {order.method} on {order.dataset} contains training rows, so it was held back from the "
            f"server{', and is not registered' * orders.register_models}. To send it, set "
            "`tracking: {upload_training_data: true}`."
        ]
    owner, identity = digest(runs.folder_id, order.dataset, order.method), (path / "MLmodel").read_bytes()
    key = digest(parent.id, identity)
    model = None
    for found in client.search_logged_models([runs.experiment_id], f"tags.voxtune_owner = '{owner}'"):
        if model is None and found.tags[_KEY] == key:
            model = found
        elif REGISTERED not in found.tags:  # someone may be serving it
            client.delete_logged_model(found.model_id)
    if model is None:
        model = client.create_logged_model(
            runs.experiment_id,
            name=f"{order.method} on {order.dataset}".replace(".", "_"),  # MLflow refuses a full stop
            source_run_id=parent.id,
            tags={"voxtune_owner": owner, _KEY: key, **note_tags(card.note)},
            params={name: str(value) for name, value in card.params.items()},
        )
    if parent.tags.get(MODEL_LINK) != model.model_uri:
        client.log_model_artifacts(model.model_id, str(path))
        client.finalize_logged_model(model.model_id, "READY")
        outputs = client.get_run(parent.id).outputs
        if not outputs or model.model_id not in [output.model_id for output in outputs.model_outputs]:
            client.log_outputs(parent.id, [LoggedModelOutput(model.model_id, 0)])
        runs.tag(parent, {MODEL_LINK: model.model_uri})
    return [_register(runs, model, digest(identity), order, orders)] if orders.register_models else []


def _register(runs: Runs, model: LoggedModel, identity: str, order: MethodOrder, orders: Orders) -> str:
    """A new version only for a new model, though a new parent run logs the same one again."""
    client, name = runs.client, re.sub(r"[^\w-]", "_", f"{orders.experiment}-{order.dataset}-{order.method}")
    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    versions = list(client.search_model_versions(f"name = '{name}' AND tags.{_KEY} = '{identity}'"))
    if not versions:
        client.set_logged_model_tags(model.model_id, {REGISTERED: name})
        tags = {**model.tags, _KEY: identity}
        versions = [
            client.create_model_version(name, model.model_uri, model.source_run_id, tags, model_id=model.model_id)
        ]
    return f"Registered: models:/{name}/{versions[0].version}"
