/* What all preconditioners share: their life, and following their matrix. */
#include "solver/preconditioners/preconditioner.h"

#include <stdlib.h>

#include "base/names.h"

static tv_status refuse_auto(const char *call, tv_precond *m)
{
    return TVI_REFUSE("%s: \"%s\" chooses by how a solve goes, so only tv_solver_create takes it",
                      call, m->ops->name);
}

const tvi_precond_ops tvi_auto_ops = {.name = "auto", .analyse = refuse_auto};

#define TABLE_ENTRY(constant, ops) [constant] = &(ops),
static const tvi_precond_ops *const built_in[] = {TVI_PRECONDITIONER_LIST(TABLE_ENTRY)};

static bool is_built_in(int number)
{
    return number >= 0 && number < TVI_COUNT_OF(built_in); // NOLINT(bugprone-sizeof-expression)
}

static const char *name_of(int number)
{
    return is_built_in(number) ? built_in[number]->name : "unknown";
}

const char *tv_preconditioner_name(tv_preconditioner preconditioner)
{
    return name_of((int)preconditioner);
}

tv_status tv_preconditioner_from_name(const char *name, tv_preconditioner *preconditioner)
{
    TVI_REQUIRE(name);
    TVI_REQUIRE(preconditioner);
    int number = 0;
    TVI_TRY(tvi_find_name("preconditioner", name, name_of, &number));
    *preconditioner = (tv_preconditioner)number;
    return TV_OK;
}

tv_status tvi_precond_allocate(const char *call, tv_precond **m, tv_matrix *a,
                               const tvi_precond_ops *ops)
{
    const tvi_linop op = tvi_matrix_operator(a);
    TVI_TRY(tvi_check_square(call, &op));
    tv_precond *made = tvi_allocate(1, sizeof *made);
    void *state = tvi_allocate(1, ops->state_bytes);
    if (!made || !state) {
        free(made);
        free(state);
        return TV_ERROR_MEMORY;
    }
    *made = (tv_precond){
        .ops = ops, .state = state, .matrix = tvi_matrix_hold(a), .a = op, .run = tvi_run_for(&op)};
    *m = made;
    return TV_OK;
}

static bool needs_update(const tv_precond *m)
{
    return !m->is_updated || m->matrix_version != m->a.version ||
           m->reproducible != m->a.context->reproducible;
}

static tv_status update(const char *call, tv_precond *m)
{
    m->is_updated = false;
    ++m->updates;
    if (m->ops->update) {
        m->run.status = tvi_check_not_recording(call, m->a.context);
        TVI_TRY(tvi_run_reserve(&m->run, m->a.type, 1, 1));
        TVI_TRY(m->ops->update(call, m));
    }
    m->is_updated = m->may_reuse = true;
    m->reproducible = m->a.context->reproducible;
    m->matrix_version = m->a.version;
    return TV_OK;
}

tv_status tvi_precond_finish(const char *call, tv_precond **m, tv_comm *comm, tv_status status,
                             tvi_named_value choice)
{
    const tv_status agreed = tvi_comm_check_all_same(comm, status, call, 1, &choice);
    if (!m || !*m)
        return agreed;
    status = agreed;
    if ((*m)->ops->analyse)
        TVI_THEN(status, (*m)->ops->analyse(call, *m));
    if ((*m)->ops->is_scaling) /* That is cheap, and refuses a bad diagonal at once. */
        TVI_THEN(status, update(call, *m));
    if (status != TV_OK) {
        tv_precond_free(*m);
        *m = NULL;
    }
    return status;
}

tv_status tvi_precond_create(const char *call, tv_precond **m, tv_matrix *a, tv_status status,
                             tv_preconditioner preconditioner)
{
    TVI_THEN(status, tvi_check_not_recording(call, a->context));
    if (!is_built_in((int)preconditioner))
        TVI_THEN(status, TVI_REFUSE("%s: %d is no preconditioner", call, (int)preconditioner));
    TVI_THEN(status, tvi_precond_allocate(call, m, a, built_in[preconditioner]));
    return tvi_precond_finish(call, m, tv_layout_comm(a->layout), status,
                              (tvi_named_value){"the preconditioner", preconditioner});
}

tv_status tv_precond_create(tv_precond **m, tv_matrix *a, tv_preconditioner preconditioner)
{
    TVI_TRACE(__func__);
    if (m)
        *m = NULL;
    TVI_REQUIRE(a);
    return tvi_precond_create(__func__, m, a, tvi_check_pointer(__func__, "m", m), preconditioner);
}

tv_precond *tvi_precond_hold(tv_precond *m)
{
    tvi_hold(&m->holds);
    return m;
}

void tv_precond_free(tv_precond *m)
{
    if (!m || !tvi_release_last(&m->holds))
        return;
    if (m->ops->free)
        m->ops->free(m);
    free(m->state);
    tv_multivec_free(m->scaling);
    tv_multivec_free(m->residual);
    tv_multivec_free(m->correction);
    tvi_run_free(&m->run);
    tv_matrix_free(m->matrix);
    free(m);
}

int tvi_precond_number(const tv_precond *m)
{
    for (int number = 0; is_built_in(number); ++number)
        if (built_in[number] == m->ops)
            return number;
    return -1;
}

int tvi_precond_traits(const tv_precond *m)
{
    return m->ops->traits ? m->ops->traits(m) : TV_TRAIT_RECORDABLE | TV_TRAIT_REPRODUCIBLE;
}

/* Brings M up to date and makes room, after local work that gave `status`. Collective. */
static tv_status get_ready(const char *call, tv_precond *m, tv_status status, int64_t columns)
{
    m->a = tvi_matrix_operator(m->matrix);
    TVI_TRY(m->a.ops->reserve(call, &m->a, status, columns));
    if (needs_update(m))
        TVI_TRY(update(call, m));
    return m->ops->reserve ? m->ops->reserve(call, m, columns) : TV_OK;
}

/* For each solve, an operator without versions counts as new. */
static tv_status reserve(const char *call, const tvi_linop *op, tv_status status, int64_t columns)
{
    tv_precond *m = op->self;
    if (m->matrix_version == TVI_UNVERSIONED)
        m->is_updated = false;
    return get_ready(call, m, status, columns);
}

static void apply(const tvi_linop *op, tvi_run *run, const tv_multivec *r, tv_multivec *z)
{
    TVI_TRACE("preconditioner");
    tv_precond *m = op->self;
    m->ops->apply(m, run, r, z);
}

tvi_linop tvi_precond_operator(tv_precond *m)
{
    static const tvi_linop_ops ops = {.reserve = reserve, .apply = apply};
    tvi_linop op = m->a;
    op.ops = &ops;
    op.self = m;
    op.traits = tvi_precond_traits(m);
    op.version = m->ops->update || m->ops->is_scaling ? m->updates : TVI_UNVERSIONED;
    return op;
}

tv_status tv_precond_update(tv_precond *m, int64_t columns)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(m);
    const tvi_linop op = tvi_precond_operator(m);
    return reserve(__func__, &op, tvi_check_count(__func__, "columns", columns), columns);
}

tv_status tv_precond_apply(tv_precond *m, const tv_multivec *r, tv_multivec *z)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(m);
    const tv_status status = tvi_check_operands(__func__, &m->a, "r", r, "z", z);
    TVI_TRY(get_ready(__func__, m, status, tv_multivec_columns(r)));
    tvi_run run = tvi_run_for(&m->a);
    m->ops->apply(m, &run, r, z);
    return tvi_agree(run.comm, run.status);
}

tv_status tv_precond_smooth(tv_precond *m, const tv_multivec *b, tv_multivec *x, double weight,
                            int64_t sweeps)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(m);
    tvi_run run = tvi_run_for(&m->a);
    tv_status status = tvi_check_operands(__func__, &m->a, "b", b, "x", x);
    TVI_THEN(status, tvi_check_count(__func__, "sweeps", sweeps));
    TVI_THEN(status, tvi_grow_vector(&m->a, b->columns, &m->residual));
    TVI_THEN(status, tvi_grow_vector(&m->a, b->columns, &m->correction));
    TVI_TRY(tvi_comm_check_same(run.comm, status, __func__, "the number of sweeps", sweeps));
    TVI_TRY(get_ready(__func__, m, status, tv_multivec_columns(b)));

    tv_multivec r = tvi_column_range(m->residual, 0, b->columns);
    tv_multivec z = tvi_column_range(m->correction, 0, b->columns);
    for (int64_t sweep = 0; sweep < sweeps; ++sweep) {
        tvi_residual(&m->a, &run, b, x, &r);
        m->ops->apply(m, &run, &r, &z);
        TVI_THEN(run.status, tv_axpby(tv_real(weight), &z, tv_real(1), x));
    }
    return tvi_agree(run.comm, run.status);
}
