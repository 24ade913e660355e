/* Element types, handles and coefficients. */
#ifndef TALLVEC_TYPES_H
#define TALLVEC_TYPES_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#include <complex>
#define TV_BEGIN_DECLARATIONS extern "C" {
#define TV_END_DECLARATIONS }
#else
#define TV_BEGIN_DECLARATIONS
#define TV_END_DECLARATIONS
#endif

/* Has the compiler check a function's arguments against its format. */
#ifdef __GNUC__
#define TV_PRINTF_FORMAT(position, first) __attribute__((__format__(__printf__, position, first)))
#else
#define TV_PRINTF_FORMAT(position, first)
#endif

TV_BEGIN_DECLARATIONS

/* The values are PSBLAS's type codes. Complex data needs only the alignment of its real part. */
typedef enum tv_type { TV_INT32, TV_FLOAT, TV_DOUBLE, TV_CFLOAT, TV_CDOUBLE } tv_type;

/* Bytes per element; 0 for an unknown type. */
size_t tv_type_size(tv_type type);

/* "int32", "float", "double", "cfloat", "cdouble", or "unknown". */
const char *tv_type_name(tv_type type);

/* The type of a norm of such elements: TV_FLOAT for TV_CFLOAT, TV_DOUBLE for TV_CDOUBLE, else the
 * type itself. */
tv_type tv_type_real(tv_type type);

/* Where an array of the caller's lies. Pinned and managed memory count as either, and so does all
 * memory on the host back end. */
typedef enum tv_location { TV_ON_HOST, TV_ON_DEVICE } tv_location;

typedef struct tv_context tv_context;
typedef struct tv_queue tv_queue;

/* The struct has PSBLAS's name, since one object serves both C interfaces. */
typedef struct MultiVectDevice tv_multivec;

/* A coefficient: one constant for all columns, or one value per column that stays on the device.
 * Build it with the functions below. It is rounded to the element type of the operands; real
 * operands refuse an imaginary part, and int32 operands a fraction. */
typedef struct tv_coef {
    double re, im;
    const tv_multivec *per_column; /* if not NULL, column j gets re * per_column(0, j) */
} tv_coef;

static inline tv_coef tv_complex(double re, double im)
{
    const tv_coef coef = {re, im, NULL};
    return coef;
}

static inline tv_coef tv_real(double value)
{
    return tv_complex(value, 0.0);
}

/* `values` is 1 x k, with the type, column count and context of the operands. It is read when the
 * operation runs, so it may be the result of a reduction that is still queued. */
tv_coef tv_per_column(const tv_multivec *values);

static inline tv_coef tv_negated(tv_coef coef)
{
    coef.re = -coef.re;
    coef.im = -coef.im;
    return coef;
}

TV_END_DECLARATIONS

/* TV_TYPE_OF(pointer) is the tv_type of the elements behind a pointer; other pointers do not
 * compile. Each call that takes host data is a macro that passes this to the function named
 * `..._as`, which refuses a mismatch. Call that function yourself if you hold a `void *`. */
#ifdef __cplusplus
// clang-format off
inline tv_type tv_type_of(const int32_t *) { return TV_INT32; }
inline tv_type tv_type_of(const float *) { return TV_FLOAT; }
inline tv_type tv_type_of(const double *) { return TV_DOUBLE; }
inline tv_type tv_type_of(const std::complex<float> *) { return TV_CFLOAT; }
inline tv_type tv_type_of(const std::complex<double> *) { return TV_CDOUBLE; }
#define TV_TYPE_OF(pointer) tv_type_of(true ? nullptr : (pointer))
#else
#define TV_TYPE_OF(pointer)                                                                        \
    _Generic((pointer)[0],                                                                           \
        int32_t: TV_INT32,                                                                         \
        float: TV_FLOAT,                                                                           \
        double: TV_DOUBLE,                                                                         \
        float _Complex: TV_CFLOAT,                                                                 \
        double _Complex: TV_CDOUBLE)
// clang-format on
#endif

/* TV_INDEX_BYTES(pointer) is the size of the signed integers behind a pointer, for the calls that
 * take indices of either width. Other pointers do not compile. */
// clang-format off
#ifdef __cplusplus
inline int tv_index_bytes(const int *) { return sizeof(int); }
inline int tv_index_bytes(const long *) { return sizeof(long); }
inline int tv_index_bytes(const long long *) { return sizeof(long long); }
#define TV_INDEX_BYTES(pointer) tv_index_bytes(true ? nullptr : (pointer))
#else
#define TV_INDEX_BYTES(pointer) \
    (int)_Generic((pointer)[0], int: sizeof(int), long: sizeof(long), long long: sizeof(long long))
#endif
// clang-format on

#endif
