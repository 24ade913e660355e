/* Reading an open file as a sparse matrix or as a multivector. */
#include <stdlib.h>
#include <string.h>

#include "solver/comm/collective.h"
#include "solver/io/reader.h"

static tv_status check_read(const char *call, const tv_market *file, const tv_layout *layout,
                            tv_type type)
{
    TVI_TRY(tvi_check_pointer(call, "file", file));
    TVI_TRY(tvi_check_type(call, type));
    if (file->entries_taken)
        return TVI_REFUSE("%s: %s has been read already; open it again", call, file->path);
    if (file->header.field == TV_MARKET_COMPLEX && !tvk_is_complex(type))
        return TVI_REFUSE("%s: %s is complex, so it cannot be read as %s", call, file->path,
                          tv_type_name(type));
    if (file->header.rows != tv_layout_global_rows(layout))
        return TVI_REFUSE("%s: %s has %" PRId64 " rows, but the layout has %" PRId64, call,
                          file->path, file->header.rows, tv_layout_global_rows(layout));
    if (tv_layout_local_rows(layout) > INT32_MAX)
        return TVI_REFUSE("%s would put %" PRId64 " rows on one rank, past the limit of %" PRId32
                          "; use more ranks",
                          file->path, tv_layout_local_rows(layout), INT32_MAX);
    return TV_OK;
}

/* Collective. */
static tv_status read_own_rows(tv_csr *csr, tv_market *file, const tv_layout *layout, tv_type type,
                               bool as_vectors)
{
    tvm_entries entries = {
        .layout = layout,
        .rows = tv_layout_local_rows(layout),
        .ranks = tv_comm_size(tv_layout_comm(layout)),
        .type = type,
    };
    file->entries_taken = true;
    tv_status status = tvi_agree(tv_layout_comm(layout), tvm_read_entries(file, &entries));
    TVI_THEN(status, as_vectors ? tvm_check_small_columns(file, &entries)
                                : tvm_check_small_rows(file, &entries));
    TVI_THEN(status, tvm_build_csr(file, &entries, csr));
    free(entries.bytes);
    return status;
}

tv_status tv_market_read_csr(tv_csr *csr, tv_market *file, tv_layout *layout, tv_type type)
{
    TVI_TRACE(__func__);
    if (csr)
        *csr = (tv_csr){0};
    TVI_REQUIRE(layout);
    tv_comm *comm = tv_layout_comm(layout);
    TVI_TRY(tvi_agree(comm, csr ? check_read(__func__, file, layout, type)
                                : tvi_check_pointer(__func__, "csr", csr)));
    const tv_status status = tvi_agree(comm, read_own_rows(csr, file, layout, type, false));
    if (status != TV_OK)
        tv_csr_free(csr);
    return status;
}

static tv_status upload(const tv_csr *csr, tv_multivec *x)
{
    const size_t bytes = tv_type_size(csr->type);
    char *dense = tvi_allocate(x->rows * x->columns, bytes);
    if (!dense)
        return TV_ERROR_MEMORY;
    for (int64_t row = 0; row < csr->rows; ++row)
        for (int64_t k = csr->row_starts[row]; k < csr->row_starts[row + 1]; ++k)
            memcpy(dense + (row + csr->indices[k] * x->rows) * bytes,
                   (const char *)csr->values + k * bytes, bytes);
    const tv_status status = tv_write_as(x, csr->type, dense, x->rows);
    free(dense);
    return status;
}

static tv_status check_read_multivec(const char *call, tv_multivec **x, const tv_context *context)
{
    TVI_TRY(tvi_check_pointer(call, "x", (const void *)x));
    *x = NULL;
    TVI_TRY(tvi_check_pointer(call, "context", context));
    return tvi_check_not_recording(call, context);
}

tv_status tv_market_read(tv_multivec **x, tv_market *file, tv_context *context, tv_layout *layout,
                         tv_type type)
{
    TVI_TRACE(__func__);
    tv_status status = check_read_multivec(__func__, x, context);
    TVI_REQUIRE(layout);
    tv_comm *comm = tv_layout_comm(layout);
    TVI_TRY(tvi_agree(comm, status == TV_OK ? check_read(__func__, file, layout, type) : status));

    tv_csr csr = {0};
    status = read_own_rows(&csr, file, layout, type, true);
    TVI_THEN(status, tv_multivec_create(x, context, type, csr.rows, file->header.columns));
    TVI_THEN(status, upload(&csr, *x));
    tv_csr_free(&csr);
    status = tvi_agree(comm, status);
    if (status != TV_OK) {
        tv_multivec_free(*x);
        *x = NULL;
    }
    return status;
}
