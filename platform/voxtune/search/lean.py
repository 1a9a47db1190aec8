"""Parts of Ray that voxtune does without. Together they cost a short run a third of its time.

Ray has no setting for them. If a later Ray renames one, that part merely runs again.
"""

from contextlib import AbstractContextManager, ExitStack
from unittest import mock


def head() -> AbstractContextManager[object]:
    """For starting a private cluster, which has no autoscaler, no dashboard and nobody to show its workers' logs to."""
    return _replaced(
        {f"_private.node.Node.start_{name}": mock.Mock() for name in ("monitor", "api_server", "log_monitor")}
        # Ray then starts the agent that it would without its `default` extra, and imports no web server.
        | {"_private.utils.get_dashboard_dependency_error": ImportError}
    )


def tuner() -> AbstractContextManager[object]:
    """For running a Tuner."""
    return _replaced(
        {
            "air._internal.usage.tag_callbacks": mock.Mock(),  # it imports MLflow, for statistics that are off
            # With variables of their own, among them the driver's AWS keys, actors cannot take Ray's idle processes.
            "tune.execution.class_cache.DEFAULT_ENV_VARS": {},
            "tune.execution.class_cache.ENV_VARS_TO_PROPAGATE": (),
        }
    )


def _replaced(stand_ins: dict[str, object]) -> ExitStack:
    with ExitStack() as stack:
        for name, stand_in in stand_ins.items():
            stack.enter_context(mock.patch(f"ray.{name}", stand_in, create=True))
        return stack.pop_all()
