/* Work with known answers, for tests of the surroundings in which it runs. */
#ifndef TEST_PLATFORMS_SUPPORT_H
#define TEST_PLATFORMS_SUPPORT_H

#include <cuda_runtime_api.h>
#include <tallvec_psblas.h>

#include "test/support/gpu.h"
#include "test/support/values.h"

#define assert_cuda(call) assert_int_equal(call, cudaSuccess)
#define assert_done(call) assert_int_equal(call, SPGPU_SUCCESS)

/* A copy of the fixture with a new context, which the caller frees. */
fixture with_new_context(const fixture *f);

/* Makes a tridiagonal system and a solver, and solves it by CG for `columns` right-hand sides. */
void check_solve(const fixture *f, int64_t columns);

/* A Gram matrix and an update that are exact in single precision, but not in TF32. */
void check_block_products(const fixture *f, int64_t columns);

/* Starts the PSBLAS drop-in on GPU 0, and gives a vector of four threes. */
void *start_psblas(void);

/* The vector is still good. Frees it. */
void check_psblas_vector(void *x);

#endif
