"""Input at s3:// addresses, from SeaweedFS on loopback."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest

import voxtune
from support import commands
from support.audio import tree, vowel, write
from support.in_process import plan_of, run_in_process
from support.s3 import BUCKET, proxy, seaweedfs
from support.studies import assert_same_numbers, small_study
from support.tables import saved, table_study, voices

pytestmark = pytest.mark.skipif(not shutil.which("weed"), reason="needs SeaweedFS, an S3 server, as `weed` on PATH")
ROOT = f"s3://{BUCKET}"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as started:
        yield started


@pytest.fixture(autouse=True)
def upload(server, monkeypatch, tmp_path):
    """Points voxtune at the server with an empty cache. Call it to copy a folder there."""
    client, settings = server
    for name in [name for name in os.environ if name.startswith("AWS_") and name != "AWS_EC2_METADATA_DISABLED"]:
        monkeypatch.delenv(name)
    no_files = dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"], str(tmp_path / "none"))
    for name, value in (settings | no_files | {"VOXTUNE_CACHE": str(tmp_path / "cache")}).items():
        monkeypatch.setenv(name, value)

    def copy(folder, prefix, bucket=BUCKET):
        for file in filter(os.path.isfile, folder.rglob("*")):  # a new server drops uploads that come side by side
            client.put_object(Bucket=bucket, Key=f"{prefix}/{file.relative_to(folder)}", Body=file.read_bytes())
        return f"s3://{bucket}/{prefix}"

    return copy


def corpus_of(manifest):
    return plan_of(small_study(manifest, protocol={"folds": 2, "budgets": ["all"]})).datasets[0].corpus


def hashes(manifest):
    return corpus_of(manifest).recordings["content_hash"].tolist()


def four(folder, names=("1.wav", "2.wav", "3.wav", "4.wav")):
    rows = [f"{name},{number},{number % 2}" for number, name in enumerate(names)]
    (tree(folder, *names) / "manifest.csv").write_text("\n".join(["path,speaker,label", *rows]))
    return folder


def test_a_study_and_a_prediction_from_s3_have_the_numbers_of_local_ones(manifest, upload, tmp_path):
    remote = upload(manifest.parent, "corpus")
    results = run_in_process(small_study(f"{remote}/manifest.csv"), tmp_path / "remote")
    assert_same_numbers(results, run_in_process(small_study(manifest), tmp_path / "local"))
    assert set(voxtune.plan(results.files.study, tmp_path / "remote")["status"]) == {"done"}
    model = voxtune.load_model(tmp_path / "remote/models/voices/acoustic-svm")
    for inputs in (f"{remote}/manifest.csv", f"{remote}/audio"):
        assert voxtune.predict(model, inputs)["p_healthy"].equals(voxtune.predict(model, manifest)["p_healthy"])
    with pytest.raises(voxtune.InputError, match="does not exist"):  # as a served model's client would send it
        model.predict(pd.DataFrame({"path": [f"{remote}/audio/synthetic-000-0.wav"]}))
    assert "48 recordings" in commands.voxtune("check", f"{remote}/manifest.csv").stdout


@pytest.mark.slow
def test_over_a_thousand_objects_are_listed_in_pages_and_downloaded_once(upload, server, tmp_path, monkeypatch):
    for number in range(1100):
        write(tmp_path / f"many/{('well', 'ill')[number % 2]}_{number}.wav", vowel(number, 0.05))
    remote = upload(tmp_path / "many", "many")
    with proxy(server[1]["AWS_ENDPOINT_URL"]) as (url, requests):
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        rows = voxtune.import_corpus("folder", remote, tmp_path / "out", pattern="{label}_{speaker}", progress=False)
        assert (len(rows), rows["path"][0]) == (1100, f"{remote}/ill_1.wav")
        downloads = [line for line in requests if ".wav " in line and "list-type" not in line]
        assert len(set(downloads)) == 1100 <= len(downloads) < 1200  # the server itself may ask for a few again
        requests.clear()
        assert len(set(hashes(tmp_path / "out/manifest.csv"))) == 1100
        assert ["list-type=2" in line for line in set(requests)] == [True, True]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_table_is_read_from_s3(suffix, upload, tmp_path):
    (folder := tmp_path / "tables").mkdir()
    writers = {"csv": pd.DataFrame.to_csv, "xlsx": pd.DataFrame.to_excel, "parquet": pd.DataFrame.to_parquet}
    writers[suffix](voices(), folder / f"t.{suffix}", index=False)
    places = (f"{upload(folder, 'tables')}/t.{suffix}", saved(voices(), tmp_path / "t.csv"))
    remote, local = (plan_of(table_study(place, ["logistic"])).datasets[0].corpus.table.values for place in places)
    np.testing.assert_allclose(remote, local, rtol=1e-14)


def test_wfdb_odd_names_and_paths_that_go_up_are_found(upload, tmp_path):
    folder = four(tmp_path / "odd/lists", ["../r1.hea", "a b+c%20#?.wav", "José/3.nsp", "./4.flac"])
    assert hashes(f"{upload(folder.parent, 'odd')}/lists/manifest.csv") == hashes(folder / "manifest.csv")


def test_a_busy_server_and_a_broken_download_are_tried_again(upload, server, tmp_path, monkeypatch):
    remote = upload(four(tmp_path / "flaky"), "flaky")

    def fault(line, tries):
        return {1: "busy", 2: "cut"}.get(tries) if ".wav " in line else None

    with proxy(server[1]["AWS_ENDPOINT_URL"], fault) as (url, requests):
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        assert hashes(f"{remote}/manifest.csv") == hashes(tmp_path / "flaky/manifest.csv")
    assert sum("/1.wav " in line for line in requests) == 3


def test_a_failing_server_is_never_taken_for_bad_files(upload, server, tmp_path, monkeypatch):
    remote = upload(four(tmp_path / "down"), "down")
    with proxy(server[1]["AWS_ENDPOINT_URL"], lambda line, _: "cut" * ("/1.wav " in line)) as (url, _):
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        with pytest.raises(voxtune.VoxtuneError, match=r"1\.wav: S3 failed") as failure:
            voxtune.check(f"{remote}/manifest.csv", skip_bad=True)
    assert not isinstance(failure.value, voxtune.InputError)


def test_a_changed_object_and_a_damaged_copy_are_fetched_again(upload, tmp_path):
    manifest = f"{upload(folder := four(tmp_path / 'changing'), 'changing')}/manifest.csv"
    before = hashes(manifest)
    for copy in (tmp_path / "cache").rglob("*.copy"):
        copy.write_bytes(copy.read_bytes()[:-2] + b"\1\1")
    assert hashes(manifest) == before
    write(folder / "1.wav", vowel(9, 0.3))
    upload(folder, "changing")
    assert hashes(manifest) == hashes(folder / "manifest.csv") != before


def test_missing_objects_are_named_together(upload, tmp_path):
    folder = four(tmp_path / "gaps")
    for name in ("1.wav", "2.wav"):
        (folder / name).unlink()
    with pytest.raises(voxtune.InputError, match=r"row 2: 1.wav does not exist.*\n.*row 3: 2.wav does not exist"):
        corpus_of(f"{upload(folder, 'gaps')}/manifest.csv")


@pytest.mark.parametrize(
    ("address", "message"),
    [
        (f"{ROOT}/absent.csv", "no such object"),
        ("s3://absent/m.csv", "no bucket 'absent'"),
        ("s3://a b/m.csv", "no address"),
    ],
)
def test_a_wrong_address_is_bad_input(address, message):
    with pytest.raises(voxtune.InputError, match=message):
        voxtune.check(address)


def test_missing_and_wrong_credentials_are_named_and_a_public_bucket_needs_none(upload, server, tmp_path, monkeypatch):
    server[0].create_bucket(Bucket="public")
    manifest = f"{upload(four(tmp_path / 'open'), 'open', 'public')}/manifest.csv"
    wrong = commands.voxtune("check", manifest, status=1, AWS_SECRET_ACCESS_KEY="not-the-secret").stderr
    assert "SignatureDoesNotMatch" in wrong
    assert "not-the-secret" not in wrong
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    with pytest.raises(voxtune.VoxtuneError, match=r"no credentials for S3.*Set AWS_ACCESS_KEY_ID"):
        voxtune.check(manifest)
    monkeypatch.setenv("AWS_NO_SIGN_REQUEST", "yes")
    assert len(hashes(manifest)) == 4
