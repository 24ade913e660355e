#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "test/reproducible/topics.h"

static terms terms_create(int64_t rows)
{
    return (terms){rows, calloc(rows + 1, sizeof(value)), calloc(rows + 1, sizeof(value))};
}

void terms_free(terms *t)
{
    free(t->x);
    free(t->y);
}

static value random_turn(tv_type type)
{
    return is_complex(type) && random_below(2) ? I : 1;
}

/* A product, and minus its rounded value and its rounding error, in three rows far apart. */
static void add_triple(tv_type type, terms *t, int64_t row, int64_t step, int half_exponent)
{
    const tv_type real = tv_type_real(type);
    const double a = (double)creall(random_value(real)), b = (double)creall(random_value(real));
    const double product = (double)creall(rounded_to(real, a * b));
    const double left[] = {a, -product, -fma(a, b, -product)}, right[] = {b, 1, 1};
    const value x_factor = random_turn(type) * ldexpl(1, half_exponent);
    const value y_factor = random_turn(type) * ldexpl(1, half_exponent);
    for (int k = 0; k < 3; ++k) {
        t->x[row + k * step] = x_factor * left[k];
        t->y[row + k * step] = y_factor * right[k];
    }
}

terms cancelling_terms(tv_type type, int64_t rows, int spread, int x_shift, int y_shift)
{
    terms t = terms_create(rows);
    const int64_t triples = rows / 4;
    for (int64_t i = 0; i < triples; ++i)
        add_triple(type, &t, i, triples, i == 0 ? spread / 2 : (int)random_below(spread / 2 + 1));
    for (int64_t i = 3 * triples; i < rows; ++i) {
        t.x[i] = random_value(type);
        t.y[i] = random_value(type);
    }
    for (int64_t i = 0; i < rows; ++i) {
        t.x[i] = rounded_to(type, t.x[i] * ldexpl(1, x_shift));
        t.y[i] = rounded_to(type, t.y[i] * ldexpl(1, y_shift));
    }
    return t;
}

static int random_between(int low, int high)
{
    return low + (int)random_below(high - low + 1);
}

terms scattered_terms(tv_type type, int64_t rows)
{
    const int lowest = is_single(type) ? FLT_MIN_EXP - FLT_MANT_DIG : DBL_MIN_EXP - DBL_MANT_DIG;
    const int highest = random_between(lowest, (is_single(type) ? FLT_MAX_EXP : DBL_MAX_EXP) - 20);
    terms t = terms_create(rows);
    for (int64_t i = 0; i < rows; ++i) {
        t.x[i] = rounded_to(type, random_value(type) * ldexpl(1, random_between(lowest, highest)));
        t.y[i] = rounded_to(type, random_value(type) * ldexpl(1, random_between(-60, 0)));
    }
    return t;
}

terms random_terms(tv_type type, int64_t rows)
{
    const int reach = is_single(type) ? 50 : 880, x_shift = random_between(-reach, reach);
    const int product_shift = is_single(type) ? 0 : random_between(-reach, reach);
    if (random_below(3) == 0)
        return scattered_terms(type, rows);
    return cancelling_terms(type, rows, random_between(0, 100), x_shift,
                            (int)fmax(fmin(product_shift - x_shift, reach), -reach));
}

fixture host_twin(const fixture *f)
{
    fixture host = {NULL, TV_BACKEND_HOST, f->type};
    assert_ok(tv_context_create(&host.context, host.backend, 0));
    assert_ok(tv_context_set_reproducible(host.context, tv_context_is_reproducible(f->context)));
    return host;
}

tv_layout *random_layout(tv_comm *comm, int64_t rows)
{
    int64_t own = 0;
    for (int rank = 0; rank < tv_comm_size(comm); ++rank) {
        const int64_t share = rank + 1 == tv_comm_size(comm) ? rows
                              : random_below(5) == 0         ? 0
                                                             : random_below(rows + 1);
        own = rank == tv_comm_rank(comm) ? share : own;
        rows -= share;
    }
    tv_layout *layout = NULL;
    assert_ok(tv_layout_create(&layout, comm, own));
    return layout;
}

bool on_any_rank(const fixture *f, bool claim)
{
    const fixture doubles = {f->context, f->backend, TV_DOUBLE};
    tv_multivec *x = multivec_of(&doubles, 1, 1, (value[]){claim});
    double any = 0;
    assert_ok(tv_global_amax(test_comm(), x, &any));
    tv_multivec_free(x);
    return any > 0;
}

int main(void)
{
    const test_case *topics[] = {order_cases, accuracy_cases, solve_cases, NULL};
    return run_topics(topics);
}
