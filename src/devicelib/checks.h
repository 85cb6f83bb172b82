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

weft_status check_call(const char *name, const weft_queue *queue, size_t count,
                       size_t element_bytes);

/* One of a call's arrays. */
struct array {
    const char *name;
    const void *start;
    size_t bytes;
};

/* Refuses an array that is NULL but not empty, or that overlaps the scratch for `count` elements.
 * The list ends with a NULL name. */
weft_status check_arrays(const char *name, const struct array *arrays, size_t count,
                         const void *scratch);

/* Checks the caller's scratch and sets *own to NULL, or, if there is none, allocates *own. */
weft_status take_scratch(const char *name, weft_queue *queue, size_t count, void *scratch,
                         void **own);

#endif
