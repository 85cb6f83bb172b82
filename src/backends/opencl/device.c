/* Finds, describes and opens the devices of every OpenCL platform, and allocates their memory. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "backends/opencl/opencl.h"
#include "support/text.h"

enum {
    MAX_PLATFORMS = 32,
    MAX_DEVICES = 64,
    MAX_THREADS = 1024,
    DRIVER_LOCAL_BYTES = 256 /* NVIDIA's driver takes a little of what it reports */
};

/* ---- Questions. One left unanswered makes the device unusable, not wrongly described. ---- */

struct inquiry {
    cl_platform_id platform_id;
    cl_device_id id;
    int32_t type;
    bool has_failed;
    char platform[256], platform_version[256];
    char *name, *version, *language, *driver, *profile, *extensions;
};

static void ask(struct inquiry *q, cl_device_info what, size_t bytes, void *answer)
{
    q->has_failed |= cl.GetDeviceInfo(q->id, what, bytes, answer, NULL) != CL_SUCCESS;
}

/* Of 4 or 8 bytes; the host is little-endian. */
static uint64_t ask_number(struct inquiry *q, cl_device_info what)
{
    uint64_t number = 0;
    ask(q, what, sizeof number, &number);
    return number;
}

/* The caller frees it. */
static char *ask_text(struct inquiry *q, cl_device_info what)
{
    size_t bytes = 0;
    const bool is_known = cl.GetDeviceInfo(q->id, what, 0, NULL, &bytes) == CL_SUCCESS;
    char *text = is_known ? calloc(bytes + 1, 1) : NULL;
    if (text) ask(q, what, bytes, text);
    q->has_failed |= !text;
    return text;
}

static void ask_platform(struct inquiry *q, cl_platform_info what, char text[256])
{
    q->has_failed |= cl.GetPlatformInfo(q->platform_id, what, 256, text, NULL) != CL_SUCCESS;
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* ---- One device ---- */

static const char *why_unusable(struct inquiry *q)
{
    if (!ask_number(q, CL_DEVICE_AVAILABLE)) return "its driver says that it is not available";
    if (!ask_number(q, CL_DEVICE_COMPILER_AVAILABLE)) return "its driver has no compiler";
    if (strverscmp(q->language, "OpenCL C 1.2") < 0) return "it is older than OpenCL 1.2";
    if (!ask_number(q, CL_DEVICE_ENDIAN_LITTLE)) return "it is big-endian";
    if (ask_number(q, CL_DEVICE_ADDRESS_BITS) != 64) return "its pointers are not 64 bits wide";
    if (strcmp(q->profile, "FULL_PROFILE") != 0 && !text_has_word(q->extensions, "cles_khr_int64"))
        return "it has no 64-bit integers";
    return NULL;
}

/* A CPU's driver starts its threads with the default, which is `ulimit -s` unless that is
 * unlimited. */
static size_t default_stack_bytes(struct inquiry *q)
{
    pthread_attr_t attributes;
    size_t bytes = 0;
    if (pthread_getattr_default_np(&attributes) == 0) {
        pthread_attr_getstacksize(&attributes, &bytes);
        pthread_attr_destroy(&attributes);
    }
    q->has_failed |= !bytes;
    return bytes;
}

static struct gpu_limits limits_of(struct inquiry *q)
{
    size_t widths[16] = {0};
    ask(q, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof widths, widths);
    const uint64_t threads =
        least(least(ask_number(q, CL_DEVICE_MAX_WORK_GROUP_SIZE), widths[0]), MAX_THREADS);
    const size_t local_bytes = ask_number(q, CL_DEVICE_LOCAL_MEM_SIZE) - DRIVER_LOCAL_BYTES;
    /* OpenCL states no limit to a grid, but drivers have those of their hardware, and many count
     * its threads in 32 bits. */
    return (struct gpu_limits){.dialect = GPU_OPENCL,
                               .compute_units = ask_number(q, CL_DEVICE_MAX_COMPUTE_UNITS),
                               .threads = threads,
                               .wave = 1,
                               .blocks = {INT32_MAX / MAX_THREADS, UINT16_MAX, UINT16_MAX},
                               .static_local_bytes = local_bytes,
                               .local_bytes = local_bytes,
                               .stack_bytes =
                                   q->type == WEFT_DEVICE_CPU ? default_stack_bytes(q) : 0,
                               .parameter_bytes = ask_number(q, CL_DEVICE_MAX_PARAMETER_SIZE),
                               .pointer_bytes = sizeof(cl_mem) + sizeof(cl_ulong),
                               .finishes_apart = true,
                               .spills_together = true};
}

static void describe(struct inquiry *q, struct opencl_device *device,
                     weft_device_properties *properties)
{
    *device = (struct opencl_device){
        .platform = q->platform_id,
        .id = q->id,
        .limits = limits_of(q),
        .floats = ask_number(q, CL_DEVICE_SINGLE_FP_CONFIG),
        .largest_allocation = ask_number(q, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .is_cpu = q->type == WEFT_DEVICE_CPU,
        .is_pocl = strcmp(q->platform, "Portable Computing Language") == 0,
        .is_rusticl = strcmp(q->platform, "rusticl") == 0,
        .is_oclgrind = strcmp(q->platform, "Oclgrind") == 0,
        .has_doubles = text_has_word(q->extensions, "cl_khr_fp64"),
        .has_atomics_64 = text_has_word(q->extensions, "cl_khr_int64_base_atomics") &&
                          text_has_word(q->extensions, "cl_khr_int64_extended_atomics")};
    *properties =
        (weft_device_properties){.name = q->name,
                                 .platform = q->platform,
                                 .driver = q->driver,
                                 .extensions = q->extensions,
                                 .type = q->type,
                                 .compute_units = (int32_t)device->limits.compute_units,
                                 .largest_group = (int32_t)device->limits.threads,
                                 .fp64 = device->has_doubles,
                                 .atomics_64 = device->has_atomics_64,
                                 .memory_bytes = ask_number(q, CL_DEVICE_GLOBAL_MEM_SIZE),
                                 .local_memory_bytes = device->limits.local_bytes,
                                 .cache_bytes = ask_number(q, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)};
}

static struct opencl_device *make_device(struct inquiry *q, weft_device_properties *properties)
{
    struct opencl_device *device = malloc(sizeof *device);
    char *name = strdup(q->name), *identity = NULL;
    if (device && name) describe(q, device, properties);
    if (!device || !name || q->has_failed ||
        asprintf(&identity, "%s\n%s\n%s\n%s\n%s", q->platform, q->platform_version, q->name,
                 q->version, q->driver) < 0) {
        free(device);
        free(name);
        return NULL;
    }
    device->name = name;
    device->identity = identity;
    snprintf(device->driver, sizeof device->driver, "%s", q->driver);
    return device;
}

/* Returns NULL, or why the device cannot be used. The properties' strings are the inquiry's. */
static const char *inquire(struct inquiry *q, struct opencl_device **device,
                           weft_device_properties *properties)
{
    q->name = ask_text(q, CL_DEVICE_NAME);
    q->version = ask_text(q, CL_DEVICE_VERSION);
    q->language = ask_text(q, CL_DEVICE_OPENCL_C_VERSION);
    q->driver = ask_text(q, CL_DRIVER_VERSION);
    q->profile = ask_text(q, CL_DEVICE_PROFILE);
    q->extensions = ask_text(q, CL_DEVICE_EXTENSIONS);
    ask_platform(q, CL_PLATFORM_NAME, q->platform);
    ask_platform(q, CL_PLATFORM_VERSION, q->platform_version);

    const char *reason = q->has_failed ? NULL : why_unusable(q);
    if (reason && !q->has_failed) return reason;
    *device = q->has_failed ? NULL : make_device(q, properties);
    return *device ? NULL : "its driver failed to describe it, or memory ran out";
}

static void end_inquiry(struct inquiry *q)
{
    char *const texts[] = {q->name, q->version, q->language, q->driver, q->profile, q->extensions};
    for (size_t k = 0; k < sizeof texts / sizeof *texts; k++) free(texts[k]);
}

static void add_device(struct discovery *discovery, struct inquiry *q)
{
    struct opencl_device *device;
    weft_device_properties properties;
    const char *reason = inquire(q, &device, &properties);
    if (reason)
        discovery_refuse(discovery, q->name ? q->name : "an OpenCL device",
                         q->type == WEFT_DEVICE_GPU, reason,
                         "install a newer OpenCL driver, or use another device");
    else
        discovery_add(discovery, &properties, device);
    end_inquiry(q);
}

/* ---- All of them ---- */

/* Returns the new count of those found. */
static size_t find_devices(cl_platform_id platform, struct inquiry *found, size_t count)
{
    cl_device_id ids[MAX_DEVICES];
    cl_uint own = 0;
    if (cl.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &own) != CL_SUCCESS)
        return count;
    for (cl_uint k = 0; k < own && count < MAX_DEVICES; k++) {
        struct inquiry *q = &found[count++];
        *q = (struct inquiry){.platform_id = platform, .id = ids[k]};
        const cl_device_type type = ask_number(q, CL_DEVICE_TYPE);
        q->type = type & CL_DEVICE_TYPE_GPU   ? WEFT_DEVICE_GPU
                  : type & CL_DEVICE_TYPE_CPU ? WEFT_DEVICE_CPU
                                              : WEFT_DEVICE_OTHER;
    }
    return count;
}

/* Returns NULL, or why there is none. */
static const char *find_all(struct inquiry found[MAX_DEVICES], size_t *count)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    const cl_int result = cl.GetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count);
    *count = 0;
    if (result != CL_SUCCESS && result != CL_PLATFORM_NOT_FOUND_KHR)
        return "the OpenCL loader fails to list its platforms";
    if (result != CL_SUCCESS || !platform_count) return "there is no OpenCL platform";
    for (cl_uint k = 0; k < least(platform_count, MAX_PLATFORMS); k++)
        *count = find_devices(platforms[k], found, *count);
    return *count ? NULL : "no OpenCL platform has a device";
}

void opencl_discover(struct discovery *discovery)
{
    static const int32_t order[] = {WEFT_DEVICE_GPU, WEFT_DEVICE_OTHER, WEFT_DEVICE_CPU};
    const char *failure = opencl_load();
    if (failure) {
        discovery_refuse(discovery, NULL, false, failure,
                         "install an OpenCL loader (Debian's ocl-icd-libopencl1) and a driver");
        return;
    }
    struct inquiry found[MAX_DEVICES];
    size_t count;
    if ((failure = find_all(found, &count)))
        discovery_refuse(discovery, NULL, false, failure,
                         "install the GPU's OpenCL driver, or pocl-opencl-icd for the CPU");
    for (size_t t = 0; t < sizeof order / sizeof *order; t++)
        for (size_t k = 0; k < count; k++)
            if (found[k].type == order[t]) add_device(discovery, &found[k]);
}

const char *opencl_find(const uint8_t uuid[CL_UUID_SIZE_KHR], struct opencl_device **device,
                        weft_device_properties *properties)
{
    struct inquiry found[MAX_DEVICES];
    size_t count;
    const char *failure = opencl_load();
    if (failure || (failure = find_all(found, &count))) return failure;
    for (struct inquiry *q = found; q < found + count; q++) {
        uint8_t own[CL_UUID_SIZE_KHR];
        if (cl.GetDeviceInfo(q->id, CL_DEVICE_UUID_KHR, sizeof own, own, NULL) != CL_SUCCESS ||
            memcmp(own, uuid, sizeof own) != 0)
            continue;
        failure = inquire(q, device, properties);
        properties->name = properties->platform = properties->driver = NULL;
        properties->extensions = NULL;
        end_inquiry(q);
        return failure;
    }
    return "no OpenCL device has its UUID (cl_khr_device_uuid)";
}

/* PoCL runs the linker on each kernel, and aborts the process if PATH does not lead to one. It also
 * looks in COMPILER_PATH. Only that is worth changing the environment for. */
static void help_pocl_find_linker(void)
{
    for (const char *path = getenv("PATH"); path && *path; path += *path == ':') {
        char linker[PATH_MAX];
        const int length = (int)strcspn(path, ":");
        snprintf(linker, sizeof linker, "%.*s/ld", length, path);
        if (access(linker, X_OK) == 0) return;
        path += length;
    }
    setenv("COMPILER_PATH", "/usr/bin", 0);
}

weft_status opencl_open(void *opaque)
{
    struct opencl_device *device = opaque;
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)device->platform, 0};
    cl_int result = CL_SUCCESS;
    if (!device->context)
        device->context = cl.CreateContext(properties, 1, &device->id, NULL, NULL, &result);
    TRY(opencl_check(result, "create a context"));
    if (device->is_pocl && device->is_cpu) help_pocl_find_linker();
    if (!(device->floats & CL_FP_DENORM))
        log_warning("%s flushes denormal floats to zero, where other devices keep them",
                    device->name);
    return WEFT_OK;
}

weft_status opencl_alloc(void *opaque, size_t bytes, void **memory)
{
    const struct opencl_device *device = opaque;
    cl_int result;
    *memory = cl.CreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, NULL, &result);
    if (result == CL_SUCCESS || bytes <= device->largest_allocation)
        return opencl_check(result, "allocate device memory");
    return fail(WEFT_ERROR_MEMORY,
                "opencl: a buffer has %zu bytes, but %s allows %zu in one; split the array", bytes,
                device->name, (size_t)device->largest_allocation);
}

void opencl_free(void *device, void *memory)
{
    (void)device;
    if (memory) cl.ReleaseMemObject(memory);
}
