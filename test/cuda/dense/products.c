/* The Gram matrix, the update and their fusion against a serial reference in long double. */
#include <math.h>
#include <stdlib.h>

#include "test/support/sample.h"

typedef struct widths {
    int64_t x, y;
} widths;

/* One of each kernel's shapes, their edges, and some for the BLAS. */
static const widths all_widths[] = {{0, 2},   {2, 0},   {1, 1},   {2, 2},   {3, 4},  {4, 4},
                                    {5, 1},   {8, 8},   {2, 9},   {13, 13}, {30, 1}, {17, 8},
                                    {32, 32}, {20, 27}, {23, 19}, {33, 3},  {35, 35}};

static void expect_gram(const sample *x, const sample *y, sample *g)
{
    for (int64_t j = 0; j < y->columns; ++j) {
        for (int64_t i = 0; i < x->columns; ++i) {
            value sum = 0;
            for (int64_t r = 0; r < x->rows; ++r)
                sum += conjl(x->twin[r + i * x->rows]) * y->twin[r + j * x->rows];
            g->twin[i + j * g->rows] = sum;
        }
    }
}

static void expect_update(value alpha, const sample *x, const sample *c, value beta, sample *y)
{
    value *row = calloc(y->columns + 1, sizeof *row);
    for (int64_t r = 0; r < x->rows; ++r) {
        for (int64_t j = 0; j < y->columns; ++j) {
            row[j] = beta * y->twin[r + j * x->rows];
            for (int64_t i = 0; i < x->columns; ++i)
                row[j] += alpha * x->twin[r + i * x->rows] * c->twin[i + j * c->rows];
        }
        for (int64_t j = 0; j < y->columns; ++j)
            y->twin[r + j * x->rows] = row[j];
    }
    free(row);
}

/* A small matrix's host array, with one row of padding that must stay. */
static void *host_array(tv_type type, const sample *s)
{
    void *host = calloc((s->rows + 1) * s->columns + 1, tv_type_size(type));
    for (int64_t j = 0; j < s->columns; ++j)
        store_value(type, host, s->rows + j * (s->rows + 1), 77);
    assert_ok(tv_read_as(s->x, type, host, s->rows + 1));
    return host;
}

static void take_back(tv_type type, void *host, const sample *s)
{
    for (int64_t j = 0; j < s->columns; ++j)
        assert_exactly(load_value(type, host, s->rows + j * (s->rows + 1)), 77);
    assert_ok(tv_write_as(s->x, type, host, s->rows + 1));
    free(host);
}

/* Without x there is no update, and without z no Gram matrix. */
static void check_call(const fixture *f, sample *x, sample *y, sample *z, bool on_host)
{
    const tv_type type = f->type;
    const value a = random_value(type), b = random_below(3) ? random_value(type) : 0;
    const tv_coef alpha = coef_of(a), beta = coef_of(b);
    sample c = sample_create(f, x ? x->columns : 0, y->columns, (placement)random_below(3));
    sample g = sample_create(f, z ? z->columns : 0, y->columns, (placement)random_below(3));
    if (on_host) {
        void *host_c = host_array(type, &c), *host_g = host_array(type, &g);
        if (x && z)
            assert_ok(tv_update_gram_as(alpha, x->x, type, host_c, c.rows + 1, beta, y->x, z->x,
                                        type, host_g, g.rows + 1));
        else if (x)
            assert_ok(tv_update_as(alpha, x->x, type, host_c, c.rows + 1, beta, y->x));
        else
            assert_ok(tv_gram_as(z->x, y->x, type, host_g, g.rows + 1));
        take_back(type, host_c, &c);
        take_back(type, host_g, &g);
    } else if (x && z) {
        assert_ok(tv_update_gram_into(alpha, x->x, c.x, beta, y->x, z->x, g.x));
    } else {
        assert_ok(x ? tv_update_from(alpha, x->x, c.x, beta, y->x) : tv_gram_into(z->x, y->x, g.x));
    }

    const long double unit = 8 * epsilon_of(type) * (c.rows + 1);
    if (x)
        expect_update(a, x, &c, b, y);
    assert_sample(y, x ? unit : 0);
    if (z)
        expect_gram(z, y, &g);
    assert_sample(&g, unit * y->rows);
    assert_sample(&c, 0);
    sample_free(&c);
    sample_free(&g);
}

enum { FORMS = 9 };

static void check_form(const fixture *f, int64_t rows, widths w, placement where, int form)
{
    sample x = sample_create(f, rows, w.x, where), y = sample_create(f, rows, w.y, where);
    sample other = sample_create(f, rows, 2, ALIGNED);
    sample *const forms[FORMS][2] = {{NULL, &x}, {NULL, &y}, {&x, NULL},   {&x, &x}, {&x, &y},
                                     {&y, NULL}, {&y, &y},   {&x, &other}, {&y, &x}};
    check_call(f, forms[form][0], &y, forms[form][1], random_below(2));
    assert_sample(&x, 0);
    sample_free(&x);
    sample_free(&y);
    sample_free(&other);
}

static void every_width_and_form(const fixture *f)
{
    for (size_t k = 0; k < COUNT_OF(all_widths); ++k) {
        const widths w = all_widths[k];
        const int64_t rows = w.x <= 4 && w.y <= 4 ? 4099 : w.y <= 8 ? 531 : 133;
        for (int form = 0; form < FORMS; ++form) {
            /* Under a sanitizer the types and widths share the forms out. */
            if (small_sizes_only() && form != (int)(k + 2 * f->type) % FORMS)
                continue;
            check_form(f, rows, w, ALIGNED, form);
            check_form(f, 37, w, MISALIGNED, form);
            if (!small_sizes_only())
                check_form(f, form % 2, w, PACKED, form);
        }
    }
}

/* X = [X W P] C for each kind of kernel, alone and with either Gram matrix. */
static void the_first_columns_in_place(const fixture *f)
{
    const widths all[] = {{3, 1}, {4, 2}, {12, 8}, {24, 5}, {30, 20}, {45, 30}};
    for (size_t k = 0; k < COUNT_OF(all); ++k) {
        const size_t turn = k + f->type;
        assert_ok(tv_context_set_reproducible(f->context, turn % 4 == 3));
        sample x = sample_create(f, 133, all[k].x, turn % 2 ? ALIGNED : MISALIGNED);
        sample c = sample_create(f, x.columns, all[k].y, PACKED);
        sample y = {.rows = x.rows, .columns = c.columns, .twin = x.twin};
        assert_ok(tv_multivec_view_columns(&y.x, x.x, 0, y.columns));
        const sample *z = turn % 3 == 0 ? &x : &y;
        sample g = sample_create(f, z->columns, y.columns, PACKED);
        assert_ok(turn % 3 == 2
                      ? tv_update_from(tv_real(2), x.x, c.x, tv_real(-1), y.x)
                      : tv_update_gram_into(tv_real(2), x.x, c.x, tv_real(-1), y.x, z->x, g.x));
        const long double unit = 16 * epsilon_of(f->type) * x.columns;
        expect_update(2, &x, &c, -1, &y);
        assert_sample(&x, unit);
        if (turn % 3 != 2)
            expect_gram(z, &y, &g);
        assert_sample(&g, 10 * unit * x.rows);
        tv_multivec_free(y.x);
        sample_free(&x);
        sample_free(&c);
        sample_free(&g);
    }
}

static void wider_than_a_panel(const fixture *f)
{
    for (int form = 0; form < 7; form += 2)
        check_form(f, 3, (widths){259, 66}, ALIGNED, form);
}

/* Long enough for every thread and block to come round again, with sums that are exact. */
static void long_columns_sum_exactly(const fixture *f)
{
    const int64_t rows = f->backend == TV_BACKEND_CUDA ? 1 << 25 : 1 << 18;
    const int64_t sizes[] = {2, 4, 8, 16, 32, 33};
    need_memory(f, rows * 33 * (int64_t)tv_type_size(f->type));
    for (size_t k = 0; k < COUNT_OF(sizes); ++k) {
        const int64_t n = sizes[k];
        tv_multivec *x = NULL, *c = NULL, *g = NULL;
        assert_ok(tv_multivec_create(&x, f->context, f->type, rows, n));
        assert_ok(tv_multivec_create(&c, f->context, f->type, n, n));
        assert_ok(tv_multivec_create(&g, f->context, f->type, n, n));
        assert_ok(tv_fill(tv_real(0.5), x));
        assert_ok(tv_fill_rows(tv_real(1), n - 1, 1, c));
        assert_ok(tv_update_gram_into(tv_real(1), x, c, tv_real(1), x, x, g));
        value *sums = values_of(g);
        for (int64_t i = 0; i < n * n; ++i)
            assert_exactly(sums[i], rows);
        free(sums);
        FREE_ALL(x, c, g);
    }
}

static void the_same_bits_again_and_from_a_graph(const fixture *f)
{
    for (int64_t n = 3; n < 100; n *= 4) {
        tv_multivec *x = NULL, *y = NULL;
        assert_ok(
            tv_multivec_create(&x, f->context, f->type, small_sizes_only() ? 3001 : 30001, n));
        assert_ok(tv_multivec_clone(&y, x));
        assert_ok(tv_fill_random(1, 0, x));
        sample c = sample_create(f, n, n, MISALIGNED), g = sample_create(f, n, n, ALIGNED);
        tv_graph *graph = NULL;
        assert_ok(tv_graph_begin(f->context));
        assert_ok(tv_update_gram_into(tv_real(1), x, c.x, tv_real(0), y, y, g.x));
        assert_fails(tv_gram_as(x, x, f->type, g.twin, n), TV_ERROR_RECORDING, "tv_gram");
        assert_ok(tv_graph_end(&graph, f->context));

        assert_ok(tv_update_gram_into(tv_real(1), x, c.x, tv_real(0), y, y, g.x));
        free(g.twin);
        g.twin = values_of(g.x);
        assert_ok(tv_fill(tv_real(NAN), y));
        assert_ok(tv_fill(tv_real(0), g.x));
        assert_ok(tv_graph_replay(graph));
        assert_true(creall(g.twin[0]) > 0);
        assert_sample(&g, 0);
        tv_graph_free(graph);
        sample_free(&c);
        sample_free(&g);
        FREE_ALL(x, y);
    }
}

static void nan_stays_in_its_row_and_behind_a_zero(const fixture *f)
{
    for (int64_t n = 2; n < 100; n *= 5) {
        sample x = sample_create(f, 40, n, ALIGNED), y = sample_create(f, 40, n, ALIGNED);
        sample c = sample_create(f, n, n, ALIGNED);
        x.twin[7] = NAN;
        sample_upload(&x);
        assert_ok(tv_update_from(tv_real(0), x.x, c.x, tv_real(1), y.x));
        assert_sample(&y, 0);
        assert_ok(tv_fill(tv_real(NAN), y.x));
        assert_ok(tv_update_from(tv_real(1), x.x, c.x, tv_real(0), y.x));
        expect_update(1, &x, &c, 0, &y);
        assert_sample(&y, 8 * n * epsilon_of(f->type));
        sample_free(&x);
        sample_free(&y);
        sample_free(&c);
    }
}

static void mismatches_are_refused(const fixture *f)
{
    const value six[] = {1, 2, 3, 4, 5, 6};
    tv_multivec *x = multivec_of(f, 3, 2, six), *wide = multivec_of(f, 2, 3, six);
    tv_multivec *c = multivec_of(f, 2, 2, six), *first = NULL, *top = NULL, *huge = NULL;
    assert_ok(tv_multivec_view_columns(&first, x, 0, 1));
    assert_ok(tv_multivec_view_rows(&top, x, 0, 2));
    assert_ok(tv_multivec_create(&huge, f->context, f->type, 0, TV_MAX_IN_PLACE_COLUMNS + 1));
    const tv_coef one = tv_real(1);
    double g[4] = {0};
    float floats[4] = {0};

    assert_refused(tv_gram(x, wide, g, 2), "x is 3 x 2 and y is 2 x 3");
    assert_refused(tv_gram(x, x, floats, 2), "g is an array of float");
    assert_refused(tv_gram(x, x, g, 1), "g_ld is 1");
    assert_refused(tv_gram_into(x, x, wide), "g is 2 x 3, but must be 2 x 2");
    assert_refused(tv_gram_into(x, x, top), "overlaps g (2 x 2)");
    assert_refused(tv_update_from(one, x, wide, one, x), "c is 2 x 3, but must be 2 x 2");
    assert_refused(tv_update_from(one, x, top, one, x), "c (2 x 2) overlaps y (3 x 2)");
    assert_refused(tv_update(one, first, g, 1, one, x), "x (3 x 1) overlaps y (3 x 2)");
    assert_refused(tv_update_from(tv_per_column(c), x, c, one, x), "must be constants");
    assert_refused(tv_update(one, huge, g, 1, one, huge), "at most 8192 columns");
    assert_refused(tv_update_gram(one, x, g, 2, one, x, x, g, 1), "g_ld is 1");
    assert_refused(tv_update_gram_into(one, x, c, one, x, NULL, c), "z is NULL");
    assert_holds(x, 1, 2, 3, 4, 5, 6);
    FREE_ALL(x, wide, c, first, top, huge);
}

int main(void)
{
    const test_case cases[] = {
        CASE(every_width_and_form, ON_BOTH, FLOATING_TYPES),
        CASE(the_first_columns_in_place, ON_BOTH, FLOATING_TYPES),
        CASE(wider_than_a_panel, ON_BOTH, FLOATING_TYPES),
        CASE(long_columns_sum_exactly, ON_BOTH, FLOATING_TYPES),
        CASE(the_same_bits_again_and_from_a_graph, ON_BOTH, FLOATING_TYPES),
        CASE(nan_stays_in_its_row_and_behind_a_zero, ON_BOTH, FLOATING_TYPES),
        CASE(mismatches_are_refused, ON_BOTH, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
