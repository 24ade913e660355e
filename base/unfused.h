/* For files that multiply C's complex numbers. Where the target has FMA, as under -march=native,
 * GCC 12's vectoriser fuses those products in spite of -ffp-contract=off, and the bits of a solve
 * would depend on the build. */
#ifndef BASE_UNFUSED_H
#define BASE_UNFUSED_H

#ifndef __clang__
#pragma GCC optimize("no-tree-loop-vectorize", "no-tree-slp-vectorize")
#endif

#endif
