/* Faults that strike at a chosen point. The programs of this folder hold the libraries' own object
 * files, linked with --wrap, so that only tallvec's calls are counted and never those of MPI,
 * OpenMP, BLAS or a sanitizer. */
#ifndef TEST_FAULTS_FAULT_H
#define TEST_FAULTS_FAULT_H

#include <stdbool.h>
#include <tallvec.h>

typedef enum fault {
    NO_FAULT,
    ONE_ALLOCATION,  /* fails */
    ALL_ALLOCATIONS, /* fail from one on */
    DEAD_DEVICE      /* all operations of a mortal context fail from one on */
} fault;

/* The fault strikes after that many allocations, or operations, have succeeded. */
void arm_fault(fault kind, int64_t successes);
bool fault_has_struck(void);

/* Each counts a call, and says whether it must fail. */
bool allocation_fails(void);
bool device_fails(void);

/* Blocks of any kind of memory, files, streams, events and graphs that have not been freed. */
int64_t resources_held(void);
void count_resources(int change);

/* The most host memory that has been held at once. */
int64_t peak_bytes(void);
int64_t restart_peak(void); /* gives what is held now */
void count_bytes(int64_t change);

/* Puts the context's operations under DEAD_DEVICE. All such contexts must have one back end. */
void make_mortal(tv_context *context);

/* Declares the two names that the linker gives to a wrapped function. */
#define WRAPPED(function)                                                                          \
    __attribute__((used)) __typeof__(function) __wrap_##function;                                  \
    __typeof__(function) __real_##function

#endif
