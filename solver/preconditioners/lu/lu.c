/* A sparse factorisation on the host as a preconditioner. Rank 0 factors a matrix that is small
 * enough to be gathered. Otherwise each rank factors its diagonal block. */
#include <stdlib.h>

#include "solver/preconditioners/lu/factors.h"
#include "solver/preconditioners/lu/gather.h"

static tv_status analyse(const char *call, tv_precond *m)
{
    tvi_lu *lu = m->state;
    if (!m->matrix->local)
        return TVI_FAIL(TV_ERROR_MATRIX,
                        "%s: lu needs the entries, which an operator does not have; make it for a "
                        "sparse matrix that is like the operator, and give it to "
                        "tv_solver_use_precond",
                        call);
    if (tvi_is_single_rank(m->run.comm) || m->matrix->nonzeros > TVI_LU_GATHERED_ENTRIES)
        return TV_OK;
    return tvi_gather_create(&lu->gather, m->run.comm, TV_OK, tv_layout_local_rows(m->a.row_layout),
                             tv_type_size(m->a.type));
}

static tv_status allocate_rows(tvi_host_rows *rows, int64_t entries)
{
    rows->starts = tvi_allocate(rows->count + 1, sizeof *rows->starts);
    rows->columns = tvi_allocate(entries, sizeof *rows->columns);
    rows->values = tvi_allocate(entries, tv_type_size(rows->type));
    return rows->starts && rows->columns && rows->values ? TV_OK : TV_ERROR_MEMORY;
}

static void free_rows(const tvi_host_rows *rows)
{
    free(rows->starts);
    free(rows->columns);
    free(rows->values);
}

static tv_status check_finite(const char *call, const tv_layout *layout, const tvi_host_rows *own)
{
    for (int64_t i = 0; i < own->count; ++i)
        for (int64_t k = own->starts[i]; k < own->starts[i + 1]; ++k)
            if (!isfinite(tvi_modulus(tvi_load_scalar(own->type, own->values, k))))
                return TVI_FAIL(TV_ERROR_MATRIX,
                                "%s: the matrix is not finite in row %" PRId64 " (counting from 1)",
                                call, tv_layout_global_row(layout, i) + 1);
    return TV_OK;
}

static tv_status fetch_own_rows(const char *call, const tv_matrix *a, tvi_host_rows *own)
{
    *own = (tvi_host_rows){.first = tv_layout_first_row(a->layout),
                           .count = tv_layout_local_rows(a->layout),
                           .type = a->type};
    TVI_TRY(allocate_rows(own, tv_matrix_local_nonzeros(a)));
    const tvi_csr_output output = {.columns = tv_layout_global_rows(a->layout),
                                   .where = TV_ON_HOST,
                                   .row_starts = tvi_int64s(own->starts),
                                   .indices = tvi_int64s(own->columns),
                                   .type = a->type,
                                   .values = own->values};
    tvi_setup setup = tvi_setup_begin(call, a->context);
    tvi_sparse_export(&setup, a->local, &output);
    TVI_TRY(tvi_setup_end(&setup));
    return check_finite(call, a->layout, own);
}

/* Collective. */
static tv_status gather_array(tv_comm *comm, tv_status status, int64_t count, size_t element_bytes,
                              const void *own, void *all)
{
    tvi_gather *gather = NULL;
    status = tvi_gather_create(&gather, comm, status, count, element_bytes);
    TVI_THEN(status, tvi_gather_rows(gather, 1, own, all));
    tvi_gather_free(gather);
    return status;
}

/* Replaces rank 0's rows by all, and the others' by none. The lengths of the rows travel in place
 * of their starts. Collective. */
static tv_status gather_matrix(const tv_precond *m, tvi_host_rows *rows)
{
    const tvi_lu *lu = m->state;
    tv_comm *comm = m->run.comm;
    const int64_t entries = rows->starts[rows->count];
    tvi_host_rows all = {.count = lu->gather->all_rows, .type = rows->type};
    tv_status status = allocate_rows(&all, all.count > 0 ? m->matrix->nonzeros : 0);
    for (int64_t i = 0; i < rows->count; ++i)
        rows->starts[i] = rows->starts[i + 1] - rows->starts[i];
    status = gather_array(comm, status, rows->count, sizeof *all.starts, rows->starts,
                          all.starts ? all.starts + 1 : NULL);
    status = gather_array(comm, status, entries, sizeof *all.columns, rows->columns, all.columns);
    status = gather_array(comm, status, entries, tv_type_size(all.type), rows->values, all.values);
    for (int64_t i = 0; status == TV_OK && all.starts && i < all.count; ++i)
        all.starts[i + 1] += all.starts[i];
    free_rows(rows);
    *rows = all;
    return status;
}

/* The ranks that have factored nothing learn what the others have found. */
static tv_status share_findings(tv_precond *m, tv_status status, bool has_any, tvi_lu_findings own)
{
    tvi_lu *lu = m->state;
    enum { IS_COMPLETE, IS_SINGULAR, EXPONENT, COUNT };
    int64_t most[COUNT] = {[IS_COMPLETE] = own.is_complete,
                           [IS_SINGULAR] = own.is_singular,
                           [EXPONENT] = has_any ? own.exponent : -DBL_MAX_EXP};
    TVI_TRY(tvi_comm_max(m->run.comm, status, COUNT, most));
    lu->is_complete = most[IS_COMPLETE];
    lu->is_singular = most[IS_SINGULAR];
    m->exponent = (int)most[EXPONENT];
    return TV_OK;
}

static void free_factors(tvi_lu *lu)
{
    tvi_lu_factors_free(lu->factors);
    lu->factors = NULL;
}

static tv_status update(const char *call, tv_precond *m)
{
    TVI_TRACE("LU set-up");
    tvi_lu *lu = m->state;
    free_factors(lu);
    tvi_host_rows rows;
    tv_status status = tvi_agree(m->run.comm, fetch_own_rows(call, m->matrix, &rows));
    if (lu->gather)
        TVI_THEN(status, gather_matrix(m, &rows));
    const bool is_whole = rows.count == tv_layout_global_rows(m->a.row_layout);
    tvi_lu_findings findings = {0};
    if (rows.count > 0)
        TVI_THEN(status,
                 tvi_lu_factor(call, &lu->factors, &rows, is_whole, lu->options, &findings));
    free_rows(&rows);
    status = share_findings(m, status, rows.count > 0, findings);
    if (status != TV_OK)
        free_factors(lu);
    return status;
}

static tv_status reserve(const char *call, tv_precond *m, int64_t columns)
{
    tvi_lu *lu = m->state;
    TVI_TRY(tvi_check_not_recording(call, m->a.context));
    if (columns <= lu->columns)
        return TV_OK;
    const size_t row_bytes = (size_t)columns * tv_type_size(m->a.type);
    free(lu->own_rows);
    free(lu->all_rows);
    lu->own_rows = tvi_allocate(tv_layout_local_rows(m->a.row_layout), row_bytes);
    lu->all_rows = tvi_allocate(lu->gather ? lu->gather->all_rows : 0, row_bytes);
    const tv_status status =
        tvi_agree(m->run.comm, lu->own_rows && lu->all_rows ? TV_OK : TV_ERROR_MEMORY);
    lu->columns = status == TV_OK ? columns : 0;
    return status;
}

/* A rank that has failed still sends and receives. */
static void solve_on_rank_0(const tvi_lu *lu, tvi_run *run, tv_type type, int columns)
{
    const tv_status gathered = tvi_gather_rows(lu->gather, columns, lu->own_rows, lu->all_rows);
    TVI_THEN(run->status, gathered);
    if (lu->factors)
        TVI_THEN(run->status, tvi_lu_solve(lu->factors, type, columns, lu->all_rows));
    const tv_status scattered = tvi_scatter_rows(lu->gather, columns, lu->all_rows, lu->own_rows);
    TVI_THEN(run->status, scattered);
}

static void apply(tv_precond *m, tvi_run *run, const tv_multivec *r, tv_multivec *z)
{
    const tvi_lu *lu = m->state;
    if (r->columns == 0)
        return;
    if (r->rows > 0)
        TVI_THEN(run->status, tv_read_as(r, r->type, lu->own_rows, r->rows));
    if (lu->gather)
        solve_on_rank_0(lu, run, r->type, (int)r->columns);
    else if (lu->factors)
        TVI_THEN(run->status, tvi_lu_solve(lu->factors, r->type, r->columns, lu->own_rows));
    if (z->rows > 0)
        TVI_THEN(run->status, tv_write_as(z, z->type, lu->own_rows, z->rows));
}

static void free_state(tv_precond *m)
{
    tvi_lu *lu = m->state;
    free_factors(lu);
    tvi_gather_free(lu->gather);
    free(lu->own_rows);
    free(lu->all_rows);
}

/* It waits for the host, and its bits depend on the processor's BLAS. */
static int traits(const tv_precond *m)
{
    (void)m;
    return 0;
}

const tvi_precond_ops tvi_lu_ops = {.name = "lu",
                                    .state_bytes = sizeof(tvi_lu),
                                    .analyse = analyse,
                                    .update = update,
                                    .reserve = reserve,
                                    .apply = apply,
                                    .free = free_state,
                                    .traits = traits};
