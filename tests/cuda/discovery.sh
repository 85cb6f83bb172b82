#!/bin/sh
# discovery.sh WEFT MOCK_FOLDER LACKING_FOLDER: what `weft devices` says of each kind of machine.
weft=$1 mock=$2 lacking=$3
. "$(dirname "$0")/../harness/devices.sh"

says an_old_driver_is_named "$mock" 'CUDA 10\.2.*driver 470' MOCK_CUDA_VERSION=10020
says a_driver_that_fails_to_start_is_named "$mock" 'did not start.*999.*openmp usable' MOCK_CUDA_START=999
says a_missing_symbol_is_named "$lacking" 'lacks cuGraphExecDestroy'
says a_driver_without_gpus_says_so "$mock" 'sees no GPU.*CUDA_VISIBLE_DEVICES' MOCK_CUDA_DEVICES=0
says the_cpu_works_without_a_gpu "$lacking" 'openmp \(default\)'

if LD_LIBRARY_PATH="$mock:$LD_LIBRARY_PATH" "$weft" devices 2>&1 | grep -q 'not found: no libnvrtc'; then
    echo "skipped: the rest needs NVRTC"
    [ $failures = 0 ] && exit 77
    exit 1
fi
says a_gpu_is_the_default "$mock" 'cuda:0 \(default\) name Mock 0.*sm_90'
says an_old_gpu_is_named "$mock" 'Mock 0.*sm_35' MOCK_CUDA_SM=35
says a_gpu_newer_than_nvrtc_is_usable "$mock" 'cuda:0 \(default\).*sm_990' MOCK_CUDA_SM=990 \
    MOCK_CUDA_VERSION=13990
says both_versions_are_named "$mock" 'NVRTC 11|NVRTC 1[2-9]\.[0-9]+ is too new.*CUDA 11\.8' \
    MOCK_CUDA_VERSION=11080
for rank in 0 1 2 3; do
    says "rank_${rank}_gets_its_own_gpu" "$mock" "cuda:$rank \\(default\\)" \
        MOCK_CUDA_DEVICES=4 OMPI_COMM_WORLD_LOCAL_RANK=$rank
done
says ranks_share_one_visible_gpu "$mock" 'cuda:0 \(default\)' SLURM_LOCALID=3
says ranks_of_pmix_spread_inside_a_step_of_one_task "$mock" 'cuda:2 \(default\)' \
    MOCK_CUDA_DEVICES=4 SLURM_PROCID=0 SLURM_LOCALID=0 PMIX_RANK=6
says a_task_of_slurms_own_keeps_its_local_rank "$mock" 'cuda:0 \(default\)' \
    MOCK_CUDA_DEVICES=4 SLURM_PROCID=1 SLURM_LOCALID=0 PMIX_RANK=1
[ $failures = 0 ]
