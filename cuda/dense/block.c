/* The Gram matrix, the update, and both in one pass. */
#include "cuda/dense/block.h"

#include <string.h>

#include "cuda/runtime/checks.h"
#include "cuda/transfer/transfer.h"
#include "cuda/vector/reduction.h"

tv_status tvi_check_tall(const char *call, const char *x_name, const tv_multivec *x,
                         const char *y_name, const tv_multivec *y)
{
    TVI_TRY(tvi_check_pointer(call, y_name, y));
    TVI_TRY(tvi_check_floating(call, y_name, y->type));
    TVI_TRY(tvi_check_compatible(call, x_name, x, y_name, y));
    if (x->rows != y->rows)
        return TVI_REFUSE("%s: %s is " TVI_SHAPE " and %s is " TVI_SHAPE ": their rows differ",
                          call, x_name, TVI_SHAPE_OF(x), y_name, TVI_SHAPE_OF(y));
    return TV_OK;
}

tv_status tvi_check_host_matrix(const char *call, const char *name, const char *ld_name,
                                tvi_host_matrix matrix, int64_t rows, int64_t columns,
                                const tv_multivec *x)
{
    TVI_TRY(tvi_check_host_type(call, name, matrix.type, x->type));
    TVI_TRY(tvi_check_layout(call, ld_name, rows, columns, matrix.ld, tv_type_size(x->type)));
    if (rows > 0 && columns > 0)
        TVI_TRY(tvi_check_pointer(call, name, matrix.data));
    return tvi_check_not_recording(call, x->context);
}

tv_status tvi_check_in_place(const char *call, const tv_multivec *x)
{
    if (x->columns > TV_MAX_IN_PLACE_COLUMNS)
        return TVI_REFUSE("%s: x is " TVI_SHAPE ", but at most %d columns can be updated in place",
                          call, TVI_SHAPE_OF(x), TV_MAX_IN_PLACE_COLUMNS);
    return TV_OK;
}

/* A small matrix on the device, with a row for each column of x and a column for each of y. */
static tv_status check_small(const char *call, const char *name, const tv_multivec *small,
                             const tv_multivec *x, const tv_multivec *y)
{
    TVI_TRY(tvi_check_compatible(call, name, small, "y", y));
    if (small->rows != x->columns || small->columns != y->columns)
        return TVI_REFUSE("%s: %s is " TVI_SHAPE ", but must be " TVI_SHAPE
                          " for blocks of " TVI_SHAPE " and " TVI_SHAPE,
                          call, name, TVI_SHAPE_OF(small), x->columns, y->columns, TVI_SHAPE_OF(x),
                          TVI_SHAPE_OF(y));
    return TV_OK;
}

static tv_status convert_coefs(const char *call, const tvi_update *u, tvk_block_task *task)
{
    if (u->alpha.per_column || u->beta.per_column)
        return TVI_REFUSE("%s: alpha and beta must be constants; put factors per column into c",
                          call);
    tvk_coef alpha, beta;
    TVI_TRY(tvi_convert_coef(call, "alpha", u->alpha, "y", u->y, &alpha));
    TVI_TRY(tvi_convert_coef(call, "beta", u->beta, "y", u->y, &beta));
    task->alpha = alpha.constant;
    task->beta = beta.constant;
    return TV_OK;
}

/* Whether y is x, or its first columns. */
static bool is_in_place(const tvi_update *u)
{
    if (u->y->columns >= u->x->columns || u->y->columns == 0 || u->y->rows == 0)
        return tvi_same_elements(u->x, u->y);
    const tv_multivec first = tvi_window(u->x, 0, u->x->rows, 0, u->y->columns);
    return tvi_same_elements(&first, u->y);
}

/* z is the left side of a Gram matrix that follows, or y. */
static tv_status check_update(const char *call, const tvi_update *u, const tv_multivec *z)
{
    TVI_TRY(tvi_check_tall(call, "x", u->x, "y", u->y));
    TVI_TRY(tvi_check_tall(call, "z", z, "y", u->y));
    TVI_TRY(is_in_place(u) ? tvi_check_in_place(call, u->x)
                           : tvi_check_apart(call, "x", u->x, "y", u->y));
    tvk_block_task unused;
    return convert_coefs(call, u, &unused);
}

/* Where a Gram matrix goes: to a multivector, to sums on the device, or else to partials. */
typedef struct target {
    tv_multivec *g;
    tvi_partials partials;
    tvk_columns sums;
} target;

static tvk_block_task make_task(const tv_multivec *x, const tv_multivec *y)
{
    return (tvk_block_task){.type = y->type,
                            .rows = y->rows,
                            .x_columns = x->columns,
                            .y_columns = y->columns,
                            .x = tvi_columns(x),
                            .y = tvi_columns(y)};
}

static tv_status submit_with_gram(tvk_block_task *task, const tv_multivec *z, const tv_multivec *y,
                                  target to)
{
    task->gram = tvi_same_elements(z, y) ? TVK_GRAM_YY : TVK_GRAM_XY;
    task->g = to.g ? tvi_columns(to.g) : to.sums;
    task->g_in_double = to.sums.data != NULL;
    return y->context->backend->block->run(y->context->queue->handle, task, to.partials.data);
}

/* In the reproducible mode, each entry is a dot like any other. */
static tv_status submit_as_dots(const tv_multivec *z, const tv_multivec *y, target to)
{
    tvk_fused_task task = {tvi_reduce_task(TVK_DOT, y, y), .gram = true, .pairs = z->columns,
                           .x = {tvi_columns(z)}, .y = {tvi_columns(y)}};
    task.reduce.result_type = y->type;
    task.reduce.results = to.g ? tvi_columns(to.g) : to.sums;
    task.reduce.keeps_partials = to.sums.data != NULL;
    return y->context->backend->reduce->fused(y->context->queue->handle, &task, to.partials.data,
                                              z->columns);
}

static tv_status take_gram(const tv_multivec *z, const tv_multivec *y, target to)
{
    if (y->rows > 0 && z->columns > 0 && y->columns > 0) {
        tvk_block_task task = make_task(z, y);
        return y->context->reproducible ? submit_as_dots(z, y, to)
                                        : submit_with_gram(&task, z, y, to);
    }
    if (to.g)
        return tv_fill(tv_real(0), to.g);
    if (!to.partials.data)
        return TV_OK;
    memset(to.partials.data, 0,
           tvi_partials_bytes(tvi_partials_range(to.partials, 0, z->columns * y->columns)));
    return tv_context_wait(y->context);
}

/* A fused pass has the rows of x as they were before the update. */
static bool can_fuse_gram(const tvi_update *u, const tv_multivec *z)
{
    return tvi_same_elements(z, u->y) || (tvi_same_elements(z, u->x) && !is_in_place(u));
}

/* The update, and then the Gram matrix unless z is NULL. */
static tv_status run_update(const tvi_update *u, tvk_columns c, const tv_multivec *z, target to)
{
    const tv_context *context = u->y->context;
    tvk_block_task task = make_task(u->x, u->y);
    task.updates = true;
    task.ordered = context->reproducible;
    task.c = c;
    TVI_TRY(convert_coefs("tv_update", u, &task));
    if (task.rows == 0 || task.x_columns == 0 || task.y_columns == 0 ||
        tvk_scalar_equals(task.type, task.alpha, 0))
        TVI_TRY(tv_axpby(tv_real(0), u->y, u->beta, u->y));
    else if (z && !task.ordered && can_fuse_gram(u, z))
        return submit_with_gram(&task, z, u->y, to);
    else
        TVI_TRY(context->backend->block->run(context->queue->handle, &task, NULL));
    return z ? take_gram(z, u->y, to) : TV_OK;
}

tv_status tvi_block_step(const tvi_update *update, tvi_host_matrix c, const tv_multivec *z,
                         const tv_multivec *y, tvi_partials partials)
{
    const target to = {NULL, partials};
    if (!update)
        return take_gram(z, y, to);

    tv_context *context = y->context;
    const int64_t size = (int64_t)tv_type_size(y->type), width = update->x->columns * size;
    void *copy = NULL;
    TVI_TRY(tvi_device_scratch(context, width * y->columns, &copy));
    const tvk_transfer_task upload =
        tvi_host_transfer(TVK_TO_DEVICE, width, y->columns, c.data, c.ld * size, copy, width);
    TVI_TRY(tvi_transfer_start(context->queue, &upload));
    const tv_status status = run_update(update, (tvk_columns){copy, update->x->columns}, z, to);
    const tv_status waited = tv_context_wait(context); /* c and its copy are free again */
    return status != TV_OK ? status : waited;
}

tv_status tvi_block_step_into(const tvi_update *update, const tv_multivec *c, const tv_multivec *z,
                              const tv_multivec *y, tvk_columns sums)
{
    const target to = {.sums = sums};
    return update ? run_update(update, tvi_columns(c), z, to) : take_gram(z, y, to);
}

void tvi_store_sums(tvi_partials sums, int64_t rows, int64_t columns, tvi_host_matrix matrix)
{
    const int64_t pitch = matrix.ld * (int64_t)tv_type_size(matrix.type);
    for (int64_t j = 0; rows > 0 && j < columns; ++j)
        tvi_finish_partials(tvi_partials_range(sums, j * rows, rows), matrix.type,
                            (char *)matrix.data + j * pitch);
}

/* The forms with host arrays: `update` or z may be NULL, as for tvi_block_step. */
static tv_status with_host_arrays(tvi_call call, tv_status status, const tvi_update *update,
                                  tvi_host_matrix c, const tv_multivec *z, const tv_multivec *y,
                                  tvi_host_matrix g)
{
    TVI_TRACE(call.name);
    tvi_partials partials = {0};
    const int64_t rows = tv_multivec_columns(z), columns = tv_multivec_columns(y);
    if (update)
        TVI_THEN(status,
                 tvi_check_host_matrix(call.name, "c", "c_ld", c, update->x->columns, columns, y));
    if (z)
        TVI_THEN(status, tvi_check_host_matrix(call.name, "g", "g_ld", g, rows, columns, y));
    TVI_THEN(status, tvi_scratch_partials(TVK_DOT, y, rows * columns, &partials));
    if (update)
        TVI_TRY(tvi_call_agree_to_write(call, status, y, rows));

    TVI_THEN(status, tvi_block_step(update, c, z, y, partials));
    TVI_TRY(tvi_call_merge_checked(call, status, y, partials));
    tvi_store_sums(partials, rows, columns, g);
    return TV_OK;
}

tv_status tvi_gram(tvi_call call, const tv_multivec *x, const tv_multivec *y, tvi_host_matrix g)
{
    return with_host_arrays(call, tvi_check_tall(call.name, "x", x, "y", y), NULL,
                            (tvi_host_matrix){0}, x, y, g);
}

tv_status tvi_update_gram(tvi_call call, tvi_update update, tvi_host_matrix c, const tv_multivec *z,
                          tvi_host_matrix g)
{
    return with_host_arrays(call, check_update(call.name, &update, z), &update, c, z, update.y, g);
}

tv_status tv_gram_as(const tv_multivec *x, const tv_multivec *y, tv_type g_type, void *g,
                     int64_t g_ld)
{
    return tvi_gram((tvi_call){"tv_gram"}, x, y, (tvi_host_matrix){g_type, g, g_ld});
}

tv_status tv_update_as(tv_coef alpha, const tv_multivec *x, tv_type c_type, const void *c,
                       int64_t c_ld, tv_coef beta, tv_multivec *y)
{
    const tvi_call call = {"tv_update"};
    const tvi_update update = {alpha, x, beta, y};
    return with_host_arrays(call, check_update(call.name, &update, y), &update,
                            (tvi_host_matrix){c_type, (void *)c, c_ld}, NULL, y,
                            (tvi_host_matrix){0});
}

tv_status tv_update_gram_as(tv_coef alpha, const tv_multivec *x, tv_type c_type, const void *c,
                            int64_t c_ld, tv_coef beta, tv_multivec *y, const tv_multivec *z,
                            tv_type g_type, void *g, int64_t g_ld)
{
    return tvi_update_gram((tvi_call){"tv_update_gram"}, (tvi_update){alpha, x, beta, y},
                           (tvi_host_matrix){c_type, (void *)c, c_ld}, z,
                           (tvi_host_matrix){g_type, g, g_ld});
}

static tv_status check_device_g(const char *call, const char *x_name, const tv_multivec *x,
                                const tv_multivec *y, const tv_multivec *g)
{
    TVI_TRY(check_small(call, "g", g, x, y));
    TVI_TRY(tvi_check_apart(call, x_name, x, "g", g));
    return tvi_check_apart(call, "y", y, "g", g);
}

static tv_status check_device_update(const char *call, const tvi_update *u, const tv_multivec *c,
                                     const tv_multivec *z)
{
    TVI_TRY(check_update(call, u, z));
    TVI_TRY(check_small(call, "c", c, u->x, u->y));
    return tvi_check_apart(call, "c", c, "y", u->y);
}

tv_status tv_gram_into(const tv_multivec *x, const tv_multivec *y, tv_multivec *g)
{
    TVI_TRACE(__func__);
    TVI_TRY(tvi_check_tall(__func__, "x", x, "y", y));
    TVI_TRY(check_device_g(__func__, "x", x, y, g));
    return take_gram(x, y, (target){g});
}

tv_status tv_update_from(tv_coef alpha, const tv_multivec *x, const tv_multivec *c, tv_coef beta,
                         tv_multivec *y)
{
    TVI_TRACE(__func__);
    const tvi_update update = {alpha, x, beta, y};
    TVI_TRY(check_device_update(__func__, &update, c, y));
    return run_update(&update, tvi_columns(c), NULL, (target){0});
}

tv_status tv_update_gram_into(tv_coef alpha, const tv_multivec *x, const tv_multivec *c,
                              tv_coef beta, tv_multivec *y, const tv_multivec *z, tv_multivec *g)
{
    TVI_TRACE(__func__);
    const tvi_update update = {alpha, x, beta, y};
    TVI_TRY(check_device_update(__func__, &update, c, z));
    TVI_TRY(check_device_g(__func__, "z", z, y, g));
    return run_update(&update, tvi_columns(c), z, (target){g});
}
