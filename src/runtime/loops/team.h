/* The teams of a program's `parallel` regions.
 *
 * The threads of a team hold a meeting at each loop that they share. If they agree on all that it
 * reads of their own, thread 0, the leader, launches the whole loop. The others wait meanwhile, and
 * are its crew on a CPU. All leave with the same answer. */
#ifndef WEFT_RUNTIME_LOOPS_TEAM_H
#define WEFT_RUNTIME_LOOPS_TEAM_H

#include <stdalign.h>

#include "runtime/loops/records.h"
#include "support/beacon.h"
#include "support/crew.h"

enum { REST_BITS = 9 };

/* The loops that a team leaves to the host for now, without meeting. Its threads read this as they
 * please, so the leader changes it only while they are all at a meeting, or have yet to start. */
struct rests {
    bool is_taken;
    unsigned era;          /* placement's */
    uint64_t loops_passed; /* by the teams so far */
    struct rest {
        const weft_abi_loop *loop;
        uint64_t end; /* in loops passed */
    } loops[1 << REST_BITS];
};

struct arrival;
struct outlay;
struct desk;

/* It lies in the words that the region's opener provides. Each part has a cache line. */
struct team {
    alignas(64) const weft_abi_region *region;
    uintptr_t frame;     /* the opener's stack pointer */
    struct rests *rests; /* or NULL */
    uint64_t loops_passed;
    bool is_alone;         /* it has one thread, for Weft's sake */
    bool is_as_written;    /* the host runs its loops, because that is faster */
    int64_t opened;        /* in nanoseconds, if it is being timed; or 0 */
    struct outlay *outlay; /* then, its opener's */

    alignas(64) struct beacon arrivals; /* at a meeting, or at the end of a share */
    const struct arrival *_Atomic last;
    const char *_Atomic difference;

    alignas(64) struct beacon calls; /* the leader's: to take a share, or to leave */
    crew_share *share;               /* or NULL to leave */
    void *context;
    int threads;
    struct desk *launcher; /* NULL if the host is to run the loop */
};

/* One thread's place in a team. */
struct seat {
    struct crew crew; /* first, so that it leads here */
    struct team *team;
    int level, number;
    enum patience patience;
    unsigned arrivals, calls; /* that it knows of */
    uint64_t loops_passed;
};

void seat_take(struct seat *seat, struct team *team, const weft_abi_module *module);

/* Counts a loop that the team shares, and says whether that is at rest. */
bool team_passes(struct seat *seat, const weft_abi_loop *loop);

/* For each thread but the leader. Returns the desk from which the loop was launched, or NULL. */
struct desk *team_attend(struct seat *seat, const weft_abi_loop *loop, const void *captures);

/* The leader's part of a meeting. The first waits for all, and returns the name of something that
 * they do not agree on, or NULL. The second leaves the loop to the host, for that many loops. */
const char *team_gather(struct seat *seat, const weft_abi_loop *loop, const void *captures);
void team_rest(struct seat *seat, const weft_abi_loop *loop, uint64_t loops);
void team_dismiss(struct seat *seat, struct desk *launcher);

/* Ends the rests of an earlier era. */
void rests_update(struct rests *rests, unsigned era);

#endif
