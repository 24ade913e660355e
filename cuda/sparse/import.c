#include "cuda/sparse/import.h"

/* Unsorted rows are sorted in a few batches, which keeps the peak of memory low. */
enum { BATCHES = 4, LEAST_BATCH = 1 << 16, MOST_BATCH = 1 << 30 };

static tv_status check_extent(const char *call, const char *name, int64_t extent)
{
    if (extent > INT32_MAX)
        return TVI_REFUSE("%s: %" PRId64 " %s are more than one device can take, 2^31 - 1", call,
                          extent, name);
    return TV_OK;
}

static tv_status check_sizes(const char *call, const tvi_csr_input *input)
{
    TVI_TRY(tvi_check_floating(call, "values", input->type));
    TVI_TRY(tvi_check_count(call, "rows", input->rows));
    TVI_TRY(tvi_check_count(call, "columns", input->columns));
    TVI_TRY(check_extent(call, "rows", input->rows));
    TVI_TRY(check_extent(call, "columns", input->owned_columns));
    return tvi_check_base(call, input->base);
}

static void refuse_first_start(tvi_setup *setup, const tvi_csr_input *input, tvk_integers given)
{
    const int64_t start = tvi_fetch_integer(setup, given, 0);
    TVI_THEN(setup->status,
             TVI_REFUSE("%s: row_starts[0] is %" PRId64 ", but must equal the base, %d",
                        setup->call, start, input->base));
}

static void refuse_falling_row(tvi_setup *setup, const tvi_csr_input *input, tvk_integers given,
                               int64_t row)
{
    const int64_t start = tvi_fetch_integer(setup, given, row),
                  next = tvi_fetch_integer(setup, given, row + 1);
    TVI_THEN(setup->status,
             TVI_REFUSE("%s: row %" PRId64 " starts at %" PRId64 ", but the next at %" PRId64,
                        setup->call, tvi_row_name(input->row_names, row) + input->base, start,
                        next));
}

tvk_csr tvi_import_row_starts(tvi_setup *setup, const tvi_csr_input *input)
{
    tvk_csr csr = {.type = input->type};
    TVI_THEN(setup->status, check_sizes(setup->call, input));
    if (tvi_setup_failed(setup))
        return csr;
    csr.rows = (int32_t)input->rows;
    csr.owned_columns = (int32_t)input->owned_columns;
    const tvk_integers given = tvi_indices_on_device(setup, "row_starts", input->where,
                                                     input->row_starts, input->rows + 1);
    csr.starts = tvi_temporary(setup, input->rows + 1, sizeof *csr.starts);
    int64_t *falling_row = tvi_counters(setup, sizeof *falling_row);
    TVI_FOR_EACH(setup, read_row_starts, input->rows + 1, .given = given, .base = input->base,
                 .starts = csr.starts, .falling_row = falling_row);
    if (tvi_setup_failed(setup))
        return csr;

    enum { FIRST, LAST, FALLING, FETCHED };
    const int64_t *const places[FETCHED] = {
        [FIRST] = csr.starts, [LAST] = csr.starts + csr.rows, [FALLING] = falling_row};
    int64_t found[FETCHED];
    tvi_fetch(setup, FETCHED, places, found);
    if (found[FIRST] != 0)
        refuse_first_start(setup, input, given);
    else if (found[FALLING] != 0)
        refuse_falling_row(setup, input, given, tvk_first_reported(found[FALLING]));
    else
        csr.entries = found[LAST];
    tvi_release(setup, falling_row);
    if (given.data != input->row_starts.data)
        tvi_release(setup, given.data);
    return csr;
}

static tvk_row_span find_row(tvi_setup *setup, const tvk_csr *csr, int64_t entry)
{
    tvk_row_span *found = tvi_temporary(setup, 1, sizeof *found), span;
    TVI_FOR_EACH(setup, find_row, 1, .csr = *csr, .entry = entry, .found = found);
    tvi_fetch_counters(setup, found, sizeof span, &span);
    tvi_release(setup, found);
    return span;
}

static void refuse_column(tvi_setup *setup, const tvi_csr_input *input, const tvk_csr *csr,
                          tvk_integers given, int64_t entry)
{
    const int64_t row =
        tvi_row_name(input->row_names, find_row(setup, csr, entry).row) + input->base;
    const int64_t column = tvi_fetch_integer(setup, given, entry);
    TVI_THEN(setup->status, TVI_REFUSE("%s: row %" PRId64 " has an entry in column %" PRId64
                                       ", but the matrix has %" PRId64 " columns, counted from %d",
                                       setup->call, row, column, input->columns, input->base));
}

int64_t *tvi_find_ghosts(tvi_setup *setup, const tvi_csr_input *input, const tvk_csr *csr,
                         tvk_integers given, int64_t *count)
{
    const int64_t chunks = tvk_divide_up(csr->entries, TVK_GHOST_CHUNK);
    int64_t *chunk_starts = tvi_temporary(setup, chunks + 1, sizeof *chunk_starts);
    TVI_FOR_EACH(setup, list_ghosts, chunks, .csr = *csr, .chunk_starts = chunk_starts);
    tvi_scan(setup, chunk_starts, chunks);
    const int64_t mentions = tvi_fetch_one(setup, chunk_starts, chunks);
    int64_t *listed = tvi_temporary(setup, mentions, sizeof *listed);
    TVI_FOR_EACH(setup, list_ghosts, chunks, .csr = *csr, .given = given, .base = input->base,
                 .chunk_starts = chunk_starts, .listed = listed);
    tvi_release(setup, chunk_starts);

    int64_t *ghosts = NULL;
    const tvk_gather groups =
        tvi_group_by_key(setup, mentions, listed, tvi_bits_below(input->columns), &ghosts);
    tvi_release_gather(setup, &groups);
    tvi_release(setup, listed);
    *count = groups.count;
    return ghosts;
}

static void number_ghosts(tvi_setup *setup, const tvi_csr_input *input, tvk_integers given,
                          tvi_imported *imported)
{
    tvk_csr *csr = &imported->csr;
    int64_t count = 0;
    imported->ghosts = tvi_find_ghosts(setup, input, csr, given, &count);
    TVI_THEN(setup->status, check_extent(setup->call, "columns", csr->owned_columns + count));
    int64_t *lower = tvi_temporary(setup, 1, sizeof *lower);
    TVI_FOR_EACH(setup, count_lower_ghosts, 1, .ghosts = imported->ghosts, .count = count,
                 .first_column = input->first_column, .lower = lower);
    csr->lower_ghosts = (int32_t)tvi_fetch_one(setup, lower, 0);
    csr->ghosts = tvi_setup_failed(setup) ? 0 : (int32_t)count;
    tvi_release(setup, lower);
    TVI_FOR_EACH(setup, number_ghosts, csr->entries, .csr = *csr, .given = given,
                 .base = input->base, .ghosts = imported->ghosts);
}

/* Sorts the columns of each row in place, and tells `sources` where each entry stood. */
static void sort_rows(tvi_setup *setup, const tvk_csr *csr, tvk_integers sources)
{
    const int64_t wanted = tvk_min(tvk_max(csr->entries / BATCHES, LEAST_BATCH), MOST_BATCH);
    const int column_bits = tvi_bits_below((int64_t)csr->owned_columns + csr->ghosts);
    for (int64_t first = 0, first_row = 0; first < csr->entries && !tvi_setup_failed(setup);) {
        const tvk_row_span last = find_row(setup, csr, tvk_min(first + wanted, csr->entries) - 1);
        const int64_t count = last.end - first;
        int64_t *keys = tvi_temporary(setup, count, sizeof *keys);
        uint32_t *payloads = tvi_temporary(setup, count, sizeof *payloads);
        TVI_RUN_BODY(setup, key_entries,
                     (.first = first, .end = last.end, .starts = csr->starts, .rows = csr->rows),
                     .csr = *csr, .first_row = first_row, .first_entry = first,
                     .column_bits = column_bits, .keys = keys, .payloads = payloads);
        const int row_bits = tvi_bits_below(last.row + 1 - first_row);
        tvi_sort(setup, count, tvi_int64s(keys), row_bits + column_bits, payloads);
        TVI_FOR_EACH(setup, take_sorted_entries, count, .csr = *csr, .first_entry = first,
                     .column_bits = column_bits, .keys = keys, .payloads = payloads,
                     .sources = sources);
        tvi_release(setup, payloads);
        tvi_release(setup, keys);
        first = last.end;
        first_row = last.row + 1;
    }
}

/* Leaves one entry of a sorted CSR for each run of repeats, and tells the order where they start.
 */
static void merge_repeats(tvi_setup *setup, tvk_csr *csr, tvk_gather *order)
{
    int64_t *ranks = tvi_temporary(setup, csr->entries + 1, sizeof *ranks);
    TVI_FOR_EACH_ENTRY(setup, mark_new_columns, *csr, .csr = *csr, .ranks = ranks);
    tvi_scan(setup, ranks, csr->entries);
    const int64_t nonzeros = tvi_fetch_one(setup, ranks, csr->entries);
    if (nonzeros < csr->entries) {
        int32_t *columns = tvi_temporary(setup, nonzeros, sizeof *columns);
        order->count = nonzeros;
        order->starts = tvi_temporary_integers(setup, nonzeros + 1, csr->entries);
        TVI_FOR_EACH(setup, merge_repeats, csr->entries + 1, .csr = *csr, .ranks = ranks,
                     .merged_columns = columns, .starts = order->starts);
        TVI_FOR_EACH(setup, copy_integers, (int64_t)csr->rows + 1, .from = tvi_int64s(ranks),
                     .picks = csr->starts, .to = tvi_int64s(csr->starts));
        tvi_release(setup, csr->columns);
        csr->columns = columns;
        csr->entries = nonzeros;
    }
    tvi_release(setup, ranks);
}

static void import_columns(tvi_setup *setup, const tvi_csr_input *input, tvi_imported *imported)
{
    tvk_csr *csr = &imported->csr;
    const tvk_integers given =
        tvi_indices_on_device(setup, "indices", input->where, input->indices, csr->entries);
    csr->columns = tvi_temporary(setup, csr->entries, sizeof *csr->columns);
    tvk_column_findings *findings = tvi_counters(setup, sizeof *findings), found;
    TVI_FOR_EACH_ENTRY(setup, read_columns, *csr, .csr = *csr, .given = given, .base = input->base,
                       .global_columns = input->columns, .first_column = input->first_column,
                       .findings = findings);
    tvi_fetch_counters(setup, findings, sizeof found, &found);
    tvi_release(setup, findings);
    if (found.entry_out_of_range)
        refuse_column(setup, input, csr, given, tvk_first_reported(found.entry_out_of_range));
    if (found.has_ghosts)
        number_ghosts(setup, input, given, imported);
    if (given.data != input->indices.data)
        tvi_release(setup, given.data);
    if (found.is_unsorted) {
        imported->order.sources = tvi_temporary_integers(setup, csr->entries, csr->entries);
        sort_rows(setup, csr, imported->order.sources);
        merge_repeats(setup, csr, &imported->order);
    }
}

static void import_values(tvi_setup *setup, const tvi_csr_input *input, tvi_imported *imported)
{
    tvk_csr *csr = &imported->csr;
    const void *given = tvi_values_on_device(setup, input->where, input->type, input->values,
                                             imported->order.terms);
    if (!imported->order.sources.data) {
        csr->values = (void *)given;
        return;
    }
    csr->values = tvi_temporary(setup, csr->entries, tv_type_size(csr->type));
    tvi_sum_terms(setup, csr->type, &imported->order, tvi_own_terms(given), csr->values);
    if (given != input->values)
        tvi_release(setup, given);
}

tvi_imported tvi_csr_import(tvi_setup *setup, const tvi_csr_input *input)
{
    tvi_imported imported = {.csr = tvi_import_row_starts(setup, input),
                             .first_column = input->first_column};
    const int64_t given = imported.csr.entries;
    imported.order = (tvk_gather){.count = given, .terms = given, .source_count = given};
    import_columns(setup, input, &imported);
    if (!input->pattern_only)
        import_values(setup, input, &imported);
    return imported;
}

void tvi_release_csr(tvi_setup *setup, const tvk_csr *csr)
{
    tvi_release(setup, csr->starts);
    tvi_release(setup, csr->columns);
    tvi_release(setup, csr->values);
}
