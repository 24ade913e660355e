/* Each bad argument gives status 1 and one line, and changes nothing. */

/* Gives `bad`, with this n, for each vector of each routine that takes an n, in turn. */
static void TV_TYPED(check_each_operand)(void *good, void *bad, int n, const char *words)
{
    const TV_T s = SCALAR(2);
    TV_T dot[COLUMNS] = {s};
    TV_R norm[COLUMNS] = {2};
    assert_unsupported(TV_TYPED(nrm2MultiVecDevice)(norm, n, bad), words);
    assert_unsupported(TV_TYPED(amaxMultiVecDevice)(norm, n, bad), words);
    assert_unsupported(TV_TYPED(asumMultiVecDevice)(norm, n, bad), words);
    assert_unsupported(TV_TYPED(absMultiVecDevice)(n, s, bad), words);
    for (int k = 0; k < 4; ++k) {
        void *v[4] = {good, good, good, good};
        v[k] = bad;
        assert_unsupported(
            TV_TYPED(xyzwMultiVecDevice)(n, s, s, s, s, s, s, v[0], v[1], v[2], v[3]), words);
        if (k < 3) {
            assert_unsupported(TV_TYPED(axybzMultiVecDevice)(n, s, v[0], v[1], s, v[2]), words);
            assert_unsupported(TV_TYPED(upd_xyzMultiVecDevice)(n, s, s, s, s, v[0], v[1], v[2]),
                               words);
        }
        if (k < 2) {
            assert_unsupported(TV_TYPED(dotMultiVecDevice)(dot, n, v[0], v[1]), words);
            assert_unsupported(TV_TYPED(axpbyMultiVecDevice)(n, s, v[0], s, v[1]), words);
            assert_unsupported(TV_TYPED(axyMultiVecDevice)(n, s, v[0], v[1]), words);
            assert_unsupported(TV_TYPED_AS(absMultiVecDevice, 2)(n, s, v[0], v[1]), words);
        }
    }
    assert_exactly(load_value(TV_CODE, dot, 0), 2);
    assert_exactly(norm[0], 2);
}

/* The same for a handle that no routine takes. */
static void TV_TYPED(check_bad_handle)(void *good, void *bad, const char *words)
{
    TV_TYPED(check_each_operand)(good, bad, 1, words);
    const TV_T s = SCALAR(2);
    TV_T host[2 * 64] = {s};
    vector idx = vector_of_indices(1, (const int[]){1});
    void *raw = idx.x->v_, *buf = tv_multivec_data(good);
    assert_unsupported(TV_TYPED(scalMultiVecDevice)(s, bad), words);
    assert_unsupported(TV_TYPED(setscalMultiVecDevice)(s, 1, 1, 1, bad), words);
    assert_unsupported(TV_TYPED(checkMultiVecDevice)(bad), words);
    assert_unsupported(TV_TYPED(writeMultiVecDevice)(bad, host), words);
    assert_unsupported(TV_TYPED(readMultiVecDevice)(bad, host), words);
    assert_unsupported(TV_TYPED_AS(writeMultiVecDevice, R2)(bad, host, 9), words);
    assert_unsupported(TV_TYPED_AS(readMultiVecDevice, R2)(bad, host, 9), words);
    assert_unsupported(TV_TYPED(geinsMultiVecDevice)(1, idx.x, good, INS_ADD, 1, bad), words);
    assert_unsupported(TV_TYPED(geinsMultiVecDevice)(1, idx.x, bad, INS_ADD, 1, good), words);
    assert_unsupported(TV_TYPED(igathMultiVecDevice)(bad, 0, 1, 1, raw, 1, buf, 1), words);
    assert_unsupported(TV_TYPED(iscatMultiVecDevice)(bad, 0, 1, 1, raw, 1, buf, 1, s), words);
    assert_exactly(load_value(TV_CODE, host, 0), 2);
    vector_free(&idx);
}

static void TV_TYPED(bad_handles_are_refused)(const fixture *f)
{
    start(f);
    vector good = vector_create(TV_CODE, 5, COLUMNS),
           integers = vector_create(TV_INT32, 5, COLUMNS);
    tv_multivec *rows = NULL, *foreign = NULL, *endless = NULL;
    assert_ok(tv_multivec_view_rows(&rows, good.x, 1, 3));
    assert_ok(tv_multivec_create(&foreign, f->context, TV_CODE, 5, COLUMNS));
    assert_ok(tv_multivec_create(&endless, tv_multivec_context(good.x), TV_CODE, 1LL << 31, 0));

    TV_TYPED(check_bad_handle)(good.x, NULL, "is NULL");
    TV_TYPED(check_bad_handle)(good.x, integers.x, "holds int32, not");
    TV_TYPED(check_bad_handle)(good.x, rows, "is a row view");
    TV_TYPED(check_bad_handle)(good.x, foreign, "another context");
    TV_TYPED(check_bad_handle)(good.x, endless, "2147483648 x 0");
    assert_int_equal(getMultiVecDeviceSize(endless), -1);

    assert_vector(&good), assert_vector(&integers);
    tv_multivec_free(rows), tv_multivec_free(foreign), tv_multivec_free(endless);
    vector_free(&good), vector_free(&integers);
}

static void TV_TYPED(bad_lengths_and_columns_are_refused)(const fixture *f)
{
    start(f);
    vector x = vector_create(TV_CODE, 5, COLUMNS), low = vector_create(TV_CODE, 4, COLUMNS),
           thin = vector_create(TV_CODE, 5, 1);
    const TV_T s = SCALAR(2);
    TV_T host[COLUMNS * 5];
    TV_TYPED(check_each_operand)(x.x, low.x, 5, "n (5) exceeds the size of");
    TV_TYPED(check_each_operand)(x.x, x.x, -1, "n is negative (-1)");

    const char *fewer = "has fewer columns (1) than";
    assert_unsupported(TV_TYPED(dotMultiVecDevice)(host, 5, x.x, thin.x), fewer);
    assert_unsupported(TV_TYPED(axpbyMultiVecDevice)(5, s, thin.x, s, x.x), fewer);
    assert_unsupported(TV_TYPED(axyMultiVecDevice)(5, s, thin.x, x.x), fewer);
    assert_unsupported(TV_TYPED(axybzMultiVecDevice)(5, s, x.x, thin.x, s, x.x), fewer);
    assert_unsupported(TV_TYPED(upd_xyzMultiVecDevice)(5, s, s, s, s, x.x, x.x, thin.x), fewer);
    assert_unsupported(TV_TYPED_AS(absMultiVecDevice, 2)(5, s, thin.x, x.x), fewer);

    assert_unsupported(TV_TYPED(dotMultiVecDevice)(NULL, 5, x.x, x.x), "res is NULL");
    assert_unsupported(TV_TYPED(writeMultiVecDevice)(x.x, NULL), "host is NULL");
    assert_unsupported(TV_TYPED_AS(readMultiVecDevice, R2)(x.x, host, 4), "ld (4) is below");
    assert_unsupported(TV_TYPED_AS(writeMultiVecDevice, R2)(x.x, host, COLUMNS), "is below");
    assert_unsupported(TV_TYPED(setscalMultiVecDevice)(s, 0, 2, 1, x.x), "first (0) is below base");
    assert_unsupported(TV_TYPED(setscalMultiVecDevice)(s, 1, 6, 1, x.x), "last (6, with base 1)");
    assert_unsupported(TV_TYPED(setscalMultiVecDevice)(s, INT_MIN, INT_MAX, INT_MIN, x.x), "last");
    assert_vector(&x), assert_vector(&low), assert_vector(&thin);
    vector_free(&x), vector_free(&low), vector_free(&thin);
}

static void TV_TYPED(bad_index_arguments_are_refused)(const fixture *f)
{
    start(f);
    vector x = vector_create(TV_CODE, 5, COLUMNS), values = vector_create(TV_CODE, 4, 1);
    vector idx = vector_of_indices(3, (const int[]){1, 2, 3});
    void *buf = values.x->v_;
    TV_T s = SCALAR(2);
    const struct {
        int col, n, first, hfirst;
        void *idx, *buf;
        const char *words;
    } calls[] = {
        {2, 1, 1, 1, idx.x, buf, "col (2)"},
        {-1, 1, 1, 1, idx.x, buf, "col (-1)"},
        {0, -1, 1, 1, idx.x, buf, "n is negative"},
        {0, 3, 2, 1, idx.x, buf, "exceed the size of idxVec (3)"},
        {0, 2, INT_MAX, 1, idx.x, buf, "exceed the size of idxVec (3)"},
        {0, 1, 0, 1, idx.x, buf, "first (0) is below base (1)"},
        {0, 1, 1, 0, idx.x, buf, "hfirst (0) is below base (1)"},
        {0, 1, 1, 1, NULL, buf, "idxVec is NULL"},
        {0, 1, 1, 1, x.x, buf, "not int32"},
        {0, 1, 1, 1, idx.x, NULL, "buf is NULL"},
        {0, 1, 1, 1, idx.x, f->backend == TV_BACKEND_CUDA ? &s : NULL, "buf "},
    };
    for (size_t k = 0; k < COUNT_OF(calls); ++k) {
#define ARGUMENTS x.x, calls[k].col, calls[k].n, calls[k].first, calls[k].idx, calls[k].hfirst
        assert_unsupported(TV_TYPED_AS(igathMultiVecDevice, VecIdx)(ARGUMENTS, calls[k].buf, 1),
                           calls[k].words);
        assert_unsupported(TV_TYPED_AS(iscatMultiVecDevice, VecIdx)(ARGUMENTS, calls[k].buf, 1, s),
                           calls[k].words);
#undef ARGUMENTS
    }
    assert_unsupported(TV_TYPED(igathMultiVecDevice)(x.x, 0, 1, 1, NULL, 1, buf, 1), "idx is NULL");
    assert_unsupported(TV_TYPED(geinsMultiVecDevice)(4, idx.x, x.x, 1, 1, values.x), "idxVec (3)");
    assert_unsupported(TV_TYPED(geinsMultiVecDevice)(5, idx.x, values.x, 1, 1, x.x), "valVec (4)");
    assert_unsupported(TV_TYPED(geinsMultiVecDevice)(3, idx.x, values.x, 1, 1, x.x), "fewer");
    assert_unsupported(TV_TYPED(geinsMultiVecDevice)(3, idx.x, x.x, 1, 1, x.x), "valVec");
    assert_vector(&x), assert_vector(&values);
    vector_free(&x), vector_free(&values), vector_free(&idx);
}
