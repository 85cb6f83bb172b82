/* The checks that every algorithm makes before its first launch. The launches check the rest. */
#ifndef WEFT_DEVICELIB_CHECKS_H
#define WEFT_DEVICELIB_CHECKS_H

#include <stdbool.h>

#include <weft/algorithms.h>

#define TRY(call)                               \
    do {                                        \
        const weft_status status_ = (call);     \
        if (status_ != WEFT_OK) return status_; \
    } while (0)

bool overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes);

/* Whether to take the kernels that are shaped for a CPU. */
static inline bool is_host_cpu(const weft_device_properties *device)
{
    return device->type == WEFT_DEVICE_CPU && device->host_memory;
}

weft_status check_type(const char *name, int32_t type);
size_t type_bytes(int32_t type);

/* The widest word that elements of this size, at these two places, can be moved in. */
int word_bytes(size_t element_bytes, const void *a, const void *b);

weft_status check_call(const char *name, const weft_queue *queue, size_t count,
                       size_t element_bytes);

/* One of a call's arrays. */
struct array {
    const char *name;
    const void *start;
    size_t bytes;
};

/* The scratch that a call was given, which may be NULL, and what the call needs of it. */
struct scratch {
    void *start;
    size_t bytes;
    const char *formula;  /* how the user finds `bytes` */
    size_t checked_bytes; /* how many take_scratch checks, by filling them */
};

/* Refuses an array that is NULL but not empty, or that overlaps the scratch. The list ends with a
 * NULL name. */
weft_status check_arrays(const char *name, const struct array *arrays, struct scratch scratch);

/* Checks the caller's scratch and sets *own to NULL, or, if there is none, allocates *own. */
weft_status take_scratch(const char *name, weft_queue *queue, struct scratch scratch, void **own);

#endif
