/* Numbers rounded for reading. NaN is a dash. */
#pragma once

#include <stdint.h>

/* Returned by value, so its text lasts to the end of the caller's expression. */
struct figure {
    char text[32];
};

/* Four digits, or all those before the point: "0.01234", "12.34", "123456", "1.235e+12" */
struct figure figure(double value);

/* With as many digits as suit a change of this size: more if it is small, fewer if large. */
struct figure figure_beside(double value, double change);

/* "+1.23", "-4560" */
struct figure figure_of_change(double change);

/* Of a share from 0 to 1: "12.3%", "<0.1%" */
struct figure figure_of_share(double share);

/* "1,234,567" */
struct figure figure_of_count(uint64_t count);
