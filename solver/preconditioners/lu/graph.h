/* The graph of a matrix, in which an entry at (i, j) or (j, i) joins the nodes i and j. */
#ifndef SOLVER_PRECONDITIONERS_LU_GRAPH_H
#define SOLVER_PRECONDITIONERS_LU_GRAPH_H

#include "solver/preconditioners/lu/matrix.h"

/* Whether the node's row or column is longer than 10 times the root of the order. The next two
 * functions leave out the edges of such nodes. */
bool tvi_lu_is_dense(const tvi_lu_matrix *a, int node);

/* Lists each node's edges by their numbers, and gives the number of edges. `incidence` has starts
 * of zero, and room for twice the entries of a. `marks` has room for a number for each node. */
int tvi_lu_list_edges(const tvi_lu_matrix *a, const tvi_lu_lines *incidence, int *marks);

/* The most nodes at one distance from where a breadth-first search begins. Both arrays have room
 * for a number for each node. */
int tvi_lu_widest_level(const tvi_lu_matrix *a, int *queue, int *marks);

/* Drops all entries outside the diagonal blocks of that size. */
void tvi_lu_keep_blocks(const tvi_lu_matrix *a, int size);

#endif
