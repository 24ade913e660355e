/* A joined row multiplies the sums of its pieces by one. */
TVK_FORMULA void TYPED_BODY(tvk_fill_slice)(const tvk_fill_slice_args *args, int64_t item)
{
    const tvk_planned_slice planned = tvk_place_slice(args, item);
    const tvk_slice slice = planned.slice;
    const T *given = (const T *)args->csr.values;
    T *values = (T *)args->out.values;
    tvk_cursor cursor;
    tvk_start_cursor(&cursor, &args->csr, &args->plan, &planned);
    for (int64_t index = 0; index < slice.slots; ++index) {
        const uint32_t lanes = tvk_fill_slot(args, slice, index, &cursor);
        TVK_EACH_LANE(k) {
            const bool present = tvk_has_lane(lanes, tvk_lane(k));
            T value = TYPED(tvk_from_parts)(present && cursor.joined ? 1 : 0, 0, given);
            if (present && !cursor.joined && given)
                value = given[cursor.entry[k]];
            values[(slice.first_slot + index) * TVK_SLICE_LANES + tvk_lane(k)] = value;
        }
        tvk_advance(&cursor, lanes);
    }
}
