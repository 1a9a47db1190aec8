"""What a user can ask for, as a command and as a function, and the bare process that it is held against.

The processes that are timed import this, so it imports no library. Each case has an empty working folder.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import voxtune
from timings import bare
from timings.inputs import Input

# Where the case of `run` or `nightly` leaves its output, which a case that `needs` it finds there too.
RUN, NIGHTS, CACHE = Path("cold"), Path("nights"), Path("cache")
MODEL = RUN / "models" / "voices" / "acoustic-svm"
RUN_ON_S3 = "s3://clinic/run"
JOBS_URL = "TIMINGS_JOBS_URL"
_STORE = "sqlite:///uploaded.db"


@dataclass(frozen=True)
class Bare:
    """A process that imports the `libraries` and does the `work`. When cold, it also does what a cache would spare."""

    words: str
    libraries: str
    work: Callable[[Input], object] = lambda given: None
    when_cold: Callable[[Input], object] = lambda given: None
    fits: Sequence[str] = ()  # the states in which the run's own seconds in fits are added, shared among the cores


@dataclass(frozen=True)
class Operation:
    """`arguments` and `call` take the input, and a new folder's name."""

    bare: Bare
    command: str = ""
    arguments: Callable[[Input, str], list[object]] = lambda given, out: []
    function: str = ""
    call: Callable[[Input, str], object] = lambda given, out: None
    needs: str = ""  # the command whose output and cache it starts from
    server: str = ""
    sizes: Sequence[str] = ("small", "large")


_ONE_SIZE = ("small",)  # it takes no input, or adds a fixed cost to `run`
_TABLES, _AUDIO = "pandas pydantic yaml", "pandas pydantic yaml soundfile soxr"
_TRAINING = f"{_AUDIO} matplotlib.figure optuna ray.tune mlflow"  # a worker imports scikit-learn within its first fit
_CHECKING = Bare(
    "imports; decoding, or when warm a stat of each file",
    _AUDIO,
    lambda given: bare.stat(given.audio),
    lambda given: bare.decode(given.recordings),
)
_RUNNING = Bare(
    "imports, Ray's start, the fits; when cold, decoding and FFTs",
    _TRAINING,
    lambda given: bare.start_ray(),
    lambda given: bare.acoustic(given.recordings),
    fits=("cold", "warm"),
)
_LISTING = Bare("imports", "pandas")
_READING = Bare("imports, reading the tables", _TABLES, lambda given: bare.tables(RUN))
_STORING = Bare("imports; when cold, creating a store", "mlflow", when_cold=lambda given: bare.create_store())

OPERATIONS = [
    Operation(Bare("imports", "typer rich.console"), "--help", sizes=_ONE_SIZE),
    Operation(
        replace(_LISTING, libraries=_TABLES),
        command="methods",
        function="methods",
        call=lambda given, out: voxtune.methods(),
        sizes=_ONE_SIZE,
    ),
    Operation(
        _LISTING, "templates", function="templates", call=lambda given, out: voxtune.templates(), sizes=_ONE_SIZE
    ),
    Operation(
        Bare("imports", "shutil"),
        command="templates thesis",
        arguments=lambda given, out: ["--out", out],
        function="copy_template",
        call=lambda given, out: voxtune.copy_template("thesis", out),
        sizes=_ONE_SIZE,
    ),
    Operation(
        _CHECKING,
        command="import",
        arguments=lambda given, out: [
            "folder",
            given.corpus,
            f"--out={out}",
            "--key=path",
            "--metadata",
            given.manifest,
        ],
        function="import_corpus",
        call=lambda given, out: voxtune.import_corpus(
            "folder", given.corpus, out, metadata=[str(given.manifest)], key="path"
        ),
    ),
    Operation(
        _CHECKING,
        command="check",
        arguments=lambda given, out: [given.study],
        function="check",
        call=lambda given, out: voxtune.check(given.study),
    ),
    Operation(
        _CHECKING,
        command="run --dry-run",
        arguments=lambda given, out: [given.study],
        function="plan",
        call=lambda given, out: voxtune.plan(given.study),
    ),
    Operation(
        _RUNNING,
        command="run",
        arguments=lambda given, out: [given.study, "--out", out],
        function="run",
        call=lambda given, out: voxtune.run(given.study, out),
    ),
    Operation(  # warm, it resumes with nothing to train
        Bare("imports; when cold, Ray's start and the fits", _TRAINING, when_cold=_RUNNING.work, fits=("cold",)),
        command="demo",
        function="demo",
        call=lambda given, out: voxtune.demo(),
        sizes=_ONE_SIZE,
    ),
    Operation(
        replace(_READING, libraries=f"{_TABLES} matplotlib.figure jinja2"),
        command="report",
        arguments=lambda given, out: [RUN],
        function="report",
        call=lambda given, out: voxtune.report(RUN),
        needs="run",
    ),
    Operation(_READING, function="load", call=lambda given, out: voxtune.load(RUN).predictions, needs="run"),
    Operation(
        _READING,
        command="compare",
        arguments=lambda given, out: [RUN, RUN],
        function="compare",
        call=lambda given, out: voxtune.compare(RUN, RUN),
        needs="run",
    ),
    Operation(
        Bare("imports, reading the model", "safetensors.numpy", lambda given: bare.read(MODEL)),
        function="load_model",
        call=lambda given, out: voxtune.load_model(MODEL),
        needs="run",
    ),
    Operation(
        Bare("imports, decoding and FFTs", "pandas soundfile soxr", lambda given: bare.acoustic(given.recordings)),
        command="predict",
        arguments=lambda given, out: [MODEL, given.audio],
        function="predict",
        call=lambda given, out: voxtune.predict(MODEL, given.audio),
        needs="run",
    ),
    Operation(Bare("imports", "mlflow.server"), "ui", lambda given, out: [RUN], needs="run", sizes=_ONE_SIZE),
    Operation(
        Bare("imports, a stat of each file", "platformdirs", lambda given: bare.stat(CACHE)),
        command="cache",
        function="cache",
        call=lambda given, out: voxtune.cache(),
        needs="run",
    ),
    Operation(  # warm, the store lacks nothing
        _STORING,
        command="upload",
        arguments=lambda given, out: [RUN, "--tracking-uri", _STORE],
        function="upload",
        call=lambda given, out: voxtune.upload(RUN, tracking_uri=_STORE),
        needs="run",
    ),
    Operation(
        Bare("imports, a loop of downloads", "boto3", lambda given: bare.download(RUN_ON_S3)),
        command="collect",
        arguments=lambda given, out: [RUN_ON_S3],
        function="collect",
        call=lambda given, out: voxtune.collect(RUN_ON_S3),
        needs="run",
        server="s3",
    ),
    Operation(  # warm, it resumes with nothing to train
        Bare(
            "a Ray job that only imports; when cold, decoding, FFTs and the fits",
            "",
            lambda given: bare.submit(os.environ[JOBS_URL], _TRAINING),
            _RUNNING.when_cold,
            fits=("cold",),
        ),
        command="submit",
        arguments=lambda given, out: [given.study, "--to", os.environ[JOBS_URL], "--out", RUN.absolute()],
        function="submit",
        call=lambda given, out: voxtune.submit(given.study, os.environ[JOBS_URL], RUN.absolute()),
        server="head",
        sizes=_ONE_SIZE,
    ),
    Operation(  # of the default study, whose two encoders are downloaded already
        Bare("imports, finding the models", "huggingface_hub.file_download", lambda given: bare.find_models()),
        command="prefetch",
        function="prefetch",
        call=lambda given, out: voxtune.prefetch(),
        server="hub",
        sizes=_ONE_SIZE,
    ),
    Operation(  # warm, it is the second night
        _RUNNING,
        command="nightly",
        arguments=lambda given, out: [given.study, "--root", NIGHTS],
        function="nightly",
        call=lambda given, out: voxtune.nightly(given.study, root=NIGHTS),
        sizes=_ONE_SIZE,
    ),
    Operation(
        Bare("imports", "mlflow.store.tracking.sqlalchemy_store"),
        function="pin_night",
        call=lambda given, out: voxtune.pin_night("latest", root=NIGHTS),
        needs="nightly",
        sizes=_ONE_SIZE,
    ),
]


def operation(name: str, interface: str) -> Operation:
    """By its `command` or its `function`."""
    return next(own for own in OPERATIONS if getattr(own, interface) == name)
