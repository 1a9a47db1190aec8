"""Which method works on your speech recordings, and how many labelled speakers does it need?"""

import importlib
from typing import TYPE_CHECKING

from voxtune.errors import InputError, VoxtuneError

if TYPE_CHECKING:
    from voxtune.api import (
        cache,
        check,
        compare,
        copy_template,
        demo,
        import_corpus,
        load,
        load_model,
        methods,
        plan,
        predict,
        report,
        run,
        templates,
        upload,
    )
    from voxtune.nights.api import nightly, pin_night
    from voxtune.results.saved import Results
    from voxtune.submission.collecting import collect
    from voxtune.submission.prefetching import prefetch
    from voxtune.submission.sending import submit

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "Results",
    "VoxtuneError",
    "cache",
    "check",
    "collect",
    "compare",
    "copy_template",
    "demo",
    "import_corpus",
    "load",
    "load_model",
    "methods",
    "nightly",
    "pin_night",
    "plan",
    "predict",
    "prefetch",
    "report",
    "run",
    "submit",
    "templates",
    "upload",
]
_OUTSIDE_API = {
    "Results": "results.saved",
    "collect": "submission.collecting",
    "nightly": "nights.api",
    "pin_night": "nights.api",
    "prefetch": "submission.prefetching",
    "submit": "submission.sending",
}


def __getattr__(name: str) -> object:
    """Import the API on first use: `--help` and training code must not pay for it."""
    if name in __all__:
        return getattr(importlib.import_module(f"voxtune.{_OUTSIDE_API.get(name, 'api')}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
