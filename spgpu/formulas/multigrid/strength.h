/* The bodies that measure a level's rows, and find which unknowns depend strongly on which.
 *
 * The coupling of row i to column j is -a(i, j), turned by the phase that makes a(i, i) positive.
 * So either sign, or a complex factor, makes no difference. */
#ifndef SPGPU_FORMULAS_MULTIGRID_STRENGTH_H
#define SPGPU_FORMULAS_MULTIGRID_STRENGTH_H

#include "spgpu/formulas/map.h"
#include "spgpu/formulas/multigrid/cycle.h"
#include "spgpu/formulas/multigrid/rows.h"
#include "spgpu/formulas/setup/team.h"

/* A row is dominant, and left to the smoother, if its other entries come to less than this share of
 * its diagonal. Penalty rows and identity rows are. */
#define TVK_DOMINANCE 0.2

/* A coupling is weak unless it is above this share of its row's most negative one. */
#define TVK_CONTRARY_SHARE 0.6

/* A coarse row is mere rounding if its 1-norm is less than this share of the terms that it was
 * summed from: it then stands for a null vector. */
#define TVK_ROUNDING_SHARE 0x1p-48

/* On the host, fmax is a call into the C library. */
TVK_FORMULA double tvk_larger(double a, double b)
{
    return b > a ? b : a;
}

/* So many rows are one item of tvk_measure_rows, which spares the counters. */
enum { TVK_MEASURED_ROWS = 4 * TVK_TEAM_LANES };

/* Each is a maximum over the rows, so the least exponents are kept as TVK_EXPONENT_LIMIT less them.
 */
typedef enum tvk_row_measure {
    TVK_LONGEST_ROW,
    TVK_HIGHEST_EXPONENT,
    TVK_LOWEST_EXPONENT,
    TVK_HIGHEST_COUPLED_EXPONENT, /* of the rows that are not dominant */
    TVK_LOWEST_COUPLED_EXPONENT,
    TVK_ROW_MEASURES
} tvk_row_measure;

typedef struct tvk_row_counters {
    int64_t most[TVK_ROW_MEASURES];
    int64_t not_finite, zero_diagonal; /* for tvk_first_reported */
} tvk_row_counters;

typedef struct tvk_measure_rows_args {
    tvk_rows a;
    int64_t longest_read; /* a longer row is only counted */
    const double *sizes;  /* of the terms of each coarse row, or NULL */
    void *norms;   /* the 1-norm with the diagonal's phase; 0 for a row that is mere rounding */
    double *peaks; /* the largest coupling; infinite for a dominant row */
    tvk_row_counters *counters;
} tvk_measure_rows_args;

/* A row that is far longer than the others would fill the coarse levels. It keeps only its
 * diagonal, and its column becomes zero; the Krylov method makes up for that in a few iterations.
 */
typedef struct tvk_flag_long_row_args {
    tvk_rows a;
    int64_t longest_kept;
    int32_t *flags;
} tvk_flag_long_row_args;

TVK_FORMULA void tvk_flag_long_row(const tvk_flag_long_row_args *args, int64_t row)
{
    args->flags[row] = args->a.ends[row] - args->a.starts[row] > args->longest_kept;
}

typedef struct tvk_cut_long_row_args {
    int parts;
    tvk_rows a;
    const int32_t *flags;
    int64_t *starts, *ends;
} tvk_cut_long_row_args;

TVK_FORMULA void tvk_cut_long_row(const tvk_cut_long_row_args *args, int64_t row)
{
    int64_t start = args->a.starts[row], end = args->a.ends[row];
    while (args->flags[row] && end - start > 1) {
        const int64_t middle = start + (end - start) / 2;
        if (args->a.columns[middle] <= row)
            start = middle;
        else
            end = middle;
    }
    for (int64_t k = start; k < end; ++k)
        for (int part = 0;
             args->a.columns[k] != row && args->flags[args->a.columns[k]] && part < args->parts;
             ++part)
            ((double *)args->a.values)[k * args->parts + part] = 0;
    args->starts[row] = start;
    args->ends[row] = end;
}

/* The strong links of each row: link c of row i is columns[c * rows + i]. */
enum { TVK_MOST_LINKS = 32 };
typedef struct tvk_links {
    int64_t rows;
    int32_t width;
    int32_t *columns;
    uint8_t *counts;
} tvk_links;

/* How far from symmetric the couplings are, from a sample of the pairs (i, j). Each adds its two
 * couplings with opposite signs to one of the buckets. They are integers, so no order shows. */
enum { TVK_SAMPLE_BUCKETS = 15, TVK_SAMPLE_UNIT = 1 << 10 };
typedef struct tvk_symmetry_sample {
    int64_t buckets[TVK_SAMPLE_BUCKETS], squares;
} tvk_symmetry_sample;

/* Column j is a strong link of row i if their coupling is at least `threshold` times the larger of
 * their peaks. */
typedef struct tvk_link_row_args {
    tvk_rows a;
    tvk_numbering numbering;
    const void *norms;
    const double *peaks;
    double threshold;
    tvk_links links;
    uint32_t sample_mask; /* a pair is sampled if its hash has none of these bits */
    tvk_symmetry_sample *sample;
} tvk_link_row_args;

TVK_FORMULA void tvk_sample_coupling(const tvk_link_row_args *args, int64_t row, int32_t column,
                                     double coupling, double peak)
{
    const int64_t i = args->numbering.first + row, j = tvk_position_of(&args->numbering, column);
    const uint32_t pair =
        (uint32_t)tvk_min(i, j) * 0x9e3779b1U + (uint32_t)tvk_max(i, j) * 0x85ebca77U;
    if (!args->sample || ((pair ^ pair >> 15) * 0x2545f491U >> 8 & args->sample_mask) != 0)
        return;
    const uint64_t hash = tvk_scramble(pair);
    const int64_t amount = (int64_t)(fmin(coupling / peak, 4.0) * TVK_SAMPLE_UNIT);
    tvk_count(&args->sample->buckets[(hash >> 1) % TVK_SAMPLE_BUCKETS],
              (hash & 1) == (i < j) ? amount : -amount);
    tvk_count(&args->sample->squares, amount * amount);
}

/* The sizes of the coarse rows' terms: those of the fine rows, by the squares of the restriction.
 */
typedef struct tvk_restrict_sizes_args {
    tvk_rows restriction;
    const double *sizes; /* or NULL for the moduli of the norms */
    const void *norms;
    double *coarse_sizes;
} tvk_restrict_sizes_args;

typedef struct tvk_invert_norm_args {
    const void *norms;
    void *weights;
} tvk_invert_norm_args;

#define TVK_TEMPLATE "spgpu/formulas/multigrid/strength_template.h"
#include "spgpu/formulas/each_type.h"

#endif
