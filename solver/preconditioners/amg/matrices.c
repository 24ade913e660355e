#include "solver/preconditioners/amg/matrices.h"

#include <stdlib.h>

/* The most entries that each of the back end's tables takes: three quarters of its places. */
static const int table_entries[TVK_PRODUCT_TABLES] = {24,  48,  96,
                                                      192, 384, TVK_MOST_PRODUCT_ENTRIES};

static int parts_of(const tvi_amg_builder *builder)
{
    return tvk_parts_of(builder->type);
}

static void allocate_entries(tvi_amg_builder *builder, tvk_rows *rows, int64_t count)
{
    rows->columns = tvi_temporary(&builder->setup, count, sizeof *rows->columns);
    rows->values = tvi_temporary(&builder->setup, count, tv_type_size(builder->type));
}

static tvk_rows rows_of_width(tvi_amg_builder *builder, int64_t count, int64_t width)
{
    tvk_rows rows = {.count = (int32_t)count, .width = (int32_t)width};
    allocate_entries(builder, &rows, count * width);
    return rows;
}

static void release_rows(tvi_setup *setup, const tvk_rows *rows)
{
    tvi_release(setup, rows->starts);
    tvi_release(setup, rows->ends);
    tvi_release(setup, rows->columns);
    tvi_release(setup, rows->values);
}

tvi_amg_matrix tvi_amg_rows_of_width(tvi_amg_builder *builder, const tvi_amg_space *rows, int width,
                                     const tvi_amg_space *columns)
{
    return (tvi_amg_matrix){.rows = rows_of_width(builder, rows->numbering.owned, width),
                            .columns = columns,
                            .own_entries = (int64_t)rows->numbering.owned * width,
                            .entries = rows->total * width,
                            .longest = width};
}

void tvi_amg_release(tvi_amg_builder *builder, const tvi_amg_matrix *a)
{
    release_rows(&builder->setup, &a->rows);
}

/* The entries whose columns are other ranks', on the host. The caller frees `rows`. */
typedef struct foreign_entries {
    int64_t count, *rows, *columns;
} foreign_entries;

static foreign_entries find_foreign(tvi_amg_builder *builder, const tvi_amg_matrix *a)
{
    tvi_setup *setup = &builder->setup;
    const int64_t rows = a->rows.count;
    const int64_t first = a->columns->numbering.first, end = first + a->columns->numbering.owned;
    int64_t *starts = tvi_temporary(setup, rows + 1, sizeof *starts);
    TVI_FOR_EACH(setup, count_outside, rows, .a = a->rows, .first = first, .end = end,
                 .counts = starts ? starts + 1 : NULL);
    tvi_scan(setup, starts, rows);
    const int64_t count = tvi_fetch_one(setup, starts, rows);
    int64_t *listed = tvi_temporary(setup, 2 * count, sizeof *listed);
    TVI_FOR_EACH(setup, list_outside, rows, .a = a->rows, .first = first, .end = end,
                 .starts = starts, .rows = listed, .columns = listed ? listed + count : NULL);
    int64_t *on_host = tvi_allocate(2 * count, sizeof *on_host);
    TVI_THEN(setup->status, on_host ? TV_OK : TV_ERROR_MEMORY);
    tvi_download(setup, listed, 2 * count * (int64_t)sizeof *listed, on_host);
    tvi_release(setup, listed);
    tvi_release(setup, starts);
    if (!on_host || tvi_setup_failed(setup))
        return (foreign_entries){.rows = on_host};
    return (foreign_entries){.count = count, .rows = on_host, .columns = on_host + count};
}

void tvi_amg_number_columns(tvi_amg_builder *builder, tvi_amg_matrix *a)
{
    if (!tvi_amg_is_spread(a->columns))
        return;
    const foreign_entries foreign = find_foreign(builder, a);
    a->columns = tvi_amg_add_ghosts_from(builder, a->columns, foreign.count, foreign.columns);
    free(foreign.rows);
    TVI_FOR_EACH(&builder->setup, number_columns, a->rows.count, .a = a->rows,
                 .numbering = a->columns->numbering);
}

/* The rows of p, with those of other ranks as ghosts if they have one of this rank's columns. */
static const tvi_amg_space *find_adjoint_columns(tvi_amg_builder *builder, const tvi_amg_matrix *p,
                                                 const tvi_amg_space *rows)
{
    tvi_setup *setup = &builder->setup;
    if (!tvi_amg_is_spread(rows))
        return rows;
    const foreign_entries foreign = find_foreign(builder, p);
    for (int64_t k = 0; k < foreign.count; ++k)
        foreign.rows[k] += rows->numbering.first;
    tvi_delivery delivery = {0};
    int64_t *positions = NULL;
    TVI_AMG_TOGETHER(builder,
                     tvi_layout_plan_delivery(setup->call, &delivery, p->columns->layout,
                                              setup->status, foreign.count, foreign.columns));
    TVI_AMG_TOGETHER(builder, tvi_deliver(&delivery, foreign.rows, &positions));
    const tvi_amg_space *space =
        tvi_amg_add_ghosts_from(builder, rows, delivery.received, positions);
    free(positions);
    tvi_delivery_free(&delivery);
    free(foreign.rows);
    return space;
}

tvi_amg_matrix tvi_amg_adjoint(tvi_amg_builder *builder, const tvi_amg_matrix *p,
                               const tvi_amg_space *rows, bool of_pattern)
{
    tvi_setup *setup = &builder->setup;
    const tvi_amg_space *fine = find_adjoint_columns(builder, p, rows);
    const tvk_numbering *coarse = &p->columns->numbering;
    const int32_t width = p->rows.width, lower = fine->numbering.lower;
    const tvi_amg_array columns =
        tvi_amg_with_ghosts(builder, fine, p->rows.columns, (size_t)width * sizeof(int32_t));
    const tvi_amg_array values = tvi_amg_with_ghosts(builder, fine, p->rows.values,
                                                     (size_t)width * tv_type_size(builder->type));

    const int64_t keyed =
        ((int64_t)fine->numbering.owned + fine->numbering.ghosts) * (of_pattern ? 1 : width);
    uint32_t *keys = tvi_temporary(setup, keyed, sizeof *keys);
    uint32_t *places = tvi_temporary(setup, keyed, sizeof *places);
    TVI_FOR_EACH(setup, key_by_column, keyed, .columns = columns.all ? columns.all : columns.own,
                 .step = of_pattern ? width : 1, .first = coarse->first, .count = coarse->owned,
                 .keys = keys, .places = places);
    tvi_sort(setup, keyed, tvi_int32s(keys), tvi_bits_below((int64_t)coarse->owned + 1), places);

    tvi_amg_matrix adjoint = {.rows.count = coarse->owned,
                              .columns = fine,
                              .own_entries = keyed,
                              .entries = of_pattern ? rows->total : p->entries};
    adjoint.rows.starts = tvi_temporary(setup, (int64_t)coarse->owned + 1, sizeof(int64_t));
    adjoint.rows.ends = adjoint.rows.starts ? adjoint.rows.starts + 1 : NULL;
    allocate_entries(builder, &adjoint.rows, keyed);
    const double *all_values = values.all ? values.all : values.own;
    TVI_FOR_EACH(setup, take_adjoint, keyed + 1, .parts = parts_of(builder), .keyed = keyed,
                 .keys = keys, .places = places, .width = (uint32_t)width, .shift = -lower,
                 .values = of_pattern ? NULL : all_values, .adjoint = adjoint.rows);
    tvi_release(setup, keys);
    tvi_release(setup, places);
    tvi_release(setup, columns.all);
    tvi_release(setup, values.all);
    return adjoint;
}

const tvi_amg_space *tvi_amg_with_all_ghosts(tvi_amg_builder *builder, const tvi_amg_space *space)
{
    const tvk_numbering *own = &space->numbering;
    const int64_t count = space->total - own->owned;
    int64_t *positions = tvi_allocate(count, sizeof *positions);
    TVI_THEN(builder->setup.status, positions ? TV_OK : TV_ERROR_MEMORY);
    for (int64_t k = 0; positions && k < count; ++k)
        positions[k] = k < own->first ? k : k + own->owned;
    const tvi_amg_space *whole = tvi_amg_add_ghosts_from(builder, space, count, positions);
    free(positions);
    return whole;
}

/* The ghosts' rows of b. They travel padded to the longest. */
static tvk_rows fetch_ghost_rows(tvi_amg_builder *builder, const tvi_amg_space *space,
                                 const tvi_amg_matrix *b)
{
    const int64_t width = tvk_max(b->longest, 1);
    const tvk_rows shared = rows_of_width(builder, space->requests.received, width);
    TVI_FOR_EACH(&builder->setup, copy_rows, shared.count, .parts = parts_of(builder),
                 .from = b->rows, .to = shared, .picks = space->shared_rows);
    tvk_rows ghosts = {.count = space->numbering.ghosts, .width = (int32_t)width};
    ghosts.columns =
        tvi_amg_send_shared(builder, space, shared.columns, (size_t)width * sizeof(int32_t));
    ghosts.values = tvi_amg_send_shared(builder, space, shared.values,
                                        (size_t)width * tv_type_size(builder->type));
    release_rows(&builder->setup, &shared);
    return ghosts;
}

/* Some rows of one width, from `first` on. */
static tvk_rows part_of(const tvi_amg_builder *builder, tvk_rows rows, int64_t first, int64_t count)
{
    if (tvi_amg_has_failed(builder))
        return (tvk_rows){0};
    rows.count = (int32_t)count;
    rows.columns += first * rows.width;
    rows.values = (char *)rows.values + first * rows.width * (int64_t)tv_type_size(builder->type);
    return rows;
}

tvi_amg_matrix tvi_amg_with_ghost_rows(tvi_amg_builder *builder, const tvi_amg_space *space,
                                       const tvi_amg_matrix *b)
{
    tvi_setup *setup = &builder->setup;
    const tvk_numbering *numbering = &space->numbering;
    const tvk_rows ghosts = fetch_ghost_rows(builder, space, b);
    const tvk_rows parts[] = {
        part_of(builder, ghosts, 0, numbering->lower), b->rows,
        part_of(builder, ghosts, numbering->lower, numbering->ghosts - numbering->lower)};
    tvi_amg_matrix all = *b;
    all.rows = (tvk_rows){.count = numbering->owned + numbering->ghosts};
    all.rows.starts = tvi_temporary(setup, (int64_t)all.rows.count + 1, sizeof(int64_t));
    all.rows.ends = all.rows.starts ? all.rows.starts + 1 : NULL;
    const int64_t firsts[] = {0, numbering->lower, (int64_t)numbering->lower + numbering->owned};
    for (int k = 0; k < TVI_COUNT_OF(parts) && all.rows.ends; ++k)
        TVI_FOR_EACH(setup, count_outside, parts[k].count, .a = parts[k],
                     .counts = all.rows.ends + firsts[k]);
    tvi_scan(setup, all.rows.starts, all.rows.count);
    all.own_entries = tvi_fetch_one(setup, all.rows.starts, all.rows.count);
    allocate_entries(builder, &all.rows, all.own_entries);
    for (int k = 0; k < TVI_COUNT_OF(parts); ++k)
        TVI_FOR_EACH(setup, copy_rows, parts[k].count, .parts = parts_of(builder), .from = parts[k],
                     .to = all.rows, .first = firsts[k]);
    release_rows(setup, &ghosts);
    return all;
}

/* Runs the product with ever larger tables, until each row fits one. */
static tvk_product_counters run_product(tvi_amg_builder *builder, tvk_matrix_product_task task)
{
    tvi_setup *setup = &builder->setup;
    tvk_product_counters counted = {0};
    task.counters = tvi_counters(setup, sizeof counted);
    for (; task.left.count > 0 && task.table < TVK_PRODUCT_TABLES; ++task.table) {
        const int64_t left_before = counted.too_long;
        TVI_THEN(setup->status, setup->context->backend->multigrid->multiply_matrices(
                                    setup->context->queue->handle, &task));
        tvi_fetch_counters(setup, task.counters, sizeof counted, &counted);
        const int64_t left_now = counted.too_long - left_before;
        if (left_now == 0 || task.table + 1 == TVK_PRODUCT_TABLES) {
            counted.too_long = left_now;
            break;
        }
        task.only_too_long = true;
    }
    tvi_release(setup, task.counters);
    return counted;
}

/* A larger table has more lanes to a row, which pays where the right rows are long. */
static int first_table(double row_length, double right_length)
{
    int table = 0;
    while (table + 3 < TVK_PRODUCT_TABLES && right_length > 4 << table)
        ++table;
    while (table + 2 < TVK_PRODUCT_TABLES && 1.3 * row_length > table_entries[table])
        ++table;
    return table;
}

bool tvi_amg_multiply(tvi_amg_builder *builder, const tvi_amg_matrix *left,
                      const tvi_amg_matrix *right, tvi_amg_forecast forecast,
                      tvi_amg_matrix *product)
{
    tvi_setup *setup = &builder->setup;
    const tvi_amg_space *inner = left->columns;
    const bool is_spread = tvi_amg_is_spread(inner);
    const tvi_amg_matrix extended =
        is_spread ? tvi_amg_with_ghost_rows(builder, inner, right) : *right;
    tvk_matrix_product_task task = {
        .type = builder->type,
        .left = left->rows,
        .right = extended.rows,
        .product.count = left->rows.count,
        .right_shift = inner->numbering.lower,
        .sorted = forecast.sorted,
        .table = first_table(forecast.row_length,
                             (double)right->entries / (double)tvk_max(inner->total, 1)),
        .capacity = (int64_t)(forecast.row_length * left->rows.count) + TVK_MOST_PRODUCT_ENTRIES};
    task.product.starts = tvi_temporary(setup, left->rows.count, sizeof(int64_t));
    task.product.ends = tvi_temporary(setup, left->rows.count, sizeof(int64_t));
    allocate_entries(builder, &task.product, task.capacity);
    const tvk_product_counters own = run_product(builder, task);

    int64_t sums[] = {own.entries, own.too_long}, longest = own.longest;
    tvi_amg_sum(builder, inner, TVI_COUNT_OF(sums), sums);
    tvi_amg_max(builder, inner, 1, &longest);
    const bool fits = sums[0] <= forecast.most_entries && sums[1] == 0;
    if (fits && own.entries > task.capacity) {
        tvi_release(setup, task.product.columns);
        tvi_release(setup, task.product.values);
        task.capacity = own.entries;
        allocate_entries(builder, &task.product, task.capacity);
        (void)run_product(builder, task);
    }
    if (is_spread)
        tvi_amg_release(builder, &extended);
    if (!fits)
        release_rows(setup, &task.product);
    *product = (tvi_amg_matrix){.rows = fits ? task.product : (tvk_rows){0},
                                .columns = right->columns,
                                .own_entries = own.entries,
                                .entries = sums[0],
                                .longest = longest};
    return fits;
}
