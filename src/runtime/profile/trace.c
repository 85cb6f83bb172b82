/* The profile as a timeline, in the Trace Event format that Perfetto opens. Each queue is a track,
 * and so is each thread with regions, transfers or compilation. */
#include <errno.h>
#include <jansson.h>
#include <string.h>
#include <unistd.h>

#include "runtime/core/lock.h"
#include "runtime/profile/profile.h"

enum { MOST_EVENTS = 1 << 20 };

struct event {
    const struct tally *tally;
    double start, seconds;
    size_t bytes;
    int64_t track;
};

static struct event *events;
static size_t event_count, event_capacity, events_dropped;

void trace_add(const struct tally *tally, double start, double seconds, size_t bytes, int64_t track)
{
    if (event_count == event_capacity) {
        const size_t capacity = event_capacity ? 2 * event_capacity : 1024;
        struct event *grown =
            capacity <= MOST_EVENTS ? realloc(events, capacity * sizeof *grown) : NULL;
        if (!grown) {
            events_dropped++;
            return;
        }
        events = grown;
        event_capacity = capacity;
    }
    events[event_count++] = (struct event){tally, start, seconds, bytes, track};
}

void trace_clear(void)
{
    event_count = events_dropped = 0;
}

static bool write_object(FILE *file, json_t *object, bool is_first)
{
    const bool written = object && fputs(is_first ? "\n" : ",\n", file) >= 0 &&
                         json_dumpf(object, file, JSON_COMPACT | JSON_REAL_PRECISION(15)) == 0;
    json_decref(object);
    return written;
}

static json_t *label(const char *what, int64_t track, json_t *name)
{
    return json_pack("{ss ss si sI s{so}}", "name", what, "ph", "M", "pid", (int)getpid(), "tid",
                     (json_int_t)track, "args", "name", name);
}

static json_t *slice(const struct event *event)
{
    static const char *const categories[] = {"",        "kernel",  "to device",
                                             "to host", "compile", "region"};
    const weft_profile_entry *figures = &event->tally->figures;
    json_t *name = json_string(figures->name);
    return json_pack("{so ss ss sf sf si sI s{ss sI}}", "name",
                     name ? name : json_string("(a name that is not UTF-8)"), "cat",
                     categories[figures->kind], "ph", "X", "ts", 1e6 * event->start, "dur",
                     1e6 * event->seconds, "pid", (int)getpid(), "tid", (json_int_t)event->track,
                     "args", "device", figures->device, "bytes", (json_int_t)event->bytes);
}

static int compare_events(const void *left, const void *right)
{
    const struct event *a = left, *b = right;
    if (a->track != b->track) return a->track < b->track ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

static bool write_events(FILE *file, const struct event *sorted, size_t count)
{
    bool written = fputs("{\"traceEvents\":[", file) >= 0 &&
                   write_object(file, label("process_name", 0, json_string("weft")), true);
    for (const struct event *event = sorted; written && event < sorted + count; event++) {
        if (event->track > FIRST_QUEUE_TRACK &&
            (event == sorted || event[-1].track != event->track))
            written = write_object(file,
                                   label("thread_name", event->track,
                                         json_sprintf("%s queue", event->tally->figures.device)),
                                   false);
        written = written && write_object(file, slice(event), false);
    }
    return written && fputs("\n]}\n", file) >= 0;
}

weft_status weft_profile_write_trace(const char *path)
{
    if (!path) return fail(WEFT_ERROR_INVALID, "%s: the path is NULL", __func__);
    weft_profile_count();
    runtime_lock();
    const size_t count = event_count, dropped = events_dropped;
    struct event *sorted = malloc((count + 1) * sizeof *sorted);
    if (sorted && count) memcpy(sorted, events, count * sizeof *sorted);
    runtime_unlock();
    if (!sorted) return fail_out_of_memory();
    qsort(sorted, count, sizeof *sorted, compare_events);
    if (dropped) log_warning("the trace has the first %zu events, and lacks %zu", count, dropped);

    FILE *file = fopen(path, "we");
    bool written = file && write_events(file, sorted, count);
    if (file && fclose(file) != 0) written = false;
    const int error = errno;
    free(sorted);
    if (written) return WEFT_OK;
    return fail(WEFT_ERROR_FILE, "cannot write the trace to %s: %s", path, strerror(error));
}
