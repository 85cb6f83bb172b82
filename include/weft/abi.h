/* The contract between the code that weftcc generates and libweft. Programs do not use it directly.
 *
 * A launcher packs its parameters into an argument block and calls weft_abi_launch with its
 * kernel's constant descriptor. The block is laid out as a C struct of the parameters after the
 * indices, in order, with a host pointer for each array.
 *
 * None of this is stable. A release that changes it, or another header that generated code shares
 * with a library, raises WEFT_ABI_VERSION, and refuses descriptors of any other. */
#ifndef WEFT_ABI_H
#define WEFT_ABI_H

#include <stdint.h>

#include <weft/types.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    WEFT_ABI_VERSION = 2,
    WEFT_ABI_MAX_RANK = 8,
    WEFT_ABI_MAX_ARRAYS = 256,
    WEFT_ABI_MAX_ARGUMENT_BYTES = 16384,
    WEFT_ABI_SCRATCH_ALIGNMENT = 64,
    WEFT_ABI_MAX_REDUCER_BYTES = 256,
    WEFT_ABI_LANES = 256, /* these two fix the order of a floating product or a user's reducer */
    WEFT_ABI_SLOTS = 2048,
    WEFT_ABI_MAX_BOUNDS = 8,
    WEFT_ABI_FIXED_CAPACITY = 1024 /* for each bound, where code is compiled before it is known */
};

/* weft_abi_array.access: what the kernel may do. An atomic sets all three. */
enum { WEFT_ABI_READS = 1, WEFT_ABI_WRITES = 2, WEFT_ABI_ATOMIC = 4 };

/* weft_abi_array.reduction. Partial minima and maxima combine as weft_min and weft_max do. */
enum {
    WEFT_ABI_NO_REDUCTION,
    WEFT_ABI_SUM,       /* of integers, or a floating histogram, whose bins are exact */
    WEFT_ABI_EXACT_SUM, /* any floating sum that is a scalar, or has a few elements */
    WEFT_ABI_MIN,
    WEFT_ABI_MAX,
    WEFT_ABI_PRODUCT,
    WEFT_ABI_AND,
    WEFT_ABI_OR,
    WEFT_ABI_XOR,
    WEFT_ABI_MINMAX, /* partial results are minima, with odd elements negated or complemented */
    WEFT_ABI_REDUCE_BY
};

/* weft_abi_array.element; element_bytes tells the widths apart. */
enum {
    WEFT_ABI_OTHER,
    WEFT_ABI_SIGNED,
    WEFT_ABI_UNSIGNED,
    WEFT_ABI_FLOATING,
    WEFT_ABI_LOC,
    WEFT_ABI_EXACT,
    WEFT_ABI_BOOL
};

/* A user's reducer. `combine` changes only `partial`. */
typedef struct weft_abi_reducer {
    const void *identity;
    void (*combine)(void *partial, void *other);
} weft_abi_reducer;

/* weft_abi_array.origin. All but the first are of <weft/abi_walk.h>, and come after those. */
enum { WEFT_ABI_GIVEN, WEFT_ABI_GLOBAL, WEFT_ABI_LOADED, WEFT_ABI_POOL, WEFT_ABI_MAP };

/* One pointer in the argument block: an array parameter, a pointer member of a struct parameter,
 * a reduction, or one that the launch finds for itself. */
typedef struct weft_abi_array {
    const char *name; /* "u", or "mesh.density" */
    uint32_t offset;  /* of the pointer in the block */
    uint32_t element_bytes;
    uint32_t element_alignment;
    uint8_t element;
    uint8_t rank; /* how many extents it has; 0 for a bare pointer or a single reduction */
    uint8_t access;
    uint8_t reduction;
    const weft_abi_reducer *reducer; /* for WEFT_ABI_REDUCE_BY */
    uint8_t origin;
    uint8_t is_single;      /* it has no extents, but the kernel keeps to the one element */
    uint8_t keeps_pointers; /* its elements hold some, which its stores leave alone */
    uint32_t record;        /* see weft_abi_load */
    int64_t written_low, written_high; /* the only bytes of one struct that it writes; or both 0 */
} weft_abi_array;

/* weft_abi_footprint.flags */
enum {
    WEFT_ABI_AFFINE = 1,        /* stride, low and high hold */
    WEFT_ABI_BAD_SUBSCRIPT = 2, /* a subscript is certain to leave its extent; see bad_* */
    WEFT_ABI_FOLLOWED = 4,      /* an access is certain, at an offset that is not known */
    WEFT_ABI_CONTESTED = 8,     /* two items may be certain to share a byte of it */
    WEFT_ABI_UNREACHED = 16     /* the arguments rule out every access */
};

/* What one launch does to one array. Bytes count from the array's pointer, and may be negative.
 * Values that would overflow saturate. */
typedef struct weft_abi_footprint {
    int64_t extents[WEFT_ABI_MAX_RANK]; /* outermost first, as evaluated: they may be negative */
    /* The first and last of the bytes [certain_low, certain_high) are certain to be accessed. They
     * are equal when no access is certain. */
    int64_t certain_low, certain_high;
    /* Item (i, j, k) touches no byte outside [low, high) + stride . (i, j, k). */
    int64_t stride[3], low, high;
    int64_t bad_subscript;
    int32_t bad_dimension;
    uint32_t flags;
} weft_abi_footprint;

/* A box of items for one CPU thread to run. */
typedef struct weft_abi_task {
    const void *arguments;
    int64_t lo[3], hi[3]; /* not empty; unused dimensions are [0, 1) */
    /* One for each reduction, in the order of the arrays. The task accumulates into what they hold:
     * the reduction's own elements, or for a floating sum those of <weft/abi_sum.h>. With a
     * floating product or a user's reducer, the box must be one piece of the range, or one group.
     */
    void *const *partials;
    const weft_abi_footprint *footprint; /* of the whole launch, one for each array */
    void *scratch; /* cpu_scratch_bytes for this thread alone, with any contents */
    uint32_t flags;
} weft_abi_task;

/* weft_abi_task.flags: the arrays that the kernel only writes will not be read while they are still
 * in cache, so stores may bypass it. The task fences such stores before it returns. */
enum { WEFT_ABI_STREAM = 1 };

/* weft_abi_task.flags: the arrays are too large to be in cache, so prefetching pays. */
enum { WEFT_ABI_FAR = 2 };

/* weft_abi_task.flags: no array that the launch writes overlaps another. */
enum { WEFT_ABI_APART = 4 };

/* weft_abi_task.flags: this processor's gather and scatter instructions beat a load for each lane.
 */
enum { WEFT_ABI_GATHER = 8 };

typedef void weft_abi_cpu_entry(const weft_abi_task *task);

/* Indices of weft_abi_kernel.cpu. The last two are x86-64-v3 and x86-64-v4, and NULL elsewhere. */
enum { WEFT_ABI_BASELINE, WEFT_ABI_AVX2, WEFT_ABI_AVX512, WEFT_ABI_INSTRUCTION_SETS };

/* weft_abi_kernel.flags */
enum {
    WEFT_ABI_GROUPS = 1 << 0, /* the indices name work-groups */
    WEFT_ABI_FP64 = 1 << 1,
    WEFT_ABI_ATOMICS_64 = 1 << 2,
    WEFT_ABI_PRINTS = 1 << 3,
    WEFT_ABI_ASSERTS = 1 << 4,
    WEFT_ABI_CONTRACTS = 1 << 5,    /* built with -ffp-contract=fast */
    WEFT_ABI_ROUNDING_MATH = 1 << 6 /* built with -frounding-math */
};

/* The bytes of one item's local arrays and structs, with those of its helpers. */
typedef struct weft_abi_locals {
    uint64_t live_bytes;  /* the most that are in scope at once */
    uint64_t total_bytes; /* if each call is inlined, and no two share memory */
} weft_abi_locals;

/* An item's arrays whose lengths the arguments bound. weft_abi_locals leaves them out. CPU code
 * keeps them in its scratch. */
typedef struct weft_abi_bounds {
    uint32_t count;
    int64_t (*elements)(const void *arguments, uint32_t bound); /* from 0 to 2^31 */
    uint64_t element_bytes[WEFT_ABI_MAX_BOUNDS];                /* of all the arrays with a bound */
    const char *names[WEFT_ABI_MAX_BOUNDS];                     /* of one of them */
} weft_abi_bounds;

/* See <weft/abi_footprint.h>. It changes only `values`; the IR has no `const` to say so. */
typedef int64_t *weft_abi_footprint_function(void *arguments, int64_t *item, uint8_t wants_all,
                                             int64_t *values);

/* Both ranges are the words of a weft_range. It sets the bounds of the kernel's dimensions. */
typedef void weft_abi_range_function(void *arguments, int64_t *given, int64_t *finished);

/* A function whose code a shared library's kernel holds, and the one that the loader has bound. */
typedef struct weft_abi_helper {
    const char *name; /* NULL ends a list */
    void (*address)(void);
} weft_abi_helper;

typedef struct weft_abi_kernel {
    uint32_t version; /* this and the name keep their places in every release */
    uint32_t line;
    const char *name;
    const char *file;
    uint32_t dimensions; /* of its tasks and footprints: at most 3 */
    uint32_t flags;
    uint32_t item_cost; /* a rough count of operations; UINT32_MAX when a loop hides it */
    uint32_t argument_bytes;
    uint32_t array_count;
    const weft_abi_array *arrays;
    weft_abi_footprint_function *footprint; /* NULL when there are no arrays */
    weft_abi_cpu_entry *cpu[WEFT_ABI_INSTRUCTION_SETS];
    /* Negative when a group array's extent is negative or too large. NULL when none is needed. */
    int64_t (*cpu_scratch_bytes)(const void *arguments);
    const struct weft_abi_gpu_kernel *gpu; /* see <weft/abi_gpu.h> */
    void **state;                          /* one pointer, at first NULL, for the runtime's use */
    const struct weft_check_kernel *check; /* see <weft/detail/check.h> */
    const struct weft_abi_target_kernel *target; /* see <weft/abi_target.h>; or NULL */
    weft_abi_locals locals;
    /* 0, or its 4 to 6 indices. The third dimension then counts through all from the third on. */
    uint32_t indices;
    const weft_abi_bounds *bounds;    /* or NULL */
    const weft_abi_helper *helpers;   /* or NULL */
    const struct weft_abi_walk *walk; /* see <weft/abi_walk.h>; or NULL */
    /* A loop's indices may be more than its launcher's, or in another order. Otherwise 0 and NULL.
     */
    uint32_t given_dimensions;
    weft_abi_range_function *finish_range;
    weft_abi_footprint_function *proof; /* or NULL */
    /* Its IR, if each launch must prove that no value passes through its scratch; or NULL. */
    const char *inspected;
    uint64_t inspected_checksum;
} weft_abi_kernel;

struct weft_queue;

/* Returns a weft_status. */
__attribute__((visibility("default"))) int32_t weft_abi_launch(struct weft_queue *queue,
                                                               const weft_abi_kernel *kernel,
                                                               const weft_range *range,
                                                               const void *arguments);

/* For a caller that knows more of its arrays than their addresses: as weft_abi_launch, but once
 * the extents are known, and before anything is done, `check` may refuse with a status. It may
 * set pointers in the block to NULL, and must not use the queue. */
typedef int32_t weft_abi_check(const weft_abi_kernel *kernel, const weft_abi_footprint *footprint,
                               void *context);
__attribute__((visibility("default"))) int32_t weft_abi_launch_checked(
    struct weft_queue *queue, const weft_abi_kernel *kernel, const weft_range *range,
    const void *arguments, weft_abi_check *check, void *context);

/* Called by a CPU task whose assert fails. It abandons the task, and the launch fails. */
__attribute__((visibility("default"), noreturn)) void
weft_abi_assert_failed(const char *file, uint32_t line, const char *condition);

#ifdef __cplusplus
}
#endif

#endif
