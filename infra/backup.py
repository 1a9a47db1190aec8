"""Saves the running servers' runs, logins and artifacts to one file, or restores them. See docs/server.md."""

import argparse
from pathlib import Path

from servers.archive import restore, save
from servers.errors import reported
from servers.postgres import Postgres
from servers.s3 import S3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("save", "restore"))
    parser.add_argument("file", type=Path, help="the backup, a ZIP file")
    arguments = parser.parse_args()
    act, done = (save, "Saved") if arguments.action == "save" else (restore, "Restored")
    with reported():
        print(f"{done} the database and {act(arguments.file, Postgres(), S3())} artifacts.")


if __name__ == "__main__":
    main()
