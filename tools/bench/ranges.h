/* The lowest and highest figures of each measurement, over several runs. */
#ifndef TOOLS_BENCH_RANGES_H
#define TOOLS_BENCH_RANGES_H

#include "tools/bench/bench.h"

/* Calls `run` that many times. After more than one, prints the range of all that they reported. */
void ranges_repeat(bench *b, int runs, void (*run)(bench *b, const void *argument),
                   const void *argument);

/* For bench_report. */
void ranges_record(ranges *all, const char *group, measurement m);

#endif
