/* The profiler's switch, its ledger, and named regions. */
#include "runtime/profile/profile.h"

#include <inttypes.h>
#include <search.h>
#include <time.h>
#include <unistd.h>

#include "runtime/core/lock.h"
#include "runtime/loops/records.h"
#include "runtime/plan/backlog.h"
#include "runtime/queue/queue.h"
#include "support/clock.h"
#include "support/text.h"

enum { DEEPEST_REGION = 64, RUN_NAME_BYTES = 256 };

atomic_int profile_mode;
static double origin;
static bool reports_at_exit;
static char *trace_path;

static void *all_tallies; /* a search tree */
static struct tally **listed;
static size_t listed_count, listed_capacity;

/* A region that began while the profiler was off has no tally. */
static _Thread_local struct open_region {
    struct tally *tally;
    double start;
} regions[DEEPEST_REGION];
static _Thread_local int region_depth;

double profile_now(void)
{
    return clock_seconds() - origin;
}

/* Each rank of a job needs a file of its own, so "%p" stands for the process's id. */
static void write_trace_at_exit(void)
{
    struct text path = {""};
    const char *mark = strstr(trace_path, "%p");
    if (mark)
        text_add(&path, "%.*s%d%s", (int)(mark - trace_path), trace_path, (int)getpid(), mark + 2);
    if (weft_profile_write_trace(mark ? path.string : trace_path) != WEFT_OK)
        log_warning("%s", weft_error_message());
}

static void report_at_exit(void)
{
    if (process_is_child()) return;
    if (reports_at_exit) weft_profile_print(stderr);
    if (trace_path) write_trace_at_exit();
}

void profile_start(void)
{
    origin = clock_seconds();
    reports_at_exit = boolean_setting("WEFT_PROFILE", false);
    const char *trace = getenv("WEFT_TRACE");
    if (trace && *trace) trace_path = strdup(trace);
    if (reports_at_exit || trace_path) {
        atexit(report_at_exit);
        sites_start();
        profile_mode |= PROFILE_TIMES;
    }
    if (nvtx_start()) profile_mode |= PROFILE_MARKS;
}

/* By the time of the report, a driver may have shut down. */
void profile_meet_device(weft_device *device)
{
    if (reports_at_exit || trace_path) process_drain_at_exit(queues_drain_for_exit);
    if (reports_at_exit) device_bandwidth(device);
}

static int compare_tallies(const void *left, const void *right)
{
    const struct tally *a = left, *b = right;
    if (a->figures.kind != b->figures.kind) return a->figures.kind - b->figures.kind;
    if (a->device != b->device) return (uintptr_t)a->device < (uintptr_t)b->device ? -1 : 1;
    return strcmp(a->figures.name, b->figures.name);
}

struct tally *tally_get(int32_t kind, weft_device *device, const char *name)
{
    const struct tally key = {
        {.kind = kind, .name = name, .device = device ? device->properties.selector : ""},
        .device = device};
    struct tally *const *found = tfind(&key, &all_tallies, compare_tallies);
    if (found) return *found;

    const size_t name_bytes = strlen(name) + 1;
    struct tally *tally = malloc(sizeof *tally + name_bytes);
    if (!tally) return NULL;
    *tally = key;
    tally->figures.name = memcpy(tally + 1, name, name_bytes);
    if (tsearch(tally, &all_tallies, compare_tallies)) return tally;
    free(tally);
    return NULL;
}

static bool list(struct tally *tally)
{
    if (listed_count == listed_capacity) {
        struct tally **grown = realloc(listed, (2 * listed_capacity + 64) * sizeof *grown);
        if (!grown) return false;
        listed = grown;
        listed_capacity = 2 * listed_capacity + 64;
    }
    listed[listed_count++] = tally;
    return tally->listed = true;
}

void tally_add(struct tally *tally, double start, double seconds, size_t bytes, int64_t track)
{
    if (!tally || !(tally->listed || list(tally))) return;
    tally->figures.calls++;
    tally->figures.seconds += seconds;
    tally->figures.bytes += bytes;
    trace_add(tally, start, seconds, bytes, track);
}

struct tally *tally_at(size_t index)
{
    return index < listed_count ? listed[index] : NULL;
}

void profile_name_buffers(const struct work *work)
{
    for (size_t a = 0; work->kind == WORK_LAUNCH && a < work->operand_count; a++) {
        struct buffer *buffer = work->operands[a].buffer;
        if (!work->operands[a].reads && !work->operands[a].writes) continue;
        /* One that has been in a transfer already keeps the name that it had then. */
        if (buffer && !buffer->name[0] && !buffer->transfers.to_device_count &&
            !buffer->transfers.to_host_count)
            snprintf(buffer->name, sizeof buffer->name, " (%s of %s)",
                     work->launch.kernel->arrays[a].name, work->name);
    }
}

void profile_transfer(const struct buffer *buffer, weft_device *device, bool to_device,
                      size_t bytes, double start)
{
    char name[RUN_NAME_BYTES] = "memory that is not a buffer";
    if (buffer) snprintf(name, sizeof name, "buffer %" PRIu64 "%s", buffer->number, buffer->name);
    const int32_t kind = to_device ? WEFT_PROFILE_TO_DEVICE : WEFT_PROFILE_TO_HOST;
    struct tally *tally = tally_get(kind, device, name);
    tally_add(tally, start, profile_now() - start, bytes, gettid());
    if (!tally || to_device) return;
    struct site own;
    const struct site *site = buffer ? buffer->puller : NULL;
    if (!site) site_capture(&own);
    tally_add_puller(tally, site ? site : &own, bytes);
}

static void run_name(const struct launch *launches, size_t count, char name[RUN_NAME_BYTES])
{
    size_t used = 0;
    for (size_t l = 0; l < count && used < RUN_NAME_BYTES; l++)
        used += (size_t)snprintf(name + used, RUN_NAME_BYTES - used, "%s%s", l ? "+" : "",
                                 launches[l].kernel->name);
}

void profile_compiled(weft_device *device, const struct launch *launches, size_t count,
                      double start)
{
    char name[RUN_NAME_BYTES];
    run_name(launches, count, name);
    tally_add(tally_get(WEFT_PROFILE_COMPILE, device, name), start, profile_now() - start, 0,
              gettid());
}

struct tally *profile_region(void)
{
    return region_depth ? regions[region_depth - 1].tally : NULL;
}

static struct tally *region_tally(const char *name)
{
    struct tally *parent = profile_region();
    struct text path;
    snprintf(path.string, sizeof path.string, "%s%s%s", parent ? parent->figures.name : "",
             parent ? "/" : "", name);
    runtime_lock();
    struct tally *tally = tally_get(WEFT_PROFILE_REGION, NULL, path.string);
    if (tally) tally->parent = parent;
    runtime_unlock();
    return tally;
}

weft_status weft_region_begin(const char *name)
{
    if (!name) return fail(WEFT_ERROR_INVALID, "%s: the name is NULL", __func__);
    if (region_depth == DEEPEST_REGION)
        return fail(WEFT_ERROR_INVALID, "%s: %d regions are open already; is an end missing?",
                    __func__, DEEPEST_REGION);
    runtime_start();
    if (profile_is(PROFILE_MARKS)) nvtx_push(name);
    if (profile_is(PROFILE_TIMES)) backlogs_flush_own("a region of the profile begins");
    struct tally *tally = profile_is(PROFILE_TIMES) ? region_tally(name) : NULL;
    regions[region_depth++] = (struct open_region){tally, tally ? profile_now() : 0};
    return WEFT_OK;
}

weft_status weft_region_end(void)
{
    if (region_depth == 0)
        return fail(WEFT_ERROR_INVALID, "%s: this thread has no open region", __func__);
    const struct open_region region = regions[--region_depth];
    if (profile_is(PROFILE_MARKS)) nvtx_pop();
    if (!region.tally) return WEFT_OK;
    backlogs_flush_own("a region of the profile ends");
    runtime_lock();
    tally_add(region.tally, region.start, profile_now() - region.start, 0, gettid());
    runtime_unlock();
    return WEFT_OK;
}

void weft_profile_enable(int32_t on)
{
    runtime_start();
    backlogs_flush_own("the profiler is switched");
    if (on) sites_start();
    if (on)
        profile_mode |= PROFILE_TIMES;
    else
        profile_mode &= ~PROFILE_TIMES;
}

size_t weft_profile_count(void)
{
    runtime_lock();
    queues_collect_timers();
    const size_t count = listed_count;
    runtime_unlock();
    return count;
}

weft_status weft_profile_get(size_t index, weft_profile_entry *out)
{
    runtime_lock();
    const weft_status status =
        index < listed_count
            ? sized_struct_fill(__func__, out, &listed[index]->figures, sizeof *out)
            : fail(WEFT_ERROR_INVALID, "%s: there is no entry %zu, only %zu in all", __func__,
                   index, listed_count);
    runtime_unlock();
    return status;
}

void weft_profile_reset(void)
{
    runtime_lock();
    queues_collect_timers();
    while (listed_count) {
        struct tally *tally = listed[--listed_count];
        const weft_profile_entry old = tally->figures;
        tally->figures =
            (weft_profile_entry){.kind = old.kind, .name = old.name, .device = old.device};
        tally->listed = false;
        tally->saved_bytes = 0;
        tally_reset_pullers(tally);
    }
    trace_clear();
    records_reset();
    runtime_unlock();
}
