/* Runs a suite on every rank of MPI_COMM_WORLD, or as one process in a build without MPI. Rank 0
 * prints the TAP. With several ranks, a failed assertion on any of them ends the whole run, since
 * the others would wait for it. check_on_ranks, in ranks.sh, starts such a program. */
#ifndef TEST_SUPPORT_RANKS_H
#define TEST_SUPPORT_RANKS_H

#include <tallvec_solver.h>

#include "test/support/suite.h"

#define RUN_RANKS_SUITE(cases) run_ranks_suite(cases, COUNT_OF(cases))

/* Starts and ends MPI around run_suite. */
int run_ranks_suite(const test_case *cases, size_t count);

/* The same for several lists of cases, up to a NULL. Each ends with a case that has no name. */
int run_topics(const test_case *const *topics);

/* All ranks; NULL in a build without MPI. */
tv_comm *test_comm(void);

int test_rank(void);
int test_ranks(void);
bool is_last_rank(void);

/* Whether the ranks' messages need no wait of the host's, so that graphs can hold them. Collective.
 */
bool is_in_queue_order(const fixture *f);

/* Unequal shares of `rows`. With three ranks or more, rank 1 owns none. The caller frees it. */
tv_layout *uneven_layout(int64_t rows);

/* The same shares, from lists. The row at each place of the joined lists is shuffled_row's, on any
 * number of ranks. */
tv_layout *shuffled_layout(int64_t rows);
int64_t shuffled_row(int64_t rows, int64_t place);

#endif
