"""Errors that reach the user as a message instead of a traceback."""

import difflib
from collections.abc import Iterable, Sequence

MOST_PROBLEMS = 1000


class VoxtuneError(Exception):
    """The environment failed: a server, a cluster, the disk. Exit status 1."""


class InputError(VoxtuneError):
    """A study, manifest, recording or option is wrong. Exit status 2."""


def suggest(word: str, known: Iterable[str]) -> str:
    """End a message about an unknown word with the nearest known one, or else the choices."""
    choices = sorted(known)
    nearest = difflib.get_close_matches(word.lower(), choices, n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"the choices are: {some(choices, 12) or 'none'}"


def in_use(out: object) -> str:
    return f"another voxtune is running in {out}; wait, or choose another --out"


def some(items: Sequence[str], most: int = 5, separator: str = ", ") -> str:
    """Join the first few items, and count the rest."""
    rest = [f"and {len(items) - most} more"] if len(items) > most else []
    return separator.join([*items[:most], *rest])


def refuse(problems: Sequence[str], advice: str = "") -> None:
    """Raise for all the problems at once, if there are any."""
    if problems:
        raise InputError(f"{some(problems, MOST_PROBLEMS, '\n')}\n{advice}".strip())
