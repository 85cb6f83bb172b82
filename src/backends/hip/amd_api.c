/* Opens ROCm's HIP runtime and hipRTC, and puts the runtime's errors into words. */
#include <dlfcn.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "backends/hip/amd.h"

struct amd amd;

enum { OLDEST_MAJOR = 5, OLDEST_MINOR = 2, NEWEST_MAJOR = 7 };
enum { MINOR_UNIT = 100000, MAJOR_UNIT = 100 * MINOR_UNIT };

#define DRIVER_SYMBOL(name, cuda_symbol, symbol, parameters) {#symbol, &amd_api.name},
#define COMPILER_SYMBOL(name, cuda_symbol, symbol, parameters) {#symbol, &amd_api.compiler.name},

static const struct cuda_symbol calls[] = {
    CUDA_DRIVER_FUNCTIONS(DRIVER_SYMBOL){"hipGetDevice", &amd.current_get},
    {"hipSetDevice", &amd.current_set},
    {"hipMemGetAddressRange", &amd.allocation},
    {NULL, NULL}};

static void *runtime;
static bool is_programs_own;      /* it was loaded already */
static char runtime_trouble[256]; /* the loader's words for a library that is there, but broken */

static void *open_library(const char *folder, const char *name, int major, int flags)
{
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s%s.so.%d", folder, name, major);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL | flags);
}

static bool open_runtime_in(const char *folder, int major)
{
    runtime = open_library(folder, "libamdhip64", major, 0);
    const char *error = runtime ? NULL : dlerror();
    if (error && !*runtime_trouble &&
        !(strstr(error, "libamdhip64") && strstr(error, "cannot open")))
        snprintf(runtime_trouble, sizeof runtime_trouble, "%s", error);
    return runtime;
}

static bool has_runtime(const char *folder, int major)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%slibamdhip64.so.%d", folder, major);
    return *folder && access(path, F_OK) == 0;
}

/* Returns the major version, or 0. One that the program has loaded comes first, since two runtimes
 * cannot share a GPU's streams and memory. Then comes the version that the user has named, so that
 * a newer one on the machine does not displace it. */
static int open_runtime(void)
{
    enum { NAMED_ROOTS = 2, ROOTS };
    const char *const roots[ROOTS] = {getenv("ROCM_PATH"), getenv("HIP_PATH"), "/opt/rocm"};
    for (int major = NEWEST_MAJOR; major >= OLDEST_MAJOR; major--) {
        runtime = open_library("", "libamdhip64", major, RTLD_NOLOAD);
        is_programs_own = runtime;
        if (runtime) return major;
    }
    for (int major = NEWEST_MAJOR; major >= OLDEST_MAJOR; major--)
        if (cuda_search(roots, NAMED_ROOTS, has_runtime, major) &&
            cuda_search(roots, NAMED_ROOTS, open_runtime_in, major))
            return major;
    for (int major = NEWEST_MAJOR; major >= OLDEST_MAJOR; major--)
        if (cuda_search(roots, ROOTS, open_runtime_in, major)) return major;
    return 0;
}

static bool bind_runtime(struct cuda_refusal *refusal)
{
    static const char update[] = "install ROCm 5.2 or later";
    const struct cuda_symbol queries[] = {
        {"hipGetErrorName", &amd.error_name},
        {"hipGetErrorString", &amd.error_text},
        {"hipGetStreamDeviceId", &amd.stream_device},
        {amd.major == 5 ? HIP_5_PROPERTIES : HIP_6_PROPERTIES, &amd.properties},
        {NULL, NULL}};
    const char *missing = cuda_bind(runtime, calls);
    if (!missing) missing = cuda_bind(runtime, queries);
    int version = 0;
    if (!amd_api.version || amd_api.version(&version) != 0) version = 0;
    snprintf(amd_api.driver_name, sizeof amd_api.driver_name, "HIP %d.%d.%d", version / MAJOR_UNIT,
             version % MAJOR_UNIT / MINOR_UNIT, version % MINOR_UNIT);
    if (version && version < OLDEST_MAJOR * MAJOR_UNIT + OLDEST_MINOR * MINOR_UNIT)
        return cuda_refuse(refusal, update, "the runtime is %s, and Weft needs %d.%d",
                           amd_api.driver_name, OLDEST_MAJOR, OLDEST_MINOR);
    return !missing ||
           cuda_refuse(refusal, update, "libamdhip64.so.%d lacks %s", amd.major, missing);
}

static bool refuse_start(int result, struct cuda_refusal *refusal)
{
    /* Without a GPU, ROCm 5 calls the device invalid. */
    if (result != CUDA_NO_DEVICE && result != HIP_INVALID_DEVICE) {
        char text[256];
        amd_explain(result, text, sizeof text);
        return cuda_refuse(refusal, "check that rocminfo works", "the driver did not start: %s",
                           text);
    }
    if (access("/dev/kfd", F_OK) == 0 && access("/dev/kfd", R_OK | W_OK) != 0)
        return cuda_refuse(refusal, "join the group that owns it, usually render or video",
                           "this user may not open /dev/kfd");
    return cuda_refuse(refusal, amd_api.listing_cure, "the driver sees no GPU");
}

static int (*own_pointer_attribute)(void *value, int which, cuda_address address);

/* HIP's own reads through a pointer that it does not know, and cuts a size to 32 bits. */
static int pointer_attribute(void *value, int which, cuda_address address)
{
    cuda_address start = 0;
    size_t bytes = 0;
    const int result = amd.allocation(&start, &bytes, address);
    if (result) return result;
    if (which != CUDA_POINTER_RANGE_BYTES) return own_pointer_attribute(value, which, address);
    memcpy(value, &bytes, sizeof bytes);
    return 0;
}

static int refuse_call(void)
{
    return CUDA_DEINITIALISED;
}

/* The runtime's destructors run before any exit handler that was registered before it was loaded.
 * If such a handler frees a buffer, CUDA would refuse the call, and HIP would crash. */
static void close_calls(void)
{
    int (*const refusal)(void) = refuse_call;
    for (const struct cuda_symbol *call = calls; call->name; call++)
        memcpy(call->member, &refusal, sizeof refusal);
}

bool amd_load_driver(struct cuda_refusal *refusal)
{
    amd.major = open_runtime();
    if (!amd.major && *runtime_trouble)
        return cuda_refuse(refusal,
                           "put all of ROCm's libraries on LD_LIBRARY_PATH, or reinstall it",
                           "ROCm's runtime cannot be loaded: %s", runtime_trouble);
    if (!amd.major)
        return cuda_refuse(refusal,
                           "on a machine with an AMD GPU, install ROCm, and set ROCM_PATH "
                           "or LD_LIBRARY_PATH to find it",
                           "no ROCm: neither libamdhip64.so.%d nor any back to .so.%d was found",
                           NEWEST_MAJOR, OLDEST_MAJOR);
    if (!bind_runtime(refusal)) return false;
    amd_api.device_memory_type = amd.major == 5 ? HIP_5_DEVICE_MEMORY : HIP_6_DEVICE_MEMORY;

    const int result = amd_api.init(0);
    if (result != 0) return refuse_start(result, refusal);
    own_pointer_attribute = amd_api.pointer_attribute;
    amd_api.pointer_attribute = pointer_attribute;
    if (!is_programs_own) atexit(close_calls);
    return true;
}

/* The program may have found its runtime by an rpath, which does not serve this library. */
static void *open_compiler(void)
{
    char folder[PATH_MAX + 1] = "";
    if (dlinfo(runtime, RTLD_DI_ORIGIN, folder) == 0) folder[strlen(folder)] = '/';
    void *library = open_library(folder, "libhiprtc", amd.major, 0);
    return library ? library : open_library("", "libhiprtc", amd.major, 0);
}

/* Before ROCm 7 the runtime has hipRTC inside it, and the earliest releases nowhere else. */
bool amd_load_compiler(struct cuda_refusal *refusal)
{
    static const struct cuda_symbol symbols[] = {
        CUDA_COMPILER_FUNCTIONS(COMPILER_SYMBOL){NULL, NULL}};
    snprintf(amd_api.compiler_name, sizeof amd_api.compiler_name, "hipRTC %d", amd.major);
    if (!cuda_bind(runtime, symbols)) return true;
    static const char cure[] = "install all of ROCm's HIP runtime, which includes hipRTC";
    void *library = open_compiler();
    if (!library)
        return cuda_refuse(refusal, cure, "hipRTC, which compiles the kernels, was not found: %s",
                           dlerror());
    const char *missing = cuda_bind(library, symbols);
    return !missing || cuda_refuse(refusal, cure, "libhiprtc.so.%d lacks %s", amd.major, missing);
}

void amd_explain(int result, char *text, size_t bytes)
{
    if (result == CUDA_DEINITIALISED) {
        snprintf(text, bytes, "the process is exiting, and HIP has shut down");
        return;
    }
    snprintf(text, bytes, "%s (%s)%s", amd.error_text(result), amd.error_name(result),
             result == CUDA_ILLEGAL_ADDRESS
                 ? "; a kernel made a wrong access. Run it with WEFT_DEVICE=check to find the line"
                 : "");
}
