/* Keys, addresses, and who gets in over tcp://. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/numbers.h"
#include "tests/unit/peers.h"

static struct error error;

static void make_keys(void)
{
    ck_assert(mkdir("clients", 0700) == 0 && mkdir("workers", 0700) == 0);
    ck_assert(keys_generate("master", &error) && keys_generate("clients/ann", &error) &&
              keys_generate("workers/ash", &error) && keys_generate("guest", &error));
}

static struct channel_options listening(const char *endpoint, enum channel_role role)
{
    return (struct channel_options){endpoint, role, "master.key", .listens = true,
                                    .peer_keys = role == CHANNEL_CLIENT ? "clients" : "workers"};
}

static struct channel *greet(const char *endpoint, const char *key, const char *master_key)
{
    struct channel *client = peers_open((struct channel_options){
        .endpoint = endpoint, .role = CHANNEL_CLIENT, .key = key, .master_key = master_key});
    ck_assert(peers_send(client, 0, "hello", 0));
    return client;
}

static void assert_not_opened(struct channel_options options, enum error_kind kind,
                              const char *words)
{
    options.gate = peers_gate;
    ck_assert_ptr_null(channel_open(peers_context, &options, &error));
    ASSERT_CONTAINS(error.message, words);
    ck_assert_int_eq(error.kind, kind);
}

START_TEST(a_pair_is_written_whole_and_overwrites_nothing)
{
    struct stat status;
    ck_assert(stat("guest.key", &status) == 0 && (status.st_mode & 0777) == 0600);
    ck_assert(!keys_generate("guest", &error));
    ASSERT_CONTAINS(error.message, "guest.key: it exists");

    scratch_write_text("half.pub", "mine");
    ck_assert(!keys_generate("half", &error));
    ck_assert_str_eq(scratch_contents("half.pub", NULL), "mine");
    ck_assert_int_ne(access("half.key", F_OK), 0);
}
END_TEST

START_TEST(a_key_file_of_the_wrong_sort_is_refused)
{
    struct key key;
    ck_assert(!key_read_secret("guest.pub", &key, &error));
    ASSERT_CONTAINS(error.message, "is a public key");
    ck_assert(!key_read_public("guest.key", &key, &error));
    ASSERT_CONTAINS(error.message, "is a secret key");
    scratch_write_text("short.pub", "lloyd-public-key abcde\n");
    ck_assert(!key_read_public("short.pub", &key, &error));
    ASSERT_CONTAINS(error.message, "not a key");
    ck_assert(chmod("guest.key", 0640) == 0 && !key_read_secret("guest.key", &key, &error));
    ASSERT_CONTAINS(error.message, "chmod 600 guest.key");
}
END_TEST

START_TEST(a_credential_may_show_a_permission_for_its_group)
{
    struct key key;
    ck_assert(chmod("guest.key", 0440) == 0 && setenv("CREDENTIALS_DIRECTORY", ".", true) == 0);
    ck_assert(key_read_secret("./guest.key", &key, &error));
    ck_assert(!key_read_secret("././guest.key", &key, &error));
    ck_assert(chmod("guest.key", 0444) == 0 && !key_read_secret("./guest.key", &key, &error));
}
END_TEST

static const struct {
    const char *endpoint, *words;
} bad_endpoints[] = {
    {"tcp://127.0.0.1:70000", "1 to 65535"}, {"tcp://127.0.0.1:80x", "1 to 65535"},
    {"tcp://127.0.0.1:0", "1 to 65535"},     {"tcp://127.0.0.1:", "1 to 65535"},
    {"tcp://127.0.0.1", "HOST:PORT"},        {"tcp://::1:80", "HOST:PORT"},
    {"udp://127.0.0.1:80", "ipc://PATH"},    {"ipc://@name", "abstract"},
};

START_TEST(a_bad_endpoint_is_refused)
{
    assert_not_opened(listening(bad_endpoints[_i].endpoint, CHANNEL_CLIENT), ERROR_INPUT,
                      bad_endpoints[_i].words);
}
END_TEST

START_TEST(tcp_needs_keys_at_both_ends)
{
    struct channel_options options = {peers_endpoint_at("127.0.0.1"), .role = CHANNEL_WORKER};
    assert_not_opened(options, ERROR_UNREACHABLE, "--key and --master-key");
    options.listens = true;
    assert_not_opened(options, ERROR_INPUT, "--key and --worker-keys");
    options.key = "master.key";
    options.peer_keys = "nowhere";
    assert_not_opened(options, ERROR_INPUT, "nowhere");
}
END_TEST

START_TEST(a_key_counts_for_as_long_as_it_is_listed)
{
    const char *endpoint = peers_endpoint_at("localhost");
    struct channel *listener = peers_open(listening(endpoint, CHANNEL_CLIENT));
    struct channel *guest = greet(endpoint, "guest.key", "master.pub");
    peers_expect_failure(guest, CHANNEL_REFUSED, "--client-keys");

    struct key key;
    ck_assert(key_read_public("guest.pub", &key, &error));
    ck_assert_int_eq(link("guest.pub", "clients/guest.pub"), 0);
    ck_assert(peers_send(guest, 0, "again", 3 * MIB));
    const struct message admitted = peers_expect(listener, "again", 3 * MIB);
    ck_assert_uint_eq(admitted.key, key_digest(&key));
    struct channel *ann = greet(endpoint, "clients/ann.key", "master.pub");
    const struct message other = peers_expect(listener, "hello", 0);
    ck_assert_uint_ne(other.key, admitted.key);

    ck_assert_int_eq(unlink("clients/guest.pub"), 0);
    peers_expect_loss(listener, admitted.peer.id);
    peers_expect_failure(guest, CHANNEL_REFUSED, "its key was revoked");
    ck_assert(peers_send(listener, other.peer.id, "still here", 0));
    peers_expect(ann, "still here", 0);
}
END_TEST

START_TEST(a_key_is_good_for_one_socket)
{
    peers_open(listening(peers_endpoint_at("127.0.0.1"), CHANNEL_CLIENT));
    const char *workers = peers_endpoint_at("127.0.0.1");
    peers_open(listening(workers, CHANNEL_WORKER));
    peers_expect_failure(greet(workers, "clients/ann.key", "master.pub"), CHANNEL_REFUSED,
                         "this is the socket for workers");
}
END_TEST

START_TEST(a_wrong_master_key_is_named)
{
    const char *endpoint = peers_endpoint_at("127.0.0.1");
    peers_open(listening(endpoint, CHANNEL_CLIENT));
    peers_expect_failure(greet(endpoint, "clients/ann.key", "guest.pub"), CHANNEL_REFUSED,
                         "--master-key");
}
END_TEST

void add_tests(TCase *tests)
{
    peers_attach(tests);
    tcase_add_checked_fixture(tests, make_keys, NULL);
    tcase_add_test(tests, a_pair_is_written_whole_and_overwrites_nothing);
    tcase_add_test(tests, a_key_file_of_the_wrong_sort_is_refused);
    tcase_add_test(tests, a_credential_may_show_a_permission_for_its_group);
    tcase_add_loop_test(tests, a_bad_endpoint_is_refused, 0, COUNT_OF(bad_endpoints));
    tcase_add_test(tests, tcp_needs_keys_at_both_ends);
    tcase_add_test(tests, a_key_counts_for_as_long_as_it_is_listed);
    tcase_add_test(tests, a_key_is_good_for_one_socket);
    tcase_add_test(tests, a_wrong_master_key_is_named);
}
