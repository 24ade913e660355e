/* One column of a product's result, for up to PRODUCT_ROWS rows. */
TVK_VECTORISED static void TYPED(multiply_piece)(const product *p, int64_t first, int64_t column)
{
    const int64_t count = tvk_min(PRODUCT_ROWS, p->rows - first);
    SUM sums[PRODUCT_ROWS];
    memset(sums, 0, sizeof sums);
    for (int64_t k = 0; k < p->inner; ++k) {
        const T *a = (const T *)p->a.data + first * p->a.row_stride + k * p->a.column_stride;
        const T stored = ((const T *)p->b.data)[k * p->b.row_stride + column * p->b.column_stride];
        const T b = p->b.conjugated ? TYPED(tvk_conj)(stored) : stored;
        for (int64_t i = 0; i < count; ++i) {
            const T element = a[i * p->a.row_stride];
            sums[i] = TYPED(tvk_block_mul_add)(p->a.conjugated ? TYPED(tvk_conj)(element) : element,
                                               b, sums[i]);
        }
    }
    T *c = (T *)p->c.data + first * p->c.row_stride + column * p->c.column_stride;
    const T alpha = p->alpha.TVK_PASTE(as_, TYPE_NAME), beta = p->beta.TVK_PASTE(as_, TYPE_NAME);
    for (int64_t i = 0; i < count; ++i)
        TYPED(tvk_block_store)(alpha, sums[i], beta, c + i * p->c.row_stride);
}
