/* The formulas of ops/exchange.h, each for one summand, result or row.
 *
 * The sums of P ranks are merged in one fixed tree, wherever that happens. For each power of two d
 * below P, from the largest down, each rank r < d takes in the sum of rank r + d, if there is one.
 */
#ifndef SPGPU_FORMULAS_EXCHANGE_H
#define SPGPU_FORMULAS_EXCHANGE_H

#include "spgpu/formulas/binned.h"
#include "spgpu/ops/exchange.h"

/* The first d of that tree; 0 for one rank. */
TVK_FORMULA int tvk_widest_distance(int ranks)
{
    int distance = 0;
    for (int64_t d = 1; d < ranks; d *= 2)
        distance = (int)d;
    return distance;
}

TVK_FORMULA int64_t tvk_summand_bytes(tvk_summands summands)
{
    return (int64_t)(summands.binned ? sizeof(tvk_binned) : sizeof(double));
}

TVK_FORMULA int64_t tvk_summand_count(tvk_summands summands)
{
    return summands.count * summands.runs;
}

/* Their size in a message. */
TVK_FORMULA int64_t tvk_summands_bytes(tvk_summands summands)
{
    return tvk_summand_count(summands) * tvk_summand_bytes(summands);
}

TVK_FORMULA void *tvk_summand_at(tvk_summands summands, int64_t k)
{
    return (char *)summands.data + k / summands.count * summands.stride_bytes +
           k % summands.count * tvk_summand_bytes(summands);
}

TVK_FORMULA void *tvk_summand_in_message(const tvk_merge_task *task, int rank, int64_t k)
{
    return (char *)task->message + rank * task->pitch_bytes + k * tvk_summand_bytes(task->summands);
}

TVK_FORMULA void tvk_copy_summand(bool binned, const void *from, void *to)
{
    if (binned)
        *(tvk_binned *)to = *(const tvk_binned *)from;
    else
        *(double *)to = *(const double *)from;
}

TVK_FORMULA void tvk_pack_summand(const tvk_merge_task *task, int64_t k)
{
    const tvk_binned binned_nan = {0, TVK_NAN, {0}, {0}};
    void *packed = tvk_summand_in_message(task, 0, k);
    if (task->failed && task->summands.binned)
        *(tvk_binned *)packed = binned_nan;
    else if (task->failed)
        *(double *)packed = NAN;
    else if (task->summands.are_int32)
        *(double *)packed = *(const int32_t *)tvk_summand_at(task->summands, k);
    else
        tvk_copy_summand(task->summands.binned, tvk_summand_at(task->summands, k), packed);
}

TVK_FORMULA void tvk_unpack_summand(const tvk_merge_task *task, int64_t k)
{
    const void *merged = tvk_summand_in_message(task, 0, k);
    void *summand = tvk_summand_at(task->summands, k);
    if (task->summands.are_int32) {
        const double value = *(const double *)merged;
        *(int32_t *)summand = value == value ? (int32_t)value : 0;
    } else {
        tvk_copy_summand(task->summands.binned, merged, summand);
    }
}

/* One edge of the tree: summand k of `rank` takes in that of rank + distance. */
TVK_FORMULA void tvk_merge_summand(const tvk_merge_task *task, int64_t k, int rank, int distance)
{
    if (distance >= task->ranks - rank)
        return;
    void *total = tvk_summand_in_message(task, rank, k);
    const void *more = tvk_summand_in_message(task, rank + distance, k);
    if (task->summands.binned)
        tvk_binned_merge((tvk_binned *)total, *(const tvk_binned *)more);
    else
        *(double *)total =
            tvk_merge_word(task->summands.reduction, *(double *)total, *(const double *)more);
}

TVK_FORMULA void tvk_finish_result(const tvk_finish_task *task, int64_t k)
{
    const int64_t place = k % task->rows + k / task->rows * task->results.pitch;
    if (task->binned)
        tvk_binned_finish(task->reduction, task->binned,
                          (const tvk_binned *)task->partials + k * task->binned, task->result_type,
                          task->results.data, place);
    else
        tvk_finish(task->reduction, ((const tvk_partial *)task->partials)[k], task->result_type,
                   task->results.data, place);
}

/* The rank whose block holds a row. */
TVK_FORMULA int tvk_rank_of_row(const tvk_regroup_task *task, int64_t row)
{
    int rank = 0, end = task->ranks;
    while (end - rank > 1) {
        const int middle = rank + (end - rank) / 2;
        if (task->starts[middle] <= row)
            rank = middle;
        else
            end = middle;
    }
    return rank;
}

/* Elements of any type are moved as words of four bytes. */
TVK_FORMULA void tvk_regroup_row(const tvk_regroup_task *task, int64_t row)
{
    const int rank = tvk_rank_of_row(task, row);
    const int64_t first = task->starts[rank], block_rows = task->starts[rank + 1] - first;
    const int64_t words = task->element_bytes / (int64_t)sizeof(uint32_t);
    for (int64_t j = 0; j < task->columns; ++j) {
        const int64_t place = first * task->width + j * block_rows + (row - first);
        uint32_t *in_matrix = (uint32_t *)task->matrix + (row + j * task->rows) * words;
        uint32_t *in_message = (uint32_t *)task->messages + place * words;
        for (int64_t w = 0; w < words; ++w) {
            if (task->to_messages)
                in_message[w] = in_matrix[w];
            else
                in_matrix[w] = in_message[w];
        }
    }
}

#endif
