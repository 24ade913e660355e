/* The dense BLAS. A call on multivectors checks that their shapes agree, and then takes the same
 * path as the call on raw pointers. */
#include <stdlib.h>

#include "cuda/transfer/array.h"
#include "cuda/vector/reduction.h"

typedef struct dense_call {
    const char *name;
    tv_context *context;
    tv_type type;
    bool raw; /* the pointers are the caller's, so nobody has checked them yet */
} dense_call;

static tv_status check_call(const dense_call *call)
{
    TVI_TRY(tvi_check_pointer(call->name, "context", call->context));
    return tvi_check_floating(call->name, "each operand", call->type);
}

static tv_status read_constant(const dense_call *call, const char *name, tv_coef coef,
                               tvk_scalar *constant)
{
    static const tv_multivec models[] = {[TV_FLOAT].type = TV_FLOAT,
                                         [TV_DOUBLE].type = TV_DOUBLE,
                                         [TV_CFLOAT].type = TV_CFLOAT,
                                         [TV_CDOUBLE].type = TV_CDOUBLE};
    if (coef.per_column)
        return TVI_REFUSE("%s: %s is per-column, but must be a constant", call->name, name);
    tvk_coef converted;
    TVI_TRY(
        tvi_convert_coef(call->name, name, coef, "each operand", &models[call->type], &converted));
    *constant = converted.constant;
    return TV_OK;
}

/* The pointer of an operand that is not `used` may be anything. */
static tv_status check_operand(const dense_call *call, const raw_array *a, bool used)
{
    if (!call->raw)
        return TV_OK;
    TVI_TRY(tvg_check_layout(call->name, a, (int64_t)tv_type_size(call->type)));
    if (!used || raw_is_empty(a))
        return TV_OK;
    TVI_TRY(tvg_check_data(call->name, a, call->type));
    const tv_context *context = call->context;
    return raw_name_call(call->name,
                         context->backend->dense->check_reach(context->device, a->name, a->data));
}

static tv_status check_input(const dense_call *call, const raw_array *a, bool used,
                             const raw_array *output)
{
    TVI_TRY(check_operand(call, a, used));
    return used ? tvg_check_apart(call->name, a, output, (int64_t)tv_type_size(call->type)) : TV_OK;
}

/* Between the shape of a matrix and that of op(matrix), in either direction. */
static raw_array oriented(raw_array a, tvk_op op)
{
    const int64_t rows = a.rows;
    if (op != TVK_OP_N) {
        a.rows = a.columns;
        a.columns = rows;
    }
    return a;
}

/* All there is to do where a product is zero. The BLAS would leave some such outputs alone. */
static tv_status scale_output(const dense_call *call, tvk_scalar beta, const raw_array *output)
{
    if (raw_is_empty(output) || tvk_scalar_equals(call->type, beta, 1))
        return TV_OK;
    const int64_t pitch = llabs(output->ld);
    const bool one_run = pitch == output->rows;
    const tvk_map_task task = {
        .map = tvk_scalar_equals(call->type, beta, 0) ? TVK_MAP_FILL : TVK_MAP_SCAL,
        .type = call->type,
        .rows = one_run ? output->rows * output->columns : output->rows,
        .columns = one_run ? 1 : output->columns,
        .coefs = {{.constant = beta}},
        .operands = {{(void *)output->data, pitch}},
    };
    return call->context->backend->map->run(call->context->queue->handle, &task);
}

/* In these three, each matrix comes in the shape in which it is stored. */

static tv_status gemv(const dense_call *call, tvk_op op, tv_coef alpha, raw_array a, raw_array x,
                      tv_coef beta, raw_array y)
{
    TVI_TRACE(call->name);
    tvk_gemv_task task = {.type = call->type,
                          .op = op,
                          .rows = a.rows,
                          .columns = a.columns,
                          .a = raw_columns(&a),
                          .x = raw_columns(&x),
                          .y = raw_columns(&y)};
    TVI_TRY(read_constant(call, "alpha", alpha, &task.alpha));
    TVI_TRY(read_constant(call, "beta", beta, &task.beta));
    const bool multiplies = !raw_is_empty(&a) && !tvk_scalar_equals(call->type, task.alpha, 0);
    TVI_TRY(tvg_check_advances(call->name, &x));
    TVI_TRY(tvg_check_advances(call->name, &y));
    TVI_TRY(check_operand(call, &y, true));
    TVI_TRY(check_input(call, &a, multiplies, &y));
    TVI_TRY(check_input(call, &x, multiplies, &y));
    if (!multiplies)
        return scale_output(call, task.beta, &y);
    return call->context->backend->dense->gemv(call->context->queue->handle, &task);
}

static tv_status gemm(const dense_call *call, tvk_op op_a, tvk_op op_b, tv_coef alpha, raw_array a,
                      raw_array b, tv_coef beta, raw_array c)
{
    TVI_TRACE(call->name);
    tvk_gemm_task task = {.type = call->type,
                          .op_a = op_a,
                          .op_b = op_b,
                          .rows = c.rows,
                          .columns = c.columns,
                          .inner = oriented(a, op_a).columns,
                          .a = raw_columns(&a),
                          .b = raw_columns(&b),
                          .c = raw_columns(&c)};
    TVI_TRY(read_constant(call, "alpha", alpha, &task.alpha));
    TVI_TRY(read_constant(call, "beta", beta, &task.beta));
    const bool multiplies =
        !raw_is_empty(&c) && task.inner > 0 && !tvk_scalar_equals(call->type, task.alpha, 0);
    TVI_TRY(check_operand(call, &c, true));
    TVI_TRY(check_input(call, &a, multiplies, &c));
    TVI_TRY(check_input(call, &b, multiplies, &c));
    if (!multiplies)
        return scale_output(call, task.beta, &c);
    return call->context->backend->dense->gemm(call->context->queue->handle, &task);
}

/* One term of geam. *operand stays NULL if the term is zero. */
static tv_status check_term(const dense_call *call, tvk_scalar coef, tvk_op op, const raw_array *a,
                            const raw_array *c, tvk_columns *operand)
{
    const bool used = !tvk_scalar_equals(call->type, coef, 0);
    const bool in_place =
        op == TVK_OP_N && a->data == c->data && (a->ld == c->ld || c->columns == 1);
    TVI_TRY(in_place ? check_operand(call, a, false) : check_input(call, a, used, c));
    if (used)
        *operand = raw_columns(in_place ? c : a);
    return TV_OK;
}

static tv_status geam(const dense_call *call, tvk_op op_a, tvk_op op_b, tv_coef alpha, raw_array a,
                      tv_coef beta, raw_array b, raw_array c)
{
    TVI_TRACE(call->name);
    tvk_geam_task task = {.type = call->type,
                          .op_a = op_a,
                          .op_b = op_b,
                          .rows = c.rows,
                          .columns = c.columns,
                          .c = raw_columns(&c)};
    TVI_TRY(read_constant(call, "alpha", alpha, &task.alpha));
    TVI_TRY(read_constant(call, "beta", beta, &task.beta));
    TVI_TRY(check_operand(call, &c, true));
    TVI_TRY(check_term(call, task.alpha, op_a, &a, &c, &task.a));
    TVI_TRY(check_term(call, task.beta, op_b, &b, &c, &task.b));
    if (raw_is_empty(&c) || (!task.a.data && !task.b.data))
        return scale_output(call, task.beta, &c);
    return call->context->backend->dense->geam(call->context->queue->handle, &task);
}

/* A vector by its first element, which a negative increment puts last. */
static tvk_columns from_first(const dense_call *call, const raw_array *x)
{
    tvk_columns vector = raw_columns(x);
    if (x->columns > 0)
        vector.data = (char *)vector.data + tvk_vector_origin(x->columns, vector.pitch) *
                                                (int64_t)tv_type_size(call->type);
    return vector;
}

static tv_status dot(const dense_call *call, bool conjugate, raw_array x, raw_array y, void *result)
{
    TVI_TRACE(call->name);
    TVI_TRY(check_call(call));
    TVI_TRY(tvi_check_count(call->name, "count", x.columns));
    TVI_TRY(check_operand(call, &x, true));
    TVI_TRY(check_operand(call, &y, true));
    TVI_TRY(tvi_check_pointer(call->name, "result", result));
    TVI_TRY(tvi_check_not_recording(call->name, call->context));

    const tvk_reduce_ops *ops = call->context->backend->reduce;
    tvk_queue *queue = call->context->queue->handle;
    union {
        tvk_partial plain;
        tvk_binned binned[TVK_MAX_BINNED_PARTS];
    } either;
    tvi_partials sum = tvi_partials_for(TVK_DOT, call->context, call->type, 1);
    sum.data = &either;
    const tvk_reduce_task task = {
        TVK_DOT,       call->type, x.columns, 1, from_first(call, &x), from_first(call, &y),
        sum.binned > 0};
    const bool is_real = !tvk_is_complex(call->type);
    if (x.columns == 0 || (x.ld == 1 && y.ld == 1 && (conjugate || is_real)))
        TVI_TRY(ops->run(queue, &task, sum.data));
    else
        TVI_TRY(ops->strided(queue, &(tvk_strided_task){task, conjugate}, sum.data));
    tvi_finish_partials(sum, call->type, result);
    return TV_OK;
}

tv_status tv_blas_dot_as(tv_context *context, tv_type type, int64_t count, const void *x,
                         int64_t x_inc, const void *y, int64_t y_inc, void *result)
{
    const dense_call call = {"tv_blas_dot", context, type, true};
    return dot(&call, true, RAW_VECTOR(x, count, x_inc), RAW_VECTOR(y, count, y_inc), result);
}

tv_status tv_blas_dotu_as(tv_context *context, tv_type type, int64_t count, const void *x,
                          int64_t x_inc, const void *y, int64_t y_inc, void *result)
{
    const dense_call call = {"tv_blas_dotu", context, type, true};
    return dot(&call, false, RAW_VECTOR(x, count, x_inc), RAW_VECTOR(y, count, y_inc), result);
}

tv_status tv_blas_gemv_as(tv_context *context, tv_type type, char op, int64_t rows, int64_t columns,
                          tv_coef alpha, const void *a, int64_t a_ld, const void *x, int64_t x_inc,
                          tv_coef beta, void *y, int64_t y_inc)
{
    const dense_call call = {"tv_blas_gemv", context, type, true};
    tvk_op on_a = TVK_OP_N;
    TVI_TRY(check_call(&call));
    TVI_TRY(tvg_read_op(call.name, "op", op, type, &on_a));
    TVI_TRY(tvi_check_count(call.name, "rows", rows));
    TVI_TRY(tvi_check_count(call.name, "columns", columns));
    const raw_array stored = RAW_MATRIX(a, rows, columns, a_ld), applied = oriented(stored, on_a);
    return gemv(&call, on_a, alpha, stored, RAW_VECTOR(x, applied.columns, x_inc), beta,
                RAW_VECTOR(y, applied.rows, y_inc));
}

/* The start of gemm and geam. */
static tv_status read_ops(const dense_call *call, char op_a, char op_b, tvk_op *on_a, tvk_op *on_b)
{
    TVI_TRY(check_call(call));
    TVI_TRY(tvg_read_op(call->name, "op_a", op_a, call->type, on_a));
    return tvg_read_op(call->name, "op_b", op_b, call->type, on_b);
}

tv_status tv_blas_gemm_as(tv_context *context, tv_type type, char op_a, char op_b, int64_t rows,
                          int64_t columns, int64_t inner, tv_coef alpha, const void *a,
                          int64_t a_ld, const void *b, int64_t b_ld, tv_coef beta, void *c,
                          int64_t c_ld)
{
    const dense_call call = {"tv_blas_gemm", context, type, true};
    tvk_op on_a = TVK_OP_N, on_b = TVK_OP_N;
    TVI_TRY(read_ops(&call, op_a, op_b, &on_a, &on_b));
    TVI_TRY(tvi_check_count(call.name, "rows", rows));
    TVI_TRY(tvi_check_count(call.name, "columns", columns));
    TVI_TRY(tvi_check_count(call.name, "inner", inner));
    return gemm(&call, on_a, on_b, alpha, oriented(RAW_MATRIX(a, rows, inner, a_ld), on_a),
                oriented(RAW_MATRIX(b, inner, columns, b_ld), on_b), beta,
                RAW_MATRIX(c, rows, columns, c_ld));
}

tv_status tv_blas_geam_as(tv_context *context, tv_type type, char op_a, char op_b, int64_t rows,
                          int64_t columns, tv_coef alpha, const void *a, int64_t a_ld, tv_coef beta,
                          const void *b, int64_t b_ld, void *c, int64_t c_ld)
{
    const dense_call call = {"tv_blas_geam", context, type, true};
    tvk_op on_a = TVK_OP_N, on_b = TVK_OP_N;
    TVI_TRY(read_ops(&call, op_a, op_b, &on_a, &on_b));
    TVI_TRY(tvi_check_count(call.name, "rows", rows));
    TVI_TRY(tvi_check_count(call.name, "columns", columns));
    return geam(&call, on_a, on_b, alpha, oriented(RAW_MATRIX(a, rows, columns, a_ld), on_a), beta,
                oriented(RAW_MATRIX(b, rows, columns, b_ld), on_b),
                RAW_MATRIX(c, rows, columns, c_ld));
}

/* Turns a multivector of one column or one row into a vector, if it has `count` elements. */
static bool as_vector(raw_array *x, int64_t count)
{
    const bool is_column = x->columns == 1 && x->rows == count;
    if (!is_column && (x->rows != 1 || x->columns != count))
        return false;
    *x = (raw_array){x->name, x->ld_name, x->data, 1, count, is_column ? 1 : x->ld, true};
    return true;
}

tv_status tv_gemv(char op, tv_coef alpha, const tv_multivec *a, const tv_multivec *x, tv_coef beta,
                  tv_multivec *y)
{
    TVI_REQUIRE(y);
    TVI_TRY(tvi_check_compatible(__func__, "a", a, "y", y));
    TVI_TRY(tvi_check_compatible(__func__, "x", x, "y", y));
    const dense_call call = {__func__, y->context, y->type, false};
    tvk_op on_a = TVK_OP_N;
    TVI_TRY(check_call(&call));
    TVI_TRY(tvg_read_op(__func__, "op", op, y->type, &on_a));
    const raw_array applied = oriented(RAW_MULTIVEC(a), on_a);
    raw_array input = RAW_MULTIVEC(x), output = RAW_MULTIVEC(y);
    if (!as_vector(&input, applied.columns) || !as_vector(&output, applied.rows))
        return TVI_REFUSE("%s: op(a) is " TVI_SHAPE ", which does not fit x (" TVI_SHAPE
                          ") and y (" TVI_SHAPE ")",
                          __func__, TVI_SHAPE_OF(&applied), TVI_SHAPE_OF(x), TVI_SHAPE_OF(y));
    return gemv(&call, on_a, alpha, RAW_MULTIVEC(a), input, beta, output);
}

static tv_status check_matrices(const char *call, const tv_multivec *a, const tv_multivec *b,
                                const tv_multivec *c)
{
    TVI_TRY(tvi_check_pointer(call, "c", c));
    TVI_TRY(tvi_check_compatible(call, "a", a, "c", c));
    return tvi_check_compatible(call, "b", b, "c", c);
}

static tv_status refuse_shapes(const char *call, const raw_array *left, const raw_array *right,
                               const tv_multivec *c)
{
    return TVI_REFUSE("%s: op(a) is " TVI_SHAPE " and op(b) is " TVI_SHAPE
                      ", which do not make c (" TVI_SHAPE ")",
                      call, TVI_SHAPE_OF(left), TVI_SHAPE_OF(right), TVI_SHAPE_OF(c));
}

tv_status tv_gemm(char op_a, char op_b, tv_coef alpha, const tv_multivec *a, const tv_multivec *b,
                  tv_coef beta, tv_multivec *c)
{
    TVI_TRY(check_matrices(__func__, a, b, c));
    const dense_call call = {__func__, c->context, c->type, false};
    tvk_op on_a = TVK_OP_N, on_b = TVK_OP_N;
    TVI_TRY(read_ops(&call, op_a, op_b, &on_a, &on_b));
    const raw_array left = oriented(RAW_MULTIVEC(a), on_a), right = oriented(RAW_MULTIVEC(b), on_b);
    if (left.rows != c->rows || left.columns != right.rows || right.columns != c->columns)
        return refuse_shapes(__func__, &left, &right, c);
    return gemm(&call, on_a, on_b, alpha, RAW_MULTIVEC(a), RAW_MULTIVEC(b), beta, RAW_MULTIVEC(c));
}

tv_status tv_geam(char op_a, char op_b, tv_coef alpha, const tv_multivec *a, tv_coef beta,
                  const tv_multivec *b, tv_multivec *c)
{
    TVI_TRY(check_matrices(__func__, a, b, c));
    const dense_call call = {__func__, c->context, c->type, false};
    tvk_op on_a = TVK_OP_N, on_b = TVK_OP_N;
    TVI_TRY(read_ops(&call, op_a, op_b, &on_a, &on_b));
    const raw_array left = oriented(RAW_MULTIVEC(a), on_a), right = oriented(RAW_MULTIVEC(b), on_b);
    if (left.rows != c->rows || left.columns != c->columns || right.rows != c->rows ||
        right.columns != c->columns)
        return refuse_shapes(__func__, &left, &right, c);
    return geam(&call, on_a, on_b, alpha, RAW_MULTIVEC(a), beta, RAW_MULTIVEC(b), RAW_MULTIVEC(c));
}
