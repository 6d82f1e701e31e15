#include "client/cli/job/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/text/terminal.h"
#include "client/cli/text/words.h"
#include "client/explain/fit_page.h"
#include "client/explain/sweep_page.h"
#include "common/base/alloc.h"

/* Without the folder, since a report gets passed around. */
static char *name_data(const struct input *data)
{
    char *first = terminal_printable(basename(data->files->name));
    if (data->file_count == 1)
        return first;
    char *all = alloc_printf("%s and %zu more", first, data->file_count - 1);
    free(first);
    return all;
}

static char *describe_settings(const Lloyd__Fit *fit)
{
    const Lloyd__View *view = fit->view;
    return alloc_printf("k-means by %s distance%s, with seed %" PRIu64 ".",
                        enum_word(&lloyd__view__metric__descriptor, view->metric).text,
                        view->standardize ? " between standardised rows" : "", fit->seed);
}

static void write_page(const struct report *report, FILE *stream)
{
    struct input columns = *report->columns;
    columns.column_names = terminal_printable_list(&columns.column_names);
    struct string_list warnings = terminal_printable_list(&report->data->warnings);
    const Lloyd__FitDone *done = report->result->done;
    for (size_t w = 0; !report->trials && w < done->n_warnings; w++)
        string_list_add(&warnings, terminal_printable(done->warnings[w]));
    char *subject = name_data(report->data), *settings = describe_settings(report->fit);
    const struct page page = {stream, subject, settings, &warnings};
    struct clustering clustering = clustering_new(report->result, report->fit->view, &columns);
    if (report->trials)
        sweep_page_write(&page, report->trials, report->trial_count, &clustering);
    else
        fit_page_write(&page, &clustering);
    clustering_free(&clustering);
    free(subject);
    free(settings);
    string_list_free(&warnings);
    string_list_free(&columns.column_names);
}

bool report_write(const struct report *report, struct fit_outputs *outputs, struct error *error)
{
    struct output *file = &outputs->files[OUTPUT_REPORT];
    if (!file->path)
        return true;
    if (!output_open(file, error))
        return false;
    write_page(report, file->stream);
    return output_close(file, error);
}
