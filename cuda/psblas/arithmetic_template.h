/* Defines what tallvec/psblas_arithmetic.h declares. */

int TV_TYPED(dotMultiVecDevice)(TV_T *res, int n, void *x, void *y)
{
    return TVP_CALL(tvp_reduce(TVK_DOT, TV_CODE, res, n, x, y));
}

int TV_TYPED(nrm2MultiVecDevice)(TV_R *res, int n, void *x)
{
    return TVP_CALL(tvp_reduce(TVK_NRM2, TV_CODE, res, n, x, x));
}

int TV_TYPED(amaxMultiVecDevice)(TV_R *res, int n, void *x)
{
    return TVP_CALL(tvp_reduce(TVK_AMAX, TV_CODE, res, n, x, x));
}

int TV_TYPED(asumMultiVecDevice)(TV_R *res, int n, void *x)
{
    return TVP_CALL(tvp_reduce(TVK_ASUM, TV_CODE, res, n, x, x));
}

int TV_TYPED(scalMultiVecDevice)(TV_T alpha, void *x)
{
    return TVP_CALL(tvp_scal(TV_CODE, COEF(alpha), x));
}

int TV_TYPED(axpbyMultiVecDevice)(int n, TV_T alpha, void *x, TV_T beta, void *y)
{
    return TVP_CALL(tvp_axpby(TV_CODE, n, COEF(alpha), x, COEF(beta), y));
}

int TV_TYPED(axyMultiVecDevice)(int n, TV_T alpha, void *x, void *y)
{
    return TVP_CALL(tvp_axy(TV_CODE, n, COEF(alpha), x, y));
}

int TV_TYPED(axybzMultiVecDevice)(int n, TV_T alpha, void *x, void *y, TV_T beta, void *z)
{
    return TVP_CALL(tvp_axybz(TV_CODE, n, COEF(alpha), x, y, COEF(beta), z));
}

int TV_TYPED(upd_xyzMultiVecDevice)(int n, TV_T alpha, TV_T beta, TV_T gamma, TV_T delta, void *x,
                                    void *y, void *z)
{
    const tv_coef coefs[] = {COEF(alpha), COEF(beta), COEF(gamma), COEF(delta)};
    return TVP_CALL(tvp_upd_xyz(TV_CODE, n, coefs, x, y, z));
}

int TV_TYPED(xyzwMultiVecDevice)(int n, TV_T a, TV_T b, TV_T c, TV_T d, TV_T e, TV_T f, void *x,
                                 void *y, void *z, void *w)
{
    const tv_coef coefs[] = {COEF(a), COEF(b), COEF(c), COEF(d), COEF(e), COEF(f)};
    return TVP_CALL(tvp_xyzw(TV_CODE, n, coefs, x, y, z, w));
}

int TV_TYPED(absMultiVecDevice)(int n, TV_T alpha, void *x)
{
    return TVP_CALL(tvp_abs(TV_CODE, n, COEF(alpha), x, x));
}

int TV_TYPED_AS(absMultiVecDevice, 2)(int n, TV_T alpha, void *x, void *y)
{
    return TVP_CALL(tvp_abs(TV_CODE, n, COEF(alpha), x, y));
}

TV_T TV_SPGPU(dot)(spgpuHandle_t h, int n, TV_T *x, TV_T *y)
{
    union {
        TV_R parts[2];
        TV_T value;
    } result = {{NAN, NAN}};
    (void)TVP_CALL(tvp_array_reduce(COLUMN(h, n), TVK_DOT, &result, x, y));
    return result.value;
}

TV_R TV_SPGPU(nrm2)(spgpuHandle_t h, int n, TV_T *x)
{
    TV_R result = NAN;
    (void)TVP_CALL(tvp_array_reduce(COLUMN(h, n), TVK_NRM2, &result, x, x));
    return result;
}

TV_R TV_SPGPU(amax)(spgpuHandle_t h, int n, TV_T *x)
{
    TV_R result = NAN;
    (void)TVP_CALL(tvp_array_reduce(COLUMN(h, n), TVK_AMAX, &result, x, x));
    return result;
}

TV_R TV_SPGPU(asum)(spgpuHandle_t h, int n, TV_T *x)
{
    TV_R result = NAN;
    (void)TVP_CALL(tvp_array_reduce(COLUMN(h, n), TVK_ASUM, &result, x, x));
    return result;
}

void TV_SPGPU(mdot)(spgpuHandle_t h, TV_T *res, int n, TV_T *x, TV_T *y, int count, int pitch)
{
    (void)TVP_CALL(tvp_array_reduce(COLUMNS(h, n, count, pitch), TVK_DOT, res, x, y));
}

void TV_SPGPU(mnrm2)(spgpuHandle_t h, TV_R *res, int n, TV_T *x, int count, int pitch)
{
    (void)TVP_CALL(tvp_array_reduce(COLUMNS(h, n, count, pitch), TVK_NRM2, res, x, x));
}

void TV_SPGPU(mamax)(spgpuHandle_t h, TV_R *res, int n, TV_T *x, int count, int pitch)
{
    (void)TVP_CALL(tvp_array_reduce(COLUMNS(h, n, count, pitch), TVK_AMAX, res, x, x));
}

void TV_SPGPU(masum)(spgpuHandle_t h, TV_R *res, int n, TV_T *x, int count, int pitch)
{
    (void)TVP_CALL(tvp_array_reduce(COLUMNS(h, n, count, pitch), TVK_ASUM, res, x, x));
}

void TV_SPGPU(scal)(spgpuHandle_t h, TV_T *out, int n, TV_T alpha, TV_T *x)
{
    (void)TVP_CALL(tvp_array_scal(COLUMN(h, n), out, COEF(alpha), x));
}

void TV_SPGPU(abs)(spgpuHandle_t h, TV_T *out, int n, TV_T alpha, TV_T *x)
{
    (void)TVP_CALL(tvp_array_abs(COLUMN(h, n), out, COEF(alpha), x));
}

void TV_SPGPU(axpby)(spgpuHandle_t h, TV_T *out, int n, TV_T beta, TV_T *y, TV_T alpha, TV_T *x)
{
    (void)TVP_CALL(tvp_array_axpby(COLUMN(h, n), out, COEF(alpha), x, COEF(beta), y));
}

void TV_SPGPU(maxpby)(spgpuHandle_t h, TV_T *out, int n, TV_T beta, TV_T *y, TV_T alpha, TV_T *x,
                      int count, int pitch)
{
    const tvp_layout layout = COLUMNS(h, n, count, pitch);
    (void)TVP_CALL(tvp_array_axpby(layout, out, COEF(alpha), x, COEF(beta), y));
}

void TV_SPGPU(axy)(spgpuHandle_t h, TV_T *out, int n, TV_T alpha, TV_T *x, TV_T *y)
{
    (void)TVP_CALL(tvp_array_axybz(COLUMN(h, n), out, COEF(alpha), x, y, tv_real(0), out));
}

void TV_SPGPU(maxy)(spgpuHandle_t h, TV_T *out, int n, TV_T alpha, TV_T *x, TV_T *y, int count,
                    int pitch)
{
    const tvp_layout layout = COLUMNS(h, n, count, pitch);
    (void)TVP_CALL(tvp_array_axybz(layout, out, COEF(alpha), x, y, tv_real(0), out));
}

void TV_SPGPU(axypbz)(spgpuHandle_t h, TV_T *out, int n, TV_T beta, TV_T *z, TV_T alpha, TV_T *x,
                      TV_T *y)
{
    (void)TVP_CALL(tvp_array_axybz(COLUMN(h, n), out, COEF(alpha), x, y, COEF(beta), z));
}

void TV_SPGPU(maxypbz)(spgpuHandle_t h, TV_T *out, int n, TV_T beta, TV_T *z, TV_T alpha, TV_T *x,
                       TV_T *y, int count, int pitch)
{
    const tvp_layout layout = COLUMNS(h, n, count, pitch);
    (void)TVP_CALL(tvp_array_axybz(layout, out, COEF(alpha), x, y, COEF(beta), z));
}

void TV_SPGPU(upd_xyz)(spgpuHandle_t h, int n, TV_T alpha, TV_T beta, TV_T gamma, TV_T delta,
                       TV_T *x, TV_T *y, TV_T *z)
{
    const tv_coef coefs[] = {COEF(alpha), COEF(beta), COEF(gamma), COEF(delta)};
    (void)TVP_CALL(tvp_array_upd_xyz(COLUMN(h, n), coefs, x, y, z));
}

void TV_SPGPU(xyzw)(spgpuHandle_t h, int n, TV_T a, TV_T b, TV_T c, TV_T d, TV_T e, TV_T f, TV_T *x,
                    TV_T *y, TV_T *z, TV_T *w)
{
    const tv_coef coefs[] = {COEF(a), COEF(b), COEF(c), COEF(d), COEF(e), COEF(f)};
    (void)TVP_CALL(tvp_array_xyzw(COLUMN(h, n), coefs, x, y, z, w));
}
