/* The profiler: its ledger of tallies (profile.c), timing on devices (timer.c), the report
 * (report.c), the trace (trace.c), and ranges for NVIDIA's tools (nvtx.c).
 *
 * While it is off, all that it costs a launch is a look at one flag. */
#ifndef WEFT_RUNTIME_PROFILE_PROFILE_H
#define WEFT_RUNTIME_PROFILE_PROFILE_H

#include <stdatomic.h>

#include "runtime/queue/work.h"

enum { PROFILE_TIMES = 1, PROFILE_MARKS = 2 };
extern atomic_int profile_mode;

static inline bool profile_is(int mode)
{
    return atomic_load_explicit(&profile_mode, memory_order_relaxed) & mode;
}

/* Reads the environment. */
void profile_start(void);

/* Measures the device's bandwidth now, if a report will need it at exit. */
void profile_meet_device(weft_device *device);

/* In bytes a second, or 0 if it cannot be measured (bandwidth.c). */
double device_bandwidth(weft_device *device);

/* Seconds since the profiler started. */
double profile_now(void);

/* ---- The ledger. All need the runtime's lock. Tallies are never freed. ---- */

struct tally {
    weft_profile_entry figures;
    weft_device *device;
    struct tally *parent;   /* of a region */
    struct puller *pullers; /* of transfers to the host */
    uint64_t saved_bytes;   /* by fusion */
    bool listed;
};

/* NULL if there is no memory, which every function that takes a tally allows. */
struct tally *tally_get(int32_t kind, weft_device *device, const char *name);

/* Adds one call that began at `start`. Calls with one `track` in the trace nest or follow on. */
void tally_add(struct tally *tally, double start, double seconds, size_t bytes, int64_t track);

/* In order of first call; NULL past the last. */
struct tally *tally_at(size_t index);

/* The thread's innermost region, or NULL. It needs no lock. */
struct tally *profile_region(void);

/* Names the buffers of a launch that have no name yet after its parameters. */
void profile_name_buffers(const struct work *work);

void profile_transfer(const struct buffer *buffer, weft_device *device, bool to_device,
                      size_t bytes, double start);
void profile_compiled(weft_device *device, const struct launch *launches, size_t count,
                      double start);

/* ---- The host code that data comes home for (sites.c) ---- */

enum { SITE_FRAMES = 24 };

struct site {
    void *frames[SITE_FRAMES];
};

/* Called before the profiler is turned on. */
void sites_start(void);

/* The calling thread's, if the profiler is on. It is safe in a signal handler. */
void site_capture(struct site *site);

/* These two need the lock, and the third takes it. Its tally may be a copy. */
void tally_add_puller(struct tally *tally, const struct site *site, size_t bytes);
void tally_reset_pullers(struct tally *tally);
void pullers_print(FILE *out, const struct tally *tally);

/* ---- Timing ---- */

/* Performs a step, as step_perform does, and times and marks it. */
weft_status timer_perform(const struct step *step, struct lane *lane);

/* Books the queue's work that is known to be over. Needs the lock. */
void timers_collect(weft_queue *queue);

/* Keeps a queue from getting too far ahead of its timers. Needs the lock, and may wait. */
void timers_throttle(weft_queue *queue);

void timers_destroy(struct lane *lane);

/* ---- The trace. Both need the lock. ---- */

void trace_add(const struct tally *tally, double start, double seconds, size_t bytes,
               int64_t track);
void trace_clear(void);

/* Tracks above this are queues, and those below are threads. */
enum { FIRST_QUEUE_TRACK = 1 << 24 };

/* ---- NVTX ---- */

/* Whether a tool is attached, and wants ranges. */
bool nvtx_start(void);
void nvtx_push(const char *name);
void nvtx_pop(void);

#endif
