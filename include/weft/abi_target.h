/* The contract between the OpenMP target code that weftcc compiles and libweft's omp-target back
 * end. Programs do not use it directly.
 *
 * The items of a launch, or its groups, are numbered in the order of a plain loop and cut into
 * tasks. A task goes to one worker, whose lanes share it. The cut never depends on how many workers
 * there are, and the host combines the tasks' partial results in turn, so those are repeatable.
 *
 * With a floating product or a user's reducer, the range's pieces are numbered instead, and task t
 * takes pieces t, t + tasks and so on. */
#ifndef WEFT_ABI_TARGET_H
#define WEFT_ABI_TARGET_H

#include <stddef.h>
#include <stdint.h>

/* Each object with target code has an ELF note named "Weft", of type 1. It holds an int32_t: the
 * distance from itself to the object's weft_abi_target_runtime. */
#define WEFT_ABI_TARGET_NOTE(runtime)                            \
    __asm__(".pushsection .note.weft, \"a\", %note\n.balign 4\n" \
            ".long 5, 4, 1\n.asciz \"Weft\"\n.balign 4\n"        \
            ".long " #runtime " - .\n.popsection")

/* weft_abi_target_runtime.maker */
enum { WEFT_ABI_TARGET_GCC = 1, WEFT_ABI_TARGET_LLVM = 2 };

/* The OpenMP library that an object was linked with, so that libweft need link none. */
typedef struct weft_abi_target_runtime {
    uint32_t maker;
    int (*device_count)(void);
    int (*host_device)(void);
    void *(*alloc)(size_t bytes, int device);
    void (*free)(void *memory, int device);
    int (*copy)(void *to, const void *from, size_t bytes, size_t to_offset, size_t from_offset,
                int to_device, int from_device);
    /* How many lanes a worker has there, or 0 if this object's code would run on the host. */
    int32_t (*lanes)(int device);
} weft_abi_target_runtime;

typedef struct weft_abi_target_plan {
    int64_t lo[3], extent[3];
    int64_t hi[3], side[3];           /* of the range and of a piece, if `extent` counts pieces */
    int64_t items, task_items, tasks; /* the last task may be short */
    int64_t most_workers;
    char *scratch; /* scratch_bytes for each worker, with any contents */
    int64_t scratch_bytes;
    uint32_t *failure; /* an assert that fails sets it to its number, which is not 0 */
    int32_t is_brief;  /* starting all of a GPU's workers would cost more than they save */
} weft_abi_target_plan;

/* One reduction's partial results: `copies` arrays of its elements, or of a weft_exact for each
 * element of a floating sum.
 *
 * Task t leaves its own in copy t. For an array, room follows for as many copies again for each
 * further lane. But where there are several lanes, a floating sum, or an array of integers of 4 or
 * 8 bytes, has fewer copies, which start as the identity and which tasks update atomically.
 * The copies of a floating product or a user's reducer are its slots. */
typedef struct weft_abi_target_partials {
    void *memory;
    int64_t elements, copies;
} weft_abi_target_partials;

typedef struct weft_abi_target_assert {
    const char *file, *condition;
    uint32_t line;
} weft_abi_target_assert;

typedef struct weft_abi_target_kernel {
    uint64_t stack_bytes; /* that each thread of an NVIDIA GPU needs, if the driver cannot tell */
    const weft_abi_target_runtime *runtime;
    /* Returns when the device is done. Every pointer within the arguments is the device's. */
    void (*run)(int device, const weft_abi_target_plan *plan,
                const weft_abi_target_partials *partials, const void *arguments);
    /* Leaves `found` as it is if no assert has that number. */
    void (*describe_assert)(uint32_t number, weft_abi_target_assert *found);
} weft_abi_target_kernel;

#endif
