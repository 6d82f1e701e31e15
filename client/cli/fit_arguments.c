#include "client/cli/fit_arguments.h"

#include <ctype.h>
#include <string.h>

#include "common/base/numbers.h"
#include "common/base/options.h"

static const char about[] =
    "Clusters the rows of DATA: .npy, delimited text (CSV, TSV, ...) or LIBSVM files, directories\n"
    "of such parts, or - for standard input. Columns of text and identifiers are left out.\n"
    "The same data and seed give the same result on any number of threads and workers.";

static const char examples[] =
    "  lloyd fit customers.csv -k 5 --labels clusters.csv\n"
    "  lloyd fit vectors.npy -k 1024 --centroids centroids.npy --json\n"
    "  lloyd fit new.npy --start centroids.npy --max-iter 0 --labels labels.npy\n"
    "  lloyd fit parts/ -k 100 --init parallel --rounds 8 --trace steps.jsonl\n"
    "  zcat documents.svm.gz | lloyd fit - -k 20 --master ipc:///run/lloyd/clients";

static const char *const init_names[] = {
    [INIT_AUTO] = "auto",         [INIT_FIRST] = "first",       [INIT_RANDOM] = "random",
    [INIT_PLUSPLUS] = "plusplus", [INIT_PARALLEL] = "parallel", NULL};
static const char *const empty_names[] = {
    [EMPTY_RELOCATE] = "relocate", [EMPTY_DROP] = "drop", NULL};
static const char *const precision_names[] = {
    [PRECISION_AUTO] = "auto", [PRECISION_FLOAT] = "float", [PRECISION_DOUBLE] = "double", NULL};
static const char *const format_names[] = {[FORMAT_AUTO] = "auto",
                                           [FORMAT_NPY] = "npy",
                                           [FORMAT_DELIMITED] = "csv",
                                           [FORMAT_LIBSVM] = "libsvm",
                                           NULL};

/* Values that need converting before they go into the arguments. */
struct raw_values {
    uint64_t threads, workers;
    const char *delimiter;
    bool header, no_header;
};

static bool check_method(const struct command_line *line, const struct fit_arguments *arguments,
                         struct error *error)
{
    const struct fit_options *fit = &arguments->fit;
    if (!arguments->start && !options_given(line, &fit->k))
        return error_set(error, ERROR_INPUT, "give the number of clusters with -k, or --start");
    if (arguments->start && options_given(line, &fit->init))
        return error_set(error, ERROR_INPUT, "give --init or --start, not both");
    const bool parallel =
        !arguments->start && (fit->init == INIT_AUTO || fit->init == INIT_PARALLEL);
    if (!parallel && (options_given(line, &fit->oversampling) || options_given(line, &fit->rounds)))
        return error_set(error, ERROR_INPUT,
                         "--oversampling and --rounds are only for --init parallel or auto");
    return true;
}

static bool settle_cluster(const struct command_line *line, const struct raw_values *raw,
                           struct fit_arguments *arguments, struct error *error)
{
    if (arguments->master &&
        (options_given(line, &raw->threads) || options_given(line, &raw->workers) ||
         options_given(line, &arguments->embedded.memory)))
        return error_set(error, ERROR_INPUT,
                         "--threads, --workers and --memory are for the embedded cluster, and do "
                         "not go with --master or LLOYD_MASTER");
    arguments->embedded.threads = (unsigned)raw->threads;
    arguments->embedded.workers = (unsigned)raw->workers;
    return true;
}

static bool parse_delimiter(const char *text, char *separator, struct error *error)
{
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        text = "\t";
    else if (strcmp(text, "space") == 0)
        text = " ";
    *separator = *text;
    if (strlen(text) == 1 && !isalnum((unsigned char)*text) && !strchr(".+-\"#\r\n", *text))
        return true;
    return error_set(error, ERROR_INPUT,
                     "--delimiter: must be tab, space or one character that has no other meaning, "
                     "not '%s'",
                     text);
}

static bool settle_reading(const struct raw_values *raw, struct input_options *reading,
                           struct error *error)
{
    if (raw->header && raw->no_header)
        return error_set(error, ERROR_INPUT, "give --header or --no-header, not both");
    reading->header = raw->header ? HEADER_PRESENT : raw->no_header ? HEADER_ABSENT : HEADER_AUTO;
    return !raw->delimiter || parse_delimiter(raw->delimiter, &reading->separator, error);
}

bool fit_arguments_parse(struct fit_arguments *arguments, int argc, char **argv,
                         struct error *error)
{
    *arguments = (struct fit_arguments){.fit = fit_default_options()};
    struct fit_options *fit = &arguments->fit;
    struct raw_values raw = {.workers = 1};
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
        {"precision", 0, "TYPE", .choice = &arguments->precision, .choices = precision_names,
         .help = "how rows are kept (auto: as in a .npy, else double)"},

        {.help = "Reading"},
        {"format", 0, "NAME", .choice = &arguments->reading.format, .choices = format_names,
         .help = "the format of DATA"},
        {"delimiter", 0, "C", .text = &raw.delimiter,
         .help = "what separates cells: a character, tab or space"},
        {"header", .flag = &raw.header, .help = "the first row has the columns' names"},
        {"no-header", .flag = &raw.no_header, .help = "the first row is data"},

        {.help = "Outputs"},
        {"centroids", 0, "FILE", .text = &arguments->centroids,
         .help = "write the centroids: .npy, .csv, .fvecs or -"},
        {"labels", 0, "FILE", .text = &arguments->labels,
         .help = "write each row's cluster: .npy, .csv or -"},
        {"trace", 0, "FILE", .text = &arguments->trace, .help = "write a JSON line for each step"},
        {"json", .flag = &arguments->json, .help = "print the summary as one JSON object"},

        {.help = "Running"},
        {"master", 0, "ENDPOINT", .text = &arguments->master, .environment = "LLOYD_MASTER",
         .help = "run on this master's cluster"},
        {"workers", 0, "N", .whole = &raw.workers, .least = 1, .most = EMBEDDED_MAX_WORKERS,
         .help = "workers in this process, without --master"},
        {"threads", 0, "N", .whole = &raw.threads, .least = 1, .most = POOL_MAX_THREADS,
         .help = "threads for each (default: share out the processors)"},
        {"memory", 0, "SIZE", .size = &arguments->embedded.memory, .least = 1,
         .help = "what each may use to gain speed, such as 512M or 4G"},
    };
    struct command_line line = {.usage = "lloyd fit DATA... -k K [options]",
                                .about = about,
                                .examples = examples,
                                .options = options,
                                .option_count = COUNT_OF(options),
                                .takes_operands = true};
    if (!options_parse(&line, argc, argv, error))
        return false;
    arguments->answered = line.answered;
    if (line.answered)
        return true;
    if (line.operand_count == 0)
        return error_set(error, ERROR_INPUT, "give a file to cluster; see lloyd fit --help");
    arguments->data = (const char *const *)line.operands;
    arguments->data_count = line.operand_count;
    return check_method(&line, arguments, error) && settle_cluster(&line, &raw, arguments, error) &&
           settle_reading(&raw, &arguments->reading, error);
}
