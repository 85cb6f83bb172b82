/* The list of back ends, and the discovery and opening of their devices.
 *
 * Discovery is lazy and per back end, so a program that names the CPU opens no GPU library. */
#include "runtime/core/device.h"

#include <string.h>

#include "runtime/core/lock.h"
#include "runtime/memory/host.h"
#include "runtime/queue/queue.h"
#include "support/deferral.h"
#include "support/shield.h"
#include "support/text.h"

/* A back end that is not in the build leaves its weak symbol NULL. */
#define OPTIONAL __attribute__((weak, visibility("hidden")))
extern const struct backend cuda_backend OPTIONAL, hip_backend OPTIONAL,
    level_zero_backend OPTIONAL, opencl_backend OPTIONAL, openmp_backend OPTIONAL,
    tbb_backend OPTIONAL, serial_backend OPTIONAL, omp_target_backend OPTIONAL,
    check_backend OPTIONAL;

static struct discovery discoveries[] = {
    {.name = "cuda", .backend = &cuda_backend},
    {.name = "hip", .backend = &hip_backend},
    {.name = "level-zero",
     .backend = &level_zero_backend,
     .to_build = "build Weft with the headers of Level Zero and OpenCL (Debian's libze-dev and "
                 "opencl-c-headers)"},
    {.name = "opencl",
     .backend = &opencl_backend,
     .to_build = "build Weft with OpenCL's headers (Debian's opencl-c-headers)"},
    {.name = "openmp", .backend = &openmp_backend},
    {.name = "tbb",
     .backend = &tbb_backend,
     .to_build = "build Weft with oneTBB (Debian's libtbb-dev) and a C++ compiler"},
    {.name = "serial", .backend = &serial_backend},
    {.name = "omp-target", .backend = &omp_target_backend},
    {.name = "check", .backend = &check_backend},
};

static pthread_mutex_t discovery_lock = PTHREAD_MUTEX_INITIALIZER;

static const char *keep(const char *text)
{
    const char *copy = text ? strdup(text) : NULL;
    return copy ? copy : "";
}

void discovery_add_through(struct discovery *discovery, const weft_device_properties *properties,
                           const struct backend *worker, void *device,
                           const weft_native_device *handles)
{
    weft_device *added = calloc(1, sizeof *added);
    if (!added) return;
    char numbered[32];
    snprintf(numbered, sizeof numbered, "%s:%zu", discovery->name, discovery->device_count++);

    weft_device_properties *kept = &added->properties;
    *kept = *properties;
    kept->size = sizeof *kept;
    added->backend = worker;
    added->found_as = *handles;
    kept->selector = device_is_on_cpu(added) ? discovery->name : keep(numbered);
    kept->backend = discovery->name;
    kept->name = keep(properties->name);
    kept->platform = keep(properties->platform);
    kept->driver = keep(properties->driver);
    kept->extensions = keep(properties->extensions);
    added->native = device;
    pthread_mutex_init(&added->lock, NULL);

    weft_device **end = &discovery->devices;
    while (*end) end = &(*end)->next;
    *end = added;
}

void discovery_add(struct discovery *discovery, const weft_device_properties *properties,
                   void *device)
{
    discovery_add_through(discovery, properties, discovery->backend, device,
                          &(weft_native_device){0});
}

void discovery_refuse(struct discovery *discovery, const char *name, bool gpu_present,
                      const char *reason, const char *cure)
{
    struct refusal *added = calloc(1, sizeof *added);
    if (!added) return;
    added->unusable = (weft_unusable){sizeof(weft_unusable), discovery->name, keep(name),
                                      keep(reason), keep(cure)};
    added->gpu_present = gpu_present;

    struct refusal **end = &discovery->refusals;
    while (*end) end = &(*end)->next;
    *end = added;
}

const char *weft_backend_name(size_t index)
{
    return index < COUNT_OF(discoveries) ? discoveries[index].name : NULL;
}

static void discover(struct discovery *discovery)
{
    const struct backend *backend = discovery->backend;
    struct shield shield;
    if (!backend->is_programs_own) shield_raise(&shield);
    backend->discover(discovery);
    if (!backend->is_programs_own) shield_lower(&shield);
}

const struct discovery *backend_discover(size_t index)
{
    struct discovery *discovery = &discoveries[index];
    runtime_start();
    pthread_mutex_lock(&discovery_lock);
    if (!discovery->done) {
        if (discovery->backend)
            discover(discovery);
        else
            discovery_refuse(discovery, NULL, false, "this build of Weft does not have it",
                             discovery->to_build ? discovery->to_build : "choose another back end");
        if (!discovery->devices && !discovery->refusals)
            discovery_refuse(discovery, NULL, false, "it has no device here",
                             "choose another back end");
        discovery->done = true;
    }
    pthread_mutex_unlock(&discovery_lock);
    return discovery;
}

weft_status device_check_alive(const weft_device *device)
{
    if (!device->inherited) return WEFT_OK;
    return fail(WEFT_ERROR_DEVICE,
                "%s cannot be used in a child of fork, since the parent had started its driver; "
                "fork first, or use the CPU in the child",
                device->properties.selector);
}

static weft_status reserve_transit(weft_device *device)
{
    void *memory, *host;
    if (device->backend->alloc_mapped)
        TRY(device->backend->alloc_mapped(device->native, TRANSIT_BYTES, &memory, &host));
    else if (!(host = malloc(TRANSIT_BYTES)))
        return fail_out_of_memory();
    device->transit = host;
    return WEFT_OK;
}

static weft_status start_driver(weft_device *device)
{
    const struct backend *backend = device->backend;
    if (!device->open && backend->open) TRY(backend->open(device->native));
    device->open = true;

    void *made;
    if (!device->mover) {
        TRY(backend->queue_create(device->native, &made));
        device->mover = made;
    }
    if (!device->transit) TRY(reserve_transit(device));
    if (!device->nowhere) {
        TRY(backend->alloc(device->native, NOWHERE_BYTES, &made));
        device->nowhere = made;
    }
    return WEFT_OK;
}

static weft_status open_once(weft_device *device)
{
    if (device_is_host(device)) {
        if (!device->open) process_watch_exit();
        device->open = true;
        return WEFT_OK;
    }
    if (device->nowhere) return WEFT_OK;
    if (!device_is_on_cpu(device))
        TRY(process_check_running(device->properties.selector, "open the device"));
    deferral_is_needed = true;
    host_may_be_guarded = host_has_devices = true;
    process_drain_at_exit(queues_drain_for_exit);
    struct shield shield;
    shield_raise(&shield);
    const weft_status status = start_driver(device);
    shield_lower(&shield);
    return status;
}

weft_status device_open(weft_device *device)
{
    TRY(device_check_alive(device));
    pthread_mutex_lock(&device->lock);
    const weft_status status = open_once(device);
    pthread_mutex_unlock(&device->lock);
    if (status == WEFT_OK && device->backend->drains_at_exit)
        process_drain_ahead_of_exit(queues_drain_for_exit);
    return status;
}

weft_status device_find_twin(weft_device *device, void *native, weft_device **out)
{
    weft_device *twin = device;
    while (twin && twin->native != native) twin = twin->twin;
    if (!twin) {
        twin = malloc(sizeof *twin);
        if (!twin) return fail_out_of_memory();
        *twin = (weft_device){.backend = device->backend,
                              .native = native,
                              .properties = device->properties,
                              .found_as = device->found_as,
                              .twin = device->twin};
        pthread_mutex_init(&twin->lock, NULL);
        device->twin = twin;
    }
    *out = twin;
    return WEFT_OK;
}

void devices_after_fork(void)
{
    pthread_mutex_init(&discovery_lock, NULL);
    for (size_t b = 0; b < COUNT_OF(discoveries); b++)
        for (weft_device *device = discoveries[b].devices; device; device = device->next)
            for (weft_device *twin = device; twin; twin = twin->twin) {
                pthread_mutex_init(&twin->lock, NULL);
                twin->inherited = !device_is_host(twin);
            }
}

weft_device *weft_device_at(size_t index)
{
    for (size_t b = 0; b < COUNT_OF(discoveries); b++)
        for (weft_device *device = backend_discover(b)->devices; device; device = device->next)
            if (index-- == 0) return device;
    return NULL;
}

size_t weft_device_count(void)
{
    size_t count = 0;
    for (size_t b = 0; b < COUNT_OF(discoveries); b++) count += backend_discover(b)->device_count;
    return count;
}

weft_status weft_device_get_properties(const weft_device *device, weft_device_properties *out)
{
    if (!device) return fail(WEFT_ERROR_INVALID, "%s: the device is NULL", __func__);
    return sized_struct_fill(__func__, out, &device->properties, sizeof *out);
}

int32_t weft_device_has_extension(const weft_device *device, const char *name)
{
    return device && name && text_has_word(device->properties.extensions, name);
}

static const weft_unusable *unusable_at(size_t index)
{
    for (size_t b = 0; b < COUNT_OF(discoveries); b++)
        for (const struct refusal *r = backend_discover(b)->refusals; r; r = r->next)
            if (index-- == 0) return &r->unusable;
    return NULL;
}

size_t weft_unusable_count(void)
{
    size_t count = 0;
    while (unusable_at(count)) count++;
    return count;
}

weft_status weft_unusable_get(size_t index, weft_unusable *out)
{
    const weft_unusable *unusable = unusable_at(index);
    if (!unusable)
        return fail(WEFT_ERROR_INVALID, "%s: there is no entry %zu, only %zu in all", __func__,
                    index, weft_unusable_count());
    return sized_struct_fill(__func__, out, unusable, sizeof *out);
}
