#!/bin/bash
# The command line, clover.out as benchmark harnesses read it, the totals and the pictures.
# shellcheck source=tests/hydro/common.sh
. "$(dirname "$0")/common.sh"

rambles_patterns_match() {
    local number='[\+\-]*[0-9]*\.*[0-9]+E*[\+\-]*[0-9]*'
    problem_1 >clover.in
    hydro
    count_is clover.out "^\s*Step\s+([0-9]+).*\s+timestep\s+($number) " 75
    count_is clover.out '^\s*Wall clock\s+([0-9]+\.[0-9]+)$' 75
    count_is clover.out "^\s*step:\s+([0-9]+)(\s+($number)){7}$" 9
    count_is clover.out "^\s*First step overhead\s+($number)$" 1
}

reframes_patterns_match() {
    problem_1 >clover.in
    hydro
    has clover.out '^\s+step:\s+75(\s+\S+){5}\s+1\.8228\d*E\+00\s+\S+$'
    grep -P '\s+Wall clock\s+(\S+)' clover.out | awk '$3 < last { exit 1 } { last = $3 }'
}

phoronixs_pattern_matches() {
    problem_1 profiler_on >clover.in
    hydro
    sed -n '/^ Clover is finishing$/,$p' clover.out >closing
    sed -n 2p closing | grep -qP '^ Wall clock    \d+\.\d+$'
    count_is closing 'Wall clock' 1
}

a_test_problem_decides_the_exit_status() {
    problem_1 >clover.in
    hydro
    has clover.out '^Test problem   1 is within +\S+% of the expected solution$'
    has clover.out '^ This test is considered PASSED$'
    has stdout '^ This test is considered PASSED$'
    problem_1 end_step=70 >clover.in
    refused 'test problem 1 has failed'
    has clover.out 'NOT PASSED'
    has stdout 'NOT PASSED'
    problem_1 test_problem=6 >clover.in
    refused 'test_problem 6 is not one of'
    has clover.out 'NOT PASSED'
}

profiler_on_adds_a_table() {
    small_deck >clover.in
    hydro
    lacks clover.out 'Profiler Output'
    small_deck profiler_on >clover.in
    hydro
    has clover.out '^Profiler Output'
    count_is clover.out '^(Timestep|Summary|Visit|Total|The Rest) +: +\d+\.\d+ +\d+\.\d+$' 5
}

steps_of() { tail -n +2 "$1" | cut -f 1 | paste -s -d ' '; }

totals_have_the_first_each_summary_and_the_last_step_once() {
    small_deck >clover.in
    hydro --totals totals.tsv
    [ "$(steps_of totals.tsv)" = '0 10 20 25' ]
    small_deck end_step=20 >clover.in
    hydro --totals totals.tsv
    [ "$(steps_of totals.tsv)" = '0 10 20' ]
    small_deck summary_frequency=0 >clover.in
    hydro --totals totals.tsv
    [ "$(steps_of totals.tsv)" = '0 25' ]
}

options_go_in_any_order_and_paths_are_plain_text() {
    small_deck >"my 'deck' %s.in"
    hydro --totals 'a b.tsv' "my 'deck' %s.in" --device=serial --out 'the report'
    has 'a b.tsv' '^25\t'
    has 'the report' 'Clover is finishing'
    [ ! -e clover.out ]
    ln -s stdout standard-output # as /dev/stdout is, where a container has it
    hydro "my 'deck' %s.in" --totals standard-output
    grep -aP '\t' stdout | cmp - 'a b.tsv'
    has stdout 'Reached step 25'
}

wrong_options_are_refused() {
    small_deck >clover.in
    refused 'unrecognized option' --nonsense
    refused 'two decks' clover.in clover.in
    refused 'cdua' --device cdua
    refused 'one of density' --png colour
    refused '1 or more' --checkpoint-every 0
    refused 'such as 128x64' --tile 4x4
    refused 'same file' --totals ./clover.in
    refused 'same file' --totals a --checkpoint ./a
    refused 'cannot write missing/a' --totals missing/a
    [ ! -e clover.out ]
}

pictures_are_png_files_of_their_steps() {
    small_deck >clover.in
    hydro --png density --png speed --png-every 20
    [ "$(echo clover.speed.*)" = "$(echo clover.speed.000{00,20,25}.png)" ]
    [ "$(head -c 4 clover.density.00025.png | tail -c 3)" = PNG ]
    if cmp -s clover.density.00025.png clover.speed.00025.png; then false; fi
}

only_a_terminal_shows_the_progress_bar() {
    small_deck >clover.in
    hydro
    [ ! -s stderr ]
    PROGRAM=$program script -qec '"$PROGRAM"' screen >/dev/null </dev/null
    has screen '\[#+\.*\] +\d+% +step \d+ .* \d+:\d\d:\d\d left'
}

a_full_disk_is_an_error() {
    small_deck >clover.in
    refused 'cannot write /dev/full: No space' --out /dev/full
    refused 'cannot write /dev/full: No space' --totals /dev/full
}

links_and_permissions_outlast_a_new_file() {
    small_deck >clover.in
    mkdir scratch links
    ln -s ../scratch/run.chk links/first
    ln -s links/first run.chk
    refused 'same file' --checkpoint run.chk --totals scratch/run.chk
    hydro --checkpoint run.chk
    chmod 600 scratch/run.chk
    hydro --checkpoint run.chk
    [ "$(stat -c %F run.chk links/first | uniq)" = 'symbolic link' ]
    [ "$(stat -c %a scratch/run.chk)" = 600 ]
    ln -s loop loop
    refused 'cannot write loop: Too many levels' --totals loop
    chmod 400 scratch/run.chk
    [ -w run.chk ] || refused 'cannot write run.chk: Permission denied' --checkpoint run.chk
}

a_named_pipe_gets_the_totals() {
    small_deck >clover.in
    mkfifo pipe
    timeout 60 cat pipe >piped.tsv &
    timeout -s KILL 60 "$program" --totals pipe >stdout 2>stderr
    wait $!
    [ "$(steps_of piped.tsv)" = '0 10 20 25' ]
}

a_folder_that_takes_no_picture_is_refused_before_the_run() {
    local folder=$PWD
    small_deck >clover.in
    if (cd /proc && "$program" "$folder/clover.in" --out "$folder/clover.out" --png speed) 2>stderr; then false; fi
    has stderr 'cannot write clover.*png'
    [ ! -e clover.out ]
}

run_tests \
    rambles_patterns_match \
    reframes_patterns_match \
    phoronixs_pattern_matches \
    a_test_problem_decides_the_exit_status \
    profiler_on_adds_a_table \
    totals_have_the_first_each_summary_and_the_last_step_once \
    options_go_in_any_order_and_paths_are_plain_text \
    wrong_options_are_refused \
    pictures_are_png_files_of_their_steps \
    only_a_terminal_shows_the_progress_bar \
    a_full_disk_is_an_error \
    links_and_permissions_outlast_a_new_file \
    a_named_pipe_gets_the_totals \
    a_folder_that_takes_no_picture_is_refused_before_the_run
