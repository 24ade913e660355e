/* With pivots on the diagonal, L and U lie within the Cholesky factor of the pattern of A + A^T.
 * With any pivots, they are no larger than that of A^T A (George and Ng). Either is counted by
 * walking up the elimination tree from each entry, which needs no room for the factor itself. */
#include "solver/preconditioners/lu/ordering.h"

#include "base/error.h"
#include "solver/preconditioners/lu/graph.h"

/* A graph is tangled, as a random one is and no large mesh, if more than one in so many of its
 * nodes lie at one distance from some node. If its factors fill in, SuperLU's threshold ILU takes
 * quadratic time, and so gets only diagonal blocks. Even the ordering would take minutes on the
 * largest such graphs, which are cut into blocks at once. */
enum { TANGLED_SHARE = 8, TANGLED_BLOCK = 4096, MOST_TANGLED_ORDER = 400000 };

enum { NO_PARENT = 0 }; /* a parent comes after its child, and so is never the first */

typedef struct counter {
    tvi_lu_matrix *a;
    int *places;
    int *columns;      /* at each place */
    int *first_places; /* in each row */
    int *parents, *visitors, *lengths;
    tvi_lu_cost cost;
    tvi_lu_lines incidence;
} counter;

/* Counts the entries that one at (place, from) causes in the factor's row `place`. A column of
 * length n takes 2 n^2 operations. */
static void walk(counter *c, int from, int place)
{
    for (int k = from; k < place && c->visitors[k] != place; k = c->parents[k]) {
        if (c->parents[k] == NO_PARENT)
            c->parents[k] = place;
        c->visitors[k] = place;
        c->cost.entries += 1;
        c->cost.flops += 4.0 * c->lengths[k] + 2;
        ++c->lengths[k];
    }
}

typedef void row_counter(counter *c, int column, int place);

static void count_in_sum(counter *c, int column, int place)
{
    const tvi_lu_lines *sides[] = {&c->a->by_columns, &c->a->by_rows};
    for (int side = 0; side < 2; ++side)
        for (int k = sides[side]->starts[column]; k < sides[side]->starts[column + 1]; ++k)
            walk(c, c->places[sides[side]->indices[k]], place);
}

/* A row of A joins all its columns in A^T A. That fills as much as joining each to the first. */
static void count_in_product(counter *c, int column, int place)
{
    const tvi_lu_lines *columns = &c->a->by_columns;
    for (int k = columns->starts[column]; k < columns->starts[column + 1]; ++k)
        walk(c, c->first_places[columns->indices[k]], place);
}

static tvi_lu_cost count(counter *c, row_counter *count_row, tvi_lu_cost limit)
{
    const int order = c->a->order;
    for (int k = 0; k < order; ++k)
        c->parents[k] = c->visitors[k] = c->lengths[k] = 0;
    c->cost = (tvi_lu_cost){.entries = order};
    for (int place = 0; place < order; ++place) {
        count_row(c, c->columns[place], place);
        if (c->cost.entries > limit.entries || c->cost.flops > limit.flops)
            return (tvi_lu_cost){INFINITY, INFINITY};
    }
    return c->cost;
}

static void find_first_places(const counter *c)
{
    const tvi_lu_lines *rows = &c->a->by_rows;
    for (int i = 0; i < c->a->order; ++i) {
        c->first_places[i] = c->places[i];
        for (int k = rows->starts[i]; k < rows->starts[i + 1]; ++k)
            c->first_places[i] = (int)tvk_min(c->first_places[i], c->places[rows->indices[k]]);
    }
}

static void list_columns(const counter *c)
{
    for (int j = 0; j < c->a->order; ++j)
        c->columns[c->places[j]] = j;
}

/* Approximate minimum degree on A + A^T. That is the pattern of E^T E, where E has a row for each
 * edge, so COLAMD can do it. SuperLU's own minimum degree takes minutes on a tangled graph. Dense
 * nodes go to the end. */
static void order_by_minimum_degree(const counter *c, SuperMatrix view)
{
    memset(c->incidence.starts, 0, (size_t)(c->a->order + 1) * sizeof *c->incidence.starts);
    const int edges = tvi_lu_list_edges(c->a, &c->incidence, c->visitors);
    NCformat pattern = {
        .nnz = 2 * edges, .colptr = c->incidence.starts, .rowind = c->incidence.indices};
    view.nrow = (int)tvk_max(edges, c->a->order);
    view.Store = &pattern;
    get_perm_c(COLAMD, &view, c->places);
    list_columns(c);
    int place = 0;
    for (int dense = 0; dense <= 1; ++dense)
        for (int k = 0; k < c->a->order; ++k)
            if (tvi_lu_is_dense(c->a, c->columns[k]) == dense)
                c->places[c->columns[k]] = place++;
    list_columns(c);
}

/* If a dense row stood in for a tiny pivot, it would fill every row that it is subtracted from. */
static void scale_down_dense_rows(tvi_lu_matrix *a)
{
    const double factor = 0x1p-30;
    const tvi_lu_lines *columns = &a->by_columns;
    for (int i = 0; i < a->order; ++i)
        if (tvi_lu_is_dense(a, i))
            a->row_scales[i] *= factor;
    for (int k = 0; k < tvi_lu_entries(a); ++k)
        if (tvi_lu_is_dense(a, columns->indices[k]))
            tvi_store_scalar(a->type, columns->values, k,
                             factor * tvi_load_scalar(a->type, columns->values, k));
}

/* A row makes a full block in A^T A. Knowing that spares COLAMD, which is slow on long rows. */
static bool has_too_long_row(const tvi_lu_matrix *a, tvi_lu_cost limit)
{
    for (int i = 0; i < a->order; ++i) {
        const double length = tvi_lu_length(&a->by_rows, i);
        if (2 * length * length * length / 3 > limit.flops)
            return true;
    }
    return false;
}

/* Partial pivoting is the safer, so a diagonal that had to be made strong gives the pivots only if
 * the other bound is too high, as one dense row makes it. */
static tvi_lu_ordering choose(counter *c, SuperMatrix *view, tvi_lu_cost limit)
{
    if (!c->a->had_strong_diagonal && !has_too_long_row(c->a, limit)) {
        get_perm_c(COLAMD, view, c->places);
        list_columns(c);
        find_first_places(c);
        const tvi_lu_cost bound = count(c, count_in_product, limit);
        if (isfinite(bound.entries))
            return (tvi_lu_ordering){.bound = bound};
    }
    order_by_minimum_degree(c, *view);
    const tvi_lu_cost bound = count(c, count_in_sum, limit);
    if (isfinite(bound.entries))
        scale_down_dense_rows(c->a);
    return (tvi_lu_ordering){.pivots_on_diagonal = true, .bound = bound};
}

static tvi_lu_ordering choose_or_cut(counter *c, SuperMatrix *view, tvi_lu_cost limit)
{
    const int order = c->a->order;
    const bool is_tangled =
        tvi_lu_widest_level(c->a, c->columns, c->visitors) > order / TANGLED_SHARE;
    tvi_lu_ordering ordering = {.bound = {INFINITY, INFINITY}};
    if (!is_tangled || order <= MOST_TANGLED_ORDER)
        ordering = choose(c, view, limit);
    if (!is_tangled || isfinite(ordering.bound.entries))
        return ordering;
    tvi_lu_keep_blocks(c->a, TANGLED_BLOCK);
    ((NCformat *)view->Store)->nnz = tvi_lu_entries(c->a);
    order_by_minimum_degree(c, *view);
    return ordering;
}

tv_status tvi_lu_order(tvi_lu_matrix *a, SuperMatrix *view, tvi_lu_cost limit, int *places,
                       tvi_lu_ordering *ordering)
{
    const int64_t order = a->order;
    int *work = tvi_allocate(6 * order + 1 + 2 * (int64_t)tvi_lu_entries(a), sizeof *work);
    if (!work)
        return TV_ERROR_MEMORY;
    counter c = {.a = a,
                 .places = places,
                 .columns = work,
                 .first_places = work + order,
                 .parents = work + 2 * order,
                 .visitors = work + 3 * order,
                 .lengths = work + 4 * order,
                 .incidence = {.starts = work + 5 * order, .indices = work + 6 * order + 1}};
    *ordering = choose_or_cut(&c, view, limit);
    free(work);
    return TV_OK;
}
