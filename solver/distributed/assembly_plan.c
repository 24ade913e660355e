/* Making an assembly. The triplets of other ranks' rows travel to their owners through the host.
 * Then each rank sorts all its terms by row on the device, which gives a CSR with repeats. Both
 * that sort and the import's are stable, so repeats stay in the order of their ranks and lists. */
#include <stdlib.h>

#include "solver/distributed/assembly.h"
#include "solver/distributed/halo.h"

/* The arguments of tv_assembly_create. */
typedef struct request {
    const char *call;
    tv_context *context;
    tv_layout *layout, *column_layout;
    bool is_matrix;
    tv_type type;
    tv_location where;
    int64_t count;
    tvk_integers rows, columns;
    int base;
} request;

static void refuse_triplet(tvi_setup *setup, const request *r, const tvk_triplets *list, int64_t k)
{
    const int64_t row = tvi_fetch_integer(setup, list->rows, k);
    const bool is_row = row >= r->base && row - r->base >= list->all_rows;
    const int64_t index = is_row ? row : tvi_fetch_integer(setup, list->columns, k);
    const char *what = is_row ? "row" : "column";
    TVI_THEN(setup->status,
             TVI_REFUSE("%s: triplet %" PRId64 " of rank %d names %s %" PRId64
                        ", but there are %" PRId64 " %ss; both count from %d",
                        r->call, k + r->base, tv_comm_rank(r->layout->comm), what, index,
                        is_row ? list->all_rows : list->all_columns, what, r->base));
}

/* The caller's list on the device, checked, and with positions for indices. Collective. */
static tvk_triplets read_triplets(tvi_setup *setup, const request *r)
{
    tvk_triplets list = {.count = r->count,
                         .base = r->base,
                         .first_row = tv_layout_first_row(r->layout),
                         .own_rows = tv_layout_local_rows(r->layout),
                         .all_rows = tv_layout_global_rows(r->layout),
                         .all_columns = tv_layout_global_rows(r->column_layout)};
    list.rows = tvi_indices_on_device(setup, "rows", r->where, r->rows, r->count);
    if (r->is_matrix)
        list.columns = tvi_indices_on_device(setup, "columns", r->where, r->columns, r->count);
    int64_t *report = tvi_counters(setup, sizeof *report);
    TVI_FOR_EACH(setup, check_triplets, r->count, .list = list, .out_of_range = report);
    const int64_t out_of_range = tvk_first_reported(tvi_fetch_one(setup, report, 0));
    if (out_of_range >= 0)
        refuse_triplet(setup, r, &list, out_of_range);

    list.rows = tvi_renumber(setup, r->layout, TVI_POSITIONS, r->count, list.rows, r->base);
    if (r->is_matrix)
        list.columns =
            tvi_renumber(setup, r->column_layout, TVI_POSITIONS, r->count, list.columns, r->base);
    return list;
}

/* The three arrays lie one after the other in `numbers`. */
static tvk_foreign_triplets in_one_array(int64_t count, int64_t *numbers)
{
    if (!numbers)
        return (tvk_foreign_triplets){0};
    return (tvk_foreign_triplets){
        .count = count, .rows = numbers, .columns = numbers + count, .terms = numbers + 2 * count};
}

/* This rank's triplets in other ranks' rows, on the host. The caller frees their rows. */
static tvk_foreign_triplets list_foreign(tvi_setup *setup, const tvk_triplets *list,
                                         int64_t first_term)
{
    const int64_t chunks = tvk_divide_up(list->count, TVK_TRIPLET_CHUNK);
    int64_t *chunk_starts = tvi_temporary(setup, chunks + 1, sizeof *chunk_starts);
    TVI_FOR_EACH(setup, list_foreign, chunks, .list = *list, .chunk_starts = chunk_starts);
    tvi_scan(setup, chunk_starts, chunks);
    const int64_t count = tvi_fetch_one(setup, chunk_starts, chunks);
    int64_t *listed = tvi_temporary(setup, 3 * count, sizeof *listed);
    TVI_FOR_EACH(setup, list_foreign, chunks, .list = *list, .first_term = first_term,
                 .chunk_starts = chunk_starts, .listed = in_one_array(count, listed));
    int64_t *host = tvi_copy_to_host(setup, listed, 3 * count, sizeof *host);
    tvi_release(setup, listed);
    tvi_release(setup, chunk_starts);
    return in_one_array(count, host);
}

/* What other ranks add to this one's rows. The arrays are on the device. */
typedef struct arrivals {
    tvk_foreign_triplets triplets;
    int64_t from_lower_ranks;
} arrivals;

/* Gives a temporary with the numbers that arrive. Collective. */
static int64_t *deliver_to_device(tvi_setup *setup, const tvi_delivery *delivery,
                                  const int64_t *numbers)
{
    int64_t *received = NULL;
    setup->status = tvi_agree(delivery->comm, setup->status);
    TVI_THEN(setup->status, tvi_deliver(delivery, numbers, &received));
    int64_t *uploaded = tvi_upload(setup, received, delivery->received, sizeof *received);
    free(received);
    return uploaded;
}

/* Plans the exchange of the values at each step, unless none travel. Collective. */
static tv_status connect_ranks(const char *call, tv_assembly *assembly, tv_layout *all_terms,
                               tv_status status, const tvi_delivery *delivery, const int64_t *terms)
{
    int64_t most_sent = delivery->sent;
    TVI_TRY(tvi_comm_max(delivery->comm, status, 1, &most_sent));
    if (most_sent == 0)
        return TV_OK;
    int64_t *wanted = NULL;
    status = tvi_deliver(delivery, terms, &wanted);
    TVI_THEN(status, tv_multivec_create(&assembly->received, assembly->context, assembly->type,
                                        delivery->received, 1));
    status = tvi_halo_create(call, &assembly->halo, assembly->context, all_terms, status,
                             assembly->type, delivery->received, wanted);
    free(wanted);
    return status;
}

/* Collective. */
static arrivals send_to_owners(tvi_setup *setup, tv_assembly *assembly, const tvk_triplets *list)
{
    tv_comm *comm = assembly->layout->comm;
    arrivals arrived = {0};
    if (tvi_is_single_rank(comm))
        return arrived;
    tv_layout *all_terms = NULL;
    setup->status = tvi_layout_create(setup->call, &all_terms, comm, setup->status, list->count);
    if (tvi_setup_failed(setup))
        return arrived;

    const tvk_foreign_triplets sent = list_foreign(setup, list, tv_layout_first_row(all_terms));
    tvi_delivery delivery;
    setup->status = tvi_layout_plan_delivery(setup->call, &delivery, assembly->layout,
                                             setup->status, sent.count, sent.rows);
    if (!tvi_setup_failed(setup)) {
        arrived.from_lower_ranks = delivery.received_starts[tv_comm_rank(comm)];
        arrived.triplets.count = delivery.received;
        arrived.triplets.rows = deliver_to_device(setup, &delivery, sent.rows);
        if (assembly->column_layout)
            arrived.triplets.columns = deliver_to_device(setup, &delivery, sent.columns);
        setup->status =
            connect_ranks(setup->call, assembly, all_terms, setup->status, &delivery, sent.terms);
    }
    tvi_delivery_free(&delivery);
    free(sent.rows);
    tv_layout_free(all_terms);
    return arrived;
}

static tv_status check_count(const char *call, const tv_layout *layout, const char *what,
                             int64_t count)
{
    if (count <= INT32_MAX)
        return TV_OK;
    return TVI_REFUSE("%s: rank %d has %" PRId64 " %s, more than one device can take, 2^31 - 1",
                      call, tv_comm_rank(layout->comm), count, what);
}

/* Gives the terms of each row. Unless `columns` is NULL, it gets the column of each source. */
static tvk_gather sort_into_rows(tvi_setup *setup, const tvk_triplets *list, arrivals arrived,
                                 tvk_integers *columns)
{
    const int64_t count = list->count + arrived.triplets.count;
    int32_t *keys = tvi_temporary(setup, count, sizeof *keys);
    uint32_t *terms = tvi_temporary(setup, count, sizeof *terms);
    TVI_FOR_EACH(setup, key_terms, count, .list = *list, .received = arrived.triplets,
                 .from_lower_ranks = arrived.from_lower_ranks, .keys = keys, .terms = terms);
    tvi_sort(setup, count, tvi_int32s(keys), tvi_bits_below(list->own_rows + 1), terms);

    tvk_gather by_row = {.count = list->own_rows,
                         .terms = count,
                         .source_count = count,
                         .sources = tvi_int32s(terms)};
    by_row.starts = tvi_temporary_integers(setup, list->own_rows + 1, count);
    TVI_FOR_EACH(setup, start_rows, list->own_rows + 1, .list = *list, .received = arrived.triplets,
                 .keys = keys, .out = by_row.starts);
    if (columns) {
        *columns = tvi_temporary_integers(setup, count, list->all_columns);
        TVI_FOR_EACH(setup, pick_columns, count, .list = *list, .received = arrived.triplets,
                     .keys = keys, .terms = terms, .out = *columns);
    }
    tvi_release(setup, keys);
    return by_row;
}

/* Keeps the pattern, and gives the terms of each of its entries. */
static tvk_gather merge_into_entries(tvi_setup *setup, tv_assembly *assembly,
                                     const tvk_gather *by_row, tvk_integers columns)
{
    tvi_csr_input input = tvi_own_rows(assembly->layout, assembly->column_layout);
    input.where = TV_ON_DEVICE;
    input.row_starts = by_row->starts;
    input.indices = columns;
    input.type = assembly->type;
    input.pattern_only = true;
    const tvi_imported imported = tvi_csr_import(setup, &input);
    tvi_release(setup, columns.data);
    assembly->pattern = imported.csr;
    assembly->pattern_starts = tvi_keep(setup, imported.csr.starts);
    assembly->pattern_columns = tvi_keep(setup, imported.csr.columns);
    assembly->ghosts =
        tvi_copy_to_host(setup, imported.ghosts, imported.csr.ghosts, sizeof(int64_t));

    tvk_gather by_entry = imported.order;
    by_entry.terms = by_row->terms;
    by_entry.sources = by_row->sources;
    if (imported.order.sources.data) {
        const tvk_gather sorted = {.terms = by_row->terms, .sources = by_row->sources};
        by_entry.sources =
            tvi_compose_gather(setup, by_entry.source_count, imported.order.sources, &sorted)
                .sources;
    }
    return by_entry;
}

/* Collective. */
static tv_status plan(tv_assembly *assembly, const request *r)
{
    tvi_setup setup = tvi_setup_begin(r->call, r->context);
    const tvk_triplets list = read_triplets(&setup, r);
    const arrivals arrived = send_to_owners(&setup, assembly, &list);
    TVI_THEN(setup.status, check_count(r->call, r->layout, "triplets with those that it receives",
                                       list.count + arrived.triplets.count));
    tvk_integers columns = {0};
    tvk_gather map = sort_into_rows(&setup, &list, arrived, r->is_matrix ? &columns : NULL);
    if (list.rows.data != r->rows.data)
        tvi_release(&setup, list.rows.data);
    if (list.columns.data != r->columns.data)
        tvi_release(&setup, list.columns.data);
    if (r->is_matrix)
        map = merge_into_entries(&setup, assembly, &map, columns);
    assembly->map = tvi_keep_gather(&setup, &map);
    tvi_setup_wait(&setup);
    return tvi_agree(r->layout->comm, tvi_setup_end(&setup));
}

static tv_status check_request(tv_assembly *const *assembly, const request *r)
{
    TVI_TRY(tvi_check_pointer(r->call, "assembly", assembly));
    TVI_TRY(tvi_check_pointer(r->call, "context", r->context));
    TVI_TRY(tvi_check_not_recording(r->call, r->context));
    if (r->is_matrix)
        TVI_TRY(tvi_check_column_layout(r->call, r->layout, r->column_layout));
    TVI_TRY(tvi_check_floating(r->call, "the assembly", r->type));
    TVI_TRY(tvi_check_base(r->call, r->base));
    TVI_TRY(tvi_check_count(r->call, "count", r->count));
    TVI_TRY(check_count(r->call, r->layout, "triplets", r->count));
    return check_count(r->call, r->layout, "rows", tv_layout_local_rows(r->layout));
}

static tv_status allocate(tv_assembly **assembly, const request *r)
{
    tv_assembly *made = *assembly = tvi_allocate(1, sizeof *made);
    if (!made)
        return TV_ERROR_MEMORY;
    made->context = tvi_context_hold(r->context);
    made->layout = tvi_layout_hold(r->layout);
    made->column_layout = r->is_matrix ? tvi_layout_hold(r->column_layout) : NULL;
    made->type = r->type;
    made->count = r->count;
    return TV_OK;
}

static tv_status create(tv_assembly **assembly, const request *r)
{
    TVI_TRACE(r->call);
    if (assembly)
        *assembly = NULL;
    TVI_TRY(tvi_check_pointer(r->call, "layout", r->layout));
    tv_assembly *made = NULL;
    tv_status status = check_request(assembly, r);
    TVI_THEN(status, allocate(&made, r));
    const tv_status agreed = tvi_comm_check_same(r->layout->comm, status, r->call, "type", r->type);
    status = agreed != TV_OK ? agreed : status;
    TVI_THEN(status, plan(made, r));
    if (status == TV_OK)
        *assembly = made;
    else
        tv_assembly_free(made);
    return status;
}

tv_status tv_assembly_create_as(tv_assembly **assembly, tv_context *context, tv_layout *layout,
                                tv_layout *column_layout, tv_type type, tv_location where,
                                int64_t count, int row_bytes, const void *rows, int column_bytes,
                                const void *columns, int base)
{
    const request r = {.call = "tv_assembly_create",
                       .context = context,
                       .layout = layout,
                       .column_layout = column_layout,
                       .is_matrix = true,
                       .type = type,
                       .where = where,
                       .count = count,
                       .rows = {.data = (void *)rows, .bytes = row_bytes},
                       .columns = {.data = (void *)columns, .bytes = column_bytes},
                       .base = base};
    return create(assembly, &r);
}

tv_status tv_assembly_create_vector_as(tv_assembly **assembly, tv_context *context,
                                       tv_layout *layout, tv_type type, tv_location where,
                                       int64_t count, int row_bytes, const void *rows, int base)
{
    const request r = {.call = "tv_assembly_create_vector",
                       .context = context,
                       .layout = layout,
                       .type = type,
                       .where = where,
                       .count = count,
                       .rows = {.data = (void *)rows, .bytes = row_bytes},
                       .base = base};
    return create(assembly, &r);
}

void tv_assembly_free(tv_assembly *assembly)
{
    if (!assembly || !tvi_release_last(&assembly->holds))
        return;
    tv_halo_free(assembly->halo);
    tv_multivec_free(assembly->received);
    tvi_kept_gather_free(&assembly->map);
    tvi_storage_free(assembly->pattern_starts);
    tvi_storage_free(assembly->pattern_columns);
    free(assembly->ghosts);
    tv_layout_free(assembly->layout);
    tv_layout_free(assembly->column_layout);
    tv_context_free(assembly->context);
    free(assembly);
}
