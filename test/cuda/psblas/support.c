#include "test/cuda/psblas/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MARK = 0xff };

spgpuHandle_t start(const fixture *f)
{
    assert_int_equal(setenv("TALLVEC_BACKEND", tv_backend_name(f->backend), 1), 0);
    assert_silent(gpuClose());
    assert_done(gpuInit(0));
    assert_silent(psb_cudaCreateHandle());
    return psb_cudaGetHandle();
}

static int bytes_of(const vector *v)
{
    return v->x->pitch_ * v->count * (int)tv_type_size(v->type);
}

static void *marked_image(const vector *v)
{
    void *image = malloc(bytes_of(v) + 1);
    assert_non_null(image);
    return memset(image, MARK, bytes_of(v));
}

vector vector_create(tv_type type, int size, int count)
{
    void *x = NULL;
    assert_done(FallocMultiVecDevice(&x, count, size, type));
    const vector v = {x, type, size, count, calloc((size_t)size * count + 1, sizeof(value))};
    assert_non_null(v.twin);
    for (int k = 0; k < size * count; ++k)
        v.twin[k] = random_value(type);
    vector_upload(&v);
    return v;
}

vector vector_of_indices(int size, const int *indices)
{
    const vector v = vector_create(TV_INT32, size, 1);
    for (int k = 0; k < size; ++k)
        v.twin[k] = indices[k];
    vector_upload(&v);
    return v;
}

void vector_free(vector *v)
{
    assert_silent(freeMultiVecDevice(v->x));
    free(v->twin);
}

void vector_upload(const vector *v)
{
    void *image = marked_image(v);
    for (int j = 0; j < v->count; ++j)
        for (int i = 0; i < v->size; ++i)
            store_value(v->type, image, i + j * v->x->pitch_, AT(*v, i, j));
    assert_done(writeRemoteBuffer(image, v->x->v_, bytes_of(v)));
    free(image);
}

long double tolerance_of(tv_type type)
{
    return type == TV_INT32 ? 0 : 32 * epsilon_of(type);
}

void check_vector(vector *v, const char *file, int line)
{
    unsigned char *image = marked_image(v);
    assert_done(readRemoteBuffer(image, v->x->v_, bytes_of(v)));
    const size_t size = tv_type_size(v->type);
    for (int j = 0; j < v->count; ++j) {
        const unsigned char *column = image + size * j * v->x->pitch_;
        for (int i = 0; i < v->size; ++i) {
            const value got = load_value(v->type, column, i);
            check_near(got, AT(*v, i, j), tolerance_of(v->type), file, line);
            AT(*v, i, j) = got;
        }
        for (size_t byte = size * v->size; byte < size * v->x->pitch_; ++byte)
            check_near(column[byte], MARK, 0, file, line);
    }
    free(image);
}

void *stored(tv_type type, void *scalar, value v)
{
    store_value(type, scalar, 0, v);
    return scalar;
}

static int captured = -1, real_stderr = -1;

void capture_errors(void)
{
    captured = memfd_create("stderr", 0);
    real_stderr = dup(STDERR_FILENO);
    assert_true(captured >= 0 && real_stderr >= 0 && dup2(captured, STDERR_FILENO) >= 0);
}

void check_printed(int got, int expected, const char *words, const char *file, int line)
{
    char text[4096] = "";
    const ssize_t length = pread(captured, text, sizeof text - 1, 0);
    assert_true(dup2(real_stderr, STDERR_FILENO) >= 0);
    assert_true(close(real_stderr) == 0 && close(captured) == 0);
    const bool is_one_line = length > 0 && strchr(text, '\n') == text + length - 1;
    if (got == expected && (words ? is_one_line && strstr(text, words) : length == 0))
        return;
    print_error("# expected %d with \"%s\", got %d with \"%s\"\n", expected, words ? words : "",
                got, text);
    _fail(file, line);
}
