/* The passes of all methods, by their number. Callers pass a constant for it where they can, so
 * that only one case is compiled into each loop. */
#ifndef SPGPU_FORMULAS_KRYLOV_PASSES_H
#define SPGPU_FORMULAS_KRYLOV_PASSES_H

#include "spgpu/formulas/krylov/bicgstab.h"
#include "spgpu/formulas/krylov/cg.h"
#include "spgpu/formulas/krylov/gmres.h"
#include "spgpu/formulas/krylov/minres.h"

TVK_CONSTEXPR bool tvk_is_sweep(tvk_pass pass)
{
    return pass >= TVK_GMRES_PROJECT;
}

/* For a pass over rows. */
TVK_CONSTEXPR tvk_pass_form tvk_form_of_pass(tvk_pass pass)
{
    tvk_pass_form form = {0};
    switch (pass) {
    case TVK_CG_CURVATURE:
        form.reads = TVK_SET(TVK_CG_P, TVK_CG_Q);
        form.sums = 1;
        break;
    case TVK_CG_RESIDUAL:
        form.reads = TVK_SET(TVK_SCALING, TVK_CG_R, TVK_CG_Q);
        form.writes = TVK_SET(TVK_CG_R);
        form.used_last = TVK_SET(TVK_CG_Q);
        form.sums = 2;
        break;
    case TVK_CG_RHO:
        form.reads = TVK_SET(TVK_CG_R, TVK_CG_Z, TVK_CG_Q);
        form.sums = 3;
        break;
    case TVK_CG_DIRECTION:
        form.reads = TVK_SET(TVK_SCALING, TVK_SOLUTION, TVK_CG_Z, TVK_CG_P);
        form.writes = TVK_SET(TVK_SOLUTION, TVK_CG_P);
        form.used_last = TVK_SET(TVK_SOLUTION);
        break;
    case TVK_BICGSTAB_ALPHA:
        form.reads = TVK_SET(TVK_BI_SHADOW, TVK_BI_V);
        form.sums = form.imaginary_sums = 1;
        break;
    case TVK_BICGSTAB_HALF_STEP:
        form.reads = TVK_SET(TVK_SCALING, TVK_BI_R, TVK_BI_V);
        form.writes = TVK_SET(TVK_BI_R);
        form.writes_if_scaled = TVK_SET(TVK_BI_Z);
        break;
    case TVK_BICGSTAB_OMEGA:
        form.reads = TVK_SET(TVK_BI_SHADOW, TVK_BI_R, TVK_BI_T);
        form.sums = 4;
        form.imaginary_sums = 3;
        break;
    case TVK_BICGSTAB_UPDATE:
        form.reads = TVK_SET(TVK_SCALING, TVK_BI_R, TVK_BI_P, TVK_BI_V, TVK_BI_T, TVK_BI_Y,
                             TVK_BI_P_FOR_Y, TVK_BI_S_FOR_Y);
        form.writes = TVK_SET(TVK_BI_R, TVK_BI_P, TVK_BI_Y);
        form.writes_if_scaled = TVK_SET(TVK_BI_Z);
        form.used_last = TVK_SET(TVK_BI_V, TVK_BI_T, TVK_BI_Y);
        form.sums = 2;
        break;
    case TVK_MINRES_DOT:
        form.reads = TVK_SET(TVK_MR_Z, TVK_MR_Q);
        form.sums = 2;
        break;
    case TVK_MINRES_LANCZOS:
        form.writes = TVK_SET(TVK_MR_Z, TVK_MR_U, TVK_MR_OLD_U, TVK_MR_D, TVK_MR_OLD_D);
        form.reads = form.writes | TVK_SET(TVK_SCALING, TVK_MR_Q);
        form.used_last = TVK_SET(TVK_MR_Q, TVK_MR_OLD_U, TVK_MR_OLD_D);
        form.sums = 1;
        break;
    case TVK_MINRES_UPDATE:
        form.reads = TVK_SET(TVK_SOLUTION, TVK_MR_R, TVK_MR_U, TVK_MR_D);
        form.writes = form.used_last = TVK_SET(TVK_SOLUTION, TVK_MR_R);
        form.sums = 1;
        break;
    default:
        break;
    }
    return form;
}

TVK_CONSTEXPR int tvk_pass_sums(tvk_pass pass, tv_type type)
{
    const tvk_pass_form form = tvk_form_of_pass(pass);
    return form.sums + (tvk_has_two_parts(type) ? form.imaginary_sums : 0);
}

TVK_FORMULA tvk_factors tvk_pass_factors(tvk_pass pass, const tvk_column_head *head)
{
    const tvk_factors none = {tvk_is_active(head)};
    switch (pass) {
    case TVK_CG_RESIDUAL:
        return tvk_cg_residual_factors((const tvk_cg_column *)head);
    case TVK_CG_DIRECTION:
        return tvk_cg_direction_factors((const tvk_cg_column *)head);
    case TVK_BICGSTAB_HALF_STEP:
    case TVK_BICGSTAB_OMEGA:
    case TVK_BICGSTAB_UPDATE:
        return tvk_bicgstab_factors((const tvk_bicgstab_column *)head);
    case TVK_MINRES_LANCZOS:
    case TVK_MINRES_UPDATE:
        return tvk_minres_factors((const tvk_minres_column *)head, tvk_is_active(head));
    default:
        return none;
    }
}

/* The step after a pass over rows, also for a column that took no part. There are
 * TVK_MAX_PASS_SUMS sums, and those that the pass has not taken are zero. */
TVK_FORMULA void tvk_pass_step(tvk_pass pass, int variant, tvk_column_head *head,
                               const double *sums)
{
    switch (pass) {
    case TVK_CG_CURVATURE:
        ((tvk_cg_column *)head)->dot = sums[0];
        break;
    case TVK_CG_RESIDUAL:
    case TVK_CG_RHO:
        tvk_cg_step((tvk_cg_column *)head, variant, sums);
        break;
    case TVK_BICGSTAB_ALPHA:
        tvk_bicgstab_find_alpha((tvk_bicgstab_column *)head, sums);
        break;
    case TVK_BICGSTAB_OMEGA:
        tvk_bicgstab_find_omega((tvk_bicgstab_column *)head, sums);
        break;
    case TVK_BICGSTAB_UPDATE:
        tvk_bicgstab_end_iteration((tvk_bicgstab_column *)head, sums);
        break;
    case TVK_MINRES_DOT:
    case TVK_MINRES_LANCZOS:
        if (pass == TVK_MINRES_DOT && variant == TVK_MR_AFTER_A)
            tvk_minres_find_alpha((tvk_minres_column *)head, sums);
        else
            tvk_minres_find_beta((tvk_minres_column *)head, sums[0]);
        break;
    case TVK_MINRES_UPDATE:
        tvk_minres_end_iteration((tvk_minres_column *)head, sums[0]);
        break;
    default:
        break;
    }
}

/* The step of any pass or sweep, from the sums that are stored. See TVK_EACH_IN_BLOCK. */
TVK_FORMULA void tvk_step_from_stored_sums(const tvk_pass_task *task, int64_t column)
{
    if (tvk_is_sweep(task->pass)) {
        tvk_gmres_step(task, column);
        return;
    }
    TVK_EACH_IN_BLOCK(once, 1) {
        double sums[TVK_MAX_PASS_SUMS] = {0};
        for (int k = 0; k < task->sum_count; ++k)
            sums[k] = tvk_stored_sum(task, column, k);
        tvk_pass_step(task->pass, task->variant, tvk_head_of(task, column), sums);
    }
}

#define TVK_TEMPLATE "spgpu/formulas/krylov/passes_template.h"
#include "spgpu/formulas/each_type.h"

#endif
