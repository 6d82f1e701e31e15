"""Where a master is, and the keys that let this client in."""

import os
import re
import stat
from dataclasses import dataclass
from pathlib import Path

import zmq

from .errors import InputError, UnreachableError
from .model import AnyPath

ENDPOINT = re.compile(r"ipc://[^@].*|tcp://(?:\[[^]]+\]|[^]:;/ ]+):(?P<port>[0-9]+)")
MOST_PORT = 65535  # libzmq would wrap a larger one round
MOST_KEY_FILE_BYTES = 128
Z85_KEY = rb"[-0-9a-zA-Z.:+=^!/*?&<>()[\]{}@%$#]{40}"


def read_key(path: AnyPath, half: str) -> bytes:
    with Path(path).open("rb") as file:
        found = re.fullmatch(
            rb"\s*lloyd-%s-key\s+(%s)\s*" % (half.encode(), Z85_KEY), file.read(MOST_KEY_FILE_BYTES)
        )
        mode = os.fstat(file.fileno()).st_mode
    if not found:
        raise InputError(f"{path} is not a {half} key from 'lloyd keygen'")
    if half == "secret" and mode & (stat.S_IRWXG | stat.S_IRWXO):
        raise InputError(f"{path} is a secret key that other users can get at: run chmod 600 on it")
    return found[1]


@dataclass(frozen=True)
class Address:
    endpoint: str
    key: AnyPath | None = None
    master_key: AnyPath | None = None

    def __post_init__(self) -> None:
        found = ENDPOINT.fullmatch(self.endpoint)
        if not found or not 1 <= int(found["port"] or 1) <= MOST_PORT:
            raise InputError(f"a master is ipc://PATH or tcp://HOST:PORT, not {self.endpoint!r}")

    def secure(self, socket: "zmq.Socket[bytes]") -> None:
        if not self.endpoint.startswith("tcp://"):
            return
        if not self.key or not self.master_key:
            raise UnreachableError(
                f"{self.endpoint}: tcp:// needs key and master_key; 'lloyd keygen' makes keys"
            )
        secret = read_key(self.key, "secret")
        socket.set(zmq.CURVE_SECRETKEY, secret)
        socket.set(zmq.CURVE_PUBLICKEY, zmq.curve_public(secret))
        socket.set(zmq.CURVE_SERVERKEY, read_key(self.master_key, "public"))
        socket.set(zmq.IPV6, self.endpoint.startswith("tcp://["))
