/* What --enable-psblas-2024 changes. Built once for each setting. */
#include "test/cuda/psblas/support.h"

#if TV_PSBLAS_2024
enum { ADD = 0, OVERWRITE = 1 };
typedef int byte_count;
typedef long long_byte_count;
#else
enum { OVERWRITE = 0, ADD = 1 };
typedef size_t byte_count;
typedef size_t long_byte_count;
#endif

/* These clash with the header's if it has the other tree's. */
// NOLINTBEGIN(readability-redundant-declaration)
int allocRemoteBuffer(void **dev, byte_count bytes);
int writeRemoteBuffer(void *host, void *dev, byte_count bytes);
int readRemoteBuffer(void *host, void *dev, byte_count bytes);
int registerMappedMemory(void *host, void **dev, byte_count bytes);
int allocMappedMemory(void **host, void **dev, byte_count bytes);
int hostRegisterMapped(void *host, long_byte_count bytes);
// NOLINTEND(readability-redundant-declaration)

static void geins_numbers_its_modes_as_the_tree_does(const fixture *f)
{
    start(f);
    assert_true((int)INS_ADD == ADD && (int)INS_OVERWRITE == OVERWRITE);
    vector x = vector_create(TV_DOUBLE, 1, 1), values = vector_create(TV_DOUBLE, 1, 1);
    vector idx = vector_of_indices(1, (const int[]){1});
    for (int dupl = 0; dupl < 3; ++dupl) {
        assert_done(geinsMultiVecDeviceDouble(1, idx.x, values.x, dupl, 1, x.x));
        x.twin[0] = values.twin[0] + (dupl == ADD ? x.twin[0] : 0);
        assert_vector(&x);
    }
    vector_free(&x), vector_free(&values), vector_free(&idx);
}

/* A caller that passes an int may leave anything in the upper half of the register. */
static void byte_counts_are_as_wide_as_the_tree_s(const fixture *f)
{
    start(f);
    int (*volatile allocate)(void **, uint64_t) =
        (int (*)(void **, uint64_t))(void (*)(void))allocRemoteBuffer;
    const uint64_t eight_in_the_lower_half = (UINT64_C(1) << 50) + 8;
    void *buffer = NULL;
    if (TV_PSBLAS_2024)
        assert_done(allocate(&buffer, eight_in_the_lower_half));
    else
        assert_prints(allocate(&buffer, eight_in_the_lower_half), SPGPU_OUTOFMEMORY, "memory");
    assert_done(freeRemoteBuffer(buffer));
    assert_unsupported(allocRemoteBuffer(&buffer, (byte_count)-1), "bytes is negative");
    assert_null(buffer);
    assert_done(allocRemoteBuffer(&buffer, 0));
}

int main(void)
{
    static const test_case cases[] = {
        CASE(geins_numbers_its_modes_as_the_tree_does, ON_BOTH, DOUBLE_ONLY),
        CASE(byte_counts_are_as_wide_as_the_tree_s, ON_BOTH, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
