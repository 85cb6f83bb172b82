/* A lane's stopwatches belong to whichever thread is putting work on it. Work is never failed for
 * want of its time. */
#include "runtime/plan/stopwatch.h"

#include "support/clock.h"

enum { STOPWATCHES = 32 };

#define FOR_STOPWATCHES(each, lane)                                                        \
    for (struct stopwatch *each = (lane)->stopwatches; /* NOLINT(bugprone-macro-paren*) */ \
         (each) && (each) < (lane)->stopwatches + STOPWATCHES; (each)++)

static bool record(const struct lane *lane, void **event)
{
    return lane->device->backend->record(lane->native, true, event) == WEFT_OK;
}

struct stopwatch *stopwatch_start(struct lane *lane, struct stopwatch *wanted)
{
    if (device_is_host(lane->device)) {
        wanted->start = clock_seconds();
        return wanted;
    }
    if (!lane->stopwatches) lane->stopwatches = calloc(STOPWATCHES, sizeof *lane->stopwatches);
    FOR_STOPWATCHES(own, lane)
    {
        if (own->ticket) continue;
        own->keep = wanted->keep;
        own->subject = wanted->subject;
        own->scale = wanted->scale;
        return record(lane, &own->events[0]) ? own : NULL;
    }
    return NULL;
}

double stopwatch_stop(struct lane *lane, struct stopwatch *stopwatch)
{
    if (!stopwatch) return 0;
    if (!device_is_host(lane->device)) {
        if (record(lane, &stopwatch->events[1])) stopwatch->ticket = lane->ticket;
        return 0;
    }
    const double seconds = clock_seconds() - stopwatch->start;
    if (stopwatch->keep) stopwatch->keep(stopwatch->subject, seconds, stopwatch->scale);
    return seconds;
}

void stopwatches_read(struct lane *lane, uint64_t completed)
{
    FOR_STOPWATCHES(s, lane)
    {
        if (!s->ticket || s->ticket > completed) continue;
        double seconds;
        if (s->keep && lane->device->backend->elapsed(lane->native, s->events[0], s->events[1],
                                                      &seconds) == WEFT_OK)
            s->keep(s->subject, seconds, s->scale);
        s->ticket = 0;
    }
}

void stopwatches_cancel(struct lane *lane)
{
    FOR_STOPWATCHES(s, lane) s->keep = NULL;
}

void stopwatches_destroy(struct lane *lane)
{
    FOR_STOPWATCHES(s, lane)
    for (int k = 0; k < 2 && !lane->device->inherited; k++)
        if (s->events[k]) lane->device->backend->event_destroy(lane->native, s->events[k]);
    free(lane->stopwatches);
}
