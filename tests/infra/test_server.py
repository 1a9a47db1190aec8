"""One running server, as its users and the other users of its machine meet it."""

import base64
import os
import re
import socket
import ssl
import stat
from contextlib import suppress
from pathlib import Path

import boto3
import psutil
import psycopg
import pytest
import requests
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import ClientError
from mlflow.exceptions import MlflowException

from support.commands import runs_by_kind, voxtune
from support.server import INFRA, awkward_password, mlflow_stack, needs_stack, script
from support.studies import small_study, write_study

pytestmark = [pytest.mark.slow, needs_stack]
SEARCH = "/api/2.0/mlflow/experiments/search"
MODEL = "small-voices-logistic"


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with mlflow_stack(tmp_path_factory.mktemp("stack"), VOXTUNE_MLFLOW_URLS="https://mlflow.example.org") as stack:
        yield stack


@pytest.fixture(scope="module")
def ada(stack):
    return stack.add_user("ada")


@pytest.fixture(scope="module")
def out(ada, manifest, tmp_path_factory):
    """Of a study that Ada has run with no credential but her login."""
    folder = tmp_path_factory.mktemp("study")
    study = write_study(folder / "study.yaml", small_study(manifest, ["logistic"], 2, {"budgets": ["all"]}))
    said = voxtune("run", study, "--out", folder / "out", "--register", "--workers", 1, **ada).stderr
    (folder / "said").write_text(said)
    return folder / "out"


def ask(stack, login, path=SEARCH, method="POST", **headers):
    auth = login and (login["MLFLOW_TRACKING_USERNAME"].encode(), login["MLFLOW_TRACKING_PASSWORD"].encode())
    return requests.request(method, stack.url + path, auth=auth, json={"max_results": 9}, headers=headers, timeout=60)


def processes(stack):
    scripts = [psutil.Process(own.pid) for own in (stack.storage, stack.mlflow)]
    return [process for own in scripts for process in (own, *own.children(recursive=True))]


def listeners(stack, kind):
    pids = {process.pid for process in processes(stack)}
    return [own for own in psutil.net_connections(kind) if own.pid in pids and not own.raddr and own.laddr]


def test_a_user_runs_a_study_with_a_login_alone(stack, ada, out):
    runs = runs_by_kind(stack.client(ada))
    assert {kind: len(own) for kind, own in runs.items()} == {"method": 1, "cell": 3, "trial": 6, "summary": 1}
    assert {run.info.status for own in runs.values() for run in own} == {"FINISHED"}
    keys = [entry["Key"] for entry in stack.s3_client.list_objects_v2(Bucket="mlflow")["Contents"]]
    assert {"MLmodel", "curves.csv"} <= {Path(key).name for key in keys}


def test_a_colleague_sees_nothing_until_it_is_shared_and_then_predicts_and_compares(stack, ada, out, manifest):
    summary = runs_by_kind(stack.client(ada))["summary"][0].info.run_id
    grace = stack.add_user("grace")
    assert not stack.client(grace).search_experiments()
    assert not stack.client(grace).search_registered_models()
    assert ask(stack, grace, f"/get-artifact?run_id={summary}&path=curves.csv", "GET").status_code == 403
    script("users.py", "share", "grace", "read", "--experiment", "small", status=2, **grace)

    script("users.py", "share", "grace", "read", "--experiment", "small", **ada)
    script("users.py", "share", "grace", "read", "--model", MODEL, **ada)
    predicted = voxtune("predict", f"models:/{MODEL}/1", manifest, **grace).stdout
    assert predicted == voxtune("predict", out / "models/voices/logistic", manifest).stdout
    assert "logistic" in voxtune("compare", f"runs:/{summary}", out, **grace).stdout
    with pytest.raises(MlflowException, match="403"):
        stack.client(grace).set_tag(summary, "seen", "yes")

    script("users.py", "share", "grace", "edit", "--experiment", "small", **ada)
    stack.client(grace).set_tag(summary, "seen", "yes")
    script("users.py", "share", "grace", "none", "--experiment", "small", **ada)
    assert not stack.client(grace).search_experiments()


def test_a_changed_password_and_a_removed_user_stop_working_at_once(stack):
    old, new = stack.add_user("linus"), stack.login("linus", awkward_password())
    assert ask(stack, old).status_code == 200
    script("users.py", "password", "linus", typed=new["MLFLOW_TRACKING_PASSWORD"], **old)
    assert [ask(stack, login).status_code for login in (old, new)] == [401, 200]
    script("users.py", "remove", "linus", **stack.env)
    assert ask(stack, new).status_code == 401


def test_the_command_for_users_says_what_is_wrong(stack, ada):
    def refusal(*arguments, typed=None, login=stack.env):
        return script("users.py", *arguments, typed=typed or awkward_password(), status=2, **login)

    assert "weak" in refusal("add", "eve", typed="short")
    assert "colon" in refusal("add", "e:ve")
    assert "already exists" in refusal("add", "ada")
    assert "Permission denied" in refusal("add", "eve", login=ada)
    assert "refuses the login" in refusal("add", "eve", login=stack.login("admin", "not the password"))
    assert "misspelt" in refusal("share", "ada", "read", "--model", "misspelt")


@pytest.mark.parametrize("path", ["/", SEARCH, "/api/2.0/mlflow-artifacts/artifacts", "/signup"])
def test_mlflow_needs_a_login(stack, path):
    for login in (None, stack.login("admin", "password1234")):  # its former default
        assert ask(stack, login, path, "GET").status_code == 401
    assert ask(stack, stack.env, path + "?max_results=1", "GET").status_code == 200


def test_postgresql_and_s3_need_their_secrets(stack):
    where = dict(zip(("host", "port"), stack.settings["VOXTUNE_POSTGRES_ADDRESS"].split(":"), strict=True))
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(**where, user="mlflow", password="wrong")
    with psycopg.connect(**where, user="mlflow", password=stack.settings["VOXTUNE_POSTGRES_PASSWORD"]) as database:
        assert database.execute("SELECT username FROM users WHERE is_admin").fetchall() == [("admin",)]
    anonymous = boto3.client(
        "s3", endpoint_url=stack.s3_env["AWS_ENDPOINT_URL"], config=Config(signature_version=UNSIGNED)
    )
    with pytest.raises(ClientError, match="AccessDenied"):
        anonymous.list_objects_v2(Bucket="mlflow")


def test_mlflow_answers_only_under_its_own_names(stack):
    for name, status in (("mlflow.example.org", 200), ("other.example.org", 403)):
        assert ask(stack, stack.env, Host=name).status_code == status
        assert ask(stack, stack.env, Origin=f"https://{name}").status_code == status


def test_mlflows_assistant_is_not_served(stack):
    assert ask(stack, stack.env, "/ajax-api/3.0/mlflow/assistant/config", "GET").status_code == 404


def test_every_listener_is_on_loopback_or_closed_to_other_users(stack):
    found = listeners(stack, "inet")
    asked = {int(value.split(":")[1]) for name, value in stack.settings.items() if name.endswith("_ADDRESS")}
    assert {own.laddr.port for own in found} > asked
    assert {own.laddr.ip for own in found} == {"127.0.0.1"}
    paths = [stack.data, *(stack.data / "s3" / own.laddr for own in listeners(stack, "unix"))]
    assert len(paths) > 1
    # The sockets in the data folder are behind its mode.
    assert [path for path in paths if stack.data not in path.parents and stat.S_IMODE(path.stat().st_mode) & 0o77] == []


def test_seaweedfs_inner_ports_give_nothing_away(stack, tmp_path, monkeypatch):
    stack.s3_client.put_object(Bucket=stack.bucket, Key="private", Body=b"private")
    (weed,) = (process for process in processes(stack) if process.name() == "weed")
    ports = dict(re.findall(r"-([\w.]+)=(\d+)", " ".join(weed.cmdline())))

    def status(part, path):
        return requests.get(f"http://127.0.0.1:{ports[f'{part}.port']}{path}", timeout=60).status_code

    assert status("filer", f"/buckets/{stack.bucket}/private") in (401, 404)
    assert status("master", "/dir/assign") == 404
    assert status("volume", "/1,0100000000") == 401

    monkeypatch.syspath_prepend(INFRA)
    from servers.certificate import self_signed

    (tmp_path / "other.pem").write_bytes(self_signed())
    for certificate in (None, tmp_path / "other.pem"):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        context.maximum_version = ssl.TLSVersion.TLSv1_2  # under which the refusal is part of the handshake
        context.set_alpn_protocols(["h2"])
        if certificate:
            context.load_cert_chain(certificate)
        for part in ("master", "volume", "filer", "s3"):
            connection = socket.create_connection(("127.0.0.1", ports[f"{part}.port.grpc"]))
            with connection, pytest.raises(ssl.SSLError, match="BAD_CERTIFICATE" if certificate else "HANDSHAKE_FAIL"):
                context.wrap_socket(connection)


def test_no_secret_is_in_a_file_a_log_or_a_command_line(stack, ada, out):
    names = ("VOXTUNE_ADMIN_PASSWORD", "VOXTUNE_POSTGRES_PASSWORD", "VOXTUNE_S3_SECRET")
    passwords = [*(stack.settings[name] for name in names), ada["MLFLOW_TRACKING_PASSWORD"]]
    # A password's first word survives any escaping.
    secrets = [password.split()[0].encode() for password in passwords]
    secrets += [base64.b64encode(f"ada:{passwords[-1]}".encode()), b"PRIVATE KEY"]
    places = {
        path: path.read_bytes() for root in (stack.folder, out.parent) for path in root.rglob("*") if path.is_file()
    }
    assert {"mlflow.log", "storage.log", "PG_VERSION", "said"} <= {path.name for path in places}
    for process in processes(stack):
        with suppress(psutil.NoSuchProcess):
            places[process] = os.fsencode(" ".join(process.cmdline()))
    assert [place for place, content in places.items() if any(secret in content for secret in secrets)] == []
