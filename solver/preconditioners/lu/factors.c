/* SuperLU prints, or ends the process, if it runs out of memory or finds no pivot. It is kept from
 * both: each call comes after a check that the most that it can take is there, and matrix.h gives
 * every column a candidate for its pivot. */
#include "solver/preconditioners/lu/factors.h"

#include <fenv.h>
#include <omp.h>
#include <slu_zdefs.h>

#include "base/memory_cap.h"
#include "solver/preconditioners/lu/ordering.h"

/* Complete factors may cost this much, which is about a minute of one core. */
static const tvi_lu_cost MOST_COST = {.entries = 2e8, .flops = 2e11};

/* Incomplete ones drop what is below this. Their fill, in multiples of the entries of A, is the
 * more generous the smaller A is: they may have PLENTY_OF_ENTRIES, within these limits. */
static const double DROP_TOLERANCE = 1e-5;
static const double PLENTY_OF_ENTRIES = 5e7, MOST_FILL = 40, USUAL_FILL = 8, LEAST_FILL = 2;

/* Where the order was chosen for pivots on the diagonal, only one below this share of its column is
 * passed over. The Krylov method makes up for the digits that this costs. */
static const double TINY_PIVOT = 1e-6;

/* OpenBLAS takes a buffer at its first call, and if it cannot have that, tries again for ever. */
static const double BLAS_BUFFER_BYTES = 128 << 20, SPARE_BYTES = 4 << 20;

/* The right-hand sides in one pass over the factors. */
enum { BATCH = 8 };

/* The arguments of sp_ienv. */
enum { PANEL_WIDTH = 1, RELAXATION = 2, GUESSED_FILL = 6 };

struct tvi_lu_factors {
    int order;
    tv_type type;
    double *row_scales, *column_scales;
    int *row_places, *column_places, *tree;
    SuperMatrix l, u; /* made if they have a Store */
    SuperLUStat_t statistics;
    void *batch;
};

/* One factorisation on its way. */
typedef struct job {
    const char *call;
    tvi_lu_matrix *a;
    SuperMatrix view;
    tvi_lu_factors *factors;
} job;

static SuperMatrix view_of(tv_type type, Stype_t format, int rows, int columns, void *store)
{
    return (SuperMatrix){.Stype = format,
                         .Dtype = type == TV_DOUBLE ? SLU_D : SLU_Z,
                         .Mtype = SLU_GE,
                         .nrow = rows,
                         .ncol = columns,
                         .Store = store};
}

/* SuperLU's dense blocks are too small for the BLAS's threads, each of which would need a buffer.
 * Gives the number to restore. */
static int use_one_thread(void)
{
    const int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    return threads;
}

static tv_status check_memory(const job *j, double bytes)
{
    char purpose[128];
    (void)snprintf(purpose, sizeof purpose, "%s: the preconditioner lu", j->call);
    return tv_device_check_memory(TV_BACKEND_HOST, 0, 1, bytes + SPARE_BYTES, purpose);
}

/* Each factor starts with room for `fill` times the entries of A. If it comes to have more, it
 * grows by half at a time, and is copied. */
static tv_status check_room_for_factors(const job *j, double fill, double entries_of_each)
{
    const double value_bytes = (double)tv_type_size(j->a->type);
    const double guess = fill * tvi_lu_entries(j->a);
    if (guess > INT_MAX / 2)
        return TVI_FAIL(TV_ERROR_MEMORY, "%s: the factors would be too large for SuperLU", j->call);
    const double factor_bytes = (2 * guess + 5 * entries_of_each) * (value_bytes + sizeof(int));
    const double row_bytes = (sp_ienv(PANEL_WIDTH) + 10) * (value_bytes + 2 * sizeof(int));
    return check_memory(j, factor_bytes + row_bytes * j->a->order + BLAS_BUFFER_BYTES);
}

static void free_triangles(tvi_lu_factors *f)
{
    if (f->l.Store)
        Destroy_SuperNode_Matrix(&f->l);
    if (f->u.Store)
        Destroy_CompCol_Matrix(&f->u);
    f->l.Store = f->u.Store = NULL;
}

typedef void factoriser(superlu_options_t *, SuperMatrix *, int, int, int *, void *, int_t, int *,
                        int *, SuperMatrix *, SuperMatrix *, GlobalLU_t *, SuperLUStat_t *,
                        int_t *);

static tv_status run(job *j, factoriser *factorise, superlu_options_t *options,
                     bool *has_zero_pivot)
{
    tvi_lu_factors *f = j->factors;
    SuperMatrix permuted;
    GlobalLU_t work;
    int_t info = 0;
    free_triangles(f);
    sp_preorder(options, &j->view, f->column_places, f->tree, &permuted);
    const int threads = use_one_thread();
    factorise(options, &permuted, sp_ienv(RELAXATION), sp_ienv(PANEL_WIDTH), f->tree, NULL, 0,
              f->column_places, f->row_places, &f->l, &f->u, &work, &f->statistics, &info);
    omp_set_num_threads(threads);
    Destroy_CompCol_Permuted(&permuted);
    *has_zero_pivot = info > 0;
    return f->u.Store ? TV_OK : TVI_FAIL(TV_ERROR_MEMORY, "%s: SuperLU ran out of memory", j->call);
}

static tv_status factor_completely(job *j, bool pivots_on_diagonal, bool *has_zero_pivot)
{
    superlu_options_t options;
    set_default_options(&options);
    options.SymmetricMode = pivots_on_diagonal ? YES : NO;
    options.DiagPivotThresh = pivots_on_diagonal ? TINY_PIVOT : 1;
    return run(j, j->a->type == TV_DOUBLE ? dgstrf : zgstrf, &options, has_zero_pivot);
}

/* The threshold ILU, which also replaces zero pivots. It takes less fill if memory is short.
 *
 * It would end the process at a column of NaN. When rounding is towards zero, an overflow gives the
 * largest number and not Inf, so no NaN can arise. */
static tv_status factor_by_threshold(job *j, double drop_tolerance, double fill)
{
    const double entries = tvi_lu_entries(j->a);
    while (fill > LEAST_FILL && check_room_for_factors(j, fill, fill * entries / 4) != TV_OK)
        fill = fmax(fill / 2, LEAST_FILL);
    TVI_TRY(check_room_for_factors(j, fill, fill * entries / 4));
    superlu_options_t options;
    ilu_set_default_options(&options);
    options.ILU_DropTol = drop_tolerance;
    options.ILU_FillFactor = fill;

    bool has_zero_pivot = false;
    const int rounding = fegetround();
    (void)fesetround(FE_TOWARDZERO);
    const tv_status status =
        run(j, j->a->type == TV_DOUBLE ? dgsitrf : zgsitrf, &options, &has_zero_pivot);
    (void)fesetround(rounding);
    return status;
}

/* Drops only what is mere rounding, unless the factors grow far past that cost. */
static tv_status factor_almost_completely(job *j, tvi_lu_cost cost)
{
    const double fill = 8 * cost.entries / tvi_lu_entries(j->a);
    return factor_by_threshold(j, DBL_EPSILON, fmax(fill, USUAL_FILL));
}

static tvi_lu_cost cost_limit(const job *j, bool is_whole, tvi_lu_options options)
{
    tvi_lu_cost limit = is_whole ? MOST_COST : (tvi_lu_cost){0};
    if (options.quick_flops > 0)
        limit.flops = fmin(limit.flops, options.quick_flops);
    if (j->a->type == TV_CDOUBLE)
        limit.flops /= 4;
    return limit;
}

static tv_status factor(job *j, bool is_whole, tvi_lu_options options, tvi_lu_findings *findings)
{
    enum { ORDERING_ENTRY_BYTES = 64, ORDERING_ROW_BYTES = 160 };
    TVI_TRY(check_memory(j, (double)ORDERING_ENTRY_BYTES * tvi_lu_entries(j->a) +
                                (double)ORDERING_ROW_BYTES * j->a->order));
    StatInit(&j->factors->statistics);
    tvi_lu_ordering ordering;
    TVI_TRY(tvi_lu_order(j->a, &j->view, cost_limit(j, is_whole, options),
                         j->factors->column_places, &ordering));
    findings->is_complete =
        isfinite(ordering.bound.entries) &&
        check_room_for_factors(j, sp_ienv(GUESSED_FILL), ordering.bound.entries) == TV_OK;
    if (!findings->is_complete && options.quick_flops > 0)
        return TVI_FAIL(TV_ERROR_MATRIX, "%s: its factors would not be quick to make", j->call);
    const double fill = fmin(PLENTY_OF_ENTRIES / tvi_lu_entries(j->a), MOST_FILL);
    if (!findings->is_complete)
        return factor_by_threshold(j, DROP_TOLERANCE, fmax(fill, USUAL_FILL));

    bool has_zero_pivot = false;
    TVI_TRY(factor_completely(j, ordering.pivots_on_diagonal, &has_zero_pivot));
    findings->is_singular = has_zero_pivot || j->a->is_singular;
    if (findings->is_singular && !options.allows_singular)
        return TVI_FAIL(TV_ERROR_MATRIX,
                        "%s: the matrix is singular, since its LU factors have a zero pivot; look "
                        "for a missing boundary condition or a repeated equation",
                        j->call);
    return has_zero_pivot ? factor_almost_completely(j, ordering.bound) : TV_OK;
}

static tv_status allocate(tvi_lu_factors **factors, const tvi_lu_matrix *a)
{
    tvi_lu_factors *f = *factors = tvi_allocate(1, sizeof *f);
    if (!f)
        return TV_ERROR_MEMORY;
    f->order = a->order;
    f->type = a->type;
    f->row_places = tvi_allocate(a->order, sizeof *f->row_places);
    f->column_places = tvi_allocate(a->order, sizeof *f->column_places);
    f->tree = tvi_allocate(a->order, sizeof *f->tree);
    f->batch = tvi_allocate((int64_t)BATCH * a->order, tv_type_size(a->type));
    return f->row_places && f->column_places && f->tree && f->batch ? TV_OK : TV_ERROR_MEMORY;
}

/* Each call of SuperLU takes a copy of the batch, and two more columns. */
static tv_status solve_batch(tvi_lu_factors *f, int columns)
{
    const size_t bytes = (size_t)f->order * (size_t)(columns + 2) * tv_type_size(f->type);
    if (!tvi_memory_fits(bytes + (size_t)SPARE_BYTES))
        return TVI_FAIL(TV_ERROR_MEMORY, "there is no host memory left to apply the LU factors");
    DNformat store = {.lda = f->order, .nzval = f->batch};
    SuperMatrix batch = view_of(f->type, SLU_DN, f->order, columns, &store);
    int info = 0;
    const int threads = use_one_thread();
    (f->type == TV_DOUBLE ? dgstrs : zgstrs)(NOTRANS, &f->l, &f->u, f->column_places, f->row_places,
                                             &batch, &f->statistics, &info);
    omp_set_num_threads(threads);
    return TV_OK;
}

static int middle_exponent(const tvi_lu_matrix *a)
{
    int64_t sum = 0;
    for (int i = 0; i < a->order; ++i)
        sum += ilogb(a->row_scales[i]) + (a->column_scales[i] > 0 ? ilogb(a->column_scales[i]) : 0);
    return (int)(sum / tvk_max(a->order, 1));
}

static tv_status factor_and_keep_scales(job j, bool is_whole, tvi_lu_options options,
                                        tvi_lu_findings *findings)
{
    tvi_lu_matrix *a = j.a;
    NCformat store = {.nnz = tvi_lu_entries(a),
                      .nzval = a->by_columns.values,
                      .rowind = a->by_columns.indices,
                      .colptr = a->by_columns.starts};
    j.view = view_of(a->type, SLU_NC, a->order, a->order, &store);
    TVI_TRY(factor(&j, is_whole, options, findings));
    findings->exponent = middle_exponent(a);
    /* SuperLU's own permutation of the columns takes in ours. */
    for (int k = 0; k < a->order; ++k)
        a->new_columns[k] = j.factors->column_places[a->new_columns[k]];
    memcpy(j.factors->column_places, a->new_columns, (size_t)a->order * sizeof *a->new_columns);
    j.factors->row_scales = a->row_scales;
    j.factors->column_scales = a->column_scales;
    a->row_scales = a->column_scales = NULL;
    /* The BLAS may have yet to take its buffer, for which there is room now. */
    return solve_batch(j.factors, 1);
}

tv_status tvi_lu_factor(const char *call, tvi_lu_factors **factors, const tvi_host_rows *rows,
                        bool is_whole, tvi_lu_options options, tvi_lu_findings *findings)
{
    tvi_lu_matrix a;
    tv_status status = tvi_lu_matrix_create(call, &a, rows);
    TVI_THEN(status, allocate(factors, &a));
    const job j = {.call = call, .a = &a, .factors = *factors};
    TVI_THEN(status, factor_and_keep_scales(j, is_whole, options, findings));
    tvi_lu_matrix_free(&a);
    return status;
}

static void copy_scaled(int rows, int columns, const double *scales, tv_type from_type,
                        const void *from, tv_type to_type, void *to)
{
    for (int64_t j = 0; j < columns; ++j)
        for (int64_t i = 0; i < rows; ++i)
            tvi_store_scalar(to_type, to, i + j * rows,
                             scales[i] * tvi_load_scalar(from_type, from, i + j * rows));
}

tv_status tvi_lu_solve(tvi_lu_factors *f, tv_type type, int64_t columns, void *x)
{
    for (int64_t first = 0; first < columns; first += BATCH) {
        const int count = (int)tvk_min(BATCH, columns - first);
        void *part = (char *)x + (size_t)(first * f->order) * tv_type_size(type);
        copy_scaled(f->order, count, f->row_scales, type, part, f->type, f->batch);
        TVI_TRY(solve_batch(f, count));
        copy_scaled(f->order, count, f->column_scales, f->type, f->batch, type, part);
    }
    return TV_OK;
}

void tvi_lu_factors_free(tvi_lu_factors *f)
{
    if (!f)
        return;
    free_triangles(f);
    if (f->statistics.ops)
        StatFree(&f->statistics);
    free(f->row_scales);
    free(f->column_scales);
    free(f->row_places);
    free(f->column_places);
    free(f->tree);
    free(f->batch);
    free(f);
}
