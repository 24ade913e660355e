#include "solver/preconditioners/lu/graph.h"

enum { SIDES = 2, UNMARKED = -1 };

static const tvi_lu_lines *side_of(const tvi_lu_matrix *a, int side)
{
    return side == 0 ? &a->by_rows : &a->by_columns;
}

bool tvi_lu_is_dense(const tvi_lu_matrix *a, int node)
{
    const int64_t length =
        tvk_max(tvi_lu_length(&a->by_rows, node), tvi_lu_length(&a->by_columns, node));
    return length * length > 100 * (int64_t)a->order;
}

static void clear_marks(const tvi_lu_matrix *a, int *marks)
{
    for (int node = 0; node < a->order; ++node)
        marks[node] = UNMARKED;
}

/* Takes each edge once, from its higher node. It adds 1 to the starts of both its nodes; or, when
 * it `fills`, it puts the edge before them. */
static int visit_edges(const tvi_lu_matrix *a, const tvi_lu_lines *incidence, int *marks,
                       bool fills)
{
    int edges = 0;
    clear_marks(a, marks);
    for (int node = 0; node < a->order; ++node)
        for (int side = 0; side < SIDES && !tvi_lu_is_dense(a, node); ++side) {
            const tvi_lu_lines *lines = side_of(a, side);
            for (int k = lines->starts[node]; k < lines->starts[node + 1]; ++k) {
                const int other = lines->indices[k];
                if (other >= node || marks[other] == node || tvi_lu_is_dense(a, other))
                    continue;
                marks[other] = node;
                if (fills) {
                    incidence->indices[--incidence->starts[node]] = edges;
                    incidence->indices[--incidence->starts[other]] = edges;
                } else {
                    ++incidence->starts[node];
                    ++incidence->starts[other];
                }
                ++edges;
            }
        }
    return edges;
}

int tvi_lu_list_edges(const tvi_lu_matrix *a, const tvi_lu_lines *incidence, int *marks)
{
    (void)visit_edges(a, incidence, marks, false);
    for (int node = 0; node < a->order; ++node)
        incidence->starts[node + 1] += incidence->starts[node];
    return visit_edges(a, incidence, marks, true);
}

/* Gives the new end of the queue. */
static int queue_neighbours(const tvi_lu_matrix *a, int node, int *queue, int end, int *marks)
{
    for (int side = 0; side < SIDES && !tvi_lu_is_dense(a, node); ++side) {
        const tvi_lu_lines *lines = side_of(a, side);
        for (int k = lines->starts[node]; k < lines->starts[node + 1]; ++k)
            if (marks[lines->indices[k]] == UNMARKED) {
                marks[lines->indices[k]] = node;
                queue[end++] = lines->indices[k];
            }
    }
    return end;
}

int tvi_lu_widest_level(const tvi_lu_matrix *a, int *queue, int *marks)
{
    int widest = 0, next = 0, end = 0;
    clear_marks(a, marks);
    for (int root = 0; root < a->order; ++root) {
        if (marks[root] != UNMARKED)
            continue;
        marks[root] = root;
        queue[end++] = root;
        while (next < end) {
            widest = (int)tvk_max(widest, end - next);
            for (const int level_end = end; next < level_end; ++next)
                end = queue_neighbours(a, queue[next], queue, end, marks);
        }
    }
    return widest;
}

void tvi_lu_keep_blocks(const tvi_lu_matrix *a, int size)
{
    for (int side = 0; side < SIDES; ++side) {
        const tvi_lu_lines *lines = side_of(a, side);
        int kept = 0, k = 0;
        for (int line = 0; line < a->order; ++line) {
            for (; k < lines->starts[line + 1]; ++k) {
                if (lines->indices[k] / size != line / size)
                    continue;
                lines->indices[kept] = lines->indices[k];
                tvi_store_scalar(a->type, lines->values, kept,
                                 tvi_load_scalar(a->type, lines->values, k));
                ++kept;
            }
            lines->starts[line + 1] = kept;
        }
    }
}
