/* A back end for tests, which takes the name "cuda": four GPUs with memory of their own, that run
 * kernels' CPU code. The last lacks fp64. With MOCK_GPUS=n there are n, and with 0 one that cannot
 * be used.
 *
 * It is as lazy as a device may be: work runs only when something waits for it, and new memory
 * holds rubbish. So a wait or a transfer that the runtime leaves out gives a wrong result on every
 * run, and not just on an unlucky one. */
#include <pthread.h>

#include "backends/cpu/cpu.h"
#include "support/reduction.h"

enum { MEMORY_BYTES = 1 << 30, LONGEST_FUSED_RUN = 8 };

/* A captured graph is a queue that never advances. */
struct queue {
    struct operation *operations;
    size_t count, capacity, done;
    void *cpu;
    weft_status failure;
    char message[256];
};

struct event {
    struct queue *queue;
    size_t position;
};

struct operation {
    enum { MOVE, FILL, LAUNCH, FOLLOW, REPLAY } kind;
    char *to;
    const char *from;
    size_t bytes; /* or the count of launches */
    char pattern[4];
    struct launch *launches;
    struct event after;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void advance(struct queue *queue, size_t position);

static void run(struct queue *queue, const struct operation *o)
{
    if (o->kind == MOVE) memcpy(o->to, o->from, o->bytes);
    for (size_t b = 0; o->kind == FILL && b < o->bytes; b++) o->to[b] = o->pattern[b % 4];
    if (o->kind == FOLLOW) advance(o->after.queue, o->after.position);
    for (size_t n = 0; o->kind == REPLAY && n < o->after.position; n++)
        run(queue, &o->after.queue->operations[n]);
    if (o->kind != LAUNCH) return;
    weft_status status = WEFT_OK;
    for (size_t n = 0; n < o->bytes && status == WEFT_OK; n++)
        status = cpu_launch(queue->cpu, &o->launches[n], 1, NULL);
    if (status == WEFT_OK || queue->failure) return;
    queue->failure = status;
    snprintf(queue->message, sizeof queue->message, "%s", weft_error_message());
}

static void forget(struct operation *o)
{
    for (size_t l = 0; o->launches && l < o->bytes; l++) {
        free((void *)o->launches[l].arguments);
        free((void *)o->launches[l].footprint);
        free((void *)o->launches[l].bindings);
    }
    free(o->launches);
    o->launches = NULL;
}

static void advance(struct queue *queue, size_t position)
{
    for (; queue->done < position; queue->done++) {
        run(queue, &queue->operations[queue->done]);
        forget(&queue->operations[queue->done]);
    }
}

static weft_status enqueue(struct queue *queue, struct operation operation)
{
    pthread_mutex_lock(&lock);
    if (queue->count == queue->capacity) {
        queue->capacity = 2 * queue->capacity + 64;
        struct operation *grown = realloc(queue->operations, queue->capacity * sizeof *grown);
        if (!grown) abort();
        queue->operations = grown;
    }
    queue->operations[queue->count++] = operation;
    pthread_mutex_unlock(&lock);
    return WEFT_OK;
}

static int one_thread(void)
{
    return 1;
}

static weft_status queue_create(void *device, void **out)
{
    struct queue *queue = calloc(1, sizeof *queue);
    *out = queue;
    return cpu_queue_create(device, &queue->cpu);
}

/* Another queue may still have to pass one of its events, so that much of it stays. */
static void queue_destroy(void *native)
{
    static struct remains {
        struct queue *queue;
        struct remains *next;
    } *all_remains;
    struct queue *queue = native;
    pthread_mutex_lock(&lock);
    for (size_t n = queue->done; n < queue->count; n++) forget(&queue->operations[n]);
    free(queue->operations);
    cpu_queue_destroy(queue->cpu);
    struct remains *remains = malloc(sizeof *remains);
    *remains = (struct remains){queue, all_remains};
    all_remains = remains;
    pthread_mutex_unlock(&lock);
}

static void *address(struct place place)
{
    return place.memory ? (char *)place.memory + place.offset : NULL;
}

static void *duplicate(const void *memory, size_t bytes)
{
    void *copy = malloc(bytes + 1);
    return bytes ? memcpy(copy, memory, bytes) : copy;
}

static weft_status prepare(void *queue, const struct launch *launches, size_t count, void **out)
{
    if (count > LONGEST_FUSED_RUN) return fail(WEFT_ERROR_UNSUPPORTED, "the run is too long");
    (void)queue, (void)launches;
    *out = NULL;
    return WEFT_OK;
}

static weft_status launch(void *queue, const struct launch *launches, size_t count, void *prepared)
{
    (void)prepared;
    struct launch *copies = duplicate(launches, count * sizeof *launches);
    for (struct launch *copy = copies; copy < copies + count; copy++) {
        const weft_abi_kernel *kernel = copy->kernel;
        char *arguments = duplicate(copy->arguments, kernel->argument_bytes);
        for (size_t a = 0; a < kernel->array_count; a++) {
            const char *pointer = address(copy->bindings[a].place);
            memcpy(arguments + kernel->arrays[a].offset, &pointer, sizeof pointer);
        }
        copy->arguments = arguments;
        copy->footprint = duplicate(copy->footprint, kernel->array_count * sizeof *copy->footprint);
        copy->bindings = duplicate(copy->bindings, kernel->array_count * sizeof *copy->bindings);
    }
    return enqueue(queue, (struct operation){LAUNCH, .bytes = count, .launches = copies});
}

static weft_status alloc(void *device, size_t bytes, void **memory)
{
    (void)device;
    if (bytes > MEMORY_BYTES || posix_memalign(memory, 256, bytes) != 0)
        return fail(WEFT_ERROR_MEMORY, "out of memory");
    memset(*memory, 0xa5, bytes);
    return WEFT_OK;
}

static void release(void *owner, void *memory)
{
    (void)owner;
    free(memory);
}

static weft_status alloc_mapped(void *device, size_t bytes, void **memory, void **host)
{
    TRY(alloc(device, bytes, memory));
    *host = *memory;
    return WEFT_OK;
}

static void free_mapped(void *device, void *memory, void *host)
{
    (void)host;
    release(device, memory);
}

static weft_status upload(void *queue, struct place to, const void *from, size_t bytes)
{
    return enqueue(queue, (struct operation){MOVE, address(to), from, .bytes = bytes});
}

static weft_status download(void *queue, void *to, struct place from, size_t bytes)
{
    return enqueue(queue, (struct operation){MOVE, to, address(from), .bytes = bytes});
}

static weft_status copy(void *queue, struct place to, struct place from, size_t bytes)
{
    if (to.memory == from.memory && to.offset < from.offset + bytes &&
        from.offset < to.offset + bytes)
        abort();
    return upload(queue, to, address(from), bytes);
}

static weft_status fill(void *queue, struct place to, size_t bytes, const void *pattern,
                        size_t pattern_bytes)
{
    if (4 % pattern_bytes || to.offset % pattern_bytes || bytes % pattern_bytes) abort();
    struct operation operation = {FILL, address(to), .bytes = bytes};
    for (size_t b = 0; b < 4; b++)
        operation.pattern[b] = ((const char *)pattern)[b % pattern_bytes];
    return enqueue(queue, operation);
}

static weft_status record(void *queue, bool timed, void **event)
{
    (void)timed;
    if (!*event) *event = malloc(sizeof(struct event));
    pthread_mutex_lock(&lock);
    *(struct event *)*event = (struct event){queue, ((struct queue *)queue)->count};
    pthread_mutex_unlock(&lock);
    return WEFT_OK;
}

static weft_status wait_for(void *native, void *event)
{
    struct queue *queue = native;
    pthread_mutex_lock(&lock);
    advance(queue, event ? ((struct event *)event)->position : queue->count);
    const weft_status status =
        queue->failure ? fail(queue->failure, "%s", queue->message) : WEFT_OK;
    queue->failure = WEFT_OK;
    pthread_mutex_unlock(&lock);
    return status;
}

static weft_status follow(void *queue, void *event)
{
    return enqueue(queue, (struct operation){FOLLOW, .after = *(struct event *)event});
}

/* Each operation takes a microsecond. */
static weft_status elapsed(void *queue, void *start, void *end, double *seconds)
{
    const struct event *first = start, *last = end;
    if (last->position > ((struct queue *)queue)->done) abort();
    *seconds = 1e-6 * (double)(last->position - first->position);
    return WEFT_OK;
}

static weft_status capture_begin(void *queue)
{
    return ((struct queue *)queue)->count ? fail(WEFT_ERROR_DEVICE, "a queue in use") : WEFT_OK;
}

static weft_status capture_end(void *queue, void **graph)
{
    *graph = NULL;
    return record(queue, false, graph);
}

static weft_status replay(void *queue, void *graph)
{
    return enqueue(queue, (struct operation){REPLAY, .after = *(struct event *)graph});
}

static void discover(struct discovery *discovery)
{
    static struct cpu_device host = {one_thread, .cache_bytes = 1 << 20};
    const char *wanted = getenv("MOCK_GPUS");
    const int count = wanted ? (int)strtol(wanted, NULL, 10) : 4;
    if (count == 0) discovery_refuse(discovery, "Mock", true, "its driver is old", "update it");
    for (int d = 0; d < count; d++)
        discovery_add(discovery,
                      &(weft_device_properties){.name = "Mock",
                                                .type = WEFT_DEVICE_GPU,
                                                .fp64 = d != 3,
                                                .atomics_64 = 1,
                                                .memory_bytes = MEMORY_BYTES},
                      &host);
}

const struct backend cuda_backend = {
    .name = "cuda",
    .discover = discover,
    .queue_create = queue_create,
    .queue_destroy = queue_destroy,
    .fuse = fuse_pointwise,
    .prepare = prepare,
    .launch = launch,
    .alloc = alloc,
    .free = release,
    .alloc_mapped = alloc_mapped,
    .free_mapped = free_mapped,
    .address = address,
    .upload = upload,
    .download = download,
    .copy = copy,
    .fill = fill,
    .record = record,
    .event_destroy = release,
    .wait = wait_for,
    .follow = follow,
    .elapsed = elapsed,
    .capture_begin = capture_begin,
    .capture_end = capture_end,
    .replay = replay,
    .graph_destroy = release,
};
