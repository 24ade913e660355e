/* Finds routines of this library that the linker has replaced with others of the same names. */
#ifndef CUDA_PSBLAS_OVERRIDES_H
#define CUDA_PSBLAS_OVERRIDES_H

/* Names them all in one line on standard error, if there are any. Needs no lock. */
void tvp_report_overrides(void);

#endif
