/* One run of a loop, from its hook to its launch. */
#ifndef WEFT_RUNTIME_LOOPS_ATTEMPT_H
#define WEFT_RUNTIME_LOOPS_ATTEMPT_H

#include "runtime/loops/apart.h"
#include "runtime/loops/thread.h"
#include "runtime/queue/work.h"

/* As a reviewer, for placement. */
struct placer {
    weft_status (*review)(struct placer *placer, struct work *work); /* or NULL */
};

struct weft_abi_attempt {
    struct reviewer reviewer; /* first, so that it leads here */
    const weft_abi_module *module;
    const weft_abi_loop *loop;
    struct loop_record *record;
    struct host_thread *thread;
    struct history *history;
    struct seat *seat;     /* in the team that shares it, or NULL */
    bool is_refused;       /* it could not be a launch, as against being better off on the host */
    bool may_rest;         /* it would be better off there next time too */
    struct placer *placer; /* these two are of the launch under review */
    const weft_device *device;
    struct aparts aparts;
};

/* Launches on the thread's queue for that side, whose device is NULL for the CPU. The placer may be
 * NULL. A failure has changed nothing. If it came too late for that, or is a mistake that the check
 * device found, the program ends. */
weft_status attempt_launch(weft_abi_attempt *attempt, enum side side, const weft_device *device,
                           const weft_range *range, const void *arguments, struct placer *placer);

/* Both leave the loop to the host, and return 0. The first takes NULL for the last reason again,
 * and the second a constant. */
int attempt_refuse(weft_abi_attempt *attempt, const char *reason);
int attempt_forgo(weft_abi_attempt *attempt, const char *reason);

#endif
