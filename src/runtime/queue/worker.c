/* The thread behind an asynchronous CPU queue.
 *
 * Jobs wait in a ring of fixed size, so a steady loop allocates nothing, and a caller that gets
 * thousands of launches ahead waits for room. Each job lists the work of other queues that it must
 * follow, and the worker does that waiting. */
#include <string.h>

#include "runtime/core/lock.h"
#include "runtime/queue/queue.h"
#include "runtime/queue/work.h"
#include "support/thread.h"

enum { RING_BYTES = 2 << 20, JOB_ALIGNMENT = 64 };

struct job {
    size_t bytes;
    struct work *work; /* NULL for the gap at the ring's end */
    size_t earlier_count;
    struct mark earlier[]; /* at most one for each queue */
};

struct worker {
    pthread_t thread;
    pthread_cond_t wake;
    bool running, stopping;
    size_t head, tail; /* bytes ever taken and ever added */
    char *ring;
};

static struct job *job_at(const struct worker *worker, size_t position)
{
    return (struct job *)(worker->ring + position % RING_BYTES);
}

static size_t aligned(size_t bytes)
{
    return (bytes + JOB_ALIGNMENT - 1) / JOB_ALIGNMENT * JOB_ALIGNMENT;
}

static size_t header_bytes(void)
{
    return aligned(sizeof(struct job) + queue_count() * sizeof(struct mark));
}

static size_t job_bytes(const struct work *work)
{
    return header_bytes() + aligned(work_clone_bytes(work));
}

/* A job does not wrap round the ring's end. */
static size_t gap_before(const struct worker *worker, size_t bytes)
{
    const size_t left = RING_BYTES - worker->tail % RING_BYTES;
    return left < bytes ? left : 0;
}

static weft_status check_job(weft_queue *queue, const struct job *job)
{
    for (size_t e = 0; e < job->earlier_count; e++) timeline_await(job->earlier[e]);
    /* No caller is told here. */
    const struct failure *failure = &queue->timeline.failure;
    if (failure->status != WEFT_OK) return fail(failure->status, "%s", failure_message(failure));
    for (size_t u = 0; u < job->work->use_count; u++)
        if (!job->work->uses[u].overwrites) TRY(buffer_check_sound(job->work->uses[u].buffer));
    return WEFT_OK;
}

/* A buffer's writer may by now be later work, so failures are put on the buffers from here. */
static void run_job(weft_queue *queue, const struct job *job)
{
    const struct work *work = job->work;
    weft_status status = check_job(queue, job);
    if (status == WEFT_OK) {
        runtime_unlock();
        status = work_perform(work, &queue->lane);
        runtime_lock();
    }
    if (status != WEFT_OK) failure_keep(&queue->timeline.failure, status, weft_error_message());
    for (const struct use *use = work->uses; use < work->uses + work->use_count; use++) {
        if (status != WEFT_OK && use->writes && !use->buffer->dead)
            failure_keep(&use->buffer->failure, status, weft_error_message());
        if (status == WEFT_OK && use->overwrites) failure_clear(&use->buffer->failure);
    }
    queue->timeline.submitted = ++queue->timeline.completed;
}

static void *run_worker(void *context)
{
    weft_queue *queue = context;
    runtime_lock();
    struct worker *worker = queue->worker;
    while (!worker->stopping) {
        if (worker->head == worker->tail) {
            runtime_sleep_on(&worker->wake);
            continue;
        }
        const struct job *job = job_at(worker, worker->head);
        if (job->work) run_job(queue, job);
        worker->head += job->bytes;
        runtime_announce();
    }
    runtime_unlock();
    return NULL;
}

static weft_status start_thread(weft_queue *queue)
{
    const int error = thread_start(&queue->worker->thread, run_worker, queue);
    if (error)
        return fail(WEFT_ERROR_MEMORY, "cannot start the queue's thread: %s", strerror(error));
    queue->worker->running = true;
    return WEFT_OK;
}

weft_status worker_create(weft_queue *queue)
{
    struct worker *worker = calloc(1, sizeof *worker);
    char *ring = aligned_alloc(JOB_ALIGNMENT, RING_BYTES);
    if (!worker || !ring) {
        free(worker);
        free(ring);
        return fail_out_of_memory();
    }
    pthread_cond_init(&worker->wake, NULL);
    worker->ring = ring;
    queue->worker = worker;
    return WEFT_OK;
}

void worker_destroy(weft_queue *queue)
{
    struct worker *worker = queue->worker;
    if (worker->running) {
        worker->stopping = true;
        pthread_cond_signal(&worker->wake);
        runtime_unlock();
        pthread_join(worker->thread, NULL);
        runtime_lock();
    }
    pthread_cond_destroy(&worker->wake);
    free(worker->ring);
    free(worker);
    queue->worker = NULL;
}

void worker_after_fork(struct worker *worker)
{
    pthread_cond_init(&worker->wake, NULL);
    worker->running = false;
    worker->head = worker->tail;
}

bool worker_has_room(const weft_queue *queue, const struct work *work)
{
    const struct worker *worker = queue->worker;
    const size_t bytes = job_bytes(work);
    return worker->tail - worker->head + gap_before(worker, bytes) + bytes <= RING_BYTES;
}

weft_status worker_make_room(weft_queue *queue, const struct work *work)
{
    struct worker *worker = queue->worker;
    if (job_bytes(work) > RING_BYTES / 2)
        return fail(WEFT_ERROR_UNSUPPORTED, "%zu queues at once are too many", queue_count());
    if (!worker->running) TRY(start_thread(queue));
    while (!worker_has_room(queue, work)) runtime_sleep();
    /* Starting again at the front keeps a queue that is seldom ahead within a few pages. */
    if (worker->head == worker->tail) worker->head = worker->tail = 0;
    return WEFT_OK;
}

static void add_earlier(struct job *job, const weft_queue *queue, struct mark mark)
{
    if (mark.queue == queue || mark_is_done(mark)) return;
    size_t e = 0;
    while (e < job->earlier_count && job->earlier[e].queue != mark.queue) e++;
    if (e == job->earlier_count || mark.ticket > job->earlier[e].ticket) job->earlier[e] = mark;
    if (e == job->earlier_count) job->earlier_count++;
}

void worker_push(weft_queue *queue, const struct work *work)
{
    struct worker *worker = queue->worker;
    const size_t bytes = job_bytes(work), gap = gap_before(worker, bytes);
    if (gap) *job_at(worker, worker->tail) = (struct job){.bytes = gap};

    struct job *job = job_at(worker, worker->tail + gap);
    *job = (struct job){.bytes = bytes, .work = work_clone(work, (char *)job + header_bytes())};
    if (work->after) add_earlier(job, queue, *work->after);
    for (const struct use *use = work->uses; use < work->uses + work->use_count; use++) {
        add_earlier(job, queue, use->buffer->writer);
        for (size_t r = 0; use->writes && r < use->buffer->reader_count; r++)
            add_earlier(job, queue, use->buffer->readers[r]);
    }
    worker->tail += gap + bytes;
    pthread_cond_signal(&worker->wake);
}
