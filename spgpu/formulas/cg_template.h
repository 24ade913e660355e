/* a x + y for a real a; if that is zero, x is ignored. */
TVK_FORMULA T TYPED(tvk_add_multiple)(R a, T x, T y)
{
#if IS_SINGLE
    const R re = fmaf(a, TYPED(tvk_re)(x), TYPED(tvk_re)(y));
    const R im = fmaf(a, TYPED(tvk_im)(x), TYPED(tvk_im)(y));
#else
    const R re = fma(a, TYPED(tvk_re)(x), TYPED(tvk_re)(y));
    const R im = fma(a, TYPED(tvk_im)(x), TYPED(tvk_im)(y));
#endif
    return TYPED(tvk_from_parts)(a == 0 ? TYPED(tvk_re)(y) : re, a == 0 ? TYPED(tvk_im)(y) : im,
                                 (const T *)NULL);
}

/* r - alpha q */
TVK_FORMULA T TYPED(tvk_cg_residual)(tvk_cg_factors f, T r, T q)
{
    return TYPED(tvk_add_multiple)((R)-f.alpha, q, TYPED(tvk_scale)((R)f.r_scale, r));
}

/* x + alpha p */
TVK_FORMULA T TYPED(tvk_cg_solution)(tvk_cg_factors f, T x, T p)
{
    return TYPED(tvk_add_multiple)((R)f.x_step, p, x);
}

/* z + beta p */
TVK_FORMULA T TYPED(tvk_cg_direction)(tvk_cg_factors f, T z, T p)
{
    return TYPED(tvk_add_multiple)((R)f.beta, p, z);
}
