/* Reads a planned slice's entries from the CSR, lane by lane, with the columns of a product. */
#ifndef CUDA_SPARSE_ENCODER_CURSOR_H
#define CUDA_SPARSE_ENCODER_CURSOR_H

#include "cuda/sparse/encoder/format.h"
#include "spgpu/formulas/sparse.h"

enum { LANES = TVK_SLICE_LANES };

typedef struct source {
    const tvk_csr *csr;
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
    const int32_t column = c->from->csr->columns[c->entry[lane]];
    c->column[lane] = column;
    c->met_ghost |= tvk_is_ghost(c->from->csr->owned_columns, column);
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
            c.entry[lane] = from->csr->starts[row];
            c.end[lane] = from->csr->starts[row + 1];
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
