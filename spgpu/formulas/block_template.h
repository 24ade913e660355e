#ifdef __CUDACC__
#define IN_DOUBLE(name) name
#elif IS_COMPLEX
#define IN_DOUBLE(name) name##_cdouble
#else
#define IN_DOUBLE(name) name##_double
#endif

TVK_FORMULA SUM TYPED(tvk_widened)(T a)
{
    return IN_DOUBLE(tvk_from_parts)(TYPED(tvk_re)(a), TYPED(tvk_im)(a), (const SUM *)NULL);
}

/* sum + x c */
TVK_FORMULA SUM TYPED(tvk_block_mul_add)(T x, T c, SUM sum)
{
    return IN_DOUBLE(tvk_mul_add)(TYPED(tvk_widened)(x), TYPED(tvk_widened)(c), sum);
}

/* y = alpha sum + beta y; a zero beta does not read y. */
TVK_FORMULA void TYPED(tvk_block_store)(T alpha, SUM sum, T beta, T *y)
{
    const T old = TYPED(tvk_equals)(beta, 0) ? beta : *y;
    const SUM result = IN_DOUBLE(tvk_combine)(TYPED(tvk_widened)(alpha), sum,
                                              TYPED(tvk_widened)(beta), TYPED(tvk_widened)(old));
    *y = TYPED(tvk_from_parts)((R)IN_DOUBLE(tvk_re)(result), (R)IN_DOUBLE(tvk_im)(result), y);
}

#undef IN_DOUBLE
