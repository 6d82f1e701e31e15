/* `lloyd keygen`. */
#include "client/cli/commands/commands.h"
#include "client/cli/text/json.h"
#include "client/cli/text/listing.h"
#include "common/base/alloc.h"
#include "common/net/keys.h"

static bool run_keygen(struct call *call, struct error *error)
{
    call_declare_json(call);
    if (!call_parse(call, error))
        return false;
    const char *name = call->line.operands[0];
    if (!*name)
        return error_set(error, ERROR_INPUT, "a key needs a name");
    if (!keys_generate(name, error))
        return false;
    const char *secret = arena_adopt(&call->arena, alloc_printf("%s.key", name));
    const char *public = arena_adopt(&call->arena, alloc_printf("%s.pub", name));
    if (call->json)
        json_print(
            json_pack("{so so}", "secret", json_of_text(secret), "public", json_of_text(public)),
            stdout);
    else
        print_line("Wrote %s, to keep secret, and %s, to hand out.", secret, public);
    return true;
}

const struct command keygen_command = {
    .name = "keygen",
    .operands = "NAME",
    .summary = "make a pair of keys, for tcp://",
    .about = "Writes the secret NAME.key, with mode 600, and the public NAME.pub. It overwrites "
             "nothing.\n"
             "A master admits the keys whose .pub files are in its --client-keys or --worker-keys.",
    .examples = "  lloyd keygen alice\n"
                "  lloyd status --master tcp://hub:7470 --key alice.key --master-key master.pub",
    .run = run_keygen,
};
