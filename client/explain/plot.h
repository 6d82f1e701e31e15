/* SVG plots: the frame, its ticks, and the way from values to places on it. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#define PLOT_FULL_WIDTH 1040
#define PLOT_HALF_WIDTH 490

struct scale {
    double least, most;
    enum {
        TICKS_REAL,
        TICKS_WHOLE,
        TICKS_POWERS, /* for counts: 0, 1, 10, 100 and so on are evenly spaced */
        TICKS_NONE,
    } ticks;
    double start, end; /* on the plot; set by plot_begin() */
};

/* Fill in all but the scales' places. */
struct plot {
    FILE *stream;
    const char *label; /* for those who cannot see it */
    int width, height;
    struct scale x, y;
};

/* Just holds the values. Here and below, NaN is passed over. */
struct scale scale_around(const double *values, size_t count);

/* Values beyond the scale land on its ends. */
double scale_place(const struct scale *scale, double value);

void plot_begin(struct plot *plot);
void plot_line(const struct plot *plot, const double *x, const double *y, size_t count);

/* An upright line that singles out one x. */
void plot_mark(const struct plot *plot, double x);
void plot_end(const struct plot *plot);
