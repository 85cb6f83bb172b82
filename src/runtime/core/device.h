/* Back ends and the devices that they have found. */
#ifndef WEFT_RUNTIME_CORE_DEVICE_H
#define WEFT_RUNTIME_CORE_DEVICE_H

#include <pthread.h>

#include "backends/backend.h"

struct weft_device {
    struct weft_device *next; /* in its back end */
    const struct backend *backend;
    void *native;
    weft_device_properties properties;
    weft_native_device found_as; /* all zeros, unless another back end found it than works it */
    struct weft_device *twin;    /* the next that is this device in a context of the program's */
    bool inherited; /* its driver was started before a fork, so it is dead in this process */

    _Atomic double bandwidth; /* 0 until it is measured */

    pthread_mutex_t lock; /* over opening, and the use of `mover` */
    bool open;
    void *mover;   /* a queue for the copies that keep buffers current */
    char *transit; /* TRANSIT_BYTES that the mover fills quickly, on the way to protected pages */
    void *nowhere; /* memory for pointers that are not NULL but are never followed */

    size_t mirrored_bytes; /* that buffers have there, under the runtime's lock */
    struct spare {
        void *memory;
        size_t bytes;
    } spares[16]; /* of freed arrays, oldest first; likewise */
    size_t spare_count, spare_bytes;
};

enum { NOWHERE_BYTES = 16 * WEFT_ABI_MAX_ARRAYS, TRANSIT_BYTES = 256 << 10 };

struct refusal {
    struct refusal *next;
    weft_unusable unusable;
    bool gpu_present;
};

/* One back end's findings. They do not change once `done` is set. */
struct discovery {
    const char *name;
    const struct backend *backend; /* NULL if it is not in this build */
    const char *to_build;          /* the cure for that */
    bool done;
    struct weft_device *devices;
    size_t device_count;
    struct refusal *refusals;
};

/* Starts a back end, by its index for weft_backend_name, if this is the first time that it is asked
 * for. */
const struct discovery *backend_discover(size_t index);

weft_status device_open(weft_device *device);
weft_status device_check_alive(const weft_device *device);

/* Chooses a device as weft_queue_create does, and opens it if asked to. */
weft_status device_select(const char *selector, bool open, weft_device **out);

/* Opens the GPU that the default selector would choose, or gives NULL. It loads no OpenCL driver on
 * a machine that has no GPU's device file, since PoCL and its kin take long to find only the CPU.
 */
weft_device *device_find_gpu(void);

/* For a selector that is one back end: its devices, and the one that a number names, or NULL. */
weft_status devices_of_backend(const char *selector, weft_device **devices, weft_device **named);

/* The device, or the twin of it, that its back end knows as `native`. Needs the device's lock. */
weft_status device_find_twin(weft_device *device, void *native, weft_device **out);

void devices_after_fork(void);

static inline bool device_is_host(const weft_device *device)
{
    return device->properties.host_memory;
}

/* The check device has memory of its own, but no driver. */
static inline bool device_is_on_cpu(const weft_device *device)
{
    return device_is_host(device) || device->backend->dry_run;
}

#endif
