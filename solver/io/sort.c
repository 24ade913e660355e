/* Sorting one row by its keys, in linear time. Equal keys keep their order. */
#include "solver/io/reader.h"

enum { SHORT_ROW = 40, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static inline void copy_item(tvm_items to, int64_t place, tvm_items from, int64_t k)
{
    to.keys[place] = from.keys[k];
    to.parts[to.width * place] = from.parts[to.width * k];
    if (to.width == 2)
        to.parts[2 * place + 1] = from.parts[2 * k + 1];
}

static void sort_by_insertion(tvm_items row, int64_t length)
{
    int64_t key = 0;
    double parts[2];
    const tvm_items held = {&key, parts, row.width};
    for (int64_t k = 1; k < length; ++k) {
        copy_item(held, 0, row, k);
        int64_t place = k;
        for (; place > 0 && row.keys[place - 1] > key; --place)
            copy_item(row, place, row, place - 1);
        copy_item(row, place, held, 0);
    }
}

static void copy_sorted_by_digit(tvm_items to, tvm_items from, int64_t length, int shift)
{
    int64_t starts[DIGITS + 1] = {0};
    for (int64_t k = 0; k < length; ++k)
        ++starts[(from.keys[k] >> shift & (DIGITS - 1)) + 1];
    for (int digit = 0; digit < DIGITS; ++digit)
        starts[digit + 1] += starts[digit];
    for (int64_t k = 0; k < length; ++k)
        copy_item(to, starts[from.keys[k] >> shift & (DIGITS - 1)]++, from, k);
}

static void sort_by_radix(tvm_items row, int64_t length, void *scratch)
{
    int64_t differing_bits = 0;
    for (int64_t k = 1; k < length; ++k)
        differing_bits |= row.keys[k] ^ row.keys[0];
    tvm_items from = row, to = {scratch, (double *)scratch + length, row.width};
    for (int shift = 0; differing_bits != 0; shift += DIGIT_BITS, differing_bits >>= DIGIT_BITS) {
        copy_sorted_by_digit(to, from, length, shift);
        const tvm_items sorted = to;
        to = from;
        from = sorted;
    }
    for (int64_t k = 0; k < length && from.keys != row.keys; ++k)
        copy_item(row, k, from, k);
}

void tvm_sort(tvm_items row, int64_t length, void *scratch)
{
    int64_t ordered = 1;
    while (ordered < length && row.keys[ordered - 1] <= row.keys[ordered])
        ++ordered;
    if (ordered >= length)
        return;
    if (length <= SHORT_ROW)
        sort_by_insertion(row, length);
    else
        sort_by_radix(row, length, scratch);
}
