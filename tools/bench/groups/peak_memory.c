#include "config.h"

#include "tools/bench/groups/peak_memory.h"

#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAVE_CUDA
#include "tools/bench/peers/gpu.h"
#endif

/* Linux's record of the most memory that the process has had resident. */
static double resident_peak(void)
{
    static const char key[] = "VmHWM:";
    FILE *file = fopen("/proc/self/status", "r");
    if (!file)
        return NAN;
    double kibibytes = NAN;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0)
            kibibytes = strtod(line + strlen(key), NULL);
    (void)fclose(file);
    return 1024 * kibibytes;
}

/* Brings that record down to what is in use now. */
static bool reset_resident_peak(void)
{
    malloc_trim(0);
    FILE *file = fopen("/proc/self/clear_refs", "w");
    if (!file)
        return false;
    (void)fputs("5", file);
    return fclose(file) == 0;
}

double peak_memory_start(const bench *b)
{
    if (!b->on_gpu)
        return reset_resident_peak() ? resident_peak() : NAN;
    int64_t available = 0;
    BENCH_TV(tv_device_wait(b->context));
    BENCH_TV(tv_memory_available(b->context, &available));
    return (double)available;
}

/* The set-ups' pool keeps what it has taken, up to an eighth of the card. tv_memory_available
 * counts its idle part as free, and the driver does not. */
double peak_memory_since(const bench *b, double start)
{
#ifdef HAVE_CUDA
    if (b->on_gpu) {
        size_t free_bytes = 0, total_bytes = 0;
        BENCH_CALL(cudaMemGetInfo(&free_bytes, &total_bytes));
        const double taken = start - (double)free_bytes;
        return taken < (double)total_bytes / 10 ? taken : NAN;
    }
#endif
    (void)b;
    return resident_peak() - start;
}
