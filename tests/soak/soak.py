"""Keeps a cluster on loopback busy while its daemons are killed, and then looks for what is left.

A daemon that is killed starts afresh and hides its leaks, so one worker is never killed, and the
master only in the last act.
"""

import argparse
import os
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing

from cluster import Cluster
from conftest import temporary_workspace
from footprint import settled_footprints
from keys import Keys
from users import Library, User

SURVIVOR = "ash"
THREADS = {SURVIVOR: 2, "birch": 1, "cedar": 2, "damson": 1}
USERS = 3
# Each act's share of the time.
WARMING, KILLING_WORKERS, KILLING_ALL = 0.15, 0.45, 0.4
# Long enough for the master to give up on a worker, and to start copying its shards.
LONG_ABSENCE_SECONDS = 20


class Soak:
    def __init__(self, cluster, seed):
        self.cluster = cluster
        self.dice = random.Random(seed)
        self.library = Library(cluster.workspace)
        self.keys = Keys(cluster, cluster.reserve_address(), cluster.reserve_address())
        self.counts = Counter()
        self.over = threading.Event()
        self.busy = threading.Event()
        self.users = [
            User(f"user{number}", cluster, self.library, self.busy, self.dice.random())
            for number in range(USERS)
        ]
        self.keys.start_master()
        self.masters = [cluster.master]
        for name, threads in THREADS.items():
            self.keys.admit("worker", self.keys.make(name))
            options = [*self.keys.options(name), "--allow-path", self.library.folder]
            cluster.start_worker(name, *options, threads=threads)
        cluster.wait_for_workers()
        for name, path in self.library.paths.items():
            cluster.ask("dataset", "add", name, path)

    # --- Faults ---

    def absence(self):
        self.over.wait(LONG_ABSENCE_SECONDS if self.dice.random() < 0.1 else 2 * self.dice.random())

    def kill_worker(self, name):
        self.cluster.stop_worker(name, signal.SIGKILL)
        self.absence()
        self.cluster.restart_worker(name)

    def freeze_worker(self, name):
        self.cluster.workers[name].process.send_signal(signal.SIGSTOP)
        self.absence()
        self.cluster.workers[name].process.send_signal(signal.SIGCONT)

    def kill_master(self, _name):
        self.cluster.stop_master(signal.SIGKILL)
        self.absence()
        self.keys.start_master()
        self.masters.append(self.cluster.master)

    def strike(self, faults):
        while not self.over.wait(self.dice.uniform(2, 8)):
            self.busy.clear()
            self.busy.wait(5)
            time.sleep(0.3 * self.dice.random())  # into the command that has just begun
            fault = self.dice.choice(faults)
            fault(self.dice.choice([name for name in THREADS if name != SURVIVOR]))
            self.counts[fault.__name__] += 1

    # --- Acts ---

    def act(self, seconds, faults):
        """Returns each daemon's footprint once all that the users made is gone."""
        self.over.clear()
        with ThreadPoolExecutor(USERS + 1) as threads:
            actors = [threads.submit(user.work, self.over) for user in self.users]
            actors.append(threads.submit(self.strike, faults))
            try:
                wait(actors, seconds, FIRST_EXCEPTION)
            finally:
                self.over.set()
            for actor in actors:
                actor.result()
        self.tidy()
        return settled_footprints(self.cluster)

    def tidy(self):
        cluster = self.cluster
        cluster.wait_for_workers()
        for job in cluster.ask("job", "list")["jobs"]:
            cluster.ask("job", "cancel", job["job"])
            cluster.ask("job", "remove", job["job"])
        for dataset in cluster.ask("dataset", "list")["datasets"]:
            if dataset["name"] not in self.library.paths:
                cluster.ask("dataset", "remove", dataset["name"])

    def tally(self):
        counts = sum((user.counts for user in self.users), self.counts)
        log = "".join(master.log for master in self.masters)
        counts["jobs moved to other workers"] = log.count(" goes on, with ")
        return counts


def compare(before, after, names):
    """Prints both, and returns what has grown."""
    for name in names:
        print(f"{name:8} before: {before[name]}\n{'':8} after:  {after[name]}", flush=True)
    return [f"{name}: {what}" for name in names for what in after[name].growth(before[name])]


def soak(cluster, seconds, seed):
    run = Soak(cluster, seed)
    on_workers = [run.kill_worker, run.kill_worker, run.kill_worker, run.freeze_worker]
    before = run.act(WARMING * seconds, on_workers)
    middle = run.act(KILLING_WORKERS * seconds, on_workers)
    print("With the first master:")
    grown = compare(before, middle, ["master"])
    after = run.act(KILLING_ALL * seconds, [*on_workers, run.kill_master, run.kill_master])
    print("At the end:")
    grown += compare(before, after, list(before))
    for what, count in sorted(run.tally().items()):
        print(f"{count:6} {what.replace('_', ' ')}")
    assert not grown, grown
    assert run.tally()["results compared"], "no job finished"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float, nargs="?", default=1200, help="apart from the rests")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    # Each thread's cache of freed blocks pins megabytes of pages, among which a leak could hide.
    os.environ["GLIBC_TUNABLES"] = "glibc.malloc.tcache_count=0"
    with temporary_workspace() as workspace, closing(Cluster(workspace)) as cluster:
        try:
            soak(cluster, arguments.seconds, arguments.seed)
        except Exception:
            for daemon in filter(None, [cluster.master, *cluster.workers.values()]):
                print(*daemon.log.splitlines()[-30:], sep="\n")
            raise


if __name__ == "__main__":
    main()
