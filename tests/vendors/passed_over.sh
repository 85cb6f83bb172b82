#!/bin/sh
# passed_over.sh WEFT DEVICE_FILE MOCK_CUDA ROCM: the default device warns of a GPU whose driver does
# not start, unless the job hides every GPU.
weft=$1 device_file=$2 mock=$3 rocm=$4
. "$(dirname "$0")/../harness/devices.sh"
unset WEFT_DEVICE CUDA_VISIBLE_DEVICES HIP_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES ROCM_PATH HIP_PATH

# passes_over BACKEND|nothing FILE [SETTING...]
passes_over() {
    expected=$1 file=$2
    shift 2
    output=$(env OCL_ICD_VENDORS=/nonexistent LD_LIBRARY_PATH="$rocm:$mock:$LD_LIBRARY_PATH" \
        LD_PRELOAD="$device_file" DEVICE_FILE="$file" MOCK_CUDA_START=999 "$@" "$weft" devices 2>&1)
    named=$(echo "$output" | sed -n 's/.*passing over a GPU; \([a-z]*\):.*/\1/p')
    judge "with $file and ${*:-no list}, it passes over $expected" "^$expected .*serial usable" \
        "${named:-nothing} $output"
}

passes_over cuda /dev/nvidiactl
for list in 0 2,3 1,-1 GPU-5f2a MIG-77c1; do
    passes_over cuda /dev/nvidiactl CUDA_VISIBLE_DEVICES=$list
done
passes_over cuda /dev/nvidiactl CUDA_VISIBLE_DEVICES=3 MOCK_CUDA_DEVICES=0
passes_over cuda /dev/nvidiactl ROCR_VISIBLE_DEVICES=
for list in '' -1 -1,0 NoDevFiles; do
    passes_over nothing /dev/nvidiactl CUDA_VISIBLE_DEVICES=$list
done

passes_over hip /dev/kfd ROCR_VISIBLE_DEVICES=1 HIP_VISIBLE_DEVICES=0 CUDA_VISIBLE_DEVICES=0
passes_over hip /dev/kfd ROCR_VISIBLE_DEVICES=GPU-4b2c
passes_over hip /dev/kfd HIP_VISIBLE_DEVICES=0 CUDA_VISIBLE_DEVICES=
passes_over nothing /dev/kfd ROCR_VISIBLE_DEVICES= HIP_VISIBLE_DEVICES=0
passes_over nothing /dev/kfd HIP_VISIBLE_DEVICES=-1 CUDA_VISIBLE_DEVICES=0
passes_over nothing /dev/kfd CUDA_VISIBLE_DEVICES=

# Slurm sets every vendor's variable, whichever the node has.
passes_over nothing /dev/none CUDA_VISIBLE_DEVICES=0 ROCR_VISIBLE_DEVICES=0
[ $failures = 0 ]
