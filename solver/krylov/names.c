/* The names of methods, preconditioners and outcomes. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "solver/krylov/solver.h"

static const char *const method_names[] = {[TV_METHOD_CG] = "cg",
                                           [TV_METHOD_BICGSTAB] = "bicgstab",
                                           [TV_METHOD_GMRES] = "gmres",
                                           [TV_METHOD_BLOCK_CG] = "block-cg"};
static const char *const preconditioner_names[] = {[TV_PRECONDITIONER_NONE] = "none",
                                                   [TV_PRECONDITIONER_JACOBI] = "jacobi",
                                                   [TV_PRECONDITIONER_CHEBYSHEV] = "chebyshev"};
static const char *const outcome_names[] = {[TV_OUTCOME_CONVERGED] = "converged",
                                            [TV_OUTCOME_MAX_ITERATIONS] = "max-iterations",
                                            [TV_OUTCOME_STAGNATED] = "stagnated",
                                            [TV_OUTCOME_BREAKDOWN] = "breakdown",
                                            [TV_OUTCOME_NOT_FINITE] = "not-finite"};

static const char *name_of(int number, const char *const *names, int count)
{
    return number >= 0 && number < count ? names[number] : "unknown";
}

const char *tv_method_name(tv_method method)
{
    return name_of((int)method, method_names, TVI_COUNT_OF(method_names));
}

const char *tv_preconditioner_name(tv_preconditioner preconditioner)
{
    return name_of((int)preconditioner, preconditioner_names, TVI_COUNT_OF(preconditioner_names));
}

const char *tv_outcome_name(tv_outcome outcome)
{
    return name_of((int)outcome, outcome_names, TVI_COUNT_OF(outcome_names));
}

static tv_status find_name(const char *what, const char *name, const char *const *names, int count,
                           int *number)
{
    char choices[128] = "";
    for (int k = 0; k < count; ++k) {
        if (strcasecmp(name, names[k]) == 0) {
            *number = k;
            return TV_OK;
        }
        const size_t used = strlen(choices);
        (void)snprintf(choices + used, sizeof choices - used, "%s%s", k ? ", " : "", names[k]);
    }
    return TVI_REFUSE("there is no %s \"%s\"; the choices are: %s", what, name, choices);
}

tv_status tv_method_from_name(const char *name, tv_method *method)
{
    TVI_REQUIRE(name);
    TVI_REQUIRE(method);
    int number = 0;
    TVI_TRY(find_name("method", name, method_names, TVI_COUNT_OF(method_names), &number));
    *method = (tv_method)number;
    return TV_OK;
}

tv_status tv_preconditioner_from_name(const char *name, tv_preconditioner *preconditioner)
{
    TVI_REQUIRE(name);
    TVI_REQUIRE(preconditioner);
    int number = 0;
    TVI_TRY(find_name("preconditioner", name, preconditioner_names,
                      TVI_COUNT_OF(preconditioner_names), &number));
    *preconditioner = (tv_preconditioner)number;
    return TV_OK;
}
