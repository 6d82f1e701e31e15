#include "common/wire/core.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/alloc.h"

#define LOG_LINE_BYTES 1024

void message_release(struct message *message)
{
    buffer_release(message->head);
    buffer_release(message->body);
    message->head = message->body = NULL;
}

static void add(struct outbox *outbox, struct action action)
{
    outbox->actions =
        alloc_reserve(outbox->actions, &outbox->capacity, outbox->count + 1, sizeof action);
    outbox->actions[outbox->count++] = action;
}

void outbox_send(struct outbox *outbox, struct peer peer, struct buffer *head, struct buffer *body)
{
    add(outbox, (struct action){ACTION_SEND, .message = {peer, head, buffer_retain(body)}});
}

void outbox_forget(struct outbox *outbox, struct peer peer)
{
    add(outbox, (struct action){ACTION_FORGET, .message.peer = peer});
}

void outbox_run(struct outbox *outbox, struct task *task)
{
    add(outbox, (struct action){ACTION_RUN, .task = task});
}

void outbox_log(struct outbox *outbox, const char *format, ...)
{
    if (outbox->has_no_log)
        return;
    char *text = alloc_array(LOG_LINE_BYTES, 1);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, LOG_LINE_BYTES, format, arguments);
    va_end(arguments);
    add(outbox, (struct action){ACTION_LOG, .text = text});
}

void outbox_clear(struct outbox *outbox)
{
    for (size_t i = 0; i < outbox->count; i++) {
        message_release(&outbox->actions[i].message);
        free(outbox->actions[i].text);
    }
    free(outbox->actions);
    *outbox = (struct outbox){.deadline = outbox->deadline};
}
