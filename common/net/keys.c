#include "common/net/keys.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zmq.h>

#include "common/base/alloc.h"

/* The two halves of a pair look alike, so each file says which it has. */
#define SECRET_LABEL "lloyd-secret-key"
#define PUBLIC_LABEL "lloyd-public-key"
#define MOST_FILE_BYTES 128

static bool write_key(const char *path, mode_t mode, const char *label, const struct key *key,
                      struct error *error)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0)
        return error_set(error, ERROR_INPUT, "%s: %s", path,
                         errno == EEXIST ? "it exists, and a key is never overwritten"
                                         : strerror(errno));
    const bool written = dprintf(file, "%s %s\n", label, key->text) > 0 && fsync(file) == 0;
    if (!written) {
        error_set(error, ERROR_FAILED, "%s: %s", path, strerror(errno));
        unlink(path);
    }
    close(file);
    return written;
}

bool keys_generate(const char *name, struct error *error)
{
    struct key public, secret;
    if (zmq_curve_keypair(public.text, secret.text) != 0)
        return error_set(error, ERROR_FAILED, "cannot make a key: %s", zmq_strerror(errno));
    char *secret_path = alloc_printf("%s.key", name), *public_path = alloc_printf("%s.pub", name);
    bool written = write_key(secret_path, 0600, SECRET_LABEL, &secret, error);
    if (written && !write_key(public_path, 0644, PUBLIC_LABEL, &public, error)) {
        unlink(secret_path);
        written = false;
    }
    free(secret_path);
    free(public_path);
    return written;
}

bool key_error(const char *path, int failure, struct error *error)
{
    const bool passing = failure == EMFILE || failure == ENFILE || failure == ENOMEM;
    return error_set(error, passing ? ERROR_FAILED : ERROR_INPUT, "%s: %s", path,
                     strerror(failure));
}

static bool parse_key(const char *text, const char *label, struct key *key)
{
    char found[sizeof SECRET_LABEL], extra;
    uint8_t bytes[KEY_BYTES];
    return sscanf(text, "%16s %40s %c", found, key->text, &extra) == 2 &&
           strcmp(found, label) == 0 && strlen(key->text) == KEY_CHARACTERS &&
           zmq_z85_decode(bytes, key->text);
}

/* systemd may lend one to its service by an ACL, which shows as a permission for the group. */
static bool is_credential(const char *path)
{
    const char *folder = getenv("CREDENTIALS_DIRECTORY");
    return folder && *folder && strncmp(path, folder, strlen(folder)) == 0 &&
           strrchr(path, '/') == path + strlen(folder);
}

static bool read_key(const char *path, bool secret, struct key *key, struct error *error)
{
    char text[MOST_FILE_BYTES] = "";
    struct stat status;
    /* Without O_NONBLOCK, a pipe among the keys would hang the master. */
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const bool got =
        file >= 0 && fstat(file, &status) == 0 && read(file, text, sizeof text - 1) >= 0;
    const int failure = errno;
    if (file >= 0)
        close(file);
    if (!got)
        return key_error(path, failure, error);
    if (parse_key(text, secret ? PUBLIC_LABEL : SECRET_LABEL, key))
        return error_set(error, ERROR_INPUT, "%s is a %s key: give the %s file of the pair", path,
                         secret ? "public" : "secret", secret ? ".key" : ".pub");
    if (!parse_key(text, secret ? SECRET_LABEL : PUBLIC_LABEL, key))
        return error_set(error, ERROR_INPUT, "%s is not a key from 'lloyd keygen'", path);
    if (secret && status.st_mode & (is_credential(path) ? S_IRWXO : S_IRWXG | S_IRWXO))
        return error_set(error, ERROR_INPUT,
                         "%s is a secret key that other users can get at: run 'chmod 600 %s'", path,
                         path);
    return true;
}

bool key_read_secret(const char *path, struct key *key, struct error *error)
{
    return read_key(path, true, key, error);
}

bool key_read_public(const char *path, struct key *key, struct error *error)
{
    return read_key(path, false, key, error);
}

uint64_t key_digest(const struct key *key)
{
    const uint64_t digest = XXH3_64bits(key->text, KEY_CHARACTERS);
    return digest ? digest : 1;
}
