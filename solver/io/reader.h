/* The stages of reading a Matrix Market file: lines, numbers, the header, entries, then rows. */
#ifndef SOLVER_IO_READER_H
#define SOLVER_IO_READER_H

#include <float.h>
#include <math.h>
#include <tallvec/market.h>
#include <zlib.h>

#include "cuda/runtime/checks.h"

enum { TVM_LINE_LIMIT = 4096, TVM_BUFFER_BYTES = 1 << 17 };

/* Text may take the spare bytes, and so many more for each entry read. This ends an endless
 * comment, and a small gzip file that expands to nothing but filler. */
enum { TVM_SPARE_BYTES = 16 << 20, TVM_BYTES_PER_ENTRY = 256 };

/* A power of ten, as `digits`, whose top bit is set, times the power of two `unit`; rounded down.
 * Up to the largest, no product with 64 bits leaves the range of normal doubles. */
typedef struct tvm_power {
    uint64_t digits;
    double unit;
} tvm_power;
enum { TVM_LARGEST_POWER = 280 };

struct tv_market {
    tv_market_header header;
    tv_market_values accepted;
    bool is_bare;       /* there is no banner, and the header is inferred */
    bool has_one_index; /* the entries of a vector name no column */
    bool is_transposed; /* the file has a row where the header has a column */
    bool entries_taken;
    bool has_lost_values; /* in any rank's rows; see underflow.c */
    gzFile stream;
    bool stream_ended;
    bool takes_long_lines;
    bool line_goes_on;     /* past the end of the buffer */
    const char *held_line; /* for tvm_next_line to give again */
    int64_t line_number, bytes_read, entries_read;
    tvm_power powers[2 * TVM_LARGEST_POWER + 1];
    char *unread, *end; /* within the buffer; *end is 0 */
    char buffer[TVM_BUFFER_BYTES + 1];
    char path[];
};

/* `return TVM_FAIL(file, format, ...)` puts the file and its current line before the message. */
#define TVM_FAIL(file, ...) (tvi_set_error(__VA_ARGS__), tvm_locate(file), TV_ERROR_FORMAT)
void tvm_locate(const tv_market *file);

/* lines.c */

/* Opens the stream and fills the buffer. */
tv_status tvm_start_stream(tv_market *file);

/* The next line that is not blank, without its indent and its end; NULL after the last. It is valid
 * until the next call. An overlong comment comes back shortened. */
tv_status tvm_next_line(tv_market *file, const char **line);

/* The same, passing over comments. */
tv_status tvm_next_data(tv_market *file, const char **line);

/* If the file takes long lines, one that does not fit the buffer comes back unfinished. Calling
 * this between values keeps the next ones in the buffer, and may move *text. */
tv_status tvm_extend_line(tv_market *file, const char **text);

static inline bool tvm_is_blank(char c)
{
    return c <= ' ' && (c == ' ' || c == '\t' || c == '\f' || c == '\v');
}

static inline const char *tvm_skip_blanks(const char *text)
{
    while (tvm_is_blank(*text))
        ++text;
    return text;
}

/* Whether a line's words end here. */
static inline bool tvm_at_end(const char *text)
{
    return *text == '\0' || *text == '%';
}

static inline bool tvm_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline int tvm_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

/* decimal.c */

/* Fills in the file's powers. */
void tvm_start_decimals(tv_market *file);

/* Reads a number without a sign, correctly rounded. Returns its end, or NULL if there is none. */
const char *tvm_scan_decimal(const tv_market *file, const char *text, double *value);

/* words.c. Each tvm_take_ reads one word at *text, and moves *text to the next. */

/* In any letter case; `word` is in lower case. Moves only if it matches. */
bool tvm_take_word(const char **text, const char *word);

int64_t tvm_count_words(const char *text);

/* `what` names the number in messages. */
tv_status tvm_take_real(const tv_market *file, const char **text, const char *what, double *value);
tv_status tvm_take_whole(const tv_market *file, const char **text, const char *what,
                         int64_t *value);

/* The word at `text`, shortened and with unprintable bytes escaped, for a message. */
typedef struct tvm_quote {
    char text[64];
    const char *advice; /* "; " and how to mend what is seen in it, or "" */
} tvm_quote;
tvm_quote tvm_quote_word(const char *text);

/* foreign.c */

/* What the first bytes of a file show it to be, and what to do; NULL if they show nothing. */
const char *tvm_foreign_format(const char *start, size_t bytes);

/* array.c */

typedef struct tvm_position {
    int64_t row, column;
} tvm_position;

enum { TVM_ANY_NUMBER = -1 };

/* The way through the values of an array. It starts as zeros. */
typedef struct tvm_array {
    const char *text; /* at the next value; NULL after the last line */
    tvm_position at;
    bool by_rows;
    int64_t per_line; /* or TVM_ANY_NUMBER */
    int64_t on_line;  /* the values that have been taken from a line which has more */

    /* What tvm_watch_bare has seen. */
    double corner;
    int64_t rows_in_sequence;
    bool starts_with_sizes;
} tvm_array;

/* Call the first before a value is taken from `text`, and the second after. */
tv_status tvm_find_value(tv_market *file, tvm_array *array);
tv_status tvm_pass_value(tv_market *file, tvm_array *array);

/* bare.c */

bool tvm_starts_bare_numbers(const char *text);

/* Fills in the header, and leaves the line to be read again. */
tv_status tvm_describe_bare(tv_market *file, const char *first_line, int64_t rows);

/* The first sees each value, so that the second can refuse a table that is ambiguous. */
void tvm_watch_bare(const tv_market *file, tvm_array *array, double value);
tv_status tvm_check_bare(const tv_market *file, const tvm_array *array, tv_type type);

/* The failure for a file that ends too soon, or too late. */
tv_status tvm_refuse_bare_length(const tv_market *file, const tvm_array *array, bool is_short);

/* entries.c */

typedef struct tvm_entry {
    int64_t column;
    int32_t row; /* among this rank's */
    bool mirrored;
    double parts[]; /* two if the file is complex */
} tvm_entry;

/* This rank's entries, in the order of the file. */
typedef struct tvm_entries {
    const tv_layout *layout;
    int64_t rows;
    int ranks;
    tv_type type;
    int parts;
    int64_t count, capacity;
    char *bytes;
} tvm_entries;

static inline size_t tvm_entry_bytes(const tvm_entries *entries)
{
    return sizeof(tvm_entry) + entries->parts * sizeof(double);
}

static inline tvm_entry *tvm_entry_at(const tvm_entries *entries, int64_t k)
{
    return (tvm_entry *)(entries->bytes + k * tvm_entry_bytes(entries));
}

/* Whether a finite number can be stored in `type`. */
static inline bool tvm_fits(tv_type type, double value)
{
    if (type == TV_INT32)
        return value >= INT32_MIN && value <= INT32_MAX && value == floor(value);
    return tvk_is_single(type) ? isfinite((float)value) : isfinite(value);
}

/* A hint for an array that is about to be filled: small pages' faults cost as much as parsing. */
void tvm_prefer_huge_pages(void *array, size_t bytes);

/* The caller sets the rows, the ranks and the type, and frees `bytes` whatever the outcome. */
tv_status tvm_read_entries(tv_market *file, tvm_entries *entries);

/* underflow.c */

/* Not so a subnormal number that was written from single precision. */
static inline bool tvm_is_lost_in_single(double value)
{
    return fabs(value) < FLT_MIN && fabs((float)value - value) > FLT_EPSILON * fabs(value);
}

/* These refuse a row of a square matrix, and a vector, that rounding would wipe out. The second is
 * collective. */
tv_status tvm_check_small_rows(const tv_market *file, const tvm_entries *entries);
tv_status tvm_check_small_columns(const tv_market *file, const tvm_entries *entries);

/* sort.c */

/* Entries whose row is known. A key is twice the column, plus 1 for a mirror image, and has `width`
 * parts. */
typedef struct tvm_items {
    int64_t *keys;
    double *parts;
    int width;
} tvm_items;

/* `scratch` has room for the row's keys and parts. */
void tvm_sort(tvm_items row, int64_t length, void *scratch);

/* csr.c */

/* The memory that an entry takes while the rows are built. */
size_t tvm_peak_entry_bytes(const tvm_entries *entries);

/* Overwrites the entries. The caller frees *csr whatever the outcome. */
tv_status tvm_build_csr(const tv_market *file, tvm_entries *entries, tv_csr *csr);

#endif
