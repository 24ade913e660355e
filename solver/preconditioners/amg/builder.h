/* What every step of multigrid's set-up works with: the primitives of cuda/sparse/setup.h, and rows
 * that are spread over the ranks.
 *
 * All ranks take the same steps, since every decision rests on global numbers. A failure stays in
 * builder->setup, and reaches the others at the next collective step. From then on no step
 * communicates. */
#ifndef SOLVER_PRECONDITIONERS_AMG_BUILDER_H
#define SOLVER_PRECONDITIONERS_AMG_BUILDER_H

#include "cuda/sparse/setup.h"
#include "solver/distributed/halo.h"

/* The rows of a level, or the columns of one of its matrices: this rank's own, and the ghosts that
 * it needs of the others. It lives as long as its builder. */
typedef struct tvi_amg_space {
    tv_layout *layout;
    tv_comm *comm; /* NULL where each rank has all rows */
    int64_t total;
    tvk_numbering numbering;

    int64_t *ghost_positions; /* on the host */
    tvi_delivery requests;    /* each ghost went to its owner */
    int64_t *shared_rows;     /* on the device: the own row that each request asks for */
    struct tvi_amg_space *next;
} tvi_amg_space;

typedef struct tvi_amg_builder {
    tvi_setup setup;
    tv_type type;            /* double or double complex, whatever the matrix's precision */
    bool has_single_entries; /* the matrix has, and so their rounding */
    bool all_have_failed;
    tvi_amg_space *spaces;
} tvi_amg_builder;

/* Frees the spaces and the temporaries, and gives the status that all ranks of `comm` share. */
tv_status tvi_amg_builder_end(tvi_amg_builder *builder, tv_comm *comm);

static inline bool tvi_amg_has_failed(const tvi_amg_builder *builder)
{
    return tvi_setup_failed(&builder->setup);
}

/* A collective step: `call` takes builder->setup.status, and gives one that all its ranks share. */
#define TVI_AMG_TOGETHER(builder, call)                                                            \
    ((builder)->all_have_failed ? (void)0 : tvi_amg_take_status(builder, call))
void tvi_amg_take_status(tvi_amg_builder *builder, tv_status shared);

/* The sum, or the maximum, of each number over the ranks; zeros after a failure. */
void tvi_amg_sum(tvi_amg_builder *builder, const tvi_amg_space *space, int count, int64_t *numbers);
void tvi_amg_max(tvi_amg_builder *builder, const tvi_amg_space *space, int count, int64_t *numbers);

/* Spaces without ghosts: of a layout, and of so many rows on this rank. Never NULL. */
const tvi_amg_space *tvi_amg_space_of(tvi_amg_builder *builder, tv_layout *layout);
const tvi_amg_space *tvi_amg_new_space(tvi_amg_builder *builder, tv_comm *comm, int64_t rows);

/* The same rows with `count` ghosts, the first `lower` of them numbered below 0. Collective. */
const tvi_amg_space *tvi_amg_add_ghosts(tvi_amg_builder *builder, const tvi_amg_space *space,
                                        int64_t count, int64_t lower, const int64_t *positions);

/* The same from positions in any order and with repeats, which it sorts. */
const tvi_amg_space *tvi_amg_add_ghosts_from(tvi_amg_builder *builder, const tvi_amg_space *space,
                                             int64_t count, int64_t *positions);

/* A temporary with an item, of a multiple of 4 bytes, for each row and ghost of a space. `own` is
 * where row 0 is, so a column's number is its index. */
typedef struct tvi_amg_array {
    void *all, *own;
    size_t item_bytes;
} tvi_amg_array;

tvi_amg_array tvi_amg_array_for(tvi_amg_builder *builder, const tvi_amg_space *space,
                                size_t item_bytes);

/* Gives the ghosts their owners' items. Collective. */
void tvi_amg_update_ghosts(tvi_amg_builder *builder, const tvi_amg_space *space,
                           tvi_amg_array array);

/* The own rows' items together with the ghosts'. On one rank that is `own` itself, and `all` is
 * NULL. Collective. */
tvi_amg_array tvi_amg_with_ghosts(tvi_amg_builder *builder, const tvi_amg_space *space,
                                  const void *own, size_t item_bytes);

/* Sends one item for each of space->shared_rows, in their order. Gives a temporary with one for
 * each ghost, in theirs. Collective. */
void *tvi_amg_send_shared(tvi_amg_builder *builder, const tvi_amg_space *space, const void *items,
                          size_t item_bytes);

static inline bool tvi_amg_is_spread(const tvi_amg_space *space)
{
    return tv_comm_size(space->comm) > 1;
}

#endif
