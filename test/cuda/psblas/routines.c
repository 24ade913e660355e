/* Every typed routine of libtallvec_psblas, on every type and back end. */
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "test/cuda/psblas/reference.h"

static const int lengths[] = {0, 1, 33, 2051};
enum { LENGTHS = COUNT_OF(lengths) };

#define TV_TEMPLATE "test/cuda/psblas/storage_template.h"
#define TV_WITH_INT
#include <tallvec/psblas_each_type.h>

#define TV_TEMPLATE "test/cuda/psblas/index_template.h"
#define TV_WITH_INT
#include <tallvec/psblas_each_type.h>

#define TV_TEMPLATE "test/cuda/psblas/arithmetic_template.h"
#include <tallvec/psblas_each_type.h>

#define TV_TEMPLATE "test/cuda/psblas/kernels_template.h"
#include <tallvec/psblas_each_type.h>

#define TV_TEMPLATE "test/cuda/psblas/refusals_template.h"
#include <tallvec/psblas_each_type.h>

int main(void)
{
    static const test_case cases[] = {
        ALL_CASES(vectors_have_psblas_s_pitch),
        ALL_CASES(buffers_hold_what_is_written),
        ALL_CASES(plain_copies_use_the_device_s_pitch),
        ALL_CASES(r2_copies_obey_ld),
        ALL_CASES(check_prints_the_size_and_address),
        ALL_CASES(setscal_fills_a_range_of_every_column),
        ALL_CASES(gather_obeys_offsets_and_column),
        ALL_CASES(scatter_obeys_offsets_and_column),
        ALL_CASES(repeated_indices_sum_or_one_wins_whole),
        ALL_CASES(geins_goes_column_to_column),
        ALL_CASES(without_psblas_a_dupl_of_1_adds),
        ALL_CASES(an_index_past_the_end_is_skipped_and_reported),
        ALL_CASES(a_halo_goes_through_registered_memory),
        FLOATING_CASES(reductions_match_the_reference),
        FLOATING_CASES(updates_match_the_reference),
        FLOATING_CASES(one_vector_may_be_several_operands),
        FLOATING_CASES(a_zero_coefficient_does_not_read),
        FLOATING_CASES(norms_neither_overflow_nor_lose_elements),
        FLOATING_CASES(size_zero_is_valid),
        FLOATING_CASES(bare_reductions_match_the_reference),
        FLOATING_CASES(bare_updates_write_to_any_output),
        FLOATING_CASES(bare_fused_updates_run_on_a_further_handle),
        FLOATING_CASES(bad_handles_are_refused),
        FLOATING_CASES(bad_lengths_and_columns_are_refused),
        FLOATING_CASES(bad_index_arguments_are_refused),
    };
    return RUN_SUITE(cases);
}
