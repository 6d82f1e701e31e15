"""Puts a cluster on tcp://, behind CURVE."""

import shutil


class Keys:
    def __init__(self, cluster, clients_address, workers_address):
        self.cluster = cluster
        self.folder = cluster.workspace.folder
        for role in ("client", "worker"):
            self._list(role).mkdir()
        self.make("master")
        self.admit("client", self.make("operator"))
        cluster.clients_endpoint = f"tcp://{clients_address}"
        cluster.workers_endpoint = f"tcp://{workers_address}"
        cluster.option = self.client_options("operator")

    def make(self, name):
        self.cluster.workspace.output("keygen", name)
        return name

    def admit(self, role, name):
        shutil.copy(self.folder / f"{name}.pub", self._list(role))

    def revoke(self, role, name):
        (self._list(role) / f"{name}.pub").unlink()

    def options(self, name, master="master"):
        return ["--key", self.folder / f"{name}.key", "--master-key", self.folder / f"{master}.pub"]

    def client_options(self, name, master="master", endpoint=None):
        return ["--master", endpoint or self.cluster.clients_endpoint, *self.options(name, master)]

    def start_master(self):
        self.cluster.start_master(
            *("--key", self.folder / "master.key"),
            *("--client-keys", self._list("client")),
            *("--worker-keys", self._list("worker")),
        )

    def start_worker(self, name, within=None):
        self.admit("worker", self.make(name))
        self.cluster.start_worker(name, *self.options(name), within=within)

    def _list(self, role):
        return self.folder / f"{role}-keys"
