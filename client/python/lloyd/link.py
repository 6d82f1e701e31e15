"""One connection to a master, with the framing of frame.proto. Once lost, it stays so."""

from collections import deque
from contextlib import suppress

import zmq
from google.protobuf.message import DecodeError
from zmq.utils.monitor import parse_monitor_message

from . import messages
from .address import Address
from .errors import InputError, UnreachableError
from .messages import Frame, Message
from .tables import Body

CHUNK_BYTES = 1 << 20
WINDOW_BYTES = 8 * CHUNK_BYTES
MOST_BODY_BYTES = (1 << 31) - 1
TICK_MILLISECONDS = 1000  # silence is counted in these, so time spent suspended is none of it
TICKS_TO_CONNECT = 4
TICKS_OF_SILENCE = 10
HANG_UPS_FOR_A_WRONG_KEY = 3  # one could be a master that was just then stopping
EVENTS = (
    zmq.EVENT_HANDSHAKE_SUCCEEDED
    | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
    | zmq.EVENT_HANDSHAKE_FAILED_AUTH
    | zmq.EVENT_DISCONNECTED
)


class LostError(UnreachableError):
    """Unlike a refusal, this may be a master that is restarting."""


class Link:
    def __init__(self, address: Address) -> None:
        self._endpoint = address.endpoint
        self._connected = False
        self._hang_ups = 0
        self._unacknowledged = 0
        self._preamble = b""
        self._head = b""
        self._body = bytearray()
        self._arrived: deque[tuple[Message, bytes]] = deque()
        # A context of its own, so that nothing outlives the link or is shared across a fork.
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        try:
            self._socket = self._context.socket(zmq.DEALER)
            self._socket.set(zmq.MAXMSGSIZE, CHUNK_BYTES + 1024)
            self._socket.set(zmq.SNDHWM, 0)  # the window bounds it, in bytes
            address.secure(self._socket)
            self._monitor = self._socket.get_monitor_socket(EVENTS)
            self._socket.connect(address.endpoint)
        except BaseException as error:
            self.close()
            if isinstance(error, zmq.ZMQError):
                raise InputError(f"{address.endpoint}: {error}") from None
            raise

    def close(self) -> None:
        with suppress(AttributeError, zmq.ZMQError):
            self._socket.disable_monitor()
        self._context.destroy(linger=0)

    # --- Sending ---

    def send(self, request: Message, body: Body) -> None:
        head, size = request.SerializeToString(), sum(map(len, body))
        if size > MOST_BODY_BYTES:
            raise InputError(f"a table of {size} bytes is too large to send: the limit is 2 GiB")
        while len(head) > CHUNK_BYTES:
            self._send_frame(Frame.PREAMBLE, head=head[:CHUNK_BYTES])
            head = head[CHUNK_BYTES:]
        if size <= CHUNK_BYTES:
            self._send_frame(Frame.WHOLE, b"".join(body), head=head, size=size)
            return
        offset = 0
        for piece in body:
            for first in range(0, len(piece), CHUNK_BYTES):
                chunk = piece[first : first + CHUNK_BYTES]
                while self._unacknowledged + len(chunk) > WINDOW_BYTES:
                    self._take_frame()
                self._send_frame(Frame.CHUNK, chunk, head=head, size=size, offset=offset)
                self._unacknowledged += len(chunk)
                head, offset = b"", offset + len(chunk)

    def _send_frame(self, kind: int, chunk: bytes | memoryview = b"", **fields: object) -> None:
        frame = Frame(version=messages.VERSION, role=Frame.CLIENT, kind=kind, **fields)
        with suppress(zmq.Again):  # receiving will say why
            self._socket.send_multipart([frame.SerializeToString(), chunk], zmq.DONTWAIT)

    # --- Receiving ---

    def receive(self) -> tuple[Message, bytes]:
        """The next ClientReply, and its body."""
        while not self._arrived:
            self._take_frame()
        return self._arrived.popleft()

    def _take_frame(self) -> None:
        frame, chunk = self._next_frame()
        if frame.kind == Frame.ACKNOWLEDGEMENT:
            self._unacknowledged -= frame.size
        elif frame.kind == Frame.PREAMBLE:
            self._preamble += frame.head
        elif frame.kind == Frame.ABANDONMENT:
            self._body = bytearray()
        else:
            head, self._preamble = self._preamble + frame.head, b""
            if frame.kind == Frame.WHOLE:
                self._arrived.append((messages.ClientReply.FromString(head), chunk))
            else:
                self._take_chunk(frame, head, chunk)

    def _take_chunk(self, frame: Message, head: bytes, chunk: bytes) -> None:
        self._send_frame(Frame.ACKNOWLEDGEMENT, size=len(chunk))
        if frame.offset == 0:
            self._head, self._body = head, bytearray()
        self._body += chunk
        if len(self._body) == frame.size:
            self._arrived.append((messages.ClientReply.FromString(self._head), bytes(self._body)))
            self._body = bytearray()

    def _next_frame(self) -> tuple[Message, bytes]:
        self._await_input()
        try:
            packed, chunk = self._socket.recv_multipart()
            frame = Frame.FromString(packed)
        except (ValueError, DecodeError):
            raise self._not_a_master() from None
        if frame.role != Frame.MASTER:
            raise self._not_a_master()
        if frame.version != messages.VERSION:
            raise UnreachableError(
                f"the master at {self._endpoint} speaks version {frame.version} of the protocol, "
                f"and this package {messages.VERSION}"
            )
        if frame.kind == Frame.REFUSAL:
            raise UnreachableError(f"the master at {self._endpoint} refused this: {frame.reason}")
        return frame, chunk

    def _await_input(self) -> None:
        """Input comes before events, since a refusal explains the hang-up that follows it."""
        poller = zmq.Poller()
        poller.register(self._socket, zmq.POLLIN)
        poller.register(self._monitor, zmq.POLLIN)
        ticks = 0
        while not self._socket.poll(0):
            if self._monitor.poll(0):
                self._take_event(parse_monitor_message(self._monitor.recv_multipart())["event"])
            elif not poller.poll(TICK_MILLISECONDS):
                ticks += 1
            if not self._connected and ticks == TICKS_TO_CONNECT:
                raise LostError(f"no master answers at {self._endpoint}")
            if ticks == TICKS_OF_SILENCE:
                raise LostError(f"the master at {self._endpoint} stopped answering")

    def _take_event(self, event: int) -> None:
        if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
            self._connected = True
        elif event == zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL:
            raise self._not_a_master()
        elif event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            raise UnreachableError(
                f"the master at {self._endpoint} refused this key: its .pub file must be in the "
                "master's --client-keys, and this the socket for clients"
            )
        elif self._connected:
            raise LostError(f"the master at {self._endpoint} closed the connection")
        else:
            self._hang_ups += 1
            if self._hang_ups == HANG_UPS_FOR_A_WRONG_KEY:
                raise LostError(
                    f"{self._endpoint} hangs up during the handshake: check that a master listens "
                    "there, and that master_key is its public key"
                )

    def _not_a_master(self) -> UnreachableError:
        return UnreachableError(f"what answers at {self._endpoint} is not a master")
