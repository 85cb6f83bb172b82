#!/bin/sh
# discovery.sh WEFT MOCK_CUDA FOLDER HIDER: what `weft devices` says of each kind of ROCm under FOLDER.
weft=$1 mock=$2 all=$3 hider=$4
. "$(dirname "$0")/../harness/devices.sh"
unset ROCM_PATH HIP_PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
ln -s "$all"/rocm? "$all/lacking" "$scratch"
# The machine's own ROCm stays out of sight.
all=$scratch
export LD_AUDIT="$hider" HIDE=libamdhip64 HIDE_EXCEPT="$scratch"

rocm6=$all/rocm6/lib:$mock
says rocm_6_is_usable "$rocm6" 'hip:0 (.default. )?name Mock 0.*HIP 6\.2.*gfx90a:sramecc\+:xnack-'
says waves_of_32_are_usable "$rocm6" 'hip:0 (.default. )?name Mock 0.*gfx1030' FORWARD_WAVE=32
says other_waves_are_refused "$rocm6" 'hip Mock 0:? .*waves of 16' FORWARD_WAVE=16
says rocm_path_is_searched "$mock" 'hip:0 (.default. )?name Mock 0.*HIP 6\.2' ROCM_PATH="$all/rocm6"
says each_gpu_is_listed "$rocm6" 'hip:3 name Mock 3' MOCK_CUDA_DEVICES=4
says a_runtime_without_gpus_says_so "$rocm6" 'hip the driver sees no GPU.*rocminfo|/dev/kfd' \
    MOCK_CUDA_DEVICES=0
says a_failure_to_start_is_named "$rocm6" 'hip the driver did not start.*rocminfo' FORWARD_ERROR=3
says an_old_runtime_is_named "$rocm6" 'HIP 5\.1\.20531.*ROCm 5\.2' FORWARD_VERSION=50120531
says a_missing_symbol_is_named "$all/lacking/lib:$mock" 'libamdhip64.so.6 lacks hipGraphExecDestroy'
says the_cpu_works_without_rocm "$all/lacking/lib" 'openmp'

rocm7=$all/rocm7/lib:$mock
says rocm_5_is_usable "$all/rocm5/lib:$mock" 'hip:0 (.default. )?name Mock 0.*HIP 5\.2.*gfx90a'
says rocm_7_is_usable "$rocm7" 'hip:0 (.default. )?name Mock 0.*HIP 7\.2.*hipRTC 7.*gfx90a:sramecc'
says rocm_7_is_found_by_its_path "$mock" 'hip:0 .*HIP 7\.2.*hipRTC 7' ROCM_PATH="$all/rocm7"
says the_newest_comes_first "$rocm6:$rocm7" 'hip:0 .*HIP 7\.2'
says a_newer_rocm_does_not_displace_a_named_one "$rocm7" 'hip:0 .*HIP 6\.2' ROCM_PATH="$all/rocm6"
says the_compiler_is_found_beside_the_programs_own_runtime "$rocm6" 'hip:0 .*HIP 7\.2.*hipRTC 7' \
    LD_PRELOAD="$all/rocm7/lib/libamdhip64.so.7"

mkdir "$scratch/broken" "$scratch/alone"
echo "no library" >"$scratch/broken/libamdhip64.so.6"
cp "$all/rocm6/lib/libamdhip64.so.6" "$scratch/alone"
cp "$mock/libcuda.so.1" "$scratch/alone/libhiprtc.so.6"
says a_compiler_without_a_symbol_is_named "$scratch/alone:$mock" 'libhiprtc.so.6 lacks hiprtc'
: >"$scratch/alone/libhiprtc.so.6"
says a_missing_compiler_is_named "$scratch/alone:$mock" 'hipRTC, which compiles the kernels, was not'
says a_broken_runtime_is_named "$scratch/broken" 'cannot be loaded: .*libamdhip64.so.6: file too short'
says a_missing_runtime_is_named "" 'no ROCm: neither libamdhip64.so.7.*ROCM_PATH'
[ "$failures" = 0 ]
