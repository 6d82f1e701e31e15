/* The store in SQLite, on one connection. A record is kept in pieces, since SQLite copies each
 * value whole and has a limit for it. */
#include <pthread.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/numbers.h"
#include "master/store/store.h"

#define PIECE_BYTES MIB

/* Script i takes the schema from version i to the next. Never change one that has been released. */
static const char *const migrations[] = {
    "CREATE TABLE records (kind INTEGER NOT NULL, id INTEGER NOT NULL, piece INTEGER NOT NULL,"
    " bytes BLOB NOT NULL, PRIMARY KEY (kind, id, piece));"
    "PRAGMA user_version = 1;",
};

static const char settings[] =
    /* Each page costs several system calls, and a result can have many megabytes. */
    "PRAGMA page_size = 32768;"
    /* The space of a large record is given back, without being overwritten first. */
    "PRAGMA auto_vacuum = FULL; PRAGMA secure_delete = OFF;"
    /* A commit survives a power cut, even on a file system where WAL is quietly refused. */
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = EXTRA;"
    /* Up to 64 MiB, the log waits for tidy(). */
    "PRAGMA wal_autocheckpoint = 2048; PRAGMA journal_size_limit = 67108864;";

struct database {
    struct store store;
    pthread_mutex_t lock;
    sqlite3 *connection;
};

static bool fail(const struct database *database, struct error *error)
{
    return error_set(error, ERROR_FAILED, "the master's database: %s",
                     sqlite3_errmsg(database->connection));
}

static bool execute(const struct database *database, const char *script, struct error *error)
{
    return sqlite3_exec(database->connection, script, NULL, NULL, NULL) == SQLITE_OK ||
           fail(database, error);
}

/* Binds ?1 and ?2. A statement that could not be prepared fails when it is stepped. */
static sqlite3_stmt *prepare(const struct database *database, const char *sql,
                             const struct record *key)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL);
    if (statement && key) {
        sqlite3_bind_int(statement, 1, key->kind);
        sqlite3_bind_int64(statement, 2, (sqlite3_int64)key->id);
    }
    return statement;
}

static bool finish(const struct database *database, sqlite3_stmt *statement, int outcome,
                   struct error *error)
{
    const bool done = outcome == SQLITE_DONE || fail(database, error);
    sqlite3_finalize(statement);
    return done;
}

static bool put(const struct database *database, const struct record *record, struct error *error)
{
    sqlite3_stmt *statement =
        prepare(database, "DELETE FROM records WHERE kind = ?1 AND id = ?2", record);
    bool written = finish(database, statement, sqlite3_step(statement), error);
    const struct buffer *value = record->value;
    for (size_t first = 0; written && value && first <= value->size; first += PIECE_BYTES) {
        statement = prepare(database, "INSERT INTO records VALUES (?1, ?2, ?3, ?4)", record);
        sqlite3_bind_int64(statement, 3, (sqlite3_int64)(first / PIECE_BYTES));
        sqlite3_bind_blob64(statement, 4, value->bytes + first,
                            MIN(PIECE_BYTES, value->size - first), SQLITE_STATIC);
        written = finish(database, statement, sqlite3_step(statement), error);
    }
    return written;
}

static bool end_transaction(const struct database *database, bool succeeded, struct error *error)
{
    if (succeeded && execute(database, "COMMIT", error))
        return true;
    /* Some failures roll back by themselves. */
    if (!sqlite3_get_autocommit(database->connection))
        execute(database, "ROLLBACK", &(struct error){0});
    return false;
}

static bool write_records(const struct database *database, const struct record *records,
                          size_t count, struct error *error)
{
    bool written = execute(database, "BEGIN IMMEDIATE", error);
    for (size_t i = 0; written && i < count; i++)
        written = put(database, &records[i], error);
    return end_transaction(database, written, error);
}

/* Copies the log into the database, so that the next commit can write over it. */
static bool fold_log(const struct database *database)
{
    return sqlite3_wal_checkpoint(database->connection, NULL) == SQLITE_OK;
}

/* On a full disk, the log's own space is often enough, if only to remove something. */
static bool commit(struct store *store, const struct record *records, size_t count,
                   struct error *error)
{
    struct database *database = (struct database *)store;
    struct error failure;
    pthread_mutex_lock(&database->lock);
    const bool written = write_records(database, records, count, &failure) ||
                         (fold_log(database) && write_records(database, records, count, &failure));
    pthread_mutex_unlock(&database->lock);
    if (!written)
        *error = failure;
    return written;
}

static void tidy(struct store *store)
{
    struct database *database = (struct database *)store;
    pthread_mutex_lock(&database->lock);
    fold_log(database);
    pthread_mutex_unlock(&database->lock);
}

static bool read_record(struct store *store, struct record *record, struct error *error)
{
    struct database *database = (struct database *)store;
    pthread_mutex_lock(&database->lock);
    sqlite3_stmt *statement =
        prepare(database,
                "SELECT bytes, (SELECT sum(length(bytes)) FROM records WHERE kind = ?1 AND id = ?2)"
                " FROM records WHERE kind = ?1 AND id = ?2 ORDER BY piece",
                record);
    struct buffer *value = NULL;
    int outcome = 0;
    for (size_t filled = 0; (outcome = sqlite3_step(statement)) == SQLITE_ROW;) {
        if (!value)
            value = buffer_new((size_t)sqlite3_column_int64(statement, 1));
        const void *piece = sqlite3_column_blob(statement, 0);
        const size_t length = MIN((size_t)sqlite3_column_bytes(statement, 0), value->size - filled);
        if (piece)
            memcpy(value->bytes + filled, piece, length);
        filled += length;
    }
    const bool read = finish(database, statement, outcome, error);
    pthread_mutex_unlock(&database->lock);
    record->value = read ? value : NULL;
    if (!read)
        buffer_release(value);
    return read;
}

static bool scan(struct store *store, Lloyd__RecordKind kind, record_fn *visit, void *context,
                 struct error *error)
{
    const struct database *database = (struct database *)store;
    struct record record = {.kind = kind};
    sqlite3_stmt *statement = prepare(
        database, "SELECT id FROM records WHERE kind = ?1 AND piece = 0 ORDER BY id", &record);
    int outcome = 0;
    while ((outcome = sqlite3_step(statement)) == SQLITE_ROW) {
        record.id = (uint64_t)sqlite3_column_int64(statement, 0);
        const bool visited = read_record(store, &record, error) && visit(context, &record, error);
        buffer_release(record.value);
        if (!visited) {
            sqlite3_finalize(statement);
            return false;
        }
    }
    return finish(database, statement, outcome, error);
}

static void close_store(struct store *store)
{
    struct database *database = (struct database *)store;
    sqlite3_close(database->connection);
    pthread_mutex_destroy(&database->lock);
    free(database);
}

static bool migrate(const struct database *database, struct error *error)
{
    sqlite3_stmt *statement = prepare(database, "PRAGMA user_version", NULL);
    const bool read = sqlite3_step(statement) == SQLITE_ROW || fail(database, error);
    size_t version = read ? (size_t)sqlite3_column_int(statement, 0) : 0;
    sqlite3_finalize(statement);
    if (version > COUNT_OF(migrations))
        return error_set(error, ERROR_INPUT,
                         "the master's database has version %zu, from a newer lloyd", version);
    bool migrated = read && execute(database, settings, error);
    for (; migrated && version < COUNT_OF(migrations); version++)
        migrated = end_transaction(database,
                                   execute(database, "BEGIN IMMEDIATE", error) &&
                                       execute(database, migrations[version], error),
                                   error);
    return migrated;
}

struct store *store_in_database(const char *folder, struct error *error)
{
    struct database *database = alloc_zeroed(1, sizeof *database);
    database->store =
        (struct store){commit, read_record, scan, close_store, tidy, .instant = false};
    pthread_mutex_init(&database->lock, NULL);
    /* Debian's SQLite would take a relative path that starts with "file:" for a URI. */
    char *path = alloc_printf("%s%s/master.db", folder[0] == '/' ? "" : "./", folder);
    const bool opened =
        (sqlite3_open(path, &database->connection) == SQLITE_OK || fail(database, error)) &&
        migrate(database, error);
    if (!opened) {
        error_prefix(error, "%s", path);
        close_store(&database->store);
    }
    free(path);
    return opened ? &database->store : NULL;
}
