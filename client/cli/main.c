/* lloyd: finds the command, runs it, and turns its error into a message and an exit status. */

#include <errno.h>
#include <string.h>

#include "client/cli/call/signals.h"
#include "client/cli/commands/commands.h"
#include "client/cli/text/terminal.h"
#include "common/base/log.h"
#include "common/base/numbers.h"

static const struct command *const commands[] = {
    &fit_command,          &sweep_command,        &predict_command,
    &show_command,         &dataset_add_command,  &dataset_attach_command,
    &dataset_list_command, &dataset_show_command, &dataset_remove_command,
    &job_list_command,     &job_show_command,     &job_wait_command,
    &job_stop_command,     &job_cancel_command,   &job_remove_command,
    &status_command,       &worker_drain_command, &worker_forget_command,
    &keygen_command,
};

/* What is left of the command's name after a first word, or NULL if it starts with another. */
static const char *name_after(const struct command *command, const char *word)
{
    const size_t length = strcspn(command->name, " ");
    if (strlen(word) != length || strncmp(command->name, word, length) != 0)
        return NULL;
    return command->name + length + (command->name[length] == ' ');
}

/* Those of one group, or with NULL all of them. */
static void list_commands(const char *group, FILE *stream)
{
    fputs("Commands:\n", stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (!group || name_after(commands[i], group))
            fprintf(stream, "  %-17s%s\n", commands[i]->name, commands[i]->summary);
}

static void print_help(FILE *stream)
{
    fputs("Usage: lloyd COMMAND [options]\n\n"
          "k-means clustering, on this machine or on a cluster.\n\n",
          stream);
    list_commands(NULL, stream);
    fputs("\n"
          "  -h, --help       print this help; after a command, print its options\n"
          "  --version        print the version\n\n"
          "Examples:\n"
          "  lloyd fit customers.csv -k 5 --labels clusters.csv --model customers.lloyd\n"
          "  lloyd predict customers.lloyd new.csv --labels new-clusters.csv\n"
          "  lloyd fit vectors.npy -k 1024 --centroids centroids.npy --json\n"
          "  export LLOYD_MASTER=ipc:///run/lloyd/clients\n"
          "  lloyd dataset add vectors parts/ && lloyd fit @vectors -k 1024 --detach\n\n"
          "Exit status: 0 done, 1 the job failed, 2 bad usage or input, 3 master unreachable or\n"
          "access refused.\n",
          stream);
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

static bool run(const struct command *command, int argc, char **argv, struct error *error)
{
    struct call call = {.command = command, .argc = argc, .argv = argv};
    const bool ok = command->run(&call, error) || call.line.answered;
    call_hang_up(&call);
    arena_free(&call.arena);
    return ok;
}

/* For a group's name with none of its commands after it. */
static bool explain_group(const char *group, const char *word, struct error *error)
{
    if (word && !asks_for_help(word))
        return error_set(error, ERROR_INPUT, "unknown command '%s %s'; see lloyd %s --help", group,
                         word, group);
    FILE *stream = word ? stdout : stderr;
    fprintf(stream, "Usage: lloyd %s COMMAND [options]\n\n", group);
    list_commands(group, stream);
    return word || error_set(error, ERROR_INPUT, "give one of these commands");
}

/* argv[0] is the first word of the command's name. */
static bool dispatch(int argc, char **argv, struct error *error)
{
    if (asks_for_help(*argv)) {
        print_help(stdout);
        return true;
    }
    if (strcmp(*argv, "--version") == 0) {
        puts("lloyd " LLOYD_VERSION);
        return true;
    }
    bool is_group = false;
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *rest = name_after(commands[i], *argv);
        if (rest && !*rest)
            return run(commands[i], argc, argv, error);
        if (rest && argv[1] && strcmp(rest, argv[1]) == 0)
            return run(commands[i], argc - 1, argv + 1, error);
        is_group |= rest != NULL;
    }
    return is_group
               ? explain_group(*argv, argv[1], error)
               : error_set(error, ERROR_INPUT, "unknown command '%s'; see lloyd --help", *argv);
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
    log_reserve_streams();
    signals_install();
    struct error error = {0};
    if (dispatch(argc - 1, argv + 1, &error) && flush_standard_output(&error))
        return ERROR_NONE;
    terminal_say("", error.message);
    return (int)error.kind;
}
