"""A pattern such as `{label}/{speaker}_{task}.wav`, which reads columns from a file's path."""

import re
import unicodedata
from itertools import accumulate
from pathlib import PurePosixPath

from voxtune.data.sheets import tidied
from voxtune.errors import InputError

_TOKEN = re.compile(r"\{(?P<name>[^\W\d]\w*)(?::(?P<regex>(?:[^{}]|\{[\d,]+\})+))?\}|\*\*/|.", re.DOTALL)
_WILD = "WILD"  # no column has capitals


class AmbiguousNameError(InputError):
    """A wrong guess could give one person two ids."""


class Pattern:
    """One without a slash describes the file's name at any depth. The suffix may be left off."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._tokens = list(_TOKEN.finditer(unicodedata.normalize("NFC", text).removeprefix("./")))
        self.fields = list(dict.fromkeys(token["name"].casefold() for token in self._tokens if token["name"]))
        if "path" in self.fields or any(token[0] in "{}\\" for token in self._tokens):
            raise InputError(
                f"the pattern {text!r} cannot be read. Part folders with `/`, and write a column other than `path` "
                "as {speaker}, or with a regular expression as {speaker:[0-9]+}."
            )
        self._has_folders = any(token[0] in ("/", "**/") for token in self._tokens)
        self._has_suffix = bool(re.search(r"\.(\w+|\*|\{[^{}]*\})$", text))
        try:
            self._shortest, self._longest = (re.compile(self._regex(mark), re.IGNORECASE) for mark in ("?", ""))
        except (re.PatternError, OverflowError) as error:
            raise InputError(f"the pattern {text!r} holds a wrong regular expression ({error})") from error

    def read(self, relative: str) -> tuple[dict[str, str], str] | None:
        """A path's columns, and those of its folders of which the pattern says nothing."""
        path = PurePosixPath(unicodedata.normalize("NFC", relative))
        path = path if self._has_suffix else path.with_suffix("")
        text = str(path) if self._has_folders else path.name
        one, other = (regex.fullmatch(text) for regex in (self._shortest, self._longest))
        if one is None or other is None:
            return None
        if differing := [name for name in self.fields if one[name] != other[name]]:
            name = differing[0]
            raise AmbiguousNameError(f"its {name} could be {one[name]!r} or {other[name]!r}")
        spans = [one.span(name) for name in one.groupdict() if name.startswith(_WILD)]
        starts = accumulate((len(folder) + 1 for folder in path.parts), initial=0)
        folders = [
            folder
            for folder, start in zip(path.parts[:-1], starts, strict=False)
            if not self._has_folders or any(first <= start and start + len(folder) <= last for first, last in spans)
        ]
        return {name: tidied(one[name]) for name in self.fields}, "/".join(map(tidied, folders))

    def _regex(self, lazy: str) -> str:
        parts, seen = [], set()
        for token in self._tokens:
            if wild := {"*": "[^/]*", "**/": "(?:[^/]+/)*"}.get(token[0]):
                parts.append(f"(?P<{_WILD}{token.start()}>{wild}{lazy})")
            elif not token["name"]:
                parts.append(re.escape(token[0]))
            elif (name := token["name"].casefold()) in seen:
                parts.append(f"(?P={name})")
            else:
                seen.add(name)
                parts.append(f"(?P<{name}>{token['regex'] or f'[^/]+{lazy}'})")
        return "".join(parts)
