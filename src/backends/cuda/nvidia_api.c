/* Opens NVIDIA's driver and NVRTC, and puts the driver's errors into words. */
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>

#include "backends/cuda/nvidia.h"

struct nvidia nvidia;

enum { OLDEST_DRIVER = 11040 };

#define DRIVER_SYMBOL(name, symbol, hip_symbol, parameters) {#symbol, &nvidia_api.name},
#define COMPILER_SYMBOL(name, symbol, hip_symbol, parameters) {#symbol, &nvidia_api.compiler.name},
#define OWN_SYMBOL(name, symbol, parameters) {#symbol, &nvidia.name},

static const struct cuda_symbol driver_symbols[] = {
    CUDA_DRIVER_FUNCTIONS(DRIVER_SYMBOL) NVIDIA_DRIVER_FUNCTIONS(OWN_SYMBOL){NULL, NULL}};
static const struct cuda_symbol compiler_symbols[] = {
    CUDA_COMPILER_FUNCTIONS(COMPILER_SYMBOL) NVIDIA_COMPILER_FUNCTIONS(OWN_SYMBOL){NULL, NULL}};

static const char *error_text(int result)
{
    const char *text = NULL;
    return nvidia.error_text(result, &text) == 0 && text ? text : "unknown error";
}

bool nvidia_load_driver(struct cuda_refusal *refusal)
{
    static const char update[] = "install NVIDIA's driver 470 or later";
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return cuda_refuse(refusal,
                           "on a machine with an NVIDIA GPU, install NVIDIA's driver; in a "
                           "container, pass the GPU in (docker --gpus all, apptainer --nv)",
                           "no NVIDIA driver: %s", dlerror());
    const char *missing = cuda_bind(library, driver_symbols);
    if (nvidia_api.version && nvidia_api.version(&nvidia.driver_version) == 0 &&
        nvidia.driver_version < OLDEST_DRIVER)
        return cuda_refuse(refusal, update, "the driver supports CUDA %d.%d, and Weft needs %d.%d",
                           CUDA_VERSION_PARTS(nvidia.driver_version),
                           CUDA_VERSION_PARTS(OLDEST_DRIVER));
    if (missing) return cuda_refuse(refusal, update, "libcuda.so.1 lacks %s", missing);
    nvidia_api.context_retain = nvidia.context_retain;
    nvidia_api.context_get = nvidia.context_get;
    nvidia_api.context_set = nvidia.context_set;
    snprintf(nvidia_api.driver_name, sizeof nvidia_api.driver_name, "CUDA %d.%d",
             CUDA_VERSION_PARTS(nvidia.driver_version));

    const int result = nvidia_api.init(0);
    if (result == CUDA_NO_DEVICE)
        return cuda_refuse(
            refusal,
            "check nvidia-smi and CUDA_VISIBLE_DEVICES, and that the job asked for a "
            "GPU",
            "the driver sees no GPU");
    if (result == CUDA_STUB_LIBRARY)
        return cuda_refuse(refusal, "take the toolkit's stubs folder off LD_LIBRARY_PATH",
                           "libcuda.so.1 is the CUDA toolkit's stub, not the driver");
    if (result != 0)
        return cuda_refuse(refusal, "check that nvidia-smi works; after a driver update, reboot",
                           "the driver did not start: %s (error %d)", error_text(result), result);
    return true;
}

/* ---- NVRTC ---- */

static bool is_tegra(int capability)
{
    static const int tegras[] = {53, 62, 72, 87, 88, 101, 110};
    for (size_t k = 0; k < sizeof tegras / sizeof *tegras; k++)
        if (tegras[k] == capability) return true;
    return false;
}

/* Machine code runs on later GPUs of its generation, but never to or from a Tegra. */
bool nvidia_runs_binary(int capability, int target)
{
    return target == capability || (target < capability && target / 10 == capability / 10 &&
                                    !is_tegra(capability) && !is_tegra(target));
}

/* A driver loads the machine code of any NVRTC up to the end of its own major version, on Tegra
 * too, but no PTX that is newer than itself. */
int nvidia_choose_target(int capability)
{
    enum { MOST_TARGETS = 64 };
    int count = 0, targets[MOST_TARGETS], binary = 0, assembly = 0;
    if (nvidia.target_count(&count) != 0 || count > MOST_TARGETS || nvidia.targets(targets) != 0)
        return 0;
    for (int k = 0; k < count; k++) {
        if (nvidia_runs_binary(capability, targets[k]) && targets[k] > binary) binary = targets[k];
        if (targets[k] <= capability && targets[k] > assembly) assembly = targets[k];
    }
    return binary || nvidia.compiler_version > nvidia.driver_version ? binary : assembly;
}

/* Of the GPUs that Weft could use, those that the bound NVRTC cannot compile for. */
static int count_gpus_left_out(void)
{
    int count = 0, left_out = 0;
    if (!nvidia_api.device_count || nvidia_api.device_count(&count) != 0) return 0;
    for (int k = 0; k < count; k++) {
        int device = 0, major = 0, minor = 0;
        if (nvidia_api.device_get(&device, k) == 0 &&
            nvidia_api.device_attribute(&major, CUDA_CAPABILITY_MAJOR, device) == 0 &&
            nvidia_api.device_attribute(&minor, CUDA_CAPABILITY_MINOR, device) == 0)
            left_out += 10 * major + minor >= NVIDIA_OLDEST_CAPABILITY &&
                        !nvidia_choose_target(10 * major + minor);
    }
    return left_out;
}

/* The first NVRTC so far that leaves out the fewest GPUs. */
static struct {
    void *library;
    int gpus_left_out;
    char folder[PATH_MAX / 2];
} best;

static bool bind_compiler(void *library)
{
    int major = 0, minor = 0;
    if (cuda_bind(library, compiler_symbols) || nvidia_api.compiler.version(&major, &minor) != 0)
        return false;
    nvidia.compiler_version = 1000 * major + 10 * minor;
    snprintf(nvidia_api.compiler_name, sizeof nvidia_api.compiler_name, "NVRTC %d.%d", major,
             minor);
    return true;
}

/* Returns whether the search is over. */
static bool try_compiler_in(const char *folder, int major)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%slibnvrtc.so.%d%s", folder, major, major == 11 ? ".2" : "");
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library) return false;
    const int left_out = bind_compiler(library) ? count_gpus_left_out() : -1;
    if (left_out < 0 || (best.library && left_out >= best.gpus_left_out)) {
        dlclose(library);
        return false;
    }
    if (best.library) dlclose(best.library);
    best.library = library;
    best.gpus_left_out = left_out;
    snprintf(best.folder, sizeof best.folder, "%s", folder);
    return left_out == 0;
}

/* Toolkits stand side by side, and /usr/local/cuda names only one of them. */
static bool try_compilers(int major)
{
    const char *const roots[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), "/usr/local/cuda"};
    if (cuda_search(roots, sizeof roots / sizeof *roots, try_compiler_in, major)) return true;
    char pattern[32];
    glob_t others;
    snprintf(pattern, sizeof pattern, "/usr/local/cuda-%d*", major);
    const bool is_over =
        glob(pattern, 0, NULL, &others) == 0 &&
        cuda_search((const char *const *)others.gl_pathv, others.gl_pathc, try_compiler_in, major);
    globfree(&others);
    return is_over;
}

/* NVRTC opens its builtins by name, which only finds them in this folder if they are open already.
 */
static void open_builtins(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%slibnvrtc-builtins.so.%d.%d", folder,
             CUDA_VERSION_PARTS(nvidia.compiler_version));
    (void)dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/* Each major version drops old GPUs, so the newest that the driver allows may not be the best. */
bool nvidia_load_compiler(struct cuda_refusal *refusal)
{
    enum { OLDEST_MAJOR = 11, NEWER_MAJORS = 3 };
    const int own = nvidia.driver_version / 1000;
    for (int major = own; major >= OLDEST_MAJOR; major--)
        if (try_compilers(major)) break;
    if (best.library && bind_compiler(best.library)) {
        if (*best.folder) open_builtins(best.folder);
        return true;
    }
    for (int major = own + 1; major <= own + NEWER_MAJORS && !best.library; major++)
        try_compilers(major);
    if (best.library && bind_compiler(best.library))
        return cuda_refuse(refusal,
                           "update the driver, or put an NVRTC of the driver's major version on "
                           "LD_LIBRARY_PATH",
                           "NVRTC %d.%d is too new for the driver, which supports CUDA %d.%d",
                           CUDA_VERSION_PARTS(nvidia.compiler_version),
                           CUDA_VERSION_PARTS(nvidia.driver_version));
    return cuda_refuse(
        refusal,
        "install the CUDA toolkit or just its NVRTC, and set CUDA_HOME or "
        "LD_LIBRARY_PATH to find it",
        "NVRTC, which compiles the kernels, was not found: no libnvrtc.so.%d or older", own);
}

void nvidia_explain(int result, char *text, size_t bytes)
{
    const char *name = NULL;
    if (nvidia.error_name(result, &name) != 0 || !name) name = "unknown";
    const bool is_fault = result == CUDA_ILLEGAL_ADDRESS || result == CUDA_MISALIGNED_ADDRESS ||
                          result == CUDA_INVALID_ADDRESS_SPACE;
    snprintf(text, bytes, "%s (%s)%s", error_text(result), name,
             is_fault ? "; a kernel made a wrong access, and this process can use the GPU no "
                        "more. Run it under compute-sanitizer to find the line"
                      : "");
}
