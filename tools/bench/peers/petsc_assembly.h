/* The part of tallvec-bench-petsc that assembles. */
#ifndef TOOLS_BENCH_PEERS_PETSC_ASSEMBLY_H
#define TOOLS_BENCH_PEERS_PETSC_ASSEMBLY_H

#include "tools/bench/groups/triplets.h"

/* Races tv_matrix_update against MatSetValuesCOO. Each rank takes an equal run of the triplets. */
void race_assembly(const bench *b, tv_comm *comm, const host_triplets *t);

#endif
