/* Files for the tests of the Matrix Market reader and writer, in a folder of their own. */
#ifndef TEST_SOLVER_IO_FILES_H
#define TEST_SOLVER_IO_FILES_H

#include <tallvec_solver.h>

#include "test/support/values.h"

/* run_suite, in a temporary working folder. */
int run_in_scratch(const test_case *cases, size_t count);

/* Writes "a.mtx". */
void save_bytes(const void *bytes, size_t count);
void save_text(const char *text);

/* The first bytes of a file, until the next call. */
const char *start_of(const char *path);

/* Opens and reads a file on one rank. `header` may be NULL. */
tv_status read_file(const char *path, tv_market_values accepted, tv_type type,
                    tv_market_header *header, tv_csr *csr);

#endif
