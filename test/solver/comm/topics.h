/* Each case runs on every transport that can serve its back end here. */
#ifndef TEST_SOLVER_COMM_TOPICS_H
#define TEST_SOLVER_COMM_TOPICS_H

#include "test/support/ranks.h"
#include "test/support/sample.h"

/* Each ends with an empty case. */
extern const test_case same_bits_cases[], partials_cases[], failure_cases[], traffic_cases[],
    alarm_cases[];

/* All ranks, with one transport. The staged one comes first. */
typedef struct channel {
    tv_comm *comm;
    tv_transport transport;
    bool is_queued;
} channel;

/* Those that are there, up to one without a transport. They last as long as the program, since NCCL
 * is slow to start. */
const channel *channels_for(const fixture *f);

/* A new communicator of all ranks; NULL in a build without MPI. */
tv_comm *new_comm(void);

/* Each rank owns `rows` rows of a periodic matrix, with 4 on its diagonal and -1 beside it. */
tv_matrix *ring_matrix(const fixture *f, tv_comm *comm, int64_t rows);

/* The same with `diagonal`, and -1 that many columns away. */
tv_matrix *periodic_matrix(const fixture *f, tv_comm *comm, int64_t rows, double diagonal,
                           int distance);

/* Random numbers of all magnitudes, the same in each call with that seed, and others on each rank.
 */
tv_multivec *random_rows(const fixture *f, int64_t rows, int64_t columns, int seed);

void assert_same_bits(const tv_multivec *x, const tv_multivec *y);

#endif
