/* The arithmetic of one element type. See each_type.h.
 *
 *   add(a, b) = a + b      mul(a, b) = a b      mul_add(a, b, c) = a b + c      div(a, b) = a / b
 *   scale(r, a) = r a, for a real r             modulus(a) = |a|, in double
 *
 * A `like` argument only picks the overload in C++. */

#if IS_SINGLE
#define FMA fmaf
#define FABS fabsf
#else
#define FMA fma
#define FABS fabs
#endif

#if IS_COMPLEX

TVK_FORMULA T TYPED(tvk_from_parts)(R re, R im, const T *like)
{
    (void)like;
    const T z = {re, im};
    return z;
}

#define PARTS(re, im) TYPED(tvk_from_parts)(re, im, (const T *)NULL)

// clang-format off
TVK_FORMULA R TYPED(tvk_re)(T a) { return a.re; }
TVK_FORMULA R TYPED(tvk_im)(T a) { return a.im; }
TVK_FORMULA T TYPED(tvk_conj)(T a) { return PARTS(a.re, -a.im); }
TVK_FORMULA T TYPED(tvk_add)(T a, T b) { return PARTS(a.re + b.re, a.im + b.im); }
TVK_FORMULA T TYPED(tvk_scale)(R r, T a) { return PARTS(r * a.re, r * a.im); }
// clang-format on

TVK_FORMULA T TYPED(tvk_mul)(T a, T b)
{
    return PARTS(FMA(a.re, b.re, -(a.im * b.im)), FMA(a.re, b.im, a.im * b.re));
}

TVK_FORMULA T TYPED(tvk_mul_add)(T a, T b, T c)
{
    return PARTS(FMA(a.re, b.re, FMA(-a.im, b.im, c.re)), FMA(a.re, b.im, FMA(a.im, b.re, c.im)));
}

/* Smith's method, which never squares b. Operands above 1 are halved first, so that its sums cannot
 * overflow either. */
TVK_FORMULA T TYPED(tvk_div)(T a, T b)
{
    const bool turn = FABS(b.re) < FABS(b.im);
    const R major = turn ? b.im : b.re, minor = turn ? -b.re : b.im;
    const R shrink = FABS(major) > 1 ? (R)0.5 : 1;
    const R re = shrink * (turn ? a.im : a.re), im = shrink * (turn ? -a.re : a.im);
    const R ratio = minor / major;
    const R divisor = FMA(shrink * minor, ratio, shrink * major);
    return PARTS(FMA(im, ratio, re) / divisor, FMA(-re, ratio, im) / divisor);
}

/* |a|^2, which can overflow or underflow if the parts are double. */
TVK_FORMULA double TYPED(tvk_unscaled_square)(T a)
{
    const double re = a.re, im = a.im;
    return fma(re, re, im * im);
}

TVK_FORMULA double TYPED(tvk_modulus)(T a)
{
#if IS_SINGLE
    return sqrt(TYPED(tvk_unscaled_square)(PARTS(FABS(a.re), FABS(a.im))));
#else
    const double re = fabs(a.re), im = fabs(a.im);
    const double larger = re > im ? re : im;
    const double scale = tvk_safe_scale(larger);
    const double undo = larger > TVK_HUGE ? TVK_SCALE_UP : larger < TVK_TINY ? TVK_SCALE_DOWN : 1.0;
    return undo * sqrt(TYPED(tvk_unscaled_square)(PARTS(scale * re, scale * im)));
#endif
}

#else

TVK_FORMULA T TYPED(tvk_from_parts)(R re, R im, const T *like)
{
    (void)im, (void)like;
    return re;
}

#define PARTS(re, im) TYPED(tvk_from_parts)(re, im, (const T *)NULL)

// clang-format off
TVK_FORMULA R TYPED(tvk_re)(T a) { return a; }
TVK_FORMULA R TYPED(tvk_im)(T a) { (void)a; return 0; }
TVK_FORMULA T TYPED(tvk_conj)(T a) { return a; }
#if IS_INTEGER /* wraps around */
TVK_FORMULA T TYPED(tvk_add)(T a, T b) { return (T)((uint32_t)a + (uint32_t)b); }
TVK_FORMULA T TYPED(tvk_mul)(T a, T b) { return (T)((uint32_t)a * (uint32_t)b); }
TVK_FORMULA T TYPED(tvk_mul_add)(T a, T b, T c) { return TYPED(tvk_add)(TYPED(tvk_mul)(a, b), c); }
#else
TVK_FORMULA T TYPED(tvk_add)(T a, T b) { return a + b; }
TVK_FORMULA T TYPED(tvk_mul)(T a, T b) { return a * b; }
TVK_FORMULA T TYPED(tvk_mul_add)(T a, T b, T c) { return FMA(a, b, c); }
TVK_FORMULA T TYPED(tvk_div)(T a, T b) { return a / b; }
TVK_FORMULA double TYPED(tvk_modulus)(T a) { return fabs((double)a); }
#endif
TVK_FORMULA T TYPED(tvk_scale)(R r, T a) { return TYPED(tvk_mul)(r, a); }
// clang-format on

#endif

TVK_FORMULA bool TYPED(tvk_equals)(T a, int whole)
{
    return TYPED(tvk_re)(a) == (R)whole && TYPED(tvk_im)(a) == 0;
}

/* 1 or 0 */
TVK_FORMULA T TYPED(tvk_flag)(bool holds, const T *like)
{
    return TYPED(tvk_from_parts)(holds ? (R)1 : (R)0, 0, like);
}

/* `value`, or zero if `coef` is zero: keeps NaN out of a term that has been switched off. */
TVK_FORMULA T TYPED(tvk_gated)(T coef, T value)
{
    const bool off = TYPED(tvk_equals)(coef, 0);
    return PARTS(off ? 0 : TYPED(tvk_re)(value), off ? 0 : TYPED(tvk_im)(value));
}

/* alpha x + beta y */
TVK_FORMULA T TYPED(tvk_combine)(T alpha, T x, T beta, T y)
{
    return TYPED(tvk_mul_add)(alpha, x, TYPED(tvk_mul)(beta, y));
}

TVK_FORMULA T TYPED(tvk_coef_at)(const tvk_coef *coef, int64_t column, const T *like)
{
    (void)like;
    const T constant = coef->constant.TVK_PASTE(as_, TYPE_NAME);
    const T *values = (const T *)coef->per_column.data;
    if (!values)
        return constant;
    return TYPED(tvk_scale)(TYPED(tvk_re)(constant), values[column * coef->per_column.pitch]);
}

#undef FMA
#undef FABS
#undef PARTS
