/* A survey of the pointers that a launch's items may load: each pool's, and the buffers that they
 * lead into. It keeps what it read, so that a later launch can tell that it still holds. All that
 * is declared here needs the lock. */
#ifndef WEFT_RUNTIME_MEMORY_SURVEY_H
#define WEFT_RUNTIME_MEMORY_SURVEY_H

#include <weft/abi_walk.h>

#include "runtime/queue/work.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define SURVEY_LIST(T)          \
    struct {                    \
        T *items;               \
        size_t count, capacity; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* One of a pool's pointers, of which no two are equal. */
struct stored_pointer {
    char *address;
    struct buffer *buffer; /* referenced */
};

struct surveyed_pool {
    SURVEY_LIST(struct stored_pointer) pointers;
    SURVEY_LIST(struct buffer *) buffers; /* by address */
    size_t largest_bytes, total_bytes;
    bool has_repeats; /* one pointer was read more than once */
};

/* A buffer that some pools lead into. */
struct member {
    struct buffer *buffer;
    uint64_t pools; /* a bit for each */
};

/* Evenly spaced places of pointers, whose values follow those of the run before. */
struct pointer_run {
    const char *first;
    size_t step, count;
    struct buffer *buffer; /* referenced; or NULL */
    uint64_t revision;     /* the buffer's, when they were last read */
    bool is_sealed;        /* at that revision, the host could not write them */
};

/* What the survey depends on in one of the launch's own arrays. */
struct root {
    const char *pointer;
    struct span touched;
    bool is_unreached;
};

struct survey {
    uint64_t serial; /* no other has the same */
    struct surveyed_pool *pools;
    size_t pool_count;
    SURVEY_LIST(struct member) members; /* by address */
    bool are_plain;                     /* all of those, when they were last looked at */
    uint64_t changes_seen;              /* buffer_changes, then */
    bool borrows; /* some pointers lead to memory that only the host can use */

    SURVEY_LIST(struct root) roots;
    SURVEY_LIST(struct pointer_run) runs;
    SURVEY_LIST(uintptr_t) values;
    SURVEY_LIST(const char *) strays; /* that led to no memory */
};

/* For a resolved launch. It refuses a pointer that the device could not follow. After a failure the
 * survey must still be cleared. May wait. */
weft_status survey_make(struct survey *survey, const struct work *work, const weft_device *device);

/* Whether it started from the same arrays, and then whether all that it read is unchanged. The
 * second may wait. */
bool survey_has_roots(const struct survey *survey, const struct work *work);
bool survey_holds(struct survey *survey);

/* Whether all its members are plain. */
bool survey_is_plain(struct survey *survey);

/* After a launch: notes which places are now protected, and so need not be read again. */
void survey_seal(struct survey *survey);

const struct member *survey_member(const struct survey *survey, const struct buffer *buffer);
void survey_clear(struct survey *survey);

#endif
