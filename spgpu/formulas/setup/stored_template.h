TVK_FORMULA void TYPED_BODY(tvk_unpack_stored)(const tvk_unpack_stored_args *args, int64_t item)
{
    const tvk_stored *stored = &args->stored;
    const tvk_csr *csr = &args->csr;
    tvk_walk walk;
    tvk_start_walk(&walk, stored, item);
    int32_t lane_counts[TVK_HELD_LANES] = {0};
    for (int64_t index = walk.first_slot; index < walk.end_slot; ++index) {
        const tvk_slot slot = stored->a.slots[index];
        TVK_EACH_LANE(k) {
            int64_t to = -1;
            if (tvk_has_entry(slot, tvk_lane(k))) {
                const tvk_stored_entry entry = tvk_entry_at(stored, &walk, index, slot, k);
                const int64_t ordinal =
                    stored->panel_parts ? args->sum_counts[entry.sum]++ : lane_counts[k]++;
                to =
                    csr->starts[entry.share.row] + entry.share.first + ordinal * entry.share.stride;
                if (csr->columns)
                    csr->columns[to] = entry.column;
                if (csr->values)
                    ((T *)csr->values)[to] = ((const T *)stored->a.values)[entry.place];
            }
            if (args->entry_of_place.data)
                tvk_set_integer(args->entry_of_place, index * TVK_SLICE_LANES + tvk_lane(k), to);
        }
        tvk_team_barrier(); /* another lane may have this one's sum next */
    }
}

TVK_FORMULA void TYPED_BODY(tvk_edit_stored)(const tvk_edit_stored_args *args, int64_t item)
{
    const tvk_stored *stored = &args->stored;
    tvk_walk walk;
    tvk_start_walk(&walk, stored, item);
    for (int64_t index = walk.first_slot; index < walk.end_slot; ++index) {
        const tvk_slot slot = stored->a.slots[index];
        TVK_EACH_LANE(k) {
            if (!tvk_has_entry(slot, tvk_lane(k)))
                continue;
            const tvk_stored_entry entry = tvk_entry_at(stored, &walk, index, slot, k);
            T *value = (T *)stored->a.values + entry.place;
            TYPED_BODY(tvk_edit_entry)(&args->edit, entry.share.row, entry.column, value);
        }
    }
}

TVK_FORMULA void TYPED_BODY(tvk_combine_values)(const tvk_combine_values_args *args, int64_t place)
{
    const T alpha = args->alpha.TYPED_BODY(as), beta = args->beta.TYPED_BODY(as);
    const T first = TYPED(tvk_gated)(alpha, ((const T *)args->first)[place]);
    const T second = TYPED(tvk_gated)(beta, ((const T *)args->second)[place]);
    ((T *)args->out)[place] = TYPED(tvk_combine)(alpha, first, beta, second);
}
