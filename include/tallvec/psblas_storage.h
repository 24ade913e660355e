/* Part of tallvec_psblas.h: the routines for Int, Float, Double, FloatComplex and DoubleComplex.
 * TV_TYPED(write) is writeDouble and so on; see psblas_each_type.h. Host arrays need only the
 * alignment of their real type. */

/* ---- Buffers of n elements, or of m * n ---- */

int TV_TYPED(allocate)(void **dev, int n);
int TV_TYPED(allocateMulti)(void **dev, int m, int n);
void TV_TYPED(free)(void *dev);

int TV_TYPED(write)(void *dev, TV_T *host, int n);
int TV_TYPED(read)(void *dev, TV_T *host, int n);
int TV_TYPED(writeMulti)(void *dev, TV_T *host, int m, int n);
int TV_TYPED(readMulti)(void *dev, TV_T *host, int m, int n);

/* host[k] goes to, or comes from, dev[first - base + k]. */
int TV_TYPED_AS(write, First)(int first, void *dev, TV_T *host, int n, int base);
int TV_TYPED_AS(read, First)(int first, void *dev, TV_T *host, int n, int base);

/* registerMappedMemory for n elements. */
int TV_TYPED(registerMapped)(void *host, void **dev, int n, TV_T unused);

/* ---- Multivectors ---- */

/* Prints size_ and v_ on standard error, for debugging. */
int TV_TYPED(checkMultiVecDevice)(void *vec);

/* The host array has pitch_ * count_ elements, laid out as the device's. All are copied. */
int TV_TYPED(writeMultiVecDevice)(void *vec, TV_T *host);
int TV_TYPED(readMultiVecDevice)(void *vec, TV_T *host);

/* Only size_ elements of each column move. The host's columns are ld >= size_ apart.
 *
 * In a program that is linked with PSBLAS, they are size_ apart if ld equals count_ and not pitch_,
 * because PSBLAS's block products pass the column count as ld. */
int TV_TYPED_AS(writeMultiVecDevice, R2)(void *vec, TV_T *host, int ld);
int TV_TYPED_AS(readMultiVecDevice, R2)(void *vec, TV_T *host, int ld);

/* x = val in all columns, in rows first - base to last - base. last < first does nothing. */
int TV_TYPED(setscalMultiVecDevice)(TV_T val, int first, int last, int base, void *x);

/* For k < n, let p = idx[first - base + k] - base and q = hfirst - base + k. In column `col` of x,
 * counted from 0, gather sets buf[q] = x[p], and scatter sets x[p] = beta x[p] + buf[q].
 *
 * idx and buf are device memory or mapped aliases; idxVec is an Int multivector. An index outside
 * x is skipped; one past its end is reported by a line at the next wait. With beta 1, repeated
 * indices add up in any order. With beta 0, one of them wins and x is not read. */
int TV_TYPED(igathMultiVecDevice)(void *x, int col, int n, int first, void *idx, int hfirst,
                                  void *buf, int base);
int TV_TYPED_AS(igathMultiVecDevice, VecIdx)(void *x, int col, int n, int first, void *idxVec,
                                             int hfirst, void *buf, int base);
int TV_TYPED(iscatMultiVecDevice)(void *x, int col, int n, int first, void *idx, int hfirst,
                                  void *buf, int base, TV_T beta);
int TV_TYPED_AS(iscatMultiVecDevice, VecIdx)(void *x, int col, int n, int first, void *idxVec,
                                             int hfirst, void *buf, int base, TV_T beta);

/* Scatters the first n rows of each column of valVec into that column of x. It adds them if dupl is
 * INS_ADD, or the number with which the linked PSBLAS adds (1 without PSBLAS); otherwise it
 * overwrites. If PSBLAS's generation is unknown, it takes only INS_ADD and INS_OVERWRITE. */
int TV_TYPED(geinsMultiVecDevice)(int n, void *idxVec, void *valVec, int dupl, int base, void *x);

/* ---- The same on bare device arrays, whose ends are not checked ---- */

void TV_SPGPU(setscal)(spgpuHandle_t h, int first, int last, int base, TV_T val, TV_T *y);
void TV_SPGPU(gath)(spgpuHandle_t h, TV_T *buf, int n, const int *idx, int base, const TV_T *y);
void TV_SPGPU(scat)(spgpuHandle_t h, TV_T *y, int n, const TV_T *buf, const int *idx, int base,
                    TV_T beta);
