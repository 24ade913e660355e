/* Writing a multivector. The rows go to rank 0 a piece at a time, so no rank holds more than one.
 */
#include <stdlib.h>
#include <tallvec/market.h>
#include <tallvec/output.h>

#include "cuda/runtime/checks.h"
#include "solver/distributed/halo.h"

enum { PIECE_ROWS = 1 << 16 };

typedef struct writer {
    tv_layout *layout;
    const tv_multivec *x;
    tv_multivec *ordered; /* stands in for x, if the layout is from lists */
    void *piece;
    tv_output *output; /* on rank 0 */
    tv_status status;  /* a rank that has failed still passes pieces on */
} writer;

/* With the digits that tell any two values of the type apart. */
static void print_element(tv_output *output, tv_type type, const void *piece, int64_t k)
{
    const float *singles = piece;
    const double *doubles = piece;
    if (type == TV_INT32)
        tv_output_print(output, "%" PRId32 "\n", ((const int32_t *)piece)[k]);
    else if (type == TV_FLOAT)
        tv_output_print(output, "%.9g\n", (double)singles[k]);
    else if (type == TV_DOUBLE)
        tv_output_print(output, "%.17g\n", doubles[k]);
    else if (type == TV_CFLOAT)
        tv_output_print(output, "%.9g %.9g\n", (double)singles[2 * k], (double)singles[2 * k + 1]);
    else
        tv_output_print(output, "%.17g %.17g\n", doubles[2 * k], doubles[2 * k + 1]);
}

static tv_status pass_piece(writer *w, int owner, int64_t first, int64_t rows, int64_t column)
{
    tv_comm *comm = tv_layout_comm(w->layout);
    const int bytes = (int)(rows * (int64_t)tv_type_size(w->x->type));
    if (owner == tv_comm_rank(comm) && w->status == TV_OK) {
        const tv_multivec window = tvi_window(w->x, first, rows, column, 1);
        w->status = tv_read_as(&window, window.type, w->piece, rows);
    }
    if (!w->output)
        return comm->control->send(comm, 0, bytes, w->piece);
    if (owner != 0)
        TVI_TRY(comm->control->receive(comm, owner, bytes, w->piece));
    for (int64_t k = 0; k < rows; ++k)
        print_element(w->output, w->x->type, w->piece, k);
    return TV_OK;
}

static tv_status pass_all(writer *w)
{
    const tv_comm *comm = tv_layout_comm(w->layout);
    const int64_t *starts = w->layout->starts;
    const int rank = tv_comm_rank(comm), last_owner = rank == 0 ? tv_comm_size(comm) - 1 : rank;
    for (int64_t column = 0; column < w->x->columns; ++column)
        for (int owner = rank; owner <= last_owner; ++owner) {
            const int64_t rows = starts[owner + 1] - starts[owner];
            for (int64_t first = 0; first < rows; first += PIECE_ROWS)
                TVI_TRY(pass_piece(w, owner, first, tvk_min(rows - first, PIECE_ROWS), column));
        }
    return w->status;
}

static const char *field_of(tv_type type)
{
    if (type == TV_INT32)
        return "integer";
    return tvk_is_complex(type) ? "complex" : "real";
}

static tv_status prepare(const char *call, writer *w, const char *path)
{
    const int rank = tv_comm_rank(tv_layout_comm(w->layout));
    TVI_TRY(tvi_check_pointer(call, "x", w->x));
    TVI_TRY(tvi_check_pointer(call, "path", path));
    TVI_TRY(tvi_check_not_recording(call, w->x->context));
    if (w->x->rows != tv_layout_local_rows(w->layout))
        return TVI_REFUSE("%s: x is " TVI_SHAPE " on rank %d, which owns %" PRId64 " rows", call,
                          TVI_SHAPE_OF(w->x), rank, tv_layout_local_rows(w->layout));
    w->piece = tvi_allocate(PIECE_ROWS, tv_type_size(w->x->type));
    return w->piece ? TV_OK : TV_ERROR_MEMORY;
}

static tv_status write_draft(const char *call, writer *w, const char *path)
{
    tv_comm *comm = tv_layout_comm(w->layout);
    TVI_TRY(tvi_agree(comm, prepare(call, w, path)));
    TVI_TRY(tvi_comm_check_same(comm, TV_OK, call, "the type", w->x->type));
    TVI_TRY(tvi_comm_check_same(comm, TV_OK, call, "the number of columns", w->x->columns));
    if (tvi_layout_is_listed(w->layout)) {
        TVI_TRY(tvi_in_global_order(call, &w->ordered, w->layout, w->x));
        w->x = w->ordered;
    }
    TVI_TRY(tvi_agree(comm, tv_comm_rank(comm) == 0 ? tv_output_open(&w->output, path) : TV_OK));
    if (w->output)
        tv_output_print(w->output,
                        "%%%%MatrixMarket matrix array %s general\n%" PRId64 " %" PRId64 "\n",
                        field_of(w->x->type), tv_layout_global_rows(w->layout), w->x->columns);
    return tvi_agree(comm, pass_all(w));
}

tv_status tv_market_write(tv_layout *layout, const tv_multivec *x, const char *path)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(layout);
    writer w = {.layout = layout, .x = x};
    tv_status status = write_draft(__func__, &w, path);
    if (w.output)
        TVI_THEN(status, tv_output_commit(w.output));
    tv_output_free(w.output);
    free(w.piece);
    tv_multivec_free(w.ordered);
    return tvi_agree(tv_layout_comm(layout), status);
}
