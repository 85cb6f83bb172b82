#!/bin/bash
# Every deck that CloverLeaf reads is read alike, and a wrong one gets its file, line and cause.
# shellcheck source=tests/hydro/common.sh
. "$(dirname "$0")/common.sh"

# The deck on standard input gives the totals of the small deck.
reads_as_small_deck() {
    cat >clover.in
    small_deck >plain.in
    hydro plain.in --totals plain.tsv
    hydro --totals totals.tsv
    cmp plain.tsv totals.tsv
}

# The small deck with this line 8 is refused there, for a cause that matches the pattern.
line_is_refused() {
    small_deck "$1" >clover.in
    refused "^clover.in:8: error: .*$2"
}

# The same, for a line that changes nothing but gets a warning.
line_is_ignored() {
    small_deck "$1" | reads_as_small_deck
    has stderr "^clover.in:8: warning: .*$2"
}

files_as_editors_save_them_are_read() {
    small_deck | sed 's/$/\r/' | reads_as_small_deck
    small_deck | tr '\n' '\r' | reads_as_small_deck
    { printf '\xef\xbb\xbf' && small_deck; } | reads_as_small_deck
    small_deck | sed 's/ /\xc2\xa0/g' | reads_as_small_deck
    small_deck | sed 's/ /\xa0/g' | reads_as_small_deck
    small_deck | tr ' a-z' '\tA-Z' | reads_as_small_deck
    small_deck | head -c -1 | reads_as_small_deck
    [ ! -s stderr ]
}

cloverleafs_lexical_rules_hold() {
    reads_as_small_deck <<'DECK'
A title, with x_cells=3
*old
 *clover
 *endclover
*endold
 *CLOVER x_cells=5
 state 2 geometry rectangle xmin,,0 xmax = 5. \ dropped
     ymin=0 ymax=+2 density=1.0D+0 energy=25.0-1 xvel=-.25 ! state 3
 x_cells=99 x_cells=24 ; x_cells=98
 *notes
  y_cells=4
 *endnotes
 y_cells

   17 xmax=1e1 ymax=0.8q1 initial_timestep=4.e-2
 state 1 energy=1 density=2d-1 geometry=circle
 use_fortran_kernels use_cuda_kernels tiles_per_chunk=4 opencl_vendor Intel end_step=+25
*endclover
*clover
 end_step=1
DECK
    [ ! -s stderr ]
    small_deck | head -n -1 | reads_as_small_deck
}

what_is_harmless_gets_a_warning() {
    line_is_ignored "$(printf '%100s end_step=25' '')" 'column 100'
    line_is_ignored 'end_step=00000025' 'first 7 characters'
    line_is_ignored $'end_step=25 \xc2\xa7' 'counts as a blank'
    line_is_ignored 'state 3 density=1 geometry=point xmin=5 ymin=0' 'state 3 covers no cell'
}

a_mistyped_or_misplaced_keyword_is_refused() {
    local state='state 3 density=1 geometry=point xmin=5 ymin=0'
    line_is_refused 'end_stpe=3' '"end_stpe".*nearest keyword is end_step'
    line_is_refused 'x cells=3' 'unknown word "x"'
    line_is_refused 'yvell=3' 'nearest keyword is yvel'
    line_is_refused "$state enegry=1" 'nearest keyword is energy'
    line_is_refused 'state 3 density=1 geometry=cirle' 'nearest keyword is circle'
    line_is_refused 'density=3' "density belongs on a state's line"
    line_is_refused "$state end_step=1" "end_step does not belong on a state's line"
    line_is_refused 'end_step=25 7' 'the number 7 .* end_step'
    line_is_refused 'tiles_per_chunk profiler_on' 'tiles_per_chunk needs a whole number'
    line_is_refused 'opencl_type profiler_on' 'opencl_type needs a word'
    small_deck | sed 's/endclover/edclover/' >clover.in
    refused '^clover.in:8: error: .*edclover.*endclover'
    [ ! -e clover.out ]
}

a_3d_deck_is_refused() {
    line_is_refused 'z_cells=1' 'z_cells belongs to a 3D deck'
    line_is_refused 'zmax=10' '3D deck.*nearest keyword is xmax'
    line_is_refused 'state 3 density=1 zvel=0' 'zvel belongs to a 3D deck'
    line_is_refused 'state 3 density=1 geometry=sphere' 'sphere belongs to a 3D deck'
}

a_hash_may_hide_only_what_cloverleaf_skips() {
    line_is_refused '# max_timestep=0.01' 'max_timestep follows #'
    line_is_refused 'end_step=25 #was x_cells=3' 'x_cells follows #'
    line_is_refused '# the final STATE' 'state follows #'
    line_is_refused 'state 3 density=1 geometry=point xmin=5 ymin=0 # xvel=1' 'xvel follows #'
    small_deck '# A density ratio of 5, in 2 gases' '#end_step=2' "#$(printf '%100s' far)" |
        sed '2s/$/ # the background/; 4s/$/ # coarse ! end_step=2/' | reads_as_small_deck
    [ ! -s stderr ]
}

the_keywords_of_other_ports_are_accepted() {
    small_deck 'use_c_kernels use_oa_kernels use_opencl_kernels use_vector_loops opencl_usefirst' \
        'tiles_per_problem=8 tiles_per_task=60 cuda_device=1 opencl_device=0' \
        'opencl_vendor=any opencl_type=GPU' 'ratio 0.5 0.25 0.25' 'profiler_on=0' |
        sed '2s/$/ background/' | reads_as_small_deck
    [ ! -s stderr ]
    lacks clover.out Profiler
    small_deck 'profiler_on=1' | reads_as_small_deck
    has clover.out Profiler
}

a_value_outside_the_solvers_range_is_refused() {
    local state='state 3 geometry=circle xmin=1 ymin=1 radius=1 density=1'
    line_is_refused "$state density=1e-151" "density=1e-151 is outside the solver's range"
    line_is_refused "$state density=1e151" 'density=1e\+151 is outside'
    line_is_refused "$state energy=1e-200" 'energy=1e-200 is outside'
    line_is_refused "$state yvel=-1e200" 'yvel=-1e\+200 is outside'
    line_is_refused "$state density=1e60 energy=1" 'state 3 .*range of gradients'
    line_is_refused "$state density=1e40 xvel=1e4" 'state 3 .*range of gradients'
    line_is_refused "$state radius=-1" 'radius must be 0 or more'
    line_is_refused "$state geometry=rectangle xmax=2 ymax=0" 'ymax, 0, is less than ymin'
    line_is_refused 'xmax=1e-20' "xmax=1e-20 .*outside the solver's range"
    line_is_refused 'ymin=-1e308 ymax=1e308' "outside the solver's range"
    line_is_refused 'xmin=1e17 xmax=1.00000000000001e17' 'too small for a double'
    line_is_refused 'max_timestep=1e-8' 'shortest step'
    line_is_refused 'initial_timestep=1e-8' 'shortest step'
}

# Where the viscosity's absolute thresholds do not count, the flow is the same at any density.
the_ends_of_the_range_give_one_flow() {
    local scale
    for scale in 0 40 -80 -149; do
        small_deck | sed -E "s/density=[0-9.]+/&e$scale/" >clover.in
        hydro --totals totals.tsv
        tail -n 1 totals.tsv | awk '{ printf "%.7g\n", $9 / $5 }' >"energy$scale"
    done
    cmp energy0 energy40
    cmp energy-80 energy-149
}

a_wrong_number_is_refused() {
    local number
    for number in 10.0 1e1 ten 99999999999999999999; do
        line_is_refused "x_cells=$number" 'x_cells needs a whole number'
    done
    for number in 1.0e 1.0_8 1.0f nan inf 0x10 1-3 . 1e999; do
        line_is_refused "end_time=$number" 'end_time needs a finite number'
    done
    line_is_refused 'end_time=2,5' 'decimal point'
    line_is_refused 'x_cells=1 000' 'separators'
    line_is_refused $'xmin=\xe2\x88\x921.0' 'not ASCII'
}

a_senseless_value_is_refused() {
    line_is_refused 'y_cells=0' 'y_cells must be from 1'
    line_is_refused 'xmax=-1' 'greater than xmin'
    line_is_refused 'max_timestep=0' 'above 0'
    line_is_refused 'state 3 energy=1 geometry=point xmin=1 ymin=1' 'density above 0'
    line_is_refused 'state 3 density=1 energy=-1 geometry=point xmin=1 ymin=1' 'energy of 0 or more'
}

incomplete_states_are_refused() {
    line_is_refused 'state 3 density=1' 'no geometry'
    line_is_refused 'state 3 density=1 geometry=circle xmin=1 ymin=1' 'no radius'
    line_is_refused 'state 1 density=1' 'already defined on line 2'
    line_is_refused 'state 0 density=1' 'numbered from 1'
    line_is_refused 'state 4 density=1 geometry=point xmin=1 ymin=1' 'no state 3'
    deck 'x_cells=4' >clover.in
    refused '^clover.in:1: error: .*no state'
}

what_is_no_deck_is_refused_and_nothing_is_lost() {
    echo earlier >clover.out
    refused 'clover.in: No such file'
    refused 'Is a directory' .
    refused 'at most \d+ bytes' /dev/zero
    small_deck | tail -n +2 | head -n -1 >clover.in
    refused 'no line begins \*clover'
    small_deck | iconv -t UTF-16 >clover.in
    refused 'UTF-16'
    line_is_refused '*endother' 'no \*other'
    has clover.out '^earlier$'
}

run_tests \
    files_as_editors_save_them_are_read \
    cloverleafs_lexical_rules_hold \
    what_is_harmless_gets_a_warning \
    a_mistyped_or_misplaced_keyword_is_refused \
    a_3d_deck_is_refused \
    a_hash_may_hide_only_what_cloverleaf_skips \
    the_keywords_of_other_ports_are_accepted \
    a_value_outside_the_solvers_range_is_refused \
    the_ends_of_the_range_give_one_flow \
    a_wrong_number_is_refused \
    a_senseless_value_is_refused \
    incomplete_states_are_refused \
    what_is_no_deck_is_refused_and_nothing_is_lost
