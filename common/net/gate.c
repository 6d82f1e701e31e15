#include "common/net/gate.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "common/net/complaints.h"
#include "common/net/frames.h"
#include "common/net/sockets.h"

#define ZAP_ENDPOINT "inproc://zeromq.zap.01"
/* The header hides it among the drafts, but every build has it. */
#ifndef ZMQ_ZAP_ENFORCE_DOMAIN
#define ZMQ_ZAP_ENFORCE_DOMAIN 93
#endif

enum zap_request {
    ZAP_VERSION,
    ZAP_ID,
    ZAP_DOMAIN,
    ZAP_ADDRESS,
    ZAP_ROUTING_ID,
    ZAP_MECHANISM,
    ZAP_KEY,
    ZAP_PARTS
};

struct keyring {
    struct key *keys;
    size_t count, capacity;
};

struct gate {
    void *socket;
    /* By role: */
    char *folders[CHANNEL_WORKER + 1];
    struct keyring keyrings[CHANNEL_WORKER + 1];
    struct complaints complaints;
};

struct gate *gate_open(void *zmq_context, struct error *error)
{
    void *socket = zmq_socket(zmq_context, ZMQ_REP);
    if (!socket || zmq_bind(socket, ZAP_ENDPOINT) != 0) {
        error_set(error, ERROR_FAILED, "cannot check keys: %s", zmq_strerror(errno));
        zmq_close(socket);
        return NULL;
    }
    socket_set(socket, ZMQ_LINGER, 0);
    struct gate *gate = alloc_zeroed(1, sizeof *gate);
    gate->socket = socket;
    return gate;
}

void gate_close(struct gate *gate)
{
    if (!gate)
        return;
    zmq_close(gate->socket);
    for (size_t role = 0; role < COUNT_OF(gate->folders); role++) {
        free(gate->folders[role]);
        free(gate->keyrings[role].keys);
    }
    free(gate);
}

void *gate_socket(const struct gate *gate)
{
    return gate->socket;
}

/* --- The folders --- */

static void read_folder(struct gate *gate, enum channel_role role, struct keyring *keyring,
                        struct error *error)
{
    DIR *folder = opendir(gate->folders[role]);
    if (!folder) {
        key_error(gate->folders[role], errno, error);
        return;
    }
    for (const struct dirent *entry; !error->kind && (entry = readdir(folder));) {
        if (fnmatch("*.pub", entry->d_name, FNM_PERIOD) != 0)
            continue;
        char *path = alloc_printf("%s/%s", gate->folders[role], entry->d_name);
        keyring->keys = alloc_reserve(keyring->keys, &keyring->capacity, keyring->count + 1,
                                      sizeof *keyring->keys);
        struct error problem;
        if (key_read_public(path, &keyring->keys[keyring->count], &problem))
            keyring->count++;
        else if (problem.kind == ERROR_INPUT)
            complain(&gate->complaints, "ignoring a key: %s", problem.message);
        else
            *error = problem;
        free(path);
    }
    closedir(folder);
}

/* A folder that has gone admits nobody, but running short of descriptors revokes nothing. */
static bool load_keys(struct gate *gate, enum channel_role role, struct error *error)
{
    struct keyring fresh = {0};
    error->kind = ERROR_NONE;
    read_folder(gate, role, &fresh, error);
    if (error->kind == ERROR_FAILED) {
        free(fresh.keys);
    } else {
        free(gate->keyrings[role].keys);
        gate->keyrings[role] = fresh;
    }
    return !error->kind || error_prefix(error, "cannot read the %s keys", channel_role_name(role));
}

void gate_refresh(struct gate *gate, enum channel_role role)
{
    struct error error;
    if (gate->folders[role] && !load_keys(gate, role, &error))
        complain(&gate->complaints, "%s", error.message);
}

bool gate_admits(const struct gate *gate, enum channel_role role, const struct key *key)
{
    const struct keyring *keyring = &gate->keyrings[role];
    for (size_t i = 0; i < keyring->count; i++)
        if (strcmp(keyring->keys[i].text, key->text) == 0)
            return true;
    return false;
}

bool gate_guard(struct gate *gate, void *socket, const struct channel_options *options,
                struct error *error)
{
    const char *role = channel_role_name(options->role);
    struct key secret;
    if (!options->key || !options->peer_keys)
        return error_set(error, ERROR_INPUT,
                         "%s: tcp:// needs --key and --%s-keys; 'lloyd keygen' makes keys",
                         options->endpoint, role);
    gate->folders[options->role] = alloc_printf("%s", options->peer_keys);
    if (!key_read_secret(options->key, &secret, error) || !load_keys(gate, options->role, error))
        return false;
    socket_set(socket, ZMQ_CURVE_SERVER, true);
    socket_set_text(socket, ZMQ_CURVE_SECRETKEY, secret.text);
    /* Without both, a handshake that found no handler would admit anyone. */
    socket_set_text(socket, ZMQ_ZAP_DOMAIN, role);
    socket_set(socket, ZMQ_ZAP_ENFORCE_DOMAIN, true);
    return true;
}

/* --- Handshakes --- */

static bool part_is(const struct buffer *part, const char *text)
{
    return part->size == strlen(text) && memcmp(part->bytes, text, part->size) == 0;
}

static enum gate_verdict judge(struct gate *gate, struct buffer *const *request, struct key *key)
{
    if (!request[ZAP_KEY] || request[ZAP_KEY]->size != KEY_BYTES ||
        !part_is(request[ZAP_MECHANISM], "CURVE"))
        return GATE_UNKNOWN_KEY;
    zmq_z85_encode(key->text, request[ZAP_KEY]->bytes, KEY_BYTES);
    const bool is_worker = part_is(request[ZAP_DOMAIN], channel_role_name(CHANNEL_WORKER));
    const enum channel_role role = is_worker ? CHANNEL_WORKER : CHANNEL_CLIENT;
    const enum channel_role other = channel_other_role(role);
    gate_refresh(gate, role);
    if (gate_admits(gate, role, key))
        return GATE_ADMITTED;
    complain(&gate->complaints, "refused a %s at %.*s: its key %s is not in %s",
             channel_role_name(role), (int)request[ZAP_ADDRESS]->size, request[ZAP_ADDRESS]->bytes,
             key->text, gate->folders[role]);
    gate_refresh(gate, other);
    return gate_admits(gate, other, key) ? GATE_OTHER_ROLE : GATE_UNKNOWN_KEY;
}

static void send_part(struct gate *gate, const void *bytes, size_t size, int flags)
{
    TEMP_FAILURE_RETRY(zmq_send(gate->socket, bytes, size, flags | ZMQ_DONTWAIT));
}

void gate_answer(struct gate *gate)
{
    struct buffer *request[ZAP_PARTS];
    while (parts_receive(gate->socket, request, ZAP_PARTS)) {
        struct key key = {""};
        char status[sizeof "200"];
        snprintf(status, sizeof status, "%d", judge(gate, request, &key));
        send_part(gate, request[ZAP_VERSION]->bytes, request[ZAP_VERSION]->size, ZMQ_SNDMORE);
        send_part(gate, request[ZAP_ID]->bytes, request[ZAP_ID]->size, ZMQ_SNDMORE);
        send_part(gate, status, strlen(status), ZMQ_SNDMORE);
        send_part(gate, "", 0, ZMQ_SNDMORE);                      /* the status's text */
        send_part(gate, key.text, strlen(key.text), ZMQ_SNDMORE); /* the User-Id */
        send_part(gate, "", 0, 0);                                /* metadata */
        parts_release(request, ZAP_PARTS);
    }
}
