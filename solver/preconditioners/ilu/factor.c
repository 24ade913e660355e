/* ILU's numbers. The block is copied into the order of its colours, and factored a colour at a
 * time.
 *
 * A block that may be Hermitian and definite must give a definite preconditioner, but ILU can make
 * its pivots negative. It is then factored again with a larger diagonal (Manteuffel's shift), and
 * so is any block whose factors overflow. In other blocks a tiny pivot is just replaced. */
#include "cuda/sparse/import.h"
#include "solver/preconditioners/ilu/ilu.h"

/* The shift doubles. By the last, any definite block has long had a dominant diagonal. */
static const double FIRST_SHIFT = 0x1p-7, LAST_SHIFT = 0x1p20;

static size_t wide_bytes(tv_type type)
{
    return (size_t)tvk_parts_of(type) * sizeof(double);
}

static void widen(tvi_setup *setup, tvk_csr *a)
{
    if (!tvk_is_single(a->type))
        return;
    double *wide = tvi_temporary(setup, a->entries, wide_bytes(a->type));
    TVI_FOR_EACH(setup, widen_parts, a->entries * tvk_parts_of(a->type), .from = a->values,
                 .to = wide);
    tvi_release(setup, a->values);
    a->values = wide;
}

static tvk_ordered_block put_in_order(tvi_setup *setup, const tvk_ilu_block *block,
                                      const tvi_ilu_order *order, tvk_ilu_counters *counters)
{
    const tvk_csr *a = &block->a;
    int32_t *targets = tvi_temporary(setup, a->entries, sizeof *targets);
    TVI_FOR_EACH(setup, set_integers, a->entries, .list = tvi_int32s(targets), .first = INT32_MAX);
    tvk_ordered_block ordered;
    ordered.starts = tvi_counters(setup, (size_t)(order->length + 1) * sizeof *ordered.starts);
    ordered.middles = tvi_temporary(setup, order->length, sizeof *ordered.middles);
    ordered.columns = tvi_temporary(setup, a->entries, sizeof *ordered.columns);
    ordered.values = tvi_temporary(setup, a->entries, wide_bytes(a->type));
    ordered.rows = tvi_temporary(setup, order->length, sizeof *ordered.rows);
#define ARGUMENTS                                                                                  \
    .block = *block, .positions = order->positions->data, .targets = targets, .ordered = ordered,  \
    .largest = tvk_largest(a->type), .counters = counters

    TVI_FOR_EACH_TYPED(setup, size_ordered_row, a->type, a->rows, ARGUMENTS);
    tvi_scan(setup, ordered.starts, order->length);
    /* This leaves the unused positions with empty rows. */
    TVI_FOR_EACH(setup, copy_integers, order->length, .from = tvi_int64s(ordered.starts),
                 .to = tvi_int64s(ordered.middles));
    TVI_FOR_EACH_ENTRY(setup, order_entry, *a, ARGUMENTS);
    TVI_FOR_EACH_TYPED(setup, measure_pivot, a->type, a->rows, ARGUMENTS);
#undef ARGUMENTS
    tvi_release(setup, targets);
    return ordered;
}

/* Gives the first row at which the factorisation has broken down, or -1. */
static int64_t factor_colours(tvi_setup *setup, tv_type type, const tvi_ilu_order *order,
                              tvk_factor_row_args *args)
{
    args->counters = tvi_counters(setup, sizeof *args->counters);
    for (int64_t c = 0; c < order->colour_count; ++c) {
        const tvi_colour colour = order->colours[c];
        tvk_body_task task = {.body = TVK_BODY_factor_row,
                              .type = type,
                              .first = colour.first,
                              .end = colour.first + colour.rows};
        tvi_run_body(setup, &task, args, sizeof *args);
    }
    tvk_ilu_counters counted;
    tvi_fetch_counters(setup, args->counters, sizeof counted, &counted);
    return tvk_first_reported(counted.broken);
}

static void refuse_row(tvi_setup *setup, const tv_layout *layout, int64_t row, const char *fault)
{
    if (row >= 0)
        TVI_THEN(setup->status,
                 TVI_FAIL(TV_ERROR_MATRIX,
                          "%s: ILU cannot factor row %" PRId64 " (counting from 1), %s",
                          setup->call, tv_layout_global_row(layout, row) + 1, fault));
}

static void store_triangles(tvi_setup *setup, const tvk_csr *a, const tvk_factor_row_args *args,
                            tvi_ilu *ilu)
{
    if (tvi_setup_failed(setup))
        return;
    const int64_t colours = tvk_max(ilu->order.colour_count, 1);
    const int64_t triangle_entries = tvk_max(a->entries - a->rows, 0) / 2;
    tvk_level_source source = {.a = {.count = (int32_t)ilu->order.length,
                                     .starts = args->ordered.starts,
                                     .ends = args->ordered.middles,
                                     .columns = args->ordered.columns,
                                     .values = args->factors},
                               .owned = (int32_t)ilu->order.length,
                               .lane_bits = tvi_choose_lane_bits(tvk_divide_up(a->rows, colours),
                                                                 triangle_entries / colours)};
    ilu->lower = tvi_store_level_matrix(setup, a->type, source, NULL, NULL);
    source.a.starts = args->ordered.middles;
    source.a.ends = args->ordered.starts + 1;
    ilu->upper = tvi_store_level_matrix(setup, a->type, source, NULL, NULL);
}

void tvi_ilu_factor(tvi_setup *setup, tvk_ilu_block block, const tv_layout *layout, tvi_ilu *ilu,
                    tv_multivec *pivots)
{
    const tv_type type = block.a.type;
    tvk_ilu_counters *counters = tvi_counters(setup, sizeof *counters), counted;
    widen(setup, &block.a);
    const tvk_ordered_block ordered = put_in_order(setup, &block, &ilu->order, counters);
    tvi_release_csr(setup, &block.a);
    tvi_fetch_counters(setup, counters, sizeof counted, &counted);
    refuse_row(setup, layout, tvk_first_reported(counted.not_finite), "which has NaN or Inf");

    tvk_factor_row_args args = {.ordered = ordered,
                                .least_pivot = sqrt(tvk_epsilon(type)),
                                .largest = tvk_largest(type),
                                .is_definite = counted.not_definite == 0,
                                .single = tvk_is_single(type),
                                .pivots = tvi_columns(pivots).data};
    args.factors = tvi_temporary(setup, block.a.entries, wide_bytes(type));
    args.partial_pivots = tvi_temporary(setup, ilu->order.length, wide_bytes(type));
    int64_t broken = factor_colours(setup, type, &ilu->order, &args);
    while (broken >= 0 && args.shift < LAST_SHIFT) {
        args.shift = fmax(2 * args.shift, FIRST_SHIFT);
        broken = factor_colours(setup, type, &ilu->order, &args);
    }
    refuse_row(setup, layout, broken, "whose factors overflow; scale the matrix");
    ilu->shift = args.shift;
    tvi_release(setup, args.partial_pivots);
    tvi_release(setup, ordered.values);
    tvi_release(setup, ordered.rows);
    store_triangles(setup, &block.a, &args, ilu);
}
