/* Watching a solve: a line of progress on a terminal, and the history of the residuals. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/solve/solve.h"

static const double progress_interval = 0.1;

/* One column's residuals, by iteration. */
typedef struct trace {
    int64_t length, capacity;
    double *residuals;
} trace;

void show_progress(const watch *w, const char *text)
{
    if (w->shows_progress)
        (void)fprintf(stderr, "\r%s\033[K", text);
}

tv_status keep_history(watch *w, int64_t columns)
{
    w->traces = calloc(columns, sizeof(trace));
    if (!w->traces)
        return tv_fail(TV_ERROR_MEMORY, "no host memory for the history");
    w->columns = columns;
    return TV_OK;
}

static bool extend(trace *t, double residual)
{
    if (t->length == t->capacity) {
        const int64_t capacity = 2 * t->capacity + 256;
        double *residuals = realloc(t->residuals, capacity * sizeof *residuals);
        if (!residuals)
            return false;
        *t = (trace){t->length, capacity, residuals};
    }
    t->residuals[t->length++] = residual;
    return true;
}

void watch_residual(void *data, int64_t column, int64_t iteration, double residual)
{
    watch *w = data;
    if (w->traces && !extend(&w->traces[column], residual))
        w->out_of_memory = true;
    if (!w->shows_progress || omp_get_wtime() - w->last_shown < progress_interval)
        return;
    char text[80];
    (void)snprintf(text, sizeof text, "iteration %" PRId64 ", residual %.2e", iteration, residual);
    show_progress(w, text);
    w->last_shown = omp_get_wtime();
}

tv_status write_history(const watch *w, const char *path)
{
    if (w->out_of_memory)
        return tv_fail(TV_ERROR_MEMORY, "no host memory for the history in %s", path);
    tv_output *output = NULL;
    TRY(tv_output_open(&output, path));
    int64_t longest = 0;
    tv_output_print(output, "iteration");
    for (int64_t j = 0; j < w->columns; ++j) {
        tv_output_print(output, w->columns == 1 ? ",residual" : ",residual_%" PRId64, j + 1);
        if (w->traces[j].length > longest)
            longest = w->traces[j].length;
    }
    for (int64_t iteration = 0; iteration < longest; ++iteration) {
        tv_output_print(output, "\n%" PRId64, iteration);
        for (const trace *t = w->traces; t < w->traces + w->columns; ++t)
            if (iteration < t->length)
                tv_output_print(output, ",%.17g", t->residuals[iteration]);
            else
                tv_output_print(output, ",");
    }
    tv_output_print(output, "\n");
    const tv_status status = tv_output_commit(output);
    tv_output_free(output);
    return status;
}

void free_watch(watch *w)
{
    for (int64_t j = 0; j < w->columns; ++j)
        free(w->traces[j].residuals);
    free(w->traces);
}
