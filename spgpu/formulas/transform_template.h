/* A constraint asks for its own sign, strictly if it is nearer to 2 or -2 than to 1 or -1, and for
 * nothing if it is nearest to 0. NaN in x meets only that last one. */
TVK_FORMULA bool TYPED(tvk_violates)(T x, T constraint)
{
    const R code = TYPED(tvk_re)(constraint), strength = code < 0 ? -code : code;
    const R margin = code < 0 ? -TYPED(tvk_re)(x) : TYPED(tvk_re)(x);
    return (strength > (R)0.5) & !((margin > 0) | ((margin == 0) & (strength <= (R)1.5)));
}

/* One element's term. *z is read or replaced as ops/reduce.h says, and must be positive where there
 * is no mask. Callers pass a constant for `transform`. */
TVK_FORMULA T TYPED(tvk_transform_element)(tvk_transform transform, T x, T y, T *z)
{
    const T one = TYPED(tvk_from_parts)(1, 0, z);
    switch (transform) {
    case TVK_TRANSFORM_WEIGHTED: {
        const T counts = TYPED(tvk_flag)(TYPED(tvk_re)(*z) > 0, z);
        return TYPED(tvk_gated)(counts, TYPED(tvk_mul)(x, y));
    }
    case TVK_TRANSFORM_QUOTIENT: {
        const R quotient = TYPED(tvk_re)(x) / TYPED(tvk_re)(y);
        return TYPED(tvk_from_parts)(TYPED(tvk_re)(y) == 0 ? (R)INFINITY : quotient, 0, z);
    }
    case TVK_TRANSFORM_ZERO:
        *z = TYPED(tvk_gated)(x, TYPED(tvk_div)(one, x));
        return TYPED(tvk_flag)(TYPED(tvk_equals)(x, 0), z);
    case TVK_TRANSFORM_VIOLATION:
        *z = TYPED(tvk_flag)(TYPED(tvk_violates)(x, y), z);
        return *z;
    default:
        return x;
    }
}
