"""The settings, all from the environment: a command line is visible to every user, and a file outlives its use."""

import os
import re
from dataclasses import dataclass

from servers.errors import SettingError

LOOPBACK = "127.0.0.1"
_SHORTEST, _FEWEST_DIFFERENT = 16, 8
_ADVICE = "`openssl rand -base64 24` makes a good one"


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    variable: str

    @classmethod
    def read(cls, variable: str, usual_port: int) -> Address:
        text = os.environ.get(variable) or f"{LOOPBACK}:{usual_port}"
        match = re.fullmatch(r"([\w.-]+):([0-9]{1,5})", text)
        if not match or not 0 < int(match[2]) < 2**16:
            raise SettingError(f"{variable} must be HOST:PORT, such as {LOOPBACK}:{usual_port}")
        return cls(match[1], int(match[2]), variable)

    @property
    def reachable_host(self) -> str:
        return LOOPBACK if self.host == "0.0.0.0" else self.host

    @property
    def url(self) -> str:
        return f"http://{self.reachable_host}:{self.port}"


def secret(variable: str) -> str:
    if not (value := os.environ.get(variable)):
        raise SettingError(f"{variable} is not set, and has no default; {_ADVICE}")
    return strong(value, variable)


def strong(password: str, what: str) -> str:
    if not password.isprintable():
        raise SettingError(f"{what} holds a line break or another control character; remove it")
    if len(password) < _SHORTEST or len(set(password)) < _FEWEST_DIFFERENT:
        raise SettingError(
            f"{what} is weak: it needs {_SHORTEST} characters, {_FEWEST_DIFFERENT} of them different; {_ADVICE}"
        )
    return password
