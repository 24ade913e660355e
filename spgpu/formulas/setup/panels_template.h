/* The items are the TVK_PANEL_PARTS parts of each panel. */
TVK_FORMULA void TYPED_BODY(tvk_fill_panel)(const tvk_fill_panel_args *args, int64_t item)
{
    const tvk_pooling *p = &args->pooling;
    const tvk_panel panel = p->panels[item / TVK_PANEL_PARTS];
    const int64_t part = item % TVK_PANEL_PARTS;
    const int64_t end = tvk_first_slot_of_part(panel, part + 1, TVK_PANEL_PARTS);
    const T *given = (const T *)p->csr.values;
    for (int64_t slot = tvk_first_slot_of_part(panel, part, TVK_PANEL_PARTS); slot < end; ++slot) {
        int64_t entries[TVK_HELD_LANES];
        tvk_fill_pooled_slot(p, panel, slot, entries);
        TVK_EACH_LANE(k) {
            T value = TYPED(tvk_from_parts)(0, 0, given);
            if (entries[k] >= 0 && given)
                value = given[entries[k]];
            ((T *)p->out.values)[slot * TVK_SLICE_LANES + tvk_lane(k)] = value;
        }
    }
}
