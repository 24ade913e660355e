/* Where the values of an array go. The format has one on each line, going down one column after
 * another. Programs also write a row or a column on each line, and the first line shows which. */
#include "solver/io/reader.h"

static tvm_position top_of_column(const tv_market_header *h, int64_t column)
{
    const int64_t diagonal_or_below = column + (h->symmetry == TV_MARKET_SKEW_SYMMETRIC);
    return (tvm_position){h->symmetry == TV_MARKET_GENERAL ? 0 : diagonal_or_below, column};
}

/* A line that is too long to count can only hold the longer side. */
static int64_t values_on_line(const tv_market *file, const char *text)
{
    const tv_market_header *h = &file->header;
    if (file->line_goes_on)
        return tvk_max(h->rows, h->columns);
    return tvm_count_words(text) / (h->field == TV_MARKET_COMPLEX ? 2 : 1);
}

static tv_status choose_order(const tv_market *file, tvm_array *array)
{
    const tv_market_header *h = &file->header;
    const int64_t count = values_on_line(file, array->text);
    array->at = top_of_column(h, 0);
    array->per_line = tvk_max(count, 1);
    if (!file->is_bare && (h->rows == 1 || h->columns == 1)) {
        array->per_line = TVM_ANY_NUMBER;
        return TV_OK;
    }
    if (count <= 1)
        return TV_OK;
    if (h->rows == h->columns)
        return TVM_FAIL(file,
                        "a square array with %" PRId64 " values on a line is ambiguous, since a "
                        "line could be a row or a column; write one value on each line, going down "
                        "one column after another",
                        count);
    if (count != h->rows && count != h->columns)
        return TVM_FAIL(file,
                        "the line has %" PRId64 " values, which are neither a row nor a column of "
                        "this " TVI_SHAPE " array; write one value on each line, going down one "
                        "column after another",
                        count, TVI_SHAPE_OF(h));
    array->by_rows = count == h->columns;
    return TV_OK;
}

tv_status tvm_find_value(tv_market *file, tvm_array *array)
{
    if (array->on_line > 0)
        return TV_OK;
    TVI_TRY(tvm_next_data(file, &array->text));
    if (!array->text)
        return TV_OK;
    if (file->entries_read == 0)
        TVI_TRY(choose_order(file, array));
    return tvm_extend_line(file, &array->text);
}

static tv_status check_line_length(const tv_market *file, const tvm_array *array)
{
    const bool ends = tvm_at_end(array->text);
    if (array->per_line == TVM_ANY_NUMBER || ends == (array->on_line == array->per_line))
        return TV_OK;
    const tvm_quote word = tvm_quote_word(array->text);
    const char *advice = file->is_bare ? "; a line of sizes needs a banner before it" : word.advice;
    if (ends)
        return TVM_FAIL(file,
                        "the line ends after %" PRId64 " of the %" PRId64
                        " values that each line must have%s",
                        array->on_line, array->per_line, file->is_bare ? advice : "");
    return TVM_FAIL(file, "unexpected '%s': each line must have %" PRId64 " value%s%s", word.text,
                    array->per_line, array->per_line == 1 ? "" : "s", advice);
}

static void step(const tv_market_header *h, tvm_array *array)
{
    tvm_position *at = &array->at;
    if (array->by_rows && at->column + 1 < h->columns)
        ++at->column;
    else if (array->by_rows)
        *at = (tvm_position){at->row + 1, 0};
    else if (at->row + 1 < h->rows)
        ++at->row;
    else
        *at = top_of_column(h, at->column + 1);
}

tv_status tvm_pass_value(tv_market *file, tvm_array *array)
{
    TVI_TRY(tvm_extend_line(file, &array->text));
    ++array->on_line;
    TVI_TRY(check_line_length(file, array));
    if (tvm_at_end(array->text))
        array->on_line = 0;
    step(&file->header, array);
    return TV_OK;
}
