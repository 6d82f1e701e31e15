/* Messages over a socket, and connections that end or outgrow their limits. */
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/net/link.h"
#include "common/net/sockets.h"
#include "common/wire/wire.h"
#include "tests/unit/peers.h"

#define LARGE (5 * WINDOW_BYTES + 5)
#define KIND(name) LLOYD__FRAME__KIND__##name

static const struct channel_options listening = {SOCKET, CHANNEL_CLIENT, .listens = true};
static const struct channel_options dialling = {SOCKET, .role = CHANNEL_CLIENT};

static struct channel *listener;

static void start_listening(void)
{
    listener = peers_open(listening);
}

/* Returns the peer that the listener knows it as. */
static uint64_t introduce(struct channel *client)
{
    ck_assert(peers_send(client, 0, "hello", 0));
    return peers_expect(listener, "hello", 0).peer.id;
}

/* --- A client written by hand, which can break the rules --- */

static void *raw_dial(const void *routing_id, size_t size)
{
    void *socket = zmq_socket(peers_context, ZMQ_DEALER);
    socket_set(socket, ZMQ_LINGER, 0);
    socket_set(socket, ZMQ_RCVHWM, 1);
    socket_set(socket, ZMQ_RECONNECT_IVL, 1000 * 1000);
    if (size)
        zmq_setsockopt(socket, ZMQ_ROUTING_ID, routing_id, size);
    ck_assert_int_eq(zmq_connect(socket, SOCKET), 0);
    return socket;
}

static Lloyd__Frame raw_frame(Lloyd__Frame__Kind kind, size_t size)
{
    Lloyd__Frame frame = LLOYD__FRAME__INIT;
    frame.version = LLOYD__PROTOCOL__PROTOCOL_CURRENT;
    frame.role = LLOYD__FRAME__ROLE__CLIENT;
    frame.head = (ProtobufCBinaryData){sizeof "raw", (uint8_t *)"raw"};
    frame.kind = kind;
    frame.size = size;
    return frame;
}

static void raw_send(void *socket, Lloyd__Frame frame)
{
    struct buffer *packed = wire_pack(&frame);
    ck_assert(zmq_send(socket, packed->bytes, packed->size, ZMQ_SNDMORE) >= 0 &&
              zmq_send(socket, "", 0, 0) == 0);
    buffer_release(packed);
}

static uint64_t raw_introduce(void *socket)
{
    raw_send(socket, raw_frame(KIND(WHOLE), 0));
    return peers_expect(listener, "raw", 0).peer.id;
}

/* Closes the socket. */
static void raw_expect_refusal(void *socket, const char *words)
{
    ck_assert_int_eq(peers_next(listener).result, CHANNEL_LOST);
    for (bool refused = false; !refused;) {
        struct arrival arrival;
        zmq_poll(&(zmq_pollitem_t){.socket = socket, .events = ZMQ_POLLIN}, 1, -1);
        ck_assert(arrival_receive(socket, false, &arrival));
        refused = arrival.frame->kind == KIND(REFUSAL);
        if (refused)
            ASSERT_CONTAINS(arrival.frame->reason, words);
        arrival_free(&arrival);
    }
    zmq_close(socket);
}

/* --- Messages --- */

START_TEST(a_small_message_overtakes_a_large_one_that_arrives_whole)
{
    struct channel *client = peers_open(dialling);
    ck_assert(peers_send(client, 0, "large", LARGE) && peers_send(client, 0, "small", 9));
    peers_expect(listener, "small", 9);
    peers_expect(listener, "large", LARGE);
}
END_TEST

START_TEST(a_long_head_arrives_whole)
{
    const size_t length = 3 * CHUNK_BYTES - 1 + (size_t)_i / 2, size = _i % 2 ? LARGE : 9;
    char *text = alloc_zeroed(length + 1, 1);
    for (size_t i = 0; i < length; i++)
        text[i] = (char)('a' + i % 23);
    struct channel *client = peers_open(dialling);
    ck_assert(peers_send(client, 0, text, size));
    peers_expect(listener, text, size);
    introduce(client);
    free(text);
}
END_TEST

START_TEST(what_a_peer_sent_comes_before_its_loss)
{
    struct channel *client = peers_open(dialling);
    const uint64_t peer = introduce(client);
    ck_assert(peers_send(client, 0, "goodbye", 0));
    peers_close(client);
    peers_expect(listener, "goodbye", 0);
    peers_expect_loss(listener, peer);
}
END_TEST

START_TEST(a_transfer_does_not_outlive_its_connection)
{
    struct channel *client = peers_open(dialling);
    introduce(client);
    ck_assert(peers_send(client, 0, "cut short", LARGE));
    peers_close(listener);
    peers_expect_failure(client, CHANNEL_LOST, "closed the connection");
    start_listening();
    ck_assert(peers_send(client, 0, "afresh", LARGE));
    peers_expect(listener, "afresh", LARGE);
}
END_TEST

START_TEST(an_abandoned_transfer_is_not_held_against_its_sender)
{
    struct channel *client = peers_open(dialling);
    const uint64_t peer = introduce(client);
    ck_assert(peers_send(client, 0, "abandoned", LARGE));
    channel_forget(client, 0);
    introduce(client);
    peers_tick(listener, 400);
    ck_assert(peers_send(client, 0, "next", LARGE));
    ck_assert_uint_eq(peers_expect(listener, "next", LARGE).peer.id, peer);
}
END_TEST

/* --- Diallers that get nowhere --- */

START_TEST(an_absent_master_is_reported)
{
    peers_close(listener);
    struct channel *client = peers_open(dialling);
    peers_tick(client, 4);
    peers_expect_failure(client, CHANNEL_LOST, "no master answers at " SOCKET);
}
END_TEST

START_TEST(silence_brings_a_new_connection)
{
    struct channel *client = peers_open(dialling);
    const uint64_t first = introduce(client);
    ck_assert(peers_send(listener, first, "welcome", 0));
    peers_expect(client, "welcome", 0);
    channel_attend(client);
    peers_tick(client, 10);
    peers_expect_failure(client, CHANNEL_LOST, "stopped answering");
    peers_expect_loss(listener, first);
    ck_assert_uint_ne(introduce(client), first);
}
END_TEST

START_TEST(the_wrong_socket_is_named)
{
    peers_close(listener);
    peers_open((struct channel_options){SOCKET, CHANNEL_WORKER, .listens = true});
    struct channel *client = peers_open(dialling);
    ck_assert(peers_send(client, 0, "hello", 0));
    peers_expect_failure(client, CHANNEL_REFUSED, "a client dialled the socket for workers");
}
END_TEST

START_TEST(a_head_that_is_too_large_is_not_sent)
{
    struct channel *client = peers_open(dialling);
    struct message message = {.head = buffer_new(MOST_HEAD_BYTES + 1)};
    ck_assert(!channel_send(client, &message));
    peers_expect_failure(client, CHANNEL_REFUSED, "a head of 129 MiB");
    message_release(&message);
}
END_TEST

/* --- Peers that are dropped --- */

START_TEST(a_bad_frame_is_refused)
{
    static const char *const reasons[] = {"another version", "--workers", "did not say",
                                          "the limit is", "unknown kind"};
    Lloyd__Frame frame = raw_frame(KIND(CHUNK), 1);
    frame.version += _i == 0;
    frame.role = _i == 1 ? LLOYD__FRAME__ROLE__WORKER : frame.role;
    frame.role = _i == 2 ? LLOYD__FRAME__ROLE__UNSET : frame.role;
    frame.size += _i == 3 ? WIRE_MAX_BYTES : 0;
    frame.kind += _i == 4 ? 70 : 0;
    void *socket = raw_dial(NULL, 0);
    raw_send(socket, frame);
    raw_expect_refusal(socket, reasons[_i]);
}
END_TEST

static Lloyd__Frame raw_preamble(void)
{
    static uint8_t piece[CHUNK_BYTES];
    Lloyd__Frame frame = raw_frame(KIND(PREAMBLE), 0);
    frame.head = (ProtobufCBinaryData){sizeof piece, piece};
    return frame;
}

START_TEST(a_head_that_is_too_large_is_refused)
{
    void *socket = raw_dial(NULL, 0);
    for (size_t sent = 0; sent <= MOST_HEAD_BYTES; sent += CHUNK_BYTES)
        raw_send(socket, raw_preamble());
    raw_expect_refusal(socket, "head of over 128 MiB");
}
END_TEST

START_TEST(a_peer_that_sends_faster_than_it_is_heard_must_wait)
{
    void *socket = raw_dial(NULL, 0);
    const uint64_t peer = raw_introduce(socket);
    socket_set(socket, ZMQ_SNDHWM, 1);
    zmq_pollitem_t room = {.socket = socket, .events = ZMQ_POLLOUT};
    size_t count = 0;
    for (; count < 100 && zmq_poll(&room, 1, 500) > 0; count++)
        raw_send(socket, raw_preamble());
    ck_assert_uint_lt(count, 32 + 8);
    ck_assert(peers_send(listener, peer, "still here", 0));
    zmq_close(socket);
}
END_TEST

START_TEST(a_routing_id_of_a_peers_own_is_refused)
{
    void *socket = raw_dial("alice", 5);
    raw_send(socket, raw_frame(KIND(WHOLE), 0));
    raw_expect_refusal(socket, "routing id");
}
END_TEST

START_TEST(a_routing_id_does_not_pass_on_its_holders_identity)
{
    static const uint8_t id[] = {0, 1, 2, 3, 4};
    void *socket = raw_dial(id, sizeof id);
    const uint64_t first = raw_introduce(socket);
    zmq_close(socket);
    peers_expect_loss(listener, first);
    /* libzmq ignores a newcomer until it has freed the id, which takes it a few turns. */
    for (int turn = 0; turn < 3; turn++)
        introduce(peers_open(dialling));

    socket = raw_dial(id, sizeof id);
    ck_assert_uint_ne(raw_introduce(socket), first);
    ck_assert(!peers_send(listener, first, "private", 0));
    zmq_close(socket);
}
END_TEST

START_TEST(a_body_that_never_ends_is_given_up)
{
    void *socket = raw_dial(NULL, 0);
    raw_send(socket, raw_frame(KIND(CHUNK), WIRE_MAX_BYTES));
    raw_introduce(socket);
    peers_tick(listener, 302);
    raw_expect_refusal(socket, "halfway");
}
END_TEST

START_TEST(a_head_that_never_ends_is_given_up)
{
    void *socket = raw_dial(NULL, 0);
    const uint64_t peer = raw_introduce(socket);
    raw_send(socket, raw_frame(KIND(PREAMBLE), 0));
    while (channel_receive(listener, &(struct message){0}, &(struct error){0}) == CHANNEL_EMPTY)
        channel_wait(listener, 10);
    peers_tick(listener, 250);
    ck_assert(peers_send(listener, peer, "patient", 0));
    peers_tick(listener, 52);
    raw_expect_refusal(socket, "halfway");
}
END_TEST

static const struct {
    enum channel_role role;
    size_t size, limit;
} queues[] = {
    {CHANNEL_CLIENT, CHUNK_BYTES, 256 * MIB},
    {CHANNEL_CLIENT, 64 * MIB, 4096 * MIB},
    {CHANNEL_WORKER, 64 * MIB, 32768 * MIB},
};

START_TEST(a_peer_that_reads_nothing_is_cut_off_and_its_queue_freed)
{
    const size_t size = queues[_i].size, limit = queues[_i].limit;
    peers_close(listener);
    listener = peers_open((struct channel_options){SOCKET, queues[_i].role, .listens = true});
    void *socket = raw_dial(NULL, 0);
    Lloyd__Frame hello = raw_frame(KIND(WHOLE), 0);
    hello.role = (Lloyd__Frame__Role)queues[_i].role;
    raw_send(socket, hello);
    struct message message = {.peer = peers_expect(listener, "raw", 0).peer,
                              .head = buffer_copy("", 1),
                              .body = buffer_new(size)};
    memset(message.body->bytes, 0, size);
    size_t count = 0;
    while (count < 2 * limit / size && channel_send(listener, &message))
        count++;
    ck_assert(count > limit / size - 4 && count < limit / size + 8);
    peers_expect_loss(listener, message.peer.id);
    while (message.body->references > 1) {
        channel_wait(listener, 10);
        ck_assert_int_le(channel_receive(listener, &(struct message){0}, &(struct error){0}),
                         CHANNEL_BUSY);
    }
    message_release(&message);
    zmq_close(socket);
}
END_TEST

void add_tests(TCase *tests)
{
    peers_attach(tests);
    tcase_add_checked_fixture(tests, start_listening, NULL);
    tcase_add_test(tests, a_small_message_overtakes_a_large_one_that_arrives_whole);
    tcase_add_loop_test(tests, a_long_head_arrives_whole, 0, 4);
    tcase_add_test(tests, what_a_peer_sent_comes_before_its_loss);
    tcase_add_test(tests, a_transfer_does_not_outlive_its_connection);
    tcase_add_test(tests, an_abandoned_transfer_is_not_held_against_its_sender);
    tcase_add_test(tests, an_absent_master_is_reported);
    tcase_add_test(tests, silence_brings_a_new_connection);
    tcase_add_test(tests, the_wrong_socket_is_named);
    tcase_add_test(tests, a_head_that_is_too_large_is_not_sent);
    tcase_add_loop_test(tests, a_bad_frame_is_refused, 0, 5);
    tcase_add_test(tests, a_head_that_is_too_large_is_refused);
    tcase_add_test(tests, a_peer_that_sends_faster_than_it_is_heard_must_wait);
    tcase_add_test(tests, a_routing_id_of_a_peers_own_is_refused);
    tcase_add_test(tests, a_routing_id_does_not_pass_on_its_holders_identity);
    tcase_add_test(tests, a_body_that_never_ends_is_given_up);
    tcase_add_test(tests, a_head_that_never_ends_is_given_up);
    tcase_add_loop_test(tests, a_peer_that_reads_nothing_is_cut_off_and_its_queue_freed, 0,
                        COUNT_OF(queues));
}
