#!/bin/sh
# strict.sh CLANG WEFTCC HARNESS FILE...: the files' kernels are OpenCL C 1.2 with no extension of
# the language, since drivers differ in which they allow. NVIDIA's refuses variadic macros.
set -e
clang=$1 weftcc=$2 harness=$3
shift 3
command -v "$clang" >/dev/null || { echo "Clang was not found"; exit 77; }
for file; do
    echo "$file"
    source=$("$weftcc" -w -D_GNU_SOURCE -I"$harness" --emit=opencl "$file")
    printf '%s\n' "$source" | "$clang" -x cl -cl-std=CL1.2 -pedantic-errors -fsyntax-only -
done
