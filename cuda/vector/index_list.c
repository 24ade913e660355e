#include <stdlib.h>

#include "base/sorted.h"
#include "cuda/runtime/checks.h"

struct tv_index_list {
    int64_t rows, count;
    tvi_storage *indices; /* counted from 0 */
    /* Only if some index repeats: the arrays of a grouped scatter, as in spgpu/ops/index.h. */
    int64_t groups;
    tvi_storage *group_rows, *starts, *sources;
};

static tv_status upload(tvi_storage **storage, tv_context *context, int64_t count,
                        const int64_t *numbers)
{
    return tvi_storage_create(storage, context, count * (int64_t)sizeof *numbers, numbers);
}

/* `work` has room for 3 count + 1 numbers. */
static tv_status build(tv_index_list *list, tv_context *context, const int64_t *indices, int base,
                       tvi_entry *entries, int64_t *work)
{
    const int64_t count = list->count;
    bool sorted = true;
    for (int64_t k = 0; k < count; ++k) {
        work[k] = indices[k] - base;
        entries[k] = (tvi_entry){work[k], k};
        sorted &= k == 0 || indices[k - 1] <= indices[k];
    }
    TVI_TRY(upload(&list->indices, context, count, work));
    if (!sorted)
        tvi_sort_entries(count, entries);

    int64_t *group_rows = work, *sources = work + count, *starts = work + 2 * count;
    int64_t groups = 0;
    for (int64_t k = 0; k < count; ++k) {
        if (k == 0 || entries[k].index != entries[k - 1].index) {
            group_rows[groups] = entries[k].index;
            starts[groups++] = k;
        }
        sources[k] = entries[k].position;
    }
    starts[groups] = count;
    if (groups == count)
        return TV_OK;
    list->groups = groups;
    TVI_TRY(upload(&list->group_rows, context, groups, group_rows));
    TVI_TRY(upload(&list->starts, context, groups + 1, starts));
    return upload(&list->sources, context, count, sources);
}

tv_status tv_index_list_create(tv_index_list **list, tv_context *context, int64_t rows,
                               int64_t count, const int64_t *indices, int base)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(list);
    *list = NULL;
    TVI_REQUIRE(context);
    TVI_REQUIRE_COUNT(rows);
    TVI_REQUIRE_COUNT(count);
    if (count > 0)
        TVI_REQUIRE(indices);
    TVI_TRY(tvi_check_base(__func__, base));
    TVI_TRY(tvi_check_not_recording(__func__, context));
    for (int64_t k = 0; k < count; ++k)
        if (indices[k] < base || indices[k] - base >= rows)
            return TVI_REFUSE("%s: entry %" PRId64 " is %" PRId64
                              ", outside the rows %d to %" PRId64,
                              __func__, k + base, indices[k], base, rows - 1 + base);

    tv_index_list *made = tvi_allocate(1, sizeof *made);
    tvi_entry *entries = tvi_allocate(count, sizeof *entries);
    int64_t *work = tvi_allocate(3 * count + 1, sizeof *work);
    tv_status status = TV_ERROR_MEMORY;
    if (made && entries && work) {
        made->rows = rows;
        made->count = count;
        status = build(made, context, indices, base, entries, work);
    }
    free(entries);
    free(work);
    if (status == TV_OK)
        *list = made;
    else
        tv_index_list_free(made);
    return status;
}

void tv_index_list_free(tv_index_list *list)
{
    if (!list)
        return;
    tvi_storage_free(list->indices);
    tvi_storage_free(list->group_rows);
    tvi_storage_free(list->starts);
    tvi_storage_free(list->sources);
    free(list);
}

int64_t tv_index_list_count(const tv_index_list *list)
{
    return list ? list->count : 0;
}

static tv_status make_task(const char *call, const tv_index_list *list, const tv_multivec *x,
                           const tv_multivec *values, tvk_index_task *task)
{
    TVI_TRY(tvi_check_pointer(call, "list", list));
    TVI_TRY(tvi_check_pointer(call, "x", x));
    TVI_TRY(tvi_check_compatible(call, "values", values, "x", x));
    if (list->indices->context != x->context)
        return TVI_REFUSE("%s: list and x belong to different contexts", call);
    if (x->rows < list->rows)
        return TVI_REFUSE("%s: x has %" PRId64 " rows, but the list was built for %" PRId64, call,
                          x->rows, list->rows);
    if (values->rows != list->count || values->columns != x->columns)
        return TVI_REFUSE("%s: values is " TVI_SHAPE ", but must be " TVI_SHAPE
                          ": a row for each index, and the columns of x",
                          call, TVI_SHAPE_OF(values), list->count, x->columns);
    TVI_TRY(tvi_check_apart(call, "values", values, "x", x));
    *task = (tvk_index_task){
        .type = x->type,
        .count = list->count,
        .columns = x->columns,
        .rows = tvi_storage_data(list->indices),
        .x = tvi_columns(x),
        .values = tvi_columns(values),
    };
    return TV_OK;
}

tv_status tv_gather(const tv_index_list *list, const tv_multivec *x, tv_multivec *values)
{
    TVI_TRACE(__func__);
    tvk_index_task task;
    TVI_TRY(make_task(__func__, list, x, values, &task));
    if (task.count == 0 || task.columns == 0)
        return TV_OK;
    return x->context->backend->index->gather(x->context->queue->handle, &task);
}

static tv_status scatter(const char *call, const tv_index_list *list, const tv_multivec *values,
                         tv_coef beta, tv_multivec *x)
{
    TVI_TRACE(call);
    tvk_index_task task;
    TVI_TRY(make_task(call, list, x, values, &task));
    TVI_TRY(tvi_convert_coef(call, "beta", beta, "x", x, &task.beta));
    if (task.count == 0 || task.columns == 0)
        return TV_OK;
    if (list->groups > 0) {
        task.count = list->groups;
        task.rows = tvi_storage_data(list->group_rows);
        task.starts = tvi_storage_data(list->starts);
        task.sources = tvi_storage_data(list->sources);
    }
    return x->context->backend->index->scatter(x->context->queue->handle, &task);
}

tv_status tv_scatter(const tv_index_list *list, const tv_multivec *values, tv_coef beta,
                     tv_multivec *x)
{
    return scatter(__func__, list, values, beta, x);
}

tv_status tv_insert(const tv_index_list *list, const tv_multivec *values, tv_insert_mode mode,
                    tv_multivec *x)
{
    if (mode != TV_INSERT_OVERWRITE && mode != TV_INSERT_ADD)
        return TVI_REFUSE("%s: %d is no insertion mode", __func__, (int)mode);
    return scatter(__func__, list, values, tv_real(mode == TV_INSERT_ADD), x);
}

/* One side of tv_copy_columns. */
static tv_status pick_columns(const char *call, const char *list_name, const tv_index_list *list,
                              const char *name, const tv_multivec *x, const int64_t **picks,
                              int64_t *count)
{
    *count = list ? list->count : x->columns;
    if (!list)
        return TV_OK;
    if (list->indices->context != x->context)
        return TVI_REFUSE("%s: %s and %s belong to different contexts", call, list_name, name);
    if (x->columns < list->rows)
        return TVI_REFUSE("%s: %s is " TVI_SHAPE ", but %s was built for %" PRId64 " columns", call,
                          name, TVI_SHAPE_OF(x), list_name, list->rows);
    *picks = tvi_storage_data(list->indices);
    return TV_OK;
}

tv_status tv_copy_columns(const tv_index_list *from, const tv_multivec *x, const tv_index_list *to,
                          tv_multivec *y)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(y);
    TVI_TRY(tvi_check_compatible(__func__, "x", x, "y", y));
    tvk_map_task task = {TVK_MAP_COPY, y->type, y->rows,
                         .operands = {tvi_columns(x), tvi_columns(y)}};
    int64_t targets = 0;
    TVI_TRY(pick_columns(__func__, "from", from, "x", x, &task.picks[0], &task.columns));
    TVI_TRY(pick_columns(__func__, "to", to, "y", y, &task.picks[1], &targets));
    if (x->rows != y->rows || task.columns != targets)
        return TVI_REFUSE("%s: the chosen part of x is " TVI_SHAPE ", but that of y is " TVI_SHAPE,
                          __func__, x->rows, task.columns, y->rows, targets);
    if (to && to->groups > 0)
        return TVI_REFUSE("%s: to names a column more than once", __func__);
    TVI_TRY(tvi_check_apart(__func__, "x", x, "y", y));
    if (task.rows == 0 || task.columns == 0)
        return TV_OK;
    return y->context->backend->map->run(y->context->queue->handle, &task);
}
