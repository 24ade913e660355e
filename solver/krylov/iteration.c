#include "solver/krylov/iteration.h"

#include "cuda/transfer/transfer.h"

/* In a graph whose iterations cost nothing once their columns have stopped. Even, so that the
 * direction of the passes comes round. */
enum { GRAPH_ITERATIONS = 10 };
_Static_assert(TVK_HISTORY % GRAPH_ITERATIONS == 0, "whole replays fill the history");

static int64_t column_count(const tvi_iteration *it)
{
    return it->solver->shape.columns;
}

static bool is_alone(const tvi_iteration *it)
{
    return tv_comm_size(it->solver->run.comm) == 1;
}

int64_t tvi_sum_bytes(const tv_solver *solver)
{
    return solver->shape.reproducible ? sizeof(tvk_binned) : sizeof(double);
}

tv_status tvi_iteration_create(tvi_iteration *it, tv_solver *solver, tvi_iteration_form form)
{
    *it = (tvi_iteration){.solver = solver, .form = form};
    it->column_bytes = (int64_t)form.column_bytes + form.most_sums * tvi_sum_bytes(solver);
    const int64_t bytes = column_count(it) * it->column_bytes;
    TVI_TRY(tvi_storage_create_pinned(&it->host_copy, solver->run.context, bytes));
    return tvi_storage_create(&it->scalars, solver->run.context, bytes, NULL);
}

void tvi_iteration_free(tvi_iteration *it)
{
    tv_graph_free(it->graph);
    tvi_merger_free(&it->merger);
    tvi_storage_free(it->scalars);
    tvi_storage_free(it->host_copy);
}

void *tvi_column_copy(const tvi_iteration *it, int64_t column)
{
    return (char *)it->host_copy->data + column * it->column_bytes;
}

static tvk_transfer_task transfer_of(const tvi_iteration *it, tvk_direction direction)
{
    return tvi_bytes_transfer(direction, column_count(it) * it->column_bytes, it->host_copy->data,
                              it->scalars->data);
}

void tvi_upload_columns(tvi_iteration *it)
{
    const tvk_transfer_task upload = transfer_of(it, TVK_TO_DEVICE);
    TVI_THEN(it->solver->run.status, tvi_transfer_start(it->solver->run.context->queue, &upload));
}

tv_status tvi_begin_run(tvi_iteration *it, const tv_multivec *x, tvk_column_state state)
{
    tv_solver *solver = it->solver;
    if (!it->has_merger)
        TVI_TRY(tvi_merger_reserve(&it->merger, solver->run.comm, solver->run.context,
                                   solver->run.status,
                                   column_count(it) * it->form.most_sums * tvi_sum_bytes(solver)));
    it->has_merger = true;
    const bool is_weighted = solver->run_kind == TVI_WEIGHTED_RUN;
    it->folds_m = solver->shape.by_scaling && (solver->method->needs_hermitian || !is_weighted);
    it->operands[TVK_SCALING] = it->folds_m ? tvi_run_precond(solver)->scaling : NULL;
    it->backward = false;
    for (int64_t j = 0; j < x->columns; ++j) {
        const tvi_progress *progress = &solver->progress[j];
        tvk_column_head *head = memset(tvi_column_copy(it, j), 0, (size_t)it->column_bytes);
        head->state = progress->active ? (int32_t)state : TVK_STOPPED;
        head->x = tvi_column_range(x, j, 1).v_;
        head->unit = progress->unit;
        head->goal = progress->goal;
        head->epsilon = tvk_epsilon(x->type);
        head->largest = tvk_largest(x->type);
        head->iterations = progress->result.iterations;
        head->last_iteration = progress->last_iteration;
    }
    return TV_OK;
}

/* Each pass starts at the end where the last one stopped, whose rows are still in the cache. */
static bool next_direction(tvi_iteration *it)
{
    it->backward = !it->backward;
    return it->backward;
}

tvk_pass_task tvi_next_pass(tvi_iteration *it, tvk_pass pass)
{
    const tv_multivec *r = it->solver->r;
    tvk_pass_task task = {.pass = pass,
                          .type = r->type,
                          .rows = r->rows,
                          .columns = r->columns,
                          .scalars = tvi_storage_data(it->scalars),
                          .column_bytes = it->column_bytes,
                          .sums_offset = (int64_t)it->form.column_bytes,
                          .sum_count = tvk_pass_sums(pass, r->type),
                          .delivery = TVK_STORE_SUMS,
                          .binned = it->solver->shape.reproducible,
                          .backward = next_direction(it)};
    for (int k = 0; k < TVK_PASS_OPERANDS; ++k)
        if (it->operands[k])
            task.operands[k] = tvi_columns(it->operands[k]);
    task.operands[TVK_SCALING].pitch = 0;
    return task;
}

void tvi_queue_pass(tvi_iteration *it, const tvk_pass_task *task)
{
    const tv_context *context = it->solver->run.context;
    TVI_THEN(it->solver->run.status, context->backend->krylov->pass(context->queue->handle, task));
}

void tvi_queue_step(tvi_iteration *it, const tvk_pass_task *task)
{
    const tv_context *context = it->solver->run.context;
    TVI_THEN(it->solver->run.status, context->backend->krylov->step(context->queue->handle, task));
}

/* Merges `count` sums at that offset in each column's scalars. */
static void merge_over_ranks(tvi_iteration *it, int64_t offset, int64_t count)
{
    tvi_run *run = &it->solver->run;
    const tvk_summands sums = {.reduction = TVK_DOT,
                               .binned = it->solver->shape.reproducible,
                               .data = (char *)tvi_storage_data(it->scalars) + offset,
                               .count = count,
                               .runs = column_count(it),
                               .stride_bytes = it->column_bytes};
    run->status = tvi_merge_on_device(&it->merger, run->status, 1, &sums);
}

void tvi_merge_and_step(tvi_iteration *it, const tvk_pass_task *task)
{
    merge_over_ranks(it, task->sums_offset, task->sum_count);
    tvi_queue_step(it, task);
}

void tvi_complete_pass(tvi_iteration *it, tvk_pass_task task)
{
    if (task.sum_count > 0 && is_alone(it))
        task.delivery = TVK_TAKE_STEP;
    tvi_queue_pass(it, &task);
    if (task.sum_count > 0 && !is_alone(it))
        tvi_merge_and_step(it, &task);
}

bool tvi_queue_at_once(tvi_iteration *it, tvk_pass pass, int product_count,
                       const tvi_pair *products, int iterations)
{
    tv_solver *solver = it->solver;
    const tv_context *context = solver->run.context;
    const tvk_krylov_ops *ops = context->backend->krylov;
    if (!ops->iterate || column_count(it) > 1)
        return false;
    tvk_sparse_task tasks[2];
    for (int k = 0; k < product_count; ++k) {
        tasks[k] = (tvk_sparse_task){
            .columns = 1, .x = tvi_columns(products[k].x), .y = tvi_columns(products[k].y)};
        if (!solver->a.ops->as_one_launch(&solver->a, &tasks[k]))
            return false;
    }
    const tvk_pass_task task = tvi_next_pass(it, pass);
    bool is_queued = false;
    solver->run.status = ops->iterate(context->queue->handle, tasks, &task, iterations, &is_queued);
    return is_queued;
}

static tvk_sparse_task product_for_running(tvi_iteration *it, tvk_product kind)
{
    const tvk_column_head *heads = tvi_storage_data(it->scalars);
    return (tvk_sparse_task){.kind = kind,
                             .alpha.constant = tvk_scalar_one(it->solver->a.type),
                             .dot = {.idle = &heads->state, .stride_bytes = it->column_bytes},
                             .backward = next_direction(it)};
}

void tvi_multiply_running(tvi_iteration *it, const tv_multivec *x, tv_multivec *y)
{
    const tvi_linop *a = &it->solver->a;
    if (a->ops->multiply)
        a->ops->multiply(a, &it->solver->run, product_for_running(it, TVK_PRODUCT), x, y);
    else
        tvi_apply(a, &it->solver->run, x, y);
}

void tvi_multiply_with_dot(tvi_iteration *it, const tv_multivec *x, tv_multivec *y, size_t offset)
{
    const tvi_linop *a = &it->solver->a;
    tvk_sparse_task task = product_for_running(it, TVK_PRODUCT_WITH_DOT);
    task.dot.sums = (double *)((char *)it->scalars->data + offset);
    a->ops->multiply(a, &it->solver->run, task, x, y);
    merge_over_ranks(it, (int64_t)offset, 1);
}

const tv_multivec *tvi_multiply_right(tvi_iteration *it, const tv_multivec *x, tv_multivec *z,
                                      tv_multivec *y)
{
    if (!it->folds_m)
        return tvi_multiply_preconditioned(it->solver, x, z, y);
    const tv_multivec *input = it->operands[TVK_SCALING] ? z : x;
    tvi_multiply_running(it, input, y);
    return input;
}

/* The passes, and a sparse product, leave alone the columns that have stopped. Other operators,
 * block products and the messages between ranks go on working for them. */
static bool idles_for_free(const tvi_iteration *it)
{
    const tv_solver *solver = it->solver;
    return it->folds_m && solver->a.ops->multiply && !solver->method->couples_columns &&
           is_alone(it);
}

static int batch_length(const tvi_iteration *it)
{
    return idles_for_free(it) ? GRAPH_ITERATIONS : 1;
}

/* A batch is the same whether it is replayed or launched plainly, so its sums are too. */
static tv_status queue_batch(void *iteration)
{
    tvi_iteration *it = iteration;
    it->backward = false;
    for (int k = 0; k < batch_length(it); ++k)
        it->form.iterate(it->solver->work);
    return it->solver->run.status;
}

static tvi_graph_key key_of_run(const tv_solver *solver)
{
    const bool is_weighted = solver->run_kind == TVI_WEIGHTED_RUN;
    return (tvi_graph_key){.queue_serial = solver->run.context->queue->serial,
                           .epoch = solver->epoch,
                           .weights_version = is_weighted ? solver->a.version : -1};
}

/* Collective. */
static tv_status renew_graph(tvi_iteration *it)
{
    tvi_run *run = &it->solver->run;
    if (!it->solver->shape.recordable || !tvi_merger_is_queued(&it->merger))
        return TV_OK;
    const tvi_graph_key key = key_of_run(it->solver);
    int64_t is_stale = !it->has_tried_to_record || key.queue_serial != it->key.queue_serial ||
                       key.epoch != it->key.epoch || key.weights_version != it->key.weights_version;
    TVI_TRY(tvi_comm_max(run->comm, run->status, 1, &is_stale));
    if (!is_stale)
        return TV_OK;
    tv_graph_free(it->graph);
    it->graph = NULL;
    it->key = key;
    const tv_status status = tvi_merger_record(&it->merger, TV_OK, &it->graph, queue_batch, it);
    it->has_tried_to_record = status == TV_OK || status == TV_ERROR_RECORDING;
    run->status = it->has_tried_to_record ? TV_OK : status;
    return run->status;
}

/* The most that any column may still need, by the host's copy. */
static int64_t iterations_left(const tvi_iteration *it)
{
    int64_t most = 0;
    for (int64_t j = 0; j < column_count(it); ++j) {
        const tvk_column_head *head = tvi_column_copy(it, j);
        if (tvk_is_active(head))
            most = tvk_max(most, head->last_iteration - head->iterations);
    }
    return most;
}

/* Within 0.09 of the binary logarithm, and unlike that the same in every C library. */
static double rough_log(double value)
{
    int exponent = 0;
    const double fraction = frexp(value, &exponent);
    return exponent + 2 * (fraction - 1);
}

/* Half of what the slowest column needs at its rate so far, but no more than double the run. */
static int64_t iterations_to_risk(const tvi_iteration *it, int64_t done)
{
    double needed = 0;
    for (int64_t j = 0; j < column_count(it) && done > 0; ++j) {
        const tvi_progress *column = &it->solver->progress[j];
        if (!tvk_is_active(tvi_column_copy(it, j)))
            continue;
        const double rate = fmax(rough_log(column->r_norm / column->estimate), 0) / (double)done;
        needed = fmax(needed, rough_log(column->estimate / column->goal) / rate);
    }
    return (int64_t)fmax(1, fmin(needed / 2, (double)done));
}

/* How many iterations to queue before the next look, after `done` in this run. Even those that do
 * nothing cost their launches, so the first looks of a solve come sooner. */
static int64_t burst_length(const tvi_iteration *it, int64_t done)
{
    const tv_solver *solver = it->solver;
    if (!solver->shape.recordable)
        return 1;
    if (tvi_has_no_tolerance(solver))
        return TVK_HISTORY;
    if (!idles_for_free(it))
        return iterations_to_risk(it, done);
    int64_t in_solve = 0;
    for (int64_t j = 0; j < column_count(it); ++j)
        in_solve = tvk_max(in_solve, solver->progress[j].result.iterations);
    return in_solve + GRAPH_ITERATIONS;
}

/* A rank that has failed still owes the others its messages. */
static void queue_iterations(tvi_iteration *it, int64_t count)
{
    tvi_run *run = &it->solver->run;
    for (int64_t queued = 0; queued < count; queued += batch_length(it)) {
        if (it->graph && run->status == TV_OK)
            run->status = tv_graph_replay(it->graph);
        if (!it->graph || run->status != TV_OK)
            (void)queue_batch(it);
    }
}

/* Counts the iterations that are new in a column's copy. Whether the solver wants it to go on. */
static bool report_column(tv_solver *solver, int64_t j, const tvk_column_head *head)
{
    static const tv_outcome outcomes[] = {[TVK_BROKEN_DOWN] = TV_OUTCOME_BREAKDOWN,
                                          [TVK_STAGNATED] = TV_OUTCOME_STAGNATED,
                                          [TVK_NOT_FINITE] = TV_OUTCOME_NOT_FINITE};
    tvi_progress *progress = &solver->progress[j];
    tv_result *result = &progress->result;
    while (result->iterations < head->iterations && result->outcome != TV_OUTCOME_DIVERGED)
        (void)tvi_count_iteration(solver, j,
                                  head->history[tvk_history_slot(result->iterations + 1)]);
    if (result->outcome == TV_OUTCOME_DIVERGED)
        return false;
    progress->indefinite = progress->indefinite || head->indefinite;
    progress->singular = progress->singular || head->singular;
    if (head->state > TVK_STOPPED)
        result->outcome = outcomes[head->state];
    return head->iterations < progress->last_iteration;
}

/* Gives the device what the solver has decided since the last look. */
static void steer_columns(tvi_iteration *it)
{
    tv_solver *solver = it->solver;
    bool has_changed = false;
    for (int64_t j = 0; j < column_count(it); ++j) {
        tvk_column_head *head = tvi_column_copy(it, j);
        const tvi_progress *progress = &solver->progress[j];
        if (!progress->active)
            continue;
        const bool is_wanted = report_column(solver, j, head);
        /* Across ranks, a request to stop counts only once a reduction has passed it on. */
        const bool is_stopped = is_alone(it) ? solver->run.asks_to_stop : solver->run.stopped;
        if (!tvk_is_active(head))
            continue;
        if (!is_wanted || is_stopped)
            head->state = TVK_STOPPED;
        has_changed |= !tvk_is_active(head) || progress->last_iteration < head->last_iteration;
        head->last_iteration = tvk_min(head->last_iteration, progress->last_iteration);
    }
    if (has_changed)
        tvi_upload_columns(it);
}

/* The one place in a run where the host waits. Collective. */
static tv_status look(tvi_iteration *it)
{
    tvi_run *run = &it->solver->run;
    const tvk_transfer_task download = transfer_of(it, TVK_TO_HOST);
    TVI_TRY(tvi_merger_wait(&it->merger, run->status));
    TVI_THEN(run->status, tvi_transfer(run->context->queue, &download));
    TVI_TRY(tvi_merge(run, (tvi_partials){0}));
    steer_columns(it);
    return TV_OK;
}

static bool has_queued_at_once(tvi_iteration *it, int64_t left)
{
    if (!it->form.iterate_at_once || !idles_for_free(it) || it->solver->run.status != TV_OK)
        return false;
    return it->form.iterate_at_once(it->solver->work, (int)left);
}

tv_status tvi_finish_run(tvi_iteration *it)
{
    bool has_graph = false;
    int64_t done = 0;
    for (int64_t left = iterations_left(it); left > 0; left = iterations_left(it)) {
        left = tvk_min(left, TVK_HISTORY);
        if (!has_queued_at_once(it, left)) {
            if (!has_graph)
                TVI_TRY(renew_graph(it));
            has_graph = true;
            const int64_t burst = tvk_min(left, burst_length(it, done));
            queue_iterations(it, burst);
            done += burst;
        }
        TVI_TRY(look(it));
    }
    return TV_OK;
}

tv_status tvi_finish_and_correct(tvi_iteration *it, void (*correct)(void *work, tv_multivec *x),
                                 tv_multivec *x)
{
    const tv_status status = tvi_finish_run(it);
    if (status == TV_ERROR_CONVERGENCE)
        it->solver->run.status = TV_OK;
    else
        TVI_TRY(status);
    correct(it->solver->work, x);
    return status;
}
