"""The socket protocol, straight from the .proto files."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

import zmq
from google.protobuf import descriptor_pb2, message_factory

from driver import HANG_SECONDS

VERSION = 1
CHUNK_BYTES = 1 << 20
LENGTH_DELIMITED = 2  # the wire type


def compile_messages():
    folder = Path(__file__).parents[2] / "proto"
    words = ["protoc", f"-I{folder}", "--include_imports", "-o/dev/stdout", *folder.glob("*.proto")]
    files = subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout
    return message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(files).file)


MESSAGES = compile_messages()


def pack(message_type, **fields):
    return MESSAGES[f"lloyd.{message_type}"](**fields).SerializeToString()


def unpack(message_type, packed):
    return MESSAGES[f"lloyd.{message_type}"].FromString(packed)


def wrap(field, packed):
    """A message whose one field, named as Type.field, is this message. It stays packed."""
    message_type, name = field.split(".")
    number = MESSAGES[f"lloyd.{message_type}"].DESCRIPTOR.fields_by_name[name].number
    return varint(number << 3 | LENGTH_DELIMITED) + varint(len(packed)) + packed


def varint(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def frame(role, version=VERSION, **fields):
    return pack("Frame", role=role, version=version, **fields)


@contextmanager
def open_socket(kind):
    with zmq.Context() as context, context.socket(kind) as socket:
        socket.linger = 0
        socket.rcvtimeo = HANG_SECONDS * 1000
        yield socket


class RawClient:
    def __init__(self, socket, role):
        self.socket = socket
        self.role = role

    def send(self, head=b"", body=b"", **fields):
        while len(head) > CHUNK_BYTES:
            self.send(head[:CHUNK_BYTES], kind="PREAMBLE")
            head = head[CHUNK_BYTES:]
        fields = {"role": self.role, "head": head, "size": len(body)} | fields
        self.socket.send_multipart([frame(**fields), body])

    def next_frame(self):
        """Passes over acknowledgements, which also keep an idle connection alive."""
        while True:
            answer = unpack("Frame", self.socket.recv_multipart()[0])
            if answer.kind != answer.ACKNOWLEDGEMENT:
                return answer

    def receive(self):
        """The next answer, passing over all that comes in between."""
        while True:
            reply = unpack("ClientReply", self.next_frame().head)
            if reply.WhichOneof("kind") not in ("heartbeat", "progress"):
                return reply

    def ask(self, body=b"", **request):
        self.send(pack("ClientRequest", **request), body)
        return self.receive()


@contextmanager
def raw_client(endpoint, role="CLIENT"):
    with open_socket(zmq.DEALER) as socket:
        socket.connect(endpoint)
        yield RawClient(socket, role)
