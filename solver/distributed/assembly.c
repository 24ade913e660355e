/* Using an assembly. A step is one exchange, and one kernel that gathers and sums the terms. */
#include "solver/distributed/assembly.h"

#include "solver/distributed/halo.h"

int64_t tv_assembly_count(const tv_assembly *assembly)
{
    return assembly ? assembly->count : 0;
}

/* The map by entries stays until the new one is whole. */
static void map_places(tvi_setup *setup, tv_assembly *assembly, const tv_sparse *local)
{
    if (assembly->maps_places || tvi_setup_failed(setup))
        return;
    const tvk_gather by_place = tvi_sparse_map_terms(setup, local, &assembly->map.gather);
    tvi_setup_wait(setup);
    const tvi_kept_gather kept = tvi_keep_gather(setup, &by_place);
    if (tvi_setup_failed(setup))
        return;
    tvi_kept_gather_free(&assembly->map);
    assembly->map = kept;
    assembly->maps_places = true;
}

tv_status tv_matrix_create_assembled(tv_matrix **a, tv_assembly *assembly)
{
    TVI_TRACE(__func__);
    if (a)
        *a = NULL;
    TVI_REQUIRE(assembly);
    tvi_setup setup = tvi_setup_begin(__func__, assembly->context);
    TVI_THEN(setup.status, tvi_check_pointer(__func__, "a", a));
    TVI_THEN(setup.status, assembly->column_layout
                               ? TV_OK
                               : TVI_REFUSE("%s: the assembly is for vectors", __func__));
    const int64_t entries = assembly->pattern.entries;
    tvi_imported pattern = {.csr = assembly->pattern,
                            .first_column = tv_layout_first_row(assembly->column_layout),
                            .order = {.count = entries, .terms = entries, .source_count = entries}};
    if (pattern.csr.ghosts > 0)
        pattern.ghosts = tvi_upload(&setup, assembly->ghosts, pattern.csr.ghosts, sizeof(int64_t));
    tv_matrix *made =
        tvi_matrix_from_import(&setup, assembly->layout, assembly->column_layout, &pattern);
    if (made) {
        tvi_hold(&assembly->holds);
        made->assembly = assembly;
        map_places(&setup, assembly, made->local);
    }
    if (tvi_setup_agree(&setup, assembly->layout) && a)
        *a = made;
    else
        tv_matrix_free(made);
    return tvi_setup_end(&setup);
}

static tv_status reserve(tv_assembly *assembly, int64_t columns)
{
    if (columns <= assembly->received->columns)
        return TV_OK;
    tv_multivec *wider = NULL;
    TVI_TRY(tv_multivec_create(&wider, assembly->context, assembly->type, assembly->received->rows,
                               columns));
    tv_multivec_free(assembly->received);
    assembly->received = wider;
    return TV_OK;
}

/* Brings the other ranks' terms for these columns of values into assembly->received. All ranks
 * have as many columns, and call it whatever their status. */
static void exchange(tvi_setup *setup, tv_assembly *assembly, const tv_multivec *values,
                     int64_t columns)
{
    TVI_THEN(setup->status, tvi_check_not_recording(setup->call, assembly->context));
    TVI_THEN(setup->status, reserve(assembly, columns));
    setup->status = tvi_halo_reserve(assembly->halo, setup->status, columns);
    tv_multivec received =
        tvi_column_range(assembly->received, 0, tvi_setup_failed(setup) ? 0 : columns);
    tvi_halo_begin(assembly->halo, setup->status, values, columns);
    setup->status = tvi_halo_end(assembly->halo, setup->status, &received);
}

static const void *column_of(const tv_multivec *x, int64_t column)
{
    if (!x)
        return NULL;
    const tv_multivec window = tvi_column_range(x, column, 1);
    return tvi_columns(&window).data;
}

static tv_status check_values(const char *call, const tv_assembly *assembly, int64_t count,
                              tv_type type)
{
    TVI_TRY(tvi_check_host_type(call, "values", type, assembly->type));
    if (count != assembly->count)
        return TVI_REFUSE("%s: there are %" PRId64 " values on rank %d, but it has %" PRId64
                          " triplets",
                          call, count, tv_comm_rank(assembly->layout->comm), assembly->count);
    return TV_OK;
}

tvi_new_values tvi_assembly_stage(tvi_setup *setup, tv_assembly *assembly, tv_location where,
                                  int64_t count, tv_type type, const void *values)
{
    TVI_THEN(setup->status, check_values(setup->call, assembly, count, type));
    if (where == TV_ON_HOST)
        TVI_THEN(setup->status, tvi_check_not_recording(setup->call, assembly->context));
    const void *own = tvi_values_on_device(setup, where, assembly->type, values, count);
    if (assembly->halo) {
        tv_multivec *wrapped = NULL;
        TVI_THEN(setup->status,
                 tv_multivec_wrap(&wrapped, assembly->context, type, count, 1, (void *)own, count));
        exchange(setup, assembly, wrapped, 1);
        tv_multivec_free(wrapped);
    }
    const tvk_terms terms = {
        .own = own, .own_count = count, .received = column_of(assembly->received, 0)};
    return (tvi_new_values){.map = tvi_use_gather(&assembly->map), .terms = terms};
}

static tv_status check_right_side(const char *call, const tv_assembly *assembly,
                                  const tv_multivec *b, int64_t columns)
{
    if (assembly->column_layout)
        return TVI_REFUSE("%s: the assembly is for matrices", call);
    const tv_multivec model = {.rows = tv_layout_local_rows(assembly->layout),
                               .columns = columns,
                               .type = assembly->type,
                               .context = assembly->context};
    return tvi_check_alike(call, "b", b, "the assembled vector", &model);
}

static tv_status check_apart(const char *call, const tv_multivec *b, int64_t count,
                             const void *values)
{
    const int64_t bytes = count * (int64_t)tv_type_size(b->type);
    const tvi_region given = {.start = values, .width = bytes, .count = 1, .pitch = bytes};
    return tvi_regions_overlap(given, tvi_region_of(b))
               ? TVI_REFUSE("%s: values and b overlap", call)
               : TV_OK;
}

tv_status tv_assemble_as(tv_assembly *assembly, tv_location where, int64_t count, tv_type type,
                         const void *values, tv_multivec *b)
{
    const char *const call = "tv_assemble";
    TVI_TRACE(call);
    TVI_TRY(tvi_check_pointer(call, "assembly", assembly));
    tvi_setup setup = tvi_setup_begin(call, assembly->context);
    TVI_THEN(setup.status, check_right_side(call, assembly, b, 1));
    const tvi_new_values staged = tvi_assembly_stage(&setup, assembly, where, count, type, values);
    TVI_THEN(setup.status, check_apart(call, b, count, values));
    if (tvi_setup_agree(&setup, assembly->layout))
        tvi_sum_terms(&setup, assembly->type, &staged.map, staged.terms, tvi_columns(b).data);
    if (where == TV_ON_HOST)
        tvi_setup_wait(&setup);
    return tvi_agree(assembly->layout->comm, tvi_setup_end(&setup));
}

static tv_status check_operands(const char *call, const tv_assembly *assembly,
                                const tv_multivec *values, const tv_multivec *b)
{
    TVI_TRY(tvi_check_pointer(call, "values", values));
    TVI_TRY(check_right_side(call, assembly, b, values->columns));
    TVI_TRY(tvi_check_compatible(call, "values", values, "b", b));
    TVI_TRY(check_values(call, assembly, values->rows, values->type));
    return tvi_check_apart(call, "values", values, "b", b);
}

tv_status tv_assemble_from(tv_assembly *assembly, const tv_multivec *values, tv_multivec *b)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(assembly);
    tv_comm *comm = assembly->layout->comm;
    const int64_t columns = tv_multivec_columns(values);
    TVI_TRY(tvi_comm_check_same(comm, check_operands(__func__, assembly, values, b), __func__,
                                "the number of columns", columns));
    tvi_setup setup = tvi_setup_begin(__func__, assembly->context);
    if (assembly->halo) {
        exchange(&setup, assembly, values, columns);
        (void)tvi_setup_agree(&setup, assembly->layout);
    }
    const tvk_gather map = tvi_use_gather(&assembly->map);
    for (int64_t column = 0; column < columns && !tvi_setup_failed(&setup); ++column) {
        const tvk_terms terms = {.own = column_of(values, column),
                                 .own_count = assembly->count,
                                 .received = column_of(assembly->received, column)};
        tvi_sum_terms(&setup, assembly->type, &map, terms, (void *)column_of(b, column));
    }
    return tvi_agree(comm, tvi_setup_end(&setup));
}
