"""A relay between a master and its workers that can hold an order back.

A fault then strikes at exactly the chosen step, however fast the job or slow the machine.
"""

import queue
import socket
import threading
from contextlib import contextmanager, suppress

from driver import HANG_SECONDS
from protocol import unpack

# From ZeroMQ's wire protocol, ZMTP 3.
GREETING_BYTES = 64
MORE, LONG, COMMAND = 1, 2, 4


def messages(stream):
    """Yields each ZeroMQ message as it came, and as parts."""
    raw, parts = b"", []
    while flags := stream.read(1):
        size = stream.read(8 if flags[0] & LONG else 1)
        part = stream.read(int.from_bytes(size, "big"))
        if len(part) < int.from_bytes(size, "big"):
            return
        raw += flags + size + part
        parts += [] if flags[0] & COMMAND else [part]
        if not flags[0] & MORE:
            yield raw, parts
            raw, parts = b"", []


def name_of_order(head, body):
    """A step's name in StepInput, or another order's in MasterMessage."""
    kind = unpack("MasterMessage", unpack("Frame", head).head).WhichOneof("kind")
    return unpack("StepInput", body).WhichOneof("step") if kind == "step_request" else kind


def in_background(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


class Gate:
    def __init__(self, master_socket):
        self._master_socket = master_socket
        self._listeners = []
        self._lock = threading.Lock()
        self._orders = []
        self._caught = queue.Queue()
        self.passed = []  # the names of all orders so far

    def endpoint_for(self, worker):
        path = self._master_socket.with_name(f"{worker}.sock")
        self._listeners.append(socket.create_server(str(path), family=socket.AF_UNIX))
        in_background(self._accept, self._listeners[-1], worker)
        return f"ipc://{path}"

    def expect(self, *orders):
        """Lets these pass in turn, but holds the last."""
        with self._lock:
            self._orders = list(orders)

    @contextmanager
    def held(self):
        """Waits for the expected order, and gives the name of the worker that it is for."""
        worker, release = self._caught.get(timeout=HANG_SECONDS)
        try:
            yield worker
        finally:
            release.set()

    def close(self):
        for listener in self._listeners:
            listener.shutdown(socket.SHUT_RDWR)
            listener.close()

    def _accept(self, listener, worker):
        with suppress(OSError):
            while True:
                in_background(self._relay, listener.accept()[0], worker)

    def _relay(self, to_worker, worker):
        with to_worker, socket.socket(socket.AF_UNIX) as to_master, suppress(OSError):
            to_master.connect(str(self._master_socket))
            in_background(self._pass_reports, to_worker, to_master)
            try:
                self._pass_orders(to_master, to_worker, worker)
            finally:
                to_worker.shutdown(socket.SHUT_RDWR)

    def _pass_reports(self, to_worker, to_master):
        with suppress(OSError):
            while chunk := to_worker.recv(1 << 16):
                to_master.sendall(chunk)
        with suppress(OSError):
            to_master.shutdown(socket.SHUT_RDWR)

    def _pass_orders(self, to_master, to_worker, worker):
        with to_master.makefile("rb") as stream:
            for _ in range(GREETING_BYTES):  # each side waits for part of the other's
                to_worker.sendall(stream.read(1))
            for raw, parts in messages(stream):
                if parts and self._catches(name_of_order(*parts)):
                    release = threading.Event()
                    self._caught.put((worker, release))
                    release.wait(HANG_SECONDS)
                to_worker.sendall(raw)

    def _catches(self, order):
        with self._lock:
            self.passed.append(order)
            if self._orders[:1] != [order]:
                return False
            del self._orders[0]
            return not self._orders
