/* Matrix Market files, plain or gzipped, as matrices and as multivectors, for all five types.
 *
 * Every rank streams the whole file and keeps only its own rows. A file that cannot be read gives
 * TV_ERROR_FILE; a malformed one gives TV_ERROR_FORMAT, with its name, the line and the cause. The
 * locale plays no part. docs/tallvec-solve.md lists the accepted forms and the limits. */
#ifndef TALLVEC_MARKET_H
#define TALLVEC_MARKET_H

#include <tallvec/layout.h>

TV_BEGIN_DECLARATIONS

typedef struct tv_market tv_market;

typedef enum tv_market_format { TV_MARKET_COORDINATE, TV_MARKET_ARRAY } tv_market_format;

typedef enum tv_market_field {
    TV_MARKET_REAL,
    TV_MARKET_COMPLEX,
    TV_MARKET_INTEGER,
    TV_MARKET_PATTERN /* every entry is 1 */
} tv_market_field;

typedef enum tv_market_symmetry {
    TV_MARKET_GENERAL,
    TV_MARKET_SYMMETRIC,
    TV_MARKET_HERMITIAN,
    TV_MARKET_SKEW_SYMMETRIC
} tv_market_symmetry;

typedef struct tv_market_header {
    int64_t rows, columns;
    int64_t entries; /* as stored: before mirroring, and with repeats */
    tv_market_format format;
    tv_market_field field;
    tv_market_symmetry symmetry;
} tv_market_header;

/* Whether NaN and Inf are values or errors. A number too large for the type is always an error. So
 * is, in single precision, a vector or a row of a square matrix whose values all underflow. */
typedef enum tv_market_values { TV_MARKET_FINITE, TV_MARKET_ANY } tv_market_values;

/* Opens a file and reads its header. Collective. */
tv_status tv_market_open(tv_market **file, tv_comm *comm, const char *path,
                         tv_market_values accepted);

/* The same for a file of vectors with the layout's rows, such as right-hand sides. Knowing their
 * length, it accepts two more forms: a matrix of one row, which is described and read as a column,
 * and bare real numbers with no banner, as one vector or as a row on each line. Collective. */
tv_status tv_market_open_vectors(tv_market **file, tv_layout *layout, const char *path,
                                 tv_market_values accepted);

void tv_market_close(tv_market *file);

tv_status tv_market_describe(const tv_market *file, tv_market_header *header);

/* One rank's rows on the host, as tv_matrix_create takes them with base 0. Within a row, the global
 * column numbers in `indices` ascend and do not repeat. */
typedef struct tv_csr {
    int64_t rows;
    int64_t *row_starts, *indices;
    tv_type type;
    void *values;
} tv_csr;

/* Reads the entries, which can be done once. The layout has the file's rows, at most 2^31 - 1 to a
 * rank. A stored triangle is mirrored, repeats are summed in double in the order of the file, and
 * stored zeros stay. A complex file needs a complex type. A long file whose entries cannot fit
 * gives TV_ERROR_MEMORY early on. On failure *csr is empty. Collective. */
tv_status tv_market_read_csr(tv_csr *csr, tv_market *file, tv_layout *layout, tv_type type);

/* Frees the arrays that tv_market_read_csr made, and leaves *csr empty. */
void tv_csr_free(tv_csr *csr);

/* The same into a new multivector of this rank's rows; what the file leaves out is 0. Waits. */
tv_status tv_market_read(tv_multivec **x, tv_market *file, tv_context *context, tv_layout *layout,
                         tv_type type);

/* Writes the rows of all ranks as an array file that reads back to the same bits (of a NaN, only
 * the sign). Rank 0 writes it as a tv_output, so an old file is replaced only once the new one is
 * complete, and a name that ends in ".gz" is gzipped. Collective; waits. */
tv_status tv_market_write(tv_layout *layout, const tv_multivec *x, const char *path);

TV_END_DECLARATIONS

#endif
