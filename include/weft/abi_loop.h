/* How a program's parallel loops reach libweft. See <weft/abi.h> first.
 *
 * Host code knows only hooks: weak, hidden functions that weftcc's link defines. So an object that
 * is linked without Weft runs its loops as they were written.
 *
 *     if (!(loop_hook && loop_hook(&captures))) {
 *         the directive and its loop
 *         if (loop_hook) loop_hook(WEFT_ABI_LOOP_END);
 *     }
 *
 *     void *team[WEFT_ABI_TEAM_WORDS];
 *     #pragma omp parallel shared(team) if (!(region_hook && region_hook(team, WEFT_ABI_OPEN)))
 *     {
 *         if (region_hook) region_hook(team, WEFT_ABI_JOIN);
 *         the region's code
 *         if (region_hook) region_hook(team, WEFT_ABI_LEAVE);
 *     }
 *
 * A loop's hook calls weft_abi_loop_run with its descriptor, and a region's weft_abi_region_step.
 */
#ifndef WEFT_ABI_LOOP_H
#define WEFT_ABI_LOOP_H

#include <weft/abi.h>

/* ---- The executable or shared library that a hook is in ---- */

/* Its OpenMP library is the one that its own code is bound to, which may be static or private. */
typedef struct weft_abi_module {
    int (*level)(void), (*thread_num)(void), (*num_threads)(void); /* NULL if it has none */
    const struct weft_abi_loop *const *loops, *const *loops_end;   /* those that are kernels */
} weft_abi_module;

#define WEFT_ABI_LIST_LOOP(loop)                    \
    static const weft_abi_loop *const loop##_listed \
        __attribute__((used, section("weft_loop_list"))) = &(loop)

int weft_abi_omp_level(void) __asm__("omp_get_level") __attribute__((weak));
int weft_abi_omp_thread_num(void) __asm__("omp_get_thread_num") __attribute__((weak));
int weft_abi_omp_num_threads(void) __asm__("omp_get_num_threads") __attribute__((weak));

int weft_abi_omp_max_threads(void) __asm__("omp_get_max_threads") __attribute__((weak));

/* For a launcher: how many threads the host would share a loop among. */
static inline int64_t weft_abi_loop_threads(void)
{
    const int here = weft_abi_omp_num_threads ? weft_abi_omp_num_threads() : 1;
    return here > 1 || !weft_abi_omp_max_threads ? here : weft_abi_omp_max_threads();
}

/* The linker defines these. */
extern const struct weft_abi_loop *const __start_weft_loop_list[]
    __attribute__((weak, visibility("hidden")));
extern const struct weft_abi_loop *const __stop_weft_loop_list[]
    __attribute__((weak, visibility("hidden")));

static inline const weft_abi_module *weft_abi_this_module(void)
{
    static const weft_abi_module module = {weft_abi_omp_level, weft_abi_omp_thread_num,
                                           weft_abi_omp_num_threads, __start_weft_loop_list,
                                           __stop_weft_loop_list};
    return &module;
}

/* ---- Regions ---- */

enum { WEFT_ABI_TEAM_WORDS = 32 };
enum { WEFT_ABI_OPEN, WEFT_ABI_JOIN, WEFT_ABI_LEAVE };

/* weft_abi_region.flags: what the link has proven of the region and of all that it calls. */
enum {
    /* Its loops may be launches. Its threads wait for each other only as OpenMP's constructs make
     * them, so a barrier before and after a loop does no harm. */
    WEFT_ABI_REGION_LAUNCHES = 1,
    /* One thread may run it: its loops are all kernels, and the rest does not depend on the team.
     */
    WEFT_ABI_REGION_ALONE = 2,
    /* All threads would hold the same pointers, but for those into their stacks and thread-local
     * storage. */
    WEFT_ABI_REGION_UNIFORM = 4,
    /* Nothing in it relies on how a loop's iterations are dealt to its threads. */
    WEFT_ABI_REGION_ANY_DEAL = 8,
    /* One of its loops is WEFT_ABI_LOOP_ROUNDS. */
    WEFT_ABI_REGION_ROUNDS = 16
};

typedef struct weft_abi_region {
    uint32_t version, flags, line;
    const char *file;
    void **state; /* one pointer, at first NULL, for the runtime's use */
} weft_abi_region;

/* `words` are the team's, and `frame` is the stack pointer of the hook's caller. */
__attribute__((visibility("default"))) int weft_abi_region_enter(const weft_abi_module *module,
                                                                 const weft_abi_region *region,
                                                                 void *words, int step,
                                                                 void *frame);

/* WEFT_ABI_OPEN returns whether one thread is to run the region. `team` has any contents before. */
__attribute__((always_inline)) static inline int weft_abi_region_step(const weft_abi_region *region,
                                                                      void *team, int step)
{
    return weft_abi_region_enter(weft_abi_this_module(), region, team, step, __builtin_dwarf_cfa());
}

/* ---- Loops ---- */

/* weft_abi_loop.flags. The first two are the attributes of ir/loops.h. */
enum {
    WEFT_ABI_LOOP_SHARES = 1,
    WEFT_ABI_LOOP_OPTIONAL = 2,
    /* It reduces into a thread's own variables, or leaves other values there that are not dead. */
    WEFT_ABI_LOOP_LEAVES_OWN = 4,
    /* It has a floating reduction, so as the program wrote it, it would give other bits. */
    WEFT_ABI_LOOP_ROUNDS = 8,
    /* It has a proven race, so only the check device runs it. */
    WEFT_ABI_LOOP_RACES = 16,
    /* As the program wrote it, one thread runs it. */
    WEFT_ABI_LOOP_SERIAL = 32,
    /* It has atomic, critical or locked updates. A launch keeps its own iterations apart, but not
     * other threads, so it declines inside a team that is not sharing the loop. */
    WEFT_ABI_LOOP_EXCLUDES = 64
};

/* What a loop reads of a thread's own. One thread may launch for a team only if all agree on it. */
typedef struct weft_abi_own {
    const char *name;
    const void *(*address)(const void *captures); /* in the calling thread */
    uint64_t bytes;
} weft_abi_own;

/* One run of a loop. */
typedef struct weft_abi_attempt weft_abi_attempt;

typedef struct weft_abi_loop {
    uint32_t version, flags, line;
    const char *file;
    /* Runs the prologue, calls weft_abi_loop_launch, and if that succeeds runs the epilogue and
     * returns 1. Otherwise it has changed nothing. NULL for a loop that stays on the host. */
    int (*launcher)(void *captures, weft_abi_attempt *attempt);
    const weft_abi_kernel *kernel; /* or NULL, likewise. Its name is "file:line" */
    const char *refusal;           /* or NULL for a kernel */
    uint32_t own_count;
    const weft_abi_own *owns;
    void **state; /* as a region's */
} weft_abi_loop;

__attribute__((visibility("default"))) int
weft_abi_loop_enter(const weft_abi_module *module, const weft_abi_loop *loop, void *captures);

/* In place of the captures: the host has finished the loop. Only timing depends on this call. */
#define WEFT_ABI_LOOP_END ((void *)1)

/* A hook's answer if the loop has been run and its team has met, so that it needs no barrier. */
enum { WEFT_ABI_LOOP_MET = 2 };

/* Returns whether the loop has been run or queued; if not, the host runs it. Under
 * WEFT_ABI_LOOP_SHARES each thread of the team calls it, and all get the same answer. */
static inline int weft_abi_loop_run(const weft_abi_loop *loop, void *captures)
{
    return weft_abi_loop_enter(weft_abi_this_module(), loop, captures);
}

/* For a launcher. Returns whether the launch was made. Results in the launcher's own variables are
 * there when it returns. */
__attribute__((visibility("default"))) int
weft_abi_loop_launch(weft_abi_attempt *attempt, const weft_range *range, const void *arguments);

/* For a launcher: the launch is to be refused if its kernel may touch these bytes. */
__attribute__((visibility("default"))) void weft_abi_loop_keep_apart(weft_abi_attempt *attempt,
                                                                     const void *start,
                                                                     int64_t bytes,
                                                                     const char *name);

/* For a launcher that loads what its loop might not have: whether that is sure not to fault. */
__attribute__((visibility("default"))) int weft_abi_loop_can_read(const void *pointer);

/* How many bytes lie from a pointer to the end of its allocation, or 0 if that is not known. */
__attribute__((visibility("default"))) int64_t weft_abi_loop_room(const void *pointer);

/* Other threads may be using what has not changed. `grain` is 1, or the bytes of an element that is
 * a number. */
__attribute__((always_inline)) static inline void
weft_abi_loop_store_changes(void *to, const void *old, const void *now, int64_t bytes,
                            int64_t grain)
{
    for (int64_t k = 0; k < bytes; k += grain) {
        uint64_t before = 0, after = 0;
        __builtin_memcpy(&before, (const char *)old + k, (uint64_t)grain);
        __builtin_memcpy(&after, (const char *)now + k, (uint64_t)grain);
        if (before != after) __builtin_memcpy((char *)to + k, &after, (uint64_t)grain);
    }
}

/* Room for the result of an array's reduction, which lasts until the launcher returns; or NULL. */
#define WEFT_ABI_LOOP_FREES __attribute__((cleanup(weft_abi_loop_free)))

static inline void *weft_abi_loop_allocate(int64_t count, int64_t element_bytes)
{
    return __builtin_calloc((uint64_t)count + 1, (uint64_t)element_bytes);
}

static inline void weft_abi_loop_free(void *pointer_to_room)
{
    __builtin_free(*(void **)pointer_to_room);
}

/* For a launcher that will not launch, with the reason in the user's terms. Returns 0. */
__attribute__((visibility("default"))) int weft_abi_loop_decline(weft_abi_attempt *attempt,
                                                                 const char *reason);

#endif
