/* Tests of gather, scatter and insertion. */

static void TV_TYPED(gather_obeys_offsets_and_column)(const fixture *f)
{
    spgpuHandle_t h = start(f);
    vector x = vector_create(TV_CODE, 9, 2), buf = vector_create(TV_CODE, 5, 1);
    vector idx = vector_of_indices(4, (const int[]){1, 9, 0, 4});
    assert_done(TV_TYPED(igathMultiVecDevice)(x.x, 1, 3, 2, idx.x->v_, 3, buf.x->v_, 1));
    buf.twin[2] = AT(x, 8, 1), buf.twin[4] = AT(x, 3, 1);
    assert_vector(&buf);
    assert_done(TV_TYPED_AS(igathMultiVecDevice, VecIdx)(x.x, 0, 2, 2, idx.x, 0, buf.x->v_, 0));
    buf.twin[0] = AT(x, 0, 0), buf.twin[1] = AT(x, 4, 0);
    assert_vector(&buf);
    assert_silent(TV_SPGPU(gath)(h, buf.x->v_, 4, idx.x->v_, 1, x.x->v_));
    buf.twin[0] = AT(x, 0, 0), buf.twin[1] = AT(x, 8, 0), buf.twin[3] = AT(x, 3, 0);
    assert_vector(&buf);
    vector_free(&x), vector_free(&buf), vector_free(&idx);
}

static void TV_TYPED(scatter_obeys_offsets_and_column)(const fixture *f)
{
    spgpuHandle_t h = start(f);
    vector x = vector_create(TV_CODE, 9, 2), buf = vector_create(TV_CODE, 5, 1);
    vector idx = vector_of_indices(4, (const int[]){1, 9, 0, 4});
    const value beta = random_value(TV_CODE);
    assert_done(
        TV_TYPED(iscatMultiVecDevice)(x.x, 1, 3, 2, idx.x->v_, 3, buf.x->v_, 1, SCALAR(beta)));
    AT(x, 8, 1) = beta * AT(x, 8, 1) + buf.twin[2];
    AT(x, 3, 1) = beta * AT(x, 3, 1) + buf.twin[4];
    assert_vector(&x);

    AT(x, 4, 0) = f->type == TV_INT32 ? 0 : NAN;
    vector_upload(&x);
    assert_done(
        TV_TYPED_AS(iscatMultiVecDevice, VecIdx)(x.x, 0, 2, 2, idx.x, 0, buf.x->v_, 0, SCALAR(0)));
    AT(x, 0, 0) = buf.twin[0], AT(x, 4, 0) = buf.twin[1];
    assert_vector(&x);

    assert_silent(TV_SPGPU(scat)(h, x.x->v_, 2, buf.x->v_, idx.x->v_, 1, SCALAR(beta)));
    AT(x, 0, 0) = beta * AT(x, 0, 0) + buf.twin[0];
    AT(x, 8, 0) = beta * AT(x, 8, 0) + buf.twin[1];
    assert_vector(&x);
    vector_free(&x), vector_free(&buf), vector_free(&idx);
}

static void TV_TYPED(repeated_indices_sum_or_one_wins_whole)(const fixture *f)
{
    start(f);
    enum { N = 3000 };
    vector x = vector_create(TV_CODE, 2, 1), values = vector_create(TV_CODE, N, 1);
    vector idx = vector_of_indices(N, (const int[N]){0});
    for (int k = 0; k < N; ++k)
        values.twin[k] = rounded_to(TV_CODE, k + k * I);
    x.twin[0] = 0;
    vector_upload(&x), vector_upload(&values);
    assert_done(TV_TYPED(geinsMultiVecDevice)(N, idx.x, values.x, INS_ADD, 0, x.x));
    x.twin[0] = values.twin[N - 1] * N / 2;
    assert_vector(&x);

    TV_T got[2];
    assert_done(TV_TYPED(geinsMultiVecDevice)(N, idx.x, values.x, INS_OVERWRITE, 0, x.x));
    assert_done(TV_TYPED(readMultiVecDevice)(x.x, got));
    const value winner = load_value(TV_CODE, got, 0);
    assert_in_range((int)creall(winner), 0, N - 1);
    assert_exactly(winner, values.twin[(int)creall(winner)]);
    vector_free(&x), vector_free(&values), vector_free(&idx);
}

static void TV_TYPED(without_psblas_a_dupl_of_1_adds)(const fixture *f)
{
    start(f);
    vector x = vector_create(TV_CODE, 1, 1), values = vector_create(TV_CODE, 1, 1);
    vector idx = vector_of_indices(1, (const int[]){1});
    for (int dupl = 0; dupl < 4; ++dupl) {
        assert_done(TV_TYPED(geinsMultiVecDevice)(1, idx.x, values.x, dupl, 1, x.x));
        x.twin[0] = values.twin[0] + (dupl == 1 ? x.twin[0] : 0);
        assert_vector(&x);
    }
    vector_free(&x), vector_free(&values), vector_free(&idx);
}

static void TV_TYPED(geins_goes_column_to_column)(const fixture *f)
{
    start(f);
    vector x = vector_create(TV_CODE, 70, 2), values = vector_create(TV_CODE, 3, 3);
    vector idx = vector_of_indices(3, (const int[]){70, 2, 5});
    assert_done(TV_TYPED(geinsMultiVecDevice)(2, idx.x, values.x, INS_ADD, 1, x.x));
    for (int j = 0; j < 2; ++j)
        AT(x, 69, j) += AT(values, 0, j), AT(x, 1, j) += AT(values, 1, j);
    assert_vector(&x);
    assert_done(TV_TYPED(geinsMultiVecDevice)(3, idx.x, values.x, 2, 1, x.x));
    for (int j = 0; j < 2; ++j)
        for (int k = 0; k < 3; ++k)
            AT(x, (int)idx.twin[k] - 1, j) = AT(values, k, j);
    assert_vector(&x);
    vector_free(&x), vector_free(&values), vector_free(&idx);
}

static void TV_TYPED(an_index_past_the_end_is_skipped_and_reported)(const fixture *f)
{
    start(f);
    vector x = vector_create(TV_CODE, 3, 2), buf = vector_create(TV_CODE, 4, 1);
    vector idx = vector_of_indices(4, (const int[]){4, 2, INT_MAX, INT_MIN});
    assert_done(TV_TYPED(iscatMultiVecDevice)(x.x, 0, 4, 1, idx.x->v_, 1, buf.x->v_, 1, SCALAR(0)));
    assert_complains(cudaSync(), "past the end");
    assert_silent(cudaSync());
    AT(x, 1, 0) = buf.twin[1];
    assert_vector(&x);

    TV_T first;
    assert_done(TV_TYPED_AS(igathMultiVecDevice, VecIdx)(x.x, 1, 4, 1, idx.x, 1, buf.x->v_, 1));
    assert_prints(TV_TYPED(read)(buf.x->v_, &first, 1), SPGPU_SUCCESS, "past the end");
    buf.twin[1] = AT(x, 1, 1);
    assert_vector(&buf);
    vector_free(&x), vector_free(&buf), vector_free(&idx);
}

static void TV_TYPED(a_halo_goes_through_registered_memory)(const fixture *f)
{
    start(f);
    assert_int_equal(DeviceHasUVA(), 1);
    vector x = vector_create(TV_CODE, 5, 1), idx = vector_of_indices(4, (const int[]){1, 2, 5, 4});
    _Alignas(16) TV_R space[5] = {0};
    void *host = space + 1, *alias = NULL;
    assert_done(TV_TYPED(registerMapped)(host, &alias, 2, SCALAR(0)));
    assert_done(TV_TYPED_AS(igathMultiVecDevice, VecIdx)(x.x, 0, 2, 1, idx.x, 1, alias, 1));
    assert_silent(cudaSync());
    assert_exactly(load_value(TV_CODE, host, 1), x.twin[1]);
    assert_done(
        TV_TYPED_AS(iscatMultiVecDevice, VecIdx)(x.x, 0, 2, 3, idx.x, 1, alias, 1, SCALAR(0)));
    assert_done(unregisterMapped(host));
    x.twin[4] = x.twin[0], x.twin[3] = x.twin[1];
    assert_vector(&x);
    vector_free(&x), vector_free(&idx);
}
