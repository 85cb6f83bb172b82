#!/bin/sh
# broken.sh WEFT IMPOSTOR PROGRAM: a vendor's library that cannot be loaded, or lacks its functions,
# costs only its own back end; and a program that names the CPU opens none.
weft=$1 impostor=$2 program=$3
. "$(dirname "$0")/../harness/devices.sh"
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
mkdir "$folder/empty" "$folder/lacking"
unset WEFT_DEVICE
built=$("$weft" devices | tr -s ' ')

for pair in cuda=libcuda.so.1 hip=libamdhip64.so.7 level-zero=libze_loader.so.1 \
    opencl=libOpenCL.so.1; do
    backend=${pair%=*} library=${pair#*=}
    : > "$folder/empty/$library"
    cp "$impostor" "$folder/lacking/$library"
    if echo "$built" | grep -q "^ $backend this build"; then
        echo "skipped: $backend is not in this build"
        continue
    fi
    end="cure: .* $backend cannot be used .*serial usable"
    # An older ROCm that the machine has would take the place of a ROCm 7 that is not a library.
    : > "$folder/empty/libamdhip64.so.6"
    : > "$folder/empty/libamdhip64.so.5"
    devices_say "${backend}_names_a_library_that_does_not_load" "$backend [^ ].*empty/$library.*$end" \
        LD_LIBRARY_PATH="$folder/empty:$LD_LIBRARY_PATH" ROCM_PATH= HIP_PATH=
    devices_say "${backend}_names_a_missing_function" "$backend $library lacks [a-z]+[A-Z].*$end" \
        LD_LIBRARY_PATH="$folder/lacking:$LD_LIBRARY_PATH"
done

export LD_LIBRARY_PATH="$folder/lacking:$LD_LIBRARY_PATH"
judge the_default_looks_for_a_gpu_and_runs_on_the_cpu '^a GPU library was opened.* host: .* 0 $' \
    "$("$program" 2>&1; echo $?)"
for selector in cpu serial openmp check serial,cuda; do
    judge "${selector}_opens_no_gpu_library" '^host: [^G]* 0 $' \
        "$(WEFT_DEVICE=$selector "$program" 2>&1; echo $?)"
done
[ $failures = 0 ]
