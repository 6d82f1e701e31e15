"""Hosts and small disks in namespaces of the test's own, which need no privileges."""

import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

UNSHARE = ["unshare", "--user", "--map-root-user"]
SUBNET = "192.0.2"  # reserved for examples, and these hosts have no route to anywhere else


@contextmanager
def holder(words, setup):
    """Gives the id of a process that keeps the namespaces alive."""
    script = f"{setup} && echo ready && exec cat"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*words, "sh", "-c", script], text=True, **pipes) as process:
        if not process.stdout.readline():
            pytest.skip(f"namespaces cannot be made here: {process.stderr.read().strip()}")
        yield process.pid


def entering(pid, kind):
    return ["nsenter", f"--target={pid}", "--user", "--preserve-credentials", kind]


class SmallDisk:
    def __init__(self, pid, folder):
        self.within = entering(pid, "--mount")
        self.folder = Path(f"/proc/{pid}/root{folder}")

    def fill(self):
        with (
            (self.folder / "ballast").open("wb", buffering=0) as ballast,
            pytest.raises(OSError, match="No space"),
        ):
            ballast.writelines(bytes(4096) for _ in range(1 << 14))

    def make_room(self):
        (self.folder / "ballast").unlink()


@contextmanager
def small_disk(folder, size):
    folder.mkdir()
    with holder([*UNSHARE, "--mount"], f"mount -t tmpfs -o size={size} tmpfs '{folder}'") as pid:
        yield SmallDisk(pid, folder)


class Network:
    """Hosts on one bridge, which has a namespace to itself."""

    def __init__(self):
        self._holders = ExitStack()
        setup = "ip link add name switch up type bridge"
        self._switch = entering(self._hold([*UNSHARE, "--net"], setup), "--net")
        self.addresses = {}

    def add_host(self, name):
        """Returns the words that run a command there."""
        pid = self._hold([*self._switch, "unshare", "--net"], "ip link set lo up")
        host = entering(pid, "--net")
        self.addresses[name] = f"{SUBNET}.{len(self.addresses) + 1}"
        ip(self._switch, f"link add name {name} up type veth peer name eth0 netns {pid}")
        ip(host, f"address add {self.addresses[name]}/24 dev eth0")
        ip(host, "link set eth0 up")
        self.connect(name)
        return host

    def connect(self, name):
        ip(self._switch, f"link set dev {name} master switch")

    def cut_off(self, name):
        """Its link stays up, so its packets vanish without a word to either end."""
        ip(self._switch, f"link set dev {name} nomaster")

    def close(self):
        self._holders.close()

    def _hold(self, words, setup):
        return self._holders.enter_context(holder(words, setup))


def ip(within, line):
    subprocess.run([*within, "ip", *line.split()], check=True)


@contextmanager
def made_up_cgroup(limit):
    """Gives the words that run a command which is told of a limit, though nothing enforces it."""
    setup = f"mount -t tmpfs tmpfs /sys/fs/cgroup && echo {limit} > /sys/fs/cgroup/memory.max"
    with holder([*UNSHARE, "--mount"], setup) as pid:
        yield entering(pid, "--mount")
