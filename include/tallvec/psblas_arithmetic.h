/* Part of tallvec_psblas.h: the routines for Float, Double, FloatComplex and DoubleComplex.
 * TV_TYPED(dotMultiVecDevice) is dotMultiVecDeviceDouble and so on; see psblas_each_type.h.
 *
 * Each acts on the first n rows of all the output's columns, with each operand's own pitch. An
 * input may have more columns than the output, but not fewer. One vector may serve as several
 * operands. What a zero coefficient multiplies is not read, except by scal. |.| is the true complex
 * modulus. */

/* The sum of conj(x) y, the Euclidean norm, the largest |x| and the sum of |x|. The host array
 * `res` gets one value per column of x. */
int TV_TYPED(dotMultiVecDevice)(TV_T *res, int n, void *x, void *y);
int TV_TYPED(nrm2MultiVecDevice)(TV_R *res, int n, void *x);
int TV_TYPED(amaxMultiVecDevice)(TV_R *res, int n, void *x);
int TV_TYPED(asumMultiVecDevice)(TV_R *res, int n, void *x);

/* x = alpha x, in all rows */
int TV_TYPED(scalMultiVecDevice)(TV_T alpha, void *x);

/* y = alpha x + beta y */
int TV_TYPED(axpbyMultiVecDevice)(int n, TV_T alpha, void *x, TV_T beta, void *y);

/* y = alpha x y, element by element */
int TV_TYPED(axyMultiVecDevice)(int n, TV_T alpha, void *x, void *y);

/* z = alpha x y + beta z, element by element */
int TV_TYPED(axybzMultiVecDevice)(int n, TV_T alpha, void *x, void *y, TV_T beta, void *z);

/* y = alpha x + beta y, then z = gamma y + delta z. The outputs have equally many columns. */
int TV_TYPED(upd_xyzMultiVecDevice)(int n, TV_T alpha, TV_T beta, TV_T gamma, TV_T delta, void *x,
                                    void *y, void *z);

/* y = a x + b y, then z = c y + d z, then w = e z + f w. The outputs have equally many columns. */
int TV_TYPED(xyzwMultiVecDevice)(int n, TV_T a, TV_T b, TV_T c, TV_T d, TV_T e, TV_T f, void *x,
                                 void *y, void *z, void *w);

/* x = alpha |x|, and y = alpha |x| */
int TV_TYPED(absMultiVecDevice)(int n, TV_T alpha, void *x);
int TV_TYPED_AS(absMultiVecDevice, 2)(int n, TV_T alpha, void *x, void *y);

/* ---- The same on bare device arrays, whose ends are not checked ----
 *
 * The m forms take `count` columns, `pitch` elements apart in every operand. `out` may be any of
 * the inputs. A failure prints its line, and a routine that returns a value then returns NaN. */

TV_T TV_SPGPU(dot)(spgpuHandle_t h, int n, TV_T *x, TV_T *y);
TV_R TV_SPGPU(nrm2)(spgpuHandle_t h, int n, TV_T *x);
TV_R TV_SPGPU(amax)(spgpuHandle_t h, int n, TV_T *x);
TV_R TV_SPGPU(asum)(spgpuHandle_t h, int n, TV_T *x);
void TV_SPGPU(mdot)(spgpuHandle_t h, TV_T *res, int n, TV_T *x, TV_T *y, int count, int pitch);
void TV_SPGPU(mnrm2)(spgpuHandle_t h, TV_R *res, int n, TV_T *x, int count, int pitch);
void TV_SPGPU(mamax)(spgpuHandle_t h, TV_R *res, int n, TV_T *x, int count, int pitch);
void TV_SPGPU(masum)(spgpuHandle_t h, TV_R *res, int n, TV_T *x, int count, int pitch);

/* out = alpha x, and out = alpha |x| */
void TV_SPGPU(scal)(spgpuHandle_t h, TV_T *out, int n, TV_T alpha, TV_T *x);
void TV_SPGPU(abs)(spgpuHandle_t h, TV_T *out, int n, TV_T alpha, TV_T *x);

/* out = alpha x + beta y */
void TV_SPGPU(axpby)(spgpuHandle_t h, TV_T *out, int n, TV_T beta, TV_T *y, TV_T alpha, TV_T *x);
void TV_SPGPU(maxpby)(spgpuHandle_t h, TV_T *out, int n, TV_T beta, TV_T *y, TV_T alpha, TV_T *x,
                      int count, int pitch);

/* out = alpha x y */
void TV_SPGPU(axy)(spgpuHandle_t h, TV_T *out, int n, TV_T alpha, TV_T *x, TV_T *y);
void TV_SPGPU(maxy)(spgpuHandle_t h, TV_T *out, int n, TV_T alpha, TV_T *x, TV_T *y, int count,
                    int pitch);

/* out = alpha x y + beta z */
void TV_SPGPU(axypbz)(spgpuHandle_t h, TV_T *out, int n, TV_T beta, TV_T *z, TV_T alpha, TV_T *x,
                      TV_T *y);
void TV_SPGPU(maxypbz)(spgpuHandle_t h, TV_T *out, int n, TV_T beta, TV_T *z, TV_T alpha, TV_T *x,
                       TV_T *y, int count, int pitch);

void TV_SPGPU(upd_xyz)(spgpuHandle_t h, int n, TV_T alpha, TV_T beta, TV_T gamma, TV_T delta,
                       TV_T *x, TV_T *y, TV_T *z);
void TV_SPGPU(xyzw)(spgpuHandle_t h, int n, TV_T a, TV_T b, TV_T c, TV_T d, TV_T e, TV_T f, TV_T *x,
                    TV_T *y, TV_T *z, TV_T *w);
