/* What can be done to each entry of a matrix where it is stored, in any format. */
#ifndef SPGPU_FORMULAS_SETUP_EDIT_H
#define SPGPU_FORMULAS_SETUP_EDIT_H

#include "spgpu/formulas/setup/body.h"

typedef enum tvk_edit_kind {
    TVK_GET_DIAGONAL,    /* out(i) = a(i, i) */
    TVK_FLAG_DIAGONAL,   /* out(i) = 1 */
    TVK_ADD_TO_DIAGONAL, /* a(i, i) += scalar by_row(i) */
    TVK_SCALE_ENTRIES,   /* a(i, j) = by_row(i) a(i, j) by_column(j) */
    TVK_ELIMINATE /* a(i, j) = 0, or scalar if i = j, where by_row(i) or by_column(j) is set */
} tvk_edit_kind;

/* NULL operands stand for ones. Columns are numbered as in tvk_csr. */
typedef struct tvk_edit {
    tvk_edit_kind kind;
    int32_t owned_columns, lower_ghosts;
    tvk_scalar scalar;
    const void *by_row, *by_column, *by_ghost;
    void *out;
} tvk_edit;

typedef struct tvk_report_unflagged_args {
    const void *flags;
    const void *marks; /* rows whose mark is zero are passed over, unless this is NULL */
    int64_t *row;
} tvk_report_unflagged_args;

#define TVK_TEMPLATE "spgpu/formulas/setup/edit_template.h"
#include "spgpu/formulas/each_type.h"

#endif
