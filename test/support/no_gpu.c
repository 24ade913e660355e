/* gpu.h for a build without CUDA, in which every test that would get here has been skipped. */
#include "test/support/gpu.h"
#include "test/support/suite.h"

void *foreign_stream_create(int non_blocking)
{
    (void)non_blocking;
    fail();
    return NULL;
}

void foreign_stream_free(void *stream)
{
    (void)stream;
    fail();
}

void slow_fill(void *stream, double *device, int64_t count, double value)
{
    (void)stream, (void)device, (void)count, (void)value;
    fail();
}

void slow_fault(void)
{
    fail();
}

void provoke_cuda_error(void)
{
    fail();
}

int take_cuda_error(void)
{
    fail();
    return 0;
}

void reset_device(void)
{
    fail();
}
