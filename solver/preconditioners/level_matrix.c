#include "solver/preconditioners/level_matrix.h"

/* Rows get more lanes until a pass has about as many threads as a large GPU runs at once, unless
 * that leaves a lane too few entries; and always if a lane would have too many. */
enum {
    WANTED_THREADS = 400000,
    FEWEST_LANE_ENTRIES = 4,
    MOST_LANE_ENTRIES = 28,
    MOST_LANE_BITS = 5
};

int tvi_choose_lane_bits(int64_t rows, int64_t entries)
{
    int bits = 0;
    for (; bits < MOST_LANE_BITS; ++bits) {
        const int64_t threads = rows << bits;
        const bool has_long_lanes = entries > MOST_LANE_ENTRIES * threads;
        if (!has_long_lanes &&
            (threads >= WANTED_THREADS || entries < 2 * threads * FEWEST_LANE_ENTRIES))
            break;
    }
    return bits;
}

tvi_level_matrix tvi_store_level_matrix(tvi_setup *setup, tv_type type, tvk_level_source source,
                                        const void *row_norms, const void *column_norms)
{
    const int64_t slices = tvk_level_slices(source.a.count, source.lane_bits);
    int64_t *starts = tvi_temporary(setup, slices + 1, sizeof *starts);
    TVI_FOR_EACH(setup, size_level_slice, slices, .source = source,
                 .sizes = starts ? starts + 1 : NULL);
    tvi_scan(setup, starts, slices);

    const int64_t total = tvi_fetch_one(setup, starts, slices);
    const int64_t slots = total & UINT32_MAX;
    const int64_t value_bytes = slots * TVK_LEVEL_LANES * (int64_t)tv_type_size(type);
    const int64_t offset_bytes = (total >> 32) * TVK_LEVEL_LANES * (int64_t)sizeof(uint16_t);
    const int64_t bytes = value_bytes + offset_bytes + slots * (int64_t)sizeof(int32_t);
    tvi_level_matrix stored = {.bytes = bytes + (slices + 1) * (int64_t)sizeof *starts};
    char *values = tvi_temporary(setup, bytes, 1);
    if (values) {
        int32_t *bases = (int32_t *)(values + value_bytes + offset_bytes);
        TVI_FOR_EACH_TYPED(setup, fill_level_slice, type, slices, .source = source,
                           .row_norms = row_norms, .column_norms = column_norms,
                           .single = tvk_is_single(type), .starts = starts, .bases = bases,
                           .offsets = values + value_bytes, .values = values);
        stored.matrix = (tvk_level_matrix){.rows = source.a.count,
                                           .lane_bits = source.lane_bits,
                                           .starts = starts,
                                           .bases = bases,
                                           .offsets = values + value_bytes,
                                           .values = values};
    }
    stored.starts = tvi_keep(setup, starts);
    stored.slots = tvi_keep(setup, values);
    return stored;
}

void tvi_level_matrix_free(const tvi_level_matrix *stored)
{
    tvi_storage_free(stored->starts);
    tvi_storage_free(stored->slots);
}
