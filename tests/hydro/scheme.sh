#!/bin/bash
# Properties of the scheme and of its tiling, and what happens when the gas breaks down.
# shellcheck source=tests/hydro/common.sh
. "$(dirname "$0")/common.sh"

# The sizes put each wall at every distance from the edge of a tile that owns 7 columns.
any_tile_gives_the_same_bits_on_any_mesh() {
    local size tile
    for size in 1 2 3 6 7 8 9 10 11 12 14; do
        small_deck "x_cells=$size y_cells=$((15 - size)) end_step=6 max_timestep=0.1" \
            'state 3 density=2 energy=3 yvel=0.3 geometry=circle xmin=9 ymin=7 radius=3' >clover.in
        hydro --tile 64x64 --checkpoint whole.chk
        for tile in 16x1 16x2 17x5; do
            hydro --tile $tile --checkpoint tiled.chk
            cmp whole.chk tiled.chk
        done
    done
}

# Prints the mean density and pressure at the end of a shock tube so many cells wide.
tube() {
    problem_1 "test_problem=0 y_cells=$1 ymax=$1" \
        'state 3 density=1 energy=2.5 geometry=rectangle xmin=0 xmax=5 ymin=0 ymax=9' >clover.in
    hydro --totals totals.tsv
    tail -n 1 totals.tsv | cut -f 6,7
}

a_tube_one_cell_wide_is_like_a_wider_one() {
    tube 1 >narrow
    tube 4 >wide
    cmp narrow wide
}

gas_at_rest_stays_as_it_is() {
    deck 'state 1 density=0.3 energy=1.7' 'x_cells=13 y_cells=11 end_step=9' >clover.in
    hydro --totals totals.tsv
    [ "$(tail -n +2 totals.tsv | cut -f 4- | uniq | wc -l)" = 1 ]
}

the_true_limiter_and_cell_are_reported() {
    hydro "$cases/tiny_10x6.in"
    has clover.out '^ Step +1 .* control +rise '
    has clover.out '^ Step +2 .* control +maximum '
    has clover.out '^ Step +3 .* control +sound .* 5, +3 x +2\.25E\+00 y +1\.00E\+00$'
    hydro "$cases/collision.in"
    has clover.out '^ Step +1 .* control +div '
    hydro "$cases/moving_blocks.in"
    has clover.out ' control +xvel '
    has clover.out ' control +yvel '
}

there_is_always_one_step() {
    small_deck end_step=0 >clover.in
    hydro
    count_is clover.out '^ Step +\d' 1
}

test_problem_2_passes() {
    problem_1 'x_cells=960 y_cells=960 ymax=10 end_step=87 test_problem=2' >clover.in
    hydro --device openmp
    has clover.out '^ This test is considered PASSED$'
}

a_collapsing_step_names_its_step_and_cell() {
    small_deck 'state 3 density=1 energy=1e20 geometry=rectangle xmin=5 xmax=5.4 ymin=4 ymax=4.2' \
        >clover.in
    refused 'step 1, cell 13,9 .*small timestep.*sound'
    has clover.out 'small timestep'
    small_deck 'timestep_rise=0.1' >clover.in
    refused 'step 6, cell \d+,\d+ .*small timestep.*rise' --totals totals.tsv
    count_is clover.out '^ Step +\d' 5
    has totals.tsv '^0\t'
}

a_nan_names_its_step_and_cell() {
    deck 'state 1 density=1e-150 energy=1' \
        'state 2 density=1e40 energy=1 geometry=rectangle xmin=0 xmax=50 ymin=0 ymax=20' >clover.in
    refused 'step 1, cell 6,1 .*NaN'
}

# Cold gas that flies apart is emptied faster than the limits on the step allow for.
a_negative_value_names_its_step_and_cell() {
    deck 'state 1 density=1 energy=1e-3 xvel=-9 yvel=-9' \
        'state 2 density=1e-6 energy=1 xvel=9 yvel=9 geometry=circle xmin=60 ymin=60 radius=20' \
        'initial_timestep=1 end_time=1000' >clover.in
    refused 'step \d+, cell \d+,\d+ .*the (density|energy) is negative'
}

a_mesh_too_large_is_refused_with_its_bytes() {
    small_deck 'x_cells=9000000 y_cells=9000000' >clover.in
    refused '9000000 x 9000000 cells needs 5832\d{12} bytes'
    [ ! -e clover.out ]
}

run_tests \
    any_tile_gives_the_same_bits_on_any_mesh \
    a_tube_one_cell_wide_is_like_a_wider_one \
    gas_at_rest_stays_as_it_is \
    the_true_limiter_and_cell_are_reported \
    there_is_always_one_step \
    test_problem_2_passes \
    a_collapsing_step_names_its_step_and_cell \
    a_nan_names_its_step_and_cell \
    a_negative_value_names_its_step_and_cell \
    a_mesh_too_large_is_refused_with_its_bytes
