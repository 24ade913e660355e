/* Takes one more element into a partial. Callers pass a constant for `reduction`. */
TVK_FORMULA tvk_partial TYPED(tvk_accumulate)(tvk_reduction reduction, tvk_partial p, T x, T y)
{
    const double x_re = TYPED(tvk_re)(x), y_re = TYPED(tvk_re)(y);
    switch (reduction) {
    case TVK_DOT:
        p.word[0] = fma(x_re, y_re, p.word[0]);
        if (IS_COMPLEX) {
            const double x_im = TYPED(tvk_im)(x), y_im = TYPED(tvk_im)(y);
            p.word[0] = fma(x_im, y_im, p.word[0]);
            p.word[1] = fma(-x_im, y_re, fma(x_re, y_im, p.word[1]));
        }
        break;
    case TVK_NRM2:
#if IS_SINGLE /* the square of any float is an ordinary double */
        p.word[0] = fma(x_re, x_re, p.word[0]);
        if (IS_COMPLEX)
            p.word[0] = fma((double)TYPED(tvk_im)(x), (double)TYPED(tvk_im)(x), p.word[0]);
#else
        p = tvk_add_square(p, x_re);
        if (IS_COMPLEX)
            p = tvk_add_square(p, TYPED(tvk_im)(x));
#endif
        break;
    case TVK_AMAX:
    case TVK_ASUM:
        p.word[0] = tvk_merge_word(reduction, p.word[0], TYPED(tvk_modulus)(x));
        break;
    case TVK_SUM:
        p.word[0] += x_re;
        if (IS_COMPLEX)
            p.word[1] += TYPED(tvk_im)(x);
        break;
    case TVK_MAX:
    case TVK_MIN:
        p = tvk_add_to_max(p, reduction == TVK_MAX ? x_re : -x_re);
        break;
    }
    return p;
}

/* sum + the real part of conj(x) y */
TVK_FORMULA double TYPED(tvk_add_real_dot)(double sum, T x, T y)
{
    const tvk_partial partial = {{sum}};
    return TYPED(tvk_accumulate)(TVK_DOT, partial, x, y).word[0];
}
