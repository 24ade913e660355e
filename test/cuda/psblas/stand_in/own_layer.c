/* PSBLAS's own vector layer, which the linker must leave in the archive. Each routine fails. */
#define RIVAL(name)                                                                                \
    int name(void);                                                                                \
    int name(void)                                                                                 \
    {                                                                                              \
        return 9;                                                                                  \
    }

RIVAL(gpuInit)
RIVAL(FallocMultiVecDevice)
RIVAL(checkMultiVecDeviceDouble)
RIVAL(geinsMultiVecDeviceDouble)
RIVAL(psb_gpuCreateHandle)
RIVAL(routineThatTallvecLacks)
