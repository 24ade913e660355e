/* How the benchmark admits a peer's forms and chooses among them. The times here are made up. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>

#include "tools/bench/forms.h"

enum { RIGHT_RESULT = 42 };

typedef struct fake {
    double microseconds;
    int result, code;
    int calls, releases;
} fake;

static const fake *last_called;

static void call(void *state)
{
    fake *f = state;
    ++f->calls;
    last_called = f;
    PEER_CALL(f->code);
}

static void release(void *state)
{
    fake *f = state;
    ++f->releases;
}

static bool is_right(const contender *form, void *job)
{
    (void)job;
    form->call(form->state);
    return last_called->result == RIGHT_RESULT;
}

static double made_up_time(double microseconds)
{
    (void)microseconds;
    return last_called->microseconds;
}

static bench shared = {.agree_on_time = made_up_time};

static void add(peer_forms *forms, fake *f, const char *name)
{
    forms_add(forms, (peer_form){call, f, release}, "%s", name);
}

static void the_fastest_right_form_is_the_peer(void **state)
{
    (void)state;
    fake slow = {900, RIGHT_RESULT}, wrong = {100, 0}, refused = {100, RIGHT_RESULT, .code = 7};
    fake close = {330, RIGHT_RESULT}, best = {300, RIGHT_RESULT}, ours = {150};
    peer_forms forms = {&shared, is_right, .steps = 10};
    add(&forms, &slow, "slow");
    add(&forms, &wrong, "wrong");
    add(&forms, &refused, "refused");
    add(&forms, &close, "close");
    add(&forms, &best, "best");
    assert_int_equal(forms.count, 3);

    contender our_way = {"ours", call, &ours};
    forms_race(&forms, &our_way, 1);
    assert_string_equal(forms.fastest->name, "best");
    assert_true(forms.fastest->microseconds == 30 && our_way.microseconds == 15);
    assert_int_equal(wrong.calls, 1);
    assert_int_equal(refused.calls, 1);
    assert_true(slow.calls < close.calls);

    forms_clear(&forms);
    const fake *all[] = {&slow, &wrong, &refused, &close, &best};
    for (int k = 0; k < 5; ++k)
        assert_int_equal(all[k]->releases, 1);
}

static void a_form_whose_preparation_fails_is_never_run(void **state)
{
    (void)state;
    fake unprepared = {100, RIGHT_RESULT}, next = {200, RIGHT_RESULT};
    peer_forms forms = {&shared, is_right};
    assert_false(PEER_CALL(3));
    add(&forms, &unprepared, "unprepared");
    add(&forms, &next, "next");
    assert_int_equal(unprepared.calls, 0);
    assert_int_equal(unprepared.releases, 1);
    assert_int_equal(forms.count, 1);
    forms_clear(&forms);
}

static void without_a_form_there_is_no_speed_up(void **state)
{
    (void)state;
    fake ours = {150};
    contender our_way = {"ours", call, &ours};
    peer_forms forms = {&shared, is_right};
    forms_race(&forms, &our_way, 1);
    assert_true(our_way.microseconds == 150);
    assert_true(isnan(forms_report(&forms, (measurement){"# ours", TV_DOUBLE, 1, 1, 150})));
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(the_fastest_right_form_is_the_peer),
        cmocka_unit_test(a_form_whose_preparation_fails_is_never_run),
        cmocka_unit_test(without_a_form_there_is_no_speed_up),
    };
    BENCH_TV(tv_context_create(&shared.context, TV_BACKEND_HOST, 0));
    cmocka_set_message_output(CM_OUTPUT_TAP);
    const int failures = cmocka_run_group_tests(cases, NULL, NULL);
    tv_context_free(shared.context);
    return failures;
}
