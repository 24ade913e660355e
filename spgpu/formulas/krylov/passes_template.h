/* One row of a pass, with the factors f. */
TVK_FORMULA void TYPED(tvk_pass_row)(tvk_pass pass, const T *f, bool scaled, ROW *row)
{
    switch (pass) {
    case TVK_CG_CURVATURE:
        TYPED(tvk_real_term)(row, 0, row->v[TVK_CG_P], row->v[TVK_CG_Q]);
        break;
    case TVK_CG_RESIDUAL:
        TYPED(tvk_cg_residual_row)(f, scaled, row);
        break;
    case TVK_CG_RHO:
        TYPED(tvk_cg_rho_row)(row);
        break;
    case TVK_CG_DIRECTION:
        TYPED(tvk_cg_direction_row)(f, scaled, row);
        break;
    case TVK_BICGSTAB_ALPHA:
        TYPED(tvk_complex_term)(row, 0, 1, row->v[TVK_BI_SHADOW], row->v[TVK_BI_V]);
        break;
    case TVK_BICGSTAB_HALF_STEP:
        TYPED(tvk_bicgstab_half_step_row)(f, scaled, row);
        break;
    case TVK_BICGSTAB_OMEGA:
        TYPED(tvk_bicgstab_omega_row)(f, row);
        break;
    case TVK_BICGSTAB_UPDATE:
        TYPED(tvk_bicgstab_update_row)(f, scaled, row);
        break;
    case TVK_MINRES_DOT:
        TYPED(tvk_minres_dot_row)(row);
        break;
    case TVK_MINRES_LANCZOS:
        TYPED(tvk_minres_lanczos_row)(f, scaled, row);
        break;
    case TVK_MINRES_UPDATE:
        TYPED(tvk_minres_update_row)(f, row);
        break;
    default:
        break;
    }
}
