/* The sliced format's table, and those of its entries that walk a stored matrix. Their bodies are
 * in spgpu/formulas/setup/stored.h. */
#include "cuda/sparse/sliced.h"

static void trace_pieces(tvi_setup *setup, tv_sparse *a)
{
    a->bytes[PIECE_ORIGINS] = a->pieces * (int64_t)sizeof(tvk_piece_origin);
    tvk_piece_origin *origins =
        a->pieces > 0 ? tvi_temporary(setup, a->pieces, sizeof *origins) : NULL;
    if (tvi_setup_failed(setup))
        return;
    TVI_RUN_BODY(setup, trace_pieces,
                 (.first = a->stage_starts[STAGE_JOINS], .end = a->stage_starts[STAGES]),
                 .a = tvg_sliced_matrix(a), .origins = origins);
    a->arrays[PIECE_ORIGINS] = tvi_keep(setup, origins);
}

static void from_csr(tvi_setup *setup, const tvk_csr *csr, tv_sparse *a)
{
    tvg_build_slices(setup, csr, a);
    trace_pieces(setup, a);
}

/* A matrix for the bodies, and how many items they have. */
typedef struct walk {
    tvk_stored stored;
    int64_t items;
} walk;

static walk walk_of(const tv_sparse *a, int64_t panel_parts)
{
    const int64_t panels = a->bytes[PANELS] / (int64_t)sizeof(tvk_panel);
    return (walk){.stored = {.a = tvg_sliced_matrix(a),
                             .piece_origins = tvi_storage_data(a->arrays[PIECE_ORIGINS]),
                             .panel_parts = panels > 0 ? panel_parts : 0},
                  .items = panels > 0 ? panels * panel_parts : a->stage_starts[STAGE_JOINS]};
}

static void to_csr(tvi_setup *setup, const tv_sparse *a, const tvk_csr *csr,
                   tvk_integers entry_of_place)
{
    const walk any_order = walk_of(a, TVK_PANEL_PARTS);
    TVI_FOR_EACH(setup, set_integers, a->rows + 1, .list = tvi_int64s(csr->starts));
    TVI_FOR_EACH(setup, count_stored, any_order.items, .stored = any_order.stored,
                 .starts = csr->starts);
    tvi_scan(setup, csr->starts, a->rows);

    const walk in_order = walk_of(a, 1);
    const size_t sums = (size_t)a->stage_starts[STAGE_JOINS] * TVK_SLICE_LANES;
    int32_t *sum_counts =
        in_order.stored.panel_parts ? tvi_counters(setup, sums * sizeof *sum_counts) : NULL;
    TVI_FOR_EACH_TYPED(setup, unpack_stored, a->type, in_order.items, .stored = in_order.stored,
                       .csr = *csr, .entry_of_place = entry_of_place, .sum_counts = sum_counts);
    tvi_release(setup, sum_counts);
}

static bool matches(tvi_setup *setup, const tv_sparse *a, const int64_t *starts,
                    tvk_integers indices, int base)
{
    const walk any_order = walk_of(a, TVK_PANEL_PARTS);
    int64_t *differs = tvi_counters(setup, sizeof *differs);
    TVI_FOR_EACH(setup, match_given, any_order.items, .stored = any_order.stored,
                 .global = tvg_global_columns(a), .map = a->map.gather, .starts = starts,
                 .indices = indices, .base = base, .differs = differs);
    return tvi_fetch_one(setup, differs, 0) == 0;
}

static void edit(tvi_setup *setup, const tv_sparse *a, const tvk_edit *change)
{
    const walk any_order = walk_of(a, TVK_PANEL_PARTS);
    TVI_FOR_EACH_TYPED(setup, edit_stored, a->type, any_order.items, .stored = any_order.stored,
                       .edit = *change);
}

const tvi_format_ops tvg_sliced_format = {.from_csr = from_csr,
                                          .to_csr = to_csr,
                                          .matches = matches,
                                          .edit = edit,
                                          .multiply = tvg_multiply_slices};
