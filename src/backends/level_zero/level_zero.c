/* Finds and describes devices through Level Zero, and hands each to the OpenCL back end to work.
 *
 * Level Zero takes only SPIR-V and native code, so running source there would need a compiler of
 * Weft's own. The same device's OpenCL driver has one, and the two APIs give it the same UUID.
 *
 * Every list is asked for its count first. Whatever the specification says, the loader and Intel's
 * drivers up to 24.26 take a larger count at its word. */
#include <dlfcn.h>
#include <string.h>

#include <level_zero/ze_api.h>

#include "backends/opencl/opencl.h"
#include "support/text.h"

enum { MAX_DRIVERS = 16, MAX_DEVICES = 64, MAX_MEMORIES = 16 };

// clang-format off
#define LEVEL_ZERO_FUNCTIONS(X)                                                                   \
    X(Init) X(DriverGet) X(DriverGetApiVersion) X(DriverGetProperties)                            \
    X(DriverGetExtensionProperties) X(DeviceGet) X(DeviceGetProperties)                           \
    X(DeviceGetMemoryProperties)
// clang-format on

/* ze.Init is zeInit. */
#define LEVEL_ZERO_MEMBER(name) __typeof__(ze##name) *(name);
static struct {
    LEVEL_ZERO_FUNCTIONS(LEVEL_ZERO_MEMBER)
} ze;

static const char install_driver[] =
    "install Intel's GPU drivers for Level Zero and OpenCL (on Debian 12, intel-opencl-icd has "
    "both), and check that you may use /dev/dri/render*";

struct search {
    struct discovery *discovery;
    ze_device_uuid_t uuids[MAX_DEVICES]; /* of the devices so far */
    size_t count;
};

struct driver {
    ze_driver_handle_t handle;
    ze_api_version_t api;
    uint32_t version;
    char *extensions;
};

/* Returns false, for the caller to return. */
__attribute__((format(printf, 4, 5))) static bool
refuse(const struct search *search, bool gpu_present, const char *cure, const char *format, ...)
{
    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    discovery_refuse(search->discovery, NULL, gpu_present, reason, cure);
    return false;
}

static bool start(const struct search *search)
{
#define LEVEL_ZERO_SYMBOL(name) {"ze" #name, &ze.name},
    static const struct {
        const char *name;
        void *member;
    } symbols[] = {LEVEL_ZERO_FUNCTIONS(LEVEL_ZERO_SYMBOL)};
    const char *install_loader = "install the Level Zero loader (Debian's libze1), 1.0 or later";

    void *loader = dlopen("libze_loader.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!loader) return refuse(search, false, install_loader, "no loader: %s", dlerror());
    for (size_t s = 0; s < sizeof symbols / sizeof *symbols; s++) {
        void *function = dlsym(loader, symbols[s].name);
        if (!function)
            return refuse(search, false, install_loader, "libze_loader.so.1 lacks %s",
                          symbols[s].name);
        memcpy(symbols[s].member, &function, sizeof function);
    }
    const ze_result_t result = ze.Init(ZE_INIT_FLAG_GPU_ONLY);
    return result == ZE_RESULT_SUCCESS ||
           refuse(search, false, install_driver, "no Level Zero driver starts: zeInit gives %#x",
                  result);
}

/* ---- One device ---- */

/* Several kinds of memory may be listed, or one for each tile. */
static bool add_memories(ze_device_handle_t device, uint64_t *bytes)
{
    ze_device_memory_properties_t memories[MAX_MEMORIES];
    uint32_t count = 0;
    if (ze.DeviceGetMemoryProperties(device, &count, NULL) != ZE_RESULT_SUCCESS) return false;
    if (count > MAX_MEMORIES) count = MAX_MEMORIES;
    for (uint32_t m = 0; m < count; m++)
        memories[m] =
            (ze_device_memory_properties_t){.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
    if (count && ze.DeviceGetMemoryProperties(device, &count, memories) != ZE_RESULT_SUCCESS)
        return false;
    for (uint32_t m = 0; m < count && m < MAX_MEMORIES; m++) *bytes += memories[m].totalSize;
    return true;
}

static bool is_new(struct search *search, const ze_device_uuid_t *uuid)
{
    for (size_t d = 0; d < search->count; d++)
        if (memcmp(&search->uuids[d], uuid, sizeof *uuid) == 0) return false;
    search->uuids[search->count++] = *uuid;
    return true;
}

static void add_device(struct search *search, const struct driver *driver,
                       ze_device_handle_t handle)
{
    ze_device_properties_t own = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    uint64_t memory_bytes = 0;
    const bool is_described = ze.DeviceGetProperties(handle, &own) == ZE_RESULT_SUCCESS &&
                              add_memories(handle, &memory_bytes);
    own.name[sizeof own.name - 1] = '\0';

    /* What limits a kernel is left as OpenCL gives it, since that is where kernels run. */
    weft_device_properties properties;
    struct opencl_device *device = NULL;
    const char *reason = NULL;
    struct text why = {""};
    if (!is_described)
        text_add(&why, "its driver failed to describe it");
    else if (!is_new(search, &own.uuid))
        text_add(&why, "it has the UUID of another device, so OpenCL cannot tell them apart");
    else if ((reason = opencl_find(own.uuid.id, &device, &properties)))
        text_add(&why, "kernels run through its OpenCL driver, but %s", reason);
    if (!device) {
        discovery_refuse(search->discovery, *own.name ? own.name : "a Level Zero device",
                         !is_described || own.type == ZE_DEVICE_TYPE_GPU, why.string,
                         install_driver);
        return;
    }

    char versions[256];
    snprintf(versions, sizeof versions, "%u (Level Zero %u.%u), OpenCL driver %s", driver->version,
             ZE_MAJOR_VERSION(driver->api), ZE_MINOR_VERSION(driver->api), device->driver);
    properties.name = own.name;
    properties.platform = "oneAPI Level Zero";
    properties.driver = versions;
    properties.extensions = driver->extensions;
    properties.type = own.type == ZE_DEVICE_TYPE_GPU   ? WEFT_DEVICE_GPU
                      : own.type == ZE_DEVICE_TYPE_CPU ? WEFT_DEVICE_CPU
                                                       : WEFT_DEVICE_OTHER;
    properties.compute_units =
        (int32_t)(own.numSlices * own.numSubslicesPerSlice * own.numEUsPerSubslice);
    properties.memory_bytes = memory_bytes;
    discovery_add_through(
        search->discovery, &properties, &opencl_backend, device,
        &(weft_native_device){sizeof(weft_native_device), driver->handle, handle, .ordinal = -1});
}

/* ---- One driver ---- */

/* Their names with spaces between, which the caller frees; or NULL. */
static char *list_extensions(ze_driver_handle_t driver)
{
    uint32_t count = 0;
    if (ze.DriverGetExtensionProperties(driver, &count, NULL) != ZE_RESULT_SUCCESS) return NULL;
    ze_driver_extension_properties_t *extensions = calloc((size_t)count + 1, sizeof *extensions);
    char *list = calloc((size_t)count + 1, ZE_MAX_EXTENSION_NAME + 1), *end = list;
    if (extensions && list &&
        ze.DriverGetExtensionProperties(driver, &count, extensions) == ZE_RESULT_SUCCESS) {
        for (uint32_t e = 0; e < count; e++)
            end += sprintf(end, "%s%.*s", e ? " " : "", ZE_MAX_EXTENSION_NAME, extensions[e].name);
    } else {
        free(list);
        list = NULL;
    }
    free(extensions);
    return list;
}

static bool list_devices(ze_driver_handle_t driver, ze_device_handle_t devices[MAX_DEVICES],
                         uint32_t *count)
{
    *count = 0;
    if (ze.DeviceGet(driver, count, NULL) != ZE_RESULT_SUCCESS) return false;
    if (*count > MAX_DEVICES) *count = MAX_DEVICES;
    return !*count || ze.DeviceGet(driver, count, devices) == ZE_RESULT_SUCCESS;
}

/* Returns whether it had a device or a refusal to report. */
static bool add_driver(struct search *search, ze_driver_handle_t handle)
{
    struct driver driver = {.handle = handle};
    const bool has_version = ze.DriverGetApiVersion(handle, &driver.api) == ZE_RESULT_SUCCESS;
    if (has_version && driver.api < ZE_API_VERSION_1_0)
        return !refuse(search, true, install_driver,
                       "a driver has Level Zero %u.%u, and Weft needs 1.0 or later",
                       ZE_MAJOR_VERSION(driver.api), ZE_MINOR_VERSION(driver.api));

    ze_driver_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
    ze_device_handle_t devices[MAX_DEVICES];
    uint32_t count = 0;
    if (!has_version || ze.DriverGetProperties(handle, &properties) != ZE_RESULT_SUCCESS ||
        !list_devices(handle, devices, &count) || !(driver.extensions = list_extensions(handle)))
        return !refuse(search, true, install_driver,
                       "a driver failed to describe itself, or memory ran out");
    driver.version = properties.driverVersion;
    for (uint32_t d = 0; d < count && d < MAX_DEVICES && search->count < MAX_DEVICES; d++)
        add_device(search, &driver, devices[d]);
    free(driver.extensions);
    return count > 0;
}

static void discover(struct discovery *discovery)
{
    struct search search = {.discovery = discovery};
    if (!start(&search)) return;
    ze_driver_handle_t drivers[MAX_DRIVERS];
    uint32_t count = 0;
    bool has_reported = false;
    if (ze.DriverGet(&count, NULL) != ZE_RESULT_SUCCESS || count > MAX_DRIVERS ||
        ze.DriverGet(&count, drivers) != ZE_RESULT_SUCCESS)
        count = 0;
    for (uint32_t d = 0; d < count; d++) has_reported |= add_driver(&search, drivers[d]);
    if (!has_reported) refuse(&search, false, install_driver, "no Level Zero driver has a device");
}

const struct backend level_zero_backend = {.name = "level-zero", .discover = discover};
