/* NVTX is all in its header. At its first call it loads the tool that the environment names. */
#include "base/trace.h"

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>

atomic_bool tvi_untraced;
static nvtxDomainHandle_t domain;

static void create_domain(void)
{
    domain = nvtxDomainCreateA("tallvec");
}

void tvi_trace_push(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, create_domain);
    const nvtxEventAttributes_t range = {
        .version = NVTX_VERSION,
        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
        .messageType = NVTX_MESSAGE_TYPE_ASCII,
        .message.ascii = name,
    };
    /* A tool may give either answer, but only NVTX's own stubs give both. */
    if (nvtxDomainRangePushEx(domain, &range) == NVTX_NO_PUSH_POP_TRACKING && !domain)
        atomic_store(&tvi_untraced, true);
}

void tvi_trace_pop(void)
{
    (void)nvtxDomainRangePop(domain);
}
