/* A hint that cannot be followed is dropped, and the loop that needs the data meets the failure. */
#include "runtime/loops/hints.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>

#include "runtime/core/lock.h"
#include "runtime/interpose/rebind.h"
#include "runtime/loops/placement.h"
#include "runtime/loops/thread.h"
#include "runtime/memory/buffer.h"

/* From GCC's gomp-constants.h. A kind with any of the special bits maps no plain range. */
enum { MAP_TO = 1, MAP_SPECIAL = 0x6c, TARGET_EXITS_DATA = 2, DEVICE_IS_HOST = -2 };

/* Anything smaller goes sooner with the launch that needs it. */
enum { LEAST_HINTED_BYTES = 64 << 10 };

#define MAPS size_t count, void **addresses, size_t *sizes, unsigned short *kinds

/* Needs the lock, and may wait. */
static void send(weft_queue *queue, const void *start, size_t bytes, bool copies)
{
    struct buffer *buffer = buffer_for(start);
    if (!buffer || buffer->freed) return;
    const struct use use = {buffer,
                            .touched = spans_intersect(span_at(start, bytes), buffer_span(buffer))};
    uses_bind(&use, 1);
    if (mirror_reserve(buffer, queue->lane.device) == WEFT_OK && copies)
        uses_settle(&use, 1, queue);
    uses_unbind(&use, 1);
}

static void take_hint(MAPS)
{
    struct host_thread *thread = &this_thread;
    if (thread->is_busy) return;
    const int error = errno;
    thread->is_busy = true;
    const weft_device *device = placement_named_device();
    struct desk *desk = device && !device_is_host(device) ? thread_desk(thread) : NULL;
    weft_queue *queue = desk ? desk_queue(desk, ON_DEVICE, device) : NULL;
    if (queue && queue_enter(__func__, queue) == WEFT_OK) {
        runtime_lock();
        for (size_t m = 0; m < count; m++)
            if (!(kinds[m] & MAP_SPECIAL) && sizes[m] >= LEAST_HINTED_BYTES)
                send(queue, addresses[m], sizes[m], kinds[m] & MAP_TO);
        runtime_unlock();
        queue_leave(queue);
    }
    thread->is_busy = false;
    errno = error;
}

/* ---- The calls ---- */

static struct {
    void (*target_data)(int device, MAPS);
    void (*target_enter_exit)(int device, MAPS, unsigned flags, void **depend);
    void (*acc_data)(int flags, MAPS);
    void (*acc_enter)(int flags, MAPS, int async, int waits, ...);
    void (*acc_init)(int type);
    void *(*acc_copyin)(void *start, size_t bytes);
} real;

static void target_data(int device, MAPS)
{
    if (device != DEVICE_IS_HOST) take_hint(count, addresses, sizes, kinds);
    real.target_data(device, count, addresses, sizes, kinds);
}

/* With `depend`, earlier tasks may still be writing the data. */
static void target_enter_exit(int device, MAPS, unsigned flags, void **depend)
{
    if (device != DEVICE_IS_HOST && !(flags & TARGET_EXITS_DATA) && !depend)
        take_hint(count, addresses, sizes, kinds);
    real.target_enter_exit(device, count, addresses, sizes, kinds, flags, depend);
}

static void acc_data(int flags, MAPS)
{
    take_hint(count, addresses, sizes, kinds);
    real.acc_data(flags, count, addresses, sizes, kinds);
}

/* C cannot pass a list of arguments on, so each queue of a `wait` clause gets a call of its own. */
static void acc_enter(int flags, MAPS, int async, int waits, ...)
{
    va_list queues;
    va_start(queues, waits);
    for (; waits > 0; waits--)
        real.acc_enter(flags, 0, addresses, sizes, kinds, async, 1, va_arg(queues, int));
    va_end(queues);
    take_hint(count, addresses, sizes, kinds);
    real.acc_enter(flags, count, addresses, sizes, kinds, async, waits);
}

static void acc_init(int type)
{
    take_hint(0, NULL, NULL, NULL);
    real.acc_init(type);
}

static void *acc_copyin(void *start, size_t bytes)
{
    take_hint(1, &start, &bytes, &(unsigned short){MAP_TO});
    return real.acc_copyin(start, bytes);
}

void hints_bind(void)
{
    const char *selector = getenv("WEFT_DEVICE");
    if (!selector || !*selector) return;
    struct rebinding list[6];
    size_t count = 0;
#define LISTEN(name, function)                                                          \
    if ((real.function = (__typeof__(real.function))rebind_lookup(RTLD_DEFAULT, name))) \
        list[count++] = (struct rebinding)                                              \
        {                                                                               \
            name, (any_function)real.function, (any_function)(function)                 \
        }
    LISTEN("GOMP_target_data_ext", target_data);
    LISTEN("GOMP_target_enter_exit_data", target_enter_exit);
    LISTEN("GOACC_data_start", acc_data);
    LISTEN("GOACC_enter_data", acc_enter);
    LISTEN("acc_init", acc_init);
    LISTEN("acc_copyin", acc_copyin);
    rebind_sort(list, count);
    rebind(list, count);
}
