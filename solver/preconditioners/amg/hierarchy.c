/* The memory of a hierarchy: its matrices in the cycle's format, and its vectors. */
#include "solver/preconditioners/amg/hierarchy.h"

/* Vectors start at multiples of this many elements. */
enum { ALIGNMENT = 32 };

enum { LEVEL_VECTORS = 3, LEVEL_HALOS = 4 };

/* The lanes rest on global numbers, since they fix the order of the sums. */
void tvi_amg_store(tvi_amg_builder *builder, tvi_amg_operator *stored, tv_type type,
                   const tvi_amg_matrix *a, int64_t rows, const void *row_norms,
                   const void *column_norms)
{
    const tvk_numbering *numbering = &a->columns->numbering;
    const tvk_level_source source = {a->rows, numbering->owned, numbering->lower,
                                     tvi_choose_lane_bits(rows, a->entries)};
    stored->local = tvi_store_level_matrix(&builder->setup, type, source, row_norms, column_norms);
    stored->owned_columns = numbering->owned;
}

void tvi_amg_connect(tvi_amg_builder *builder, tvi_amg_operator *stored, tv_type type,
                     const tvi_amg_space *columns)
{
    tvi_setup *setup = &builder->setup;
    if (tvi_amg_is_spread(columns))
        TVI_AMG_TOGETHER(builder,
                         tvi_halo_create(setup->call, &stored->halo, setup->context,
                                         columns->layout, setup->status, type,
                                         columns->numbering.ghosts, columns->ghost_positions));
}

static void free_operator(const tvi_amg_operator *stored)
{
    tvi_level_matrix_free(&stored->local);
    tv_halo_free(stored->halo);
}

void tvi_amg_free_hierarchy(tvi_amg_hierarchy *hierarchy)
{
    for (int l = 0; l < TVI_AMG_MOST_LEVELS; ++l) {
        const tvi_amg_level *level = &hierarchy->levels[l];
        free_operator(&level->a);
        free_operator(&level->prolongator);
        free_operator(&level->restriction);
        tv_halo_free(level->gather);
    }
    tvi_storage_free(hierarchy->weights);
    tvi_storage_free(hierarchy->vectors);
    tvi_storage_free(hierarchy->exponents);
    tvi_merger_free(&hierarchy->merger);
    *hierarchy = (tvi_amg_hierarchy){0};
}

void tvi_amg_free_aggregates(tvi_amg *amg)
{
    for (int l = 0; l < TVI_AMG_MOST_LEVELS; ++l) {
        tvi_storage_free(amg->aggregates[l].of_rows);
        amg->aggregates[l] = (tvi_amg_aggregates){0};
    }
    amg->kept_levels = 0;
}

/* A level's vectors are read by its own matrix and restriction, and by the prolongator above it. */
static int64_t pitch_of(const tvi_amg_hierarchy *hierarchy, int l)
{
    const tvi_amg_level *level = &hierarchy->levels[l];
    int64_t ghosts = tvk_max(tv_halo_count(level->a.halo), tv_halo_count(level->restriction.halo));
    if (l > 0)
        ghosts = tvk_max(ghosts, tv_halo_count(level[-1].prolongator.halo));
    return tvk_divide_up(level->rows + ghosts, ALIGNMENT) * ALIGNMENT;
}

static void place_vectors(tvi_amg_hierarchy *hierarchy, tv_context *context)
{
    char *next = hierarchy->vectors->data;
    for (int l = 0; l < hierarchy->level_count; ++l) {
        tvi_amg_level *level = &hierarchy->levels[l];
        const int64_t pitch = pitch_of(hierarchy, l);
        tv_multivec *vectors[LEVEL_VECTORS] = {&level->b, &level->x, &level->spare};
        for (int k = 0; k < LEVEL_VECTORS; ++k) {
            *vectors[k] = (tv_multivec){.v_ = next,
                                        .rows = pitch,
                                        .columns = hierarchy->columns,
                                        .pitch = pitch,
                                        .type = hierarchy->type,
                                        .context = context,
                                        .storage = hierarchy->vectors};
            next += pitch * hierarchy->columns * (int64_t)tv_type_size(hierarchy->type);
        }
    }
}

static tv_status reserve_halos(const tvi_amg_hierarchy *hierarchy, tv_status status,
                               int64_t columns)
{
    for (int l = 0; l < hierarchy->level_count; ++l) {
        const tvi_amg_level *level = &hierarchy->levels[l];
        tv_halo *halos[LEVEL_HALOS] = {level->a.halo, level->prolongator.halo,
                                       level->restriction.halo, level->gather};
        for (int k = 0; k < LEVEL_HALOS; ++k)
            if (halos[k])
                status = tvi_halo_reserve(halos[k], status, columns);
    }
    return status;
}

tv_status tvi_amg_reserve(const char *call, tvi_amg_hierarchy *hierarchy, const tvi_run *run,
                          int64_t columns)
{
    if (columns <= hierarchy->columns)
        return TV_OK;
    int64_t elements = 0;
    for (int l = 0; l < hierarchy->level_count; ++l)
        elements += LEVEL_VECTORS * pitch_of(hierarchy, l) * columns;
    tvi_setup setup = tvi_setup_begin(call, run->context);
    tvi_storage *vectors =
        tvi_keep(&setup, tvi_temporary(&setup, elements, tv_type_size(hierarchy->type)));
    tvi_storage *exponents = tvi_keep(&setup, tvi_temporary(&setup, columns, sizeof(int32_t)));
    tvi_setup_wait(&setup);
    tvi_merger merger = {0};
    tv_status status = reserve_halos(hierarchy, tvi_setup_end(&setup), columns);
    status = tvi_merger_reserve(&merger, run->comm, run->context, status,
                                columns * (int64_t)sizeof(double));
    if (status != TV_OK) {
        tvi_merger_free(&merger);
        tvi_storage_free(vectors);
        tvi_storage_free(exponents);
        return status;
    }
    tvi_storage_free(hierarchy->vectors);
    tvi_storage_free(hierarchy->exponents);
    tvi_merger_free(&hierarchy->merger);
    hierarchy->merger = merger;
    hierarchy->vectors = vectors;
    hierarchy->exponents = exponents;
    hierarchy->columns = columns;
    hierarchy->vector_bytes = elements * (int64_t)tv_type_size(hierarchy->type);
    place_vectors(hierarchy, run->context);
    return TV_OK;
}
