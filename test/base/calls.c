/* Makes calls along every path that has a range, good ones and refused ones, and prints their names
 * for trace.test to compare with the ranges. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <tallvec.h>
#include <tallvec_psblas.h>

static void expect(const char *name, bool as_meant)
{
    if (!as_meant) {
        (void)fprintf(stderr, "%s did not do as meant; last error: %s\n", name, tv_last_error());
        exit(EXIT_FAILURE);
    }
    (void)puts(name);
}

#define GOOD(function, ...) expect(#function, function(__VA_ARGS__) == 0)
#define REFUSED(function, ...) expect(#function, function(__VA_ARGS__) != 0)

enum { N = 2 };
static const tv_coef one = {1};
static double host[N * N] = {2, 1, 0, 3}, small[N * N];
static tv_context *context;
static tv_multivec *x, *y, *z, *row;

static void create(void)
{
    GOOD(tv_context_create, &context, TV_BACKEND_AUTO, 0);
    REFUSED(tv_multivec_create, &x, context, TV_DOUBLE, -1, N);
    GOOD(tv_multivec_create, &x, context, TV_DOUBLE, N, N);
    GOOD(tv_multivec_create, &row, context, TV_DOUBLE, 1, N);
    GOOD(tv_write, x, host, N);
    REFUSED(tv_read, x, host, 1);
    GOOD(tv_multivec_clone, &y, x);
    GOOD(tv_multivec_clone, &z, x);
}

static void columns(void)
{
    GOOD(tv_axpby, one, x, one, y);
    REFUSED(tv_axpby, one, NULL, one, y);
    GOOD(tv_axpby2, one, x, one, y, one, one, z);
    GOOD(tv_convert, x, y);
    GOOD(tv_fill_random, 1, 0, y);
    GOOD(tv_nrm2, x, small);
    REFUSED(tv_dot, x, row, small);
    GOOD(tv_amax_into, x, row);
    GOOD(tv_axpby_nrm2, one, x, one, y, small);
    GOOD(tv_axpby_dot_into, one, x, one, y, z, row);
    GOOD(tv_dots, 1, &x, &y, small);
    GOOD(tv_dots_into, 1, &x, &y, row);
}

static void blocks(void)
{
    GOOD(tv_gram, x, y, small, N);
    GOOD(tv_gram_into, x, y, z);
    REFUSED(tv_update, one, x, small, 1, one, y);
    GOOD(tv_update_from, one, x, z, one, y);
    REFUSED(tv_update_gram_into, one, x, z, one, y, x, row);
    GOOD(tv_orthonormalize, x, small, N, NULL);
    GOOD(tv_project, x, y, small, N);
    GOOD(tv_gemm, 'N', 'N', one, x, y, one, z);
    REFUSED(tv_geam, 'T', 'N', one, z, one, y, z);
    GOOD(tv_transpose, 'T', x, y);
}

static void pointers(void)
{
    double *a = tv_multivec_data(x), *b = tv_multivec_data(y), *c = tv_multivec_data(z);
    GOOD(tv_set_vector, context, NULL, TV_ASYNC, N, host, 1, a, 1);
    REFUSED(tv_get_matrix, context, NULL, TV_WAIT, N, N, a, 1, small, N);
    GOOD(tv_blas_dot, context, N, a, 1, b, 1, small);
    GOOD(tv_blas_gemv, context, 'N', N, 1, one, a, N, b, 1, one, c, 1);
    GOOD(tv_queue_wait, tv_context_queue(context));
}

static void lists_and_graphs(void)
{
    const int64_t indices[N] = {1, 0};
    tv_index_list *list = NULL;
    tv_graph *graph = NULL;
    GOOD(tv_index_list_create, &list, context, N, N, indices, 0);
    GOOD(tv_copy_columns, list, x, NULL, y);
    REFUSED(tv_insert, list, x, TV_INSERT_ADD, x);
    (void)tv_graph_begin(context);
    GOOD(tv_gather, list, x, y);
    REFUSED(tv_context_wait, context);
    GOOD(tv_graph_end, &graph, context);
    GOOD(tv_graph_replay, graph);
    GOOD(tv_device_wait, context);
    tv_graph_free(graph);
    tv_index_list_free(list);
}

static void sparse(void)
{
    const int64_t row_starts[N + 1] = {0, 1, 2}, indices[N] = {1, 0};
    tv_sparse *a = NULL;
    GOOD(tv_sparse_create, &a, context, N, N, row_starts, indices, host, 0);
    REFUSED(tv_sparse_set_values, a, row_starts, indices, host, 1);
    GOOD(tv_sparse_apply, one, a, x, one, y);
    tv_sparse_free(a);
}

static void psblas(void)
{
    void *vector = NULL;
    GOOD(FallocMultiVecDevice, &vector, 1, N, SPGPU_TYPE_DOUBLE);
    GOOD(writeMultiVecDeviceDouble, vector, host);
    GOOD(nrm2MultiVecDeviceDouble, small, N, vector);
    REFUSED(nrm2MultiVecDeviceDouble, small, N + 1, vector);
    freeMultiVecDevice(vector);
    expect("freeMultiVecDevice", true);
}

int main(void)
{
    create();
    columns();
    blocks();
    pointers();
    lists_and_graphs();
    sparse();
    psblas();
    tv_multivec_free(x);
    tv_multivec_free(y);
    tv_multivec_free(z);
    tv_multivec_free(row);
    tv_context_free(context);
    return EXIT_SUCCESS;
}
