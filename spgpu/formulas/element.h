/* Arithmetic on single elements, compiled as C for the host and as CUDA C++ for the GPU.
 *
 * Both back ends round alike: the compilers' own contraction is off, so a multiply and an add are
 * fused exactly where a formula calls fma, and nothing here calls a library function whose result
 * IEEE 754 leaves open. */
#ifndef SPGPU_FORMULAS_ELEMENT_H
#define SPGPU_FORMULAS_ELEMENT_H

#include <math.h>

#include "spgpu/ops/operand.h"

#define TVK_PASTE_(a, b) a##b
#define TVK_PASTE(a, b) TVK_PASTE_(a, b)

/* Formulas must be inlined: that gives them their caller's instruction set and constants. */
#ifdef __CUDACC__
#define TVK_FORMULA static __host__ __device__ __forceinline__
#define TVK_CONSTEXPR TVK_FORMULA constexpr
#define TYPED(name) name
#else
#define TVK_FORMULA static inline __attribute__((always_inline))
#define TVK_CONSTEXPR TVK_FORMULA
#define TYPED(name) TVK_PASTE(name##_, TYPE_NAME)
#endif

/* Before a loop of a few turns that indexes an array which should stay in registers; and before
 * one that rarely runs. clang unrolls the first kind by itself, and does worse if given a count. */
#if defined(__CUDA_ARCH__)
#define TVK_UNROLL _Pragma("unroll")
#define TVK_NO_UNROLL _Pragma("unroll 1")
#elif defined(__CUDACC__) || defined(__clang__)
#define TVK_UNROLL
#define TVK_NO_UNROLL
#else
#define TVK_UNROLL _Pragma("GCC unroll 8")
#define TVK_NO_UNROLL
#endif

/* Initialisers for a table of a template's instances, indexed by tv_type. */
#define TVK_FLOATING_INSTANCES(name)                                                               \
    [TV_FLOAT] = name##_float, [TV_DOUBLE] = name##_double, [TV_CFLOAT] = name##_cfloat,           \
    [TV_CDOUBLE] = name##_cdouble
#define TVK_ALL_INSTANCES(name) [TV_INT32] = name##_int32, TVK_FLOATING_INSTANCES(name)

#define TVK_INTEGER_TRAIT 1
#define TVK_COMPLEX_TRAIT 2
#define TVK_SINGLE_TRAIT 4
#define IS_INTEGER ((TYPE_TRAITS & TVK_INTEGER_TRAIT) != 0)
#define IS_COMPLEX ((TYPE_TRAITS & TVK_COMPLEX_TRAIT) != 0)
#define IS_SINGLE ((TYPE_TRAITS & TVK_SINGLE_TRAIT) != 0)

TVK_CONSTEXPR int64_t tvk_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

TVK_CONSTEXPR int64_t tvk_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

TVK_CONSTEXPR int64_t tvk_divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

/* Of a double. */
enum { TVK_EXPONENT_BIAS = 1023 };

/* Squares of doubles between TVK_TINY and TVK_HUGE, and sums of 2^60 of them, neither overflow nor
 * underflow. A factor of TVK_SCALE_UP or TVK_SCALE_DOWN, which is exact, brings the rest there. */
#define TVK_TINY 0x1p-480
#define TVK_HUGE 0x1p480
#define TVK_SCALE_UP 0x1p600
#define TVK_SCALE_DOWN 0x1p-600

TVK_FORMULA double tvk_safe_scale(double magnitude)
{
    return magnitude > TVK_HUGE ? TVK_SCALE_DOWN : magnitude < TVK_TINY ? TVK_SCALE_UP : 1.0;
}

#define TVK_TEMPLATE "spgpu/formulas/element_template.h"
#define TVK_WITH_INT32
#include "spgpu/formulas/each_type.h"

#endif
