/* Layouts: which rank owns which rows. A rank has a contiguous range or a list of its own, and may
 * own no row. A distributed multivector is an ordinary one that holds the rank's own rows. */
#ifndef TALLVEC_LAYOUT_H
#define TALLVEC_LAYOUT_H

#include <tallvec/comm.h>

TV_BEGIN_DECLARATIONS

typedef struct tv_layout tv_layout;

/* Each rank says how many rows it owns, and gets a range, in rank order. Collective. */
tv_status tv_layout_create(tv_layout **layout, tv_comm *comm, int64_t local_rows);

/* Equal shares of `global_rows`; the lowest ranks take one more where it does not divide.
 * Collective. */
tv_status tv_layout_create_even(tv_layout **layout, tv_comm *comm, int64_t global_rows);

/* Each rank lists the global rows that it owns, as a partitioner gives them: its local row k is
 * global row rows[k]. `rows` is a host array of up to 2^31 - 1 numbers, and `base`, 0 or 1, is the
 * number of the first global row. Together the lists must name every row once, without a gap.
 *
 * Matrices, assemblies, halos, files and messages all keep to these numbers, and multivectors to
 * this order. No rank stores the others' lists. Collective. */
tv_status tv_layout_create_listed(tv_layout **layout, tv_comm *comm, int64_t count,
                                  const int64_t *rows, int base);

/* Gives up the caller's hold; objects made from the layout keep it alive. */
void tv_layout_free(tv_layout *layout);

/* For NULL, these give 0 or NULL. The communicator is not the caller's to free. */
tv_comm *tv_layout_comm(const tv_layout *layout);
int64_t tv_layout_global_rows(const tv_layout *layout);
int64_t tv_layout_local_rows(const tv_layout *layout);

/* How many rows the lower ranks own. Of a range, that is the number of its first row. */
int64_t tv_layout_first_row(const tv_layout *layout);

/* The global number of one of this rank's rows, and the reverse. Both count from 0, and are -1 for
 * a row that this rank does not own. */
int64_t tv_layout_global_row(const tv_layout *layout, int64_t local_row);
int64_t tv_layout_local_row(const tv_layout *layout, int64_t row);

/* The rank that owns a global row; -1 if there is no such row. With a layout from lists a rank
 * knows only its own rows, and may get TV_ANOTHER_RANK for the others. */
enum { TV_ANOTHER_RANK = -2 };
int tv_layout_owner(const tv_layout *layout, int64_t row);

/* owners[k] = the rank that owns global row rows[k], in any layout. Both are host arrays, and
 * `base` is the number of the first row. Collective. */
tv_status tv_layout_find_owners(const tv_layout *layout, int64_t count, const int64_t *rows,
                                int base, int owners[]);

TV_END_DECLARATIONS

#endif
