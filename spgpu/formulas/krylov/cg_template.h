TVK_FORMULA void TYPED(tvk_cg_residual_row)(const T *f, bool scaled, ROW *row)
{
    const T old = TYPED(tvk_real_multiple)(f[TVK_CG_R_SCALE], row->v[TVK_CG_R]);
    const T r =
        TYPED(tvk_add_real_multiple)(TYPED(tvk_negative)(f[TVK_CG_ALPHA]), row->v[TVK_CG_Q], old);
    row->v[TVK_CG_R] = r;
    TYPED(tvk_real_term)(row, TVK_CG_RZ, r, TYPED(tvk_scaled)(row, scaled, r));
    TYPED(tvk_real_term)(row, TVK_CG_RR, r, r);
}

TVK_FORMULA void TYPED(tvk_cg_rho_row)(ROW *row)
{
    const T r = row->v[TVK_CG_R], z = row->v[TVK_CG_Z];
    TYPED(tvk_real_term)(row, TVK_CG_RZ, r, z);
    TYPED(tvk_real_term)(row, TVK_CG_RR, r, r);
    TYPED(tvk_real_term)(row, TVK_CG_ZQ, z, row->v[TVK_CG_Q]);
}

TVK_FORMULA void TYPED(tvk_cg_direction_row)(const T *f, bool scaled, ROW *row)
{
    const T p = row->v[TVK_CG_P], z = TYPED(tvk_scaled)(row, scaled, row->v[TVK_CG_Z]);
    row->v[TVK_SOLUTION] = TYPED(tvk_add_real_multiple)(f[TVK_CG_ALPHA], p, row->v[TVK_SOLUTION]);
    row->v[TVK_CG_P] = TYPED(tvk_add_real_multiple)(f[TVK_CG_BETA], p, z);
}
