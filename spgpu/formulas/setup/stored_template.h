TVK_FORMULA void TYPED_BODY(tvk_unpack_stored)(const tvk_unpack_stored_args *args, int64_t item)
{
    const tvk_stored *stored = &args->stored;
    const tvk_csr *csr = &args->csr;
    tvk_walk walk;
    tvk_start_walk(&walk, stored, item);
    int32_t lane_counts[TVK_HELD_LANES] = {0};
    const int64_t first_sum = walk.first_slice * TVK_SLICE_LANES;
    for (int64_t index = walk.first_slot; index < walk.end_slot; ++index) {
        tvk_read_slot(&walk, stored, index);
        TVK_EACH_LANE(k) {
            int64_t entry = -1;
            if (tvk_has_lane(walk.lanes, tvk_lane(k))) {
                const int64_t ordinal = stored->panel_parts
                                            ? args->sum_counts[first_sum + walk.sum[k]]++
                                            : lane_counts[k]++;
                entry = csr->starts[walk.row[k]] + walk.first[k] + ordinal * walk.stride[k];
                if (csr->columns)
                    csr->columns[entry] = walk.column[k];
                if (csr->values)
                    ((T *)csr->values)[entry] =
                        ((const T *)stored->a.values)[tvk_place_in(index, k)];
            }
            if (args->entry_of_place.data)
                tvk_set_integer(args->entry_of_place, tvk_place_in(index, k), entry);
        }
        tvk_team_barrier(); /* another lane may have this one's sum next */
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
