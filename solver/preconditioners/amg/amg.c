/* Multigrid as a preconditioner: its options, and following the matrix. */
#include <omp.h>
#include <string.h>

#include "solver/preconditioners/amg/hierarchy.h"

static tv_status analyse(const char *call, tv_precond *m)
{
    tvi_amg *amg = m->state;
    amg->options = (tvi_amg_options){.block_size = 1, .threshold = 0.25, .degree = 1};
    if (m->a.ops->multiply)
        return TV_OK;
    return TVI_FAIL(
        TV_ERROR_MATRIX,
        "%s: multigrid needs the entries, which an operator does not have; make it for a "
        "sparse matrix that is like the operator, and give it to tv_solver_use_precond",
        call);
}

static tv_status update(const char *call, tv_precond *m)
{
    TVI_TRACE("multigrid set-up");
    tvi_amg *amg = m->state;
    const double start = omp_get_wtime();
    if (!m->may_reuse)
        tvi_amg_free_aggregates(amg);
    m->has_reused = amg->kept_levels > 0;
    tvi_amg_free_hierarchy(&amg->hierarchy);
    const tv_status status = tvi_amg_build(call, amg, m->matrix, &m->exponent);
    if (status != TV_OK) {
        tvi_amg_free_hierarchy(&amg->hierarchy);
        tvi_amg_free_aggregates(amg);
        return status;
    }
    if (m->has_reused)
        ++amg->updates;
    else
        ++amg->builds;
    amg->seconds = omp_get_wtime() - start;
    return TV_OK;
}

static tv_status reserve(const char *call, tv_precond *m, int64_t columns)
{
    tvi_amg *amg = m->state;
    return tvi_amg_reserve(call, &amg->hierarchy, &m->run, columns);
}

static void apply(tv_precond *m, tvi_run *run, const tv_multivec *r, tv_multivec *z)
{
    const tvi_amg *amg = m->state;
    tvi_amg_cycle(&amg->hierarchy, run, r, z);
}

static void forget_modes(tvi_amg_options *options)
{
    tv_multivec_free(options->vectors);
    tvi_storage_free(options->coordinates);
    options->vectors = NULL;
    options->coordinates = NULL;
}

void tvi_amg_discard(tv_precond *m)
{
    tvi_amg *amg = m->state;
    tvi_amg_free_hierarchy(&amg->hierarchy);
    tvi_amg_free_aggregates(amg);
    tvi_precond_start_anew(m);
}

static void free_state(tv_precond *m)
{
    tvi_amg *amg = m->state;
    tvi_amg_discard(m);
    forget_modes(&amg->options);
}

const tvi_precond_ops tvi_amg_ops = {.name = "amg",
                                     .state_bytes = sizeof(tvi_amg),
                                     .analyse = analyse,
                                     .update = update,
                                     .reserve = reserve,
                                     .apply = apply,
                                     .free = free_state};

static tv_status check_is_amg(const char *call, const tv_precond *m)
{
    TVI_TRY(tvi_check_pointer(call, "m", m));
    if (m->ops != &tvi_amg_ops)
        return TVI_REFUSE("%s: the preconditioner is \"%s\", not \"amg\"", call, m->ops->name);
    return TV_OK;
}

/* Lets the ranks agree on an option, after checks that gave `status`. If they do, the next use
 * builds anew, and *options is for the caller to change. */
static tv_status change_option(const char *call, tv_precond *m, tv_status status,
                               tvi_named_value option, tvi_amg_options **options)
{
    TVI_TRY(tvi_comm_check_same(m->run.comm, status, call, option.name, option.value));
    TVI_TRY(status);
    tvi_amg *amg = m->state;
    tvi_precond_start_anew(m);
    *options = &amg->options;
    return TV_OK;
}

static tv_status check_block_size(const char *call, const tv_precond *m, int64_t size)
{
    const int64_t rows = tv_layout_local_rows(m->a.row_layout);
    if (size < 1 || size > TV_AMG_MAX_VECTORS)
        return TVI_REFUSE("%s: a node must have 1 to %d unknowns, not %" PRId64, call,
                          TV_AMG_MAX_VECTORS, size);
    if (rows % size != 0)
        return TVI_REFUSE("%s: rank %d has %" PRId64 " rows, which are not whole nodes of %" PRId64
                          " unknowns",
                          call, tv_comm_rank(m->run.comm), rows, size);
    return TV_OK;
}

tv_status tv_amg_set_block_size(tv_precond *m, int size)
{
    tvi_amg_options *options = NULL;
    TVI_TRY(check_is_amg(__func__, m));
    TVI_TRY(change_option(__func__, m, check_block_size(__func__, m, size),
                          (tvi_named_value){"the block size", size}, &options));
    if (options->coordinates && size != options->block_size)
        forget_modes(options);
    options->block_size = size;
    options->has_given_nodes = true;
    return TV_OK;
}

bool tvi_amg_knows_no_nodes(const tv_precond *m)
{
    const tvi_amg *amg = m->state;
    return m->ops == &tvi_amg_ops && !amg->options.has_given_nodes;
}

void tvi_amg_guess_block_size(tv_precond *m, int size)
{
    tvi_amg *amg = m->state;
    if (size != amg->options.block_size)
        tvi_precond_start_anew(m);
    amg->options.block_size = size;
}

static tv_status copy_vectors(const char *call, const tv_precond *m, const tv_multivec *vectors,
                              tv_multivec **copy)
{
    if (!vectors)
        return TV_OK;
    if (vectors->columns < 1 || vectors->columns > TV_AMG_MAX_VECTORS)
        return TVI_REFUSE("%s: there must be 1 to %d vectors, not %" PRId64, call,
                          TV_AMG_MAX_VECTORS, vectors->columns);
    TVI_TRY(tvi_vector_for(&m->a, vectors->columns, copy));
    TVI_TRY(tvi_check_operands(call, &m->a, "vectors", vectors, "their copy", *copy));
    double norms[TV_AMG_MAX_VECTORS];
    float single_norms[TV_AMG_MAX_VECTORS];
    const bool single = tvk_is_single(vectors->type);
    TVI_TRY(single ? tv_amax(vectors, single_norms) : tv_amax(vectors, norms));
    for (int64_t j = 0; j < vectors->columns; ++j)
        if (!isfinite(single ? single_norms[j] : norms[j]))
            return TVI_REFUSE("%s: vector %" PRId64 " (counting from 1) is not finite", call,
                              j + 1);
    return tv_copy(vectors, *copy);
}

tv_status tv_amg_set_near_null_vectors(tv_precond *m, const tv_multivec *vectors)
{
    tvi_amg_options *options = NULL;
    tv_multivec *copy = NULL;
    TVI_TRY(check_is_amg(__func__, m));
    const tvi_named_value count = {"the number of vectors", tv_multivec_columns(vectors)};
    const tv_status status =
        change_option(__func__, m, copy_vectors(__func__, m, vectors, &copy), count, &options);
    if (status != TV_OK) {
        tv_multivec_free(copy);
        return status;
    }
    forget_modes(options);
    options->vectors = copy;
    options->has_given_nodes = true;
    return TV_OK;
}

static tv_status upload_coordinates(const char *call, const tv_precond *m, int dimensions,
                                    const double *coordinates, tvi_storage **uploaded)
{
    const int64_t count = tv_layout_local_rows(m->a.row_layout);
    if (dimensions != 2 && dimensions != 3)
        return TVI_REFUSE("%s: there must be 2 or 3 dimensions, not %d", call, dimensions);
    TVI_TRY(check_block_size(call, m, dimensions));
    tvi_setup setup = tvi_setup_begin(call, m->a.context);
    tvi_check_array(&setup, (tvi_user_array){"coordinates", TV_ON_HOST, coordinates, count,
                                             sizeof(double), sizeof(double)});
    for (int64_t k = 0; k < count && !tvi_setup_failed(&setup); ++k)
        if (!isfinite(coordinates[k]))
            setup.status = TVI_REFUSE(
                "%s: node %" PRId64 " (counting from 1) of rank %d has the coordinate %g", call,
                k / dimensions + 1, tv_comm_rank(m->run.comm), coordinates[k]);
    *uploaded = tvi_keep(&setup, tvi_upload(&setup, coordinates, count, sizeof *coordinates));
    return tvi_setup_end(&setup);
}

/* Rotations are about the first node, since an origin far away would make them nearly translations.
 * Its owner adds its bits to the others' zeros. */
tv_status tv_amg_set_coordinates(tv_precond *m, int dimensions, const double coordinates[])
{
    tvi_amg_options *options = NULL;
    tvi_storage *uploaded = NULL;
    int64_t origin[3] = {0};
    TVI_TRY(check_is_amg(__func__, m));
    tv_status status = upload_coordinates(__func__, m, dimensions, coordinates, &uploaded);
    if (status == TV_OK && tv_layout_first_row(m->a.row_layout) == 0 &&
        tv_layout_local_rows(m->a.row_layout) > 0)
        memcpy(origin, coordinates, (size_t)dimensions * sizeof *coordinates);
    status = tvi_comm_sum(m->run.comm, status, TVI_COUNT_OF(origin), origin);
    TVI_THEN(status, change_option(__func__, m, TV_OK,
                                   (tvi_named_value){"the dimensions", dimensions}, &options));
    if (status != TV_OK) {
        tvi_storage_free(uploaded);
        return status;
    }
    forget_modes(options);
    options->block_size = dimensions;
    options->coordinates = uploaded;
    options->has_given_nodes = true;
    memcpy(options->origin, origin, sizeof origin);
    return TV_OK;
}

tv_status tv_amg_set_threshold(tv_precond *m, double threshold)
{
    tvi_amg_options *options = NULL;
    TVI_TRY(check_is_amg(__func__, m));
    tvi_named_value bits = {"the bit pattern of the threshold"};
    memcpy(&bits.value, &threshold, sizeof threshold);
    const tv_status status =
        threshold >= 0 && threshold <= 1
            ? TV_OK
            : TVI_REFUSE("%s: the threshold must be from 0 to 1, not %g", __func__, threshold);
    TVI_TRY(change_option(__func__, m, status, bits, &options));
    options->threshold = threshold;
    return TV_OK;
}

tv_status tv_amg_set_degree(tv_precond *m, int degree)
{
    tvi_amg_options *options = NULL;
    TVI_TRY(check_is_amg(__func__, m));
    const tv_status status = degree >= 1 && degree <= TV_AMG_MAX_DEGREE
                                 ? TV_OK
                                 : TVI_REFUSE("%s: the degree must be from 1 to %d, not %d",
                                              __func__, TV_AMG_MAX_DEGREE, degree);
    TVI_TRY(change_option(__func__, m, status, (tvi_named_value){"the degree", degree}, &options));
    options->degree = degree;
    return TV_OK;
}

tv_status tv_amg_set_precision(tv_precond *m, tv_amg_precision precision)
{
    tvi_amg_options *options = NULL;
    TVI_TRY(check_is_amg(__func__, m));
    const tv_status status =
        (unsigned)precision <= TV_AMG_DOUBLE
            ? TV_OK
            : TVI_REFUSE("%s: %d is no tv_amg_precision", __func__, (int)precision);
    TVI_TRY(change_option(__func__, m, status, (tvi_named_value){"the precision", precision},
                          &options));
    options->precision = precision;
    return TV_OK;
}

static tv_status check_is_built(const char *call, const tv_precond *m)
{
    TVI_TRY(check_is_amg(call, m));
    const tvi_amg *amg = m->state;
    if (amg->hierarchy.level_count == 0)
        return TVI_REFUSE("%s: there is no hierarchy yet; tv_precond_update or a solve builds it",
                          call);
    return TV_OK;
}

static tv_amg_level describe_level(const tvi_amg *amg, int l)
{
    const tvi_amg_level *level = &amg->hierarchy.levels[l];
    const int64_t weight_bytes = (int64_t)sizeof(double) * tvk_parts_of(amg->hierarchy.type);
    tv_amg_level about = level->about;
    about.matrix_bytes = level->a.local.bytes;
    about.transfer_bytes = level->prolongator.local.bytes + level->restriction.local.bytes;
    const bool is_last = l + 1 == amg->hierarchy.level_count;
    about.products = level->is_inverted ? 1 : 2 * level->degree - is_last;
    about.bytes = about.matrix_bytes + about.transfer_bytes +
                  amg->aggregates[l].rows * (int64_t)sizeof(int32_t) +
                  (l == 0 ? level->rows * weight_bytes : 0);
    return about;
}

tv_status tv_amg_describe_level(const tv_precond *m, int number, tv_amg_level *level)
{
    TVI_TRY(check_is_built(__func__, m));
    TVI_REQUIRE(level);
    const tvi_amg *amg = m->state;
    TVI_TRY(tvi_check_range(__func__, "levels", number, 1, amg->hierarchy.level_count));
    *level = describe_level(amg, number);
    return TV_OK;
}

tv_status tv_amg_describe(const tv_precond *m, tv_amg_info *info)
{
    TVI_TRY(check_is_built(__func__, m));
    TVI_REQUIRE(info);
    const tvi_amg *amg = m->state;
    const tv_amg_level finest = describe_level(amg, 0);
    *info = (tv_amg_info){.levels = amg->hierarchy.level_count,
                          .cycle_type = amg->hierarchy.type,
                          .work_bytes = amg->hierarchy.vector_bytes,
                          .builds = amg->builds,
                          .updates = amg->updates,
                          .seconds = amg->seconds};
    for (int l = 0; l < info->levels; ++l) {
        const tv_amg_level level = describe_level(amg, l);
        info->grid_complexity += (double)level.rows / (double)tvk_max(finest.rows, 1);
        info->operator_complexity += (double)level.nonzeros / (double)tvk_max(finest.nonzeros, 1);
        info->bytes += level.bytes;
    }
    return TV_OK;
}
