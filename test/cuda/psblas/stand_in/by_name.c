/* Code in the same program as PSBLAS that uses tallvec's header, and its names for the modes. */
#include <stdbool.h>
#include <tallvec_psblas.h>

int insert_by_name(bool add, void *indices, void *values, void *x);
int insert_by_name(bool add, void *indices, void *values, void *x)
{
    return geinsMultiVecDeviceDouble(1, indices, values, add ? INS_ADD : INS_OVERWRITE, 1, x);
}
