/* Tests of the spgpu kernels in tallvec/psblas_arithmetic.h. */

static void TV_TYPED(bare_reductions_match_the_reference)(const fixture *f)
{
    spgpuHandle_t h = start(f);
    enum { N = 70 };
    vector x = vector_create(TV_CODE, N + 3, COLUMNS), y = vector_create(TV_CODE, N + 3, COLUMNS);
    TV_T *left = x.x->v_, *right = y.x->v_, dot[COLUMNS];
    TV_R nrm2[COLUMNS], amax[COLUMNS], asum[COLUMNS];
    assert_silent(TV_SPGPU(mdot)(h, dot, N, left, right, COLUMNS, x.x->pitch_));
    assert_silent(TV_SPGPU(mnrm2)(h, nrm2, N, left, COLUMNS, x.x->pitch_));
    assert_silent(TV_SPGPU(mamax)(h, amax, N, left, COLUMNS, x.x->pitch_));
    assert_silent(TV_SPGPU(masum)(h, asum, N, left, COLUMNS, x.x->pitch_));
    for (int j = 0; j < COLUMNS; ++j)
        assert_reductions(&x, &y, N, j,
                          (value[]){load_value(TV_CODE, dot, j), nrm2[j], amax[j], asum[j]});
    dot[0] = TV_SPGPU(dot)(h, 9, left, right);
    assert_reductions(&x, &y, 9, 0,
                      (value[]){load_value(TV_CODE, dot, 0), TV_SPGPU(nrm2)(h, 9, left),
                                TV_SPGPU(amax)(h, 9, left), TV_SPGPU(asum)(h, 9, left)});
    assert_exactly(TV_SPGPU(nrm2)(h, 0, NULL), 0);

    assert_complains(nrm2[0] = TV_SPGPU(nrm2)(h, -1, left), "n is negative (-1)");
    assert_true(isnan(nrm2[0]));
    assert_complains(TV_SPGPU(masum)(h, asum, N, left, 2, N - 1), "pitch (69) is below n (70)");
    assert_complains(TV_SPGPU(dot)(NULL, N, left, right), "the handle is NULL");
    assert_complains(TV_SPGPU(dot)(h, N, left, NULL), "y is NULL");
    vector_free(&x), vector_free(&y);
}

/* With one column, the plain kernels; with more, their m forms. `out` is each operand in turn. */
static void TV_TYPED(check_bare_updates)(spgpuHandle_t h, tv_type type, int count)
{
    enum { N = 70 };
    vector v[4];
    TV_T *p[4];
    for (int k = 0; k < 4; ++k) {
        v[k] = vector_create(type, N + 3, count);
        p[k] = v[k].x->v_;
    }
    const int pitch = v[0].x->pitch_;
    const value a = random_value(type), b = random_value(type);
    const TV_T alpha = SCALAR(a), beta = SCALAR(b);
    for (int k = 0; k < 4; ++k) {
        count == 1 ? TV_SPGPU(axpby)(h, p[k], N, beta, p[1], alpha, p[0])
                   : TV_SPGPU(maxpby)(h, p[k], N, beta, p[1], alpha, p[0], count, pitch);
        expect_axpby(N, a, &v[0], b, &v[1], &v[k]);
        assert_vector(&v[k]);
        count == 1 ? TV_SPGPU(axy)(h, p[k], N, alpha, p[0], p[1])
                   : TV_SPGPU(maxy)(h, p[k], N, alpha, p[0], p[1], count, pitch);
        expect_product(N, a, &v[0], &v[1], 0, &v[k], &v[k]);
        assert_vector(&v[k]);
        count == 1 ? TV_SPGPU(axypbz)(h, p[k], N, beta, p[2], alpha, p[0], p[1])
                   : TV_SPGPU(maxypbz)(h, p[k], N, beta, p[2], alpha, p[0], p[1], count, pitch);
        expect_product(N, a, &v[0], &v[1], b, &v[2], &v[k]);
        assert_vector(&v[k]);
        randomise(&v[k]);
        if (count > 1)
            continue;
        TV_SPGPU(scal)(h, p[k], N, alpha, p[0]);
        expect_axpby(N, a, &v[0], 0, &v[k], &v[k]);
        assert_vector(&v[k]);
        TV_SPGPU(abs)(h, p[k], N, beta, p[1]);
        expect_abs(N, b, &v[1], &v[k]);
        assert_vector(&v[k]);
    }
    for (int k = 0; k < 4; ++k) {
        assert_vector(&v[k]);
        vector_free(&v[k]);
    }
}

static void TV_TYPED(bare_updates_write_to_any_output)(const fixture *f)
{
    spgpuHandle_t h = start(f);
    TV_TYPED(check_bare_updates)(h, f->type, 1);
    TV_TYPED(check_bare_updates)(h, f->type, COLUMNS);
}

static void TV_TYPED(bare_fused_updates_run_on_a_further_handle)(const fixture *f)
{
    start(f);
    spgpuHandle_t h = NULL;
    assert_done(spgpuCreate(&h, 0));
    vector x = vector_create(TV_CODE, 9, 1), y = vector_create(TV_CODE, 9, 1),
           z = vector_create(TV_CODE, 9, 1), w = vector_create(TV_CODE, 9, 1);
    value c[6];
    TV_T s[6];
    for (int k = 0; k < 6; ++k)
        s[k] = SCALAR(c[k] = random_value(TV_CODE));
    TV_SPGPU(upd_xyz)(h, 8, s[0], s[1], s[2], s[3], x.x->v_, y.x->v_, z.x->v_);
    expect_steps(8, c, 2, (vector *[]){&x, &y, &z});
    TV_SPGPU(xyzw)(h, 7, s[0], s[1], s[2], s[3], s[4], s[5], x.x->v_, y.x->v_, z.x->v_, w.x->v_);
    expect_steps(7, c, 3, (vector *[]){&x, &y, &z, &w});
    assert_silent(spgpuDestroy(h));
    assert_vector(&x), assert_vector(&y), assert_vector(&z), assert_vector(&w);
    vector_free(&x), vector_free(&y), vector_free(&z), vector_free(&w);
}
