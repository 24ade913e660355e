#include "tools/bench/ranges.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT_BYTES = 96, MAX_ROWS = 2048 };

typedef struct interval {
    double low, high;
} interval;

typedef struct range {
    char label[TEXT_BYTES], peer[TEXT_BYTES];
    bool peer_varies;
    int last_run;
    interval microseconds, speed_up;
} range;

struct ranges {
    range *rows;
    int count, run;
};

/* A run may report twice under one label, with two peers. Those are told apart by their order. */
static range *range_of(ranges *all, const char *label, const char *peer)
{
    for (int k = 0; k < all->count; ++k)
        if (all->rows[k].last_run < all->run && strcmp(all->rows[k].label, label) == 0)
            return &all->rows[k];
    bench_check_code(all->count == MAX_ROWS, "adding a range");
    range *added = &all->rows[all->count++];
    *added = (range){.microseconds = {NAN, NAN}, .speed_up = {NAN, NAN}};
    (void)snprintf(added->label, sizeof added->label, "%s", label);
    (void)snprintf(added->peer, sizeof added->peer, "%s", peer);
    return added;
}

/* fmin and fmax pass over NaN. */
static void widen(interval *seen, double value)
{
    *seen = (interval){fmin(seen->low, value), fmax(seen->high, value)};
}

void ranges_record(ranges *all, const char *group, measurement m)
{
    char label[TEXT_BYTES];
    (void)snprintf(label, sizeof label, "%-12s %-24s %-7s %9" PRId64 " x %-7" PRId64, group,
                   m.operation, tv_type_name(m.type), m.rows, m.columns);
    const char *peer = m.peer ? m.peer->name : "";
    range *row = range_of(all, label, peer);
    row->last_run = all->run;
    row->peer_varies |= strcmp(row->peer, peer) != 0;
    widen(&row->microseconds, m.microseconds);
    widen(&row->speed_up, bench_speed_up(m));
}

static void print_ranges(const ranges *all)
{
    printf("\nThe range of %d runs\n%-12s %-24s %-7s %9s x %-7s %22s %18s  %s\n", all->run, "group",
           "operation", "type", "rows", "columns", "us", "speed-up", "peer");
    for (int k = 0; k < all->count; ++k) {
        const range *row = &all->rows[k];
        printf("%s %9.1f to %9.1f", row->label, row->microseconds.low, row->microseconds.high);
        if (!isnan(row->speed_up.low))
            printf(" %6.2fx to %6.2fx  %s%s", row->speed_up.low, row->speed_up.high, row->peer,
                   row->peer_varies ? ", or another form" : "");
        printf("\n");
    }
}

void ranges_repeat(bench *b, int runs, void (*run)(bench *b, const void *argument),
                   const void *argument)
{
    ranges all = {.rows = bench_allocate(MAX_ROWS, sizeof(range))};
    b->ranges = runs > 1 ? &all : NULL;
    for (; all.run < runs; ++all.run)
        run(b, argument);
    if (b->ranges)
        print_ranges(&all);
    b->ranges = NULL;
    free(all.rows);
}
