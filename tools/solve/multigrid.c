/* The options of multigrid, and its description for --verbose. */
#include <stdio.h>
#include <stdlib.h>

#include "tools/solve/solve.h"

/* A file of bare numbers does not tell its rows, but any layout will do to learn its columns. */
static tv_status count_columns(const char *path, tv_comm *comm, int64_t rows, int64_t *columns)
{
    tv_layout *layout = NULL;
    tv_market *file = NULL;
    tv_market_header header = {0};
    tv_status status = tv_layout_create_even(&layout, comm, rows);
    if (status == TV_OK)
        status = tv_market_open_vectors(&file, layout, path, TV_MARKET_FINITE);
    if (status == TV_OK)
        status = tv_market_describe(file, &header);
    *columns = header.columns;
    tv_market_close(file);
    tv_layout_free(layout);
    return status;
}

static tv_status find_block_size(options *chosen, tv_comm *comm, int64_t rows)
{
    const char *path = chosen->coordinates_path;
    if (path && chosen->block_size == 0) {
        TRY(count_columns(path, comm, rows, &chosen->block_size));
        if (chosen->block_size != 2 && chosen->block_size != 3)
            return REFUSE("%s must have a row for each node and 2 or 3 columns, not %" PRId64, path,
                          chosen->block_size);
    }
    if (chosen->block_size > 0 && rows % chosen->block_size != 0)
        return REFUSE("the matrix has %" PRId64 " rows, which are not whole nodes of %" PRId64
                      " unknowns",
                      rows, chosen->block_size);
    return TV_OK;
}

/* The automatic choice may find nodes of 2 or 3 unknowns, but not if ranks cut them. */
static int64_t rows_kept_together(const options *chosen, int64_t rows)
{
    if (chosen->block_size > 0)
        return chosen->block_size;
    if (chosen->preconditioner != TV_PRECONDITIONER_AUTO)
        return 1;
    const int64_t pairs = rows % 2 == 0 ? 2 : 1;
    return rows % 3 == 0 ? 3 * pairs : pairs;
}

tv_status share_nodes(problem *p, options *chosen, tv_comm *comm, int64_t rows)
{
    TRY(find_block_size(chosen, comm, rows));
    const int64_t together = rows_kept_together(chosen, rows);
    TRY(tv_layout_create_even(&p->nodes, comm, rows / together));
    return tv_layout_create(&p->layout, comm, together * tv_layout_local_rows(p->nodes));
}

/* `what` is in the singular, and names the layout's rows. */
static tv_status open_columns(tv_market **file, const char *path, tv_layout *layout,
                              const char *what, int64_t fewest, int64_t most)
{
    tv_market_header h;
    TRY(tv_market_open_vectors(file, layout, path, TV_MARKET_FINITE));
    TRY(tv_market_describe(*file, &h));
    if (h.rows != tv_layout_global_rows(layout))
        return REFUSE("%s has %" PRId64 " rows, but needs %" PRId64 ", one for each %s", path,
                      h.rows, tv_layout_global_rows(layout), what);
    if (fewest == most && h.columns != most)
        return REFUSE("%s has %" PRId64 " columns, but the block size is %" PRId64, path, h.columns,
                      most);
    if (h.columns < fewest || h.columns > most)
        return REFUSE("%s has %" PRId64 " columns, but may have %" PRId64 " to %" PRId64, path,
                      h.columns, fewest, most);
    return TV_OK;
}

/* The points have a row for each node. */
static tv_status give_points(tv_precond *m, const problem *p, const tv_csr *points, int dimensions)
{
    double *coordinates = calloc((size_t)(points->rows * dimensions) + 1, sizeof *coordinates);
    for (int64_t node = 0; coordinates && node < points->rows; ++node)
        for (int64_t k = points->row_starts[node]; k < points->row_starts[node + 1]; ++k)
            coordinates[node * dimensions + points->indices[k]] =
                ((const double *)points->values)[k];
    tv_status status =
        coordinates ? TV_OK : tv_fail(TV_ERROR_MEMORY, "no memory for the coordinates");
    status = tv_comm_agree(tv_layout_comm(p->layout), status);
    if (status == TV_OK)
        status = tv_amg_set_coordinates(m, dimensions, coordinates);
    free(coordinates);
    return status;
}

static tv_status read_coordinates(tv_precond *m, const problem *p, const char *path, int dimensions)
{
    tv_market *file = NULL;
    tv_csr points = {0};
    tv_status status = open_columns(&file, path, p->nodes, "node", dimensions, dimensions);
    if (status == TV_OK)
        status = tv_market_read_csr(&points, file, p->nodes, TV_DOUBLE);
    if (status == TV_OK)
        status = give_points(m, p, &points, dimensions);
    tv_csr_free(&points);
    tv_market_close(file);
    return status;
}

tv_status read_vectors(tv_multivec **vectors, const problem *p, const char *path, int64_t most)
{
    tv_market *file = NULL;
    tv_status status = open_columns(&file, path, p->layout, "row of the matrix", 1, most);
    if (status == TV_OK)
        status =
            tv_market_read(vectors, file, tv_matrix_context(p->a), p->layout, tv_matrix_type(p->a));
    tv_market_close(file);
    return status;
}

static tv_status read_near_null(tv_precond *m, const problem *p, const char *path)
{
    tv_multivec *vectors = NULL;
    tv_status status = read_vectors(&vectors, p, path, TV_AMG_MAX_VECTORS);
    if (status == TV_OK)
        status = tv_amg_set_near_null_vectors(m, vectors);
    tv_multivec_free(vectors);
    return status;
}

tv_status configure_multigrid(tv_precond *m, const options *chosen, const problem *p)
{
    if (chosen->block_size > 0)
        TRY(tv_amg_set_block_size(m, (int)chosen->block_size));
    if (chosen->coordinates_path)
        return read_coordinates(m, p, chosen->coordinates_path, (int)chosen->block_size);
    return chosen->near_null_path ? read_near_null(m, p, chosen->near_null_path) : TV_OK;
}

static double megabytes(int64_t bytes)
{
    return (double)bytes / 1e6;
}

void print_multigrid(const tv_precond *m, int rank_count)
{
    tv_amg_info info;
    tv_amg_level level;
    if (tv_amg_describe(m, &info) != TV_OK)
        return;
    printf("multigrid   %d level%s, built in %.3g s, with a cycle in %s\n", info.levels,
           plural(info.levels), info.seconds, tv_type_name(info.cycle_type));
    printf("complexity  %.2f in rows, %.2f in nonzeros\n", info.grid_complexity,
           info.operator_complexity);
    printf("memory      %.3g MB for the levels, %.3g MB for their vectors%s\n",
           megabytes(info.bytes), megabytes(info.work_bytes), rank_count > 1 ? ", on rank 0" : "");
    printf("level %12s %14s %10s\n", "rows", "nonzeros", "MB");
    for (int l = 0; l < info.levels && tv_amg_describe_level(m, l, &level) == TV_OK; ++l)
        printf("%5d %12" PRId64 " %14" PRId64 " %10.3f\n", l, level.rows, level.nonzeros,
               megabytes(level.bytes));
}

void print_multigrid_as_json(const tv_precond *m)
{
    tv_amg_info info;
    tv_amg_level level;
    if (tv_amg_describe(m, &info) != TV_OK)
        return;
    printf(", \"multigrid\": {\"cycle_type\": \"%s\", \"grid_complexity\": %.4f, "
           "\"operator_complexity\": %.4f, \"bytes\": %" PRId64 ", \"work_bytes\": %" PRId64
           ", \"seconds\": %.6f, \"levels\": [",
           tv_type_name(info.cycle_type), info.grid_complexity, info.operator_complexity,
           info.bytes, info.work_bytes, info.seconds);
    for (int l = 0; l < info.levels && tv_amg_describe_level(m, l, &level) == TV_OK; ++l)
        printf("%s{\"rows\": %" PRId64 ", \"nonzeros\": %" PRId64 ", \"bytes\": %" PRId64 "}",
               l > 0 ? ", " : "", level.rows, level.nonzeros, level.bytes);
    printf("]}");
}
