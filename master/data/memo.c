#include "master/data/memo.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

size_t memo_bytes(const struct memo *memo)
{
    return memo->question ? memo->question->size + memo->reply_bytes : 0;
}

bool memo_answers(const struct memo *memo, const struct buffer *question)
{
    return memo->reply_count && memo->question->size == question->size &&
           memcmp(memo->question->bytes, question->bytes, question->size) == 0;
}

void memo_add_reply(struct memo *memo, const struct buffer *reply)
{
    memo->replies = alloc_resize(memo->replies, memo->reply_count + 1, sizeof(struct buffer *));
    memo->replies[memo->reply_count++] = buffer_copy(reply->bytes, reply->size);
    memo->reply_bytes += reply->size;
}

void memo_clear(struct memo *memo)
{
    buffer_release(memo->question);
    for (size_t r = 0; r < memo->reply_count; r++)
        buffer_release(memo->replies[r]);
    free(memo->replies);
    *memo = (struct memo){0};
}
