/* Assembly: matrices and right-hand sides from lists of triplets, as finite-element and
 * finite-volume codes produce them. The rows and columns are given once, and the values at every
 * step.
 *
 * Any rank may name any row. Triplets of one position are summed in the order of their ranks, and
 * then of the ranks' lists. So the bits are the same on both back ends, and on any number of ranks
 * whose lists, joined, are the same. A triplet with an index below `base` is skipped. */
#ifndef TALLVEC_ASSEMBLY_H
#define TALLVEC_ASSEMBLY_H

#include <tallvec/matrix.h>

TV_BEGIN_DECLARATIONS

typedef struct tv_assembly tv_assembly;

/* The pattern of matrices of a floating `type`, whose rows follow `layout` and whose columns follow
 * `column_layout`; pass the same layout twice for square ones. This rank's triplet k adds to global
 * row rows[k] and column columns[k], which count from `base`, 0 or 1.
 *
 * Both arrays lie on the host or both on the device, as `where` says, and each may be of int32_t or
 * of int64_t. They may be freed afterwards. A rank's triplets and those that it receives may number
 * up to 2^31 - 1. Collective; waits. */
#define tv_assembly_create(assembly, context, layout, column_layout, type, where, count, rows,     \
                           columns, base)                                                          \
    tv_assembly_create_as(assembly, context, layout, column_layout, type, where, count,            \
                          TV_INDEX_BYTES(rows), rows, TV_INDEX_BYTES(columns), columns, base)
tv_status tv_assembly_create_as(tv_assembly **assembly, tv_context *context, tv_layout *layout,
                                tv_layout *column_layout, tv_type type, tv_location where,
                                int64_t count, int row_bytes, const void *rows, int column_bytes,
                                const void *columns, int base);

/* The same for right-hand sides, whose terms have only a row. */
#define tv_assembly_create_vector(assembly, context, layout, type, where, count, rows, base)       \
    tv_assembly_create_vector_as(assembly, context, layout, type, where, count,                    \
                                 TV_INDEX_BYTES(rows), rows, base)
tv_status tv_assembly_create_vector_as(tv_assembly **assembly, tv_context *context,
                                       tv_layout *layout, tv_type type, tv_location where,
                                       int64_t count, int row_bytes, const void *rows, int base);

/* Matrices keep their assembly alive. An assembly and its matrices serve one queue at a time. */
void tv_assembly_free(tv_assembly *assembly);

/* The length of this rank's list, with the triplets that are skipped; 0 for NULL. */
int64_t tv_assembly_count(const tv_assembly *assembly);

/* A matrix of zeros with the assembly's pattern. tv_matrix_update assembles it from a value for
 * each of this rank's triplets. Matrices of one assembly share its map, and suit tv_matrix_combine.
 * Collective; waits. */
tv_status tv_matrix_create_assembled(tv_matrix **a, tv_assembly *assembly);

/* Sets each row of b to the sum of the values that name it, and to 0 if none does. The assembly is
 * for vectors, and b has this rank's rows and one column. Collective. It waits, and can be
 * recorded, under the same conditions as tv_matrix_update. */
#define tv_assemble(assembly, where, count, values, b)                                             \
    tv_assemble_as(assembly, where, count, TV_TYPE_OF(values), values, b)
tv_status tv_assemble_as(tv_assembly *assembly, tv_location where, int64_t count, tv_type type,
                         const void *values, tv_multivec *b);

/* The same from a multivector with a row for each triplet, and any number of columns, as b has. */
tv_status tv_assemble_from(tv_assembly *assembly, const tv_multivec *values, tv_multivec *b);

TV_END_DECLARATIONS

#endif
