/* The system to solve, from files or from --poisson. */
#include <stdio.h>

#include "tools/solve/solve.h"

enum { MOST_RIGHT_HAND_SIDES = 4096 };
enum { FEWEST_VECTORS = 5 }; /* b, x, and the three of CG */

#define SHAPE "%" PRId64 " x %" PRId64
#define SHAPE_OF(header) (header)->rows, (header)->columns

/* A file that is not given has a NULL handle and a header of zeros. */
typedef struct input {
    const char *path;
    tv_market *file;
    tv_market_header header;
} input;

static tv_status open_matrix(input *matrix, tv_comm *comm)
{
    TRY(tv_market_open(&matrix->file, comm, matrix->path, TV_MARKET_FINITE));
    TRY(tv_market_describe(matrix->file, &matrix->header));
    const tv_market_header *h = &matrix->header;
    if (h->rows != h->columns)
        return REFUSE("%s is " SHAPE ", but the matrix of a system must be square", matrix->path,
                      SHAPE_OF(h));
    /* This also keeps a small file from asking for much memory. */
    if (h->entries < (h->symmetry == TV_MARKET_GENERAL ? h->rows : (h->rows + 1) / 2))
        return REFUSE("%s has %" PRId64 " rows but only %" PRId64
                      " entries, so a row is empty and the matrix is singular",
                      matrix->path, h->rows, h->entries);
    return TV_OK;
}

static tv_status open_rhs(input *rhs, tv_layout *layout, tv_method method)
{
    TRY(tv_market_open_vectors(&rhs->file, layout, rhs->path, TV_MARKET_FINITE));
    TRY(tv_market_describe(rhs->file, &rhs->header));
    const int64_t rows = tv_layout_global_rows(layout);
    const bool is_block = method == TV_METHOD_BLOCK_CG;
    const int most = is_block ? TV_MAX_BLOCK_CG_COLUMNS : MOST_RIGHT_HAND_SIDES;
    const tv_market_header *h = &rhs->header;
    if (h->rows != rows)
        return REFUSE("%s is " SHAPE ", but the matrix has %" PRId64
                      " rows; each right-hand side is a column",
                      rhs->path, SHAPE_OF(h), rows);
    if (h->columns < 1 || h->columns > most)
        return REFUSE("%s has %" PRId64 " columns, but there must be 1 to %d right-hand sides%s",
                      rhs->path, h->columns, most, is_block ? " for block CG" : "");
    return TV_OK;
}

/* Local. A short coordinate file can stand for any number of zeros. */
static tv_status check_rhs_room(const input *rhs, const tv_layout *layout, const ranks *all,
                                const tv_context *context, tv_type type)
{
    const tv_backend backend = tv_context_backend(context);
    const double elements = (double)tv_layout_local_rows(layout) * (double)rhs->header.columns;
    char purpose[1024];
    (void)snprintf(purpose, sizeof purpose, "solving for the " SHAPE " right-hand sides of %s",
                   SHAPE_OF(&rhs->header), rhs->path);
    return tv_device_check_memory(backend, tv_context_device(context),
                                  backend == TV_BACKEND_HOST ? all->on_node : 1,
                                  FEWEST_VECTORS * elements * (double)tv_type_size(type), purpose);
}

static tv_type element_type(bool single, const input *matrix, const input *rhs)
{
    if (matrix->header.field == TV_MARKET_COMPLEX || rhs->header.field == TV_MARKET_COMPLEX)
        return single ? TV_CFLOAT : TV_CDOUBLE;
    return single ? TV_FLOAT : TV_DOUBLE;
}

static tv_status make_matrix(problem *p, const options *chosen, const ranks *all,
                             tv_context *context, const input *matrix, tv_type type)
{
    tv_csr csr = {0};
    tv_status status =
        matrix->file ? tv_market_read_csr(&csr, matrix->file, p->layout, type)
                     : tv_comm_agree(all->comm, build_poisson(&csr, p->layout, chosen->poisson_side,
                                                              type, all->on_node));
    if (status == TV_OK)
        status = tv_matrix_create_as(&p->a, context, p->layout, csr.row_starts, csr.indices, type,
                                     csr.values, 0);
    tv_csr_free(&csr);
    return status;
}

static tv_status create_filled(tv_multivec **x, const problem *p, int64_t columns, double value)
{
    tv_status status = tv_multivec_create(x, tv_matrix_context(p->a), tv_matrix_type(p->a),
                                          tv_layout_local_rows(p->layout), columns);
    if (status == TV_OK)
        status = tv_fill(tv_real(value), *x);
    return tv_comm_agree(tv_layout_comm(p->layout), status);
}

/* b = A * ones, with x for the ones. */
static tv_status make_row_sums(problem *p)
{
    TRY(tv_matrix_apply(tv_real(1), p->a, p->x, tv_real(0), p->b));
    return tv_comm_agree(tv_layout_comm(p->layout), tv_fill(tv_real(0), p->x));
}

static tv_status make_vectors(problem *p, const input *matrix, const input *rhs)
{
    const bool sums_rows = matrix->file && !rhs->file;
    if (rhs->file)
        TRY(tv_market_read(&p->b, rhs->file, tv_matrix_context(p->a), p->layout,
                           tv_matrix_type(p->a)));
    else
        TRY(create_filled(&p->b, p, 1, 1));
    TRY(create_filled(&p->x, p, tv_multivec_columns(p->b), sums_rows ? 1 : 0));
    return sums_rows ? make_row_sums(p) : TV_OK;
}

static tv_status load(problem *p, options *chosen, const ranks *all, tv_context *context,
                      input *matrix, input *rhs)
{
    if (matrix->path)
        TRY(open_matrix(matrix, all->comm));
    const int64_t side = chosen->poisson_side;
    const int64_t rows = matrix->file ? matrix->header.rows : side * side * side;
    TRY(share_nodes(p, chosen, all->comm, rows));
    if (rhs->path)
        TRY(open_rhs(rhs, p->layout, chosen->method));
    const tv_type type = element_type(chosen->single, matrix, rhs);
    if (rhs->file)
        TRY(tv_comm_agree(all->comm, check_rhs_room(rhs, p->layout, all, context, type)));
    TRY(make_matrix(p, chosen, all, context, matrix, type));
    return make_vectors(p, matrix, rhs);
}

tv_status load_problem(problem *p, options *chosen, const ranks *all, tv_context *context)
{
    input matrix = {.path = chosen->matrix_path}, rhs = {.path = chosen->rhs_path};
    const tv_status status = load(p, chosen, all, context, &matrix, &rhs);
    tv_market_close(matrix.file);
    tv_market_close(rhs.file);
    return status;
}

void free_problem(problem *p)
{
    tv_multivec_free(p->x);
    tv_multivec_free(p->b);
    tv_matrix_free(p->a);
    tv_layout_free(p->layout);
    tv_layout_free(p->nodes);
}
