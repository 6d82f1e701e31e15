#include "client/cli/fit_arguments.h"

#include "common/base/numbers.h"

#define INIT(name) LLOYD__FIT__INIT__##name
#define EMPTY(name) LLOYD__FIT__EMPTY_RULE__##name

static const char *const init_names[] = {
    [INIT(AUTO)] = "auto",         [INIT(FIRST)] = "first",       [INIT(RANDOM)] = "random",
    [INIT(PLUSPLUS)] = "plusplus", [INIT(PARALLEL)] = "parallel", NULL};
static const char *const empty_names[] = {
    [EMPTY(RELOCATE)] = "relocate", [EMPTY(DROP)] = "drop", NULL};

static void declare_fitting(struct fit_arguments *arguments, struct call *call)
{
    Lloyd__Fit *fit = &arguments->fit;
    const struct option_spec options[] = {
        {.help = "Fitting"},
        {"clusters", 'k', "K", .whole = &fit->k, .least = 1, .help = "the number of clusters"},
        {"init", 0, "METHOD", .choice = &fit->init, .choices = init_names,
         .help = "how to choose the first centres"},
        {"oversampling", 0, "X", .real = &fit->oversampling,
         .help = "parallel draws X * K candidates a round"},
        {"rounds", 0, "N", .whole = &fit->rounds, .help = "parallel's rounds"},
        {"start", 0, "FILE", .text = &arguments->start,
         .help = "take the first centres from a table; implies -k"},
        {"seed", 0, "N", .whole = &fit->seed, .help = "for the random draws (default 0)"},
        {"max-iter", 0, "N", .whole = &fit->max_iterations,
         .help = "most iterations; 0 only labels the rows"},
        {"tol", 0, "X", .real = &fit->tolerance,
         .help = "stop when at most X * rows change cluster"},
        {"empty", 0, "RULE", .choice = &fit->empty, .choices = empty_names,
         .help = "what to do with an empty cluster"},
        {"detach", .flag = &arguments->detach,
         .help = "submit the job to the master, print its id and return"},
    };
    call_declare(call, options, COUNT_OF(options));
}

static void declare_embedded(struct embedded_options *embedded, struct call *call)
{
    const struct option_spec options[] = {
        {.help = "Running without --master"},
        {"workers", 0, "N", .whole = &embedded->workers, .least = 1, .most = EMBEDDED_MAX_WORKERS,
         .help = "workers in this process"},
        {"threads", 0, "N", .whole = &embedded->threads, .least = 1, .most = POOL_MAX_THREADS,
         .help = "threads for each (default: share out the processors)"},
        {"memory", 0, "SIZE", .size = &embedded->memory, .least = 1,
         .help = "what each may use to gain speed, such as 512M or 4G"},
    };
    call_declare(call, options, COUNT_OF(options));
}

static bool check_method(const struct command_line *line, const struct fit_arguments *arguments,
                         struct error *error)
{
    const Lloyd__Fit *fit = &arguments->fit;
    if (!arguments->start && !options_given(line, &fit->k))
        return error_set(error, ERROR_INPUT, "give the number of clusters with -k, or --start");
    if (arguments->start && options_given(line, &fit->init))
        return error_set(error, ERROR_INPUT, "give --init or --start, not both");
    const bool parallel =
        !arguments->start && (fit->init == INIT(AUTO) || fit->init == INIT(PARALLEL));
    if (!parallel && (options_given(line, &fit->oversampling) || options_given(line, &fit->rounds)))
        return error_set(error, ERROR_INPUT,
                         "--oversampling and --rounds are only for --init parallel or auto");
    return true;
}

static bool check_cluster(const struct call *call, const struct fit_arguments *arguments,
                          struct error *error)
{
    const struct command_line *line = &call->line;
    const struct embedded_options *embedded = &arguments->embedded;
    if (call->dialling.endpoint &&
        (options_given(line, &embedded->threads) || options_given(line, &embedded->workers) ||
         options_given(line, &embedded->memory)))
        return error_set(error, ERROR_INPUT,
                         "--threads, --workers and --memory are for the embedded cluster, and do "
                         "not go with --master or LLOYD_MASTER");
    if ((arguments->dataset || arguments->detach) && !call_need_master(call, error))
        return error_prefix(error, "%s", arguments->detach ? "--detach" : line->operands[0]);
    return true;
}

static bool settle_data(const struct command_line *line, struct fit_arguments *arguments,
                        struct error *error)
{
    for (size_t i = 0; i < line->operand_count; i++)
        if (line->operands[i][0] == '@')
            arguments->dataset = line->operands[i] + 1;
    if (!reading_settle(&arguments->files, error))
        return false;
    if (arguments->dataset && line->operand_count > 1)
        return error_set(error, ERROR_INPUT,
                         "@%s must be the only data; write ./@%s for a file of that name",
                         arguments->dataset, arguments->dataset);
    if (arguments->dataset && !reading_is_default(&arguments->files.reading))
        return error_set(error, ERROR_INPUT,
                         "--format, --delimiter, --header, --no-header and --precision are for "
                         "files: @%s was read when it was added",
                         arguments->dataset);
    return true;
}

bool fit_arguments_parse(struct fit_arguments *arguments, struct fit_outputs *outputs,
                         struct call *call, struct error *error)
{
    *arguments = (struct fit_arguments){.fit = client_default_fit(), .embedded.workers = 1};
    declare_fitting(arguments, call);
    reading_declare(&arguments->files, call);
    fit_outputs_declare(outputs, ALL_OUTPUTS, call);
    call_declare_json(call);
    call_declare_master(call);
    declare_embedded(&arguments->embedded, call);
    if (!call_parse(call, error) || !check_method(&call->line, arguments, error) ||
        !settle_data(&call->line, arguments, error) || !check_cluster(call, arguments, error))
        return false;
    for (enum fit_output which = 0; arguments->detach && which < OUTPUT_COUNT; which++)
        if (outputs->paths[which])
            return error_set(error, ERROR_INPUT,
                             "--detach writes no files: give the outputs to lloyd job wait");
    return true;
}
