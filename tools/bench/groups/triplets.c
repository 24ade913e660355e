#include "tools/bench/groups/triplets.h"

#include <stdlib.h>

static host_triplets with_room(const char *name, int64_t size, int64_t count)
{
    return (host_triplets){.name = name,
                           .size = size,
                           .rows = bench_allocate(count, sizeof(int32_t)),
                           .columns = bench_allocate(count, sizeof(int32_t)),
                           .values = bench_allocate(count, sizeof(double))};
}

/* The values differ from triplet to triplet, so that a wrong map shows in the product. */
static void add_element(host_triplets *t, int corners, const int64_t *nodes)
{
    for (int i = 0; i < corners; ++i)
        for (int j = 0; j < corners; ++j) {
            t->rows[t->count] = (int32_t)nodes[i];
            t->columns[t->count] = (int32_t)nodes[j];
            t->values[t->count] = (i == j ? corners : -1) + (double)(t->count % 1009) / 1009;
            ++t->count;
        }
}

host_triplets hexahedron_triplets(int64_t side)
{
    enum { CORNERS = 8 };
    const int64_t cells = (side - 1) * (side - 1) * (side - 1);
    host_triplets t = with_room("27-point", side * side * side, cells * CORNERS * CORNERS);
    for (int64_t cell = 0; cell < cells; ++cell) {
        const int64_t x = cell % (side - 1), y = cell / (side - 1) % (side - 1);
        const int64_t z = cell / (side - 1) / (side - 1);
        int64_t nodes[CORNERS];
        for (int k = 0; k < CORNERS; ++k)
            nodes[k] = x + k % 2 + side * (y + k / 2 % 2 + side * (z + k / 4));
        add_element(&t, CORNERS, nodes);
    }
    return t;
}

host_triplets edge_triplets(const host_matrix *m)
{
    host_triplets t = with_room(m->name, m->rows, 2 * m->row_starts[m->rows]);
    for (int64_t row = 0; row < m->rows; ++row)
        for (int64_t k = m->row_starts[row]; k < m->row_starts[row + 1]; ++k)
            if (m->indices[k] > row)
                add_element(&t, 2, (const int64_t[]){row, m->indices[k]});
    return t;
}

void host_triplets_free(host_triplets *t)
{
    free(t->rows);
    free(t->columns);
    free(t->values);
}

double *triplets_times(const host_triplets *t, const double *x)
{
    double *y = bench_allocate(t->size, sizeof *y);
    for (int64_t k = 0; k < t->count; ++k)
        y[t->rows[k]] += t->values[k] * x[t->columns[k]];
    return y;
}
