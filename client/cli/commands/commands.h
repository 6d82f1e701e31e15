/* The commands. Each is defined, with its help, beside the code that runs it. */
#pragma once

#include "client/cli/call/call.h"

extern const struct command fit_command, sweep_command, predict_command, show_command;

extern const struct command dataset_add_command, dataset_attach_command, dataset_list_command,
    dataset_show_command, dataset_remove_command;

extern const struct command job_list_command, job_show_command, job_wait_command, job_stop_command,
    job_cancel_command, job_remove_command;

extern const struct command status_command, worker_drain_command, worker_forget_command;

extern const struct command keygen_command;
