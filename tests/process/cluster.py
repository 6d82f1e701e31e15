"""Real daemons, over ipc:// sockets in a workspace."""

import signal


class Cluster:
    def __init__(self, workspace):
        self.workspace = workspace
        self.clients_socket = workspace.folder / "clients.sock"
        self.workers_socket = workspace.folder / "workers.sock"
        self.option = ["--master", f"ipc://{self.clients_socket}"]
        self.master = None
        self.workers = {}

    def master_arguments(self, state="master", clients=None, workers=None):
        return [
            *("--state", self.workspace.folder / state),
            *("--clients", clients or f"ipc://{self.clients_socket}"),
            *("--workers", workers or f"ipc://{self.workers_socket}"),
        ]

    def worker_arguments(self, name, master=None, threads=1):
        return [
            *("--state", self.workspace.folder / name),
            *("--master", master or f"ipc://{self.workers_socket}"),
            *("--name", name),
            *("--threads", threads),
        ]

    def start_master(self):
        self.master = self.workspace.start(*self.master_arguments(), program="lloyd-master")
        self.master.wait_for("listening")

    def start_worker(self, name, threads=1):
        arguments = self.worker_arguments(name, threads=threads)
        self.workers[name] = self.workspace.start(*arguments, program="lloyd-worker")

    def wait_for_workers(self):
        for name in self.workers:
            self.master.wait_for(f"worker {name} joined")

    def stop(self):
        """A daemon that crashed or leaked during the test fails it here."""
        for daemon in [*self.workers.values(), self.master]:
            if daemon:
                assert daemon.status(signal.SIGTERM) == 0, daemon.log
