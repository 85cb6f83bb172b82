/* The check back end: the CPU, with memory of its own and every access checked. */
#include <unistd.h>

#include "backends/check/check.h"
#include "backends/cpu/events.h"

static int team_size(void)
{
    return 1;
}

static void discover(struct discovery *discovery)
{
    /* With caches this large, nothing is reordered for their sake. */
    static struct cpu_device device = {
        .team_size = team_size, .core_cache_bytes = SIZE_MAX / 16, .cache_bytes = SIZE_MAX / 16};
    const weft_device_properties properties = {
        .name = "CPU, with every access checked",
        .platform = "one thread",
        .driver = weft_version(),
        .type = WEFT_DEVICE_OTHER,
        .compute_units = 1,
        .largest_group = 1,
        .fp64 = 1,
        .atomics_64 = 1,
        .local_memory_bytes = 1 << 20,
        .memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE),
    };
    discovery_add(discovery, &properties, &device);
}

static weft_status queue_create(void *device, void **queue)
{
    struct check_queue *made = calloc(1, sizeof *made);
    if (!made || cpu_queue_create(device, &made->cpu) != WEFT_OK) {
        free(made);
        return fail_out_of_memory();
    }
    *queue = made;
    return WEFT_OK;
}

static void queue_destroy(void *native)
{
    struct check_queue *queue = native;
    for (size_t s = 0; s < queue->shadow_count; s++) {
        free(queue->shadows[s]->cells);
        free(queue->shadows[s]);
    }
    free(queue->shadows);
    free(queue->assertion);
    cpu_queue_destroy(queue->cpu);
    free(queue);
}

static weft_status wait_for(void *queue, void *event)
{
    (void)event;
    return assertion_report(&((struct check_queue *)queue)->assertion);
}

const struct backend check_backend = {
    .name = "check",
    .discover = discover,
    .queue_create = queue_create,
    .queue_destroy = queue_destroy,
    .fuse = fuse_pointwise,
    .launch = check_launch,
    .alloc = memory_alloc,
    .free = memory_free,
    .address = memory_address,
    .upload = memory_upload,
    .download = memory_download,
    .copy = memory_copy,
    .fill = memory_fill,
    .record = event_record,
    .event_destroy = event_destroy,
    .wait = wait_for,
    .follow = event_follow,
    .elapsed = event_elapsed,
    .describe = memory_describe,
    .forget = memory_forget,
    .dry_run = check_dry_run,
};
