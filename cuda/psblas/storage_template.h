/* Defines what tallvec/psblas_storage.h declares. */

int TV_TYPED(allocate)(void **dev, int n)
{
    return TVP_CALL(tvp_allocate_buffer(dev, sizeof(TV_T), 1, n));
}

int TV_TYPED(allocateMulti)(void **dev, int m, int n)
{
    return TVP_CALL(tvp_allocate_buffer(dev, sizeof(TV_T), m, n));
}

void TV_TYPED(free)(void *dev)
{
    (void)TVP_CALL(tvp_free_buffer(dev));
}

int TV_TYPED(write)(void *dev, TV_T *host, int n)
{
    return TVP_CALL(tvp_copy_buffer(TVK_TO_DEVICE, dev, host, sizeof *host, 1, n, 0, 0));
}

int TV_TYPED(read)(void *dev, TV_T *host, int n)
{
    return TVP_CALL(tvp_copy_buffer(TVK_TO_HOST, dev, host, sizeof *host, 1, n, 0, 0));
}

int TV_TYPED(writeMulti)(void *dev, TV_T *host, int m, int n)
{
    return TVP_CALL(tvp_copy_buffer(TVK_TO_DEVICE, dev, host, sizeof *host, m, n, 0, 0));
}

int TV_TYPED(readMulti)(void *dev, TV_T *host, int m, int n)
{
    return TVP_CALL(tvp_copy_buffer(TVK_TO_HOST, dev, host, sizeof *host, m, n, 0, 0));
}

int TV_TYPED_AS(write, First)(int first, void *dev, TV_T *host, int n, int base)
{
    return TVP_CALL(tvp_copy_buffer(TVK_TO_DEVICE, dev, host, sizeof *host, 1, n, first, base));
}

int TV_TYPED_AS(read, First)(int first, void *dev, TV_T *host, int n, int base)
{
    return TVP_CALL(tvp_copy_buffer(TVK_TO_HOST, dev, host, sizeof *host, 1, n, first, base));
}

int TV_TYPED(registerMapped)(void *host, void **dev, int n, TV_T unused)
{
    return TVP_CALL(tvp_register_array(host, dev, sizeof unused, n));
}

int TV_TYPED(checkMultiVecDevice)(void *vec)
{
    return TVP_CALL(tvp_print_vector(TV_CODE, vec));
}

int TV_TYPED(writeMultiVecDevice)(void *vec, TV_T *host)
{
    return TVP_CALL(tvp_copy_whole(TVK_TO_DEVICE, TV_CODE, vec, host));
}

int TV_TYPED(readMultiVecDevice)(void *vec, TV_T *host)
{
    return TVP_CALL(tvp_copy_whole(TVK_TO_HOST, TV_CODE, vec, host));
}

int TV_TYPED_AS(writeMultiVecDevice, R2)(void *vec, TV_T *host, int ld)
{
    return TVP_CALL(tvp_copy_columns(TVK_TO_DEVICE, TV_CODE, vec, host, ld));
}

int TV_TYPED_AS(readMultiVecDevice, R2)(void *vec, TV_T *host, int ld)
{
    return TVP_CALL(tvp_copy_columns(TVK_TO_HOST, TV_CODE, vec, host, ld));
}

int TV_TYPED(setscalMultiVecDevice)(TV_T val, int first, int last, int base, void *x)
{
    return TVP_CALL(tvp_setscal(TV_CODE, COEF(val), first, last, base, x));
}

int TV_TYPED(igathMultiVecDevice)(void *x, int col, int n, int first, void *idx, int hfirst,
                                  void *buf, int base)
{
    const tvp_exchange exchange = {x, col, n, first, idx, hfirst, buf, base};
    return TVP_CALL(tvp_exchange_rows(TV_CODE, TVP_INDEX_ARRAY, &exchange, NULL));
}

int TV_TYPED_AS(igathMultiVecDevice, VecIdx)(void *x, int col, int n, int first, void *idxVec,
                                             int hfirst, void *buf, int base)
{
    const tvp_exchange exchange = {x, col, n, first, idxVec, hfirst, buf, base};
    return TVP_CALL(tvp_exchange_rows(TV_CODE, TVP_INDEX_VECTOR, &exchange, NULL));
}

int TV_TYPED(iscatMultiVecDevice)(void *x, int col, int n, int first, void *idx, int hfirst,
                                  void *buf, int base, TV_T beta)
{
    const tvp_exchange exchange = {x, col, n, first, idx, hfirst, buf, base};
    const tv_coef coef = COEF(beta);
    return TVP_CALL(tvp_exchange_rows(TV_CODE, TVP_INDEX_ARRAY, &exchange, &coef));
}

int TV_TYPED_AS(iscatMultiVecDevice, VecIdx)(void *x, int col, int n, int first, void *idxVec,
                                             int hfirst, void *buf, int base, TV_T beta)
{
    const tvp_exchange exchange = {x, col, n, first, idxVec, hfirst, buf, base};
    const tv_coef coef = COEF(beta);
    return TVP_CALL(tvp_exchange_rows(TV_CODE, TVP_INDEX_VECTOR, &exchange, &coef));
}

int TV_TYPED(geinsMultiVecDevice)(int n, void *idxVec, void *valVec, int dupl, int base, void *x)
{
    return TVP_CALL(tvp_insert(TV_CODE, n, idxVec, valVec, dupl, base, x));
}

void TV_SPGPU(setscal)(spgpuHandle_t h, int first, int last, int base, TV_T val, TV_T *y)
{
    (void)TVP_CALL(tvp_array_setscal(h, TV_CODE, first, last, base, COEF(val), y));
}

void TV_SPGPU(gath)(spgpuHandle_t h, TV_T *buf, int n, const int *idx, int base, const TV_T *y)
{
    (void)TVP_CALL(tvp_array_exchange(COLUMN(h, n), y, idx, base, buf, NULL));
}

void TV_SPGPU(scat)(spgpuHandle_t h, TV_T *y, int n, const TV_T *buf, const int *idx, int base,
                    TV_T beta)
{
    const tv_coef coef = COEF(beta);
    (void)TVP_CALL(tvp_array_exchange(COLUMN(h, n), y, idx, base, buf, &coef));
}
