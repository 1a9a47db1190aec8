"""A final model's pictures, as artifacts of its method's run."""

from voxtune.folder.layout import SPECTROGRAMS, Folder
from voxtune.hashing import digest
from voxtune.tracking.orders import MethodOrder, Orders
from voxtune.tracking.runs import Run, Runs

_SENT = "voxtune.picture."


def log_pictures(runs: Runs, parent: Run, folder: Folder, order: MethodOrder, orders: Orders) -> list[str]:
    """Returns what the user should be told."""
    messages = []
    for path in sorted(folder.pictures(order.dataset, order.method).glob("*.png")):
        if path.name == SPECTROGRAMS and orders.holds_back_training_data:
            messages.append(
                f"The picture of {order.method} on {order.dataset} shows real spectrograms, so it was held back from "
                "the server. To send it, set `tracking: {upload_training_data: true}`."
            )
        elif parent.tags.get(_SENT + path.stem) != (content := digest(path.read_bytes())):
            runs.client.log_artifact(parent.id, str(path), "pictures")
            runs.tag(parent, {_SENT + path.stem: content})
    return messages
