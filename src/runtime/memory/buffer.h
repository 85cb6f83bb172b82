/* Buffers: where their copies are, which are current, and what work they wait for. All that is
 * declared here needs the runtime's lock. */
#ifndef WEFT_RUNTIME_MEMORY_BUFFER_H
#define WEFT_RUNTIME_MEMORY_BUFFER_H

#include "runtime/core/device.h"
#include "runtime/memory/guard.h"
#include "runtime/queue/timeline.h"
#include "support/pages.h"

/* A device's copy lies as far from a multiple of this as the host's does. */
enum { BUFFER_ALIGNMENT = 256 };

struct site;

/* An allocation that several buffers' copies share. */
struct slab {
    void *memory;
    size_t users;
    uint64_t wanted_by; /* for gather.c */
};

/* A buffer's copy on one device. It stays where it is until the buffer is freed or evicted. */
struct mirror {
    struct mirror *next;
    weft_device *device;
    struct place place; /* of the buffer's first byte */
    struct slab *slab;  /* or NULL if the memory is its own */
    bool is_lent;       /* the program has its address, so it cannot be evicted */
    uint64_t last_use;
    struct span ready, owned; /* bytes that work is known to be free to read, and to write */
    uint64_t current[];       /* a bit for each block */
};

struct buffer {
    char *base;
    size_t bytes;
    uint64_t number;  /* in order of creation, from 1 */
    bool wrapped;     /* it is the program's own memory */
    bool is_implicit; /* and the program did not ask for it */
    bool is_local;    /* and it is a variable on a stack */
    bool owns_pages;  /* nothing else lies in its first and last */
    bool is_constant; /* nothing can change it while it is a buffer */
    struct pages pages;
    weft_device *adopted_on; /* where its copy is the program's own memory, or NULL */
    struct adopted_memory adopted;
    size_t references; /* to this struct: the table's, and those of graphs and waiting threads */
    bool freed;
    size_t place_in_uses; /* a hint, for the work or graph that is listing its buffers */

    bool dead;             /* discarded, and not written since */
    bool moving;           /* a thread has claimed it, to change its blocks with the lock dropped */
    struct blocks *blocks; /* NULL while all is the host's alone; see blocks.h */
    struct shadow *shadow; /* while it is guarded for the CPU; see shadow.h */
    bool is_the_hosts;     /* it is not to be guarded so again */
    struct mirror *mirrors;
    size_t binders;     /* work that is on its way to a device, so that it cannot be evicted */
    uint64_t evictions; /* the times that a mirror was */
    weft_device *pinned_by;

    uint64_t revision; /* rises when the host gains a right to write, or work may store pointers */
    struct span written; /* has all the bytes that may be newer than the host's */
    struct mark writer;
    struct mark *readers; /* since that write; at most one for each queue */
    size_t reader_count, reader_capacity;
    struct failure failure;

    weft_transfers transfers;
    const struct site *puller; /* the code that it is coming home for, if not this thread's */
    char name[64];             /* for the profile, after its number */
};

/* What a piece of work does to a buffer. */
struct use {
    struct buffer *buffer;
    bool writes;
    bool overwrites;              /* writes every byte and reads none */
    struct span touched, written; /* what it may touch, and the part of that which it may write */
    struct span overwritten;      /* the part of that which it writes before it reads any */
    bool keeps_pointers;          /* it writes none of the pointers that the buffer holds */
    bool follows_shadow;          /* it works wherever the buffer's pages are */
};

static inline struct span buffer_span(const struct buffer *buffer)
{
    return (struct span){(uintptr_t)buffer->base, (uintptr_t)buffer->base + buffer->bytes};
}

/* The program's own, and known only to the host, so that a loop on the CPU uses it as any code
 * does. The count rises whenever a buffer may have ceased to be so. */
extern uint64_t buffer_changes;

static inline bool buffer_is_plain(const struct buffer *buffer)
{
    return buffer->is_implicit && !buffer->is_local && !buffer->freed && !buffer->blocks &&
           !buffer->shadow;
}

static inline struct use use_of_whole(struct buffer *buffer, bool writes)
{
    const struct span all = buffer_span(buffer);
    return (struct use){buffer, writes, .touched = all, .written = writes ? all : (struct span){0}};
}

/* The buffer's use in a list that is being made, which sets `place_in_uses` as it grows. */
static inline struct use *uses_find(struct use *uses, size_t count, const struct buffer *buffer)
{
    const size_t place = buffer->place_in_uses;
    return place < count && uses[place].buffer == buffer ? &uses[place] : NULL;
}

/* Adds a later use of the same buffer. */
static inline void use_extend(struct use *use, const struct use *later)
{
    if (later->writes)
        use->keeps_pointers = later->keeps_pointers && (!use->writes || use->keeps_pointers);
    use->writes |= later->writes;
    use->touched = spans_join(use->touched, later->touched);
    use->written = spans_join(use->written, later->written);
}

/* ---- The table (buffer.c). It also lists the buffers that were freed most recently. ---- */

/* The buffer that holds this byte, or NULL. */
struct buffer *buffer_holding(const void *pointer);

/* The same, or failing that the buffer that ends just before it. */
struct buffer *buffer_near(const void *pointer);

/* As buffer_holding, but makes an implicit buffer of the allocation that holds the byte, if there
 * is one that may stay on a device. It never waits. */
struct buffer *buffer_for(const void *pointer);

/* A buffer that has any of these bytes, or NULL. */
struct buffer *buffer_overlapping(const void *start, size_t bytes);

/* For a walk that may wait: gives the last buffer in the span, and cuts the span short of it. */
struct buffer *buffers_next(struct span *left);

/* Like buffer_near, but a pointer that names no live buffer is a failure of `call`. */
weft_status buffer_find(const char *call, const void *pointer, struct buffer **out);

/* The same, for a pointer that must be its buffer's base. */
weft_status buffer_find_by_base(const char *call, const void *base, struct buffer **out);

/* Makes a buffer with that copy, which it then releases as it ends. It has room for a reader. */
weft_status buffer_adopt(weft_device *device, const struct adopted_memory *memory, size_t bytes,
                         struct buffer **out);

struct buffer *buffer_at(size_t index); /* NULL past the last */
void buffer_unreference(struct buffer *buffer);
void buffers_after_fork(void);

/* As host_retire. May wait. */
weft_status buffers_retire(struct span span, bool keeps);

static inline size_t buffer_bytes_from(const struct buffer *buffer, const void *pointer)
{
    return (size_t)(buffer->base + buffer->bytes - (const char *)pointer);
}

/* ---- Copies on devices (mirror.c) ---- */

static inline struct mirror *mirror_on(const struct buffer *buffer, const weft_device *device)
{
    struct mirror *mirror = buffer->mirrors;
    while (mirror && mirror->device != device) mirror = mirror->next;
    return mirror;
}

/* Gives the buffer memory on the device, if that needs any and has none yet. The second also fixes
 * it there for good. Both may wait. */
weft_status mirror_reserve(struct buffer *buffer, weft_device *device);
weft_status mirror_lend(struct buffer *buffer, weft_device *device);

/* Places a copy at an aligned offset of a slab, unless the buffer has one there or has been freed.
 * The second ends one use of a slab. Both may wait. */
weft_status mirror_add_in(struct buffer *buffer, weft_device *device, struct slab *slab,
                          size_t offset);
void slab_release(struct slab *slab, const weft_device *device);

/* Tries to put some buffers' copies in one allocation (gather.c). If they were not, it says so, and
 * is to be called again. `bound` are the caller's uses, any of which may lose its copy. May wait.
 */
weft_status mirrors_gather(struct buffer *const *buffers, size_t count, weft_device *device,
                           const struct use *bound, size_t bound_count, bool *has_moved);

/* Gives an adopted buffer its first copy, unless another buffer has some of the same memory. */
weft_status mirror_adopt(struct buffer *buffer);
void adopted_memory_release(const weft_device *device, void *memory);

/* Where `pointer` is in that memory, and how large the memory is. */
struct place mirror_place(const struct buffer *buffer, const weft_device *device,
                          const void *pointer);
size_t mirror_bytes(const struct buffer *buffer);

static inline struct place mirror_place_in(const struct buffer *buffer, const struct mirror *mirror,
                                           uintptr_t address)
{
    return (struct place){mirror->place.memory,
                          mirror->place.offset + (address - (uintptr_t)buffer->base)};
}

/* The buffer must be out of use, and for the first, claimed. The second leaves the host's pages
 * open, whatever they hold. Both may wait. */
void mirror_free(struct buffer *buffer, struct mirror *mirror);
void mirrors_free(struct buffer *buffer);

void mirrors_after_fork(struct buffer *buffer);

/* Sends a buffer's data home and frees its copy, unless work has bound it. May wait. */
weft_status mirror_evict(struct buffer *buffer, const weft_device *device);

/* Allocates on a device, and evicts buffers if it must (eviction.c). May wait. */
weft_status device_alloc(weft_device *device, size_t bytes, void **memory);

/* Keeps a freed array's memory for the next of its size, and returns whether it did. May wait. */
bool device_keep_spare(weft_device *device, void *memory, size_t bytes);

/* Frees a spare or evicts one buffer, and returns whether it could. May wait. */
bool device_make_room(weft_device *device);

/* ---- Transfers (staleness.c and transfer.c) ---- */

/* Whether these bytes are known to be current there. A NULL device is the host. */
bool mirror_is_current(const struct buffer *buffer, const weft_device *device, struct span span);

/* Reads part of a buffer that has no unfinished writer, from wherever it is current. May wait. */
weft_status mirror_read(struct buffer *buffer, void *to, const void *from, size_t bytes);

/* `buffer` is NULL for memory that is not one. `start` is from transfer_clock. */
void transfer_count(struct buffer *buffer, weft_device *device, bool to_device, size_t bytes,
                    double start);
double transfer_clock(void);
weft_transfers transfers_so_far(void);

/* ---- What comes home unasked (pull.c). All may wait. ---- */

/* Brings bytes of a buffer that the caller has claimed home, as transfer_home does. */
weft_status buffer_pull(struct buffer *buffer, struct span span, enum rights rights);

/* Serves a fault or a hold. */
weft_status pull_for_host(struct span span, bool writes, bool is_fault, const struct site *site);

/* Brings home what a device has written to exposed blocks: of these bytes, or of all the buffers
 * that were last written through a shared queue. */
weft_status pull_exposed(struct buffer *buffer, struct span span);
weft_status pull_lent(const weft_queue *queue);

void pull_before_fork(void);
void pull_before_exit(void);

/* ---- Order (coherence.c) ---- */

/* Waits until no other thread is moving the buffer, and keeps them all from it and from starting
 * work on it. The buffer may have been freed meanwhile, but its struct lasts. */
void buffer_claim(struct buffer *buffer);
void buffer_unclaim(struct buffer *buffer);

/* Between these two, the buffers are not evicted, and their structs last. */
static inline void uses_bind(const struct use *uses, size_t count)
{
    for (const struct use *use = uses; use < uses + count; use++) {
        use->buffer->references++;
        use->buffer->binders++;
    }
}

static inline void uses_unbind(const struct use *uses, size_t count)
{
    for (const struct use *use = uses; use < uses + count; use++) {
        use->buffer->binders--;
        buffer_unreference(use->buffer);
    }
}

/* Brings all data home, and returns with the lock, which a fork needs, and with shadows forbidden.
 * May wait. */
void uses_stop_for_fork(void);
void uses_after_fork(void);

/* Returns once the uses could be handed to the queue, or to the host if that is NULL: their copies
 * there are current, and earlier work that the queue cannot itself wait for is done. May wait. */
weft_status uses_settle(const struct use *uses, size_t count, weft_queue *queue);

/* Has a device's queue wait for the rest of that earlier work. */
weft_status uses_follow(const struct use *uses, size_t count, weft_queue *queue);

/* Notes settled uses as those of the work with this mark. Returns whether it may write exposed
 * blocks, which its caller must then bring home. */
bool uses_commit(const struct use *uses, size_t count, struct mark mark);

/* The use that a program's call asks for with a pointer and a mode (access.c). */
weft_status use_find(const char *call, const void *pointer, int32_t mode, struct use *use);

/* Settles a use that the program makes by itself, of the copy on the queue's device or on the host.
 * It is as uses_settle and uses_commit, but leaves nothing for the queue to wait for. */
weft_status use_grant(const struct use *use, weft_queue *queue);

/* Makes all of an idle buffer current on a device that has a copy of it. May wait. */
weft_status buffer_push(struct buffer *buffer, weft_device *device);

/* Returns once no work or move uses the buffer. May wait. */
void buffer_await_idle(struct buffer *buffer);

weft_status buffer_reserve_reader(struct buffer *buffer);
weft_status buffer_check_live(const struct buffer *buffer);

/* Fails if work that wrote the buffer has failed. */
weft_status buffer_check_sound(const struct buffer *buffer);

#endif
