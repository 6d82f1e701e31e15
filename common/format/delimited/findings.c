#include "common/format/delimited/findings.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/format/delimited/digits.h"

void findings_begin(struct findings *findings, const struct row_plan *plan,
                    const struct style *style, const struct piece *piece)
{
    const size_t columns = plan->layout->columns;
    findings_free(findings);
    *findings = (struct findings){.style = *style, .counted = piece->text.begin};
    findings->style.shapes = alloc_copy(style->shapes, columns, sizeof *style->shapes);
    if (style->dresses)
        findings->style.dresses = alloc_copy(style->dresses, columns, sizeof *style->dresses);
}

static bool accept_mark(struct findings *findings, const struct row_plan *plan, struct span cell,
                        enum cell_kind kind)
{
    struct decimal *decimal = &findings->style.decimal;
    const char mark = cell_mark(kind);
    if (!decimal->mark)
        decimal->mark = mark;
    if (mark != decimal->mark)
        return false;
    if (!findings->first_marked.begin)
        findings->first_marked = cell;
    /* The semicolon is the separator of the countries that write 1,5. Elsewhere, points are judged
     * a column at a time. */
    decimal->is_clear |=
        kind == CELL_POINT || kind == CELL_COMMA ||
        (mark == '.' && plan->layout->separator != ';' && !plan->options->formatted);
    return true;
}

static bool accept_kind(struct findings *findings, const struct row_plan *plan, enum field_use use,
                        struct span cell, enum cell_kind kind)
{
    if (kind == CELL_GAP)
        return use == FIELD_WEIGHT || plan->options->missing != MISSING_REFUSE;
    if (cell_has_mark(kind))
        return use == FIELD_COUNTED || accept_mark(findings, plan, cell, kind);
    return kind == CELL_UNMARKED;
}

static bool accept_dress(uint32_t *known, uint32_t dress)
{
    *known = *known ? *known : dress;
    return *known == dress;
}

static struct sighting sight(struct findings *findings, size_t row, struct span cell)
{
    findings->line_ends += text_count_line_ends((struct span){findings->counted, cell.begin});
    findings->counted = cell.begin;
    return (struct sighting){cell, row, findings->line_ends};
}

/* Returns whether it is the column's first of a suspect shape. */
static bool note_shape(struct findings *findings, size_t column, struct span cell, double value,
                       bool is_dressed)
{
    uint8_t *shapes =
        is_dressed ? &findings->tallies[column].dressed_shapes : &findings->style.shapes[column];
    if (*shapes & SHAPE_DECIMAL)
        return false;
    const struct span digits = is_dressed ? dress_find_digits(cell) : cell;
    const enum number_shape shape =
        span_size(digits) ? number_shape(digits.begin, digits.end, value) : SHAPE_FILLER;
    const bool is_first = shape & SHAPES_SUSPECT && !(*shapes & SHAPES_SUSPECT);
    *shapes |= shape;
    return is_first;
}

double findings_take_cell(struct findings *findings, const struct row_plan *plan, size_t row,
                          size_t column, struct span cell)
{
    const struct field *field = &plan->fields[column];
    const struct style *style = &findings->style;
    if (!findings->tallies)
        findings->tallies = alloc_zeroed(plan->layout->columns, sizeof *findings->tallies);
    struct tally *tally = &findings->tallies[column];
    double value;
    struct ascii_copy copy;
    const struct span text = digits_to_ascii(cell, &copy);
    enum cell_kind kind = cell_read(text, &value);
    if (field->dating && cell_is_date(kind, &value))
        kind = field->dating == DATING_PLAIN ? CELL_WORD : CELL_INFINITE; /* a number to refuse */
    const uint32_t dress =
        style->dresses ? cell_undress(text, style->decimal.mark, &kind, &value) : DRESS_NONE;
    tally->gaps += kind == CELL_GAP;
    tally->words += kind == CELL_WORD;
    if (kind == CELL_WORD && dress_may_have_suffix(text))
        suffixes_add(&tally->suffixes, dress_find_suffix(text));
    if (!accept_kind(findings, plan, field->use, cell, kind) ||
        (style->dresses && kind != CELL_GAP && !accept_dress(&style->dresses[column], dress))) {
        if (!tally->fault.cell.begin)
            tally->fault = sight(findings, row, cell);
        return 0;
    }
    if (kind == CELL_GAP)
        return NAN;
    if (note_shape(findings, column, text, value, dress != DRESS_NONE))
        tally->suspect = sight(findings, row, cell);
    return value;
}

void findings_free(struct findings *findings)
{
    free(findings->tallies);
    free(findings->style.shapes);
    free(findings->style.dresses);
}
