/* One run of a command: its command line, and its connection to a master if it makes one.
 *
 * main() owns the call. A command declares its options, parses, and dials when it is ready to. */
#pragma once

#include "client/cli/call/progress.h"
#include "client/lib/client.h"
#include "common/base/options.h"

struct call;

struct command {
    const char *name;     /* one word, or a group's and its own */
    const char *operands; /* "NAME PATH...": the words say how many there must be */
    const char *summary;  /* for the list of commands */
    const char *about, *examples;
    bool (*run)(struct call *call, struct error *error);
};

struct call {
    const struct command *command;
    int argc;
    char **argv; /* from the last word of the command's name */

    struct command_line line;
    struct option_spec options[OPTIONS_MAX];
    bool json;
    struct client_options dialling;

    struct client *client;
    struct progress progress;
    struct arena arena; /* for whatever may last as long as the call */
};

/* Each adds to the options, in the order in which --help lists them. */
void call_declare(struct call *call, const struct option_spec *options, size_t count);
void call_declare_json(struct call *call);
void call_declare_master(struct call *call);

/* Also returns false after --help or --version, which `line.answered` tells from a failure. */
bool call_parse(struct call *call, struct error *error);

/* Declares --json and the master's options, and parses. It insists on a master. */
bool call_parse_for_master(struct call *call, struct error *error);

/* For a command that can do nothing without one. */
bool call_need_master(const struct call *call, struct error *error);

/* Signals wait from here until call_hang_up(), so that the master can be told. */
bool call_dial(struct call *call, struct error *error);

/* Does not return if a signal came. Harmless if there is no connection. */
void call_hang_up(struct call *call);
