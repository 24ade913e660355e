/* If PSBLAS calls one routine that this library lacks, the linker takes the whole object file that
 * defines it, and the other routines in that file silently win over ours. So do all of PSBLAS's if
 * its libraries come first on the link line. */
#include "cuda/psblas/overrides.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#include "cuda/psblas/state.h"

// clang-format off
#define ROUTINE(name) {#name, (void (*)(void))name}

/* SetStream has two prototypes, so link-time optimisation would warn of its address. */
#define HANDLE_ROUTINES(prefix)                                                                    \
    ROUTINE(prefix##CreateHandle), ROUTINE(prefix##DestroyHandle), ROUTINE(prefix##GetHandle),     \
    ROUTINE(prefix##CreateCublasHandle), ROUTINE(prefix##DestroyCublasHandle),                     \
    ROUTINE(prefix##GetCublasHandle), ROUTINE(prefix##GetStream), {#prefix "SetStream", NULL}

/* T is an element type's name, and X is spgpu's letter for it. */
#define STORAGE_ROUTINES(T, X)                                                                     \
    ROUTINE(allocate##T), ROUTINE(allocateMulti##T), ROUTINE(free##T), ROUTINE(registerMapped##T), \
    ROUTINE(write##T), ROUTINE(writeMulti##T), ROUTINE(write##T##First),                           \
    ROUTINE(read##T), ROUTINE(readMulti##T), ROUTINE(read##T##First),                              \
    ROUTINE(writeMultiVecDevice##T), ROUTINE(writeMultiVecDevice##T##R2),                          \
    ROUTINE(readMultiVecDevice##T), ROUTINE(readMultiVecDevice##T##R2),                            \
    ROUTINE(igathMultiVecDevice##T), ROUTINE(igathMultiVecDevice##T##VecIdx),                      \
    ROUTINE(iscatMultiVecDevice##T), ROUTINE(iscatMultiVecDevice##T##VecIdx),                      \
    ROUTINE(setscalMultiVecDevice##T), ROUTINE(geinsMultiVecDevice##T),                            \
    ROUTINE(checkMultiVecDevice##T),                                                               \
    ROUTINE(spgpu##X##setscal), ROUTINE(spgpu##X##gath), ROUTINE(spgpu##X##scat)

#define ARITHMETIC_ROUTINES(T, X)                                                                  \
    ROUTINE(dotMultiVecDevice##T), ROUTINE(nrm2MultiVecDevice##T),                                 \
    ROUTINE(amaxMultiVecDevice##T), ROUTINE(asumMultiVecDevice##T),                                \
    ROUTINE(scalMultiVecDevice##T), ROUTINE(axpbyMultiVecDevice##T),                               \
    ROUTINE(axyMultiVecDevice##T), ROUTINE(axybzMultiVecDevice##T),                                \
    ROUTINE(upd_xyzMultiVecDevice##T), ROUTINE(xyzwMultiVecDevice##T),                             \
    ROUTINE(absMultiVecDevice##T), ROUTINE(absMultiVecDevice##T##2),                               \
    ROUTINE(spgpu##X##dot), ROUTINE(spgpu##X##mdot),                                               \
    ROUTINE(spgpu##X##nrm2), ROUTINE(spgpu##X##mnrm2),                                             \
    ROUTINE(spgpu##X##amax), ROUTINE(spgpu##X##mamax),                                             \
    ROUTINE(spgpu##X##asum), ROUTINE(spgpu##X##masum),                                             \
    ROUTINE(spgpu##X##axpby), ROUTINE(spgpu##X##maxpby),                                           \
    ROUTINE(spgpu##X##axy), ROUTINE(spgpu##X##maxy),                                               \
    ROUTINE(spgpu##X##axypbz), ROUTINE(spgpu##X##maxypbz),                                         \
    ROUTINE(spgpu##X##scal), ROUTINE(spgpu##X##abs),                                               \
    ROUTINE(spgpu##X##upd_xyz), ROUTINE(spgpu##X##xyzw)

/* The addresses serve the static library, whose routines have no names at run time. Through them a
 * program that takes any part of the archive takes all of it, and so the linker refuses a rival. */
__attribute__((used)) static const struct {
    const char *name;
    void (*address)(void);
} routines[] = {
    ROUTINE(getDeviceCount), ROUTINE(setDevice), ROUTINE(getDevice), ROUTINE(gpuInit),
    ROUTINE(gpuClose), ROUTINE(cudaSync), ROUTINE(cudaReset), ROUTINE(etime),
    ROUTINE(DeviceHasUVA), ROUTINE(getDeviceHasUVA), ROUTINE(cpyGPUNameString),
    ROUTINE(getGPUMultiProcessors), ROUTINE(getGPUMaxThreadsPerMP),
    ROUTINE(getGPUMaxThreadsPerBlock), ROUTINE(getGPUMaxRegistersPerBlock),
    ROUTINE(getGPUWarpSize), ROUTINE(getGPUMemoryBusWidth), ROUTINE(getGPUMemoryClockRate),

    HANDLE_ROUTINES(psb_cuda), HANDLE_ROUTINES(psb_gpu),
    ROUTINE(spgpuCreate), ROUTINE(spgpuDestroy), ROUTINE(spgpuStreamCreate),
    ROUTINE(spgpuStreamDestroy), ROUTINE(spgpuSetStream), ROUTINE(spgpuGetStream),
    ROUTINE(spgpuSizeOf),

    ROUTINE(allocRemoteBuffer), ROUTINE(freeRemoteBuffer), ROUTINE(writeRemoteBuffer),
    ROUTINE(readRemoteBuffer), ROUTINE(registerMappedMemory), ROUTINE(hostRegisterMapped),
    ROUTINE(getDevicePointer), ROUTINE(unregisterMapped), ROUTINE(unregisterMappedMemory),
    ROUTINE(allocMappedMemory),

    ROUTINE(FallocMultiVecDevice), ROUTINE(allocMultiVecDevice), ROUTINE(freeMultiVecDevice),
    ROUTINE(getMultiVectorDeviceParams), ROUTINE(getMultiVecDeviceSize),
    ROUTINE(getMultiVecDeviceCount), ROUTINE(getMultiVecDevicePitch),

    STORAGE_ROUTINES(Int, I),
    STORAGE_ROUTINES(Float, S), ARITHMETIC_ROUTINES(Float, S),
    STORAGE_ROUTINES(Double, D), ARITHMETIC_ROUTINES(Double, D),
    STORAGE_ROUTINES(FloatComplex, C), ARITHMETIC_ROUTINES(FloatComplex, C),
    STORAGE_ROUTINES(DoubleComplex, Z), ARITHMETIC_ROUTINES(DoubleComplex, Z),
};
// clang-format on

/* Whether the program's calls of `name` go to another file than the one that `ours` describes. */
static bool is_overridden(const char *name, const Dl_info *ours)
{
    const void *address = dlsym(RTLD_DEFAULT, name);
    Dl_info found;
    void *entry = NULL;
    if (!address || !dladdr1(address, &found, &entry, RTLD_DL_SYMENT) || !entry)
        return false;
    /* A program at a fixed address that points to a routine has a stub for it, not a definition. */
    const ElfW(Sym) *symbol = entry;
    return found.dli_fbase != ours->dli_fbase && symbol->st_shndx != SHN_UNDEF;
}

void tvp_report_overrides(void)
{
    Dl_info ours;
    if (!dladdr(routines, &ours))
        return;
    /* A program may have the static library as well as the shared one, and uses only the former. */
    if (is_overridden("tv_psblas_context", &ours))
        return;
    char *names = NULL;
    size_t length = 0;
    FILE *list = open_memstream(&names, &length);
    if (!list)
        return;
    for (size_t k = 0; k < sizeof routines / sizeof *routines; ++k)
        if (is_overridden(routines[k].name, &ours))
            (void)fprintf(list, " %s", routines[k].name);
    /* The list can be too long for tvp_print. */
    if (fclose(list) == 0 && length > 0)
        (void)fprintf(stderr,
                      "tallvec: PSBLAS's own routines, or others of the same names, have "
                      "overridden these of tallvec's:%s. Either tallvec-psblas comes after PSBLAS "
                      "on the link line, or this PSBLAS calls a routine that tallvec lacks\n",
                      names);
    free(names);
    (void)dlerror(); /* a name that was not found is no error of the program's */
}
