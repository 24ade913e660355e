TVK_FORMULA void TYPED(tvk_bicgstab_half_step_row)(const T *f, bool scaled, ROW *row)
{
    const T minus_alpha = TYPED(tvk_negative)(f[TVK_BI_ALPHA]);
    const T s = TYPED(tvk_mul_add)(minus_alpha, row->v[TVK_BI_V], row->v[TVK_BI_R]);
    row->v[TVK_BI_R] = s;
    row->v[TVK_BI_Z] = TYPED(tvk_scaled)(row, scaled, s);
}

TVK_FORMULA void TYPED(tvk_bicgstab_omega_row)(const T *f, ROW *row)
{
    const T t = TYPED(tvk_real_multiple)(f[TVK_BI_T_SCALE], row->v[TVK_BI_T]);
    const T s = row->v[TVK_BI_R], shadow = row->v[TVK_BI_SHADOW];
    TYPED(tvk_real_term)(row, TVK_BI_TT, t, t);
    TYPED(tvk_complex_term)(row, TVK_BI_TS, TVK_BI_TS_IM, t, s);
    TYPED(tvk_complex_term)(row, TVK_BI_HT, TVK_BI_HT_IM, shadow, t);
    TYPED(tvk_complex_term)(row, TVK_BI_HS, TVK_BI_HS_IM, shadow, s);
}

TVK_FORMULA void TYPED(tvk_bicgstab_update_row)(const T *f, bool scaled, ROW *row)
{
    const T omega = f[TVK_BI_OMEGA], minus_omega = TYPED(tvk_negative)(omega);
    const T half_y = TYPED(tvk_mul_add)(f[TVK_BI_ALPHA], row->v[TVK_BI_P_FOR_Y], row->v[TVK_BI_Y]);
    const T y = TYPED(tvk_add_multiple)(omega, row->v[TVK_BI_S_FOR_Y], half_y);
    const T r = TYPED(tvk_add_multiple)(minus_omega, row->v[TVK_BI_T], row->v[TVK_BI_R]);
    const T turned = TYPED(tvk_mul_add)(minus_omega, row->v[TVK_BI_V], row->v[TVK_BI_P]);
    const T p = TYPED(tvk_mul_add)(f[TVK_BI_BETA], turned, r);
    const T scaled_y = TYPED(tvk_real_multiple)(f[TVK_BI_Y_SCALE], y);
    row->v[TVK_BI_Y] = y;
    row->v[TVK_BI_R] = r;
    row->v[TVK_BI_P] = p;
    row->v[TVK_BI_Z] = TYPED(tvk_scaled)(row, scaled, p);
    TYPED(tvk_real_term)(row, TVK_BI_RR, r, r);
    TYPED(tvk_real_term)(row, TVK_BI_YY, scaled_y, scaled_y);
}
