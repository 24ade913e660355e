/* Finding out what kind of memory lies behind a caller's pointer. */
#include "spgpu/gpu/runtime/transfer.cuh"

/* All zeros for memory that the driver does not know. */
struct pointer_facts {
    unsigned type, is_managed;
    int device;
    CUdeviceptr alias, block_start;
    size_t block_bytes;
};

/* The runtime's own query is slower, and does not tell where a block ends. */
static tv_status look_up(const tvk_device *device, const void *address, pointer_facts *facts)
{
    *facts = {};
    CUpointer_attribute wanted[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *answers[] = {&facts->type,  &facts->is_managed,  &facts->device,
                       &facts->alias, &facts->block_start, &facts->block_bytes};
    const CUresult error =
        device->driver.pointer_attributes(std::size(wanted), wanted, answers, (CUdeviceptr)address);
    return error == CUDA_SUCCESS ? TV_OK : tvk_driver_failure(error, "cuPointerGetAttributes");
}

bool tvk_is_device_only(const tvk_device *device, const void *address)
{
    pointer_facts facts;
    return look_up(device, address, &facts) == TV_OK && facts.type == CU_MEMORYTYPE_DEVICE &&
           !facts.is_managed;
}

/* A caller may have registered only a part of an array. A kernel that ran past that part would
 * fault, and CUDA's copies refuse a range that leaves the block in which it starts. */
static bool lies_in_its_block(tvk_extent extent, const pointer_facts &facts)
{
    const bool by_alias = facts.alias - facts.block_start < facts.block_bytes;
    const int64_t first = (by_alias ? facts.alias : (CUdeviceptr)extent.first) - facts.block_start;
    const int64_t last = first + (extent.count - 1) * extent.pitch;
    return std::min(first, last) >= 0 &&
           std::max(first, last) + extent.width <= (int64_t)facts.block_bytes;
}

static tvk_end end_of(const tvk_device *device, tvk_extent extent, const pointer_facts &facts)
{
    char *const address = (char *)extent.first;
    if (facts.is_managed)
        return {tvk_memory::this_gpu, address, device->number};
    if (facts.type == CU_MEMORYTYPE_DEVICE) {
        /* Another CUDA context's memory may be out of reach on this GPU too. */
        const bool is_here = facts.device == device->number && facts.alias;
        return {is_here ? tvk_memory::this_gpu : tvk_memory::other_gpu, address, facts.device};
    }
    if (facts.type != CU_MEMORYTYPE_HOST)
        return {tvk_memory::pageable, address, TVK_NO_GPU};
    if (facts.alias && lies_in_its_block(extent, facts))
        return {tvk_memory::pinned, (char *)facts.alias, TVK_NO_GPU};
    return {tvk_memory::partly_pinned, address, TVK_NO_GPU};
}

static tv_status locate(tvk_queue *queue, const char *name, tvk_extent extent, bool on_host,
                        tvk_end *end)
{
    pointer_facts facts;
    TVI_TRY(look_up(queue->device, extent.first, &facts));
    *end = end_of(queue->device, extent, facts);
    if (end->memory != tvk_memory::pageable && end->memory != tvk_memory::partly_pinned)
        return TV_OK;
    if (!on_host)
        return TVI_REFUSE("%s (%p) is ordinary host memory, but must be device memory", name,
                          extent.first);
    if (tvk_is_recording(queue))
        return TVI_FAIL(TV_ERROR_RECORDING,
                        "%s (%p) is not pinned, so its transfer cannot be part of a graph", name,
                        extent.first);
    return TV_OK;
}

tv_status tvk_locate_ends(tvk_queue *queue, tvk_direction direction, tvk_extent source_extent,
                          tvk_extent target_extent, tvk_end *source, tvk_end *target)
{
    TVI_TRY(locate(queue, "source", source_extent, direction == TVK_TO_DEVICE, source));
    return locate(queue, "target", target_extent, direction == TVK_TO_HOST, target);
}

/* Asking the driver about three operands would add a tenth to a small gemv, so the latest device
 * addresses that passed are not asked about again. At worst, one that has been freed since passes.
 */
tv_status tvk_gpu_check_reach(tvk_device *device, const char *name, const void *address)
{
    TVI_TRY(tvk_need_staging(device));
    tvk_staging *staging = device->staging;
    for (const void *known : staging->reached)
        if (known == address)
            return TV_OK;

    TVK_ENTER(device);
    pointer_facts facts;
    TVI_TRY(look_up(device, address, &facts));
    if (facts.alias != (CUdeviceptr)address || !facts.type)
        return TVI_REFUSE("%s (%p) is not memory that this GPU reaches", name, address);
    if (facts.type == CU_MEMORYTYPE_DEVICE)
        staging->reached[staging->next_reached++ % TVK_REACHED] = address;
    return TV_OK;
}
