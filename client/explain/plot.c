#include "client/explain/plot.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "client/explain/figures.h"
#include "common/base/numbers.h"

#define MOST_TICKS 16
#define MOST_KNOTS 40
/* In pixels. */
#define PADDING 12
#define LABEL_HEIGHT 16
#define DIGIT_WIDTH 8
#define X_TICK_SPACING 70
#define Y_TICK_SPACING 36

struct ticks {
    double values[MOST_TICKS];
    struct figure labels[MOST_TICKS];
    size_t count;
};

struct scale scale_around(const double *values, size_t count)
{
    struct scale scale = {.least = NAN, .most = NAN};
    for (size_t i = 0; i < count; i++) {
        scale.least = fmin(scale.least, values[i]);
        scale.most = fmax(scale.most, values[i]);
    }
    return scale;
}

static double bend(const struct scale *scale, double value)
{
    if (scale->ticks != TICKS_POWERS)
        return value;
    return value < 1 ? value : 1 + log10(value);
}

double scale_place(const struct scale *scale, double value)
{
    const double least = bend(scale, scale->least), range = bend(scale, scale->most) - least;
    const double along = range > 0 ? (bend(scale, value) - least) / range : 0.5;
    return scale->start + MIN(MAX(along, 0), 1) * (scale->end - scale->start);
}

/* The least of 1, 2 or 5 times a power of ten that is no less. */
static double round_step(double least)
{
    double power = 1;
    while (power > least)
        power /= 10;
    while (power * 10 < least)
        power *= 10;
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void add_tick(struct ticks *ticks, const struct scale *scale, double value, double step)
{
    if (ticks->count == MOST_TICKS || value < scale->least || value > scale->most)
        return;
    ticks->values[ticks->count] = value;
    ticks->labels[ticks->count++] =
        scale->ticks == TICKS_REAL ? figure_beside(value, step) : figure_of_count((uint64_t)value);
}

static struct ticks choose_ticks(const struct scale *scale, int wanted)
{
    struct ticks ticks = {0};
    const double least_step = (scale->most - scale->least) / wanted;
    if (scale->ticks == TICKS_NONE || isnan(least_step))
        return ticks;
    if (least_step < DBL_MIN) {
        add_tick(&ticks, scale, scale->least, 0);
        return ticks;
    }
    const double step = round_step(scale->ticks == TICKS_REAL ? least_step : MAX(least_step, 1));
    double power = 0;
    for (int i = 0; i < MOST_TICKS; i++) {
        add_tick(&ticks, scale,
                 scale->ticks == TICKS_POWERS ? power : (ceil(scale->least / step) + i) * step,
                 step);
        power = MAX(power * 10, 1);
    }
    return ticks;
}

static double label_width(const struct ticks *ticks)
{
    size_t longest = 0;
    for (size_t i = 0; i < ticks->count; i++)
        longest = MAX(longest, strlen(ticks->labels[i].text));
    return (double)longest * DIGIT_WIDTH;
}

void plot_begin(struct plot *plot)
{
    FILE *stream = plot->stream;
    struct scale *x = &plot->x, *y = &plot->y;
    const struct ticks across = choose_ticks(x, plot->width / X_TICK_SPACING);
    const struct ticks up = choose_ticks(y, MIN(plot->height / Y_TICK_SPACING, MOST_TICKS - 1));
    x->start = PADDING + MAX(label_width(&up), label_width(&across) / 2);
    x->end = plot->width - MAX(PADDING, label_width(&across) / 2);
    y->start = plot->height - PADDING - (across.count ? LABEL_HEIGHT : 0);
    y->end = PADDING;

    fprintf(stream, "<svg viewBox=\"0 0 %d %d\" role=img aria-label=\"%s\">\n", plot->width,
            plot->height, plot->label);
    for (size_t i = 0; i < up.count; i++) {
        const double at = scale_place(y, up.values[i]);
        fprintf(stream,
                "<path class=grid d=\"M%.1f %.1fH%.1f\"/>"
                "<text x=%.1f y=%.1f dy=4 text-anchor=end>%s</text>\n",
                x->start, at, x->end, x->start - DIGIT_WIDTH, at, up.labels[i].text);
    }
    for (size_t i = 0; i < across.count; i++) {
        const double at = scale_place(x, across.values[i]);
        fprintf(stream,
                "<path class=grid d=\"M%.1f %.1fV%.1f\"/>"
                "<text x=%.1f y=%.1f dy=4 text-anchor=middle>%s</text>\n",
                at, y->start, y->end, at, y->start + LABEL_HEIGHT, across.labels[i].text);
    }
}

void plot_line(const struct plot *plot, const double *x, const double *y, size_t count)
{
    fputs("<polyline class=line points=\"", plot->stream);
    for (size_t i = 0; i < count; i++)
        if (!isnan(y[i]))
            fprintf(plot->stream, "%.1f,%.1f ", scale_place(&plot->x, x[i]),
                    scale_place(&plot->y, y[i]));
    fputs("\"/>\n", plot->stream);
    for (size_t i = 0; count <= MOST_KNOTS && i < count; i++)
        if (!isnan(y[i]))
            fprintf(plot->stream,
                    "<circle class=knot cx=%.1f cy=%.1f r=3.5><title>%s: %s</title></circle>\n",
                    scale_place(&plot->x, x[i]), scale_place(&plot->y, y[i]), figure(x[i]).text,
                    figure(y[i]).text);
}

void plot_mark(const struct plot *plot, double x)
{
    fprintf(plot->stream, "<path class=mark d=\"M%.1f %.1fV%.1f\"/>\n", scale_place(&plot->x, x),
            plot->y.start, plot->y.end);
}

void plot_end(const struct plot *plot)
{
    fputs("</svg>\n", plot->stream);
}
