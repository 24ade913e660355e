/* The product of two sparse matrices, row by row in a hash table. A thread collects its rows, and
 * takes places for many at once. */
#include <stdlib.h>
#include <string.h>

#include "spgpu/formulas/multigrid/rows.h"
#include "spgpu/host/multigrid/ops.h"

enum { TABLE_BITS = 12, TABLE = 1 << TABLE_BITS, COLLECTED = 4 * TVK_MOST_PRODUCT_ENTRIES };
enum { CHUNK_ROWS = 256 };

typedef struct collector {
    /* For each column of the row in progress, the column and where its sum is collected. A place is
     * empty unless it has that row's number, so the table is never cleared. */
    struct {
        int32_t row, column, sum;
    } table[TABLE];
    int32_t columns[COLLECTED + 1];
    double values[2 * (COLLECTED + 1)];
    uint64_t order[TVK_MOST_PRODUCT_ENTRIES];
    int count;
} collector;

/* Where a column of this row has its sum. *is_new if that has just been collected. */
TVK_FORMULA int find_sum(collector *c, int32_t row, int32_t column, int *count, bool *is_new)
{
    uint32_t place = (uint32_t)column * 0x9e3779b1U >> (32 - TABLE_BITS);
    while (c->table[place].row == row && c->table[place].column != column)
        place = (place + 1) % TABLE;
    *is_new = c->table[place].row != row;
    if (*is_new) {
        c->table[place].row = row;
        c->table[place].column = column;
        c->table[place].sum = *count;
        c->columns[(*count)++] = column;
    }
    return c->table[place].sum;
}

#define TVK_TEMPLATE "spgpu/host/multigrid/matrix_product_template.h"
#include "spgpu/formulas/each_type.h"

/* Copies a row that has been collected from `first` on. Rows are short, so insertion sorts them. */
static void store_row(const tvk_matrix_product_task *task, collector *c, int first, int length,
                      int64_t place)
{
    const int parts = task->type == TV_CDOUBLE ? 2 : 1;
    const tvk_rows collected = {.columns = c->columns, .values = c->values};
    for (int k = 0; k < length; ++k) {
        const uint64_t key = (uint64_t)c->columns[first + k] << 32 | (uint32_t)(first + k);
        int to = k;
        for (; to > 0 && c->order[to - 1] > key; --to)
            c->order[to] = c->order[to - 1];
        c->order[to] = key;
    }
    for (int k = 0; k < length; ++k)
        tvk_copy_entry(parts, &collected, (uint32_t)c->order[k], &task->product, place + k);
}

/* Gives the collected rows their places. Until then, their starts and ends count from the
 * collector's. */
static void hand_over(const tvk_matrix_product_task *task, collector *c, int64_t first_row,
                      int64_t end_row)
{
    const tvk_rows *product = &task->product;
    const size_t value_bytes = tv_type_size(task->type);
    const int64_t base = __atomic_fetch_add(&task->counters->entries, c->count, __ATOMIC_RELAXED);
    const bool fits = base + c->count <= task->capacity;
    if (fits && !task->sorted) {
        memcpy(product->columns + base, c->columns, (size_t)c->count * sizeof *c->columns);
        memcpy((char *)product->values + (size_t)base * value_bytes, c->values,
               (size_t)c->count * value_bytes);
    }
    for (int64_t row = first_row; row < end_row; ++row) {
        const int64_t start = product->starts[row], length = product->ends[row] - start;
        if (length < 0)
            continue;
        if (fits && task->sorted)
            store_row(task, c, (int)start, (int)length, base + start);
        product->starts[row] += base;
        product->ends[row] += base;
        tvk_raise(&task->counters->longest, length);
    }
    c->count = 0;
}

static void multiply_chunk(const tvk_matrix_product_task *task, collector *c, int64_t first,
                           int64_t end)
{
    int64_t first_collected = first;
    for (int64_t row = first; row < end; ++row) {
        const int count = (task->type == TV_CDOUBLE ? multiply_row_cdouble
                                                    : multiply_row_double)(task, c, (int32_t)row);
        task->product.starts[row] = c->count;
        task->product.ends[row] = count;
        if (count < 0)
            tvk_count(&task->counters->too_long, 1);
        else
            c->count = count;
        if (row + 1 == end || c->count + TVK_MOST_PRODUCT_ENTRIES > COLLECTED) {
            hand_over(task, c, first_collected, row + 1);
            first_collected = row + 1;
        }
    }
}

/* The one table serves for all sizes, so a second pass finds no row that it could do better on. */
tv_status tvk_host_multiply_matrices(tvk_queue *queue, const tvk_matrix_product_task *task)
{
    (void)queue;
    const int64_t rows = task->left.count;
    if (task->only_too_long) {
        for (int64_t row = 0; row < rows; ++row)
            task->counters->too_long += task->product.ends[row] < 0;
        return TV_OK;
    }
    bool has_memory = true;
#pragma omp parallel if (rows > CHUNK_ROWS) reduction(&& : has_memory)
    {
        collector *c = malloc(sizeof *c);
        has_memory = c != NULL;
        if (c) {
            memset(c->table, 0xff, sizeof c->table);
            c->count = 0;
        }
#pragma omp for schedule(dynamic)
        for (int64_t first = 0; first < rows; first += CHUNK_ROWS)
            if (c)
                multiply_chunk(task, c, first, tvk_min(first + CHUNK_ROWS, rows));
        free(c);
    }
    return has_memory ? TV_OK : TVI_FAIL(TV_ERROR_MEMORY, "no host memory for a product's tables");
}
