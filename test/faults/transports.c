/* A fault at each point of a transport's start and first uses, on one of the ranks. */
#include "test/faults/transports.h"

#include "test/faults/steps.h"
#include "test/support/values.h"

#if TV_HAVE_MPI
/* The wide multivector has more partials than a list, or a merge's message, has room for at first.
 */
enum { COLUMNS = 2, WIDE = 600 };

typedef struct exchanges {
    tv_context *context;
    tv_transport transport;
    tv_multivec *x, *ghosts, *norms, *wide, *dots;
    tv_comm *comm;
    tv_layout *layout;
    tv_halo *halo;
    tv_partials *partials;
} exchanges;

enum { COMM, CHOICE, LAYOUT, HALO, EXCHANGE, NORMS, PARTIALS, MERGE, AGREE, STEPS };

static tv_status take_step(void *job, int step)
{
    exchanges *e = job;
    const int64_t next_rank = (test_rank() + 1) % test_ranks();
    switch (step) {
    case COMM:
        return tv_comm_create(&e->comm, MPI_COMM_WORLD);
    case CHOICE:
        return tv_comm_set_transport(e->comm, e->transport);
    case LAYOUT:
        return tv_layout_create(&e->layout, e->comm, 1);
    case HALO:
        return tv_halo_create(&e->halo, e->context, e->layout, TV_DOUBLE, COLUMNS, 1, &next_rank,
                              0);
    case EXCHANGE:
        return tv_comm_agree(e->comm, tv_halo_exchange(e->halo, e->x, e->ghosts));
    case NORMS:
        return tv_global_asum_into(e->comm, e->ghosts, e->norms);
    case PARTIALS:
        return tv_partials_create(&e->partials, e->context, e->comm);
    case MERGE:
        (void)tv_partials_dot(e->partials, e->wide, e->wide, e->dots);
        return tv_partials_merge(e->partials);
    default:
        return tv_comm_agree(e->comm, TV_OK);
    }
}

static void assert_results(void *job)
{
    const exchanges *e = job;
    double dots[WIDE];
    assert_holds(e->norms, test_ranks(), 2 * test_ranks());
    assert_ok(tv_read(e->dots, dots, 1));
    assert_exactly(dots[WIDE - 1], 9 * test_ranks());
}

static bool survives(const fixture *f, tv_transport transport, fault kind, int64_t successes)
{
    exchanges e = {f->context, transport, multivec_of(f, 1, COLUMNS, (value[]){1, 2})};
    assert_ok(tv_multivec_clone(&e.ghosts, e.x));
    assert_ok(tv_multivec_clone(&e.norms, e.x));
    assert_ok(tv_multivec_create(&e.wide, f->context, TV_DOUBLE, 1, WIDE));
    assert_ok(tv_multivec_clone(&e.dots, e.wide));
    assert_ok(tv_fill(tv_real(3), e.wide));
    const bool struck =
        steps_meet_fault((steps){STEPS, take_step, assert_results, &e}, kind, successes);
    tv_partials_free(e.partials);
    tv_halo_free(e.halo);
    tv_layout_free(e.layout);
    tv_comm_free(e.comm);
    FREE_ALL(e.x, e.ghosts, e.norms, e.wide, e.dots);
    arm_fault(NO_FAULT, 0);
    return struck;
}

void each_transport_survives_a_fault(const fixture *f)
{
    const tv_transport transports[] = {TV_TRANSPORT_STAGED, TV_TRANSPORT_QUEUED};
    const fault kinds[] = {ONE_ALLOCATION, DEAD_DEVICE};
    make_mortal(f->context);
    for (size_t k = 0; k < COUNT_OF(transports) * COUNT_OF(kinds); ++k) {
        (void)survives(f, transports[k / 2], NO_FAULT, 0); /* the context gets its scratch memory */
        const int64_t resources = resources_held();
        int64_t points = 0;
        while (survives(f, transports[k / 2], kinds[k % 2], points))
            ++points;
        print_message("# %d points\n", (int)points);
        assert_true(points >= 5);
        assert_int_equal(resources_held(), resources);
    }
}
#else
void each_transport_survives_a_fault(const fixture *f)
{
    (void)f;
    skip();
}
#endif
