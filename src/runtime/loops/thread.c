#include "runtime/loops/thread.h"

#include <errno.h>
#include <string.h>

#include "runtime/core/lock.h"
#include "runtime/loops/failure.h"

_Thread_local struct host_thread this_thread;
atomic_bool threads_have_launched;

static struct desk *free_desks;

/* A signal handler finds its thread by this key, since a library's thread-local variables may be
 * allocated on first use. */
static pthread_key_t key;
static atomic_bool has_key;

static void end_thread(void *opaque)
{
    struct host_thread *thread = opaque;
    thread->is_known = false;
    if (!thread->desk || thread->is_busy) return;
    thread_finish_loops(thread);
    runtime_lock();
    thread->desk->next = free_desks;
    free_desks = thread->desk;
    runtime_unlock();
    thread->desk = NULL;
}

static void make_key(void)
{
    has_key = pthread_key_create(&key, end_thread) == 0;
}

static void make_known(struct host_thread *thread)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    thread->is_known = has_key && pthread_setspecific(key, thread) == 0;
}

struct desk *thread_take_desk(struct host_thread *thread)
{
    make_known(thread);
    runtime_start();
    runtime_lock();
    if ((thread->desk = free_desks)) free_desks = free_desks->next;
    runtime_unlock();
    if (!thread->desk) thread->desk = calloc(1, sizeof *thread->desk);
    return thread->desk;
}

struct history *desk_add_history(struct desk *desk, const struct loop_record *record)
{
    if (record->number >= desk->history_count) {
        const size_t count = 2 * record->number + 16, each = sizeof(struct history *);
        struct history **grown = realloc(desk->histories, count * each);
        if (!grown) return NULL;
        memset(grown + desk->history_count, 0, (count - desk->history_count) * each);
        desk->histories = grown;
        desk->history_count = count;
    }
    return desk->histories[record->number] = calloc(1, sizeof(struct history));
}

weft_queue *desk_queue(struct desk *desk, enum side side, const weft_device *device)
{
    weft_queue *queue = desk->queues[side];
    if (!queue &&
        weft_queue_create(device ? device->properties.selector : "cpu", 0, &queue) == WEFT_OK)
        desk->queues[side] = queue;
    return queue;
}

void thread_note_launch(struct host_thread *thread, struct desk *desk)
{
    if (!thread->is_known) make_known(thread);
    if (desk != thread->desk) thread->leaders = desk;
    thread->has_launched = true;
    if (!threads_have_launched) threads_have_launched = true;
}

struct host_thread *thread_with_loops(void)
{
    struct host_thread *thread =
        atomic_load_explicit(&has_key, memory_order_acquire) ? pthread_getspecific(key) : NULL;
    return thread && thread->has_launched && !thread->is_busy ? thread : NULL;
}

static void finish_desk(const struct desk *desk)
{
    for (int side = 0; desk && side < SIDES; side++) {
        weft_queue *queue = desk->queues[side];
        if (!queue || queue->lane.device->inherited) continue;
        const weft_status status = weft_queue_wait(queue);
        if (status != WEFT_OK) end_program(status, NULL);
    }
}

void thread_finish_loops(struct host_thread *thread)
{
    const int error = errno;
    int cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    thread->is_busy = true;
    finish_desk(thread->desk);
    finish_desk(thread->leaders);
    thread->leaders = NULL;
    thread->has_launched = thread->is_busy = false;
    pthread_setcancelstate(cancelling, NULL);
    errno = error;
}
