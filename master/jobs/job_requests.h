/* The requests about jobs that have been submitted. */
#pragma once

#include "master/jobs/jobs.h"

void serve_list_jobs(struct master *master, struct caller caller);
bool serve_wait(struct master *master, struct caller caller, const Lloyd__Wait *request,
                struct error *error);
bool serve_read_labels(struct master *master, struct caller caller,
                       const Lloyd__ReadLabels *request, struct error *error);
bool serve_show_job(struct master *master, struct caller caller, uint64_t id, struct error *error);
bool serve_release_job(struct master *master, struct caller caller, uint64_t id,
                       struct error *error);
bool serve_stop_job(struct master *master, struct caller caller, uint64_t id, struct error *error);
bool serve_cancel_job(struct master *master, struct caller caller, uint64_t id,
                      struct error *error);
bool serve_remove_job(struct master *master, struct caller caller, uint64_t id,
                      struct error *error);
