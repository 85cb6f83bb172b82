/* How a program's parallel loops reach libweft. See <weft/abi.h> first.
 *
 * Host code knows only hooks: weak, hidden functions that weftcc's link defines. So an object that
 * is linked without Weft runs its loops as they were written.
 *
 *     if (!(loop_hook && loop_hook(&captures)))
 *         the directive and its loop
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
    /* It has one loop, so no other relies on how that is shared out. */
    WEFT_ABI_REGION_ONE_LOOP = 8
};

typedef struct weft_abi_region {
    uint32_t version, flags, line;
    const char *file;
    void **state; /* one pointer, at first NULL, for the runtime's use */
} weft_abi_region;

/* WEFT_ABI_OPEN returns whether one thread is to run the region. `team` has any contents before. */
__attribute__((visibility("default"))) int weft_abi_region_step(const weft_abi_region *region,
                                                                void *team, int step);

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
    WEFT_ABI_LOOP_RACES = 16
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

/* Returns whether the loop has been run or queued; if not, the host runs it. Under
 * WEFT_ABI_LOOP_SHARES each thread of the team calls it, and all get the same answer. */
__attribute__((visibility("default"))) int weft_abi_loop_run(const weft_abi_loop *loop,
                                                             void *captures);

/* For a launcher. Returns whether the launch was made. Results in the launcher's own variables are
 * there when it returns. */
__attribute__((visibility("default"))) int
weft_abi_loop_launch(weft_abi_attempt *attempt, const weft_range *range, const void *arguments);

/* For a launcher that will not launch, with the reason in the user's terms. Returns 0. */
__attribute__((visibility("default"))) int weft_abi_loop_decline(weft_abi_attempt *attempt,
                                                                 const char *reason);

#endif
