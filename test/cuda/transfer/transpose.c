/* Transposes on the device, and on the way to and from it. */
#include <string.h>

#include "test/cuda/transfer/buffer.h"

typedef struct transpose_case {
    int64_t rows, columns, padding, panel_columns;
    char op;
} transpose_case;

static tv_status transpose(const fixture *f, direction way, char op, int64_t rows, int64_t columns,
                           const void *source, int64_t source_ld, void *target, int64_t target_ld,
                           int64_t panel_columns)
{
    if (way == COPY)
        return tv_copy_transposed_as(f->context, NULL, TV_WAIT, f->type, op, rows, columns, source,
                                     source_ld, target, target_ld);
    return (way == SET ? tv_set_transposed_as : tv_get_transposed_as)(
        f->context, NULL, TV_WAIT, f->type, op, rows, columns, source, source_ld, target, target_ld,
        panel_columns);
}

static void try_transpose(const fixture *f, route r, transpose_case c, int64_t skew)
{
    const int64_t size = (int64_t)tv_type_size(f->type);
    const int64_t source_ld = c.rows + c.padding, target_ld = c.columns + 2 * c.padding;
    const bool conjugates = is_complex(f->type) && (c.op == 'C' || c.op == 'c');
    buffer source = buffer_create(f->context, r.source, source_ld * c.columns * size, skew);
    buffer target = buffer_create(f->context, r.target, target_ld * c.rows * size, skew);
    assert_ok(transpose(f, r.way, c.op, c.rows, c.columns, source.data, source_ld, target.data,
                        target_ld, c.panel_columns));
    for (int64_t j = 0; j < c.columns; ++j) {
        for (int64_t i = 0; i < c.rows; ++i) {
            const int64_t from = i + j * source_ld, to = j + i * target_ld;
            if (conjugates)
                store_value(f->type, target.twin, to,
                            conjl(load_value(f->type, source.twin, from)));
            else
                memcpy(target.twin + to * size, source.twin + from * size, (size_t)size);
        }
    }
    assert_buffer(&target);
    buffer_free(&source);
    buffer_free(&target);
}

static void every_shape_and_panel_width(const fixture *f)
{
    const transpose_case cases[] = {{0, 3, 1, 0, 'T'},          {1, 1, 0, 0, 'c'},
                                    {3, 2, 0, 1, 't'},          {128, 64, 0, 0, 'C'},
                                    {131, 77, 1, 10, 'C'},      {2, 700, 3, 64, 'T'},
                                    {65, 33, 2, INT64_MAX, 'T'}};
    const int64_t real_size = (int64_t)tv_type_size(tv_type_real(f->type));
    for (int k = 0; k < ROUTES; ++k)
        for (size_t i = 0; i < COUNT_OF(cases); ++i)
            try_transpose(f, routes[k], cases[i], (int64_t)((k + i) % 2) * real_size);
}

/* Neither a whole column nor the panel that is asked for fits the staging memory. */
static void larger_than_the_panels(const fixture *f)
{
    need_memory(f, 256 << 20);
    for (int k = 0; k < PLAIN_ROUTES; ++k) {
        try_transpose(f, routes[k], (transpose_case){2200000, 2, 0, 0, 'T'}, 0);
        try_transpose(f, routes[k], (transpose_case){2, 2200000, 0, 1 << 30, 'T'}, 0);
    }
}

static void typed_forms_and_multivectors(const fixture *f)
{
    tv_multivec *x = multivec_of(f, 2, 1, (const value[]){0, 0});
    tv_multivec *y = multivec_of(f, 1, 2, (const value[]){0, 0});
    double complex *on_x = tv_multivec_data(x), host[2] = {1 + 2 * I, 3};
    assert_ok(tv_set_transposed(f->context, NULL, TV_WAIT, 'C', 1, 2, host, 1, on_x, 2, 0));
    assert_holds(x, 1 - 2 * I, 3);
    assert_ok(tv_transpose('c', x, y));
    assert_holds(y, 1 + 2 * I, 3);
    assert_ok(tv_get_transposed(f->context, NULL, TV_WAIT, 'T', 2, 1, on_x, 2, host, 1, 0));
    assert_exactly(host[0], 1 - 2 * I);
    assert_refused(tv_transpose('T', x, x), "x is 2 x 1, so y cannot be 2 x 1");
    assert_refused(tv_transpose('T', NULL, y), "x is NULL");
    tv_multivec_free(x);
    tv_multivec_free(y);
}

static void bad_arguments_change_nothing(const fixture *f)
{
    for (int k = 0; k < ROUTES; ++k) {
        const direction way = routes[k].way;
        buffer source = buffer_create(f->context, routes[k].source, 256, 0);
        buffer target = buffer_create(f->context, routes[k].target, 256, 0);
        char *from = source.data, *to = target.data;
        assert_refused(transpose(f, way, 'X', 3, 2, from, 3, to, 2, 0), "op is 'X'");
        assert_refused(transpose(f, way, 'n', 3, 2, from, 3, to, 2, 0), "op is 'n'");
        assert_refused(transpose(f, way, 0, 3, 2, from, 3, to, 2, 0), "op is character 0");
        assert_refused(transpose(f, way, 'T', -3, 2, from, 3, to, 2, 0), "rows is negative");
        assert_refused(transpose(f, way, 'T', 3, -2, from, 3, to, 2, 0), "columns is negative");
        assert_refused(transpose(f, way, 'T', 3, 2, from, 2, to, 2, 0), "source_ld");
        assert_refused(transpose(f, way, 'T', 2, 3, from, 2, to, 2, 0), "target_ld");
        assert_refused(transpose(f, way, 'T', 3, 2, from + 4, 3, to, 2, 0), "not aligned");
        assert_refused(transpose(f, way, 'T', 3, 3, to, 3, to, 3, 0), "overlaps target");
        if (way != COPY)
            assert_refused(transpose(f, way, 'T', 3, 2, from, 3, to, 2, -1),
                           "panel_columns is negative");
        assert_buffer(&target);
        buffer_free(&source);
        buffer_free(&target);
    }
}

int main(void)
{
    const test_case cases[] = {
        CASE(every_shape_and_panel_width, ON_BOTH, ALL_TYPES),
        CASE(larger_than_the_panels, ON_GPU, DOUBLE_ONLY),
        CASE(typed_forms_and_multivectors, ON_BOTH, 1 << TV_CDOUBLE),
        CASE(bad_arguments_change_nothing, ON_BOTH, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
