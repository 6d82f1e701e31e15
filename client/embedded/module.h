/* The embedded cluster as a module for the Python package. It sees one job through, since each
 * message would cost Python more than a small job's arithmetic. No other program may use it.
 * embedded.py mirrors these declarations, and checks the version first. */
#pragma once

#include "common/base/error.h"
#include "common/table/table.h"

/* A packed ClientReply, and its body. */
struct module_reply {
    const uint8_t *head, *body;
    size_t head_size, body_size;
    bool is_quiet_end; /* a FitDone with no warnings, of which a prediction needs only: */
    double cost;
};

struct module;

const char *module_version(void);

/* Borrows the arrays, which are a table's, until module_stop(). 0 threads is one per processor. */
struct module *module_start(enum value_type type, size_t rows, size_t columns, void *values,
                            uint64_t *offsets, uint32_t *indices, double *weights, unsigned threads,
                            struct error *error);

/* Takes a packed Fit, and a packed Table of centres unless its size is 0. Borrows the latter, and
 * `labels`, which has room for each row's. */
void module_submit(struct module *module, const void *fit, size_t fit_size, const void *start,
                   size_t start_size, bool with_progress, int32_t *labels);

/* Gives progress, a failure, or the FitDone once the labels are in place. The bytes last until the
 * next call. Returns false to be called again, within a moment. */
bool module_receive(struct module *module, struct module_reply *reply);

/* Abandons the job, if it is still running. */
void module_stop(struct module *module);
