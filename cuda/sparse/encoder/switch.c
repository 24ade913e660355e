#include "cuda/sparse/encoder/switch.h"

#include <stdlib.h>
#include <string.h>

#include "cuda/sparse/encoder/format.h"

bool tvg_uses_host_encoder(const tv_context *context)
{
    const char *choice = getenv("TALLVEC_HOST_ENCODER");
    return choice ? strcmp(choice, "1") == 0 : context->backend->id != TV_BACKEND_HOST;
}

static void upload(tvi_setup *setup, const sparse_format *format, tv_sparse *a)
{
    a->pieces = format->pieces;
    a->scattered = format->scattered;
    memcpy(a->stage_starts, format->stage_starts, sizeof a->stage_starts);
    for (int k = 0; k < PIECE_ORIGINS; ++k) {
        a->bytes[k] = format->bytes[k];
        TVI_THEN(setup->status,
                 tvi_storage_create(&a->arrays[k], a->context, a->bytes[k], format->arrays[k]));
    }
    const tvk_panel *panels = format->arrays[PANELS];
    for (int64_t k = 0; k < a->bytes[PANELS] / (int64_t)sizeof *panels; ++k)
        a->most_panel_slices = (int32_t)tvk_max(a->most_panel_slices, panels[k].slices);
    const tvk_slice *slices = format->arrays[SLICES];
    int64_t slots = a->bytes[SLOTS] / (int64_t)sizeof(tvk_slot);
    if (a->stage_starts[STAGE_JOINS] < a->stage_starts[STAGES])
        slots = slices[a->stage_starts[STAGE_JOINS]].first_slot;
    a->places = slots * TVK_SLICE_LANES;
}

void tvg_encode_on_host(tvi_setup *setup, const tvk_csr *csr, tv_sparse *a)
{
    const int64_t size = (int64_t)tv_type_size(csr->type), rows = csr->rows;
    int64_t *starts = tvi_allocate(rows + 1, sizeof *starts);
    int32_t *columns = tvi_allocate(csr->entries, sizeof *columns);
    void *values = tvi_allocate(csr->entries, (size_t)size);
    TVI_THEN(setup->status, starts && columns && values ? TV_OK : TV_ERROR_MEMORY);
    tvi_download(setup, csr->starts, (rows + 1) * (int64_t)sizeof *starts, starts);
    tvi_download(setup, csr->columns, csr->entries * (int64_t)sizeof *columns, columns);
    if (csr->values)
        tvi_download(setup, csr->values, csr->entries * size, values);

    tvk_csr copy = *csr;
    copy.starts = starts;
    copy.columns = columns;
    copy.values = values;
    sparse_format format = {0};
    TVI_THEN(setup->status, tvg_format_slices(setup->call, a->context, &copy, &format));
    if (!tvi_setup_failed(setup))
        upload(setup, &format, a);
    for (int k = 0; k < SPARSE_ARRAYS; ++k)
        free(format.arrays[k]);
    free(starts);
    free(columns);
    free(values);
}
