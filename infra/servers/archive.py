"""A backup: one ZIP file with PostgreSQL's dump and every artifact."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from botocore.exceptions import BotoCoreError, ClientError

from servers.errors import ServerError, SettingError
from servers.postgres import NAME, Postgres, tool
from servers.processes import environment
from servers.s3 import BUCKET, S3

_DUMP, _ARTIFACTS = "database.dump", "artifacts/"


def save(path: Path, postgres: Postgres, s3: S3) -> int:
    """Gives the number of artifacts. The servers may be in use."""
    if path.exists():
        raise SettingError(f"{path} exists; give the new backup another name")
    if not path.parent.is_dir():
        raise SettingError(f"{path.parent} is not a folder; make it first")
    if _is_empty(postgres):
        raise ServerError("the database is empty, since MLflow has never run on it; check VOXTUNE_POSTGRES_ADDRESS")
    # Readable by its owner alone, and under its real name only once it is whole.
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete_on_close=False) as partial:
        with ZipFile(partial, "w") as archive:
            _save_database(archive, postgres)  # first, so that every run in it finds its artifacts
            count = _save_artifacts(archive, s3)
        partial.close()
        Path(partial.name).rename(path)
    return count


def restore(path: Path, postgres: Postgres, s3: S3) -> int:
    """Gives the number of artifacts. The database comes last and all at once, so a failed restore can be repeated."""
    if not _is_empty(postgres):
        raise SettingError("the database is not empty; restore into a new folder or volume, before MLflow has started")
    try:
        with ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
            if damaged := archive.testzip():
                raise BadZipFile(f"{damaged} fails its checksum")
            dump = archive.extract(_DUMP, folder)
            count = _restore_artifacts(archive, s3)
            command = [tool("pg_restore"), "--single-transaction", "--no-owner", f"--dbname={NAME}", dump]
            if subprocess.run(command, env=environment(postgres.variables)).returncode:
                raise ServerError("pg_restore failed; its messages are above")
    except (BadZipFile, KeyError) as error:
        raise SettingError(f"{path} is damaged, or is not a backup: {error}") from None
    return count


def _is_empty(postgres: Postgres) -> bool:
    with postgres.connect() as connection:
        return not connection.execute("SELECT FROM pg_tables WHERE schemaname = 'public'").rowcount


def _save_database(archive: ZipFile, postgres: Postgres) -> None:
    command, variables = [tool("pg_dump"), "--format=custom"], environment(postgres.variables)
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE) as dump:
        assert dump.stdout
        with archive.open(_DUMP, "w", force_zip64=True) as member:
            shutil.copyfileobj(dump.stdout, member)
    if dump.returncode:
        raise ServerError("pg_dump failed; its messages are above")


def _save_artifacts(archive: ZipFile, s3: S3) -> int:
    client, count = s3.client(), 0
    try:
        for page in client.get_paginator("list_objects_v2").paginate(Bucket=BUCKET):
            for key in (entry["Key"] for entry in page.get("Contents", [])):
                try:
                    body = client.get_object(Bucket=BUCKET, Key=key)["Body"]
                except client.exceptions.NoSuchKey:  # deleted since the listing
                    continue
                with archive.open(_ARTIFACTS + key, "w", force_zip64=True) as member:
                    shutil.copyfileobj(body, member)
                count += 1
    except (BotoCoreError, ClientError) as error:
        raise ServerError(f"the artifacts could not be read from {s3.address.url}: {error}") from None
    return count


def _restore_artifacts(archive: ZipFile, s3: S3) -> int:
    client, names = s3.client(), [name for name in archive.namelist() if name.startswith(_ARTIFACTS)]
    try:
        for name in names:
            with archive.open(name) as member:
                client.upload_fileobj(member, BUCKET, name.removeprefix(_ARTIFACTS))
    except (BotoCoreError, ClientError) as error:
        raise ServerError(f"the artifacts could not be written to {s3.address.url}: {error}") from None
    return len(names)
