/* Tests of tallvec/psblas_storage.h's buffers and copies. */

static void TV_TYPED(vectors_have_psblas_s_pitch)(const fixture *f)
{
    start(f);
    const int unit = 256 / sizeof(TV_T);
    const int shapes[][3] = {{5, 1, 5}, {5, 3, unit}, {unit, 2, unit}, {unit + 1, 2, 2 * unit},
                             {0, 1, 0}, {0, 4, 0}};
    assert_int_equal(spgpuSizeOf(TV_CODE), sizeof(TV_T));
    for (size_t k = 0; k < COUNT_OF(shapes); ++k) {
        MultiVectorDeviceParams p = getMultiVectorDeviceParams(shapes[k][1], shapes[k][0], TV_CODE);
        assert_int_equal(p.pitch, shapes[k][2]);
        p.pitch = 1;
        void *x = NULL;
        assert_done(allocMultiVecDevice(&x, &p));
        assert_int_equal(getMultiVecDeviceSize(x), shapes[k][0]);
        assert_int_equal(getMultiVecDeviceCount(x), shapes[k][1]);
        assert_int_equal(getMultiVecDevicePitch(x), shapes[k][2]);
        assert_silent(freeMultiVecDevice(x));
    }
}

static void TV_TYPED(buffers_hold_what_is_written)(const fixture *f)
{
    start(f);
    TV_T in[6], out[6];
    for (int k = 0; k < 6; ++k)
        in[k] = SCALAR(random_value(TV_CODE));
    void *flat = NULL, *multi = NULL, *none = in;
    assert_done(TV_TYPED(allocate)(&flat, 6));
    assert_done(TV_TYPED(allocateMulti)(&multi, 2, 3));
    assert_done(TV_TYPED(allocate)(&none, 0));
    assert_null(none);
    assert_done(TV_TYPED(write)(none, NULL, 0));

    assert_done(TV_TYPED(writeMulti)(multi, in, 2, 3));
    assert_done(TV_TYPED(readMulti)(multi, out, 3, 2));
    assert_memory_equal(in, out, sizeof in);

    assert_done(TV_TYPED(write)(flat, in, 6));
    assert_done(TV_TYPED_AS(write, First)(5, flat, in, 2, 1));
    assert_done(TV_TYPED(read)(flat, out, 6));
    assert_memory_equal(out, in, 4 * sizeof *in);
    assert_memory_equal(out + 4, in, 2 * sizeof *in);
    assert_done(TV_TYPED_AS(read, First)(2, flat, out, 2, 0));
    assert_memory_equal(out, in + 2, 2 * sizeof *in);

    assert_unsupported(TV_TYPED_AS(write, First)(0, flat, in, 2, 1), "first (0) is below base (1)");
    assert_unsupported(TV_TYPED(readMulti)(flat, out, -2, -3), "m is negative (-2)");
    assert_unsupported(TV_TYPED(allocate)(&none, -1), "n is negative (-1)");
    assert_silent(TV_TYPED(free)(flat));
    assert_silent(TV_TYPED(free)(multi));
    assert_silent(TV_TYPED(free)(NULL));
}

static void TV_TYPED(plain_copies_use_the_device_s_pitch)(const fixture *f)
{
    start(f);
    vector x = vector_create(TV_CODE, 3, 2), y = vector_create(TV_CODE, 3, 2);
    /* As Fortran may place it: one real number past a multiple of 16 bytes. */
    _Alignas(16) TV_R space[512 / sizeof(TV_R) + 1] = {0};
    void *host = space + 1;
    assert_done(TV_TYPED(readMultiVecDevice)(x.x, host));
    assert_exactly(load_value(TV_CODE, host, x.x->pitch_ + 2), AT(x, 2, 1));
    assert_done(TV_TYPED(writeMultiVecDevice)(y.x, host));
    memcpy(y.twin, x.twin, 6 * sizeof *x.twin);
    assert_vector(&y);
    vector_free(&x), vector_free(&y);
}

/* Without PSBLAS, an ld that equals the column count is no exception. */
static void TV_TYPED(r2_copies_obey_ld)(const fixture *f)
{
    start(f);
    const int unit = 256 / sizeof(TV_T);
    const struct {
        int size, count, ld;
    } layouts[] = {{3, 2, 3}, {3, 2, 5}, {3, 8, 8}, {3, 8, unit}, {3, unit, unit}, {0, 2, 0}};
    static TV_T in[64 * 64], out[64 * 64];
    for (size_t k = 0; k < COUNT_OF(layouts); ++k) {
        const int size = layouts[k].size, ld = layouts[k].ld;
        vector x = vector_create(TV_CODE, size, layouts[k].count);
        memset(in, 0, sizeof in), memset(out, 0, sizeof out);
        for (int j = 0; j < x.count; ++j)
            for (int i = 0; i < size; ++i)
                in[i + j * ld] = SCALAR(AT(x, i, j) = random_value(TV_CODE));
        assert_done(TV_TYPED_AS(writeMultiVecDevice, R2)(x.x, in, ld));
        assert_vector(&x);
        assert_done(TV_TYPED_AS(readMultiVecDevice, R2)(x.x, out, ld));
        assert_memory_equal(in, out, sizeof in);
        vector_free(&x);
    }
}

static void TV_TYPED(check_prints_the_size_and_address)(const fixture *f)
{
    start(f);
    vector x = vector_create(TV_CODE, 6, 2);
    char words[64];
    (void)snprintf(words, sizeof words, "size_ 6 and v_ %p", x.x->v_);
    assert_prints(TV_TYPED(checkMultiVecDevice)(x.x), SPGPU_SUCCESS, words);
    vector_free(&x);
}

static void TV_TYPED(setscal_fills_a_range_of_every_column)(const fixture *f)
{
    spgpuHandle_t h = start(f);
    vector x = vector_create(TV_CODE, 6, 2);
    const value a = random_value(TV_CODE), b = random_value(TV_CODE);
    assert_done(TV_TYPED(setscalMultiVecDevice)(SCALAR(a), 5, 6, 1, x.x));
    assert_done(TV_TYPED(setscalMultiVecDevice)(SCALAR(b), 0, 0, 0, x.x));
    assert_done(TV_TYPED(setscalMultiVecDevice)(SCALAR(b), 99, 98, 1, x.x));
    for (int j = 0; j < 2; ++j)
        AT(x, 4, j) = AT(x, 5, j) = a, AT(x, 0, j) = b;
    assert_silent(TV_SPGPU(setscal)(h, 2, 3, 1, SCALAR(a), x.x->v_));
    assert_silent(TV_SPGPU(setscal)(h, 2, 1, 1, SCALAR(a), NULL));
    AT(x, 1, 0) = AT(x, 2, 0) = a;
    assert_vector(&x);
    vector_free(&x);
}
