/* Admitting jobs, and starting them in order as places and memory allow. */
#pragma once

#include "master/jobs/jobs.h"

bool job_submit(struct master *master, struct caller caller, const Lloyd__Submit *request,
                struct buffer *start, struct error *error);

void jobs_schedule(struct master *master);
