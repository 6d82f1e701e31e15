#include "client/cli/job/fit_rows.h"

#include "client/cli/data/selection.h"
#include "client/cli/data/start.h"

bool fit_rows_find(struct fit_arguments *arguments, const struct model *model,
                   struct follower *follower, struct call *call, struct error *error)
{
    const struct reading_options *files = &arguments->files;
    const struct venue *venue = &arguments->venue;
    struct input *data = &follower->data;
    const Lloyd__Reading reading = start_reading(model, files);
    const bool found =
        venue->dataset
            ? venue_find_dataset(venue, call, data, &arguments->fit.dataset, error) &&
                  selection_choose(&arguments->view, data, files, &call->arena, error)
            : follower_read(follower, data, venue->paths, venue->path_count, &reading, error);
    arguments->view.missing = start_missing(model, files, data);
    return found;
}

bool fit_rows_bring(struct fit_arguments *arguments, const struct input *data, struct call *call,
                    struct error *error)
{
    struct venue *venue = &arguments->venue;
    uint64_t *dataset = &arguments->fit.dataset;
    if (venue->is_embedded)
        return venue_embed(venue, call, data->parts, data->part_count, dataset, error);
    return venue->dataset || (call_dial(call, error) &&
                              client_add_dataset(call->client, "", 0, data, dataset, error));
}
