/* A local sparse matrix, and what its format must be able to do. There is one format, the sliced
 * one of spgpu/ops/sparse.h. All but its values depends on the pattern, the type and the device. */
#ifndef CUDA_SPARSE_FORMAT_H
#define CUDA_SPARSE_FORMAT_H

#include "cuda/sparse/entries.h"
#include "cuda/sparse/sparse.h"

/* A format has a value in each of its places, which are those of the entries and of any padding. */
typedef struct tvi_format_ops {
    /* Fills in the format's part of a matrix that has its sizes. */
    void (*from_csr)(tvi_setup *setup, const tvk_csr *csr, tv_sparse *a);
    /* Fills in the starts, and those of the other arrays that are not NULL. The last has an entry
     * of the CSR for each place, or -1. */
    void (*to_csr)(tvi_setup *setup, const tv_sparse *a, const tvk_csr *csr,
                   tvk_integers entry_of_place);
    /* Whether the matrix's own map suits these arrays, of as many entries as made the matrix. */
    bool (*matches)(tvi_setup *setup, const tv_sparse *a, const int64_t *starts,
                    tvk_integers indices, int base);
    void (*edit)(tvi_setup *setup, const tv_sparse *a, const tvk_edit *edit);
    tv_status (*multiply)(const tv_sparse *a, tvi_sparse_part part, tvk_sparse_task task);
} tvi_format_ops;

extern const tvi_format_ops tvg_sliced_format;

/* Slices are stored in this order, so that each launch takes one range. */
typedef enum sparse_stage { STAGE_INTERIOR, STAGE_BOUNDARY, STAGE_JOINS, STAGES } sparse_stage;

typedef enum sparse_array {
    SLICES,
    SLOTS,
    OFFSETS,
    VALUES,
    ROW_LIST,
    PANELS,
    PIECE_ORIGINS,
    SPARSE_ARRAYS
} sparse_array;

struct tv_sparse {
    tv_context *context;
    const tvi_format_ops *format;
    tv_type type;
    int64_t rows, columns, nonzeros; /* of the columns, only the owned ones count */
    int64_t ghost_count, lower_ghosts;

    /* The format's part. Its places are the first of VALUES. */
    int64_t places, pieces;
    int32_t most_panel_slices;
    int64_t stage_starts[STAGES + 1];
    bool scattered;
    tvi_storage *arrays[SPARSE_ARRAYS];
    int64_t bytes[SPARSE_ARRAYS];
    tv_multivec *piece_sums; /* NULL if no row is cut into pieces */

    /* The arrays that made it. Their order waits in host memory until the map replaces it. */
    int64_t first_column;
    tvi_storage *ghosts; /* their global columns; NULL if they have none */
    tvk_gather given_order;
    tvi_kept_gather map; /* for each place, the given entries that sum to its value */

    /* What checks have found, so that they need not wait again. */
    uint64_t pattern; /* matrices with the same number have the same pattern */
    bool has_whole_diagonal;
};

static inline tvk_global_columns tvg_global_columns(const tv_sparse *a)
{
    return (tvk_global_columns){.first = a->first_column,
                                .owned = (int32_t)a->columns,
                                .lower_ghosts = (int32_t)a->lower_ghosts,
                                .ghosts = a->ghosts ? a->ghosts->data : NULL};
}

/* tvi_sparse_to_csr without the values. */
tvk_csr tvg_sparse_pattern(tvi_setup *setup, const tv_sparse *a);

/* The first row in which a CSR with the matrix's rows has another pattern, or -1. Waits. */
int64_t tvg_first_row_unlike(tvi_setup *setup, const tv_sparse *a, const tvk_csr *other,
                             tvk_global_columns other_columns);

#endif
