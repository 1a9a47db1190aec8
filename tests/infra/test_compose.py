"""The Compose file and the images, as far as they can be checked without a Docker engine."""

import json
import os
import re
import shutil
import subprocess
import tomllib

import pytest

from support.server import INFRA, awkward_password, script

needs_compose = pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs docker-compose on PATH")
SECRETS = {f"VOXTUNE_{name}": awkward_password() for name in ("ADMIN_PASSWORD", "POSTGRES_PASSWORD", "S3_SECRET")}
DOCKERFILE = (INFRA / "Dockerfile").read_text()


def config(variables):
    command = ["docker-compose", "--file", INFRA / "compose.yaml", "config", "--format", "json"]
    return subprocess.run(command, env={"PATH": os.environ["PATH"], **variables}, capture_output=True, text=True)


def services(**variables):
    done = config(SECRETS | variables)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout.replace("$$", "$"))["services"]  # it escapes what it prints


def published(services):
    return [(name, port["host_ip"], port["published"]) for name in services for port in services[name].get("ports", [])]


@needs_compose
@pytest.mark.parametrize("missing", SECRETS)
def test_compose_refuses_a_missing_secret(missing):
    done = config({name: value for name, value in SECRETS.items() if name != missing})
    assert done.returncode != 0
    assert missing in done.stderr


@needs_compose
def test_compose_publishes_mlflow_alone_and_on_loopback_unless_asked():
    assert published(services()) == [("mlflow", "127.0.0.1", "5000")]
    assert published(services(VOXTUNE_MLFLOW_ADDRESS="0.0.0.0:80")) == [("mlflow", "0.0.0.0", "80")]


@needs_compose
def test_compose_hands_secrets_on_unchanged_and_in_no_command():
    found = services()
    assert SECRETS.items() <= found["mlflow"]["environment"].items()
    assert found["postgres"]["environment"]["POSTGRES_PASSWORD"] == SECRETS["VOXTUNE_POSTGRES_PASSWORD"]
    rest = json.dumps([own | {"environment": None} for own in found.values()])
    assert not any(secret.split()[0] in rest for secret in SECRETS.values())


@needs_compose
@pytest.mark.parametrize(("password", "status"), [(awkward_password(), 0), ("weak", 2)], ids=["strong", "weak"])
def test_composes_check_stops_a_weak_password_before_postgresql_keeps_it(password, status):
    found = services(VOXTUNE_POSTGRES_PASSWORD=password, VOXTUNE_MLFLOW_URLS="https://mlflow.example.org")
    assert found["postgres"]["depends_on"]["settings"]["condition"] == "service_completed_successfully"
    script(*found["settings"]["command"][1:], status=status, **found["settings"]["environment"])


@needs_compose
def test_compose_builds_targets_that_the_dockerfile_has():
    targets = {own["build"]["target"] for own in services().values() if "build" in own}
    assert targets | {"voxtune"} <= set(re.findall(r"^FROM \S+ AS (\S+)", DOCKERFILE, re.MULTILINE))


def test_the_images_follow_the_projects_python_and_its_extra_for_the_server():
    assert f"FROM python:{(INFRA.parent / '.python-version').read_text().strip()}-" in DOCKERFILE
    extra = tomllib.loads((INFRA.parent / "pyproject.toml").read_text())["project"]["optional-dependencies"]["server"]
    assert " ".join(f'"{requirement}"' for requirement in extra) in DOCKERFILE
