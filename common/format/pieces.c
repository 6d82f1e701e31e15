#include "common/format/pieces.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/format/intake.h"

/* A piece and its rows stay in a core's cache until they are copied. */
#define PIECE_SIZE (2 * SOURCE_BLOCK)
#define PIECES_PER_THREAD 16
#define LEAST_PIECE_SIZE (SOURCE_BLOCK / 2) /* for giving every thread some of a short text */

struct window {
    const struct piece_parser *parser;
    struct piece *pieces;
    size_t count, threads;
    size_t line; /* at which it starts */

    struct source *source;
    size_t ahead;         /* bytes to read while the pieces are parsed */
    struct error failure; /* of that */
};

static void parse_piece(const struct window *window, struct piece *piece)
{
    piece->stop = piece->text.end;
    piece->fault = NULL;
    window->parser->parse(window->parser->context, piece);
}

/* Reading ahead takes longest, so it comes first. */
static void do_task(void *context, size_t task, unsigned thread)
{
    (void)thread;
    struct window *window = context;
    if (task == 0)
        source_read_ahead(window->source, window->ahead, &window->failure);
    else
        parse_piece(window, &window->pieces[task - 1]);
}

static size_t count_pieces(const struct window *window, size_t size)
{
    const size_t shared =
        window->threads > 1 ? MIN(size / LEAST_PIECE_SIZE, 2 * window->threads) : 0;
    const size_t worthwhile = size / MAX(window->parser->least_size, 1);
    return clamp_size(MIN(MAX(size / PIECE_SIZE, shared), worthwhile), 1, MOST_PIECES);
}

static void cut_pieces(struct window *window, struct span lines, bool is_final)
{
    const size_t step = divide_up(span_size(lines), count_pieces(window, span_size(lines)));
    for (window->count = 0; span_size(lines); window->count++) {
        struct piece *piece = &window->pieces[window->count];
        const char *cut = text_next_line(lines.begin + MIN(step, span_size(lines)) - 1, lines.end);
        piece->index = window->count;
        piece->text = (struct span){lines.begin, cut};
        piece->end = lines.end;
        piece->is_final = is_final;
        lines.begin = cut;
    }
}

/* Hands over the rows, and moves `*start` past them. */
static bool join_pieces(struct window *window, struct reader *reader, const char **start,
                        struct error *error)
{
    struct table tables[MOST_PIECES];
    size_t count = 0, row = reader->input->rows;
    for (struct piece *piece = window->pieces;
         piece < window->pieces + window->count && *start >= piece->text.begin; piece++) {
        if (*start >= piece->text.end)
            continue;
        if (*start > piece->text.begin) {
            piece->text.begin = *start;
            parse_piece(window, piece);
        }
        piece->first_line = window->line;
        piece->first_row = row;
        if (!window->parser->join(window->parser->context, piece, error))
            return false;
        if (piece->fault) {
            *error = piece->error;
            return reader_blame(reader, "line", piece_line_of(piece, piece->fault), error);
        }
        tables[count++] = piece->pile.table;
        row += piece->pile.table.rows;
        window->line += piece->line_ends;
        *start = piece->stop;
    }
    return intake_copy(reader, tables, count, error);
}

static bool read_windows(struct window *window, struct reader *reader, struct error *error)
{
    struct source *source = &reader->source;
    const size_t threads = window->threads;
    const size_t size =
        clamp_size(2 * threads * window->parser->least_size,
                   MIN(threads * PIECES_PER_THREAD, MOST_PIECES) * PIECE_SIZE, SOURCE_MAX_LINE);
    for (size_t unfinished = 0; span_size(source->window) || !source->ended;) {
        struct span lines;
        if (!source_make_room(source, size, error) ||
            !source_lines(source, size, unfinished, &lines, error))
            return reader_blame(reader, "line", window->line, error);
        cut_pieces(window, lines, source_ends_with(source, lines));
        /* Enough to make the next window whole, if all these lines are used. */
        window->ahead = size - MIN((size_t)(source->window.end - lines.end) + unfinished, size);
        pool_for(reader->pool, 1 + window->count, do_task, window);
        const char *start = lines.begin;
        if (!join_pieces(window, reader, &start, error))
            return false;
        if (window->failure.kind) {
            *error = window->failure;
            return reader_blame(reader, "line", window->line, error);
        }
        source_drop(source, (size_t)(start - lines.begin));
        unfinished = (size_t)(lines.end - start);
    }
    return true;
}

bool pieces_read(struct reader *reader, const struct piece_parser *parser, size_t line,
                 struct error *error)
{
    const size_t known = source_file_size(&reader->source);
    struct window window = {parser, .threads = pool_threads(reader->pool), .line = line,
                            .source = &reader->source};
    const size_t most = known ? count_pieces(&window, known) : MOST_PIECES;
    window.pieces = alloc_zeroed(most, sizeof *window.pieces);
    const bool ok = read_windows(&window, reader, error);
    for (size_t i = 0; i < most; i++)
        pile_free(&window.pieces[i].pile);
    free(window.pieces);
    return ok;
}
