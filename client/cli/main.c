/* lloyd: finds the command, runs it, and turns its error into a message and an exit status. */

#include <errno.h>
#include <string.h>

#include "client/cli/fit.h"
#include "client/cli/signals.h"
#include "client/cli/terminal.h"
#include "common/base/numbers.h"

static const struct command {
    const char *name;
    bool (*run)(int argc, char **argv, struct error *error);
    const char *help;
} commands[] = {
    {"fit", fit_command, "cluster the rows of one or more files"},
};

static void print_help(FILE *stream)
{
    fputs("Usage: lloyd COMMAND [options]\n\n"
          "k-means clustering, on this machine or on a cluster.\n\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-12s%s\n", commands[i].name, commands[i].help);
    fputs("\n"
          "  -h, --help  print this help; after a command, print its options\n"
          "  --version   print the version\n\n"
          "Examples:\n"
          "  lloyd fit customers.csv -k 5 --labels clusters.csv\n"
          "  lloyd fit vectors.npy -k 1024 --centroids centroids.npy --json\n\n"
          "Exit status: 0 done, 1 the job failed, 2 bad usage or input, 3 master unreachable.\n",
          stream);
}

/* argv[0] is the command's name. */
static bool run_command(int argc, char **argv, struct error *error)
{
    if (strcmp(*argv, "--help") == 0 || strcmp(*argv, "-h") == 0 || strcmp(*argv, "help") == 0) {
        print_help(stdout);
        return true;
    }
    if (strcmp(*argv, "--version") == 0) {
        puts("lloyd " LLOYD_VERSION);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(*argv, commands[i].name) == 0)
            return commands[i].run(argc, argv, error);
    return error_set(error, ERROR_INPUT, "unknown command '%s'; see lloyd --help", *argv);
}

static bool flush_standard_output(struct error *error)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           error_set(error, ERROR_FAILED, "cannot write standard output: %s", strerror(errno));
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return ERROR_INPUT;
    }
    signals_install();
    struct error error = {0};
    if (run_command(argc - 1, argv + 1, &error) && flush_standard_output(&error))
        return ERROR_NONE;
    terminal_say("", error.message);
    return (int)error.kind;
}
