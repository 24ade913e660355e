/* The assignment problem for the costs -log |a(i, j)|, by shortest augmenting paths (Duff and
 * Koster). SuperLU's own routine for it is not free, so distributions leave it out.
 *
 * Each row and column has a price. An entry's cost less its two prices is never negative, and is
 * zero where it is chosen. So Dijkstra's method finds the cheapest way to give one more row a
 * column, in which other rows move on to other columns. */
#include "solver/preconditioners/lu/matching.h"

#include <stdlib.h>

#include "base/error.h"

enum { NONE = -1, MOST_VISITS_PER_ENTRY = 200 };

typedef struct row {
    double price;
    int column;
} row;

typedef struct column {
    double price, distance;
    int row;
    int reached_from; /* a row */
    int search;       /* the latest that has reached it, counting from 1 */
} column;

typedef struct candidate {
    double distance;
    int column;
} candidate;

typedef struct matcher {
    const tvi_lu_lines *lines;
    double *costs;
    row *rows;
    column *columns;
    int64_t visits_left;

    /* Of the search in progress. The heap counts from 1, and may hold outdated distances. */
    int search;
    candidate *heap, nearest_free;
    int heap_size;
    int *settled, settled_count;
} matcher;

static void push(matcher *m, candidate c)
{
    int place = ++m->heap_size;
    for (; place > 1 && m->heap[place / 2].distance > c.distance; place /= 2)
        m->heap[place] = m->heap[place / 2];
    m->heap[place] = c;
}

static candidate pop(matcher *m)
{
    const candidate nearest = m->heap[1], last = m->heap[m->heap_size--];
    int place = 1;
    for (int child = 2; child <= m->heap_size; child = 2 * place) {
        if (child < m->heap_size && m->heap[child + 1].distance < m->heap[child].distance)
            ++child;
        if (m->heap[child].distance >= last.distance)
            break;
        m->heap[place] = m->heap[child];
        place = child;
    }
    m->heap[place] = last;
    return nearest;
}

/* Offers the columns of row i, which lies at that distance. */
static void visit_row(matcher *m, int i, double distance)
{
    for (int k = m->lines->starts[i]; k < m->lines->starts[i + 1]; ++k) {
        column *c = &m->columns[m->lines->indices[k]];
        const double step = fmax(m->costs[k] - m->rows[i].price - c->price, 0);
        const candidate offer = {distance + step, m->lines->indices[k]};
        const bool has_better = c->search == m->search && c->distance <= offer.distance;
        if (has_better || offer.distance >= m->nearest_free.distance)
            continue;
        c->search = m->search;
        c->distance = offer.distance;
        c->reached_from = i;
        if (c->row == NONE)
            m->nearest_free = offer;
        else
            push(m, offer);
    }
    m->visits_left -= m->lines->starts[i + 1] - m->lines->starts[i];
}

static void find_path(matcher *m, int start)
{
    m->search = start + 1;
    m->heap_size = m->settled_count = 0;
    m->nearest_free = (candidate){INFINITY, NONE};
    visit_row(m, start, 0);
    while (m->heap_size > 0 && m->heap[1].distance < m->nearest_free.distance) {
        const candidate next = pop(m);
        if (next.distance > m->columns[next.column].distance)
            continue;
        m->settled[m->settled_count++] = next.column;
        visit_row(m, m->columns[next.column].row, next.distance);
    }
}

static void take_path(matcher *m, int start)
{
    const double length = m->nearest_free.distance;
    m->rows[start].price += length;
    for (int k = 0; k < m->settled_count; ++k) {
        column *c = &m->columns[m->settled[k]];
        m->rows[c->row].price += length - c->distance;
        c->price -= length - c->distance;
    }
    for (int j = m->nearest_free.column; j != NONE;) {
        const int i = m->columns[j].reached_from, given_up = m->rows[i].column;
        m->columns[j].row = i;
        m->rows[i].column = j;
        j = given_up;
    }
}

/* Each column's price starts as its least cost. The rows' prices come with their first search. */
static void set_costs(matcher *m, const tvi_lu_matrix *a)
{
    for (int i = 0; i < a->order; ++i) {
        m->rows[i].column = NONE;
        m->columns[i] = (column){.price = INFINITY, .row = NONE};
    }
    for (int k = 0; k < m->lines->starts[a->order]; ++k) {
        column *c = &m->columns[m->lines->indices[k]];
        m->costs[k] = -log(fmax(tvi_lu_modulus(a, m->lines, k), DBL_MIN));
        c->price = fmin(c->price, m->costs[k]);
    }
}

static void match(matcher *m, int order, int *row_of_column, bool *is_singular)
{
    for (int i = 0; i < order && m->visits_left > 0; ++i) {
        find_path(m, i);
        if (m->nearest_free.column == NONE)
            *is_singular = true;
        else
            take_path(m, i);
    }
    int spare_row = 0;
    for (int j = 0; j < order; ++j) {
        while (m->columns[j].row == NONE && m->rows[spare_row].column != NONE)
            ++spare_row;
        row_of_column[j] = m->columns[j].row == NONE ? spare_row++ : m->columns[j].row;
    }
}

tv_status tvi_lu_match(const tvi_lu_matrix *a, int *row_of_column, bool *is_singular)
{
    const int64_t entries = a->by_rows.starts[a->order];
    matcher m = {.lines = &a->by_rows,
                 .costs = tvi_allocate(entries, sizeof *m.costs),
                 .rows = tvi_allocate(a->order, sizeof *m.rows),
                 .columns = tvi_allocate(a->order, sizeof *m.columns),
                 .visits_left = MOST_VISITS_PER_ENTRY * (entries + 1),
                 .heap = tvi_allocate(entries + 1, sizeof *m.heap),
                 .settled = tvi_allocate(a->order, sizeof *m.settled)};
    const bool has_room = m.costs && m.rows && m.columns && m.heap && m.settled;
    if (has_room) {
        set_costs(&m, a);
        match(&m, a->order, row_of_column, is_singular);
    }
    free(m.costs);
    free(m.rows);
    free(m.columns);
    free(m.heap);
    free(m.settled);
    return has_room ? TV_OK : TV_ERROR_MEMORY;
}
