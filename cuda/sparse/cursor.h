/* Reads a planned slice's entries from the CSR, lane by lane, with the columns of a product. */
#ifndef CUDA_SPARSE_CURSOR_H
#define CUDA_SPARSE_CURSOR_H

#include "cuda/sparse/format.h"
#include "spgpu/formulas/sparse.h"

enum { LANES = TVK_SLICE_LANES };

typedef struct source {
    const tvi_csr *csr;
    const tvi_column_map *map;
    int64_t lower_ghosts;
    tvk_sparse_matrix rows; /* just what tvk_row_of_lane reads */
    size_t value_bytes;
    tvk_scalar one;
    bool in_parallel; /* there are enough entries for threads */
} source;

/* Each lane's next entry. */
typedef struct cursor {
    const source *from;
    bool joined, met_ghost;
    int stride;
    uint32_t lanes; /* those that have one */
    int64_t entry[LANES], end[LANES], column[LANES];
} cursor;

static inline void read_column(cursor *c, int lane)
{
    if (c->entry[lane] >= c->end[lane]) {
        c->lanes &= ~(UINT32_C(1) << lane);
        return;
    }
    if (c->joined) {
        c->column[lane] = c->entry[lane];
        return;
    }
    const tvi_column_map *map = c->from->map;
    const int64_t global = tvi_csr_column(c->from->csr, c->entry[lane]);
    c->column[lane] = global - map->first;
    if (c->column[lane] < 0 || c->column[lane] >= map->owned) {
        const int64_t ghost = tvi_count_below(map->ghosts, map->ghost_count, global);
        c->column[lane] = ghost - c->from->lower_ghosts + (global < map->first ? 0 : map->owned);
        c->met_ghost = true;
    }
}

static inline cursor cursor_at_start(const source *from, const planned_slice *planned)
{
    const bool shared = tvk_lanes_share_row(planned->slice);
    cursor c = {.from = from,
                .joined = planned->slice.kind == TVK_JOINED_ROW,
                .stride = shared ? LANES : 1,
                .lanes = UINT32_MAX};
    for (int lane = 0; lane < LANES; ++lane) {
        const int32_t row = tvk_row_of_lane(&from->rows, planned->slice, lane);
        if (shared) {
            c.entry[lane] = planned->first + lane;
            c.end[lane] = planned->end;
        } else if (row >= 0) {
            c.entry[lane] = tvi_csr_start(from->csr, row);
            c.end[lane] = tvi_csr_start(from->csr, row + 1);
        }
        read_column(&c, lane);
    }
    return c;
}

/* Loop over a set of lanes with: for (rest = lanes; rest; rest &= rest - 1) */
static inline int first_lane(uint32_t lanes)
{
    return __builtin_ctz(lanes);
}

static inline void advance(cursor *c, uint32_t lanes)
{
    for (uint32_t rest = lanes; rest; rest &= rest - 1) {
        c->entry[first_lane(rest)] += c->stride;
        read_column(c, first_lane(rest));
    }
}

#endif
