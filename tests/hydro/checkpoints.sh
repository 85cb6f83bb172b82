#!/bin/bash
# Checkpoints are written whole, give back the run's bits, and are refused when damaged.
# shellcheck source=tests/hydro/common.sh
. "$(dirname "$0")/common.sh"

word_at() { od -An -td8 -j $((8 * $2)) -N 8 "$1" | tr -d ' '; }

an_interval_keeps_the_latest_multiple() {
    small_deck >clover.in
    hydro --checkpoint-every 7 --totals unbroken.tsv
    [ "$(word_at clover.chk 8)" = 21 ]
    hydro --restart clover.chk --totals restarted.tsv
    cmp unbroken.tsv restarted.tsv
    count_is clover.out '^ Step +21 ' 1
    count_is clover.out '^ Step +22 ' 2
}

run_until_sigterm() {
    local status=0
    small_deck 'end_step=9999999 end_time=1e9 summary_frequency=100' >clover.in
    rm -f clover.out
    "$program" >stdout 2>stderr &
    until has clover.out '^ Step +3 ' 2>/dev/null; do kill -0 $! && sleep 0.01; done
    kill -TERM $!
    wait $! || status=$?
    [ $status = 143 ]
}

sigterm_saves_the_run() {
    local step
    run_until_sigterm
    has stderr '--restart clover.chk'
    step=$(word_at clover.chk 8)
    small_deck "end_step=$((step + 5)) end_time=1e9 summary_frequency=100" >clover.in
    hydro --restart clover.chk --checkpoint restarted.chk
    hydro --checkpoint unbroken.chk
    cmp restarted.chk unbroken.chk
}

a_rerun_keeps_every_earlier_checkpoint() {
    small_deck >clover.in
    hydro --checkpoint-every 5
    cp clover.chk first
    small_deck end_step=12 >clover.in
    hydro --checkpoint-every 2
    has stderr 'kept as clover.chk.1$'
    cp clover.chk second
    run_until_sigterm
    [ "$(echo clover.chk*)" = 'clover.chk clover.chk.1 clover.chk.2' ]
    cmp first clover.chk.1
    cmp second clover.chk.2
    [ "$(word_at first 8) $(word_at second 8)" = '25 12' ]
}

a_restart_replaces_only_the_checkpoint_that_it_read() {
    small_deck end_step=4 >clover.in
    hydro --checkpoint early.chk
    small_deck >clover.in
    hydro --checkpoint-every 5
    cp clover.chk late
    small_deck end_step=8 >clover.in
    hydro --restart early.chk --checkpoint-every 2
    cmp late clover.chk.1
    hydro --restart early.chk --checkpoint ./early.chk
    [ "$(echo ./*.chk*)" = './clover.chk ./clover.chk.1 ./early.chk' ]
    [ "$(word_at early.chk 8)" = 8 ]
    cmp early.chk clover.chk
}

a_checkpoint_is_kept_from_other_outputs_and_through_links() {
    mkdir scratch
    ln -s scratch/run.chk link.chk
    small_deck >clover.in
    hydro --checkpoint link.chk
    cp link.chk first
    hydro --checkpoint link.chk
    [ ! -e scratch/run.chk.1 ] # the same bytes need no second copy
    refused '--totals would overwrite the checkpoint' --totals link.chk
    refused '--out would overwrite the checkpoint' --out scratch/run.chk
    small_deck x_cells=9 >clover.in
    hydro --checkpoint link.chk
    cmp first scratch/run.chk.1
    [ -L link.chk ]
    [ "$(word_at link.chk 2)" = 9 ]
}

the_visit_index_spans_a_restart() {
    small_deck visit_frequency=10 end_step=12 >clover.in
    hydro --checkpoint run.chk
    small_deck visit_frequency=10 >clover.in
    hydro --restart run.chk
    printf '%s\n' '!NBLOCKS     1' clover.00000.00001.000{00,10,20,25}.vtk | cmp - clover.visit
}

a_finished_run_takes_no_more_steps() {
    problem_1 >clover.in
    hydro --checkpoint end.chk --totals first.tsv
    hydro --restart end.chk --totals again.tsv --out again.out
    cmp first.tsv again.tsv
    lacks again.out '^ Step'
    has again.out 'considered PASSED'
}

a_version_1_file_is_still_read() {
    hydro "$cases/tiny_10x6.in" --restart "$here/tiny_10x6.step2.v1.chk" --totals restarted.tsv
    count_is clover.out '^ Step +\d' 1
    hydro "$cases/tiny_10x6.in" --totals unbroken.tsv
    cmp restarted.tsv unbroken.tsv
}

damage_anywhere_is_refused_and_nothing_is_lost() {
    local bytes at
    small_deck >clover.in
    hydro --checkpoint good.chk --totals totals.tsv
    cat clover.out totals.tsv >before
    bytes=$(wc -c <good.chk)
    for at in $(seq 3 8 110) $((bytes / 2)) $((bytes - 20)) $((bytes - 1)); do
        {
            head -c "$at" good.chk
            tail -c +$((at + 1)) good.chk | head -c 1 | tr '\0-\377' '\1-\377\0'
            tail -c +$((at + 2)) good.chk
        } >bad.chk
        refused '^bad.chk: error: .*damaged' --restart bad.chk --totals totals.tsv
        head -c "$at" good.chk >bad.chk
        refused '^bad.chk: error: .*ends too soon' --restart bad.chk
    done
    cat good.chk good.chk >bad.chk
    refused 'past its end' --restart bad.chk
    cat clover.out totals.tsv | cmp - before
}

another_file_is_refused() {
    small_deck >clover.in
    hydro --checkpoint run.chk
    small_deck x_cells=25 >wider.in
    refused '24 x 17 cells.*wider.in has 25 x 17' wider.in --restart run.chk
    refused 'not a checkpoint' --restart wider.in
    refused 'give a checkpoint with --restart' run.chk
    refused 'No such file' --restart missing.chk
}

a_full_disk_leaves_earlier_files_whole() {
    small_deck 'end_step=2 visit_frequency=1' >clover.in
    hydro --checkpoint run.chk
    cat run.chk ./*.vtk clover.visit >before
    (ulimit -f 8 && refused 'cannot write clover.*vtk')
    small_deck end_step=3 >clover.in
    (ulimit -f 8 && refused 'cannot write run.chk' --checkpoint run.chk)
    cat run.chk ./*.vtk clover.visit | cmp - before
    [ -z "$(find . -name '*.partial')" ]
}

run_tests \
    an_interval_keeps_the_latest_multiple \
    sigterm_saves_the_run \
    a_rerun_keeps_every_earlier_checkpoint \
    a_restart_replaces_only_the_checkpoint_that_it_read \
    a_checkpoint_is_kept_from_other_outputs_and_through_links \
    the_visit_index_spans_a_restart \
    a_finished_run_takes_no_more_steps \
    a_version_1_file_is_still_read \
    damage_anywhere_is_refused_and_nothing_is_lost \
    another_file_is_refused \
    a_full_disk_leaves_earlier_files_whole
