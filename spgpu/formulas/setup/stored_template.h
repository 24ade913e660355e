TVK_FORMULA void TYPED_BODY(tvk_unpack_stored)(const tvk_unpack_stored_args *args, int64_t item)
{
    const tvk_csr *csr = &args->csr;
    const T *values = (const T *)args->stored.a.values;
    tvk_walk walk;
    tvk_start_walk(&walk, &args->stored, item);
    int32_t lane_counts[TVK_HELD_LANES] = {0};
    for (int64_t first = walk.first_slot; first < walk.end_slot; first += TVK_UNPACKED_SLOTS) {
        tvk_unpacked_slot slots[TVK_UNPACKED_SLOTS];
        TVK_UNROLL
        for (int d = 0; d < TVK_UNPACKED_SLOTS; ++d)
            tvk_unpack_slot(args, &walk, first + d, lane_counts, &slots[d]);
        TVK_EACH_LANE(k) {
            T held[TVK_UNPACKED_SLOTS];
            TVK_UNROLL
            for (int d = 0; d < TVK_UNPACKED_SLOTS; ++d)
                held[d] = values[tvk_place_in(slots[d].entry[k] < 0 ? first : first + d, k)];
            TVK_UNROLL
            for (int d = 0; d < TVK_UNPACKED_SLOTS; ++d) {
                if (slots[d].entry[k] >= 0 && csr->columns)
                    csr->columns[slots[d].entry[k]] = slots[d].column[k];
                if (slots[d].entry[k] >= 0 && csr->values)
                    ((T *)csr->values)[slots[d].entry[k]] = held[d];
            }
        }
    }
}

TVK_FORMULA void TYPED_BODY(tvk_edit_stored)(const tvk_edit_stored_args *args, int64_t item)
{
    const tvk_edit *edit = &args->edit;
    tvk_walk walk;
    tvk_start_walk(&walk, &args->stored, item);
    for (int64_t index = walk.first_slot; index < walk.end_slot; ++index) {
        tvk_read_slot(&walk, &args->stored, index);
        const uint32_t lanes = tvk_edited_lanes(edit, &walk);
        if (!lanes)
            continue;
        T *slot = (T *)args->stored.a.values + index * TVK_SLICE_LANES;
        TVK_EACH_LANE(k)
            if (tvk_has_lane(lanes, tvk_lane(k)))
                TYPED_BODY(tvk_edit_entry)(edit, walk.row[k], walk.column[k], &slot[tvk_lane(k)]);
    }
}

TVK_FORMULA void TYPED_BODY(tvk_combine_values)(const tvk_combine_values_args *args, int64_t place)
{
    const T alpha = args->alpha.TYPED_BODY(as), beta = args->beta.TYPED_BODY(as);
    const T first = TYPED(tvk_gated)(alpha, ((const T *)args->first)[place]);
    const T second = TYPED(tvk_gated)(beta, ((const T *)args->second)[place]);
    ((T *)args->out)[place] = TYPED(tvk_combine)(alpha, first, beta, second);
}
