/* What a back end implements, and the few services that the runtime lends it.
 *
 * Checks, lifetimes, ordering and coherence live in the runtime; a back end only translates. It
 * never sees a wrong launch, an empty range, a copy of no bytes or memory that is not its own.
 *
 * To join the build, src/backends/NAME/CMakeLists.txt adds its files to the target `weft`, and
 * they define `const struct backend NAME_backend`. Headers are included from src/.
 *
 * Any function may be called from any thread. Calls that put work on one queue never overlap, but
 * record and wait may overlap them. No call is made in a child of fork. A function that fails
 * returns fail(...).
 *
 * The runtime shields the process (support/shield.h) from discover, open and a kernel's first
 * launch. A back end does so itself where it compiles. */
#ifndef WEFT_BACKEND_H
#define WEFT_BACKEND_H

#include <stdbool.h>

#include <weft/abi.h>
#include <weft/interop.h>

#include "backends/chain.h"
#include "backends/gpu/variant.h"
#include "support/error.h"

/* A byte of device memory. */
struct place {
    void *memory; /* from alloc or alloc_mapped */
    size_t offset;
};

/* One of the buffers of a pool; see <weft/abi_walk.h>. */
struct pool_part {
    struct place place;
    size_t bytes;
    uint64_t evictions; /* the runtime's */
};

/* Where one array of a launch is. On a device with host memory, the pointer in the argument block
 * is all there is to know. */
struct binding {
    struct place place; /* what the pointer points at; no memory for an array that is not used */
    size_t bytes;       /* of the whole allocation */
    size_t traffic;     /* an estimate of the bytes that the launch touches; set on every device */
    bool overlaps;      /* may share bytes with another array, and one of the two is written */
    size_t before, after;          /* the bytes about the pointer that the kernel may use */
    const struct pool_part *parts; /* a pool's, which `place` is the first of */
    size_t part_count;
};

/* One kernel over one range. The device writes each reduction's final value to its binding: it
 * starts from the identity, and rounds an exact sum unless the element is WEFT_ABI_EXACT. */
struct launch {
    const weft_abi_kernel *kernel;
    weft_range range;      /* unused dimensions are [0, 1); fewer than 2^63 items */
    const void *arguments; /* the block, with host pointers */
    const weft_abi_footprint *footprint;
    const struct binding *bindings; /* one for each array, like footprint */
    void **cache; /* the back end's own pointer for this kernel on this device; at first NULL */
    bool owns_are_shared; /* of a program's loop: no array that it writes is one thread's own */
    const void *schedule; /* of the fused run that it is the first of; see struct fusion */
};

/* A throwaway copy of an array, with its pointer at `offset`. `start` is NULL for none. */
struct host_copy {
    char *start;
    size_t bytes, offset;
};

/* Memory of the program's own that serves as a buffer's copy. */
struct adopted_memory {
    struct place place; /* as if from alloc: aligned as its offset is */
    struct place
        identity;      /* the same byte in the outermost object, or with no memory its address */
    uint8_t forbidden; /* WEFT_ABI_READS or WEFT_ABI_WRITES, if kernels may not do that */
};

/* For a back end whose queues and memory other libraries can use. Its name is that of their API. */
struct interop {
    weft_native_device (*device_handles)(void *device); /* which is open */
    void *(*queue_handle)(void *queue);

    /* If the program's queue is on this device, which may not be open, sets `*home`: to the device,
     * or to a twin of it in the queue's context that is the same every time. A handle that has no
     * device of its own is on one that `is_named`. Calls for one device overlap no other, nor open.
     */
    weft_status (*queue_locate)(void *device, void *handle, bool is_named, void **home);

    /* As queue_create, on the handle's home. queue_destroy leaves the handle to the program. */
    weft_status (*queue_adopt)(void *device, void *handle, void **queue);

    /* Refuses memory that is not this device's, or has not that many bytes. */
    weft_status (*memory_adopt)(void *device, struct place place, size_t bytes,
                                struct adopted_memory *adopted);
    void (*memory_release)(void *device, void *memory); /* optional */
};

struct discovery;

struct backend {
    const char *name;
    bool drains_at_exit;    /* its driver may crash if the process exits with work in flight */
    bool is_programs_own;   /* so is its library, and what that does to threads is not undone */
    size_t largest_pattern; /* that fill takes, if more than 4 bytes: a power of two */

    /* Called at most once, when first needed. Reports each device, GPUs first, with discovery_add,
     * and whatever cannot be used with discovery_refuse. It should create no context. */
    void (*discover)(struct discovery *discovery);

    /* Optional, and not for a device with host memory. Called before a device's first queue or
     * memory, and again only if it failed. The runtime never closes a device. */
    weft_status (*open)(void *device);

    /* Optional. Refuses a kernel that the device cannot run, whatever its arguments. The runtime
     * has seen to fp64 and the kernel's own 64-bit atomics. It is quick, and the device may not be
     * open. */
    weft_status (*supports)(void *device, const weft_abi_kernel *kernel);

    /* An in-order queue that does not synchronise with any other. It is idle when destroyed. */
    weft_status (*queue_create)(void *device, void **queue);
    void (*queue_destroy)(void *queue);

    /* Optional. Chooses the run that starts at the chain's launch `first`, and ends by `end`. It
     * should be the longest that pays; the runtime checks that by timing. None of those launches
     * has an assert, a printf or a reduction whose order matters, or off the host work-groups, and
     * none touches the result of another's reduction. It is called once for a plan, without the
     * runtime's lock, and
     * `*fusion` starts as a run of one. */
    void (*fuse)(void *queue, const struct chain *chain, size_t first, size_t end,
                 struct fusion *fusion);

    /* Optional. Does all that can refuse `count` launches: compiles or finds the
     * variant, and reserves the queue's scratch. `*prepared` goes to launch, and is never released.
     * Calls that share launches[0].cache never overlap.
     *
     * More than one launch is a run that fuse chose, for these launches or for others with the same
     * kernels, ranges, footprints and host pointers. Their other arguments may differ, and so may
     * their places. Any failure declines, and fuse is then asked for a run of half as many. */
    weft_status (*prepare)(void *queue, const struct launch *launches, size_t count,
                           void **prepared);

    /* Optional: a short cut past prepare, called in its stead and under the runtime's lock. Returns
     * what prepare would give for this one launch, or NULL if prepare has anything to do. */
    void *(*find)(void *queue, const struct launch *launch);

    /* Optional, and called under the runtime's lock. Has a kernel that will soon be launched
     * compiled in the background. The device is open, and `*cache` is still NULL. */
    void (*foresee)(void *device, const weft_abi_kernel *kernel, void **cache);

    /* Enqueues, and keeps none of its arguments. With host memory it runs to the end instead. */
    weft_status (*launch)(void *queue, const struct launch *launches, size_t count, void *prepared);

    /* Optional. While this is on, launches come from another thread than the one that made them,
     * which may be Weft's own, and should not start a pool of threads for it. */
    void (*stand_in)(void *queue, bool is_on);

    /* A device with host memory needs nothing below. */

    /* Memory with any contents, aligned to 256 bytes. No work uses it when it is freed. */
    weft_status (*alloc)(void *device, size_t bytes, void **memory);
    void (*free)(void *device, void *memory);

    /* Optional. Memory that kernels write and the host reads after a wait, with no download. */
    weft_status (*alloc_mapped)(void *device, size_t bytes, void **memory, void **host);
    void (*free_mapped)(void *device, void *memory, void *host);

    /* Optional. Page-locks host memory, which need not be aligned, for faster transfers. A
     * large download must then reach it even while its pages are protected. */
    weft_status (*pin)(void *device, void *host, size_t bytes);
    void (*unpin)(void *device, void *host);

    /* Optional. The address by which other libraries know a byte of device memory. */
    void *(*address)(struct place place);

    /* These enqueue; host memory stays valid until a wait. A copy's two sides do not overlap. A
     * pattern is not kept; its size is a power of two that divides the offset and the size. */
    weft_status (*upload)(void *queue, struct place to, const void *from, size_t bytes);
    weft_status (*download)(void *queue, void *to, struct place from, size_t bytes);
    weft_status (*copy)(void *queue, struct place to, struct place from, size_t bytes);
    weft_status (*fill)(void *queue, struct place to, size_t bytes, const void *pattern,
                        size_t pattern_bytes);

    /* Enqueues an event that follows all work so far, and sees that the device will reach it.
     * `*event` is NULL, or an earlier event of this queue, as timed as this one, to reuse. */
    weft_status (*record)(void *queue, bool timed, void **event);
    void (*event_destroy)(void *queue, void *event);

    /* Blocks until the queue reaches its event, or until it is idle if that is NULL. This is where
     * faults come out, and failed asserts, as WEFT_ERROR_ASSERT and once each. */
    weft_status (*wait)(void *queue, void *event);

    /* Makes later work on `queue` wait for an event of another queue of the same device. The event
     * may be reused as soon as this returns. */
    weft_status (*follow)(void *queue, void *event);

    /* The device's time between two timed events that it has reached. */
    weft_status (*elapsed)(void *queue, void *start, void *end, double *seconds);

    /* Optional: without them a graph's work is enqueued piece by piece. A graph gets a queue of its
     * own, which lives as long as it does. All its launches are prepared there first; then come
     * capture_begin, calls of launch, copy and fill, and capture_end, on one thread, even after a
     * failure. It has no asserts, and is replayed on any queue of the device, never twice at once.
     */
    weft_status (*capture_begin)(void *queue);
    weft_status (*capture_end)(void *queue, void **graph);
    weft_status (*replay)(void *queue, void *graph);
    void (*graph_destroy)(void *device, void *graph);
    bool (*captures)(void *device); /* optional, if only some devices can */

    /* For the check device alone, and called under the runtime's lock. They say which bytes of new
     * memory are a buffer's, and which bytes the coming work finds discarded. */
    void (*describe)(struct place start, size_t bytes);
    void (*forget)(struct place start, size_t bytes);

    /* Likewise, but without the lock. Runs a launch that was refused, to say where it goes wrong.
     */
    weft_status (*dry_run)(void *queue, const struct launch *launch,
                           const struct host_copy *copies);

    const struct interop *interop; /* optional */
};

/* Reports a usable device. The strings are copied; size, selector and backend are filled in. */
void discovery_add(struct discovery *discovery, const weft_device_properties *properties,
                   void *device);

/* The same for a device that another back end works, which is the one that knows `device`. The
 * handles are those of the API that found it. */
void discovery_add_through(struct discovery *discovery, const weft_device_properties *properties,
                           const struct backend *worker, void *device,
                           const weft_native_device *handles);

/* Reports a device, or with a NULL name the whole back end, that cannot be used. `gpu_present`
 * says that the machine does have such a GPU, so that the default selector warns of it. */
void discovery_refuse(struct discovery *discovery, const char *name, bool gpu_present,
                      const char *reason, const char *cure);

/* ---- Work in the background ---- */

struct chore {
    struct chore *next;
    void (*run)(
        struct chore *chore); /* on a thread of the runtime's, unless the process exits first */
};

/* Returns whether it was taken. An urgent one goes ahead of the others. */
bool chore_post(struct chore *chore, bool is_urgent);

/* A `fuse` for runs in which each item may go through all the launches in turn with no barrier.
 * They have one range, and any two of their arrays that overlap, one being written, give each item
 * the same bytes of its own. */
void fuse_pointwise(void *queue, const struct chain *chain, size_t first, size_t end,
                    struct fusion *fusion);

/* ---- The JIT, for back ends that compile kernels as they run ---- */

/* Lowers the IR of the variant's kernels, and gives the device program's source, to be freed. It
 * must be compiled with contraction only if the first kernel has WEFT_ABI_CONTRACTS. */
weft_status jit_source(const struct gpu_variant *variant, char **source);

/* The loads and stores of a launch, as support/sites.h has them; NULL on any failure. */
const struct sites *jit_sites(arena *memory, const struct launch *launch);

/* A text that stands for that source in a key of the disk cache. It runs no pass. */
struct jit_digest {
    char text[33];
};
struct jit_digest jit_digest(const struct gpu_variant *variant);

#endif
