/* Vectors as bare numbers, with no banner and no sizes. The caller knows their length, so the first
 * line gives the shape. What could be read in two ways is refused. */
#include "solver/io/reader.h"

static const char use_a_banner[] =
    "write a Matrix Market file, with a banner such as '%%MatrixMarket matrix array real general'";

bool tvm_starts_bare_numbers(const char *text)
{
    text += *text == '+' || *text == '-';
    text += *text == '.';
    return tvm_is_digit(*text);
}

tv_status tvm_describe_bare(tv_market *file, const char *first_line, int64_t rows)
{
    const int64_t count = file->line_goes_on ? rows : tvm_count_words(first_line);
    file->is_bare = true;
    file->held_line = first_line;
    file->header = (tv_market_header){.rows = rows,
                                      .columns = count == rows ? 1 : count,
                                      .format = TV_MARKET_ARRAY,
                                      .field = TV_MARKET_REAL,
                                      .symmetry = TV_MARKET_GENERAL};
    if (__builtin_mul_overflow(rows, file->header.columns, &file->header.entries))
        return TVM_FAIL(file, "%" PRId64 " such lines would be too many numbers", rows);
    return TV_OK;
}

void tvm_watch_bare(const tv_market *file, tvm_array *array, double value)
{
    const tvm_position at = array->at;
    const double rows = (double)file->header.rows;
    if (at.row == 0 && at.column == 0)
        array->corner = value;
    if (at.column == 0 && value == array->corner + (double)at.row)
        ++array->rows_in_sequence;
    /* As in "4 1 3", the sizes of three entries that follow. */
    if (at.row == 0 && at.column == 2 && file->header.columns == 3)
        array->starts_with_sizes = array->corner == rows && value == rows - 1;
}

tv_status tvm_check_bare(const tv_market *file, const tvm_array *array, tv_type type)
{
    const tv_market_header *h = &file->header;
    if (h->columns == 1)
        return TV_OK;
    const bool is_numbered = h->rows > 1 && array->rows_in_sequence == h->rows &&
                             (array->corner == 0 || array->corner == 1);
    const char *doubt = NULL;
    if (is_numbered)
        doubt = "its first column could be row numbers";
    else if (array->starts_with_sizes)
        doubt = "its first line could be sizes";
    else if (h->columns == 2 && tvk_is_complex(type))
        doubt = "its two columns could be real and imaginary parts";
    if (!doubt)
        return TV_OK;
    return TVI_FAIL(TV_ERROR_FORMAT, "%s is ambiguous, since %s; %s", file->path, doubt,
                    use_a_banner);
}

tv_status tvm_refuse_bare_length(const tv_market *file, const tvm_array *array, bool is_short)
{
    const tv_market_header *h = &file->header;
    if (is_short)
        return TVM_FAIL(file, "the file ends after %" PRId64 " rows, but there must be %" PRId64,
                        array->at.row, h->rows);
    if (array->per_line == h->rows && h->rows > 1)
        return TVM_FAIL(file,
                        "several lines of %" PRId64 " values are ambiguous, since a line could be "
                        "a row or a column; %s",
                        h->rows, use_a_banner);
    return TVM_FAIL(file,
                    "more than the %" PRId64 " rows that there must be; a line of sizes "
                    "needs a banner before it",
                    h->rows);
}
