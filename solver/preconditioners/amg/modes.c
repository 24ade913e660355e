/* The part of coarsen.h for systems with several unknowns to a node, or near-null vectors. */
#include "solver/preconditioners/amg/coarsen.h"

static size_t node_bytes(const tvi_amg_builder *builder, tvk_modes modes)
{
    return (size_t)modes.block * (size_t)modes.count * tv_type_size(builder->type);
}

tvk_modes tvi_amg_first_modes(tvi_amg_builder *builder, const tvi_amg_options *options,
                              const tvi_amg_system *system)
{
    const int block = options->block_size;
    const int64_t rows = system->a.rows.count;
    tvk_modes modes = {.block = block, .count = block};
    if (options->vectors)
        modes.count = (int32_t)options->vectors->columns;
    else if (options->coordinates)
        modes.count = block * (block + 1) / 2;
    modes.values = tvi_temporary(&builder->setup, rows / block, node_bytes(builder, modes));
    TVI_FOR_EACH_TYPED(&builder->setup, write_modes, builder->type, rows, .modes = modes,
                       .vectors =
                           options->vectors ? tvi_columns(options->vectors) : (tvk_columns){0},
                       .single_vectors = options->vectors && tvk_is_single(options->vectors->type),
                       .coordinates = options->coordinates ? options->coordinates->data : NULL,
                       .origin = {options->origin[0], options->origin[1], options->origin[2]},
                       .peaks = system->peaks.own);
    return modes;
}

tvi_amg_matrix tvi_amg_node_matrix(tvi_amg_builder *builder, const tvi_amg_system *system,
                                   tvk_modes modes)
{
    tvi_setup *setup = &builder->setup;
    const tvi_amg_matrix *a = &system->a;
    const int64_t rows = a->rows.count;
    const tvi_amg_space *own_rows = tvi_amg_add_ghosts(builder, a->columns, 0, 0, NULL);
    const tvi_amg_space *nodes = tvi_amg_new_space(builder, a->columns->comm, rows / modes.block);
    if (own_rows->total > UINT32_MAX)
        TVI_THEN(setup->status, TVI_REFUSE("%s: with a block size or near-null vectors, multigrid "
                                           "takes up to 2^32 - 1 rows, not %" PRId64,
                                           setup->call, own_rows->total));
    const tvi_amg_array first_mode =
        modes.block == 1
            ? tvi_amg_with_ghosts(builder, a->columns, modes.values, node_bytes(builder, modes))
            : (tvi_amg_array){0};

    const tvi_amg_matrix sums = tvi_amg_rows_of_width(builder, nodes, modes.block, own_rows);
    tvi_amg_matrix shares = {.rows = {.count = (int32_t)rows, .starts = a->rows.starts},
                             .columns = nodes,
                             .entries = a->entries / modes.block,
                             .longest = system->most[TVK_LONGEST_ROW]};
    shares.rows.ends = tvi_temporary(setup, rows, sizeof(int64_t));
    shares.rows.columns = tvi_temporary(setup, a->own_entries, sizeof(int32_t));
    shares.rows.values = tvi_temporary(setup, a->own_entries, tv_type_size(builder->type));
    TVI_FOR_EACH_TYPED(setup, trace_row, builder->type, rows, .a = a->rows,
                       .numbering = a->columns->numbering,
                       .modes = {modes.block, modes.count, first_mode.own},
                       .peaks = system->peaks.own, .shares = shares.rows, .sums = sums.rows);

    const tvi_amg_forecast forecast = {.row_length = 1.1 * (double)shares.entries /
                                                     (double)tvk_max(own_rows->total, 1),
                                       .most_entries = INT64_MAX,
                                       .sorted = true};
    tvi_amg_matrix of_nodes;
    const bool fits = tvi_amg_multiply(builder, &sums, &shares, forecast, &of_nodes);
    if (!fits)
        TVI_THEN(setup->status,
                 TVI_FAIL(TV_ERROR_MATRIX,
                          "%s: a node is coupled to more than %d others, which multigrid "
                          "cannot take with a block size or near-null vectors",
                          setup->call, TVK_MOST_PRODUCT_ENTRIES));
    shares.rows.starts = NULL; /* those are a's */
    tvi_amg_release(builder, &shares);
    tvi_amg_release(builder, &sums);
    tvi_release(setup, first_mode.all);
    return of_nodes;
}

tvi_amg_matrix tvi_amg_weigh_modes(tvi_amg_builder *builder, const tvi_amg_space *rows,
                                   tvk_modes modes, tvi_amg_matrix *weights,
                                   const tvi_amg_matrix *members, tvk_modes *coarse_modes)
{
    tvi_setup *setup = &builder->setup;
    const int64_t aggregates = members->rows.count;
    *coarse_modes = (tvk_modes){.block = modes.count, .count = modes.count};
    const size_t square_bytes = node_bytes(builder, *coarse_modes);
    coarse_modes->values = tvi_temporary(setup, aggregates, square_bytes);

    tvi_amg_number_columns(builder, weights);
    const tvi_amg_array of_members =
        tvi_amg_with_ghosts(builder, members->columns, modes.values, node_bytes(builder, modes));
    const tvi_amg_array inverses = tvi_amg_array_for(builder, weights->columns, square_bytes);
    TVI_FOR_EACH_TYPED(setup, sum_gram, builder->type, aggregates * modes.count * modes.count,
                       .members = members->rows,
                       .modes = {modes.block, modes.count, of_members.own},
                       .grams = coarse_modes->values);
    TVI_FOR_EACH_TYPED(setup, factor_modes, builder->type, aggregates, .count = modes.count,
                       .factors = coarse_modes->values, .inverses = inverses.own);
    tvi_amg_update_ghosts(builder, weights->columns, inverses);

    const tvi_amg_space *coarse = tvi_amg_new_space(builder, rows->comm, aggregates * modes.count);
    const tvi_amg_matrix p =
        tvi_amg_rows_of_width(builder, rows, weights->rows.width * modes.count, coarse);
    TVI_FOR_EACH_TYPED(setup, weigh_modes, builder->type, p.rows.count, .weights = weights->rows,
                       .numbering = weights->columns->numbering, .modes = modes,
                       .inverses = inverses.own, .prolongator = p.rows);
    tvi_release(setup, inverses.all);
    tvi_release(setup, of_members.all);
    return p;
}
