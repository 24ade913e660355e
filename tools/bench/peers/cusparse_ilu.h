/* cuSPARSE's ILU(0) as a preconditioner for one column: csrilu02, and an SpSV for each triangle. */
#ifndef TOOLS_BENCH_PEERS_CUSPARSE_ILU_H
#define TOOLS_BENCH_PEERS_CUSPARSE_ILU_H

#include "tools/bench/groups/solvers.h"

typedef struct peer_ilu peer_ilu;

/* Puts m on the device, and allocates all that the other two need. m must outlive it. */
peer_ilu *peer_ilu_create(const bench *b, const host_matrix *m);
void peer_ilu_free(peer_ilu *p);

/* The analyses and the factorisation, which overwrites the values. So it is called once.
 * `by_levels` is the policy of csrilu02. */
void peer_ilu_factor(peer_ilu *p, bool by_levels);

/* Its data is a peer_ilu. It is TV_TRAIT_RECORDABLE. */
tv_operator peer_ilu_apply;

#endif
