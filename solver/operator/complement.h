/* Operators that keep to the complement of a null space. With an orthonormal basis N of that space,
 * P = I - N N^H projects onto the complement. A singular A becomes P A there, and its
 * preconditioner P M P. A method that is given those, and P b, need not know of the null space. */
#ifndef SOLVER_OPERATOR_COMPLEMENT_H
#define SOLVER_OPERATOR_COMPLEMENT_H

#include "solver/comm/merger.h"
#include "solver/operator/linop.h"

struct tvi_complement {
    tv_multivec *basis; /* N */

    /* Set by tvi_complement_reserve. */
    tvi_run sums;       /* its dots have room for N^H y */
    tv_multivec *parts; /* N^H y on the device */
    tv_multivec *scratch;
    tvi_storage *partials; /* of N^H y on the device, for several ranks */
    tvi_merger merger;
};

/* Makes room for up to that many columns of the operator's, in the context's present mode.
 * Collective. */
tv_status tvi_complement_reserve(tvi_complement *complement, const tvi_linop *op, int64_t columns);

/* Frees what it holds, the basis too. */
void tvi_complement_free(tvi_complement *complement);

/* The step that leaves N^H y, over all ranks and by columns, in complement->sums.dots. */
void tvi_take_null_parts(const tvi_complement *complement, tvi_run *run, const tv_multivec *y);

/* The step y = P y. On one rank, and with a transport in queue order, it does not wait and can be
 * recorded. It need not tell the ranks of a failure. */
void tvi_project_out(const tvi_complement *complement, tvi_run *run, tv_multivec *y);

/* P L, for vectors that are in the complement already; and P L P. Each keeps the operator's `self`,
 * and the first has its `multiply` and `multiply_moduli`. */
tvi_linop tvi_projected_after(const tvi_complement *complement, tvi_linop op);
tvi_linop tvi_projected_around(const tvi_complement *complement, tvi_linop op);

#endif
