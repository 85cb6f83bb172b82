#!/bin/sh
# variants.sh PROGRAM WEFT MOCK_CUDA FOLDER MAJOR: runs PROGRAM on two mock GPUs with an empty cache, and then
# sees that a second run compiles nothing.
set -e
program=$1 weft=$2 mock=$3 folder=$4/rocm$5/lib
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

loaded() {
    OCL_ICD_VENDORS=/nonexistent LD_DEBUG=libs "$weft" devices 2>&1 |
        sed -n "s/.*calling init: \(.*$1.*\)/\1/p" | tail -n 1
}
skip() {
    echo "skipped: $1"
    exit 77
}

if [ "$5" = 5 ]; then
    [ -n "$(LD_LIBRARY_PATH=$mock:$LD_LIBRARY_PATH loaded libnvrtc)" ] || skip "there is no NVRTC"
else
    # AMD's hipRTC takes the place of the forwarder's. Before ROCm 7 it is in the runtime.
    real=$(loaded libamdhip64)
    case $real in *.so.[7-9]) real=$(dirname "$real")/libhiprtc.so.${real##*.} ;; esac
    [ -n "$real" ] || skip "there is no hipRTC"
    ln -s "$real" "$scratch/libhiprtc.so.$5"
    ln -s "$folder/libamdhip64.so.$5" "$scratch"
fi
export LD_LIBRARY_PATH="$scratch:$folder:$LD_LIBRARY_PATH" WEFT_CACHE_DIR="$scratch/cache"
export ROCM_PATH="$4/rocm$5" WEFT_DEVICE=hip MOCK_CUDA_DEVICES=2
"$program"
WEFT_LOG=info "$program" >"$scratch/log" 2>&1
grep -q 'from the cache' "$scratch/log"
! grep 'compiled for' "$scratch/log"
