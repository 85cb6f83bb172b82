/* Finds a vendor's GPUs, and opens them. */
#include "backends/cuda/cuda.h"

int cuda_attribute(struct cuda_device *device, int which)
{
    int value = 0;
    device->is_misread |= device->api->device_attribute(&value, which, device->handle) != 0;
    return value;
}

static bool examine(struct cuda_device *device, int ordinal, struct cuda_refusal *refusal)
{
    const struct cuda_api *api = device->api;
    snprintf(device->name, sizeof device->name, "GPU %d", ordinal);
    if (api->device_get(&device->handle, ordinal) != 0 ||
        api->device_name(device->name, sizeof device->name, device->handle) != 0)
        return cuda_refuse(refusal, api->listing_cure, "the driver cannot reach it");
    const bool is_usable = api->examine(device, refusal);
    if (!device->is_misread) return is_usable;
    return cuda_refuse(refusal, api->listing_cure, "the driver cannot describe it");
}

static void report(struct discovery *discovery, struct cuda_device *device)
{
    const struct cuda_api *api = device->api;
    char driver[sizeof api->driver_name + sizeof api->compiler_name + 1];
    size_t memory_bytes = 0;
    api->device_memory(&memory_bytes, device->handle);
    snprintf(driver, sizeof driver, "%s, %s", api->driver_name, api->compiler_name);
    const weft_device_properties properties = {.name = device->name,
                                               .platform = api->platform,
                                               .driver = driver,
                                               .extensions = device->architecture,
                                               .type = WEFT_DEVICE_GPU,
                                               .compute_units = device->limits.compute_units,
                                               .largest_group = device->limits.threads,
                                               .fp64 = 1,
                                               .atomics_64 = 1,
                                               .memory_bytes = memory_bytes,
                                               .local_memory_bytes = device->limits.local_bytes,
                                               .cache_bytes = device->cache_bytes};
    discovery_add(discovery, &properties, device);
}

void cuda_discover(struct cuda_api *api, struct discovery *discovery)
{
    struct cuda_refusal refusal;
    int count = 0;
    if (!api->load_driver(&refusal))
        discovery_refuse(discovery, NULL, api->has_gpu(), refusal.reason, refusal.cure);
    else if (api->device_count(&count) != 0 || count <= 0)
        discovery_refuse(discovery, NULL, api->has_gpu(), "the driver sees no GPU",
                         api->listing_cure);
    else if (!api->load_compiler(&refusal))
        discovery_refuse(discovery, NULL, true, refusal.reason, refusal.cure);
    else if (!(api->devices = calloc(count, sizeof *api->devices)))
        discovery_refuse(discovery, NULL, true, "out of memory", "free some host memory");

    for (int k = 0; api->devices && k < count; k++) {
        struct cuda_device *device = &api->devices[k];
        device->api = api;
        if (examine(device, k, &refusal))
            report(discovery, device);
        else
            discovery_refuse(discovery, device->name, true, refusal.reason, refusal.cure);
    }
}

weft_status cuda_open(void *handle)
{
    struct cuda_device *device = handle;
    const struct cuda_api *api = device->api;
    return cuda_check(api, api->context_retain(&device->context, device->handle), "open the GPU");
}

weft_status cuda_supports(void *handle, const weft_abi_kernel *kernel)
{
    return gpu_supports(&((const struct cuda_device *)handle)->limits, kernel);
}
