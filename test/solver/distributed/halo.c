/* Halo exchanges. */
#include <malloc.h>
#include <stdlib.h>

#include "test/solver/distributed/topics.h"
#include "test/support/gpu.h"

static void expect_ghosts(const fixture *f, sample *ghosts, const int64_t *indices, int base,
                          int64_t first_column)
{
    for (int64_t j = 0; j < ghosts->columns; ++j)
        for (int64_t k = 0; k < ghosts->rows; ++k)
            ghosts->twin[k + j * ghosts->rows] =
                global_element(f->type, indices[k] - base, first_column + j);
    assert_sample(ghosts, 0);
}

/* Random lists hold repeats and the rank's own rows. */
static void check_random_list(const fixture *f, tv_layout *layout, int64_t count, int base)
{
    int64_t *indices = calloc(count + 1, sizeof *indices);
    for (int64_t k = 0; k < count; ++k)
        indices[k] = base + random_below(tv_layout_global_rows(layout));
    tv_halo *halo = NULL;
    assert_ok(tv_halo_create(&halo, f->context, layout, f->type, 5, count, indices, base));
    assert_int_equal(tv_halo_count(halo), count);

    const int64_t widths[] = {5, 1, 0, 3};
    for (int k = 0; k < (int)COUNT_OF(widths); ++k) {
        sample x = global_sample(f, layout, k, widths[k], k % PLACEMENTS);
        sample ghosts = sample_create(f, count, widths[k], MISALIGNED);
        assert_ok(tv_halo_exchange(halo, x.x, ghosts.x));
        expect_ghosts(f, &ghosts, indices, base, k);
        sample_free(&x);
        sample_free(&ghosts);
    }
    tv_halo_free(halo);
    free(indices);
}

static void random_lists(const fixture *f)
{
    seed_random(11 + test_rank());
    tv_layout *few = uneven_layout(3), *many = uneven_layout(1000);
    check_random_list(f, few, 0, 0);
    check_random_list(f, few, test_rank() == 2 ? 0 : 7, 1);
    check_random_list(f, many, test_rank() == 0 ? 9000 : 33, 0);
    tv_layout_free(few);
    tv_layout_free(many);
    tv_layout *listed = shuffled_layout(1000);
    check_random_list(f, listed, test_rank() == 1 ? 0 : 700, 1);
    tv_layout_free(listed);
}

/* Every rank draws the lists of all, and so can add up what its rows should get. The sums round, so
 * their order shows. */
static void check_reverse(const fixture *f, tv_layout *layout)
{
    enum { COUNT = 200, COLUMNS = 2 };
    sample x = global_sample(f, layout, 0, COLUMNS, MISALIGNED);
    sample ghosts = sample_create(f, COUNT, COLUMNS, ALIGNED);
    int64_t indices[COUNT];
    seed_random(5);
    for (int rank = 0; rank < test_ranks(); ++rank)
        for (int64_t k = 0; k < COUNT; ++k) {
            const int64_t row = random_below(tv_layout_global_rows(layout));
            const int64_t own = tv_layout_local_row(layout, row);
            for (int64_t j = 0; j < COLUMNS; ++j) {
                const value term = random_value(f->type);
                if (own >= 0)
                    x.twin[own + j * x.rows] = rounded_sum(f->type, x.twin[own + j * x.rows], term);
                if (rank == test_rank()) {
                    indices[k] = row;
                    ghosts.twin[k + j * COUNT] = term;
                }
            }
        }
    sample_upload(&ghosts);
    tv_halo *halo = NULL;
    assert_ok(tv_halo_create(&halo, f->context, layout, f->type, COLUMNS + 1, COUNT, indices, 0));
    assert_refused(tv_halo_add(halo, is_last_rank() ? x.x : ghosts.x, x.x), "ghosts is");
    assert_ok(tv_halo_add_begin(halo, ghosts.x));
    assert_refused(tv_halo_end(halo, ghosts.x), "tv_halo_add_end must end it");
    assert_ok(tv_halo_add_end(halo, x.x));
    assert_sample(&x, 0);
    assert_sample(&ghosts, 0);

    sample fresh = global_sample(f, layout, 3, COLUMNS, ALIGNED);
    assert_ok(tv_halo_exchange(halo, fresh.x, ghosts.x));
    expect_ghosts(f, &ghosts, indices, 0, 3);
    tv_halo_free(halo);
    tv_layout_free(layout);
    sample_free(&fresh);
    sample_free(&x);
    sample_free(&ghosts);
}

static void ghosts_add_in_the_order_of_the_ranks(const fixture *f)
{
    check_reverse(f, uneven_layout(40));
    check_reverse(f, shuffled_layout(40));
}

/* Each rank owns two rows, and wants the first of the next rank. */
typedef struct ring {
    tv_halo *halo;
    int64_t index;
    sample x, ghosts;
} ring;

static ring ring_create(const fixture *f)
{
    tv_layout *layout = NULL;
    assert_ok(tv_layout_create(&layout, test_comm(), 2));
    ring r = {.index = INT64_C(2) * ((test_rank() + 1) % test_ranks()),
              .x = global_sample(f, layout, 0, 1, ALIGNED),
              .ghosts = sample_create(f, 1, 1, ALIGNED)};
    assert_ok(tv_halo_create(&r.halo, f->context, layout, f->type, 2, 1, &r.index, 0));
    tv_layout_free(layout);
    return r;
}

static void ring_free(ring *r)
{
    tv_halo_free(r->halo);
    sample_free(&r->x);
    sample_free(&r->ghosts);
}

static void without_a_communicator(const fixture *f)
{
    tv_layout *layout = NULL;
    assert_ok(tv_layout_create(&layout, NULL, 20));
    check_random_list(f, layout, 30, 1);
    tv_layout_free(layout);
}

static void x_may_change_after_begin(const fixture *f)
{
    ring r = ring_create(f);
    assert_ok(tv_halo_begin(r.halo, r.x.x));
    assert_ok(tv_fill(tv_real(999), r.x.x));
    assert_ok(tv_fill(tv_real(999), r.ghosts.x));
    assert_ok(tv_halo_end(r.halo, r.ghosts.x));
    expect_ghosts(f, &r.ghosts, &r.index, 0, 0);
    ring_free(&r);
}

/* Nothing waits between the exchanges, so a buffer that is reused too early would show. */
static void many_exchanges_in_a_row(const fixture *f)
{
    ring r = ring_create(f);
    tv_multivec *sum = multivec_of(f, 1, 1, &(value){0});
    for (int step = 1; step <= 20; ++step) {
        assert_ok(tv_fill(tv_real(step), r.x.x));
        assert_ok(tv_halo_begin(r.halo, r.x.x));
        if (f->backend == TV_BACKEND_CUDA && step % 8 == 1)
            slow_fill(tv_queue_stream(tv_context_queue(f->context)), NULL, 0, 0);
        assert_ok(tv_halo_end(r.halo, r.ghosts.x));
        assert_ok(tv_axpby(tv_real(step), r.ghosts.x, tv_real(1), sum));
    }
    assert_holds(sum, 2870); /* the sum of the first 20 squares */
    tv_multivec_free(sum);
    ring_free(&r);
}

/* The host sends at an exchange's beginning and a GPU at its end, so in a job with both, the ranks'
 * messages go in different orders. In queue order they must not. */
static void two_halos_keep_their_messages_apart(const fixture *f)
{
    ring r[] = {ring_create(f), ring_create(f)};
    for (int k = 0; k < 2; ++k) {
        const int which = is_in_queue_order(f) ? k : (k + test_rank()) % 2;
        assert_ok(tv_fill(tv_real(10 + which), r[which].x.x));
        assert_ok(tv_halo_begin(r[which].halo, r[which].x.x));
    }
    for (int k = 0; k < 2; ++k)
        assert_ok(tv_halo_end(r[k].halo, r[k].ghosts.x));
    for (int k = 0; k < 2; ++k) {
        assert_holds(r[k].ghosts.x, 10 + k);
        ring_free(&r[k]);
    }
}

static void sends_wait_for_a_slow_kernel(const fixture *f)
{
    ring r = ring_create(f);
    void *stream = foreign_stream_create(1);
    tv_queue *queue = NULL;
    assert_ok(tv_queue_wrap(&queue, f->context, stream));
    assert_ok(tv_context_set_queue(f->context, queue));
    slow_fill(stream, tv_multivec_data(r.x.x), 2, 42);
    assert_ok(tv_halo_exchange(r.halo, r.x.x, r.ghosts.x));
    assert_holds(r.ghosts.x, 42);
    tv_queue_free(queue);
    foreign_stream_free(stream);
    ring_free(&r);
}

static size_t heap_in_use(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void a_halo_freed_while_recording_gives_its_memory_back(const fixture *f)
{
    enum { COLUMNS = 1 << 20 };
    tv_layout *layout = NULL;
    tv_halo *halo = NULL;
    tv_graph *graph = NULL;
    const size_t before = heap_in_use();
    assert_ok(tv_layout_create(&layout, NULL, 1));
    assert_ok(tv_halo_create(&halo, f->context, layout, f->type, COLUMNS, 1, (int64_t[]){0}, 0));
    assert_ok(tv_graph_begin(f->context));
    tv_halo_free(halo);
    assert_ok(tv_graph_end(&graph, f->context));
    tv_graph_free(graph);
    tv_layout_free(layout);
    assert_true(heap_in_use() < before + COLUMNS);
}

static void bad_plans_fail_everywhere(const fixture *f)
{
    tv_layout *layout = uneven_layout(10);
    tv_context *context = f->context;
    tv_halo *halo = NULL;
    const bool bad = is_last_rank();
    const int64_t indices[] = {0, bad ? 10 : 9};
    assert_refused(tv_halo_create(&halo, context, layout, f->type, 1, 2, indices, 0),
                   "wants row 10, but the rows are 0 to 9");
    assert_refused(tv_halo_create(&halo, context, layout, f->type, 1, bad, indices, 1), "row 0");
    assert_refused(tv_halo_create(&halo, context, layout, f->type, 1, 0, NULL, 2 * bad), "base");
    assert_refused(tv_halo_create(&halo, bad ? NULL : context, layout, f->type, 1, 0, NULL, 0),
                   "context is NULL");
    assert_refused(tv_halo_create(&halo, context, layout, f->type, INT64_MAX, 1, indices, 0),
                   "columns");
    if (test_ranks() > 1)
        assert_refused(tv_halo_create(&halo, context, layout, f->type, 1 + bad, 0, NULL, 0),
                       "from 1 to 2");
    assert_null(halo);
    tv_layout_free(layout);
}

static void bad_exchanges_fail_everywhere(const fixture *f)
{
    ring r = ring_create(f);
    const bool bad = is_last_rank();
    sample tall = sample_create(f, 3, 1, ALIGNED), wide = sample_create(f, 2, 3, ALIGNED);
    sample pair = sample_create(f, 2, 2, ALIGNED), ghost_pair = sample_create(f, 1, 2, ALIGNED);
    assert_refused(tv_halo_exchange(r.halo, bad ? tall.x : r.x.x, r.ghosts.x), "x is 3 x 1");
    assert_refused(tv_halo_exchange(r.halo, bad ? NULL : r.x.x, r.ghosts.x), "x is NULL");
    assert_refused(tv_halo_exchange(r.halo, bad ? wide.x : r.x.x, r.ghosts.x), "made for 2");
    assert_refused(tv_halo_exchange(r.halo, r.x.x, bad ? tall.x : r.ghosts.x), "ghosts is 3 x 1");
    assert_refused(tv_halo_exchange(r.halo, r.x.x, bad ? ghost_pair.x : r.ghosts.x), "x had 1");
    if (test_ranks() > 1)
        assert_refused(
            tv_halo_exchange(r.halo, bad ? pair.x : r.x.x, bad ? ghost_pair.x : r.ghosts.x),
            "from 1 to 2");
    assert_refused(tv_halo_end(r.halo, r.ghosts.x), "no exchange has begun");

    if (!is_in_queue_order(f)) {
        tv_graph *graph = NULL;
        assert_ok(tv_graph_begin(f->context));
        assert_fails(tv_halo_exchange(r.halo, r.x.x, r.ghosts.x), TV_ERROR_RECORDING,
                     "tv_halo_begin");
        assert_ok(tv_graph_end(&graph, f->context));
        tv_graph_free(graph);
    }
    assert_sample(&r.ghosts, 0);

    assert_ok(tv_halo_begin(r.halo, r.x.x));
    assert_refused(tv_halo_begin(r.halo, r.x.x), "has not ended");
    assert_ok(tv_halo_end(r.halo, r.ghosts.x));
    expect_ghosts(f, &r.ghosts, &r.index, 0, 0);

    assert_ok(tv_halo_begin(r.halo, r.x.x));
    ring_free(&r);
    sample_free(&tall);
    sample_free(&wide);
    sample_free(&pair);
    sample_free(&ghost_pair);
}

const test_case halo_cases[] = {
    CASE(ghosts_add_in_the_order_of_the_ranks, ON_BOTH, ALL_TYPES),
    CASE(random_lists, ON_BOTH, ALL_TYPES),
    CASE(without_a_communicator, ON_BOTH, DOUBLE_ONLY),
    CASE(x_may_change_after_begin, ON_BOTH, DOUBLE_ONLY),
    CASE(many_exchanges_in_a_row, ON_BOTH, DOUBLE_ONLY),
    CASE(two_halos_keep_their_messages_apart, ON_BOTH, DOUBLE_ONLY),
    CASE(sends_wait_for_a_slow_kernel, ON_GPU, DOUBLE_ONLY),
    CASE(a_halo_freed_while_recording_gives_its_memory_back, ON_HOST, DOUBLE_ONLY),
    CASE(bad_plans_fail_everywhere, ON_BOTH, DOUBLE_ONLY),
    CASE(bad_exchanges_fail_everywhere, ON_BOTH, DOUBLE_ONLY),
    {0},
};
