/* What the automatic choice has tried, and why. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tools/solve/solve.h"

static bool has_run(const tv_attempt *attempt)
{
    return attempt->status == TV_OK || attempt->status == TV_ERROR_CONVERGENCE;
}

static tv_attempt attempt_at(const tv_solver *solver, int number)
{
    tv_attempt attempt = {0};
    (void)tv_solver_attempt(solver, number, &attempt);
    return attempt;
}

tv_attempt deciding_attempt(const tv_solver *solver, const options *chosen)
{
    for (int k = tv_solver_attempts(solver) - 1; k >= 0; --k) {
        const tv_attempt attempt = attempt_at(solver, k);
        if (has_run(&attempt))
            return attempt;
    }
    return (tv_attempt){.method = chosen->method, .preconditioner = chosen->preconditioner};
}

void print_attempts(const tv_solver *solver)
{
    const int count = tv_solver_attempts(solver);
    for (int k = 0; k < count; ++k) {
        const tv_attempt a = attempt_at(solver, k);
        if (count == 1 && strcmp(a.ending, "converged") == 0) {
            printf("chosen      because %s\n", a.reason);
            return;
        }
        printf("attempt %-3d %s with %s, because %s\n", k + 1, tv_method_name(a.method),
               tv_preconditioner_name(a.preconditioner), a.reason);
        if (has_run(&a))
            printf("            it %s, and left %.1e after %" PRId64 " iteration%s\n", a.ending,
                   a.residual, a.iterations, plural(a.iterations));
        else
            printf("            it was passed over: %s\n", a.ending);
    }
}

/* The library's messages have no control characters. */
static void print_text(const char *key, const char *text)
{
    printf("\"%s\": \"", key);
    for (; *text != '\0'; ++text)
        printf("%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
    printf("\", ");
}

/* No key is also one of the outer object's, so that a script can find those by their text. */
void print_attempts_as_json(const tv_solver *solver)
{
    printf(", \"attempts\": [");
    for (int k = 0; k < tv_solver_attempts(solver); ++k) {
        const tv_attempt a = attempt_at(solver, k);
        printf("%s{", k > 0 ? ", " : "");
        print_text("method_tried", tv_method_name(a.method));
        print_text("preconditioner_tried", tv_preconditioner_name(a.preconditioner));
        print_text("reason", a.reason);
        print_text("ending", a.ending);
        printf("\"iterations_taken\": %" PRId64 ", \"residual_left\": ", a.iterations);
        if (isfinite(a.residual))
            printf("%.17g}", a.residual);
        else
            printf("null}");
    }
    printf("]");
}
