/* The model file: all that is needed to label other rows as a fit labelled its own. model.proto has
 * its contents, and docs/outputs.md its header. */
#pragma once

#include <stdio.h>
#include <sys/stat.h>

#include "client/lib/client.h"
#include "proto/model.pb-c.h"

/* It owns all that it points to. A zeroed one is empty. */
struct model {
    const Lloyd__Model *stored; /* has a view, and a size for each cluster */
    struct table centroids;     /* in the data's units */
    struct table centres;       /* as Fit.start_in_view wants them */
    struct string_list column_names;
    const char *id_name; /* or NULL */

    const char *name; /* of the file, for messages; borrowed */
    struct stat status;
    struct arena arena;
};

/* `columns` describes those that the job used. A failed write is left in the stream. */
bool model_write(FILE *stream, const Lloyd__JobInfo *job, const struct fit_result *result,
                 const struct input *columns, struct error *error);

/* Whether it is a regular file that starts as a model does. */
bool model_is_at(const char *path);

/* "-" is standard input. Free the model even after a failure. */
bool model_read(struct model *model, const char *path, struct error *error);
void model_free(struct model *model);
