/* What the files of the check device share.
 *
 * It runs a launch's items one by one, in order, and gives each a time. For every granule of memory
 * that the launch may write, a cell holds the time of the first item that touched it and whether it
 * was written. Since an item has finished before the next starts, that is enough to find every
 * race. Times only grow, so cells left by an earlier launch need no clearing. */
#ifndef WEFT_BACKENDS_CHECK_H
#define WEFT_BACKENDS_CHECK_H

#include <setjmp.h>
#include <stdatomic.h>

#include <weft/detail/check.h>

#include "backends/cpu/cpu.h"
#include "support/pages.h"
#include "support/text.h"

/* ---- memory.c ---- */

struct memory {
    char *data;
    size_t bytes;
    struct pages pages;
    size_t buffer_bytes;
    /* After a discard, 1 for each byte that has been written since. NULL once all have been. */
    unsigned char *written;
    size_t unwritten_bytes;
};

weft_status memory_alloc(void *device, size_t bytes, void **memory);
void memory_free(void *device, void *memory);
void *memory_address(struct place place);
weft_status memory_upload(void *queue, struct place to, const void *from, size_t bytes);
weft_status memory_download(void *queue, void *to, struct place from, size_t bytes);
weft_status memory_copy(void *queue, struct place to, struct place from, size_t bytes);
weft_status memory_fill(void *queue, struct place to, size_t bytes, const void *pattern,
                        size_t pattern_bytes);
void memory_describe(struct place start, size_t bytes);
void memory_forget(struct place start, size_t bytes);

/* The memory must have a map of what is written. The second drops one that is full. */
void memory_mark_written(struct memory *memory, size_t offset, size_t bytes);
void memory_tidy(struct memory *memory);

/* ---- A launch ---- */

/* The bits of a cell below its time. */
enum { WRITTEN_IN_LOOP = 1, WRITTEN_IN_GROUP = 2 };

/* The cells of one allocation or group variable. A queue keeps them from launch to launch. */
struct shadow {
    uint32_t *cells;
    size_t capacity;
    uintptr_t low;
    size_t bytes;
    unsigned shift; /* of a granule's size */
};

enum { WORD_SIZES = 4 }; /* 1, 2, 4 and 8 bytes */

/* An array of the launch, or a variable that a pointer may reach. */
struct object {
    uintptr_t low;
    size_t bytes; /* 0 if none may be accessed */
    /* For the short path: how many words of each size may take it, and the first one's cell. */
    size_t words[WORD_SIZES];
    uint32_t *cells;
    uint32_t birth;        /* older cells say nothing about it */
    bool starts_unwritten; /* a group variable that was declared without a value */
    size_t written_bytes;  /* so many at its start are known to have been written since */
    struct shadow *shadow; /* NULL if no two items can race on it */

    struct memory *memory;       /* an array's */
    const weft_abi_array *array; /* NULL for a variable */
    const int64_t *extents;      /* an array's */
    const weft_check_site *site; /* a variable's */
    uintptr_t origin;            /* where element 0 is */
    size_t element_bytes;
    struct object *next; /* of the variables that have been seen */
};

struct slot {
    struct object *variable; /* the one that it exposes or declares */
    bool wanders;            /* it may take up any object that was met lately */
};

enum { RECENT_BITS = 8 };

struct check_queue {
    void *cpu;
    uint32_t clock;
    struct shadow **shadows;
    size_t shadow_count;
    char *_Atomic assertion; /* the message of one that failed, until the next wait */
};

enum { DEEPEST_NEST = 8 };

struct level {
    const weft_check_site *site;
    int64_t lo, count;
};

/* A program's loop is named by its place, and its author knows nothing of items or parameters. */
static inline bool is_programs_loop(const struct launch *launch)
{
    return strchr(launch->kernel->name, ':');
}

struct check_run {
    weft_check check;
    uint32_t group_start, loop_start; /* a flat kernel is one item loop of one group */
    struct object **met; /* by each site last time, so that most accesses need no search */
    struct slot *slots;
    bool watches_nans;

    const struct launch *launch;
    weft_check_table table;
    struct check_queue *queue;
    struct object *arrays, *variables; /* the kernel's arrays are followed by their pools' parts */
    size_t array_count;
    struct object nothing;
    weft_check_settled settled[WEFT_ABI_MAX_ARRAYS];
    struct object *recent[1 << RECENT_BITS]; /* by a hash of the base that led there; or NULL */
    size_t shadows_used;

    /* For telling which item a time belongs to. These count ticks, and are never wound back. */
    int64_t wound_back, launch_tick, loop_tick;
    int64_t groups;         /* begun so far */
    uint32_t *group_starts; /* of the latest `logged` of them */
    size_t logged, log_capacity;
    struct level levels[DEEPEST_NEST];
    uint32_t depth; /* 0 outside item loops */

    /* The last store, which is looked at once it has happened. */
    struct store {
        const weft_check_site *site; /* NULL for none */
        const struct object *object;
        uintptr_t address;
        size_t bytes;
    } store;

    weft_status status;
    jmp_buf escape;
};

static inline struct check_run *run_of(weft_check *check)
{
    return (struct check_run *)check;
}

static inline const char *site_text(const struct check_run *run, uint32_t offset)
{
    return run->table.texts + offset;
}

/* launch.c */
weft_status check_launch(void *queue, const struct launch *launches, size_t count, void *prepared);
weft_status check_dry_run(void *queue, const struct launch *launch, const struct host_copy *copies);

/* Ends the launch with a failure that has just been set. */
_Noreturn void run_abandon(struct check_run *run, weft_status status);

/* objects.c */
void objects_bind_arrays(struct check_run *run);
void objects_release(struct check_run *run);
void *object_expose(weft_check *check, uint32_t site, const void *address, uint64_t bytes);
void object_declare(weft_check *check, uint32_t site, const void *address, uint64_t bytes);
weft_check_settled object_settle(weft_check *check, uint32_t site);
/* The object that the access is within, or else NULL and in `meant` the one it has left, if any. */
struct object *object_find(struct check_run *run, const weft_check_site *site, uintptr_t base,
                           uintptr_t address, size_t bytes, const struct object **meant);
/* Makes granules as small as `bits`, the low bits of an address and a size, call for. */
void shadow_refine(struct check_run *run, struct shadow *shadow, uintptr_t bits);

/* access.c */
void access_offer_words(weft_check *check);
void *access_element(weft_check *check, uint32_t site, const void *base, const void *address);
void *access_bytes(weft_check *check, uint32_t number, const void *base, const void *address,
                   uint64_t bytes);
void access_review_store(struct check_run *run);

/* clock.c */
void clock_start(struct check_run *run);
void clock_ring(weft_check *check);
/* Gives what follows a time of its own. */
void clock_advance(struct check_run *run);
void clock_begin_group(weft_check *check);
void clock_begin_items(weft_check *check, uint32_t site, uint32_t depth, int64_t lo, int64_t hi);
void clock_end_items(weft_check *check);
/* Adds "item (3, 4)", "item (y = 1, x = 2) of group 7" or "group 7". */
void clock_name(const struct check_run *run, uint32_t time, struct text *text);

/* report.c. Each abandons the launch. */
_Noreturn void report_stray(struct check_run *run, const weft_check_site *site,
                            const struct object *meant, uintptr_t address, size_t bytes);
_Noreturn void report_race(struct check_run *run, const weft_check_site *site,
                           const struct object *object, uintptr_t address, uint32_t cell);
_Noreturn void report_unwritten(struct check_run *run, const weft_check_site *site,
                                const struct object *object, uintptr_t address);
_Noreturn void report_nan(struct check_run *run, const weft_check_site *site,
                          const struct object *object, uintptr_t address);
_Noreturn void report_reduced_nan(weft_check *check, uint32_t number);
_Noreturn void report_subscript(weft_check *check, uint32_t number, uint32_t position,
                                int64_t subscript, int64_t extent, const void *base);
_Noreturn void report_division(weft_check *check, uint32_t site, int64_t divisor);

#endif
