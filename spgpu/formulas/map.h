/* The formulas of the maps in ops/map.h. */
#ifndef SPGPU_FORMULAS_MAP_H
#define SPGPU_FORMULAS_MAP_H

#include "spgpu/formulas/element.h"
#include "spgpu/ops/map.h"

TVK_CONSTEXPR tvk_map_form tvk_form_of(tvk_map map)
{
#define TVK_MAP_FORM(name, ...) {__VA_ARGS__},
    const tvk_map_form forms[] = {TVK_MAP_LIST(TVK_MAP_FORM)};
    return forms[map];
}

TVK_CONSTEXPR bool tvk_map_takes_int32(tvk_map map)
{
    return map == TVK_MAP_COPY || map == TVK_MAP_FILL;
}

/* Where an element stands. Formulas that do not ask pay nothing for it. */
typedef struct tvk_place {
    const tvk_map_task *task;
    int64_t row, column;
} tvk_place;

TVK_FORMULA int64_t tvk_operand_column(tvk_map map, const tvk_map_task *task, int operand,
                                       int64_t column)
{
    return map == TVK_MAP_COPY && task->picks[operand] ? task->picks[operand][column] : column;
}

/* A bijection in which each bit of the input moves about half of the output: SplitMix64's step. */
TVK_FORMULA uint64_t tvk_scramble(uint64_t bits)
{
    bits += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* An odd multiple of 2^-digits in (-1, 1), so exact in a type with that many digits. */
TVK_FORMULA double tvk_uniform(tvk_place place, int part, int digits)
{
    const uint64_t column = tvk_scramble(tvk_scramble(place.task->seed) + (uint64_t)place.column);
    const uint64_t row = (uint64_t)place.task->first_row + (uint64_t)place.row;
    const int64_t bits = (int64_t)tvk_scramble(column ^ tvk_scramble(2 * row + (uint64_t)part));
    return (double)(bits >> (63 - digits) | 1) / (double)((int64_t)1 << digits);
}

#define TVK_TEMPLATE "spgpu/formulas/map_template.h"
#define TVK_WITH_INT32
#include "spgpu/formulas/each_type.h"

#endif
