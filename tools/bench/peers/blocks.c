/* The forms of a Gram matrix and of an update. A plain gemm wastes most of its tiles on a narrow
 * block, so the others use narrower routines, or reshape the product into one that suits gemm. */
#include "config.h"

#include "tools/bench/groups/blocks.h"

#include <stdlib.h>

#include "tools/bench/peers/blas.h"

/* Forms that read the block once for each column cannot win on wider ones than these. */
enum { WIDEST_BY_LEVEL_1 = 4, WIDEST_BY_GEMV = 8 };

/* gemm3m saves only arithmetic, which is not the limit on narrower blocks. */
enum { NARROWEST_BY_GEMM3M = 64 };

enum { SLAB_ROWS = 4096, NARROWEST_FOLDED = 16, WIDEST_FOLDED = 32 };

typedef struct form {
    blas_product product; /* a Gram matrix if it is `adjoint`, and otherwise an update */
    void (*by)(const blas_product *p);
    int pieces; /* the slabs, or the folds */
    tv_multivec *work, *constant;
} form;

static blas_product gram_product(const block_job *job, const tv_multivec *left)
{
    return (blas_product){.b = job->b,
                          .type = tv_multivec_type(left),
                          .adjoint = true,
                          .left = panel_of(left),
                          .right = panel_of(job->y),
                          .result = panel_of(job->g)};
}

static blas_product update_product(const block_job *job)
{
    return (blas_product){.b = job->b,
                          .type = tv_multivec_type(job->x),
                          .adds = true,
                          .left = panel_of(job->x),
                          .right = panel_of(job->c),
                          .result = panel_of(job->y)};
}

void reference_gram(const block_job *job, const tv_multivec *left)
{
    const blas_product p = gram_product(job, left);
    blas_by_gemm(&p);
}

void reference_update(const block_job *job)
{
    const blas_product p = update_product(job);
    blas_by_gemm(&p);
}

static void form_free(void *state)
{
    form *f = state;
    tv_multivec_free(f->work);
    tv_multivec_free(f->constant);
    free(f);
}

static form *form_create(blas_product p, void (*by)(const blas_product *p))
{
    form *f = bench_allocate(1, sizeof *f);
    *f = (form){p, by};
    return f;
}

static tv_multivec *zeros(const blas_product *p, int64_t count)
{
    tv_multivec *x = NULL;
    BENCH_TV(tv_multivec_create(&x, p->b->context, p->type, count, 1));
    return x;
}

static panel dense_panel(void *data, int rows, int columns)
{
    return (panel){data, rows, columns, rows};
}

static void on_the_whole(void *state)
{
    const form *f = state;
    f->by(&f->product);
}

static void add(peer_forms *forms, form *f, void (*call)(void *state), const char *name)
{
    const bool is_plain = call == on_the_whole && f->by == blas_by_gemm;
    forms_add(forms, (peer_form){call, f, form_free, is_plain}, "%s %s",
              forms->b->on_gpu ? "cuBLAS" : "OpenBLAS", name);
}

static panel slab_of(tv_type type, panel a, int64_t slab)
{
    return (panel){panel_element(type, a, slab * SLAB_ROWS, 0), SLAB_ROWS, a.columns, a.pitch};
}

/* Each slab has a Gram matrix of its own, which is a column of this. */
static panel partial_grams(const form *f)
{
    const panel g = f->product.result;
    return dense_panel(tv_multivec_data(f->work), g.pitch * g.columns, f->pieces);
}

static blas_product slab_product(const form *f, int slab)
{
    blas_product p = f->product;
    p.left = slab_of(p.type, p.left, slab);
    if (p.adjoint) {
        p.right = slab_of(p.type, p.right, slab);
        p.result.data = panel_element(p.type, partial_grams(f), 0, slab);
    } else {
        p.result = slab_of(p.type, p.result, slab);
    }
    return p;
}

static void multiply_slabs(const form *f)
{
#ifdef HAVE_CUDA
    if (f->product.b->on_gpu) {
        const blas_product first = slab_product(f, 0), second = slab_product(f, 1);
        blas_by_batched_gemm(&first, &second, f->pieces);
        return;
    }
#endif
#pragma omp parallel for
    for (int slab = 0; slab < f->pieces; ++slab) {
        const blas_product p = slab_product(f, slab);
        f->by(&p);
    }
}

/* Cuts the rows into slabs, for the threads or for a batched gemm. */
static void on_slabs(void *state)
{
    const form *f = state;
    multiply_slabs(f);
    if (!f->product.adjoint)
        return;
    const panel partials = partial_grams(f);
    const blas_product sum = {.b = f->product.b,
                              .type = f->product.type,
                              .left = partials,
                              .right = panel_of(f->constant),
                              .result = dense_panel(f->product.result.data, partials.rows, 1)};
    blas_by_gemv(&sum);
}

static void add_on_slabs(peer_forms *forms, blas_product p, void (*by)(const blas_product *p),
                         const char *name)
{
    form *f = form_create(p, by);
    f->pieces = p.left.rows / SLAB_ROWS;
    if (p.adjoint) {
        f->work = zeros(&p, (int64_t)p.result.pitch * p.result.columns * f->pieces);
        f->constant = zeros(&p, f->pieces);
        BENCH_TV(tv_fill(tv_real(1), f->constant));
    }
    add(forms, f, on_slabs, name);
}

/* A block without padding is also one whose columns are `folds` times as many and as short. */
static panel folded(panel a, int folds)
{
    return dense_panel(a.data, a.rows / folds, a.columns * folds);
}

/* The folded blocks' Gram matrix W holds the wanted one as G(i, j) = the sum over t of
 * W(i folds + t, j folds + t). Their update takes the W that has C(i, j) in those places. With W's
 * columns stacked in groups of `folds`, both maps are products with one matrix S of ones and zeros:
 * G = S^T W, and W = S C. */
static void on_folded_blocks(void *state)
{
    const form *f = state;
    const int folds = f->pieces, columns = f->product.left.columns, width = columns * folds;
    const panel square = dense_panel(tv_multivec_data(f->work), width, width);
    const panel stacked = dense_panel(square.data, width * folds, columns);
    blas_product wide = f->product, map = f->product;
    wide.left = folded(wide.left, folds);
    map.left = dense_panel(tv_multivec_data(f->constant), stacked.rows, columns);
    map.adds = false;
    if (wide.adjoint) {
        wide.right = folded(wide.right, folds);
        wide.result = square;
        map.right = stacked;
        blas_by_gemm(&wide);
        blas_by_gemm(&map);
    } else {
        map.result = stacked;
        wide.right = square;
        wide.result = folded(wide.result, folds);
        blas_by_gemm(&map);
        blas_by_gemm(&wide);
    }
}

/* The matrix S above. */
static tv_multivec *fold_map(const blas_product *p, int folds)
{
    const int columns = p->left.columns, width = columns * folds, count = width * width;
    const panel s =
        dense_panel(bench_allocate(count, tv_type_size(p->type)), width * folds, columns);
    for (int i = 0; i < columns; ++i)
        for (int t = 0; t < folds; ++t) {
            void *real_part = panel_element(p->type, s, i * folds + t + t * width, i);
            if (tv_type_real(p->type) == TV_FLOAT)
                *(float *)real_part = 1;
            else
                *(double *)real_part = 1;
        }
    tv_multivec *map = zeros(p, count);
    BENCH_TV(tv_write_as(map, p->type, s.data, count));
    free(s.data);
    return map;
}

static void add_folded(peer_forms *forms, blas_product p, int folds)
{
    const int width = p.left.columns * folds;
    char name[FORM_NAME_BYTES];
    (void)snprintf(name, sizeof name, "gemm folded to %d columns", width);
    form *f = form_create(p, NULL);
    f->pieces = folds;
    f->work = zeros(&p, (int64_t)width * width);
    f->constant = fold_map(&p, folds);
    add(forms, f, on_folded_blocks, name);
}

#ifdef HAVE_CUDA
static void add_gpu_forms(peer_forms *forms, blas_product p)
{
    add_on_slabs(forms, p, NULL, "batched gemm on slabs");
    if (p.left.columns <= WIDEST_BY_GEMV)
        add(forms, form_create(p, blas_by_batched_gemv), on_the_whole, "batched gemv");
    if (p.type != tv_type_real(p.type) && p.left.columns >= NARROWEST_BY_GEMM3M)
        add(forms, form_create(p, blas_by_gemm3m), on_the_whole, "gemm3m");
    if (p.type == TV_DOUBLE && p.left.data == p.right.data)
        add(forms, form_create(p, blas_by_syrk), on_the_whole, "syrk");
}
#endif

static void add_forms(peer_forms *forms, blas_product p)
{
    const int columns = p.left.columns;
    add(forms, form_create(p, blas_by_gemm), on_the_whole, "gemm");
    for (int folds = 2; columns * folds <= WIDEST_FOLDED; folds *= 2)
        if (columns * folds >= NARROWEST_FOLDED)
            add_folded(forms, p, folds);
    if (columns <= WIDEST_BY_GEMV)
        add(forms, form_create(p, blas_by_gemv), on_the_whole, "gemv");
    if (columns <= WIDEST_BY_LEVEL_1)
        add(forms, form_create(p, blas_by_level_1), on_the_whole, p.adjoint ? "dot" : "axpy");
#ifdef HAVE_CUDA
    if (p.b->on_gpu) {
        add_gpu_forms(forms, p);
        return;
    }
#endif
    add_on_slabs(forms, p, blas_by_gemm, "gemm on slabs");
    if (columns <= WIDEST_BY_GEMV)
        add_on_slabs(forms, p, blas_by_gemv, "gemv on slabs");
    if (columns <= WIDEST_BY_LEVEL_1)
        add_on_slabs(forms, p, blas_by_level_1, p.adjoint ? "dot on slabs" : "axpy on slabs");
}

void add_gram_forms(peer_forms *forms, const block_job *job, const tv_multivec *left)
{
    add_forms(forms, gram_product(job, left));
}

void add_update_forms(peer_forms *forms, const block_job *job)
{
    add_forms(forms, update_product(job));
}
