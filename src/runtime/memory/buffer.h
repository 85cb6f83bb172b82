/* Buffers: where their copies are, which are current, and what work they wait for. All that is
 * declared here needs the runtime's lock. */
#ifndef WEFT_RUNTIME_MEMORY_BUFFER_H
#define WEFT_RUNTIME_MEMORY_BUFFER_H

#include "runtime/core/device.h"
#include "runtime/queue/timeline.h"
#include "support/pages.h"

/* A device's copy lies as far from a multiple of this as the host's does. */
enum { BUFFER_ALIGNMENT = 256 };

/* A buffer's copy on one device. It stays where it is until the buffer is freed. */
struct mirror {
    struct mirror *next;
    weft_device *device;
    struct place place; /* of the buffer's first byte */
    bool current;
};

struct buffer {
    char *base;
    size_t bytes;
    uint64_t number; /* in order of creation, from 1 */
    bool wrapped;     /* it is the program's own memory */
    bool is_implicit; /* and the program did not ask for it */
    struct pages pages;
    weft_device *adopted_on; /* where its copy is the program's own memory, or NULL */
    struct adopted_memory adopted;
    size_t references; /* to this struct: the table's, and those of graphs */
    bool freed;
    size_t place_in_graph; /* a hint, for the graph that is listing its buffers */

    bool host_current;
    bool dead;   /* discarded, and not written since: any copy will do */
    bool moving; /* a thread is copying it with the lock dropped */
    struct mirror *mirrors;
    const struct mirror *watcher; /* its copy on the check device; see watch.h */
    int32_t host_rights;          /* while it is watched: 0, WEFT_READ or WEFT_READ_WRITE */
    weft_device *pinned_by;

    struct mark writer;
    struct mark *readers; /* since that write; at most one for each queue */
    size_t reader_count, reader_capacity;
    struct failure failure;

    weft_transfers transfers;
    char name[64]; /* for the profile, after its number */
};

/* What a piece of work does to a buffer. */
struct use {
    struct buffer *buffer;
    bool writes;
    bool overwrites; /* writes every byte and reads none */
};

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

static inline size_t buffer_bytes_from(const struct buffer *buffer, const void *pointer)
{
    return (size_t)(buffer->base + buffer->bytes - (const char *)pointer);
}

/* ---- Copies on devices (mirror.c). A NULL device, or one with host memory, is the host. ---- */

/* Gives the buffer memory on the device, if it has none there yet. */
weft_status mirror_reserve(struct buffer *buffer, weft_device *device);

/* Gives an adopted buffer its first copy, unless another buffer has some of the same memory. */
weft_status mirror_adopt(struct buffer *buffer);
void adopted_memory_release(const weft_device *device, void *memory);

/* Where `pointer` is in that memory, and how large the memory is. */
struct place mirror_place(const struct buffer *buffer, const weft_device *device,
                          const void *pointer);
size_t mirror_bytes(const struct buffer *buffer);

bool mirror_is_current(const struct buffer *buffer, const weft_device *device);

/* Declares this copy current and all others stale. */
void mirror_make_only(struct buffer *buffer, const weft_device *device);

/* Brings a stale copy up to date. The buffer must have no unfinished writer. May wait. */
weft_status mirror_refresh(struct buffer *buffer, weft_device *device);

/* Reads part of such a buffer from wherever it is current. May wait. */
weft_status mirror_read(struct buffer *buffer, void *to, const void *from, size_t bytes);

/* The buffer must be out of use. This may drop the lock. */
void mirrors_free(struct buffer *buffer);

/* `buffer` is NULL for memory that is not one. `start` is from transfer_clock. */
void transfer_count(struct buffer *buffer, weft_device *device, bool to_device, size_t bytes,
                    double start);
double transfer_clock(void);

/* ---- Order and staleness (coherence.c) ---- */

/* Returns once the uses could be handed to the queue, or to the host if that is NULL: their copies
 * there are current, and earlier work that the queue cannot itself wait for is done. May wait. */
weft_status uses_settle(const struct use *uses, size_t count, weft_queue *queue);

/* Has a device's queue wait for the rest of that earlier work. */
weft_status uses_follow(const struct use *uses, size_t count, weft_queue *queue);

/* Notes settled uses as those of the work with this mark. */
void uses_commit(const struct use *uses, size_t count, struct mark mark);

/* The use that a program's call asks for with a pointer and a mode (access.c). */
weft_status use_find(const char *call, const void *pointer, int32_t mode, struct use *use);

/* Settles a use that the program makes by itself, of the copy on the queue's device or on the host.
 * It is as uses_settle and uses_commit, but leaves nothing for the queue to wait for. */
weft_status use_grant(const struct use *use, weft_queue *queue);

/* Returns once no work or move uses the buffer. May wait. */
void buffer_await_idle(struct buffer *buffer);

weft_status buffer_reserve_reader(struct buffer *buffer);
weft_status buffer_check_live(const struct buffer *buffer);

/* Fails if work that wrote the buffer has failed. */
weft_status buffer_check_sound(const struct buffer *buffer);

#endif
