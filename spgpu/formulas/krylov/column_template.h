/* In C++ the structures of all types need names of their own too. */
#define ROW TVK_PASTE(tvk_row_, TYPE_NAME)

/* One row of a pass. A formula replaces the operands that it writes, and names the terms of its
 * sums: sum k gains the real part of conj(left[k]) right[k]. */
typedef struct ROW {
    T v[TVK_PASS_OPERANDS];
    T left[TVK_MAX_PASS_SUMS], right[TVK_MAX_PASS_SUMS];
} ROW;

TVK_FORMULA void TYPED(tvk_real_term)(ROW *row, int sum, T x, T y)
{
    row->left[sum] = x;
    row->right[sum] = y;
}

/* i x, whose real dot with y is the imaginary part of (x, y). */
TVK_FORMULA T TYPED(tvk_times_i)(T x)
{
    return TYPED(tvk_from_parts)(-TYPED(tvk_im)(x), TYPED(tvk_re)(x), &x);
}

TVK_FORMULA void TYPED(tvk_complex_term)(ROW *row, int real_sum, int imaginary_sum, T x, T y)
{
    TYPED(tvk_real_term)(row, real_sum, x, y);
    TYPED(tvk_real_term)(row, imaginary_sum, TYPED(tvk_times_i)(x), y);
}

/* The signs of the parts. Their real dot with x is a 1-norm, which unlike a sum of squares is in
 * range whatever the scale of x. */
TVK_FORMULA T TYPED(tvk_signs)(T x)
{
    return TYPED(tvk_from_parts)(TYPED(tvk_re)(x) < 0 ? -1 : 1, TYPED(tvk_im)(x) < 0 ? -1 : 1, &x);
}

TVK_FORMULA T TYPED(tvk_narrowed)(tvk_cdouble z, const T *like)
{
    return TYPED(tvk_from_parts)((R)z.re, (R)z.im, like);
}

/* a x + y; if a is zero, x is ignored. */
TVK_FORMULA T TYPED(tvk_add_multiple)(T a, T x, T y)
{
    return TYPED(tvk_mul_add)(a, TYPED(tvk_gated)(a, x), y);
}

/* The same for the real part of a. */
TVK_FORMULA T TYPED(tvk_add_real_multiple)(T factor, T x, T y)
{
    const R a = TYPED(tvk_re)(factor);
#if IS_SINGLE
    const R re = fmaf(a, TYPED(tvk_re)(x), TYPED(tvk_re)(y));
    const R im = fmaf(a, TYPED(tvk_im)(x), TYPED(tvk_im)(y));
#else
    const R re = fma(a, TYPED(tvk_re)(x), TYPED(tvk_re)(y));
    const R im = fma(a, TYPED(tvk_im)(x), TYPED(tvk_im)(y));
#endif
    return TYPED(tvk_from_parts)(a == 0 ? TYPED(tvk_re)(y) : re, a == 0 ? TYPED(tvk_im)(y) : im,
                                 &x);
}

TVK_FORMULA T TYPED(tvk_real_multiple)(T factor, T x)
{
    return TYPED(tvk_scale)(TYPED(tvk_re)(factor), x);
}

TVK_FORMULA T TYPED(tvk_negative)(T x)
{
    return TYPED(tvk_from_parts)(-TYPED(tvk_re)(x), -TYPED(tvk_im)(x), &x);
}

/* M x, where M is the pass's scaling or else the identity. */
TVK_FORMULA T TYPED(tvk_scaled)(const ROW *row, bool scaled, T x)
{
    return scaled ? TYPED(tvk_mul)(row->v[TVK_SCALING], x) : x;
}

/* Where an operand's column begins, or NULL. */
TVK_FORMULA T *TYPED(tvk_pass_operand)(const tvk_pass_task *task, int operand, int64_t column,
                                       const T *like)
{
    (void)like;
    const tvk_columns x = task->operands[operand];
    return x.data ? (T *)x.data + column * x.pitch : NULL;
}
