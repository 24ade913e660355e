TVK_FORMULA void TYPED(tvk_minres_dot_row)(ROW *row)
{
    const T q = row->v[TVK_MR_Q];
    TYPED(tvk_real_term)(row, TVK_MR_ZQ, row->v[TVK_MR_Z], q);
    TYPED(tvk_real_term)(row, TVK_MR_Q_SIZE, TYPED(tvk_signs)(q), q);
}

/* The diagonal of a Hermitian matrix is real. Without its signs, it is definite. */
TVK_FORMULA void TYPED(tvk_minres_lanczos_row)(const T *f, bool scaled, ROW *row)
{
    const T *v = row->v;
    T u = TYPED(tvk_real_multiple)(f[TVK_MR_OF_Q], v[TVK_MR_Q]);
    u = TYPED(tvk_add_real_multiple)(f[TVK_MR_OF_OLD_U], v[TVK_MR_OLD_U], u);
    u = TYPED(tvk_add_real_multiple)(f[TVK_MR_OF_U], v[TVK_MR_U], u);
    T d = TYPED(tvk_add_real_multiple)(f[TVK_MR_OF_OLD_D], v[TVK_MR_OLD_D], v[TVK_MR_Z]);
    d = TYPED(tvk_add_real_multiple)(f[TVK_MR_OF_D], v[TVK_MR_D], d);
    const R weight = scaled ? TYPED(tvk_re)(v[TVK_SCALING]) : 1;
    const T z = TYPED(tvk_scale)(weight < 0 ? -weight : weight, u);
    row->v[TVK_MR_OLD_U] = v[TVK_MR_U];
    row->v[TVK_MR_OLD_D] = v[TVK_MR_D];
    row->v[TVK_MR_U] = u;
    row->v[TVK_MR_D] = d;
    row->v[TVK_MR_Z] = z;
    TYPED(tvk_real_term)(row, 0, z, u);
}

TVK_FORMULA void TYPED(tvk_minres_update_row)(const T *f, ROW *row)
{
    const T shrunk = TYPED(tvk_real_multiple)(f[TVK_MR_R_SHRINK], row->v[TVK_MR_R]);
    const T r = TYPED(tvk_add_real_multiple)(f[TVK_MR_R_STEP], row->v[TVK_MR_U], shrunk);
    row->v[TVK_SOLUTION] =
        TYPED(tvk_add_real_multiple)(f[TVK_MR_X_STEP], row->v[TVK_MR_D], row->v[TVK_SOLUTION]);
    row->v[TVK_MR_R] = r;
    TYPED(tvk_real_term)(row, 0, r, r);
}
