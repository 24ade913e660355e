#include "solver/operator/complement.h"

#include <stdlib.h>

#include "cuda/dense/block.h"

static void free_room(tvi_complement *complement)
{
    tv_multivec_free(complement->parts);
    tv_multivec_free(complement->scratch);
    free(complement->parts_on_host);
    complement->parts = complement->scratch = NULL;
    complement->parts_on_host = NULL;
}

static tv_status allocate_room(tvi_complement *complement, const tvi_linop *op, int64_t columns)
{
    const int64_t count = complement->basis->columns;
    TVI_TRY(tv_multivec_create(&complement->parts, op->context, op->type, count, columns));
    TVI_TRY(tvi_vector_for(op, columns, &complement->scratch));
    complement->parts_on_host = tvi_allocate(count * columns, tv_type_size(op->type));
    return complement->parts_on_host ? TV_OK : TV_ERROR_MEMORY;
}

tv_status tvi_complement_reserve(tvi_complement *complement, const tvi_linop *op, int64_t columns)
{
    tvi_run *sums = &complement->sums;
    sums->status = TV_OK;
    if (columns > tv_multivec_columns(complement->scratch)) {
        free_room(complement);
        sums->status = allocate_room(complement, op, columns);
    }
    const tv_status status = tvi_run_reserve(sums, op->type, columns, complement->basis->columns);
    if (status != TV_OK)
        free_room(complement);
    return status;
}

void tvi_complement_free(tvi_complement *complement)
{
    free_room(complement);
    tvi_run_free(&complement->sums);
    tv_multivec_free(complement->basis);
}

static tvi_partials partials_for(const tvi_complement *complement, const tv_multivec *y)
{
    return tvi_partials_range(complement->sums.dots, 0, complement->basis->columns * y->columns);
}

void tvi_take_null_parts(const tvi_complement *complement, tvi_run *run, const tv_multivec *y)
{
    const tvi_partials partials = partials_for(complement, y);
    TVI_THEN(run->status,
             tvi_block_step(NULL, (tvi_host_matrix){0}, complement->basis, y, partials));
    run->status = tvi_comm_merge(run->comm, run->status, 1, &partials);
}

void tvi_project_out(const tvi_complement *complement, tvi_run *run, tv_multivec *y)
{
    const tv_multivec *basis = complement->basis;
    const tv_coef minus_one = tv_real(-1), one = tv_real(1);
    if (tv_comm_size(run->comm) == 1) {
        tv_multivec parts = tvi_column_range(complement->parts, 0, y->columns);
        TVI_THEN(run->status, tv_gram_into(basis, y, &parts));
        TVI_THEN(run->status, tv_update_from(minus_one, basis, &parts, one, y));
        return;
    }
    tvi_take_null_parts(complement, run, y);
    if (run->status != TV_OK)
        return;
    void *parts = complement->parts_on_host;
    tvi_finish_partials(partials_for(complement, y), y->type, parts);
    run->status = tv_update_as(minus_one, basis, y->type, parts, basis->columns, one, y);
}

static tvi_linop unprojected(const tvi_linop *op)
{
    tvi_linop inner = *op;
    inner.ops = op->unprojected_ops;
    return inner;
}

static tv_status reserve(const char *call, const tvi_linop *op, tv_status status, int64_t columns)
{
    const tvi_linop inner = unprojected(op);
    return inner.ops->reserve(call, &inner, status, columns);
}

static void apply_and_project(const tvi_linop *op, tvi_run *run, const tv_multivec *x,
                              tv_multivec *y)
{
    const tvi_linop inner = unprojected(op);
    tvi_apply(&inner, run, x, y);
    tvi_project_out(op->complement, run, y);
}

/* A residual is in the complement only up to rounding, and a good M makes much of the rest. */
static void apply_between_projections(const tvi_linop *op, tvi_run *run, const tv_multivec *x,
                                      tv_multivec *y)
{
    tv_multivec projected = tvi_column_range(op->complement->scratch, 0, x->columns);
    TVI_THEN(run->status, tv_copy(x, &projected));
    tvi_project_out(op->complement, run, &projected);
    apply_and_project(op, run, &projected, y);
}

static void multiply_moduli(const tvi_linop *op, tvi_run *run, const tv_multivec *x, tv_multivec *y)
{
    const tvi_linop inner = unprojected(op);
    inner.ops->multiply_moduli(&inner, run, x, y);
}

static tvi_linop wrap(const tvi_complement *complement, tvi_linop op, const tvi_linop_ops *ops)
{
    op.unprojected_ops = op.ops;
    op.ops = ops;
    op.complement = complement;
    if (tv_comm_size(tv_layout_comm(op.row_layout)) > 1)
        op.traits &= ~TV_TRAIT_RECORDABLE;
    return op;
}

tvi_linop tvi_projected_after(const tvi_complement *complement, tvi_linop op)
{
    static const tvi_linop_ops without_rows = {.reserve = reserve, .apply = apply_and_project};
    static const tvi_linop_ops with_rows = {
        .reserve = reserve, .apply = apply_and_project, .multiply_moduli = multiply_moduli};
    return wrap(complement, op, op.ops->multiply_moduli ? &with_rows : &without_rows);
}

tvi_linop tvi_projected_around(const tvi_complement *complement, tvi_linop op)
{
    static const tvi_linop_ops ops = {.reserve = reserve, .apply = apply_between_projections};
    return wrap(complement, op, &ops);
}
