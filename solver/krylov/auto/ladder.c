#include "solver/krylov/auto/ladder.h"

#include <string.h>
#include <tallvec/features.h>

/* Sizes, in entries. For a tiny matrix nothing is much faster than lu, and multigrid does not repay
 * its set-up. A small one is mostly factored in a blink. Past a moderate one, even to count the
 * fill takes seconds. */
enum { TINY = 30000, SMALL = 250000, MODERATE = 2500000 };

/* What a quick lu may take: about a second, and more for each entry. */
static const double QUICK_FLOPS = 2e9, QUICK_FLOPS_PER_ENTRY = 2000;

/* A definite matrix has a diagonal of one sign. */
static bool may_be_definite(const tvi_survey *survey)
{
    return survey->is_hermitian && (survey->has_one_sign || !survey->is_stored);
}

/* MINRES needs a definite preconditioner, which the others are only for a definite matrix. */
static bool is_definite_always(int kind)
{
    return kind == TV_PRECONDITIONER_NONE || kind == TV_PRECONDITIONER_JACOBI;
}

static bool is_available(const tvi_ladder *ladder, tv_preconditioner preconditioner)
{
    const tvi_survey *survey = &ladder->survey;
    if (ladder->terms.method == TV_METHOD_MINRES && !may_be_definite(survey) &&
        !is_definite_always((int)preconditioner))
        return false;
    switch (preconditioner) {
    case TV_PRECONDITIONER_NONE:
        return true;
    case TV_PRECONDITIONER_LU:
        return TV_HAVE_SUPERLU && survey->is_stored && !ladder->terms.is_reproducible;
    case TV_PRECONDITIONER_ILU:
        return survey->is_stored && !ladder->terms.is_reproducible;
    case TV_PRECONDITIONER_AMG:
        return survey->has_full_diagonal && !survey->has_mixed_units;
    default:
        return survey->has_full_diagonal;
    }
}

/* Adds a pair, with the caller's choices in place of its own, unless the ladder has it already. */
static void add(tvi_ladder *ladder, tv_method method, tv_preconditioner preconditioner,
                tvi_effort effort, const char *reason)
{
    const tvi_terms terms = ladder->terms;
    tvi_rung rung = {method, preconditioner, effort, reason};
    if (terms.method != TV_METHOD_AUTO)
        rung.method = terms.method;
    if (terms.preconditioner != TV_PRECONDITIONER_AUTO)
        rung.preconditioner = (tv_preconditioner)tvk_max(terms.preconditioner, 0);
    else if (!is_available(ladder, preconditioner))
        return;
    for (int k = 0; k < ladder->count; ++k)
        if (tvi_are_same_rung(ladder->rungs[k], rung))
            return;
    ladder->rungs[ladder->count++] = rung;
}

static void add_quick_lu(tvi_ladder *ladder, int64_t most_entries, const char *reason)
{
    if (ladder->survey.entries <= most_entries)
        add(ladder, TV_METHOD_GMRES, TV_PRECONDITIONER_LU, TVI_BRIEF, reason);
}

static const char INDEFINITE[] = "the matrix is symmetric or Hermitian, and not definite";
static const char FACTORS_MAY_BE_QUICK[] = "the matrix is small enough for its factors to be quick";

static tv_preconditioner simplest_preconditioner(const tvi_survey *survey)
{
    return survey->has_full_diagonal ? TV_PRECONDITIONER_JACOBI : TV_PRECONDITIONER_NONE;
}

static tv_preconditioner incomplete_or_simplest(const tvi_ladder *ladder)
{
    return is_available(ladder, TV_PRECONDITIONER_ILU) ? TV_PRECONDITIONER_ILU
                                                       : simplest_preconditioner(&ladder->survey);
}

static tv_method simplest_method(const tvi_survey *survey)
{
    return may_be_definite(survey) ? TV_METHOD_CG : TV_METHOD_GMRES;
}

/* Where lu comes next, there is little to lose by giving up soon. */
static tvi_effort first_effort(const tvi_ladder *ladder)
{
    const bool has_lu = is_available(ladder, TV_PRECONDITIONER_LU);
    return has_lu && ladder->survey.entries <= SMALL ? TVI_BRIEF : TVI_FAIR;
}

static void add_for_definite(tvi_ladder *ladder)
{
    const tvi_survey *survey = &ladder->survey;
    if (survey->entries <= TINY)
        add(ladder, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI, TVI_BRIEF,
            "the matrix is small, symmetric or Hermitian, and has a diagonal of one sign");
    else if (survey->has_mixed_units)
        add(ladder, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI, TVI_FAIR,
            "the matrix is symmetric or Hermitian, and has mixed units, to which Jacobi is blind");
    else if (survey->is_elliptic)
        add(ladder, TV_METHOD_CG, TV_PRECONDITIONER_AMG, first_effort(ladder),
            "the matrix is symmetric or Hermitian, and its rows sum to little, as in diffusion or "
            "elasticity");
    else
        add(ladder, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI, TVI_BRIEF,
            "the matrix is symmetric or Hermitian, and its row sums promise few iterations");
    add_quick_lu(ladder, SMALL, FACTORS_MAY_BE_QUICK);
    add(ladder, TV_METHOD_CG, TV_PRECONDITIONER_AMG, TVI_FAIR,
        "multigrid removes the smooth errors that slow Jacobi down");
    add_quick_lu(ladder, MODERATE, FACTORS_MAY_BE_QUICK);
    add(ladder, TV_METHOD_CG, incomplete_or_simplest(ladder), TVI_FAIR,
        "it suits any definite matrix");
    add(ladder, TV_METHOD_MINRES, TV_PRECONDITIONER_JACOBI, TVI_FAIR,
        "the matrix may be indefinite after all");
}

static void add_for_general(tvi_ladder *ladder)
{
    const tvi_survey *survey = &ladder->survey;
    const char *not_definite = "the matrix is small, and not symmetric or not definite";
    add_quick_lu(ladder, TINY, not_definite);
    if (survey->has_strong_diagonal && survey->is_hermitian)
        add(ladder, TV_METHOD_MINRES, TV_PRECONDITIONER_JACOBI, TVI_BRIEF,
            "the matrix is symmetric or Hermitian, and has a strong diagonal of both signs");
    if (survey->has_strong_diagonal && survey->has_one_sign) {
        if (!survey->is_elliptic)
            add(ladder, TV_METHOD_BICGSTAB, TV_PRECONDITIONER_JACOBI, TVI_BRIEF,
                "the matrix is not symmetric, and its diagonal and row sums promise few "
                "iterations");
        add(ladder, TV_METHOD_BICGSTAB, TV_PRECONDITIONER_AMG, first_effort(ladder),
            "the matrix is not symmetric, and has a strong diagonal, as in upwind convection");
    }
    add_quick_lu(ladder, SMALL, not_definite);
    add(ladder, TV_METHOD_BICGSTAB, incomplete_or_simplest(ladder), TVI_FAIR,
        "it takes any matrix, and is cheap to set up");
    add_quick_lu(ladder, MODERATE, FACTORS_MAY_BE_QUICK);
    if (survey->is_hermitian)
        add(ladder, TV_METHOD_MINRES, simplest_preconditioner(survey), TVI_FAIR, INDEFINITE);
    add(ladder, TV_METHOD_GMRES, incomplete_or_simplest(ladder), TVI_FAIR,
        "the residual of GMRES cannot grow");
}

static void add_pairs(tvi_ladder *ladder)
{
    const tvi_survey *survey = &ladder->survey;
    if (may_be_definite(survey))
        add_for_definite(ladder);
    else
        add_for_general(ladder);
    add(ladder, TV_METHOD_GMRES, TV_PRECONDITIONER_LU, TVI_FAIR,
        "a factorisation with pivoting takes any matrix");
    add(ladder, simplest_method(survey), simplest_preconditioner(survey), TVI_FAIR,
        "a stronger preconditioner may have done harm");
}

/* Where the preconditioner is settled, CG cannot be bettered while it works; but the caller's own
 * may not be Hermitian, and nor is an incomplete lu. */
static void add_methods(tvi_ladder *ladder)
{
    const tvi_survey *survey = &ladder->survey;
    const int kind = ladder->terms.preconditioner;
    const tv_preconditioner any = TV_PRECONDITIONER_NONE;
    if (kind == TV_PRECONDITIONER_LU) {
        add(ladder, TV_METHOD_GMRES, any, TVI_UNLIMITED, "GMRES refines what the factors give");
        return;
    }
    if (may_be_definite(survey))
        add(ladder, TV_METHOD_CG, any, kind >= 0 ? TVI_UNLIMITED : TVI_FAIR,
            "the matrix is symmetric or Hermitian, and may be definite");
    if (survey->is_hermitian && (is_definite_always(kind) || kind == TV_PRECONDITIONER_AUTO))
        add(ladder, TV_METHOD_MINRES, any, TVI_FAIR, INDEFINITE);
    if (survey->entries <= TINY)
        add(ladder, TV_METHOD_GMRES, any, TVI_FAIR, "GMRES takes any matrix");
    add(ladder, TV_METHOD_BICGSTAB, any, TVI_FAIR,
        "BiCGStab takes any matrix, and needs no restarts");
    add(ladder, TV_METHOD_GMRES, any, TVI_FAIR, "GMRES takes any matrix");
}

/* The first few rungs are tried in the complement of the constants, before all are as they were. */
static void begin_with_constants(tvi_ladder *ladder)
{
    const int count = (int)tvk_min(ladder->count, 3);
    memmove(ladder->rungs + count, ladder->rungs, (size_t)ladder->count * sizeof *ladder->rungs);
    ladder->count += count;
    for (int k = 0; k < count; ++k)
        ladder->rungs[k].uses_constants = true;
}

tvi_ladder tvi_ladder_for(tvi_terms terms, tvi_survey survey)
{
    tvi_ladder ladder = {.terms = terms, .survey = survey};
    if (terms.has_fixed_steps) {
        add(&ladder, simplest_method(&survey), simplest_preconditioner(&survey), TVI_UNLIMITED,
            "there is no tolerance to reach, so the simplest steps will do");
        return ladder;
    }
    if (terms.method != TV_METHOD_AUTO &&
        (terms.preconditioner != TV_PRECONDITIONER_AUTO || !survey.is_stored)) {
        add(&ladder, terms.method, TV_PRECONDITIONER_NONE, TVI_UNLIMITED,
            "nothing is left to choose");
        return ladder;
    }
    if (terms.preconditioner != TV_PRECONDITIONER_AUTO || !survey.is_stored)
        add_methods(&ladder);
    else
        add_pairs(&ladder);
    if (survey.is_hermitian && survey.has_zero_row_sums && !terms.has_null_space)
        begin_with_constants(&ladder);
    return ladder;
}

static bool is_quick_lu(tvi_rung rung)
{
    return rung.preconditioner == TV_PRECONDITIONER_LU && rung.effort == TVI_BRIEF;
}

bool tvi_is_cheap_lu(const tvi_ladder *ladder, tvi_rung rung)
{
    return is_quick_lu(rung) && ladder->survey.entries <= SMALL;
}

double tvi_quick_flops(const tvi_ladder *ladder, tvi_rung rung)
{
    return is_quick_lu(rung) ? QUICK_FLOPS + QUICK_FLOPS_PER_ENTRY * (double)ladder->survey.entries
                             : 0;
}

/* A brief effort allows about 250 iterations for eight digits. A fair one grows with the cube root
 * of the entries, since the rungs below get dearer faster: for a million it allows about 1,000.
 * Multigrid, whose iterations are dear, gets less. Some are always left for other rungs. */
tvi_patience tvi_patience_for(const tvi_ladder *ladder, tvi_rung rung, int64_t iterations_left)
{
    enum { BRIEF_PACE = 8, LEAST_FAIR_PACE = 16, PACES_OF_GRACE = 4, FEW_ITERATIONS = 50 };
    if (rung.effort == TVI_UNLIMITED)
        return (tvi_patience){0};
    const int64_t root = INT64_C(1) << (tvi_bits_below(ladder->survey.entries) + 1) / 3;
    int64_t pace = rung.effort == TVI_BRIEF ? BRIEF_PACE : tvk_max(root / 4, LEAST_FAIR_PACE);
    if (rung.preconditioner == TV_PRECONDITIONER_AMG)
        pace = pace * 3 / 8;
    return (tvi_patience){.grace = PACES_OF_GRACE * pace,
                          .pace = pace,
                          .most = tvk_max(iterations_left / 2, FEW_ITERATIONS)};
}
