#include "solver/preconditioners/lu/gather.h"

#include <stdlib.h>

static tv_status allocate(tvi_gather **gather, int ranks)
{
    tvi_gather *g = *gather = tvi_allocate(1, sizeof *g);
    if (!g)
        return TV_ERROR_MEMORY;
    g->own_starts = tvi_allocate(ranks + 1, sizeof *g->own_starts);
    g->all_starts = tvi_allocate(ranks + 1, sizeof *g->all_starts);
    return g->own_starts && g->all_starts ? TV_OK : TV_ERROR_MEMORY;
}

static tv_status open_routes(tvi_gather *g, tv_comm *comm, size_t element_bytes)
{
    g->all_rows = g->all_starts[tv_comm_size(comm)];
    TVI_TRY(tvi_route_open(&g->there, comm, element_bytes, g->own_starts, g->all_starts));
    return tvi_route_open(&g->back, comm, element_bytes, g->all_starts, g->own_starts);
}

/* The ranks are matched for the way back, on which each wants its rows from rank 0. */
tv_status tvi_gather_create(tvi_gather **gather, tv_comm *comm, tv_status status, int64_t own_rows,
                            size_t element_bytes)
{
    int64_t *wanted = tvi_allocate(tv_comm_size(comm), sizeof *wanted);
    TVI_THEN(status, wanted ? allocate(gather, tv_comm_size(comm)) : TV_ERROR_MEMORY);
    status = tvi_agree(comm, status);
    if (status == TV_OK) {
        wanted[0] = own_rows;
        status = tvi_route_match(comm, wanted, (*gather)->all_starts, (*gather)->own_starts);
        TVI_THEN(status, tvi_agree(comm, open_routes(*gather, comm, element_bytes)));
    }
    free(wanted);
    return status;
}

void tvi_gather_free(tvi_gather *gather)
{
    if (!gather)
        return;
    tvi_route_close(&gather->there);
    tvi_route_close(&gather->back);
    free(gather->own_starts);
    free(gather->all_starts);
    free(gather);
}

tv_status tvi_gather_rows(const tvi_gather *gather, int columns, const void *own, void *all)
{
    return tvi_route_move(&gather->there, columns, own, all);
}

tv_status tvi_scatter_rows(const tvi_gather *gather, int columns, const void *all, void *own)
{
    return tvi_route_move(&gather->back, columns, all, own);
}
