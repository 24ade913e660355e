/* Tests of the *MultiVecDevice routines in tallvec/psblas_arithmetic.h. */

static void TV_TYPED(reductions_match_the_reference)(const fixture *f)
{
    start(f);
    for (int k = 0; k < LENGTHS; ++k) {
        const int n = lengths[k];
        operands o = operands_create(TV_CODE, n);
        TV_T dot[COLUMNS + 1];
        TV_R nrm2[COLUMNS], amax[COLUMNS], asum[COLUMNS];
        dot[COLUMNS] = SCALAR(7);
        assert_done(TV_TYPED(dotMultiVecDevice)(dot, n, o.y.x, o.x.x));
        assert_done(TV_TYPED(nrm2MultiVecDevice)(nrm2, n, o.y.x));
        assert_done(TV_TYPED(amaxMultiVecDevice)(amax, n, o.y.x));
        assert_done(TV_TYPED(asumMultiVecDevice)(asum, n, o.y.x));
        assert_exactly(load_value(TV_CODE, dot, COLUMNS), 7);
        for (int j = 0; j < COLUMNS; ++j)
            assert_reductions(&o.y, &o.x, n, j,
                              (value[]){load_value(TV_CODE, dot, j), nrm2[j], amax[j], asum[j]});
        operands_check_and_free(&o);
    }
}

static void TV_TYPED(updates_match_the_reference)(const fixture *f)
{
    start(f);
    for (int k = 0; k < LENGTHS; ++k) {
        const int n = lengths[k];
        operands o = operands_create(TV_CODE, n);
        void *x = o.x.x, *y = o.y.x, *z = o.z.x, *w = o.w.x;
        const value *c = o.coefs;
        const TV_T s[] = {SCALAR(c[0]), SCALAR(c[1]), SCALAR(c[2]),
                          SCALAR(c[3]), SCALAR(c[4]), SCALAR(c[5])};

        assert_done(TV_TYPED(axpbyMultiVecDevice)(n, s[0], x, s[1], y));
        expect_axpby(n, c[0], &o.x, c[1], &o.y, &o.y);
        assert_operands(&o);
        assert_done(TV_TYPED(axyMultiVecDevice)(n, s[0], x, y));
        expect_product(n, c[0], &o.x, &o.y, 0, &o.y, &o.y);
        assert_operands(&o);
        assert_done(TV_TYPED(axybzMultiVecDevice)(n, s[0], x, y, s[1], z));
        expect_product(n, c[0], &o.x, &o.y, c[1], &o.z, &o.z);
        assert_operands(&o);
        assert_done(TV_TYPED(upd_xyzMultiVecDevice)(n, s[0], s[1], s[2], s[3], x, y, z));
        expect_steps(n, c, 2, (vector *[]){&o.x, &o.y, &o.z});
        assert_operands(&o);
        assert_done(
            TV_TYPED(xyzwMultiVecDevice)(n, s[0], s[1], s[2], s[3], s[4], s[5], x, y, z, w));
        expect_steps(n, c, 3, (vector *[]){&o.x, &o.y, &o.z, &o.w});
        assert_operands(&o);
        assert_done(TV_TYPED(absMultiVecDevice)(n, s[0], y));
        expect_abs(n, c[0], &o.y, &o.y);
        assert_done(TV_TYPED_AS(absMultiVecDevice, 2)(n, s[1], x, z));
        expect_abs(n, c[1], &o.x, &o.z);
        assert_done(TV_TYPED(scalMultiVecDevice)(s[2], w));
        expect_axpby(o.w.size, c[2], &o.w, 0, &o.w, &o.w);
        operands_check_and_free(&o);
    }
}

static void TV_TYPED(one_vector_may_be_several_operands)(const fixture *f)
{
    start(f);
    operands o = operands_create(TV_CODE, 5);
    const value *c = o.coefs;
    const TV_T s[] = {SCALAR(c[0]), SCALAR(c[1]), SCALAR(c[2]),
                      SCALAR(c[3]), SCALAR(c[4]), SCALAR(c[5])};
    vector *const choice[] = {&o.y, &o.z};
    for (unsigned bits = 0; bits < 16; ++bits) {
        vector *v[4];
        for (int k = 0; k < 4; ++k)
            v[k] = choice[bits >> k & 1];
        assert_done(TV_TYPED(axybzMultiVecDevice)(5, s[0], v[0]->x, v[1]->x, s[1], v[2]->x));
        expect_product(5, c[0], v[0], v[1], c[1], v[2], v[2]);
        assert_done(
            TV_TYPED(upd_xyzMultiVecDevice)(5, s[0], s[1], s[2], s[3], v[0]->x, v[1]->x, v[2]->x));
        expect_steps(5, c, 2, v);
        assert_operands(&o);
        assert_done(TV_TYPED(xyzwMultiVecDevice)(5, s[0], s[1], s[2], s[3], s[4], s[5], v[0]->x,
                                                 v[1]->x, v[2]->x, v[3]->x));
        expect_steps(5, c, 3, v);
        assert_operands(&o);
        randomise(&o.y), randomise(&o.z);
    }
    operands_check_and_free(&o);
}

static void TV_TYPED(a_zero_coefficient_does_not_read)(const fixture *f)
{
    start(f);
    operands o = operands_create(TV_CODE, 4);
    const TV_T zero = SCALAR(0), two = SCALAR(2);
    poison(&o.y, 4);
    assert_done(TV_TYPED(axpbyMultiVecDevice)(4, two, o.x.x, zero, o.y.x));
    expect_axpby(4, 2, &o.x, 0, &o.y, &o.y);
    assert_operands(&o);
    poison(&o.y, 4), poison(&o.z, 4);
    assert_done(TV_TYPED(upd_xyzMultiVecDevice)(4, two, zero, two, zero, o.x.x, o.y.x, o.z.x));
    expect_steps(4, (value[]){2, 0, 2, 0}, 2, (vector *[]){&o.x, &o.y, &o.z});
    assert_operands(&o);
    poison(&o.y, 4);
    assert_done(TV_TYPED(axybzMultiVecDevice)(4, zero, o.y.x, o.y.x, two, o.z.x));
    expect_axpby(4, 0, &o.y, 2, &o.z, &o.z);
    assert_vector(&o.z);

    TV_R largest[COLUMNS] = {0};
    assert_done(TV_TYPED(scalMultiVecDevice)(zero, o.y.x));
    assert_done(TV_TYPED(amaxMultiVecDevice)(largest, 5, o.y.x));
    assert_true(isnan(largest[0]) && isnan(largest[1]));
    randomise(&o.y);
    operands_check_and_free(&o);
}

static void TV_TYPED(norms_neither_overflow_nor_lose_elements)(const fixture *f)
{
    start(f);
    vector x = vector_create(TV_CODE, 64, 1);
    const long double huge = is_single(TV_CODE) ? 0x1p100L : 0x1p700L;
    TV_R result = 0;
    for (int k = 2; k < 64; ++k) {
        memset(x.twin, 0, 64 * sizeof *x.twin);
        const long double scale = k % 2 ? huge : 1 / huge;
        x.twin[0] = 3 * scale, x.twin[k] = -4 * scale;
        vector_upload(&x);
        assert_done(TV_TYPED(nrm2MultiVecDevice)(&result, 64, x.x));
        assert_exactly(result, 5 * scale);
        assert_done(TV_TYPED(amaxMultiVecDevice)(&result, 64, x.x));
        assert_exactly(result, 4 * scale);
        assert_done(TV_TYPED(asumMultiVecDevice)(&result, 64, x.x));
        assert_exactly(result, 7 * scale);
    }
    vector_free(&x);
}

static void TV_TYPED(size_zero_is_valid)(const fixture *f)
{
    start(f);
    vector x = vector_create(TV_CODE, 0, 2), idx = vector_create(TV_INT32, 0, 1);
    const TV_T one = SCALAR(1);
    TV_R norms[2] = {1, 1};
    assert_done(TV_TYPED(writeMultiVecDevice)(x.x, NULL));
    assert_done(TV_TYPED(setscalMultiVecDevice)(one, 1, 0, 1, x.x));
    assert_done(TV_TYPED(scalMultiVecDevice)(one, x.x));
    assert_done(TV_TYPED(axpbyMultiVecDevice)(0, one, x.x, one, x.x));
    assert_done(TV_TYPED(geinsMultiVecDevice)(0, idx.x, x.x, INS_ADD, 1, x.x));
    assert_done(TV_TYPED(igathMultiVecDevice)(x.x, 9, 0, 0, NULL, 0, NULL, 1));
    assert_done(TV_TYPED_AS(iscatMultiVecDevice, VecIdx)(x.x, 0, 0, 9, idx.x, 9, NULL, 1, one));
    assert_done(TV_TYPED(nrm2MultiVecDevice)(norms, 0, x.x));
    assert_true(norms[0] == 0 && norms[1] == 0);
    vector_free(&x), vector_free(&idx);
}
