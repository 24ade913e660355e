/* Classical Gram-Schmidt, twice, in three passes over the basis q. Its coefficients are w^H x,
 * where w is q unless the projection is oblique. */
#include "cuda/dense/block.h"
#include "cuda/runtime/checks.h"
#include "cuda/vector/reduction.h"

static tv_status check(const char *call, const tv_multivec *q, const tv_multivec *w,
                       const tv_multivec *x, tvi_host_matrix h)
{
    TVI_TRY(tvi_check_tall(call, "q", q, "x", x));
    TVI_TRY(tvi_check_apart(call, "q", q, "x", x));
    TVI_TRY(tvi_check_alike(call, "w", w, "q", q));
    TVI_TRY(tvi_check_apart(call, "w", w, "x", x));
    if (h.data)
        TVI_TRY(tvi_check_host_matrix(call, "h", "h_ld", h, q->columns, x->columns, x));
    return tvi_check_not_recording(call, x->context);
}

tv_status tvi_project(tvi_call call, const tv_multivec *q, const tv_multivec *w, tv_multivec *x,
                      tvi_host_matrix h)
{
    TVI_TRACE(call.name);
    const int64_t rows = tv_multivec_columns(q), count = rows * tv_multivec_columns(x);
    tvi_partials partials = {0};
    tv_status status = check(call.name, q, w, x, h);
    /* The coefficients take the place of a third set of partials. */
    TVI_THEN(status, tvi_scratch_partials(TVK_DOT, x, 3 * count, &partials));
    TVI_TRY(tvi_call_agree(call, status, x, rows));
    const tvi_partials first = tvi_partials_range(partials, 0, count);
    const tvi_partials second = tvi_partials_range(partials, count, count);
    const tvi_partials none = tvi_partials_range(partials, 2 * count, 0);
    const tvi_host_matrix c = {x->type, none.data, rows};
    const tvi_update subtract = {tv_real(-1), q, tv_real(1), x};

    TVI_TRY(tvi_call_merge(call, tvi_block_step(NULL, c, w, x, first), first));
    tvi_finish_partials(first, c.type, c.data);
    TVI_TRY(tvi_call_merge(call, tvi_block_step(&subtract, c, w, x, second), second));
    tvi_finish_partials(second, c.type, c.data);
    TVI_TRY(tvi_call_merge(call, tvi_block_step(&subtract, c, NULL, x, none), none));

    tvi_merge_partials(second.data, first);
    if (h.data)
        tvi_store_sums(first, rows, x->columns, h);
    return TV_OK;
}

tv_status tv_project_as(const tv_multivec *q, tv_multivec *x, tv_type h_type, void *h, int64_t h_ld)
{
    return tvi_project((tvi_call){"tv_project"}, q, q, x, (tvi_host_matrix){h_type, h, h_ld});
}

tv_status tv_project_oblique_as(const tv_multivec *q, const tv_multivec *w, tv_multivec *x,
                                tv_type h_type, void *h, int64_t h_ld)
{
    return tvi_project((tvi_call){"tv_project_oblique"}, q, w, x,
                       (tvi_host_matrix){h_type, h, h_ld});
}
