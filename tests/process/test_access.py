"""Who gets in over tcp://, and what the others are told."""

import shutil
import socket
import stat

import pytest

from driver import HANG_SECONDS
from keys import Keys
from samples import ROWS

REFUSED = "refused.*key"


@pytest.fixture
def keys(daemons):
    """A master on the loopback address, with the worker ash."""
    keys = Keys(daemons, daemons.reserve_address(), daemons.reserve_address())
    keys.start_master()
    keys.start_worker("ash")
    daemons.wait_for_workers()
    return keys


def assert_client_refused(lloyd, options, words=(REFUSED,)):
    lloyd.assert_refused("status", *options, status=3, words=words)


def assert_worker_refused(cluster, options, pattern=REFUSED, **settings):
    cluster.start_worker("stranger", *options, **settings).wait_for(pattern)
    assert "stranger" not in cluster.worker_states()


def test_keygen_keeps_the_secret_private_and_overwrites_nothing(lloyd):
    lloyd.output("keygen", "ash")
    assert sorted(lloyd.files()) == ["ash.key", "ash.pub"]
    assert stat.filemode((lloyd.folder / "ash.key").stat().st_mode) == "-rw-------"
    lloyd.assert_refused("keygen", "ash", words=["ash.key"])


def test_listed_keys_can_work(daemons, keys):
    clean = daemons.add_with_clean_fit("rows", ROWS)
    assert daemons.fit("rows").bytes() == clean


def test_a_clients_key_counts_while_it_is_listed(lloyd, keys):
    options = keys.client_options(keys.make("guest"))
    assert_client_refused(lloyd, options)
    keys.admit("client", "guest")
    assert "ash" in lloyd.output("status", *options)
    keys.revoke("client", "guest")
    assert_client_refused(lloyd, options)


def test_a_workers_key_counts_while_it_is_listed(daemons, keys):
    assert_worker_refused(daemons, keys.options(keys.make("stranger")))
    keys.admit("worker", "stranger")
    daemons.wait_for_worker("stranger", "ready")
    keys.revoke("worker", "stranger")
    daemons.wait_for_worker("stranger", "lost")


def test_revoking_a_key_ends_its_clients_connection(lloyd, daemons, keys):
    daemons.add("rows", ROWS)
    daemons.stop_worker("ash")
    job = daemons.submit("@rows", "-k", 2)
    keys.admit("client", keys.make("guest"))
    follower = lloyd.start("job", "wait", job, *keys.client_options("guest"))
    follower.wait_for("shard")
    keys.revoke("client", "guest")
    assert follower.status() == 3, follower.log


def test_an_empty_list_admits_nobody(lloyd, daemons, keys):
    keys.revoke("client", "operator")
    assert_client_refused(lloyd, daemons.option)


def test_a_client_cannot_act_as_a_worker(lloyd, daemons, keys):
    assert_worker_refused(daemons, keys.options("operator"))
    assert_client_refused(lloyd, keys.client_options("operator", endpoint=daemons.workers_endpoint))


def test_a_worker_cannot_act_as_a_client(lloyd, keys):
    assert_client_refused(lloyd, keys.client_options("ash"))


def test_a_copy_of_a_workers_state_is_no_use_with_another_key(daemons, keys):
    daemons.add("rows", ROWS)
    daemons.stop_worker("ash")
    shutil.copytree(daemons.state("ash"), daemons.state("copy"))
    keys.start_worker("copy")
    daemons.workers["copy"].wait_for("ash joined with another key")
    assert daemons.worker_states() == {"ash": "lost"}
    daemons.restart_worker("ash")
    daemons.wait_for_worker("ash", "ready")


def test_a_wrong_master_key_is_named(lloyd, daemons, keys):
    other = keys.make("other")
    assert_client_refused(lloyd, keys.client_options("operator", other), ["--master-key"])
    assert_worker_refused(daemons, keys.options("ash", other), "--master-key")


def test_a_damaged_key_file_is_named(lloyd, keys):
    (keys.folder / "operator.key").write_text("not a key\n")
    lloyd.assert_refused("status", *keys.client_options("operator"), words=["operator.key"])


def test_a_connection_that_never_shakes_hands_is_closed(daemons, keys):
    host, port = daemons.clients_endpoint.removeprefix("tcp://").split(":")
    with (
        socket.create_connection((host, port), HANG_SECONDS) as idle,
        idle.makefile("rb") as stream,
    ):
        assert daemons.worker_states() == {"ash": "ready"}
        assert stream.read().startswith(b"\xff")  # ZeroMQ's greeting, and then the end
