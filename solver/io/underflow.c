/* Values that are too small for single precision. Beside one of a normal size, such a value is lost
 * as rounding would lose it anyway. A row or a vector that has no other would silently become zero.
 */
#include <limits.h>
#include <stdlib.h>

#include "solver/comm/collective.h"
#include "solver/io/reader.h"

/* That of a row or a column is the highest of its values'. */
typedef enum magnitude { NEGLIGIBLE, LOST, NORMAL } magnitude;

/* NULL if there is no memory. */
static int64_t *find_magnitudes(const tvm_entries *entries, bool of_columns, int64_t count)
{
    int64_t *magnitudes = tvi_allocate(count, sizeof *magnitudes);
    for (int64_t k = 0; magnitudes && k < entries->count; ++k) {
        const tvm_entry *entry = tvm_entry_at(entries, k);
        const int64_t index = of_columns ? entry->column : entry->row;
        for (int part = 0; part < entries->parts && index < count; ++part) {
            const double value = entry->parts[part];
            const magnitude small = tvm_is_lost_in_single(value) ? LOST : NEGLIGIBLE;
            magnitudes[index] = tvk_max(magnitudes[index], fabs(value) < FLT_MIN ? small : NORMAL);
        }
    }
    return magnitudes;
}

static tv_status refuse(const tv_market *file, const char *what, int64_t index)
{
    return TVI_FAIL(TV_ERROR_FORMAT,
                    "%s: all values of %s %" PRId64 " are too small for single precision; use "
                    "double precision, or scale them",
                    file->path, what, index + 1);
}

tv_status tvm_check_small_rows(const tv_market *file, const tvm_entries *entries)
{
    if (!file->has_lost_values || file->header.rows != file->header.columns)
        return TV_OK;
    int64_t *magnitudes = find_magnitudes(entries, false, entries->rows);
    tv_status status = magnitudes ? TV_OK : TV_ERROR_MEMORY;
    for (int64_t row = 0; row < entries->rows && status == TV_OK; ++row)
        if (magnitudes[row] == LOST)
            status = refuse(file, "row", tv_layout_global_row(entries->layout, row));
    free(magnitudes);
    return status;
}

tv_status tvm_check_small_columns(const tv_market *file, const tvm_entries *entries)
{
    if (!file->has_lost_values)
        return TV_OK;
    tv_comm *comm = tv_layout_comm(entries->layout);
    const int count = (int)tvk_min(file->header.columns, INT_MAX);
    int64_t *magnitudes = find_magnitudes(entries, true, count);
    tv_status status = tvi_comm_max(comm, magnitudes ? TV_OK : TV_ERROR_MEMORY, count, magnitudes);
    for (int column = 0; magnitudes && column < count && status == TV_OK; ++column)
        if (magnitudes[column] == LOST)
            status = refuse(file, "column", column);
    free(magnitudes);
    return status;
}
