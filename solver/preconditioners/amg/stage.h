/* A level during the set-up, and the steps that only the first and the last levels take. */
#ifndef SOLVER_PRECONDITIONERS_AMG_STAGE_H
#define SOLVER_PRECONDITIONERS_AMG_STAGE_H

#include "solver/preconditioners/amg/coarsen.h"

/* A coarse level of up to so many rows is inverted; and one of up to so many is given whole to each
 * rank. */
enum { TVI_AMG_INVERTED_ROWS = 64, TVI_AMG_GATHERED_ROWS = 2048 };

/* A scalar system has no modes, and is its own system of nodes. */
typedef struct tvi_amg_stage {
    tvi_amg_system system, nodes;
    tvk_modes modes;
} tvi_amg_stage;

/* The finest level, measured and without its long rows. It fails on all ranks if a row is not
 * finite, or has no diagonal. */
tvi_amg_stage tvi_amg_first_stage(tvi_amg_builder *builder, const tvi_amg_options *options,
                                  const tv_matrix *a);

/* Gives each rank the whole of a stage whose columns are still positions, and makes level->gather
 * for a cycle of that type. No later step communicates. */
void tvi_amg_gather(tvi_amg_builder *builder, tvi_amg_level *level, tv_type type, tvi_amg_stage *s);

/* Stores the inverse of a system that this rank has whole, as level->a. */
void tvi_amg_store_inverse(tvi_amg_builder *builder, tvi_amg_level *level, tv_type type,
                           const tvi_amg_system *system);

#endif
