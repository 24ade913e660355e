/* As tvk_accumulate, for the tvk_binned_parts() sums of one result. Whether a term did not fit. The
 * product of two floats is a double. */
TVK_FORMULA bool TYPED(tvk_binned_accumulate)(tvk_binning how, tvk_reduction reduction,
                                              tvk_binned *sums, T x, T y)
{
    const double x_re = TYPED(tvk_re)(x), y_re = TYPED(tvk_re)(y);
    bool misfit = false;
    if (reduction == TVK_DOT) {
        misfit |= tvk_binned_product(how, &sums[0], !IS_SINGLE, x_re, y_re);
        if (IS_COMPLEX) {
            const double x_im = TYPED(tvk_im)(x), y_im = TYPED(tvk_im)(y);
            misfit |= tvk_binned_product(how, &sums[0], !IS_SINGLE, x_im, y_im);
            misfit |= tvk_binned_product(how, &sums[1], !IS_SINGLE, x_re, y_im);
            misfit |= tvk_binned_product(how, &sums[1], !IS_SINGLE, -x_im, y_re);
        }
    } else if (reduction == TVK_NRM2) {
        misfit |= tvk_binned_term(how, sums, true, x_re);
        if (IS_COMPLEX)
            misfit |= tvk_binned_term(how, sums, true, TYPED(tvk_im)(x));
    } else if (reduction == TVK_SUM) {
        misfit |= tvk_binned_term(how, &sums[0], false, x_re);
        if (IS_COMPLEX)
            misfit |= tvk_binned_term(how, &sums[1], false, TYPED(tvk_im)(x));
    } else {
        misfit |= tvk_binned_term(how, sums, false, TYPED(tvk_modulus)(x));
    }
    return misfit;
}
