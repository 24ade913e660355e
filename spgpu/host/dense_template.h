/* CBLAS names a type by a letter, and takes complex coefficients by address. */
#if IS_COMPLEX
#define CBLAS(name) _Generic((R)0, float : cblas_c##name, double : cblas_z##name)
#define COEF(value) (&(value))
#else
#define CBLAS(name) _Generic((R)0, float : cblas_s##name, double : cblas_d##name)
#define COEF(value) (value)
#endif
#define CONSTANT(scalar) ((scalar).TVK_PASTE(as_, TYPE_NAME))

static void TYPED(gemm)(const tvk_gemm_task *task)
{
    const strides a = strides_of(task->a, task->op_a), b = strides_of(task->b, task->op_b);
    const int64_t rows = block_extent(a.row, 1), inner = block_extent(a.column, b.row);
    const int64_t columns = block_extent(b.column, task->c.pitch);
    const T alpha = CONSTANT(task->alpha), one = TYPED(tvk_from_parts)(1, 0, NULL);

    for (int64_t j = 0; j < task->columns; j += columns) {
        for (int64_t i = 0; i < task->rows; i += rows) {
            for (int64_t k = 0; k < task->inner; k += inner) {
                const T beta = k == 0 ? CONSTANT(task->beta) : one;
                CBLAS(gemm)
                (CblasColMajor, cblas_op[task->op_a], cblas_op[task->op_b],
                 block_length(i, rows, task->rows), block_length(j, columns, task->columns),
                 block_length(k, inner, task->inner), COEF(alpha),
                 (const T *)task->a.data + i * a.row + k * a.column, block_pitch(task->a),
                 (const T *)task->b.data + k * b.row + j * b.column, block_pitch(task->b),
                 COEF(beta), (T *)task->c.data + i + j * task->c.pitch, block_pitch(task->c));
            }
        }
    }
}

static void TYPED(gemv)(const tvk_gemv_task *task)
{
    const bool plain = task->op == TVK_OP_N;
    const int64_t outputs = plain ? task->rows : task->columns;
    const int64_t inputs = plain ? task->columns : task->rows;
    const strides a = strides_of(task->a, task->op);
    const int64_t rows = block_extent(a.row, task->y.pitch);
    const int64_t inner = block_extent(a.column, task->x.pitch);
    const T alpha = CONSTANT(task->alpha), one = TYPED(tvk_from_parts)(1, 0, NULL);

    for (int64_t i = 0; i < outputs; i += rows) {
        for (int64_t k = 0; k < inputs; k += inner) {
            const int m = block_length(i, rows, outputs), n = block_length(k, inner, inputs);
            const T beta = k == 0 ? CONSTANT(task->beta) : one;
            CBLAS(gemv)
            (CblasColMajor, cblas_op[task->op], plain ? m : n, plain ? n : m, COEF(alpha),
             (const T *)task->a.data + i * a.row + k * a.column, block_pitch(task->a),
             (const T *)task->x.data + vector_offset(k, n, inputs, task->x.pitch),
             block_pitch(task->x), COEF(beta),
             (T *)task->y.data + vector_offset(i, m, outputs, task->y.pitch), block_pitch(task->y));
        }
    }
}

/* A tile of op(matrix) as columns: where it lies if that serves, or else put into `buffer`. */
TVK_FORMULA tvk_columns TYPED(tile_of)(tvk_columns matrix, tvk_op op, int64_t row, int64_t rows,
                                       int64_t column, int64_t columns, T *buffer)
{
    if (!matrix.data) {
        for (int64_t i = 0; i < rows; ++i)
            buffer[i] = TYPED(tvk_from_parts)(0, 0, NULL);
        return (tvk_columns){buffer, 0};
    }
    const strides apart = strides_of(matrix, op);
    T *first = (T *)matrix.data + row * apart.row + column * apart.column;
    if (op == TVK_OP_N)
        return (tvk_columns){first, matrix.pitch};
    for (int64_t i = 0; i < rows; ++i) {
        for (int64_t j = 0; j < columns; ++j) {
            const T element = first[j + i * matrix.pitch];
            buffer[i + j * rows] = op == TVK_OP_C ? TYPED(tvk_conj)(element) : element;
        }
    }
    return (tvk_columns){buffer, rows};
}

TVK_VECTORISED static void TYPED(geam_tile)(const tvk_geam_task *task, int64_t row, int64_t rows,
                                            int64_t column, int64_t columns)
{
    T buffers[2][TILE * TILE];
    const tvk_columns a =
        TYPED(tile_of)(task->a, task->op_a, row, rows, column, columns, buffers[0]);
    const tvk_columns b =
        TYPED(tile_of)(task->b, task->op_b, row, rows, column, columns, buffers[1]);
    const T alpha = CONSTANT(task->alpha), beta = CONSTANT(task->beta);
    for (int64_t j = 0; j < columns; ++j) {
        const T *x = (const T *)a.data + j * a.pitch, *y = (const T *)b.data + j * b.pitch;
        T *z = (T *)task->c.data + row + (column + j) * task->c.pitch;
        TVK_INDEPENDENT
        for (int64_t i = 0; i < rows; ++i)
            z[i] = TYPED(tvk_combine)(alpha, x[i], beta, y[i]);
    }
}

#undef CBLAS
#undef COEF
#undef CONSTANT
