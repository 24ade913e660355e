/* ILU's order: a colouring of the rows, and their positions colour by colour.
 *
 * ILU is best in the order in which a grid is usually numbered, where the rows that can be taken at
 * once form wavefronts. There are hundreds of those, so every eighth gets the same colour. A row's
 * wavefront is guessed as its depth in the forest in which its parent is the last neighbour before
 * it; that is exact on a grid. Rows that would share a colour with a neighbour, as many do on an
 * unstructured mesh, are then coloured greedily. */
#include <stdlib.h>

#include "solver/preconditioners/ilu/ilu.h"

/* More colours take fewer iterations, but each costs two launches in every application. */
enum { LEAST_PERIOD = 8 };

typedef struct graph {
    int64_t rows, entries;
    tvk_neighbours neighbours;
} graph;

static graph find_neighbours(tvi_setup *setup, const tvk_ilu_block *block)
{
    graph g = {.rows = block->a.rows};
    int64_t *starts = tvi_counters(setup, (size_t)(g.rows + 1) * sizeof *starts);
    TVI_FOR_EACH(setup, list_neighbours, g.rows, .block = *block,
                 .cursors = starts ? starts + 1 : NULL);
    tvi_scan(setup, starts, g.rows);
    g.entries = tvi_fetch_one(setup, starts, g.rows);
    g.neighbours = (tvk_neighbours){starts, tvi_temporary(setup, g.entries, sizeof(int32_t))};

    int64_t *cursors = tvi_temporary(setup, g.rows, sizeof *cursors);
    TVI_FOR_EACH(setup, copy_integers, g.rows, .from = tvi_int64s(starts),
                 .to = tvi_int64s(cursors));
    TVI_FOR_EACH(setup, list_neighbours, g.rows, .block = *block, .cursors = cursors,
                 .rows = g.neighbours.rows);
    tvi_release(setup, cursors);
    return g;
}

/* Gives each row's root, and its depth. */
static tvk_ancestor *find_roots(tvi_setup *setup, const graph *g)
{
    tvk_ancestor *buffers[2];
    for (int k = 0; k < 2; ++k)
        buffers[k] = tvi_temporary(setup, g->rows, sizeof(tvk_ancestor));
    int64_t *latest_busy_round = tvi_counters(setup, sizeof *latest_busy_round), round = 0;
    TVI_FOR_EACH(setup, find_parent, g->rows, .neighbours = g->neighbours, .ancestors = buffers[0]);
    do {
        ++round;
        TVI_FOR_EACH(setup, jump_to_ancestor, g->rows, .ancestors = buffers[(round - 1) % 2],
                     .next = buffers[round % 2], .round = round,
                     .latest_busy_round = latest_busy_round);
    } while (tvi_fetch_one(setup, latest_busy_round, 0) == round);
    tvi_release(setup, buffers[(round - 1) % 2]);
    return buffers[round % 2];
}

/* A wide stencil couples wavefronts that are far apart, and needs a period that spans them. Gaps
 * beyond the mean number of neighbours are not a stencil's, and would waste colours. */
static int32_t choose_period(tvi_setup *setup, const graph *g, const tvk_ancestor *roots)
{
    int64_t *counter = tvi_counters(setup, sizeof *counter);
    TVI_FOR_EACH(setup, measure_depth_gap, g->rows, .neighbours = g->neighbours, .roots = roots,
                 .widest = counter);
    const int64_t widest = tvi_fetch_one(setup, counter, 0);
    const bool is_stencil = widest * g->rows <= g->entries;
    return is_stencil ? (int32_t)tvk_max(widest + 1, LEAST_PERIOD) : LEAST_PERIOD;
}

/* Gives each row's colour, which is below *count. */
static int32_t *find_colours(tvi_setup *setup, const tvk_ilu_block *block, int32_t *count)
{
    const graph g = find_neighbours(setup, block);
    const tvk_ancestor *roots = find_roots(setup, &g);
    const int32_t period = choose_period(setup, &g, roots);
    int32_t *buffers[2];
    for (int k = 0; k < 2; ++k)
        buffers[k] = tvi_temporary(setup, g.rows, sizeof(int32_t));
    TVI_FOR_EACH(setup, colour_by_depth, g.rows, .neighbours = g.neighbours, .roots = roots,
                 .period = period, .colours = buffers[0]);
    tvi_release(setup, roots);

    tvk_colour_counters *counters = tvi_counters(setup, sizeof *counters), counted;
    int64_t round = 0;
    do {
        ++round;
        TVI_FOR_EACH(setup, colour_greedily, g.rows, .neighbours = g.neighbours,
                     .colours = buffers[(round - 1) % 2], .next = buffers[round % 2],
                     .round = round, .counters = counters);
        tvi_fetch_counters(setup, counters, sizeof counted, &counted);
    } while (counted.latest_busy_round == round);
    tvi_release(setup, buffers[(round - 1) % 2]);
    tvi_release(setup, g.neighbours.starts);
    tvi_release(setup, g.neighbours.rows);
    *count = (int32_t)counted.colours;
    return buffers[round % 2];
}

/* Lists the colours that have rows, and replaces each colour's start by the gap before it. */
static tv_status list_colours(const char *call, int64_t count, int64_t *starts,
                              tvi_ilu_order *order)
{
    order->colours = tvi_allocate(count, sizeof *order->colours);
    if (!order->colours)
        return TV_ERROR_MEMORY;
    for (int64_t colour = 0; colour < count; ++colour) {
        const int64_t rows = starts[colour + 1] - starts[colour];
        starts[colour] = order->length - starts[colour];
        if (rows > 0)
            order->colours[order->colour_count++] = (tvi_colour){order->length, rows};
        order->length += tvk_divide_up(rows, TVK_LEVEL_LANES) * TVK_LEVEL_LANES;
    }
    if (order->length >= INT32_MAX)
        return TVI_REFUSE("%s: a rank has too many rows for ILU; use more ranks", call);
    return TV_OK;
}

/* Rows with a zero diagonal come last, since the others' elimination may give them a pivot. */
void tvi_ilu_find_order(tvi_setup *setup, const tvk_ilu_block *block, tvi_ilu_order *order)
{
    const int64_t rows = block->a.rows;
    int32_t first_count = 0;
    int32_t *colours = find_colours(setup, block, &first_count);
    TVI_FOR_EACH(setup, postpone_zero_diagonal, rows, .a = block->a,
                 .parts = tvk_parts_of(block->a.type), .count = first_count, .colours = colours);
    const int64_t count = 2 * (int64_t)first_count;

    uint32_t *sorted_rows = tvi_temporary(setup, rows, sizeof *sorted_rows);
    TVI_FOR_EACH(setup, set_integers, rows, .list = tvi_int32s(sorted_rows), .step = 1);
    tvi_sort(setup, rows, tvi_int32s(colours), tvi_bits_below(count), sorted_rows);
    int64_t *starts = tvi_temporary(setup, count + 1, sizeof *starts);
    TVI_FOR_EACH(setup, start_colour, count + 1, .rows = rows, .sorted_colours = colours,
                 .starts = starts);

    int64_t *on_host = tvi_copy_to_host(setup, starts, count + 1, sizeof *starts);
    if (on_host)
        setup->status = list_colours(setup->call, count, on_host, order);
    const int64_t *gaps = tvi_upload(setup, on_host, count + 1, sizeof *gaps);
    free(on_host);
    int32_t *positions = tvi_temporary(setup, rows, sizeof *positions);
    TVI_FOR_EACH(setup, position_row, rows, .sorted_rows = sorted_rows, .sorted_colours = colours,
                 .gaps = gaps, .positions = positions);
    tvi_release(setup, sorted_rows);
    tvi_release(setup, colours);
    order->positions = tvi_keep(setup, positions);
    if (!order->positions) {
        free(order->colours);
        *order = (tvi_ilu_order){0};
    }
}
