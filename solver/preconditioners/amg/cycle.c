/* The V-cycle. On each level, for the scaled equations A x = b of hierarchy.h:
 *
 *     x = 0,  and for each step c:  x = x + c (b - A x)      smooth
 *     e = cycle(R (b - A x))                                 correct
 *     x = x + P e
 *     for each step c:  x = x + c (b - A x)                  smooth again
 *
 * The same steps before and after make the cycle Hermitian, and definite for a definite matrix.
 * Each line is one pass of the form y = alpha x + beta b + gamma M x, except the first step, which
 * needs none. */
#include "solver/preconditioners/amg/hierarchy.h"

typedef struct cycle {
    const tvi_amg_hierarchy *hierarchy;
    tvi_run *run;
    int64_t columns;
    const tv_multivec *z;
    const int32_t *exponents;
} cycle;

/* x = factor times a vector, which after the first step is b itself. */
typedef struct iterate {
    double factor;
    const tv_multivec *vector;
} iterate;

static void exchange(const cycle *c, tv_halo *halo, const tv_multivec *from, int64_t rows,
                     const tv_multivec *to, int64_t first_ghost)
{
    const tv_multivec own = tvi_window(from, 0, rows, 0, c->columns);
    tv_multivec ghosts = tvi_window(to, first_ghost, tv_halo_count(halo), 0, c->columns);
    tvi_halo_begin(halo, c->run->status, &own, c->columns);
    c->run->status = tvi_halo_end(halo, c->run->status, &ghosts);
}

/* y = alpha x + beta b + gamma M x. y may be the caller's z. */
static void pass(const cycle *c, const tvi_amg_operator *m, double alpha, const tv_multivec *x,
                 double beta, const tv_multivec *b, double gamma, const tv_multivec *y)
{
    const tv_context *context = c->run->context;
    if (m->halo)
        exchange(c, m->halo, x, m->owned_columns, x, m->owned_columns);
    const tvk_level_task task = {.type = c->hierarchy->type,
                                 .y_type = y->type,
                                 .columns = c->columns,
                                 .m = tvi_level_operand(&m->local),
                                 .alpha = x == b ? 0 : alpha,
                                 .beta = x == b ? alpha + beta : beta,
                                 .gamma = gamma,
                                 .x = tvi_columns(x),
                                 .b = tvi_columns(b),
                                 .y = tvi_columns(y),
                                 .exponents = y == c->z ? c->exponents : NULL};
    if (task.m.rows > 0)
        TVI_THEN(c->run->status,
                 context->backend->multigrid->level_pass(context->queue->handle, &task));
}

static const tv_multivec *free_vector(const tvi_amg_level *level, iterate x)
{
    return x.vector == &level->x ? &level->spare : &level->x;
}

/* One step of the smoother, into y. */
static iterate smooth(const cycle *c, const tvi_amg_level *level, double step, iterate x,
                      const tv_multivec *y)
{
    pass(c, &level->a, x.factor, x.vector, step, &level->b, -step * x.factor, y);
    return (iterate){1, y};
}

/* The coarse level's b = R (b - A x). */
static void restrict_residual(const cycle *c, const tvi_amg_level *level, iterate x)
{
    const tvi_amg_level *coarse = level + 1;
    const tv_multivec *r = free_vector(level, x);
    pass(c, &level->a, 0, x.vector, 1, &level->b, -x.factor, r);
    pass(c, &level->restriction, 0, r, 0, r, 1, coarse->gather ? &coarse->x : &coarse->b);
    if (coarse->gather)
        exchange(c, coarse->gather, &coarse->x, level->restriction.local.matrix.rows, &coarse->b,
                 0);
}

/* Gives the vector that has the level's x. */
// NOLINTNEXTLINE(misc-no-recursion)
static const tv_multivec *solve_level(const cycle *c, int l)
{
    const tvi_amg_level *level = &c->hierarchy->levels[l];
    if (level->is_inverted) {
        pass(c, &level->a, 0, &level->b, 0, &level->b, 1, &level->x);
        return &level->x;
    }
    iterate x = {level->steps[0], &level->b};
    for (int k = 1; k < level->degree; ++k)
        x = smooth(c, level, level->steps[k], x, free_vector(level, x));

    if (l + 1 < c->hierarchy->level_count) {
        restrict_residual(c, level, x);
        const tv_multivec *corrected = x.vector == &level->b ? &level->x : x.vector;
        pass(c, &level->prolongator, 0, solve_level(c, l + 1), x.factor, x.vector, 1, corrected);
        x = (iterate){1, corrected};
    }

    for (int k = level->degree - 1; k >= 0; --k)
        x = smooth(c, level, level->steps[k], x, l == 0 && k == 0 ? c->z : free_vector(level, x));
    return x.vector;
}

/* Each column's exponent becomes the highest of any rank's. */
static void share_exponents(const tvi_merger *merger, tvi_run *run,
                            const tvk_cycle_entry_task *task)
{
    const tvk_summands exponents = {.reduction = TVK_AMAX,
                                    .data = task->exponents,
                                    .count = 1,
                                    .runs = task->columns,
                                    .stride_bytes = sizeof *task->exponents,
                                    .are_int32 = true};
    run->status = tvi_merge_on_device(merger, run->status, 1, &exponents);
}

static void find_exponents(tvi_run *run, const tvk_cycle_entry_task *task)
{
    const tvk_multigrid_ops *ops = run->context->backend->multigrid;
    tvi_setup setup = tvi_setup_begin(__func__, run->context);
    TVI_FOR_EACH(&setup, set_integers, task->columns, .list = tvi_int32s(task->exponents));
    TVI_THEN(run->status, setup.status);
    if (task->rows > 0)
        TVI_THEN(run->status, ops->find_exponents(run->context->queue->handle, task));
}

void tvi_amg_cycle(const tvi_amg_hierarchy *hierarchy, tvi_run *run, const tv_multivec *r,
                   tv_multivec *z)
{
    if (r->columns == 0)
        return;
    const bool needs_exponents = tvk_is_single(hierarchy->type);
    const tvk_cycle_entry_task entry = {
        .type = hierarchy->type,
        .r_type = r->type,
        .rows = r->rows,
        .columns = r->columns,
        .weights = tvi_storage_data(hierarchy->weights),
        .r = tvi_columns(r),
        .b = tvi_columns(&hierarchy->levels[0].b),
        .exponents = needs_exponents ? tvi_storage_data(hierarchy->exponents) : NULL};
    if (needs_exponents) {
        find_exponents(run, &entry);
        share_exponents(&hierarchy->merger, run, &entry);
    }
    if (r->rows > 0)
        TVI_THEN(run->status, run->context->backend->multigrid->enter_cycle(
                                  run->context->queue->handle, &entry));
    (void)solve_level(&(cycle){hierarchy, run, r->columns, z, entry.exponents}, 0);
}
