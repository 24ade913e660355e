#include "cuda/psblas/generation.h"

#include <stdlib.h>
#include <strings.h>

#include "cuda/psblas/state.h"

#define VARIABLE "TALLVEC_PSBLAS_GENERATION"

/* These are PSBLAS's symbols, and are never called. The address of a weak one is NULL unless the
 * program has it, and the reference makes the linker export it from the program to this library.
 * The first two are procedures of a Fortran module, as gfortran spells them. */
#define WEAK_SYMBOL(name) __asm__(name) __attribute__((weak))
void in_every_generation(void) WEAK_SYMBOL("__psb_d_base_vect_mod_MOD_d_base_ins_v");
void since_generation_c(void) WEAK_SYMBOL("__psb_d_base_vect_mod_MOD_d_base_get_dupl");
int with_every_compiler(void) WEAK_SYMBOL("FcusparseCreate");

static const tvp_generation no_psblas = {.description = "no PSBLAS", .dupl_add = 1};
static const tvp_generation a_or_b = {
    .description = "PSBLAS of generation A or B", .is_psblas = true, .dupl_add = 0};
static const tvp_generation c = {
    .description = "PSBLAS of generation C", .is_psblas = true, .dupl_add = 1};
static const tvp_generation unknown = {
    .description = "PSBLAS of an unknown generation", .is_psblas = true, .is_unknown = true};

static tvp_generation linked_generation(void)
{
    if (since_generation_c)
        return c;
    if (in_every_generation)
        return a_or_b;
    return with_every_compiler ? unknown : no_psblas;
}

tv_status tvp_find_generation(tvp_generation *generation)
{
    const char *name = getenv(VARIABLE);
    if (!name || !*name)
        *generation = linked_generation();
    else if (strcasecmp(name, "A") == 0 || strcasecmp(name, "B") == 0)
        *generation = a_or_b;
    else if (strcasecmp(name, "C") == 0)
        *generation = c;
    else if (strcasecmp(name, "none") == 0)
        *generation = no_psblas;
    else
        return TVI_REFUSE(VARIABLE " is '%s', but must be A, B, C or none", name);
    return TV_OK;
}

tv_status tvp_dupl_adds(const tvp_generation *generation, int dupl, bool *adds)
{
    if (dupl == INS_ADD || dupl == INS_OVERWRITE)
        *adds = dupl == INS_ADD;
    else if (!generation->is_unknown)
        *adds = dupl == generation->dupl_add;
    else
        return TVI_REFUSE("the meaning of dupl (%d) depends on PSBLAS's generation, which its "
                          "symbols do not show: set " VARIABLE " to A or B if it adds with 0, "
                          "or to C if with 1",
                          dupl);
    return TV_OK;
}
