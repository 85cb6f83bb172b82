/* The omp-target back end: the devices of the OpenMP library that the program's kernels were built
 * for. OpenMP says nothing of a device but its number, so the host's size stands in. */
#include <unistd.h>

#include "backends/cpu/events.h"
#include "backends/omp_target/omp_target.h"

#define OFFLOAD_FLAGS                                                                            \
    "-fopenmp and your compiler's offload flags, such as GCC's -foffload=nvptx-none or Clang's " \
    "--offload-arch=sm_90"

static void discover(struct discovery *discovery)
{
    const weft_abi_target_runtime *runtime = target_find_runtime();
    if (!runtime) {
        discovery_refuse(discovery, NULL, false, "no kernel in this program was built for it",
                         "build and link with " OFFLOAD_FLAGS);
        return;
    }
    const bool is_gcc = runtime->maker == WEFT_ABI_TARGET_GCC;
    const int count = runtime->device_count();
    struct target_device *devices = count > 0 ? calloc((size_t)count, sizeof *devices) : NULL;
    if (!devices) {
        discovery_refuse(
            discovery, NULL, false,
            is_gcc ? "GCC's OpenMP library finds no device"
                   : "LLVM's OpenMP library finds no device",
            is_gcc ? "check the GPU's driver, libgomp's plugin for it and OMP_TARGET_OFFLOAD; "
                     "GOMP_DEBUG=1 says more"
                   : "check the GPU's driver, that the link had the offload flags too, and "
                     "OMP_TARGET_OFFLOAD");
        return;
    }
    for (int number = 0; number < count; number++) {
        char name[NAME_BYTES];
        snprintf(name, sizeof name, "OpenMP device %d", number);
        devices[number] = (struct target_device){runtime, number};
        weft_device_properties properties = {
            .name = name,
            .platform = is_gcc ? "GCC's libgomp" : "LLVM's libomptarget",
            .type = is_gcc ? WEFT_DEVICE_GPU : WEFT_DEVICE_OTHER,
            .compute_units = (int32_t)sysconf(_SC_NPROCESSORS_ONLN),
            .largest_group = 1,
            .fp64 = 1,
            .atomics_64 = 1,
            .memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE),
        };
        if (is_gcc) nvidia_describe(number, count, &properties, name);
        discovery_add(discovery, &properties, &devices[number]);
    }
}

static weft_status supports(void *native, const weft_abi_kernel *kernel)
{
    const struct target_device *device = native;
    if (!kernel->target)
        return fail(WEFT_ERROR_UNSUPPORTED,
                    "%s: it was built without code for omp-target; build %s with " OFFLOAD_FLAGS,
                    kernel->name, kernel->file);
    if (kernel->target->runtime->maker != device->runtime->maker)
        return fail(WEFT_ERROR_UNSUPPORTED,
                    "%s: it was built for another compiler's OpenMP library than omp-target:%d "
                    "has; build %s and the other kernel files with one compiler",
                    kernel->name, device->number, kernel->file);
    return WEFT_OK;
}

static weft_status queue_create(void *device, void **queue)
{
    struct target_queue *made = calloc(1, sizeof *made);
    if (!made) return fail_out_of_memory();
    made->device = device;
    *queue = made;
    return WEFT_OK;
}

static void queue_destroy(void *native)
{
    struct target_queue *queue = native;
    if (queue->scratch) target_free(queue->device, queue->scratch);
    free(queue->staging);
    free(queue->assertion);
    free(queue);
}

static weft_status wait_for(void *queue, void *event)
{
    (void)event;
    return assertion_report(&((struct target_queue *)queue)->assertion);
}

const struct backend omp_target_backend = {
    .name = "omp-target",
    .largest_pattern = 4096,
    .discover = discover,
    .supports = supports,
    .queue_create = queue_create,
    .queue_destroy = queue_destroy,
    .prepare = target_prepare,
    .launch = target_launch,
    .alloc = target_alloc,
    .free = target_free,
    .address = target_address,
    .upload = target_upload,
    .download = target_download,
    .copy = target_copy,
    .fill = target_fill,
    .record = event_record,
    .event_destroy = event_destroy,
    .wait = wait_for,
    .follow = event_follow,
    .elapsed = event_elapsed,
};
