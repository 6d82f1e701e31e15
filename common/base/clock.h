/* The monotonic clock. Only shells and clients read it; the cores are told the time. */
#pragma once

/* Seconds since some fixed moment. */
double clock_seconds(void);
