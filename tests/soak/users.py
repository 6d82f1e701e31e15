"""Clients that keep a cluster busy, and hold each result against the embedded cluster's."""

import json
import random
import re
import signal
import threading
import time
from collections import Counter
from contextlib import closing
from itertools import count

import numpy as np

from driver import RESULT_OPTIONS, Fit, Workspace, until
from samples import LONG_FIT, ROWS, long_rows, overlapping_groups

RECIPES = [
    ["-k", 12],
    ["-k", 60, "--init", "parallel"],
    ["-k", 100, "--init", "plusplus"],
    ["-k", 25, "--init", "random", "--restarts", 2, "--standardize"],
    ["-k", 16, "--init", "first", "--metric", "cosine"],
    ["-k", 8, "--init", "plusplus", "--metric", "manhattan"],
    ["-k", 30, "--sample", 2000],
]
SEEDS = 2
# All that a command says if the master is down, or dies, before it has answered the greeting.
NO_MASTER = r"lloyd: (no master answers at \S+|the master at \S+ closed the connection)\n"
# What the manual says that an attach does while a worker is lost.
ATTACH_REFUSALS = "is lost, and may have some of the files|was lost during the import"


class Library:
    """The files, and the clean run's bytes for each recipe."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.folder = workspace.folder / "library"
        large = overlapping_groups(50_000, 48).astype(np.float32)  # it travels in chunks
        for number, part in enumerate(np.split(large, 5)):
            workspace.write(f"library/parts/{number}.npy", part)
        self.paths = {
            "large": workspace.write("library/large.npy", large),
            "parts": self.folder / "parts",
            "small": workspace.write("library/small.npy", ROWS),
            "sparse": workspace.write("library/sparse.svm", overlapping_groups(8000, 40)),
        }
        self.long = workspace.write("library/long.npy", long_rows())
        self._clean = {}
        self._lock = threading.Lock()

    def clean(self, rows, recipe):
        key = (rows, *recipe)
        with self._lock:
            if key not in self._clean:
                self._clean[key] = self.workspace.fit(self.paths[rows], *recipe).bytes()
            return self._clean[key]


class User:
    def __init__(self, name, cluster, library, busy, seed):
        """It sets `busy` as it begins each command."""
        self.folder = cluster.workspace.folder / name
        self.folder.mkdir()
        self.workspace = Workspace(self.folder)
        self.option = cluster.option
        self.library = library
        self.busy = busy
        self.dice = random.Random(seed)
        self.names = (f"{name}-{number}" for number in count())
        self.counts = Counter()

    def work(self, over):
        errands = {
            self.fit_dataset: 6,
            self.fit_file: 3,
            self.detach_and_wait: 3,
            self.add_and_remove: 2,
            self.attach_and_remove: 2,
            self.cancel: 2,
            self.interrupt: 1,
            self.kill_client: 1,
        }
        while not over.wait(self.dice.uniform(0, 2)):
            [errand] = self.dice.choices(list(errands), errands.values())
            rows = self.dice.choice(list(self.library.paths))
            seed = self.dice.randrange(SEEDS)
            errand(rows, [*self.dice.choice(RECIPES), "--max-iter", 20, "--seed", seed])
            self.counts[errand.__name__] += 1

    def run(self, *arguments):
        """A command that finds no master at its start gives up, and is typed again."""
        self.busy.set()
        return until(
            lambda: self.workspace.run(*arguments, *self.option),
            lambda done: not re.fullmatch(NO_MASTER, done.stderr),
        )

    def remove(self, *arguments):
        """The master may die before it has said that it did."""
        done = self.run(*arguments)
        while "not known whether that was done" in done.stderr:
            done = self.run(*arguments)
            if "there is no" in done.stderr:
                return
        assert done.returncode == 0, (arguments, done.stderr)

    def ask(self, *arguments, excuse=None):
        """Returns None after a failure that `excuse` matches."""
        done = self.run(*arguments, "--json")
        if done.returncode and excuse and re.search(excuse, done.stderr):
            self.counts[f"refusals of {arguments[0]} {arguments[1]}"] += 1
            return None
        assert done.returncode == 0, (arguments, done.stderr)
        return json.loads(done.stdout)

    def check(self, command, rows, recipe):
        clean = self.library.clean(rows, recipe)
        done = self.run(*command, *RESULT_OPTIONS)
        assert done.returncode == 0, (command, done.stderr)
        result = Fit(json.loads(done.stdout), *self.workspace.result_tables())
        assert result.bytes() == clean, (command, rows, recipe)
        self.counts["results compared"] += 1

    def use_and_remove(self, name, rows, recipe):
        self.check(["fit", f"@{name}", *recipe], rows, recipe)
        self.remove("dataset", "remove", name)

    def cut_short(self, how, *arguments):
        with closing(Workspace(self.folder)) as workspace:
            client = workspace.start(*arguments, *self.option)
            time.sleep(0.3 * self.dice.random())
            client.status(how)

    # --- Errands ---

    def fit_dataset(self, rows, recipe):
        self.check(["fit", f"@{rows}", *recipe], rows, recipe)

    def fit_file(self, rows, recipe):
        self.check(["fit", self.library.paths[rows], *recipe], rows, recipe)

    def detach_and_wait(self, rows, recipe):
        data = self.dice.choice([f"@{rows}", self.library.paths[rows]])
        job = self.ask("fit", data, *recipe, "--detach")["job"]
        self.check(["job", "wait", job], rows, recipe)
        self.remove("job", "remove", job)

    def add_and_remove(self, rows, recipe):
        name = next(self.names)
        replicas = self.dice.randint(1, 3)
        self.ask("dataset", "add", name, self.library.paths[rows], "--replicas", replicas)
        self.use_and_remove(name, rows, recipe)

    def attach_and_remove(self, rows, recipe):
        name = next(self.names)
        if self.ask("dataset", "attach", name, self.library.paths[rows], excuse=ATTACH_REFUSALS):
            self.use_and_remove(name, rows, recipe)

    def cancel(self, _rows, _recipe):
        job = self.ask("fit", self.library.long, *LONG_FIT, "--detach")["job"]
        time.sleep(0.3 * self.dice.random())
        assert self.ask("job", "cancel", job)["state"] == "cancelled"

    def interrupt(self, rows, recipe):
        self.cut_short(signal.SIGINT, "fit", self.library.paths[rows], *recipe)

    def kill_client(self, rows, recipe):
        self.cut_short(signal.SIGKILL, "fit", self.library.paths[rows], *recipe)
