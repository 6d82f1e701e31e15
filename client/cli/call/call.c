#include "client/cli/call/call.h"

#include <assert.h>
#include <string.h>

#include "client/cli/call/signals.h"
#include "common/base/alloc.h"
#include "common/base/numbers.h"

void call_declare(struct call *call, const struct option_spec *options, size_t count)
{
    assert(call->line.option_count + count <= OPTIONS_MAX);
    memcpy(call->options + call->line.option_count, options, count * sizeof *options);
    call->line.option_count += count;
}

void call_declare_json(struct call *call)
{
    const struct option_spec option = {"json", .flag = &call->json,
                                       .help = "print one JSON object, for programs to read"};
    call_declare(call, &option, 1);
}

void call_declare_master(struct call *call)
{
    struct client_options *dialling = &call->dialling;
    const struct option_spec options[] = {
        {.help = "Connecting"},
        {"master", 0, "ENDPOINT", .text = &dialling->endpoint, .environment = "LLOYD_MASTER",
         .help = "ipc://PATH or tcp://HOST:PORT"},
        {"key", 0, "FILE", .text = &dialling->key, .environment = "LLOYD_KEY",
         .help = "this client's secret key, for tcp://"},
        {"master-key", 0, "FILE", .text = &dialling->master_key, .environment = "LLOYD_MASTER_KEY",
         .help = "the master's public key, for tcp://"},
    };
    call_declare(call, options, COUNT_OF(options));
}

static bool check_operands(const struct call *call, struct error *error)
{
    const struct command *command = call->command;
    const char *missing = command->operands;
    size_t taken = 0;
    for (; *missing && taken < call->line.operand_count; taken++) {
        missing += strcspn(missing, " ");
        missing += strspn(missing, " ");
    }
    if (*missing)
        return error_set(error, ERROR_INPUT, "%.*s is missing; see lloyd %s --help",
                         (int)strcspn(missing, " ."), missing, command->name);
    if (taken < call->line.operand_count && !strstr(command->operands, "..."))
        return error_set(error, ERROR_INPUT, "unexpected argument '%s'; see lloyd %s --help",
                         call->line.operands[taken], command->name);
    return true;
}

bool call_parse(struct call *call, struct error *error)
{
    const struct command *command = call->command;
    struct command_line *line = &call->line;
    line->usage =
        arena_adopt(&call->arena, alloc_printf("lloyd %s %s%s[options]", command->name,
                                               command->operands, *command->operands ? " " : ""));
    line->about = command->about;
    line->examples = command->examples;
    line->options = call->options;
    line->takes_operands = true;
    return options_parse(line, call->argc, call->argv, error) && !line->answered &&
           check_operands(call, error);
}

bool call_need_master(const struct call *call, struct error *error)
{
    return call->dialling.endpoint ||
           error_set(error, ERROR_INPUT, "name a cluster with --master or LLOYD_MASTER");
}

bool call_parse_for_master(struct call *call, struct error *error)
{
    call_declare_json(call);
    call_declare_master(call);
    return call_parse(call, error) && call_need_master(call, error);
}

bool call_dial(struct call *call, struct error *error)
{
    call->dialling.listener = progress_listener(&call->progress);
    call->dialling.interrupted = signals_defer();
    call->client = client_open(&call->dialling, error);
    return call->client != NULL;
}

void call_hang_up(struct call *call)
{
    progress_end(&call->progress);
    client_close(call->client);
    call->client = NULL;
    signals_resume();
}
