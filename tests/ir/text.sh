# The IR's text: that it reads back as it was printed, and that damage to it is named.
. "$(dirname "$0")/../driver/harness.sh"
sample=$weft_source/tests/ir/every_node.wir

test_every_node_reads_back() {
    weftcc --emit=ir "$sample" | diff - "$sample"
}

test_each_stage_of_the_suites_kernels_reads_back() {
    local file stages
    for file in "$weft_source"/tests/{conformance/*.c,language/{expressions,objects}.c}; do
        weftcc -w -D_GNU_SOURCE -I "$weft_source/tests/harness" --emit=ir "$file" -o k.wir
        weftcc --emit=ir k.wir | cmp - k.wir
        for stages in common common,{footprint,cpu,check,target,gpu,gpu\,{cuda,opencl}}; do
            weftcc -w --emit=ir --passes="$stages" k.wir -o lowered.wir
            weftcc --emit=ir lowered.wir | cmp - lowered.wir
        done
    done
}

test_ir_gives_the_code_that_its_source_does() {
    local source=$weft_source/examples/timestep/timestep.c target
    weftcc --emit=ir "$source" -o k.wir
    for target in cpu cuda opencl omp-target; do
        diff <(weftcc --emit=$target k.wir) <(weftcc --emit=$target "$source")
    done
}

test_a_file_as_an_editor_saves_it_reads_the_same() {
    sed '1s/^/\xef\xbb\xbf/; s/^ */\t/; s/$/ ; note\r/' "$sample" | sed '1s/^\t//' | head -c -2 > k.wir
    weftcc --emit=ir k.wir | diff - "$sample"
}

# damaged SED_COMMAND PATTERN
damaged() {
    sed "$1" "$sample" > k.wir
    refused "k.wir: .*$2" weftcc --emit=ir k.wir
}

test_damaged_and_foreign_text_is_named() {
    damaged '1,$d' "not Weft's IR"
    damaged '1s/.*/; ModuleID\ndefine i32 @main() {/' "not Weft's IR"
    damaged '1s/2/1/' 'version 1.*rebuild'
    damaged '$d' 'but the text ends'
    damaged 's/barrier/fence/' 'line 39, column 5: expected a statement'
    damaged 's/zeroed/zerod/' 'expected a property'
    damaged 's/@half(deref/@whole(deref/' '@whole is not defined'
    damaged 's/case 1:i32/case 256:u8/' 'no constant of its type'
    damaged 's/8 "odd name"/12 "odd name"/' 'does not fit'
    damaged '/accumulator #1/d' 'no kernel defines'
}

test_the_verifier_names_what_is_broken() {
    damaged 's/0\.5:f64/0.5:f32/' 'in @half, at `return` of other.h:2: multiply has operands of different'
    damaged 's/^    barrier/    set %x = 0:i32/' 'x is not in scope'
    damaged 's/^    barrier/    continue/' 'not inside a statement that takes it'
    damaged '/label 1/d' 'a goto has no label'
    damaged 's/ \[pure\]//' 'half has effects'
    damaged 's/set %l = /set 1:i32 = /' 'is no lvalue'
    damaged 's/dimensions=1/dimensions=9/' 'one to six indices'
}

test_a_pass_can_be_dumped_or_skipped() {
    local source=$weft_source/examples/transpose/transpose.c
    weftcc --emit=cpu --dump-after=place-barriers "$source" 2> dump > /dev/null
    grep -qx ' *barrier' dump
    weftcc --emit=ir -g0 --passes=common --skip-pass=place-barriers "$source" > skipped
    lacks barrier skipped
    refused 'wrong without the pass place-barriers' weftcc -c --skip-pass=place-barriers "$source"
    WEFT_IR_FLAGS=--dump-after=nothing refused 'no pass "nothing"' weftcc -c "$source"
}

test_the_flags_for_passes_go_no_further() {
    write_program
    weftcc -O0 --verify-ir --skip-pass=vectorise -fweft-remarks main.c scale.c -o scale
    prints 6 ./scale
}

run_tests "$@"
