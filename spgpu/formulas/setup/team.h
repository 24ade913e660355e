/* A team is 32 lanes that work on one item in step: a warp on the GPU, and loops on the host.
 *
 * What differs from lane to lane lives in an array of TVK_HELD_LANES, which is all of them on the
 * host and the thread's own on the GPU. Inside TVK_EACH_LANE(k), element k belongs to the lane
 * tvk_lane(k). All else is the same in every lane, and every lane must reach each tvk_team_ call. A
 * set of lanes is a mask with a bit for each. */
#ifndef SPGPU_FORMULAS_SETUP_TEAM_H
#define SPGPU_FORMULAS_SETUP_TEAM_H

#include "spgpu/formulas/setup/body.h"

enum { TVK_TEAM_LANES = 32 };

#ifdef __CUDACC__
enum { TVK_HELD_LANES = 1 };
#else
enum { TVK_HELD_LANES = TVK_TEAM_LANES };
#endif

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares k
#define TVK_EACH_LANE(k) for (int k = 0; k < TVK_HELD_LANES; ++k)

TVK_FORMULA int tvk_lane(int k)
{
#ifdef __CUDA_ARCH__
    return k + (int)(threadIdx.x % TVK_TEAM_LANES);
#else
    return k;
#endif
}

/* A loop from `first` up to `end`, whose turns the lanes share. On the host they run in order. */
// NOLINTBEGIN(bugprone-macro-parentheses): it declares k
#define TVK_SHARE_OUT(k, first, end)                                                               \
    for (int64_t k = (first) + tvk_lane(0); k < (end); k += (int)TVK_TEAM_LANES / TVK_HELD_LANES)
// NOLINTEND(bugprone-macro-parentheses)

TVK_FORMULA bool tvk_has_lane(uint32_t lanes, int lane)
{
    return (lanes >> lane & 1) != 0;
}

TVK_FORMULA uint32_t tvk_lanes_before(uint32_t lanes, int lane)
{
    return lanes & ((UINT32_C(1) << lane) - 1);
}

TVK_FORMULA int tvk_lane_count(uint32_t lanes)
{
#ifdef __CUDA_ARCH__
    return __popc(lanes);
#else
    return __builtin_popcount(lanes);
#endif
}

/* These two need a set that is not empty. */
TVK_FORMULA int tvk_first_lane(uint32_t lanes)
{
#ifdef __CUDA_ARCH__
    return __ffs((int)lanes) - 1;
#else
    return __builtin_ctz(lanes);
#endif
}

TVK_FORMULA int tvk_last_lane(uint32_t lanes)
{
#ifdef __CUDA_ARCH__
    return TVK_TEAM_LANES - 1 - __clz((int)lanes);
#else
    return TVK_TEAM_LANES - 1 - __builtin_clz(lanes);
#endif
}

/* The lanes whose number is `wanted`. */
TVK_FORMULA uint32_t tvk_team_find(const uint32_t *numbers, uint32_t wanted)
{
#ifdef __CUDA_ARCH__
    return __ballot_sync(~0U, numbers[0] == wanted);
#else
    /* Unlike a shift by the lane, a table lets the loop be vectorised on any processor. */
    static const uint32_t bits[TVK_TEAM_LANES] = {
        1U << 0,  1U << 1,  1U << 2,  1U << 3,  1U << 4,  1U << 5,  1U << 6,  1U << 7,
        1U << 8,  1U << 9,  1U << 10, 1U << 11, 1U << 12, 1U << 13, 1U << 14, 1U << 15,
        1U << 16, 1U << 17, 1U << 18, 1U << 19, 1U << 20, 1U << 21, 1U << 22, 1U << 23,
        1U << 24, 1U << 25, 1U << 26, 1U << 27, 1U << 28, 1U << 29, 1U << 30, 1U << 31};
    uint32_t lanes = 0;
    TVK_EACH_LANE(k)
        lanes |= bits[k] & -(uint32_t)(numbers[k] == wanted);
    return lanes;
#endif
}

TVK_FORMULA uint32_t tvk_team_min(const uint32_t *numbers)
{
    uint32_t least = numbers[0];
#if !defined(__CUDA_ARCH__)
    TVK_EACH_LANE(k)
        least = numbers[k] < least ? numbers[k] : least;
#elif __CUDA_ARCH__ >= 800
    least = __reduce_min_sync(~0U, least);
#else
    for (int distance = TVK_TEAM_LANES / 2; distance > 0; distance /= 2)
        least = min(least, __shfl_xor_sync(~0U, least, distance));
#endif
    return least;
}

/* The number that a lane has. Each lane may ask for another's. */
TVK_FORMULA uint32_t tvk_team_read(const uint32_t *numbers, int lane)
{
#ifdef __CUDA_ARCH__
    return __shfl_sync(~0U, numbers[0], lane);
#else
    return numbers[lane];
#endif
}

TVK_FORMULA double tvk_team_read_real(const double *numbers, int lane)
{
#ifdef __CUDA_ARCH__
    return __shfl_sync(~0U, numbers[0], lane);
#else
    return numbers[lane];
#endif
}

/* For each lane, the earlier lanes that have its number. */
TVK_FORMULA void tvk_team_match(const uint32_t *numbers, uint32_t *earlier)
{
#ifdef __CUDA_ARCH__
    earlier[0] = tvk_lanes_before(__match_any_sync(~0U, numbers[0]), tvk_lane(0));
#else
    TVK_EACH_LANE(k)
        earlier[k] = tvk_lanes_before(tvk_team_find(numbers, numbers[k]), k);
#endif
}

/* True once for the whole team. */
TVK_FORMULA bool tvk_team_leads(void)
{
    return tvk_lane(0) == 0;
}

/* What any lane has read or written in memory before this comes before what any does after it. */
TVK_FORMULA void tvk_team_barrier(void)
{
#ifdef __CUDA_ARCH__
    __syncwarp();
#endif
}

#endif
