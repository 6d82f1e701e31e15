/* A question about a dataset's rows, which never change, and each part's reply to it. */
#pragma once

#include <stdbool.h>

#include "common/base/buffer.h"

/* A zeroed memo is empty. It owns its buffers. */
struct memo {
    struct buffer *question;
    struct buffer **replies;
    size_t reply_count, reply_bytes;
};

size_t memo_bytes(const struct memo *memo);
bool memo_answers(const struct memo *memo, const struct buffer *question);

/* Copies the reply, which may share a larger buffer. */
void memo_add_reply(struct memo *memo, const struct buffer *reply);
void memo_clear(struct memo *memo);
