/* `lloyd show`. */
#include "client/cli/commands/commands.h"
#include "client/cli/job/fit_outputs.h"
#include "client/cli/summary/summary.h"

static bool run_show(struct call *call, struct error *error)
{
    struct fit_outputs outputs = {0};
    struct model model = {0};
    fit_outputs_declare(&outputs, 1U << OUTPUT_CENTROIDS, call);
    call_declare_json(call);
    const bool ok =
        call_parse(call, error) && fit_outputs_plan(&outputs, call, error) &&
        model_read(&model, call->line.operands[0], error) &&
        fit_outputs_spare_file(&outputs, &model.status, error) &&
        fit_outputs_put_centroids(&outputs, &model.centroids, &model.column_names, error) &&
        fit_outputs_finish(&outputs, error);
    if (ok && outputs.summary == stdout)
        (call->json ? summary_print_model_json : summary_print_model)(&model, stdout);
    fit_outputs_free(&outputs);
    model_free(&model);
    return ok;
}

const struct command show_command = {
    .name = "show",
    .operands = "MODEL",
    .summary = "describe a model, or write its centroids",
    .about = "Describes a model from lloyd fit --model: its columns, how it was fitted, and its\n"
             "largest clusters. --centroids writes all of them, in the units of the data.",
    .examples = "  lloyd show customers.lloyd\n"
                "  lloyd show customers.lloyd --centroids -\n"
                "  lloyd show codebook.lloyd --centroids codebook.npy --json",
    .run = run_show,
};
