TVK_FORMULA void TYPED(transform_loop)(tvk_transform transform, bool masked, int64_t rows,
                                       const T *x, const T *y, T *z, T *terms)
{
    TVK_INDEPENDENT
    for (int64_t i = 0; i < rows; ++i) {
        T third = masked ? z[i] : TYPED(tvk_from_parts)(1, 0, z);
        terms[i] = TYPED(tvk_transform_element)(transform, x[i], y[i], &third);
        if (tvk_transform_writes_z(transform))
            z[i] = third;
    }
}

TVK_VECTORISED static void TYPED(make_terms)(const tvk_reduce_task *task, int64_t column,
                                             int64_t first, int64_t rows, void *terms)
{
    const T *x = (const T *)task->x.data + column * task->x.pitch + first;
    const T *y = (const T *)task->y.data + column * task->y.pitch + first;
    if (!task->z.data) {
        if (task->transform == TVK_TRANSFORM_WEIGHTED)
            TYPED(transform_loop)(TVK_TRANSFORM_WEIGHTED, false, rows, x, y, NULL, terms);
        else if (!IS_COMPLEX)
            TYPED(transform_loop)(TVK_TRANSFORM_QUOTIENT, false, rows, x, y, NULL, terms);
        return;
    }
    T *z = (T *)task->z.data + column * task->z.pitch + first;
    if (task->transform == TVK_TRANSFORM_WEIGHTED)
        TYPED(transform_loop)(TVK_TRANSFORM_WEIGHTED, true, rows, x, y, z, terms);
    else if (task->transform == TVK_TRANSFORM_ZERO)
        TYPED(transform_loop)(TVK_TRANSFORM_ZERO, false, rows, x, y, z, terms);
    else if (!IS_COMPLEX)
        TYPED(transform_loop)(TVK_TRANSFORM_VIOLATION, false, rows, x, y, z, terms);
}
