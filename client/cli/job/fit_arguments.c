#include "client/cli/job/fit_arguments.h"

#include "common/base/numbers.h"

#define INIT(name) LLOYD__FIT__INIT__##name
#define EMPTY(name) LLOYD__FIT__EMPTY_RULE__##name
#define METRIC(name) LLOYD__VIEW__METRIC__##name

static const char *const init_names[] = {
    [INIT(AUTO)] = "auto",         [INIT(FIRST)] = "first",       [INIT(RANDOM)] = "random",
    [INIT(PLUSPLUS)] = "plusplus", [INIT(PARALLEL)] = "parallel", NULL};
static const char *const empty_names[] = {
    [EMPTY(RELOCATE)] = "relocate", [EMPTY(DROP)] = "drop", NULL};
static const char *const metric_names[] = {[METRIC(EUCLIDEAN)] = "euclidean",
                                           [METRIC(COSINE)] = "cosine",
                                           [METRIC(MANHATTAN)] = "manhattan",
                                           [METRIC(CHEBYSHEV)] = "chebyshev",
                                           NULL};

static void declare_fitting(struct fit_arguments *arguments, struct call *call)
{
    Lloyd__Fit *fit = &arguments->fit;
    const struct option_spec options[] = {
        {"standardize", .flag = &arguments->standardize,
         .help = "give each column variance 1, so that units do not matter"},
        {"metric", 0, "NAME", .choice = &arguments->view.metric, .choices = metric_names,
         .help = "what nearest means"},
        {"init", 0, "METHOD", .choice = &fit->init, .choices = init_names,
         .help = "how to choose the first centres"},
        {"oversampling", 0, "X", .real = &fit->oversampling,
         .help = "parallel draws X * K candidates a round"},
        {"rounds", 0, "N", .whole = &fit->rounds, .help = "parallel's rounds"},
        {"refine", .flag = &arguments->refine,
         .help = "add and remove centres after any start, as auto does"},
        {"restarts", 0, "N", .whole = &fit->restarts, .least = 1,
         .help = "keep the best of N starts"},
        {"seed", 0, "N", .whole = &fit->seed, .help = "for the random draws (default 0)"},
        {"max-iter", 0, "N", .whole = &fit->max_iterations,
         .help = "most iterations; 0 only labels the rows"},
        {"tol", 0, "X", .real = &fit->tolerance,
         .help = "stop when at most X * rows change cluster"},
        {"empty", 0, "RULE", .choice = &fit->empty, .choices = empty_names,
         .help = "what to do with an empty cluster"},
        {"sample", 0, "N", .whole = &fit->sample, .least = 1,
         .help = "train on N rows drawn at random, and label all"},
    };
    call_declare(call, options, COUNT_OF(options));
}

static bool check_method(const struct command_line *line, const struct fit_arguments *arguments,
                         struct error *error)
{
    const Lloyd__Fit *fit = &arguments->fit;
    if (fit->restarts > 1 && !arguments->refine && (arguments->start || fit->init == INIT(FIRST)))
        return error_set(
            error, ERROR_INPUT,
            "--restarts needs starts that differ: with --start or --init first, add --refine");
    if (arguments->start && options_given(line, &fit->init))
        return error_set(error, ERROR_INPUT, "give --init or --start, not both");
    const bool parallel =
        !arguments->start && (fit->init == INIT(AUTO) || fit->init == INIT(PARALLEL));
    if (!parallel && (options_given(line, &fit->oversampling) || options_given(line, &fit->rounds)))
        return error_set(error, ERROR_INPUT,
                         "--oversampling and --rounds are only for --init parallel or auto");
    return true;
}

void fit_arguments_declare(struct fit_arguments *arguments, const struct option_spec *own,
                           size_t own_count, struct fit_outputs *outputs, unsigned offered,
                           struct call *call)
{
    *arguments = (struct fit_arguments){.fit = client_default_fit(), .view = LLOYD__VIEW__INIT};
    arguments->fit.view = &arguments->view;
    call_declare(call, &(struct option_spec){.help = "Fitting"}, 1);
    call_declare(call, own, own_count);
    declare_fitting(arguments, call);
    reading_declare(&arguments->files, call);
    fit_outputs_declare(outputs, offered, call);
    call_declare_json(call);
    venue_declare(&arguments->venue, call);
}

bool fit_arguments_parse(struct fit_arguments *arguments, struct call *call, struct error *error)
{
    if (!call_parse(call, error) || !check_method(&call->line, arguments, error) ||
        !reading_settle(&arguments->files, error) ||
        !venue_settle(&arguments->venue, call, 0, &arguments->files.reading, error))
        return false;
    arguments->view.standardize = arguments->standardize;
    arguments->fit.refine = arguments->refine;
    return true;
}
