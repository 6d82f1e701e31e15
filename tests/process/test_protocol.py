"""Peers that dial the wrong socket, speak another version or send nonsense fail alone."""

import threading
from contextlib import contextmanager
from functools import partial

import pytest
import zmq

from protocol import (
    CHUNK_BYTES,
    MESSAGES,
    VERSION,
    frame,
    open_socket,
    pack,
    raw_client,
    wrap,
)
from samples import ROWS

MOST_PART_BYTES = CHUNK_BYTES + 1024
GARBAGE = b"\xff" * 50
BAD_FRAMES = [
    {"version": VERSION + 1},
    {"role": "UNSET"},
    {"kind": 77},
    {"kind": "CHUNK", "size": 2**63},
]
ODD_FRAMES = [
    {"head": GARBAGE},
    {"kind": "ACKNOWLEDGEMENT", "size": 2**64 - 1},
    {"kind": "ABANDONMENT"},
    {"kind": "PREAMBLE"},
    {"kind": "CHUNK", "size": 10},
    {"kind": "CHUNK", "size": 100, "offset": 2**64 - 10},
]


@pytest.fixture(params=["client", "worker"])
def dial(request, cluster):
    """Connects to one of the master's sockets. The cluster must be unharmed afterwards."""
    clean = cluster.add_with_clean_fit("rows", ROWS)
    yield partial(raw_client, getattr(cluster, f"{request.param}s_endpoint"), request.param.upper())
    assert cluster.fit("rows").bytes() == clean
    assert "was lost" not in cluster.master.log


def assert_dropped(client):
    answer = client.next_frame()
    assert (answer.kind, answer.version) == (answer.REFUSAL, VERSION)
    assert answer.reason


def test_a_client_on_the_workers_socket_is_told(lloyd, cluster):
    options = ["--master", cluster.workers_endpoint]
    lloyd.assert_refused("status", *options, status=3, words=["workers.sock", "for workers"])


def test_a_worker_on_the_clients_socket_is_told(cluster):
    cluster.start_worker("astray", master=cluster.clients_endpoint).wait_for("for clients")
    assert "astray" not in cluster.worker_states()


@contextmanager
def master_of_a_later_version(endpoint):
    finished = threading.Event()

    def answer(socket):
        while not finished.is_set():
            if socket.poll(50):
                peer = socket.recv_multipart()[0]
                socket.send_multipart([peer, frame("MASTER", VERSION + 1), b""])

    with open_socket(zmq.ROUTER) as socket:
        socket.bind(endpoint)
        thread = threading.Thread(target=answer, args=[socket])
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()


def test_a_client_says_that_the_master_has_another_version(daemons):
    with master_of_a_later_version(daemons.clients_endpoint):
        daemons.assert_refuses("status", status=3, words=["version"])


def test_a_worker_says_that_the_master_has_another_version(daemons):
    with master_of_a_later_version(daemons.workers_endpoint):
        daemons.start_worker("ash").wait_for("version")


def test_bad_frames_get_a_refusal(dial):
    for fields in BAD_FRAMES:
        with dial() as client:
            client.send(body=GARBAGE, **fields)
            assert_dropped(client)
    for parts in ([b""], [GARBAGE, b""], [b""] * 4):
        with dial() as client:
            client.socket.send_multipart(parts)
            assert_dropped(client)


def test_odd_frames_do_no_harm(dial):
    for fields in ODD_FRAMES:
        with dial() as client:
            client.send(body=GARBAGE, **fields)
            client.send(GARBAGE)  # so that some answer is due
            assert client.next_frame().version == VERSION


def test_an_oversized_message_ends_its_connection(dial):
    with dial() as client, client.socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as closings:
        client.send(body=bytes(MOST_PART_BYTES + 1))
        assert closings.poll(client.socket.rcvtimeo)


def test_no_message_can_contain_its_own_type():
    def descend(path):
        for field in path[-1].fields:
            assert field.message_type not in path, field.full_name
            if field.message_type:
                descend([*path, field.message_type])

    assert "lloyd.ClientRequest" in MESSAGES
    for message in MESSAGES.values():
        descend([message.DESCRIPTOR])


def test_bad_requests_get_a_failure(cluster):
    empty_sources = pack("Schema", sources=[{}]) * 3_000_000
    swelling = wrap("ClientRequest.create_dataset", wrap("CreateDataset.schema", empty_sources))
    with raw_client(cluster.clients_endpoint) as client:
        for head, words in ((GARBAGE, "malformed"), (b"", "not know"), (swelling, "malformed")):
            client.send(head)
            assert words in client.receive().failure.message
        assert "needs a fit" in client.ask(submit={}).failure.message
        assert len(client.ask(status={}).status.workers) == 3


@pytest.mark.parametrize(
    ("first_row", "body"),
    [
        (0, GARBAGE),
        (0, pack("Table", shape={"rows": 2, "columns": 3}, values=bytes(5))),
        (9, pack("Table", shape={"rows": 2, "columns": 3}, values=bytes(24))),
    ],
    ids=["no table", "too few values", "outside the dataset"],
)
def test_bad_rows_end_their_upload(cluster, first_row, body):
    with raw_client(cluster.clients_endpoint) as client:
        created = client.ask(create_dataset={"name": "rows", "shape": {"rows": 2, "columns": 3}})
        rows = {"dataset": created.dataset_created.dataset, "first_row": first_row, "rows": 2}
        assert client.ask(body, append_rows=rows).failure.message
    assert cluster.ask("dataset", "list")["datasets"] == []
    cluster.wait_for_no_shards()


def test_a_failure_is_utf8_whatever_it_quotes(cluster):
    with raw_client(cluster.clients_endpoint) as client:
        refusal = client.ask(
            attach_dataset={"name": "rows", "paths": ["/é/".encode() + b"caf\xe9"]}
        )
        assert "/é/caf?" in refusal.failure.message
        for padding in ("", "x"):  # one of which cuts a character in two
            refusal = client.ask(show_dataset={"name": padding + "é" * 1000})
            assert "no dataset" in refusal.failure.message
