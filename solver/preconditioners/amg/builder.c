#include "solver/preconditioners/amg/builder.h"

#include <stdlib.h>
#include <string.h>

/* What a step gives in place of a space after a failure. */
static const tvi_amg_space no_space;

tv_status tvi_amg_builder_end(tvi_amg_builder *builder, tv_comm *comm)
{
    tvi_setup_wait(&builder->setup);
    while (builder->spaces) {
        tvi_amg_space *space = builder->spaces;
        builder->spaces = space->next;
        tvi_delivery_free(&space->requests);
        tv_layout_free(space->layout);
        free(space->ghost_positions);
        free(space);
    }
    return tvi_agree(comm, tvi_setup_end(&builder->setup));
}

void tvi_amg_take_status(tvi_amg_builder *builder, tv_status shared)
{
    builder->setup.status = shared;
    builder->all_have_failed = shared != TV_OK;
}

void tvi_amg_sum(tvi_amg_builder *builder, const tvi_amg_space *space, int count, int64_t *numbers)
{
    TVI_AMG_TOGETHER(builder, tvi_comm_sum(space->comm, builder->setup.status, count, numbers));
    if (builder->all_have_failed)
        memset(numbers, 0, (size_t)count * sizeof *numbers);
}

void tvi_amg_max(tvi_amg_builder *builder, const tvi_amg_space *space, int count, int64_t *numbers)
{
    TVI_AMG_TOGETHER(builder, tvi_comm_max(space->comm, builder->setup.status, count, numbers));
    if (builder->all_have_failed)
        memset(numbers, 0, (size_t)count * sizeof *numbers);
}

/* NULL if it fails on any rank. */
static tvi_amg_space *add_space(tvi_amg_builder *builder, tv_layout *layout)
{
    tvi_amg_space *space = builder->all_have_failed ? NULL : tvi_allocate(1, sizeof *space);
    TVI_THEN(builder->setup.status, space ? TV_OK : TV_ERROR_MEMORY);
    TVI_AMG_TOGETHER(builder, tvi_agree(tv_layout_comm(layout), builder->setup.status));
    if (builder->all_have_failed || !space) {
        free(space);
        return NULL;
    }
    *space = (tvi_amg_space){.layout = tvi_layout_hold(layout),
                             .comm = tv_layout_comm(layout),
                             .total = tv_layout_global_rows(layout),
                             .numbering = {.first = tv_layout_first_row(layout),
                                           .owned = (int32_t)tv_layout_local_rows(layout)},
                             .next = builder->spaces};
    builder->spaces = space;
    return space;
}

const tvi_amg_space *tvi_amg_space_of(tvi_amg_builder *builder, tv_layout *layout)
{
    const tvi_amg_space *space = add_space(builder, layout);
    return space ? space : &no_space;
}

const tvi_amg_space *tvi_amg_new_space(tvi_amg_builder *builder, tv_comm *comm, int64_t rows)
{
    tvi_setup *setup = &builder->setup;
    tv_layout *layout = NULL;
    TVI_AMG_TOGETHER(builder, tvi_layout_create(setup->call, &layout, comm, setup->status, rows));
    if (tv_layout_global_rows(layout) > INT32_MAX)
        TVI_THEN(setup->status, TVI_REFUSE("%s: a coarse level of multigrid would have %" PRId64
                                           " rows, but may have up to 2^31 - 1",
                                           setup->call, tv_layout_global_rows(layout)));
    const tvi_amg_space *space = tvi_amg_space_of(builder, layout);
    tv_layout_free(layout);
    return space;
}

const tvi_amg_space *tvi_amg_add_ghosts(tvi_amg_builder *builder, const tvi_amg_space *space,
                                        int64_t count, int64_t lower, const int64_t *positions)
{
    tvi_setup *setup = &builder->setup;
    if (!tvi_amg_is_spread(space))
        return space;
    tvi_amg_space *made = add_space(builder, space->layout);
    if (!made)
        return &no_space;
    made->numbering.ghosts = (int32_t)count;
    made->numbering.lower = (int32_t)lower;
    made->numbering.ghost_positions = tvi_upload(setup, positions, count, sizeof *positions);
    made->ghost_positions = tvi_allocate(count, sizeof *positions);
    TVI_THEN(setup->status, made->ghost_positions ? TV_OK : TV_ERROR_MEMORY);
    for (int64_t k = 0; made->ghost_positions && k < count; ++k)
        made->ghost_positions[k] = positions[k];

    int64_t *asked = NULL;
    TVI_AMG_TOGETHER(builder, tvi_layout_plan_delivery(setup->call, &made->requests, made->layout,
                                                       setup->status, count, positions));
    TVI_AMG_TOGETHER(builder, tvi_deliver(&made->requests, positions, &asked));
    for (int64_t k = 0; !tvi_setup_failed(setup) && asked && k < made->requests.received; ++k)
        asked[k] -= made->numbering.first;
    made->shared_rows = tvi_upload(setup, asked, made->requests.received, sizeof *asked);
    free(asked);
    return made;
}

static int compare_positions(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

const tvi_amg_space *tvi_amg_add_ghosts_from(tvi_amg_builder *builder, const tvi_amg_space *space,
                                             int64_t count, int64_t *positions)
{
    int64_t distinct = 0, lower = 0;
    if (!tvi_amg_has_failed(builder) && count > 0)
        qsort(positions, (size_t)count, sizeof *positions, compare_positions);
    for (int64_t k = 0; !tvi_amg_has_failed(builder) && k < count; ++k) {
        if (distinct > 0 && positions[k] == positions[distinct - 1])
            continue;
        lower += positions[k] < space->numbering.first;
        positions[distinct++] = positions[k];
    }
    return tvi_amg_add_ghosts(builder, space, distinct, lower, positions);
}

static void *advance(const void *array, int64_t items, size_t item_bytes)
{
    return array ? (char *)array + items * (int64_t)item_bytes : NULL;
}

static void pick(tvi_setup *setup, int64_t count, const int64_t *picks, const void *from, void *to,
                 size_t item_bytes)
{
    TVI_FOR_EACH(setup, pick_items, count, .words = (int64_t)(item_bytes / sizeof(uint32_t)),
                 .picks = picks, .from = from, .to = to);
}

tvi_amg_array tvi_amg_array_for(tvi_amg_builder *builder, const tvi_amg_space *space,
                                size_t item_bytes)
{
    const tvk_numbering *numbering = &space->numbering;
    void *all =
        tvi_temporary(&builder->setup, (int64_t)numbering->owned + numbering->ghosts, item_bytes);
    return (tvi_amg_array){all, advance(all, numbering->lower, item_bytes), item_bytes};
}

void *tvi_amg_send_shared(tvi_amg_builder *builder, const tvi_amg_space *space, const void *items,
                          size_t item_bytes)
{
    tvi_setup *setup = &builder->setup;
    const tvi_delivery *requests = &space->requests;
    if (builder->all_have_failed)
        return NULL;
    char *replies = tvi_allocate(requests->received + requests->sent, item_bytes);
    char *answers = advance(replies, requests->received, item_bytes);
    TVI_THEN(setup->status, replies ? TV_OK : TV_ERROR_MEMORY);
    tvi_download(setup, items, requests->received * (int64_t)item_bytes, replies);
    TVI_AMG_TOGETHER(builder,
                     tvi_delivery_reply(requests, setup->status, item_bytes, replies, answers));
    void *arrived = tvi_upload(setup, answers, requests->sent, item_bytes);
    free(replies);
    return arrived;
}

void tvi_amg_update_ghosts(tvi_amg_builder *builder, const tvi_amg_space *space,
                           tvi_amg_array array)
{
    tvi_setup *setup = &builder->setup;
    const tvk_numbering *numbering = &space->numbering;
    const size_t bytes = array.item_bytes;
    if (!tvi_amg_is_spread(space))
        return;
    void *shared = tvi_temporary(setup, space->requests.received, bytes);
    pick(setup, space->requests.received, space->shared_rows, array.own, shared, bytes);
    void *ghosts = tvi_amg_send_shared(builder, space, shared, bytes);
    pick(setup, numbering->lower, NULL, ghosts, array.all, bytes);
    pick(setup, numbering->ghosts - numbering->lower, NULL,
         advance(ghosts, numbering->lower, bytes), advance(array.own, numbering->owned, bytes),
         bytes);
    tvi_release(setup, ghosts);
    tvi_release(setup, shared);
}

tvi_amg_array tvi_amg_with_ghosts(tvi_amg_builder *builder, const tvi_amg_space *space,
                                  const void *own, size_t item_bytes)
{
    if (!tvi_amg_is_spread(space))
        return (tvi_amg_array){.own = (void *)own, .item_bytes = item_bytes};
    const tvi_amg_array array = tvi_amg_array_for(builder, space, item_bytes);
    pick(&builder->setup, space->numbering.owned, NULL, own, array.own, item_bytes);
    tvi_amg_update_ghosts(builder, space, array);
    return array;
}
