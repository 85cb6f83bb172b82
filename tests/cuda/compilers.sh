#!/bin/sh
# compilers.sh LAUNCH FOLDER HIDER: which of the mock NVRTCs under FOLDER is chosen, and what it makes.
launch=$1 all=$2 hider=$3
. "$(dirname "$0")/../harness/devices.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset CUDA_HOME CUDA_PATH

# launches PROMISE DRIVER GPUS 'RELEASE...' PATTERN [SETTING...]: on every GPU, with those NVRTCs.
launches() {
    promise=$1 driver=$2 gpus=$3 pattern=$5 path='' count=0 selectors=''
    for release in $4; do path=$path$all/nvrtc$release/lib:; done
    for _ in $(echo "$gpus" | tr , ' '); do selectors="$selectors cuda:$count" count=$((count + 1)); done
    shift 5
    # shellcheck disable=SC2086
    judge "$promise" "$pattern" "$(env LD_AUDIT="$hider" HIDE=libnvrtc HIDE_EXCEPT="$all" \
        LD_LIBRARY_PATH="$path$LD_LIBRARY_PATH" WEFT_CACHE_DIR="$scratch/$promise" \
        MOCK_CUDA_VERSION="$driver" MOCK_CUDA_SM="$gpus" MOCK_CUDA_DEVICES=$count "$@" \
        "$launch" $selectors 2>&1)"
}

launches the_newest_comes_first 13000 90 '12.9 13.0' 'NVRTC 13.0 makes sm_90 1 launched'
launches an_older_one_serves_a_gpu_that_the_newest_dropped 13000 70 '13.0 12.9' \
    'NVRTC 12.9 makes sm_70 1 launched'
launches it_may_be_under_cuda_home 13000 61 13.0 'NVRTC 12.9 makes sm_61 1 launched' \
    CUDA_HOME="$all/nvrtc12.9"
launches one_is_chosen_for_all_gpus 13000 90,70 '13.0 12.9' 'NVRTC 12.9 makes sm_70 2 launched'
launches a_gpu_that_weft_cannot_use_has_no_say 13000 90,52 '13.0 12.9' 'NVRTC 13.0 makes sm_90'
launches a_gpu_that_none_serves_is_named 13000 70 13.0 'sm_70, for which NVRTC 13.0 cannot compile'
launches a_newer_minor_version_makes_machine_code 12020 90 12.9 'makes sm_90 1 launched'
launches a_newer_major_version_is_refused 12020 90 13.0 'NVRTC 13.0 is too new'
launches an_unknown_generation_gets_ptx 12020 90 11.4 'makes compute_87 1 launched'
launches ptx_is_never_newer_than_the_driver 12080 130 '12.9 11.4' 'NVRTC 11.4 makes compute_87 1 launched'

launches a_tegra_takes_a_newer_minor_version_too 12020 87 12.9 'makes sm_87 1 launched'
launches a_tegras_machine_code_goes_to_no_other_gpu 12020 89 11.4 'makes sm_86 1 launched'
launches a_tegra_gets_no_other_gpus_machine_code 11040 87 11.2 'makes compute_86 1 launched'
[ $failures = 0 ]
