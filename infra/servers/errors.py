"""Failures that the commands report in one line, with the exit statuses of voxtune."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class ServerError(Exception):
    status = 1


class SettingError(ServerError):
    status = 2


@contextmanager
def reported() -> Iterator[None]:
    try:
        yield
    except (ServerError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.status if isinstance(error, ServerError) else 1)
    except KeyboardInterrupt:
        sys.exit(130)
