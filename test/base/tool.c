/* Takes Nsight's place through NVTX_INJECTION64_PATH. For each range in the domain "tallvec" it
 * appends a line such as "tv_solve/cg/tv_copy" to the file $TALLVEC_TEST_TRACE, and the line
 * "UNBALANCED" for a pop too many or a range that is open at exit. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *trace;
static char our_domain, other_domain;
static atomic_int open_ranges;
static _Thread_local char path[1024];

static nvtxDomainHandle_t create_domain(const char *name)
{
    return (nvtxDomainHandle_t)(strcmp(name, "tallvec") == 0 ? &our_domain : &other_domain);
}

static int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *range)
{
    if ((char *)domain == &our_domain) {
        const size_t length = strlen(path);
        (void)snprintf(path + length, sizeof path - length, "/%s",
                       range->messageType == NVTX_MESSAGE_TYPE_ASCII ? range->message.ascii : "");
        (void)fprintf(trace, "%s\n", path + 1);
        ++open_ranges;
    }
    return NVTX_NO_PUSH_POP_TRACKING;
}

static int pop(nvtxDomainHandle_t domain)
{
    if ((char *)domain == &our_domain) {
        char *last = strrchr(path, '/');
        if (last)
            *last = '\0';
        else
            (void)fputs("UNBALANCED\n", trace);
        --open_ranges;
    }
    return NVTX_NO_PUSH_POP_TRACKING;
}

__attribute__((destructor)) static void check_balance(void)
{
    if (open_ranges != 0)
        (void)fputs("UNBALANCED\n", trace);
}

/* Each library that uses NVTX calls this once. */
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    const char *name = getenv("TALLVEC_TEST_TRACE");
    if (!trace && name && (trace = fopen(name, "a")))
        (void)setvbuf(trace, NULL, _IOLBF, 0); /* ranks share the file */
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table = NULL;
    unsigned size = 0;
    if (!trace || !callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size))
        return 0;
    *table[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create_domain;
    *table[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push;
    *table[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop;
    return 1;
}
