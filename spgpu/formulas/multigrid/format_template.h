#if !IS_SINGLE

TVK_FORMULA void TYPED_BODY(tvk_fill_level_slice)(const tvk_fill_level_slice_args *args,
                                                  int64_t slice)
{
    const tvk_level_source *source = &args->source;
    const tvk_level_slice shape = tvk_level_slice_at(args->starts, slice);
    void *offsets = (char *)args->offsets + shape.offsets_at;
    const T *entries = (const T *)source->a.values;
    T weights[TVK_HELD_LANES];
    tvk_lane_walk walk;
    tvk_start_lanes(source, slice, &walk);
    TVK_EACH_LANE(k) {
        const int64_t row = tvk_row_in_slice(source->lane_bits, slice, tvk_lane(k));
        weights[k] = args->row_norms && row < source->a.count
                         ? TYPED(tvk_weight_of)(((const T *)args->row_norms)[row])
                         : TYPED(tvk_from_parts)(1, 0, entries);
    }
    for (int slot = 0; slot < shape.slots; ++slot) {
        const uint32_t base = tvk_read_level_slot(source, &walk);
        if (tvk_team_leads())
            args->bases[shape.first_slot + slot] = (int32_t)base;
        TVK_EACH_LANE(k) {
            const bool has_entry = walk.columns[k] != UINT32_MAX;
            T value = has_entry ? entries[walk.next[k]] : TYPED(tvk_from_parts)(0, 0, entries);
            if (has_entry && args->column_norms)
                value = TYPED(tvk_mul)(
                    value, ((const T *)args->column_norms)[source->a.columns[walk.next[k]]]);
            value = TYPED(tvk_mul)(weights[k], value);
            const int place = slot * TVK_TEAM_LANES + tvk_lane(k);
            const uint32_t offset = has_entry ? walk.columns[k] - base : 0;
            if (shape.is_wide)
                ((uint32_t *)offsets)[place] = offset;
            else
                ((uint16_t *)offsets)[place] = (uint16_t)offset;
            tvk_store_parts(args->single, 1 + IS_COMPLEX, args->values,
                            shape.first_slot * TVK_TEAM_LANES + place, TYPED(tvk_re)(value),
                            TYPED(tvk_im)(value));
            walk.next[k] += 1 << source->lane_bits;
        }
    }
}

#endif
