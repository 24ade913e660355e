/* The summary, for people or as JSON. */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "tools/solve/solve.h"

const char *last_cause(void)
{
    const char *message = tv_last_error();
    const char *rest = message + strspn(message, "abcdefghijklmnopqrstuvwxyz_");
    return strncmp(message, "tv_", 3) == 0 && strncmp(rest, ": ", 2) == 0 ? rest + 2 : message;
}

tv_status name_the_options(void)
{
    static const struct {
        const char *remedy, *option;
    } remedies[] = {{"GMRES", "--method"},
                    {"another method", "--method"},
                    {"more iterations", "--max-iterations"},
                    {"longer restart", "--restart"},
                    {"another preconditioner", "--preconditioner"},
                    {"raise the tolerance", "--tolerance"},
                    {"its null space", "--null-space"},
                    {"double precision", "--precision"}};
    const char *separator = "; see ";
    for (size_t k = 0; k < sizeof remedies / sizeof *remedies; ++k) {
        if (!strstr(tv_last_error(), remedies[k].remedy))
            continue;
        (void)tv_fail(TV_ERROR_CONVERGENCE, "%s%s%s", tv_last_error(), separator,
                      remedies[k].option);
        separator = ", ";
    }
    return TV_ERROR_CONVERGENCE;
}

static void print_json(const report *r, const options *chosen, const problem *p)
{
    const tv_attempt last = deciding_attempt(r->solver, chosen);
    char residual[32] = "null";
    if (isfinite(r->worst.residual))
        (void)snprintf(residual, sizeof residual, "%.17g", r->worst.residual);
    printf("{\"backend\": \"%s\", \"ranks\": %d, \"rows\": %" PRId64 ", \"nonzeros\": %" PRId64
           ", \"method\": \"%s\", \"converged\": %s, \"outcome\": \"%s\", \"iterations\": %" PRId64
           ", \"residual\": %s, \"setup_seconds\": %.6f, \"solve_seconds\": %.6f",
           tv_backend_name(tv_context_backend(tv_matrix_context(p->a))),
           tv_comm_size(tv_layout_comm(p->layout)), tv_layout_global_rows(p->layout),
           tv_matrix_nonzeros(p->a), tv_method_name(last.method),
           r->worst.outcome == TV_OUTCOME_CONVERGED ? "true" : "false",
           tv_outcome_name(r->worst.outcome), r->worst.iterations, residual, r->setup_seconds,
           r->solve_seconds);
    if (r->transport != TV_TRANSPORT_NONE)
        printf(", \"transport\": \"%s\"", tv_transport_name(r->transport));
    if (isfinite(r->inconsistency))
        printf(", \"inconsistency\": %.17g", r->inconsistency);
    printf(", \"preconditioner\": \"%s\"", tv_preconditioner_name(last.preconditioner));
    print_attempts_as_json(r->solver);
    if (chosen->verbose)
        print_multigrid_as_json(tv_solver_precond(r->solver));
    printf("}\n");
}

static void print_hardware(const problem *p)
{
    const tv_context *context = tv_matrix_context(p->a);
    const tv_backend backend = tv_context_backend(context);
    const int size = tv_comm_size(tv_layout_comm(p->layout)), threads = omp_get_max_threads();
    tv_device_info device;
    printf("back end    %s, %d rank%s", tv_backend_name(backend), size, plural(size));
    if (backend == TV_BACKEND_HOST)
        printf(" of %d thread%s", threads, plural(threads));
    else if (tv_device_describe(backend, tv_context_device(context), &device) == TV_OK)
        printf(" on %s", device.name);
    printf("\n");
}

static void print_result(tv_result worst, const options *chosen)
{
    const bool has_no_tolerance = chosen->tolerance == 0 && chosen->absolute_tolerance == 0;
    const int64_t count = worst.iterations;
    printf("result      ");
    if (worst.outcome == TV_OUTCOME_CONVERGED)
        printf("converged in %" PRId64 " iteration%s\n", count, plural(count));
    else if (worst.outcome == TV_OUTCOME_MAX_ITERATIONS && has_no_tolerance)
        printf("ran the %" PRId64 " iteration%s asked for, with no tolerance\n", count,
               plural(count));
    else
        printf("not converged (%s) after %" PRId64 " iteration%s\n", tv_outcome_name(worst.outcome),
               count, plural(count));
}

static void print_summary(const report *r, const options *chosen, const problem *p)
{
    const int64_t rows = tv_layout_global_rows(p->layout), nonzeros = tv_matrix_nonzeros(p->a);
    const int64_t columns = tv_multivec_columns(p->b);
    printf("system      %" PRId64 " row%s, %" PRId64 " nonzero%s, %" PRId64
           " right-hand side%s, %s\n",
           rows, plural(rows), nonzeros, plural(nonzeros), columns, plural(columns),
           tv_type_name(tv_matrix_type(p->a)));
    print_hardware(p);
    if (r->transport != TV_TRANSPORT_NONE)
        printf("transport   %s\n", tv_transport_name(r->transport));
    const tv_attempt last = deciding_attempt(r->solver, chosen);
    printf("method      %s, preconditioner %s\n", tv_method_name(last.method),
           tv_preconditioner_name(last.preconditioner));
    print_attempts(r->solver);
    print_result(r->worst, chosen);
    printf("residual    %.3e\n", r->worst.residual);
    if (isfinite(r->inconsistency))
        printf("null space  %.3e of b is outside the range, and was left out\n", r->inconsistency);
    printf("time        %.3g s to set up, %.3g s to solve\n", r->setup_seconds, r->solve_seconds);
    if (chosen->verbose)
        print_multigrid(tv_solver_precond(r->solver), tv_comm_size(tv_layout_comm(p->layout)));
}

void print_report(const report *r, const options *chosen, const problem *p)
{
    (chosen->json ? print_json : print_summary)(r, chosen, p);
}
