"""What an idle cluster holds of the machine."""

import re
import time
from dataclasses import dataclass, fields
from pathlib import Path

from driver import until

KIB = 1024
TRIM_SECONDS = 5  # within which an idle daemon gives its free memory back
# Together longer than from one trim to the next. Now and then the kernel fills an idle heap out to
# huge pages, which the next trim gives back.
SAMPLES, SAMPLE_SECONDS = 12, 0.25
# Pages that live objects keep from being given back, and stacks that have been deeper.
MEMORY_SLACK_KIB = 1024
DISK_SLACK_KIB = 64  # two of the database's pages
# The database's log keeps its largest size, up to this, as room for when the disk is full.
MOST_LOG_KIB = 64 * KIB


@dataclass
class Footprint:
    memory_kib: int = 0
    descriptors: int = 0
    mapped_shards: int = 0
    disk_kib: int = 0

    def growth(self, before):
        slack = Footprint(memory_kib=MEMORY_SLACK_KIB, disk_kib=DISK_SLACK_KIB)
        return [
            field.name
            for field in fields(self)
            if getattr(self, field.name) > getattr(before, field.name) + getattr(slack, field.name)
        ]

    def __str__(self):
        return ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in vars(self).items())


def kib_of(paths):
    return sum(path.stat().st_size for path in paths) // KIB


def footprint(daemon, state):
    """The least of a few looks, since a scrub or a heartbeat may be under way. Without shards."""
    process = Path(f"/proc/{daemon.process.pid}")
    looks = []
    for _ in range(SAMPLES):
        memory = re.search(r"RssAnon:\s*(\d+)", (process / "status").read_text())[1]
        descriptors = len(list((process / "fd").iterdir()))
        looks.append((int(memory), descriptors, (process / "maps").read_text().count(".shard")))
        time.sleep(SAMPLE_SECONDS)
    assert kib_of(state.glob("*.db-wal")) <= MOST_LOG_KIB
    files = [path for path in state.iterdir() if path.suffix not in (".shard", ".db-wal")]
    return Footprint(*map(min, zip(*looks, strict=True)), kib_of(files))


def has_settled(cluster):
    """Whether the workers have the named datasets' replicas on their disks, and no other shards."""
    status = cluster.ask("status")
    datasets = cluster.ask("dataset", "list")["datasets"]
    wanted = sum(dataset["shards"] * dataset["replicas"] for dataset in datasets)
    held = sum(worker["shards"] for worker in status["workers"])
    reserved = sum(worker["memory_reserved"] for worker in status["workers"])
    return wanted == held == len(cluster.shard_files()) and not reserved


def settled_footprints(cluster):
    """By daemon. Shards move between workers, so they are counted together."""
    until(lambda: has_settled(cluster))
    time.sleep(TRIM_SECONDS)
    daemons = {"master": cluster.master} | dict(sorted(cluster.workers.items()))
    found = {name: footprint(daemon, cluster.state(name)) for name, daemon in daemons.items()}
    return found | {"shards": Footprint(disk_kib=kib_of(cluster.shard_files()))}
