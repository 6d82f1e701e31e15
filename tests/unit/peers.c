#include "tests/unit/peers.h"

#include <netinet/in.h>
#include <stdio.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/clock.h"
#include "common/base/numbers.h"
#include "common/net/ends.h"

#define MOST_CHANNELS 8
#define MOST_KEPT 8
#define HANG_SECONDS 100
#define PATTERN_PERIOD 251

struct member {
    struct channel *channel;
    struct outcome kept[MOST_KEPT];
    size_t count;
};

void *peers_context;
struct gate *peers_gate;

static struct member members[MOST_CHANNELS];
static struct outcome latest;

static struct member *member_with(const struct channel *channel)
{
    size_t m = 0;
    while (m < MOST_CHANNELS - 1 && members[m].channel != channel)
        m++;
    ck_assert_ptr_eq(members[m].channel, channel);
    return &members[m];
}

struct channel *peers_open(struct channel_options options)
{
    struct error error = {0};
    options.gate = peers_gate;
    struct channel *channel = channel_open(peers_context, &options, &error);
    ck_assert_msg(channel, "%s", error.message);
    return member_with(NULL)->channel = channel;
}

void peers_close(struct channel *channel)
{
    struct member *member = member_with(channel);
    while (member->count)
        message_release(&member->kept[--member->count].message);
    channel_close(channel);
    member->channel = NULL;
}

static void set_up(void)
{
    peers_context = zmq_ctx_new();
    peers_gate = gate_open(peers_context, &(struct error){0});
}

static void tear_down(void)
{
    for (size_t m = 0; m < MOST_CHANNELS; m++)
        if (members[m].channel)
            peers_close(members[m].channel);
    message_release(&latest.message);
    gate_close(peers_gate);
    zmq_ctx_term(peers_context);
}

void peers_attach(TCase *tests)
{
    scratch_attach(tests);
    tcase_add_checked_fixture(tests, set_up, tear_down);
}

const char *peers_endpoint_at(const char *host)
{
    static char endpoint[64];
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert(bind(probe, (struct sockaddr *)&address, size) == 0 &&
              getsockname(probe, (struct sockaddr *)&address, &size) == 0);
    close(probe);
    snprintf(endpoint, sizeof endpoint, "tcp://%s:%u", host, ntohs(address.sin_port));
    return endpoint;
}

static void take_turn(struct member *member)
{
    struct outcome outcome = {0};
    channel_wait(member->channel, 1);
    outcome.result = channel_receive(member->channel, &outcome.message, &outcome.error);
    if (outcome.result == CHANNEL_EMPTY || outcome.result == CHANNEL_BUSY)
        return;
    ck_assert_uint_lt(member->count, MOST_KEPT);
    member->kept[member->count++] = outcome;
}

struct outcome peers_next(struct channel *channel)
{
    struct member *member = member_with(channel);
    const double deadline = clock_seconds() + HANG_SECONDS;
    while (!member->count && clock_seconds() < deadline)
        for (size_t m = 0; m < MOST_CHANNELS; m++)
            if (members[m].channel)
                take_turn(&members[m]);
    ck_assert_msg(member->count, "nothing came");
    message_release(&latest.message);
    latest = member->kept[0];
    memmove(member->kept, member->kept + 1, --member->count * sizeof latest);
    return latest;
}

static struct buffer *pattern(size_t size)
{
    struct buffer *body = buffer_new(size);
    for (size_t i = 0; i < MIN(size, PATTERN_PERIOD); i++)
        body->bytes[i] = (uint8_t)i;
    for (size_t filled = PATTERN_PERIOD; filled < size; filled *= 2)
        memcpy(body->bytes + filled, body->bytes, MIN(filled, size - filled));
    return body;
}

bool peers_send(struct channel *channel, uint64_t peer, const char *head, size_t size)
{
    struct message message = {
        .peer.id = peer, .head = buffer_copy(head, strlen(head) + 1), .body = pattern(size)};
    const bool sent = channel_send(channel, &message);
    message_release(&message);
    return sent;
}

struct message peers_expect(struct channel *channel, const char *head, size_t size)
{
    const struct outcome outcome = peers_next(channel);
    const struct buffer *body = outcome.message.body;
    ck_assert_msg(outcome.result == CHANNEL_MESSAGE, "no '%s': %s", head, outcome.error.message);
    ck_assert_str_eq((char *)outcome.message.head->bytes, head);
    ck_assert_uint_eq(body ? body->size : 0, size);
    struct buffer *expected = pattern(size);
    ck_assert(!body || memcmp(body->bytes, expected->bytes, size) == 0);
    buffer_release(expected);
    return (struct message){.peer = outcome.message.peer, .key = outcome.message.key};
}

void peers_expect_failure(struct channel *channel, enum channel_result result, const char *words)
{
    const struct outcome outcome = peers_next(channel);
    ASSERT_CONTAINS(outcome.error.message, words);
    ck_assert_int_eq(outcome.result, result);
    ck_assert_int_eq(outcome.error.kind, ERROR_UNREACHABLE);
}

void peers_expect_loss(struct channel *listener, uint64_t peer)
{
    const struct outcome outcome = peers_next(listener);
    ck_assert_int_eq(outcome.result, CHANNEL_LOST);
    ck_assert_uint_eq(outcome.message.peer.id, peer);
    ck_assert(!peers_send(listener, peer, "anyone there?", 0));
}

void peers_tick(struct channel *channel, unsigned count)
{
    while (count--)
        channel->end->on_tick(channel);
}
