"""Real daemons in a workspace, over ipc:// sockets unless told otherwise."""

import json
import re
import signal
import socket
from contextlib import ExitStack

from driver import until
from samples import SHORT_FIT


class Cluster:
    def __init__(self, workspace):
        self.workspace = workspace
        self.clients_socket = workspace.folder / "clients.sock"
        self.workers_socket = workspace.folder / "workers.sock"
        self.clients_endpoint = f"ipc://{self.clients_socket}"
        self.workers_endpoint = f"ipc://{self.workers_socket}"
        self.option = ["--master", self.clients_endpoint]
        self.master = None
        self.workers = {}
        self._worker_commands = {}
        self._ports = ExitStack()

    def state(self, name):
        return self.workspace.folder / name

    def reserve_address(self):
        """It stays bound, so only a daemon that is told of it can come to listen there."""
        holder = self._ports.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{holder.getsockname()[1]}"

    # --- Daemons ---

    def master_arguments(self, state="master", clients=None, workers=None):
        return [
            *("--state", self.state(state)),
            *("--clients", clients or self.clients_endpoint),
            *("--workers", workers or self.workers_endpoint),
        ]

    def worker_arguments(self, name, master=None, threads=1):
        return [
            *("--state", self.state(name)),
            *("--master", master or self.workers_endpoint),
            *("--name", name),
            *("--threads", threads),
        ]

    def start_master(self, *options, state="master", within=None):
        arguments = [*self.master_arguments(state), *options]
        self.master = self.workspace.start(*arguments, program="lloyd-master", within=within)
        self.master.wait_for("listening")

    def start_worker(self, name, *options, within=None, **settings):
        self._worker_commands[name] = [*self.worker_arguments(name, **settings), *options], within
        return self.restart_worker(name)

    def start(self, *, master=(), workers=()):
        """A master and two workers, with these options."""
        self.start_master(*master)
        for name in ("ash", "birch"):
            self.start_worker(name, *workers)
        self.wait_for_workers()

    def restart_worker(self, name):
        arguments, within = self._worker_commands[name]
        self.workers[name] = self.workspace.start(*arguments, program="lloyd-worker", within=within)
        return self.workers[name]

    def stop_master(self, how=signal.SIGTERM):
        stop(self.master, how)
        self.master = None

    def stop_worker(self, name, how=signal.SIGTERM):
        stop(self.workers.pop(name), how)

    def close(self):
        """A daemon that crashed or leaked during the test fails it here."""
        with self._ports:
            for daemon in filter(None, [*self.workers.values(), self.master]):
                daemon.process.send_signal(signal.SIGCONT)
                stop(daemon, signal.SIGTERM)

    # --- In the master's log, which costs no process to read ---

    def wait_for_news(self, worker, news):
        """Until this is the latest of the worker's comings and goings."""
        subject = f"worker {re.escape(worker)}"
        self.master.wait_for(f"(?s){subject} {news}(?!.*{subject} (joined|was lost))")

    def wait_for_workers(self):
        for name in self.workers:
            self.wait_for_news(name, "joined")

    # --- Through the CLI ---

    def ask(self, *arguments):
        return json.loads(self.workspace.output(*arguments, *self.option, "--json"))

    def assert_refuses(self, *arguments, **expected):
        self.workspace.assert_refused(*arguments, *self.option, **expected)

    def worker_states(self):
        return {worker["name"]: worker["state"] for worker in self.ask("status")["workers"]}

    def wait_for_worker(self, name, state):
        until(self.worker_states, lambda states: states.get(name) == state)

    def add(self, name, rows, *options, suffix=".npy"):
        path = self.workspace.write(f"{name}{suffix}", rows)
        self.ask("dataset", "add", name, path, *options)
        return path

    def clean_fit(self, *arguments):
        """The bytes that fit() must give, from the embedded cluster."""
        return self.workspace.fit(*SHORT_FIT, *arguments).bytes()

    def add_with_clean_fit(self, *arguments, **settings):
        return self.clean_fit(self.add(*arguments, **settings))

    def fit(self, dataset):
        return self.workspace.fit(f"@{dataset}", *SHORT_FIT, *self.option)

    def dataset(self, name):
        return self.ask("dataset", "show", name)

    def holdings(self, dataset):
        return {holder["worker"]: holder["shards"] for holder in self.dataset(dataset)["holders"]}

    def wait_for_replicas(self, name):
        until(
            lambda: self.dataset(name),
            lambda shown: shown["shards_short"] == shown["shards_missing"] == 0,
        )

    def submit(self, *arguments):
        return self.ask("fit", *arguments, "--detach")["job"]

    def job(self, job):
        return self.ask("job", "show", job)

    def wait_for_job(self, job, state):
        return until(lambda: self.job(job), lambda shown: shown["state"] == state)

    def result(self, job):
        return self.workspace.result("job", "wait", job, *self.option)

    # --- On disk ---

    def shard_files(self, worker="*"):
        return sorted(self.workspace.folder.glob(f"{worker}/*.shard*"))

    def wait_for_no_shards(self, worker="*"):
        until(lambda: self.shard_files(worker), lambda files: not files)


def stop(daemon, how):
    assert daemon.status(how) == (-how if how == signal.SIGKILL else 0), daemon.log
