/* The calls that are one small request and its answer. */
#include "client/lib/connection.h"

static void *ask_by_name(struct client *client, Lloyd__ClientRequest__KindCase kind,
                         const char *name, struct arena *arena, struct error *error)
{
    Lloyd__Name head = LLOYD__NAME__INIT;
    head.name = (char *)name;
    return client_query(client, (struct request){kind, .head = &head}, arena, error);
}

static void *ask_of_job(struct client *client, Lloyd__ClientRequest__KindCase kind, uint64_t job,
                        struct arena *arena, struct error *error)
{
    Lloyd__JobId head = LLOYD__JOB_ID__INIT;
    head.job = job;
    return client_query(client, (struct request){kind, .head = &head}, arena, error);
}

static bool order_by_name(struct client *client, Lloyd__ClientRequest__KindCase kind,
                          const char *name, struct error *error)
{
    struct arena arena = {0};
    const bool done = ask_by_name(client, kind, name, &arena, error) != NULL;
    arena_free(&arena);
    return done;
}

Lloyd__DatasetInfo *client_attach_dataset(struct client *client,
                                          const Lloyd__AttachDataset *request, struct arena *arena,
                                          struct error *error)
{
    return client_query(client, (struct request){REQUEST(ATTACH_DATASET), .head = request}, arena,
                        error);
}

Lloyd__DatasetList *client_list_datasets(struct client *client, struct arena *arena,
                                         struct error *error)
{
    return client_query(client, (struct request){.kind = REQUEST(LIST_DATASETS)}, arena, error);
}

Lloyd__DatasetInfo *client_show_dataset(struct client *client, const char *name,
                                        struct arena *arena, struct error *error)
{
    return ask_by_name(client, REQUEST(SHOW_DATASET), name, arena, error);
}

bool client_remove_dataset(struct client *client, const char *name, struct error *error)
{
    return order_by_name(client, REQUEST(REMOVE_DATASET), name, error);
}

Lloyd__JobList *client_list_jobs(struct client *client, struct arena *arena, struct error *error)
{
    return client_query(client, (struct request){.kind = REQUEST(LIST_JOBS)}, arena, error);
}

Lloyd__JobInfo *client_show_job(struct client *client, uint64_t job, struct arena *arena,
                                struct error *error)
{
    return ask_of_job(client, REQUEST(SHOW_JOB), job, arena, error);
}

Lloyd__JobInfo *client_stop_job(struct client *client, uint64_t job, struct arena *arena,
                                struct error *error)
{
    return ask_of_job(client, REQUEST(STOP_JOB), job, arena, error);
}

Lloyd__JobInfo *client_cancel_job(struct client *client, uint64_t job, struct arena *arena,
                                  struct error *error)
{
    return ask_of_job(client, REQUEST(CANCEL_JOB), job, arena, error);
}

bool client_remove_job(struct client *client, uint64_t job, struct error *error)
{
    struct arena arena = {0};
    const bool done = ask_of_job(client, REQUEST(REMOVE_JOB), job, &arena, error) != NULL;
    arena_free(&arena);
    return done;
}

Lloyd__Status *client_status(struct client *client, struct arena *arena, struct error *error)
{
    return client_query(client, (struct request){.kind = REQUEST(STATUS)}, arena, error);
}

bool client_drain_worker(struct client *client, const char *name, struct error *error)
{
    return order_by_name(client, REQUEST(DRAIN_WORKER), name, error);
}

bool client_forget_worker(struct client *client, const char *name, struct error *error)
{
    return order_by_name(client, REQUEST(FORGET_WORKER), name, error);
}
