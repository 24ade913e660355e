/* Calls the vector layer as one generation of PSBLAS does, through declarations of its own. The
 * build defines GENERATION_A, GENERATION_B or GENERATION_C, and EXT for psblas3-ext. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#if defined(GENERATION_A)
typedef int byte_count;
#else
typedef size_t byte_count;
#endif

#if defined(GENERATION_C)
enum { DUPL_ADD = 1, DUPL_OVERWRITE = 2 };
#else
enum { DUPL_ADD = 0, DUPL_OVERWRITE = 1 };
#endif

#if defined(EXT)
#define create_handle psb_gpuCreateHandle
#define get_handle psb_gpuGetHandle
#else
#define create_handle psb_cudaCreateHandle
#define get_handle psb_cudaGetHandle
#endif

enum { TYPE_INT = 0, TYPE_DOUBLE = 2 };

int gpuInit(int dev);
void gpuClose(void);
void cudaReset(void);
void create_handle(void);
void *get_handle(void);
int allocRemoteBuffer(void **dev, byte_count bytes);
int writeRemoteBuffer(void *host, void *dev, byte_count bytes);
int readRemoteBuffer(void *host, void *dev, byte_count bytes);
int freeRemoteBuffer(void *dev);
int FallocMultiVecDevice(void **vec, unsigned count, unsigned size, unsigned typeCode);
void freeMultiVecDevice(void *vec);
int getMultiVecDevicePitch(void *vec);
int checkMultiVecDeviceDouble(void *vec);
int writeMultiVecDeviceInt(void *vec, int *host);
int writeMultiVecDeviceDouble(void *vec, double *host);
int readMultiVecDeviceDouble(void *vec, double *host);
int writeMultiVecDeviceDoubleR2(void *vec, double *host, int ld);
int readMultiVecDeviceDoubleR2(void *vec, double *host, int ld);
int geinsMultiVecDeviceDouble(int n, void *idxVec, void *valVec, int dupl, int base, void *x);

/* The rest of the stand-in. */
int FcusparseCreate(void);
int insert_by_name(bool add, void *indices, void *values, void *x);
int use_the_plugin(void);

static int failures;

static void expect(bool holds, const char *what)
{
    if (!holds) {
        printf("wrong: %s\n", what);
        ++failures;
    }
}

#define DONE(call) expect((call) == 0, #call)

static void copy_a_matrix_array(void)
{
    char in[] = "a matrix's array", out[sizeof in] = "";
    void *buffer = NULL;
    DONE(allocRemoteBuffer(&buffer, sizeof in));
    DONE(writeRemoteBuffer(in, buffer, sizeof in));
    DONE(readRemoteBuffer(out, buffer, sizeof in));
    expect(strcmp(in, out) == 0, "a buffer's contents");
    DONE(freeRemoteBuffer(buffer));
}

static void expect_values(void *x, double first, double second, const char *what)
{
    double got[2] = {0};
    DONE(readMultiVecDeviceDouble(x, got));
    expect(got[0] == first && got[1] == second, what);
}

static void insert(void)
{
    void *x = NULL, *values = NULL, *indices = NULL;
    DONE(FallocMultiVecDevice(&x, 1, 2, TYPE_DOUBLE));
    DONE(FallocMultiVecDevice(&values, 1, 1, TYPE_DOUBLE));
    DONE(FallocMultiVecDevice(&indices, 1, 1, TYPE_INT));
    DONE(writeMultiVecDeviceDouble(values, (double[]){5}));
    DONE(writeMultiVecDeviceInt(indices, (int[]){2}));

    DONE(writeMultiVecDeviceDouble(x, (double[]){10, 20}));
    DONE(geinsMultiVecDeviceDouble(1, indices, values, DUPL_ADD, 1, x));
    expect_values(x, 10, 25, "PSBLAS's add");
    DONE(geinsMultiVecDeviceDouble(1, indices, values, DUPL_OVERWRITE, 1, x));
    expect_values(x, 10, 5, "PSBLAS's overwrite");

    DONE(writeMultiVecDeviceDouble(x, (double[]){10, 20}));
    DONE(insert_by_name(true, indices, values, x));
    expect_values(x, 10, 25, "INS_ADD");
    DONE(insert_by_name(false, indices, values, x));
    expect_values(x, 10, 5, "INS_OVERWRITE");
#if defined(GENERATION_C)
    DONE(checkMultiVecDeviceDouble(x));
#endif
    freeMultiVecDevice(x);
    freeMultiVecDevice(values);
    freeMultiVecDevice(indices);
}

/* A block product passes a packed array with the column count as ld. A multivector passes the
 * pitch, and an array of that shape. */
static void copy_a_block(int rows, int columns)
{
    enum { MOST = 512 };
    double packed[MOST] = {0}, back[MOST] = {0}, pitched[MOST] = {0};
    for (int k = 0; k < rows * columns; ++k)
        packed[k] = k + 1;
    void *x = NULL;
    DONE(FallocMultiVecDevice(&x, columns, rows, TYPE_DOUBLE));
    const int pitch = getMultiVecDevicePitch(x);
    DONE(writeMultiVecDeviceDoubleR2(x, packed, columns));
    DONE(readMultiVecDeviceDoubleR2(x, back, columns));
    DONE(readMultiVecDeviceDoubleR2(x, pitched, pitch));
    bool same = true;
    for (int k = 0; k < rows * columns; ++k)
        same = same && back[k] == k + 1 && pitched[k % rows + k / rows * pitch] == k + 1;
    expect(same, "a block");
    freeMultiVecDevice(x);
}

int use_the_plugin(void)
{
    DONE(gpuInit(0));
    if (failures)
        return 1;
    DONE(FcusparseCreate());
    create_handle();
    expect(get_handle(), "the handle");
    copy_a_matrix_array();
    insert();
    copy_a_block(3, 8);
    copy_a_block(40, 2);
    copy_a_block(7, 1);
    gpuClose();
    cudaReset();
    return failures != 0;
}
