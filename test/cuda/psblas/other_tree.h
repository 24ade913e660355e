/* Included before all else, this builds for the PSBLAS tree that configure did not choose. */
#include <tallvec/features.h>

#if TV_PSBLAS_2024
#undef TV_PSBLAS_2024
#define TV_PSBLAS_2024 0
#else
#undef TV_PSBLAS_2024
#define TV_PSBLAS_2024 1
#endif
