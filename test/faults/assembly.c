/* A fault at each point of a simulation's set-up and time step, on one of the ranks. */
#include <stdio.h>
#include <stdlib.h>

#include "test/faults/steps.h"
#include "test/support/values.h"

/* A ring of elements with two nodes each. The ranks take turns at the nodes, and each has the
 * elements that begin at its own. */
enum { NODES = 12 };

typedef struct simulation {
    tv_context *context;
    int64_t own, nodes[NODES], rows[4 * NODES], columns[4 * NODES];
    double values[4 * NODES];
    int64_t starts[NODES + 1], indices[3 * NODES];
    double entries[3 * NODES];
    char path[4096];
    tv_layout *layout;
    tv_assembly *matrices, *vectors;
    tv_matrix *a, *copy;
    tv_index_list *fixed;
    tv_multivec *b, *terms, *wide, *prescribed;
} simulation;

static simulation simulation_create(const fixture *f)
{
    simulation s = {.context = f->context};
    for (int node = test_rank(); node < NODES; node += test_ranks(), ++s.own) {
        s.nodes[s.own] = NODES - 1 - node;
        for (int k = 0; k < 4; ++k) {
            s.rows[4 * s.own + k] = (s.nodes[s.own] + k / 2) % NODES;
            s.columns[4 * s.own + k] = (s.nodes[s.own] + k % 2) % NODES;
            s.values[4 * s.own + k] = k == 0 || k == 3 ? 2 : -1;
        }
    }
    snprintf(s.path, sizeof s.path, "%s/b.mtx", getenv("TALLVEC_TEST_SCRATCH"));
    assert_ok(
        tv_index_list_create(&s.fixed, f->context, s.own, test_rank() == 0, (int64_t[]){0}, 0));
    assert_ok(tv_multivec_create(&s.b, f->context, TV_DOUBLE, s.own, 1));
    assert_ok(tv_multivec_create(&s.terms, f->context, TV_DOUBLE, 4 * s.own, 2));
    assert_ok(tv_multivec_create(&s.wide, f->context, TV_DOUBLE, s.own, 2));
    assert_ok(tv_multivec_create(&s.prescribed, f->context, TV_DOUBLE, test_rank() == 0, 2));
    return s;
}

static void simulation_free(simulation *s)
{
    FREE_ALL(s->b, s->terms, s->wide, s->prescribed);
    tv_index_list_free(s->fixed);
    tv_matrix_free(s->a);
    tv_matrix_free(s->copy);
    tv_assembly_free(s->matrices);
    tv_assembly_free(s->vectors);
    tv_layout_free(s->layout);
}

enum { STEPS = 15 };

static tv_status take_step(void *job, int step)
{
    simulation *s = job;
    const int64_t count = 4 * s->own;
    switch (step) {
    case 0:
        return tv_layout_create_listed(&s->layout, test_comm(), s->own, s->nodes, 0);
    case 1:
        return tv_assembly_create(&s->matrices, s->context, s->layout, s->layout, TV_DOUBLE,
                                  TV_ON_HOST, count, s->rows, s->columns, 0);
    case 2:
        return tv_assembly_create_vector(&s->vectors, s->context, s->layout, TV_DOUBLE, TV_ON_HOST,
                                         count, s->rows, 0);
    case 3:
        return tv_matrix_create_assembled(&s->a, s->matrices);
    case 4:
        return tv_matrix_update(s->a, TV_ON_HOST, count, s->values);
    case 5:
        return tv_matrix_export(s->a, TV_ON_HOST, s->starts, s->indices, s->entries, 0);
    case 6:
        return tv_matrix_create(&s->copy, s->context, s->layout, s->starts, s->indices, s->entries,
                                0);
    case 7:
        return tv_matrix_set_values(s->a, s->starts, s->indices, s->entries, 0);
    case 8:
        return tv_matrix_update(s->copy, TV_ON_HOST, 3 * s->own, s->entries);
    case 9:
        return tv_matrix_combine(tv_real(1), s->copy, tv_real(1), s->a, s->a);
    case 10:
        return tv_matrix_add_to_diagonal(s->a, tv_real(1), NULL);
    case 11:
        return tv_assemble_from(s->vectors, s->terms, s->wide);
    case 12:
        return tv_matrix_eliminate(s->a, s->fixed, tv_real(5), s->prescribed, s->wide);
    case 13:
        return tv_assemble(s->vectors, TV_ON_HOST, count, s->values, s->b);
    default:
        return tv_market_write(s->layout, s->b, s->path);
    }
}

/* A step that had failed after it changed the matrix would show, since it is taken again. */
static void assert_results(void *job)
{
    simulation *s = job;
    assert_ok(tv_matrix_export(s->a, TV_ON_HOST, s->starts, s->indices, s->entries, 0));
    value *b = values_of(s->b);
    for (int64_t i = 0; i < s->own; ++i) {
        assert_exactly(b[i], 2);
        for (int64_t k = s->starts[i]; k < s->starts[i + 1]; ++k) {
            const bool is_fixed = s->nodes[i] == NODES - 1 || s->indices[k] == NODES - 1;
            assert_exactly(s->entries[k],
                           s->indices[k] == s->nodes[i] ? (is_fixed ? 5 : 9) : (is_fixed ? 0 : -2));
        }
    }
    free(b);
}

/* False if there were fewer points than `successes`. */
static bool survives(const fixture *f, fault kind, int64_t successes)
{
    simulation s = simulation_create(f);
    const bool struck =
        steps_meet_fault((steps){STEPS, take_step, assert_results, &s}, kind, successes);
    simulation_free(&s);
    arm_fault(NO_FAULT, 0);
    return struck;
}

/* Ranks that share cores or a GPU are slow, so some sweeps take a sample of the points. */
static void sweep(const fixture *f, fault kind)
{
    const int on_host = test_ranks() > 1 && kind == ALL_ALLOCATIONS ? 7 : 1,
              on_gpu = test_ranks() > 1 ? 23 : 3;
    const int stride = f->backend == TV_BACKEND_HOST ? on_host : on_gpu;
    (void)survives(f, kind, INT64_MAX); /* the context gets its pool and its staging */
    const int64_t resources = resources_held();
    int64_t points = 0;
    while (survives(f, kind, points * stride))
        ++points;
    print_message("# %d points\n", (int)points);
    assert_true(points >= 5);
    assert_int_equal(resources_held(), resources);
}

static void each_step_survives_a_failed_allocation(const fixture *f)
{
    if (sanitizes_gpu())
        skip();
    sweep(f, ONE_ALLOCATION);
}

static void each_step_gives_up_without_memory_or_device(const fixture *f)
{
    sweep(f, ALL_ALLOCATIONS);
    make_mortal(f->context);
    sweep(f, DEAD_DEVICE);
}

int main(void)
{
    const test_case cases[] = {
        CASE(each_step_survives_a_failed_allocation, ON_BOTH, DOUBLE_ONLY),
        CASE(each_step_gives_up_without_memory_or_device, ON_HOST, DOUBLE_ONLY),
    };
    return RUN_RANKS_SUITE(cases);
}
