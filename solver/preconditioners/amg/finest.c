/* The finest level: the caller's matrix, as the set-up works on it. */
#include "cuda/sparse/entries.h"
#include "solver/preconditioners/amg/stage.h"

/* A row is long if it has more entries than this, and more than so many times the mean. */
enum { LONG_ROW = 256, LONG_ROW_MEANS = 8 };

static tvi_amg_matrix unpack(tvi_amg_builder *builder, const tv_matrix *a)
{
    tvi_setup *setup = &builder->setup;
    const tvk_csr csr = tvi_sparse_to_csr(setup, a->local);
    tvi_amg_matrix unpacked = {.rows = {.count = (int32_t)tv_layout_local_rows(a->layout),
                                        .starts = csr.starts,
                                        .ends = csr.starts ? csr.starts + 1 : NULL,
                                        .columns = csr.columns,
                                        .values = csr.values},
                               .own_entries = csr.entries,
                               .entries = a->nonzeros};
    if (tvk_is_single(a->type)) {
        unpacked.rows.values = tvi_temporary(setup, csr.entries, tv_type_size(builder->type));
        TVI_FOR_EACH(setup, widen_parts, csr.entries * tvk_parts_of(a->type), .from = csr.values,
                     .to = unpacked.rows.values);
        tvi_release(setup, csr.values);
    }
    unpacked.columns =
        tvi_amg_add_ghosts(builder, tvi_amg_space_of(builder, a->layout), tv_halo_count(a->halo),
                           csr.lower_ghosts, a->ghost_positions);
    return unpacked;
}

static void cut_long_rows(tvi_amg_builder *builder, tvi_amg_matrix *a, int64_t longest_kept)
{
    tvi_setup *setup = &builder->setup;
    const tvi_amg_array flags = tvi_amg_array_for(builder, a->columns, sizeof(int32_t));
    int64_t *starts = tvi_temporary(setup, a->rows.count, sizeof *starts);
    int64_t *ends = tvi_temporary(setup, a->rows.count, sizeof *ends);
    TVI_FOR_EACH(setup, flag_long_row, a->rows.count, .a = a->rows, .longest_kept = longest_kept,
                 .flags = flags.own);
    tvi_amg_update_ghosts(builder, a->columns, flags);
    TVI_FOR_EACH(setup, cut_long_row, a->rows.count, .parts = tvk_parts_of(builder->type),
                 .a = a->rows, .flags = flags.own, .starts = starts, .ends = ends);
    tvi_release(setup, a->rows.starts);
    tvi_release(setup, flags.all);
    a->rows.starts = starts;
    a->rows.ends = ends;
}

static tv_status check_rows(const char *call, const tv_layout *layout, const tvi_amg_system *system)
{
    if (system->not_finite >= 0)
        return TVI_FAIL(TV_ERROR_MATRIX,
                        "%s: multigrid needs finite entries, but row %" PRId64
                        " (counting from 1) has NaN or Inf, or its sum overflows",
                        call, tv_layout_global_row(layout, system->not_finite) + 1);
    if (system->zero_diagonal >= 0)
        return TVI_FAIL(
            TV_ERROR_MATRIX,
            "%s: multigrid needs a diagonal, which is zero in row %" PRId64
            " (counting from 1); such a matrix needs the preconditioner none, or your own",
            call, tv_layout_global_row(layout, system->zero_diagonal) + 1);
    return TV_OK;
}

tvi_amg_stage tvi_amg_first_stage(tvi_amg_builder *builder, const tvi_amg_options *options,
                                  const tv_matrix *a)
{
    tvi_setup *setup = &builder->setup;
    tvi_amg_stage first = {.system.a = unpack(builder, a)};
    const int64_t longest_kept = tvk_max(
        LONG_ROW, LONG_ROW_MEANS * a->nonzeros / tvk_max(tv_layout_global_rows(a->layout), 1));
    tvi_amg_measure(builder, &first.system, longest_kept);
    if (first.system.most[TVK_LONGEST_ROW] > longest_kept) {
        cut_long_rows(builder, &first.system.a, longest_kept);
        tvi_amg_measure(builder, &first.system, longest_kept);
    }
    TVI_THEN(setup->status, check_rows(setup->call, a->layout, &first.system));
    TVI_AMG_TOGETHER(builder, tvi_agree(tv_layout_comm(a->layout), setup->status));
    if (options->block_size > 1 || options->vectors) {
        first.modes = tvi_amg_first_modes(builder, options, &first.system);
        first.nodes.a = tvi_amg_node_matrix(builder, &first.system, first.modes);
        tvi_amg_number_columns(builder, &first.nodes.a);
        tvi_amg_measure(builder, &first.nodes, INT64_MAX);
    }
    return first;
}
