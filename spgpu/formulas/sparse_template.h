/* sum + entry x, or the same with their moduli. */
TVK_FORMULA T TYPED(tvk_add_term)(bool moduli, T entry, T x, T sum)
{
    if (!moduli)
        return TYPED(tvk_mul_add)(entry, x, sum);
    const R term = (R)(TYPED(tvk_modulus)(entry) * TYPED(tvk_modulus)(x));
    return TYPED(tvk_from_parts)(TYPED(tvk_re)(sum) + term, 0, &sum);
}

/* *y = alpha sum + beta *y */
TVK_FORMULA void TYPED(tvk_store_row)(T alpha, T sum, T beta, T *y)
{
    const T old = TYPED(tvk_equals)(beta, 0) ? TYPED(tvk_from_parts)(0, 0, y) : *y;
    *y = TYPED(tvk_combine)(alpha, TYPED(tvk_gated)(alpha, sum), beta, old);
}
