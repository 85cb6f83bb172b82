#!/bin/bash
# weft-hydro on several ranks gives the bits of one, and fails with one voice. $MPIEXEC starts them.
# shellcheck source=tests/hydro/common.sh
. "$(dirname "$0")/common.sh"

# On a disk, a third of the time would go in waiting for rank 0's fsync.
[ ! -w /dev/shm ] || export TMPDIR=/dev/shm

launch() { timeout -k 5 90 "${MPIEXEC:-mpiexec}" "$@" >stdout 2>stderr </dev/null; }
on_ranks() { launch -n "$1" "$program" "${@:2}"; }

# The command must fail, not hang, and give one error, which matches the pattern.
ends_all() {
    local pattern=$1 status=0
    shift
    "$@" || status=$?
    [ "$status" = 1 ]
    count_is stderr ': error: ' 1
    has stderr ": error: .*$pattern"
}

# Prints a deck of $1 x $2 square cells, with a wind, and a blast in cell $3,$4 counted from 0.
blast_deck() {
    deck 'state 1 density=0.2 energy=1.0 xvel=0.3 yvel=-0.2' \
        "state 2 density=0.7 energy=2.0 yvel=0.4 geometry=circle xmin=0 ymin=0 radius=$((($1 + $2) / 3))" \
        "state 3 density=1.0 energy=30 geometry=rectangle xmin=$3 xmax=$(($3 + 1)) ymin=$4 ymax=$(($4 + 1))" \
        "x_cells=$1 y_cells=$2 xmax=$1 ymax=$2" 'end_time=1e3 end_step=30 visit_frequency=20' "${@:5}"
}

# Runs clover.in in a new folder, and leaves there only what must not depend on the ranks.
results() {
    mkdir "$1"
    (
        cd "$1"
        "${@:2}" ../clover.in --totals totals.tsv --checkpoint run.chk --png speed --png pressure
        grep -E '^ (Step +[0-9]|step:)' clover.out >steps
        mv clover.out stdout stderr ..
    )
}

same_as_one_on() {
    local count
    rm -rf one
    results one hydro
    for count in "$@"; do
        results many on_ranks "$count"
        count_is clover.out "^   Task Count +$count\$" 1
        count_is stdout '^weft-hydro: ' 1
        diff -r one many
        rm -r many
    done
}

# Two ranks meet at column 49.
a_limiting_cell_on_a_seam_gives_the_bits_of_one_rank() {
    blast_deck 97 61 49 30 >clover.in
    same_as_one_on 1 2 3 5 7
    has one/steps '^ Step +1 .* 50, +31 '
}

a_limiting_cell_in_a_corner_gives_the_bits_of_one_rank() {
    blast_deck 97 61 96 60 >clover.in
    same_as_one_on 6
    has one/steps '^ Step +1 .* 97, +61 '
}

patches_thinner_than_a_halo_give_the_bits_of_one_rank() {
    blast_deck 9 2 3 1 >clover.in
    same_as_one_on 7
    blast_deck 1 11 0 4 >clover.in
    same_as_one_on 5
    blast_deck 3 3 1 1 >clover.in
    same_as_one_on 4
}

# The mesh is wide enough that each patch is written in more than one block.
a_checkpoint_restarts_on_another_number_of_ranks() {
    blast_deck 2000 150 1000 75 visit_frequency=0 end_step=3 >clover.in
    on_ranks 3 --checkpoint run.chk
    blast_deck 2000 150 1000 75 visit_frequency=0 end_step=6 >clover.in
    on_ranks 2 --restart run.chk --checkpoint run.chk --totals restarted.tsv
    hydro --checkpoint unbroken.chk --totals unbroken.tsv
    cmp run.chk unbroken.chk
    cmp restarted.tsv unbroken.tsv
}

sigterm_to_one_rank_saves_the_run() {
    local step
    small_deck 'end_step=9999999 end_time=1e9' >clover.in
    # shellcheck disable=SC2016
    launch -n 1 "$program" : -n 1 sh -c 'echo $$ >pid; exec "$0"' "$program" || echo $? >status &
    until has clover.out '^ Step +3 ' 2>/dev/null; do kill -0 $! && sleep 0.05; done
    kill -TERM "$(cat pid)"
    wait $!
    has status ^143$
    count_is stderr '--restart clover.chk' 1
    step=$(grep -oP 'after step \K[0-9]+' stderr)
    small_deck "end_step=$((step + 5)) end_time=1e9" >clover.in
    hydro --restart clover.chk --checkpoint restarted.chk
    hydro --checkpoint unbroken.chk
    cmp restarted.chk unbroken.chk
}

what_all_ranks_find_wrong_is_said_once() {
    small_deck x_cells=2 y_cells=2 end_step=00000025 >clover.in
    ends_all '3 ranks are too many for a mesh of 2 x 2' on_ranks 3
    count_is stderr 'warning: .*first 7 characters' 1
    small_deck x_cells=-1 >clover.in
    ends_all 'x_cells must be' on_ranks 2
    [ ! -e clover.out ]
    small_deck 'state 3 density=1 energy=1e20 geometry=rectangle xmin=9 xmax=10 ymin=7 ymax=8' >clover.in
    hydro || mv stderr alone
    ends_all 'step [01], cell ' on_ranks 2
    grep -qFf alone stderr
}

a_failure_on_one_rank_ends_all() {
    small_deck >clover.in
    ends_all 'cannot write absent/totals' on_ranks 2 --totals absent/totals
    ends_all 'rank [12]: --tile' launch -n 1 "$program" : -n 2 "$program" --tile 0
    ends_all 'rank 1: the options .* differ' launch -n 1 "$program" --png speed : -n 1 "$program"
}

a_batch_script_is_not_a_launcher() {
    small_deck >clover.in
    SLURM_PROCID=0 SLURM_NTASKS=4 OMPI_MCA_pml=absent hydro
    has clover.out '^   Task Count      1$'
}

# Open MPI's ranks need only PMIx to meet, and a launcher such as prterun sets nothing else.
ranks_with_no_count_meet_inside_a_step_of_one_task() {
    local uncounted=(env -u OMPI_COMM_WORLD_RANK -u OMPI_COMM_WORLD_SIZE)
    small_deck >clover.in
    SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 launch -n 2 "${uncounted[@]}" "$program"
    has clover.out '^   Task Count      2$'
    count_is stdout '^weft-hydro: ' 1
}

a_step_of_one_task_is_alone_unless_it_runs_a_launcher() {
    local variable
    small_deck >clover.in
    : >libweft_mpi.so.1
    export SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1
    PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.0 OMPI_MCA_pml=absent hydro
    PMI_RANK=0 PMI_SIZE=1 OMPI_MCA_pml=absent hydro
    export LD_LIBRARY_PATH=$PWD
    for variable in PMIX_RANK PALS_RANKID PMI_ID; do
        (export "$variable=1" && refused 'one of several ranks')
    done
    PMI_RANK=0 PMI_SIZE=1 PMIX_RANK=1 refused 'one of several ranks'
}

mpi_is_needed_only_under_a_launcher() {
    small_deck >clover.in
    : >libweft_mpi.so.1
    LD_LIBRARY_PATH=$PWD hydro
    ends_all 'its MPI cannot be loaded .*libweft_mpi' launch -n 2 env LD_LIBRARY_PATH="$PWD" "$program"
}

run_tests \
    a_limiting_cell_on_a_seam_gives_the_bits_of_one_rank \
    a_limiting_cell_in_a_corner_gives_the_bits_of_one_rank \
    patches_thinner_than_a_halo_give_the_bits_of_one_rank \
    a_checkpoint_restarts_on_another_number_of_ranks \
    sigterm_to_one_rank_saves_the_run \
    what_all_ranks_find_wrong_is_said_once \
    a_failure_on_one_rank_ends_all \
    a_batch_script_is_not_a_launcher \
    ranks_with_no_count_meet_inside_a_step_of_one_task \
    a_step_of_one_task_is_alone_unless_it_runs_a_launcher \
    mpi_is_needed_only_under_a_launcher
