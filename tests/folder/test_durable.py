import itertools
import secrets
import shutil
from contextlib import ExitStack, suppress

import pytest

import voxtune
from support.in_process import run_in_process
from support.s3 import BUCKET, seaweedfs
from support.studies import assert_same_numbers
from support.tables import saved, table_study, voices
from voxtune import InputError, VoxtuneError
from voxtune.data import lease, s3
from voxtune.data.lease import Lease
from voxtune.data.s3 import S3Path
from voxtune.folder.durable import opened
from voxtune.folder.transfer import download, stored_names
from voxtune.progress import QUIET

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("weed"), reason="needs SeaweedFS (conda-forge: seaweedfs)"),
]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with seaweedfs(tmp_path_factory.mktemp("s3")) as (client, variables), pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        yield client


@pytest.fixture
def place(client):
    return S3Path(BUCKET, f"{secrets.token_hex(4)}/a run + ü")


@pytest.fixture
def on_head(tmp_path, monkeypatch):
    """Call it to move to the machine of that name."""
    return lambda name: monkeypatch.setenv("VOXTUNE_CACHE", str(tmp_path / f"head-{name}"))


@pytest.fixture
def study(tmp_path):
    table = saved(voices(24, 4), tmp_path / "table.csv")
    return lambda c: table_study(table, methods=[{"method": "logistic", "params": {"c_scale": c}}])


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run_on_s3(study, place, refresh=False, **options):
    with opened(place, QUIET) as output:
        return run_in_process(study, output.folder.root, refresh=refresh, prepared=output.start_saving, **options)


def test_a_run_on_s3_comes_back_whole_and_is_planned_from_there(study, place, on_head, tmp_path):
    on_head("a")
    assert set(voxtune.plan(study(1), str(place))["status"]) == {"to do"}
    assert stored_names(place) == []
    results = run_on_s3(study(1), place)
    download(place, tmp_path / "copy")
    assert_same_numbers(voxtune.load(tmp_path / "copy"), results)
    assert files_of(tmp_path / "copy" / "models") == files_of(results.files.models)
    on_head("b")
    assert set(voxtune.plan(study(1), str(place))["status"]) == {"done"}
    with pytest.raises(InputError, match=r"s3://clinic/.* holds results that are now stale"):
        voxtune.run(study(2), str(place))


def test_a_refresh_that_is_cut_off_at_any_request_never_mixes_old_and_new(
    study, client, on_head, tmp_path, monkeypatch
):
    expected = {c: run_in_process(study(c), tmp_path / str(c)) for c in (1, 1e-4)}
    for cut in itertools.count(0, 5):
        place, left = S3Path(BUCKET, secrets.token_hex(4)), iter(range(cut))
        on_head(f"{cut}-lost")
        run_on_s3(study(1), place)

        def cutting(request, left=left):
            def call(*arguments):
                if next(left, None) is None:
                    raise VoxtuneError("the head is gone")
                request(*arguments)

            return call

        is_whole = False
        with monkeypatch.context() as patch, suppress(VoxtuneError):
            for name in ("put", "delete"):
                patch.setattr(s3, name, cutting(getattr(s3, name)))
            run_on_s3(study(1e-4), place, refresh=True)
            is_whole = True
        on_head(f"{cut}-new")
        results = run_on_s3(study(c := [*expected][cut % 2]), place, refresh=True)
        assert_same_numbers(results, expected[c])
        assert files_of(results.files.models) == files_of(expected[c].files.models)
        if is_whole:
            break
    assert cut > 20


@pytest.fixture
def unsent(study, place, on_head, monkeypatch):
    """The results of a run on head `a` that ended while S3 refused it."""
    on_head("a")
    output = (running := ExitStack()).enter_context(opened(place, QUIET))
    results = run_in_process(study(1), output.folder.root, prepared=output.start_saving)
    with monkeypatch.context() as patch:
        patch.setenv("AWS_SECRET_ACCESS_KEY", "expired")
        with pytest.raises(VoxtuneError, match="not all reached S3"):
            running.close()
    assert "predictions.parquet" not in stored_names(place)
    monkeypatch.setattr(lease, "_SECONDS_TO_LAPSE", 0)
    return results


def test_a_head_whose_last_save_failed_sends_the_rest_though_another_has_looked(
    unsent, study, place, on_head, tmp_path
):
    on_head("b")
    with pytest.raises(InputError, match="has not finished"):
        voxtune.upload(str(place), tracking_uri=f"sqlite:///{tmp_path}/other.db")
    on_head("a")
    assert run_on_s3(study(1), place, stop_after=0) is not None, "nothing is trained again"
    download(place, tmp_path / "copy")
    assert_same_numbers(voxtune.load(tmp_path / "copy"), unsent)


def test_unsent_work_is_kept_when_another_head_has_gone_on(unsent, study, place, on_head):
    before = files_of(unsent.files.models)
    on_head("b")
    run_on_s3(study(2), place, refresh=True)
    on_head("a")
    run_on_s3(study(2), place)
    (aside,) = unsent.folder.parent.glob("unsent-*")
    assert files_of(aside / "models") == before


def test_what_the_copy_or_s3_has_lost_comes_back_from_the_other(study, place, on_head):
    on_head("a")
    results, names = run_on_s3(study(1), place), stored_names(place)
    model_file = next(name for name in names if name.startswith("models/"))
    for lose in (lambda: shutil.rmtree(results.files.state), lambda: s3.delete(place / model_file)):
        lose()
        assert run_on_s3(study(1), place, stop_after=0) is not None, "nothing is trained again"
        assert stored_names(place) == names


@pytest.mark.parametrize(
    "spelling", ["s3://clinic/{}/", "s3://clinic//{}", "s3://clinic/./{}//", "s3://clinic/x/../{}"]
)
def test_any_spelling_of_a_prefix_is_the_same_run(spelling, study, place, on_head):
    on_head("a")
    run_on_s3(study(1), place)
    on_head("b")
    with pytest.raises(InputError, match="now stale"):
        voxtune.run(study(2), spelling.format(place.key.replace("/", "//")))


def test_uploading_a_mistyped_prefix_leaves_nothing_there(place, tmp_path):
    with pytest.raises(InputError, match=r"s3://clinic/.* is not an output folder"):
        voxtune.upload(str(place), tracking_uri=f"sqlite:///{tmp_path}/other.db")
    assert not list(s3.objects(place))


def test_a_head_that_returns_takes_what_another_has_done_since(study, place, on_head):
    on_head("a")
    assert run_on_s3(study(1), place, stop_after=2) is None
    on_head("b")
    run_on_s3(study(1), place)
    on_head("a")
    assert run_on_s3(study(1), place, stop_after=0) is not None


def test_objects_that_no_run_wrote_are_never_touched(study, place, client, on_head):
    on_head("a")
    client.put_object(Bucket=BUCKET, Key=f"{place.key}/notes.txt", Body=b"mine")
    with pytest.raises(InputError, match=r"holds notes\.txt, which is not from a voxtune run"):
        run_on_s3(study(1), place)
    run_on_s3(study(1), own := place / "run")
    client.put_object(Bucket=BUCKET, Key=f"{own.key}/notes.txt", Body=b"mine")
    run_on_s3(study(2), own, refresh=True)
    assert "notes.txt" in stored_names(own)


def test_a_live_holder_keeps_its_lease_and_a_silent_one_learns_that_it_has_lost_it(place, monkeypatch):
    monkeypatch.setattr(lease, "_SECONDS_TO_LAPSE", 3)
    with monkeypatch.context() as patch:
        patch.setattr(lease, "_SECONDS_BETWEEN_RENEWALS", 0.2)
        with Lease(place, "a") as first:
            with pytest.raises(InputError, match="another voxtune is running"), Lease(place, "b"):
                pass
            first.renew_to_write()
    monkeypatch.setattr(lease, "_SECONDS_BETWEEN_RENEWALS", 1000)
    with Lease(place, "a") as silent, Lease(place, "b") as second:
        assert (silent.wrote_last, second.wrote_last) == (True, False)
        with pytest.raises(VoxtuneError, match="has taken over"):
            silent.renew()
        second.renew()
