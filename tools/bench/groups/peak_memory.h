/* The most device memory that some work takes, beyond what was in use before it. */
#ifndef TOOLS_BENCH_GROUPS_PEAK_MEMORY_H
#define TOOLS_BENCH_GROUPS_PEAK_MEMORY_H

#include "tools/bench/bench.h"

/* Call this before the work, and give its result to peak_memory_since afterwards. */
double peak_memory_start(const bench *b);

/* In bytes, or NaN if it cannot be told. On a GPU it is an upper bound: the most that the context's
 * pools have ever held, with their gaps, and the kernels that the work has loaded. */
double peak_memory_since(const bench *b, double start);

#endif
