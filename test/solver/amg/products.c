/* Multigrid's sparse products and coarse matrices, against plain serial ones. */
#include <stdlib.h>

#include "solver/preconditioners/amg/coarsen.h"
#include "test/solver/amg/problem.h"

enum { SET_UP_TYPES = 1 << TV_DOUBLE | 1 << TV_CDOUBLE };

static tvi_amg_builder builder_for(const fixture *f)
{
    return (tvi_amg_builder){.setup = tvi_setup_begin("test", f->context), .type = f->type};
}

static const tvi_amg_space *uneven_space(tvi_amg_builder *builder, int64_t rows)
{
    tv_layout *layout = uneven_layout(rows);
    const tvi_amg_space *space = tvi_amg_space_of(builder, layout);
    tv_layout_free(layout);
    return space;
}

/* This rank's rows of m, with positions for columns. If `width` is not 0, all rows have it. */
static tvi_amg_matrix upload(tvi_amg_builder *builder, const csr *m, int width,
                             const tvi_amg_space *rows, const tvi_amg_space *columns)
{
    tvi_setup *setup = &builder->setup;
    const int32_t count = rows->numbering.owned;
    csr_arrays own = csr_export(m, builder->type, rows->numbering.first, count, 0);
    tvi_amg_matrix a = {.rows = {.count = count, .width = width},
                        .columns = columns,
                        .own_entries = own.row_starts[count],
                        .entries = m->row_starts[m->rows]};
    for (int64_t i = 0; i < m->rows; ++i)
        a.longest = tvk_max(a.longest, m->row_starts[i + 1] - m->row_starts[i]);
    int32_t *narrow = calloc(a.own_entries + 1, sizeof *narrow);
    for (int64_t k = 0; k < a.own_entries; ++k)
        narrow[k] = (int32_t)own.indices[k];
    a.rows.columns = tvi_upload(setup, narrow, a.own_entries, sizeof *narrow);
    a.rows.values = tvi_upload(setup, own.values, a.own_entries, tv_type_size(builder->type));
    if (width == 0) {
        a.rows.starts = tvi_upload(setup, own.row_starts, count + 1, sizeof(int64_t));
        a.rows.ends = a.rows.starts + 1;
    }
    free(narrow);
    csr_arrays_free(&own);
    return a;
}

/* Adds a row with `length` columns in a run, which wraps round. Its entries are small positive
 * integers, so that every sum is exact. */
static void add_run(csr *m, tv_type type, int64_t first, int64_t length)
{
    csr_add_row(m);
    for (int64_t k = 0; k < length; ++k)
        csr_add(m, (first + k) % m->columns,
                rounded_to(type, 1 + random_below(9) + I * (1 + random_below(9))));
}

/* The columns of each row ascend. */
static csr plain_product(const csr *left, const csr *right)
{
    csr product = csr_create(left->rows, right->columns);
    value *sums = calloc(right->columns, sizeof *sums);
    bool *is_reached = calloc(right->columns, sizeof *is_reached);
    for (int64_t i = 0; i < left->rows; ++i) {
        for (int64_t k = left->row_starts[i]; k < left->row_starts[i + 1]; ++k) {
            const int64_t inner = left->indices[k];
            for (int64_t n = right->row_starts[inner]; n < right->row_starts[inner + 1]; ++n) {
                sums[right->indices[n]] += left->values[k] * right->values[n];
                is_reached[right->indices[n]] = true;
            }
        }
        csr_add_row(&product);
        for (int64_t j = 0; j < right->columns; ++j) {
            if (!is_reached[j])
                continue;
            csr_add(&product, j, sums[j]);
            sums[j] = 0;
            is_reached[j] = false;
        }
    }
    free(sums);
    free(is_reached);
    return product;
}

static csr plain_adjoint(const csr *m)
{
    csr adjoint = csr_create(m->columns, m->rows);
    for (int64_t j = 0; j < m->columns; ++j) {
        csr_add_row(&adjoint);
        for (int64_t i = 0; i < m->rows; ++i)
            for (int64_t k = m->row_starts[i]; k < m->row_starts[i + 1]; ++k)
                if (m->indices[k] == j)
                    csr_add(&adjoint, i, conjl(m->values[k]));
    }
    return adjoint;
}

static void assert_product(tvi_amg_builder *builder, const tvi_amg_matrix *got,
                           const tvi_amg_space *rows, const csr *expected, bool sorted)
{
    tvi_setup *setup = &builder->setup;
    const int64_t count = got->rows.count, entries = got->own_entries;
    int64_t *starts = tvi_copy_to_host(setup, got->rows.starts, count, sizeof *starts);
    int64_t *ends = tvi_copy_to_host(setup, got->rows.ends, count, sizeof *ends);
    int32_t *columns = tvi_copy_to_host(setup, got->rows.columns, entries, sizeof *columns);
    void *values = tvi_copy_to_host(setup, got->rows.values, entries, tv_type_size(builder->type));
    int64_t *places = calloc(expected->columns, sizeof *places);
    assert_ok(setup->status);
    assert_int_equal(count, rows->numbering.owned);
    assert_int_equal(got->entries, expected->row_starts[expected->rows]);
    for (int64_t i = 0; i < count; ++i) {
        const int64_t *bounds = &expected->row_starts[rows->numbering.first + i];
        assert_int_equal(ends[i] - starts[i], bounds[1] - bounds[0]);
        for (int64_t k = starts[i]; k < ends[i]; ++k)
            places[columns[k]] = k;
        for (int64_t k = bounds[0]; k < bounds[1]; ++k) {
            const int64_t place = sorted ? starts[i] + k - bounds[0] : places[expected->indices[k]];
            assert_in_range(place, starts[i], ends[i] - 1);
            assert_int_equal(columns[place], expected->indices[k]);
            assert_exactly(load_value(builder->type, values, place), expected->values[k]);
        }
    }
    free(places);
    free(starts);
    free(ends);
    free(columns);
    free(values);
}

/* Whether the product fits. If so, it must be the plain one. */
static bool multiplies(const fixture *f, const csr *left, const csr *right,
                       tvi_amg_forecast forecast)
{
    tvi_amg_builder builder = builder_for(f);
    const tvi_amg_space *rows = uneven_space(&builder, left->rows);
    const tvi_amg_space *inner = uneven_space(&builder, right->rows);
    const tvi_amg_space *columns = uneven_space(&builder, right->columns);
    tvi_amg_matrix a = upload(&builder, left, 0, rows, inner), product;
    const tvi_amg_matrix b = upload(&builder, right, 0, inner, columns);
    tvi_amg_number_columns(&builder, &a);
    const bool fits = tvi_amg_multiply(&builder, &a, &b, forecast, &product);
    if (fits) {
        csr expected = plain_product(left, right);
        assert_product(&builder, &product, rows, &expected, forecast.sorted);
        csr_free(&expected);
    }
    assert_ok(tvi_amg_builder_end(&builder, test_comm()));
    return fits;
}

/* Row i has `width` columns from i on, so n rows in turn reach n + width - 1 columns. */
static csr band(tv_type type, int64_t rows, int64_t width)
{
    csr m = csr_create(rows, rows + width);
    for (int64_t i = 0; i < rows; ++i)
        add_run(&m, type, i, width);
    return m;
}

/* The rows of the product have the lengths on either side of what each table takes. A forecast of 1
 * starts with the smallest table, and leaves too little room for the first pass. */
static void each_table_gives_the_plain_product(const fixture *f)
{
    const int64_t lengths[] = {0,  1,   23,  24,  25,  48,  49,   96,
                               97, 192, 193, 384, 385, 900, 1535, TVK_MOST_PRODUCT_ENTRIES};
    const struct {
        int64_t width;
        double forecast;
    } trials[] = {{1, 1}, {3, 1}, {7, 30}, {13, 60}, {40, 120}, {3, 2000}};
    for (size_t t = 0; t < COUNT_OF(trials); ++t) {
        const int64_t width = trials[t].width;
        csr right = band(f->type, 1700, width), left = csr_create(300, right.rows);
        for (int64_t i = 0; i < 300; ++i) {
            const int64_t length = i % 9 == 0 ? lengths[i / 9 % COUNT_OF(lengths)] : width + i % 5;
            const int64_t terms = tvk_max(length - width + 1, 0);
            add_run(&left, f->type, random_below(right.rows - terms), terms);
        }
        assert_true(multiplies(f, &left, &right,
                               (tvi_amg_forecast){trials[t].forecast, INT64_MAX, t % 2 == 1}));
        csr_free(&left);
        csr_free(&right);
    }
}

static void a_product_that_fills_in_is_given_up(const fixture *f)
{
    enum { ROWS = 40, WIDTH = 4, LONGEST = TVK_MOST_PRODUCT_ENTRIES - WIDTH + 1 };
    csr right = band(f->type, 4000, WIDTH);
    const int64_t last_terms[] = {LONGEST, LONGEST + 1, 3900};
    for (size_t t = 0; t < COUNT_OF(last_terms); ++t) {
        csr left = csr_create(ROWS, right.rows);
        for (int64_t i = 0; i < ROWS; ++i)
            add_run(&left, f->type, i, i + 1 < ROWS ? 1 : last_terms[t]);
        const int64_t entries = (int64_t)ROWS * WIDTH + last_terms[t] - 1;
        assert_true(multiplies(f, &left, &right, (tvi_amg_forecast){4, entries}) == (t == 0));
        assert_false(multiplies(f, &left, &right, (tvi_amg_forecast){4, entries - 1}));
        csr_free(&left);
    }
    csr_free(&right);
}

static void the_galerkin_product_is_the_plain_one(const fixture *f)
{
    enum { ROWS = 700, COARSE_ROWS = 120, WIDTH = 3 };
    csr a = csr_create(ROWS, ROWS), p = csr_create(ROWS, COARSE_ROWS);
    for (int64_t i = 0; i < ROWS; ++i) {
        add_run(&a, f->type, random_below(ROWS), random_below(9));
        add_run(&p, f->type, random_below(COARSE_ROWS - 2 * WIDTH), WIDTH);
    }
    csr r = plain_adjoint(&p), ap = plain_product(&a, &p), expected = plain_product(&r, &ap);

    tvi_amg_builder builder = builder_for(f);
    const tvi_amg_space *fine = uneven_space(&builder, ROWS);
    const tvi_amg_space *coarse = uneven_space(&builder, COARSE_ROWS);
    tvi_amg_matrix own_a = upload(&builder, &a, 0, fine, fine), got;
    const tvi_amg_matrix own_p = upload(&builder, &p, WIDTH, fine, coarse);
    const tvi_amg_matrix own_r = tvi_amg_adjoint(&builder, &own_p, fine, false);
    tvi_amg_number_columns(&builder, &own_a);
    assert_true(tvi_amg_galerkin(&builder, &own_r, &own_a, &own_p, &got));
    assert_product(&builder, &got, coarse, &expected, true);
    assert_ok(tvi_amg_builder_end(&builder, test_comm()));
    csr all[] = {a, p, r, ap, expected};
    for (size_t k = 0; k < COUNT_OF(all); ++k)
        csr_free(&all[k]);
}

/* M x for a stored matrix of one rank. It frees x. */
static tv_multivec *times(const fixture *f, const tvi_amg_operator *m, tv_multivec *x)
{
    tv_multivec *y = NULL;
    assert_ok(tv_multivec_create(&y, f->context, f->type, m->local.matrix.rows, 1));
    const tvk_level_task task = {.type = f->type,
                                 .y_type = f->type,
                                 .columns = 1,
                                 .m = m->local.matrix,
                                 .gamma = 1,
                                 .x = tvi_columns(x),
                                 .y = tvi_columns(y)};
    assert_ok(f->context->backend->multigrid->level_pass(f->context->queue->handle, &task));
    assert_ok(f->context->backend->queue->wait(f->context->queue->handle));
    tv_multivec_free(x);
    return y;
}

/* Each level's matrix acts as R A P of the level above; the last level has its inverse. */
static void check_stored_levels(const problem *p)
{
    const fixture *f = &p->f;
    assert_ok(tv_amg_set_precision(p->amg, TV_AMG_DOUBLE));
    assert_ok(tv_precond_update(p->amg, 1));
    const tvi_amg_hierarchy *hierarchy = &((const tvi_amg *)p->amg->state)->hierarchy;
    assert_true(hierarchy->level_count >= 3);
    for (int l = 1; l < hierarchy->level_count; ++l) {
        const tvi_amg_level *coarse = &hierarchy->levels[l], *fine = coarse - 1;
        value *x = random_values(f->type, coarse->rows);
        tv_multivec *through = times(f, &fine->prolongator, multivec_of(f, coarse->rows, 1, x));
        tv_multivec *direct = multivec_of(f, coarse->rows, 1, x);
        through = times(f, &fine->restriction, times(f, &fine->a, through));
        if (coarse->is_inverted)
            through = times(f, &coarse->a, through);
        else
            direct = times(f, &coarse->a, direct);
        value *got = values_of(direct), *expected = values_of(through);
        for (int64_t i = 0; i < coarse->rows; ++i)
            assert_near(got[i], expected[i], 1e-10);
        FREE_ALL(through, direct);
        free(got);
        free(expected);
        free(x);
    }
}

static void each_stored_level_is_the_product_of_the_one_above(const fixture *f)
{
    csr matrices[] = {grid_matrix(f->type, (grid){2, 40, .jump = 100, .flux = 0.003}),
                      grid_matrix(f->type, (grid){3, 12, .wind = 5, .shift = 0.1 * I}),
                      elasticity_matrix(f->type, 2, 24)};
    double *coordinates = elasticity_coordinates(2, 24);
    for (size_t k = 0; k < COUNT_OF(matrices); ++k) {
        problem p = problem_create(f, &matrices[k], (recipe){.is_alone = true});
        if (k + 1 == COUNT_OF(matrices))
            give_coordinates(&p, 2, coordinates);
        check_stored_levels(&p);
        problem_free(&p);
        csr_free(&matrices[k]);
    }
    free(coordinates);
}

int main(void)
{
    const test_case cases[] = {
        CASE(each_table_gives_the_plain_product, ON_BOTH, SET_UP_TYPES),
        CASE(a_product_that_fills_in_is_given_up, ON_BOTH, SET_UP_TYPES),
        CASE(the_galerkin_product_is_the_plain_one, ON_BOTH, SET_UP_TYPES),
        CASE(each_stored_level_is_the_product_of_the_one_above, ON_BOTH, SET_UP_TYPES),
    };
    return RUN_RANKS_SUITE(cases);
}
