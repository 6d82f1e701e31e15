/* Adding a dataset that was read from files. It stands alone so that liblloyd links no reader. */
#include "client/lib/client.h"
#include "common/wire/schema.h"

bool client_add_dataset(struct client *client, const char *name, unsigned replicas,
                        const struct input *input, uint64_t *dataset, struct error *error)
{
    struct arena arena = {0};
    Lloyd__CreateDataset head = LLOYD__CREATE_DATASET__INIT;
    head.name = (char *)name;
    head.replicas = replicas;
    head.schema = schema_of_input(input, &arena);
    const bool added =
        client_add_tables(client, head, input->parts, input->part_count, dataset, error);
    arena_free(&arena);
    return added;
}
