/* OpenBLAS's forms of the column operations. OpenBLAS runs some routines on one thread only, so
 * each is also called by every OpenMP thread on a share of the rows. */
#include <cblas.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "tools/bench/groups/columns.h"

typedef struct form {
    column_job *job;
    column_operands o;
    bool substitutes; /* the root of a dot for nrm2, or axpy for axpby */
} form;

static double do_column(const form *f, int rows, const double *x, double *y)
{
    switch (f->job->operation) {
    case DOT:
        return cblas_ddot(rows, x, 1, y, 1);
    case NRM2:
        return f->substitutes ? sqrt(cblas_ddot(rows, x, 1, x, 1)) : cblas_dnrm2(rows, x, 1);
    case ASUM:
        return cblas_dasum(rows, x, 1);
    case AMAX:
        return fabs(x[cblas_idamax(rows, x, 1)]);
    default:
        if (f->substitutes)
            cblas_daxpy(rows, AXPBY_ALPHA, x, 1, y, 1);
        else
            cblas_daxpby(rows, AXPBY_ALPHA, x, 1, AXPBY_BETA, y, 1);
        return 0;
    }
}

static void do_rows(const form *f, int64_t first, int64_t end, double *results)
{
    for (int64_t j = 0; j < f->o.columns; ++j) {
        const int64_t start = first + j * f->o.pitch;
        results[j] = do_column(f, (int)(end - first), f->o.x + start, f->o.y + start);
    }
}

static void on_whole_columns(void *state)
{
    const form *f = state;
    do_rows(f, 0, f->o.rows, f->job->results);
}

static double merge(column_operation operation, double a, double b)
{
    if (operation == NRM2)
        return hypot(a, b);
    return operation == AMAX ? fmax(a, b) : a + b;
}

static void on_threads(void *state)
{
    const form *f = state;
    double *results = f->job->results;
    for (int j = 0; j < f->o.columns; ++j)
        results[j] = 0;
#pragma omp parallel
    {
        const int64_t thread = omp_get_thread_num(), threads = omp_get_num_threads();
        double partials[MAX_COLUMNS] = {0};
        do_rows(f, f->o.rows * thread / threads, f->o.rows * (thread + 1) / threads, partials);
#pragma omp critical
        for (int j = 0; j < f->o.columns; ++j)
            results[j] = merge(f->job->operation, results[j], partials[j]);
    }
}

static void axpy_over_the_block(void *state)
{
    const form *f = state;
    cblas_daxpy(f->o.pitch * f->o.columns, AXPBY_ALPHA, f->o.x, 1, f->o.y, 1);
}

static peer_form form_of(column_job *job, bool substitutes, void (*call)(void *state))
{
    form *f = bench_allocate(1, sizeof *f);
    *f = (form){job, column_operands_of(job), substitutes};
    return (peer_form){call, f, free};
}

void add_openblas_column_forms(peer_forms *forms, column_job *job)
{
    const char *routine = column_routine_name(job->operation);
    forms_add(forms, form_of(job, false, on_whole_columns), "OpenBLAS %s", routine);
    forms_add(forms, form_of(job, false, on_threads), "OpenBLAS %s on each thread's rows", routine);
    if (job->operation == NRM2) {
        forms_add(forms, form_of(job, true, on_whole_columns), "OpenBLAS dot");
        forms_add(forms, form_of(job, true, on_threads), "OpenBLAS dot on each thread's rows");
    } else if (job->operation == AXPBY) {
        forms_add(forms, form_of(job, true, axpy_over_the_block), "OpenBLAS axpy");
        forms_add(forms, form_of(job, true, on_threads), "OpenBLAS axpy on each thread's rows");
    }
}
