#include "test/solver/distributed/topics.h"

value global_element(tv_type type, int64_t row, int64_t column)
{
    const uint64_t hash = ((uint64_t)row * 1009 + (uint64_t)column + 1) * 0x9E3779B97F4A7C15U;
    const int re = (int)(hash >> 56) - 128, im = (int)(hash >> 48 & 0xFF) - 128;
    return rounded_to(type, (value)re + im * I);
}

value rounded_sum(tv_type type, value a, value b)
{
    if (is_single(type))
        return (float complex)a + (float complex)b;
    return (double complex)a + (double complex)b;
}

sample global_sample(const fixture *f, const tv_layout *layout, int64_t first_column,
                     int64_t columns, placement where)
{
    sample s = sample_create(f, tv_layout_local_rows(layout), columns, where);
    for (int64_t j = 0; j < columns; ++j)
        for (int64_t i = 0; i < s.rows; ++i)
            s.twin[i + j * s.rows] =
                global_element(f->type, tv_layout_global_row(layout, i), first_column + j);
    sample_upload(&s);
    return s;
}

int main(void)
{
    const test_case *topics[] = {layout_cases,  list_cases,  global_cases,   halo_cases,
                                 matrix_cases,  value_cases, assembly_cases, file_cases,
                                 measure_cases, NULL};
    return run_topics(topics);
}
