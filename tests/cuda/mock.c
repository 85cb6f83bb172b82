/* The mock driver. Its functions are declared by the back end's own list, so none can be missed. */
#include "mock.h"

#include <elf.h>
#include <malloc.h>
#include <string.h>

#include "backends/cuda/nvidia.h"

#define DECLARE(name, symbol, parameters) int symbol parameters;
#define DECLARE_SHARED(name, symbol, hip_symbol, parameters) DECLARE(name, symbol, parameters)
CUDA_DRIVER_FUNCTIONS(DECLARE_SHARED)
NVIDIA_DRIVER_FUNCTIONS(DECLARE)

enum { INVALID_VALUE = 1, INVALID_IMAGE = 200, INVALID_CONTEXT = 201, NOT_FOUND = 500 };
enum { NO_BINARY_FOR_GPU = 209, INVALID_PTX = 218, UNSUPPORTED_PTX_VERSION = 222 };
enum { HOST_MEMORY = 1 };
enum { MOST_DEVICES = 16, STATIC_BYTES = 48 << 10, OPT_IN_BYTES = 227 << 10 };
#define MEMORY_BYTES ((size_t)16 << 30)

struct mock_cuda mock_cuda;
/* A context is the number of its device, and a stream is its context. */
static int contexts[MOST_DEVICES];
static _Thread_local int *current;

/* Memory that the driver knows. The mock has one thread at a time. */
static struct allocation {
    struct allocation *next;
    char *start;
    size_t bytes;
    int *context; /* NULL for memory from a pool */
    int device, type;
    bool is_managed;
} *allocations;

struct module {
    size_t bytes;
    int static_bytes, dynamic_limit;
    char image[];
};

static int setting(const char *name, int otherwise)
{
    const char *text = getenv(name);
    return text ? atoi(text) : otherwise;
}

static int capability_of(int device)
{
    const char *list = getenv("MOCK_CUDA_SM");
    for (; list && device > 0 && strchr(list, ','); device--) list = strchr(list, ',') + 1;
    return list ? atoi(list) : 90;
}

static int allocate(void *out, size_t bytes, struct allocation kind)
{
    if (!current) return INVALID_CONTEXT;
    mock_cuda.allocations++;
    struct allocation *made = malloc(sizeof *made);
    kind.start = made && bytes <= MEMORY_BYTES ? memalign(256, bytes) : NULL;
    if (!kind.start) {
        free(made);
        return CUDA_OUT_OF_MEMORY;
    }
    kind.next = allocations;
    kind.bytes = bytes;
    kind.device = *current;
    *(allocations = made) = kind;
    memcpy(out, &kind.start, sizeof kind.start);
    return 0;
}

static struct allocation **find(cuda_address address)
{
    struct allocation **link = &allocations;
    while (*link && address - (uintptr_t)(*link)->start >= (*link)->bytes) link = &(*link)->next;
    return link;
}

static int release(cuda_address address)
{
    struct allocation **link = find(address), *found = *link;
    if (!current) return INVALID_CONTEXT;
    if (!found || (uintptr_t)found->start != address) return INVALID_VALUE;
    *link = found->next;
    free(found->start);
    free(found);
    return 0;
}

#define ALLOCATES(out, ...)                                            \
    {                                                                  \
        return allocate(out, bytes, (struct allocation){__VA_ARGS__}); \
    }

/* NOLINTBEGIN(misc-unused-parameters) */
#define IN_CONTEXT(...)                       \
    {                                         \
        mock_cuda.calls++;                    \
        if (!current) return INVALID_CONTEXT; \
        __VA_ARGS__;                          \
        return 0;                             \
    }
#define ALWAYS(...)  \
    {                \
        __VA_ARGS__; \
        return 0;    \
    }

// clang-format off
int cuDriverGetVersion(int *version) ALWAYS(*version = setting("MOCK_CUDA_VERSION", 13000))
int cuGetErrorName(int error, const char **name) ALWAYS(*name = "MOCK_ERROR")
int cuGetErrorString(int error, const char **text) ALWAYS(*text = "the mock refuses")
int cuDeviceGetCount(int *count) ALWAYS(*count = setting("MOCK_CUDA_DEVICES", 1))
int cuDeviceGet(int *device, int ordinal) ALWAYS(*device = ordinal)
int cuDeviceGetName(char *name, int bytes, int device) ALWAYS(snprintf(name, bytes, "Mock %d", device))
int cuDeviceTotalMem_v2(size_t *bytes, int device) ALWAYS(*bytes = MEMORY_BYTES)
int cuDevicePrimaryCtxRetain(void **context, int device) ALWAYS(*context = &contexts[device], contexts[device] = device)
int cuCtxGetCurrent(void **context) ALWAYS(mock_cuda.calls++, *context = current)
int cuCtxSetCurrent(void *context) ALWAYS(current = context)
int cuCtxGetDevice(int *device) IN_CONTEXT(*device = *current)
int cuCtxCreate_v2(void **context, unsigned flags, int device) ALWAYS(*context = current = malloc(sizeof(int)), *current = device)
int cuCtxDestroy_v2(void *context) ALWAYS(free(context), current = NULL)

int cuMemGetInfo_v2(size_t *available, size_t *total) IN_CONTEXT(*available = *total = MEMORY_BYTES)
int cuMemAlloc_v2(cuda_address *address, size_t bytes) ALLOCATES(address, .context = current, .type = CUDA_DEVICE_MEMORY)
int cuMemAllocAsync(cuda_address *address, size_t bytes, void *stream) ALLOCATES(address, .type = CUDA_DEVICE_MEMORY)
int cuMemAllocManaged(cuda_address *address, size_t bytes, unsigned flags) ALLOCATES(address, .is_managed = true)
int cuMemFree_v2(cuda_address address) { return release(address); }
int cuMemHostAlloc(void **host, size_t bytes, unsigned flags) ALLOCATES(host, .context = current, .type = HOST_MEMORY)
int cuMemHostGetDevicePointer_v2(cuda_address *address, void *host, unsigned flags) IN_CONTEXT(*address = (cuda_address)host)
int cuMemHostRegister_v2(void *host, size_t bytes, unsigned flags) IN_CONTEXT()
int cuMemHostUnregister(void *host) IN_CONTEXT()
int cuMemFreeHost(void *host) { return release((uintptr_t)host); }
int cuMemcpyHtoDAsync_v2(cuda_address to, const void *from, size_t bytes, void *stream) IN_CONTEXT(mock_cuda.transfers++, memcpy((void *)to, from, bytes))
int cuMemcpyDtoHAsync_v2(void *to, cuda_address from, size_t bytes, void *stream) IN_CONTEXT(mock_cuda.transfers++, memcpy(to, (void *)from, bytes))
int cuMemcpyDtoDAsync_v2(cuda_address to, cuda_address from, size_t bytes, void *stream) IN_CONTEXT(memcpy((void *)to, (void *)from, bytes))
int cuMemsetD8Async(cuda_address to, unsigned char x, size_t count, void *stream) IN_CONTEXT(memset((void *)to, x, count))
int cuMemsetD16Async(cuda_address to, unsigned short x, size_t count, void *stream) IN_CONTEXT(while (count--) ((unsigned short *)to)[count] = x)
int cuMemsetD32Async(cuda_address to, unsigned x, size_t count, void *stream) IN_CONTEXT(while (count--) ((unsigned *)to)[count] = x)

int cuStreamCreate(void **stream, unsigned flags) IN_CONTEXT(*stream = memcpy(malloc(sizeof current), &current, sizeof current))
int cuStreamDestroy_v2(void *stream) IN_CONTEXT(free(stream))
int cuStreamGetCtx(void *stream, void **context) { return (*context = stream ? *(void **)stream : current) ? 0 : INVALID_CONTEXT; }
int cuStreamAddCallback(void *stream, void (*function)(void *, int, void *), void *data, unsigned flags) IN_CONTEXT(function(stream, 0, data))
int cuStreamSynchronize(void *stream) IN_CONTEXT()
int cuStreamWaitEvent(void *stream, void *event, unsigned flags) IN_CONTEXT()
int cuEventCreate(void **event, unsigned flags) IN_CONTEXT(*event = malloc(1))
int cuEventDestroy_v2(void *event) IN_CONTEXT(free(event))
int cuEventRecord(void *event, void *stream) IN_CONTEXT()
int cuEventSynchronize(void *event) IN_CONTEXT()
int cuEventElapsedTime(float *milliseconds, void *start, void *end) IN_CONTEXT(*milliseconds = 1)

int cuModuleUnload(void *module) IN_CONTEXT(free(module))
int cuFuncGetAttribute(int *value, int which, void *function) IN_CONTEXT(*value = ((struct module *)function)->static_bytes)
int cuStreamBeginCapture_v2(void *stream, int mode) IN_CONTEXT()
int cuStreamEndCapture(void *stream, void **graph) IN_CONTEXT(*graph = malloc(1))
int cuGraphInstantiateWithFlags(void **executable, void *graph, unsigned long long flags) IN_CONTEXT(*executable = malloc(1))
int cuGraphDestroy(void *graph) IN_CONTEXT(free(graph))
int cuGraphLaunch(void *executable, void *stream) IN_CONTEXT(mock_cuda.replays++)
#ifndef MOCK_LACKS_A_SYMBOL
int cuGraphExecDestroy(void *executable) IN_CONTEXT(free(executable))
#endif
    // clang-format on

    int cuInit(unsigned flags)
{
    return setting("MOCK_CUDA_DEVICES", 1) ? setting("MOCK_CUDA_START", 0) : CUDA_NO_DEVICE;
}

int cuDeviceGetAttribute(int *value, int which, int device)
{
    switch (which) {
    case CUDA_MAX_THREADS: *value = 1024; break;
    case CUDA_MAX_GRID_X: *value = INT32_MAX; break;
    case CUDA_MAX_GRID_X + 1:
    case CUDA_MAX_GRID_X + 2: *value = 65535; break;
    case CUDA_STATIC_SHARED_BYTES: *value = STATIC_BYTES; break;
    case CUDA_OPT_IN_SHARED_BYTES: *value = OPT_IN_BYTES; break;
    case CUDA_WARP_SIZE: *value = 32; break;
    case CUDA_MULTIPROCESSORS: *value = 132; break;
    case CUDA_L2_BYTES: *value = 50 << 20; break;
    case CUDA_COMPUTE_MODE: *value = 0; break;
    case CUDA_CAPABILITY_MAJOR: *value = capability_of(device) / 10; break;
    case CUDA_CAPABILITY_MINOR: *value = capability_of(device) % 10; break;
    default: return INVALID_VALUE;
    }
    return 0;
}

int cuPointerGetAttribute(void *value, int which, cuda_address address)
{
    const struct allocation *found = *find(address);
    if (!found) return INVALID_VALUE;
    switch (which) {
    case CUDA_POINTER_CONTEXT: *(void **)value = found->context; break;
    case CUDA_POINTER_MEMORY_TYPE: *(int *)value = found->type; break;
    case CUDA_POINTER_IS_MANAGED: *(bool *)value = found->is_managed; break;
    case CUDA_POINTER_DEVICE: *(int *)value = found->device; break;
    case CUDA_POINTER_RANGE_START: *(void **)value = found->start; break;
    case CUDA_POINTER_RANGE_BYTES: *(size_t *)value = found->bytes; break;
    default: return INVALID_VALUE;
    }
    return 0;
}

static int check_assembly(const char *text)
{
    int major = 0, minor = 0, target = 0;
    const char *release = strstr(text, "release "), *line = strstr(text, ".target sm_");
    if (!release || !line || sscanf(release, "release %d.%d", &major, &minor) != 2 ||
        sscanf(line, ".target sm_%d", &target) != 1)
        return INVALID_IMAGE;
    if (1000 * major + 10 * minor > setting("MOCK_CUDA_VERSION", 13000))
        return UNSUPPORTED_PTX_VERSION;
    return target <= capability_of(*current) ? 0 : INVALID_PTX;
}

/* Xavier and Orin share machine code with no other GPU. */
static bool runs_binary(const Elf64_Ehdr *elf)
{
    enum { FIRST_ABI_WITH_SHIFT = 8 };
    const int shift = elf->e_ident[EI_ABIVERSION] >= FIRST_ABI_WITH_SHIFT ? 8 : 0;
    const int target = (int)(elf->e_flags >> shift & 0xff), own = capability_of(*current);
    if (own == 72 || own == 87 || target == 72 || target == 87) return target == own;
    return target / 10 == own / 10 && target <= own;
}

static int load_assembly(void **out, const char *text)
{
    const int result = check_assembly(text);
    if (result) return result;
    const size_t bytes = strlen(text) + 1;
    struct module *module = *out = calloc(1, sizeof *module + bytes);
    if (!module) return CUDA_OUT_OF_MEMORY;
    module->dynamic_limit = STATIC_BYTES;
    mock_cuda.image = memcpy(module->image, text, bytes);
    mock_cuda.image_bytes = module->bytes = bytes;
    mock_cuda.modules++;
    return 0;
}

/* A CUBIN ends with its two tables of headers, and has a section for a kernel's shared memory. */
int cuModuleLoadData(void **out, const void *image)
{
    enum { RESERVED_BYTES = 1024 };
    const Elf64_Ehdr *elf = image;
    if (!current) return INVALID_CONTEXT;
    if (memcmp(image, ELFMAG, SELFMAG) != 0) return load_assembly(out, image);
    if (elf->e_machine == EM_CUDA && !runs_binary(elf)) return NO_BINARY_FOR_GPU;
    const size_t programs_end = elf->e_phoff + (size_t)elf->e_phnum * elf->e_phentsize;
    const size_t sections_end = elf->e_shoff + (size_t)elf->e_shnum * elf->e_shentsize;
    const size_t bytes = programs_end > sections_end ? programs_end : sections_end;
    struct module *module = *out = calloc(1, sizeof *module + bytes);
    if (!module) return CUDA_OUT_OF_MEMORY;
    const Elf64_Shdr *sections = (const void *)((const char *)image + elf->e_shoff);
    const char *names = (const char *)image + sections[elf->e_shstrndx].sh_offset;
    for (int k = 0; k < elf->e_shnum; k++)
        if (strstr(names + sections[k].sh_name, ".nv.shared.weft_") &&
            sections[k].sh_size > RESERVED_BYTES)
            module->static_bytes = (int)sections[k].sh_size - RESERVED_BYTES;
    module->dynamic_limit = STATIC_BYTES - module->static_bytes;
    mock_cuda.image = memcpy(module->image, image, bytes);
    mock_cuda.image_bytes = module->bytes = bytes;
    mock_cuda.modules++;
    return 0;
}

int cuModuleGetFunction(void **function, void *handle, const char *name)
{
    struct module *module = *function = handle;
    const bool is_binary = memcmp(module->image, ELFMAG, SELFMAG) == 0;
    return memmem(module->image, module->bytes, name, strlen(name) + is_binary) ? 0 : NOT_FOUND;
}

int cuFuncSetAttribute(void *function, int which, int value)
{
    struct module *module = function;
    if (which != CUDA_FUNCTION_MAX_DYNAMIC_BYTES || value + module->static_bytes > OPT_IN_BYTES)
        return INVALID_VALUE;
    module->dynamic_limit = value;
    return 0;
}

int cuLaunchKernel(void *function, unsigned x, unsigned y, unsigned z, unsigned threads,
                   unsigned rows, unsigned planes, unsigned dynamic_bytes, void *stream,
                   void **parameters, void **extra)
{
    if (!current) return INVALID_CONTEXT;
    const size_t bytes = *(size_t *)extra[3];
    if (!x || !y || !z || x > INT32_MAX || y > 65535 || z > 65535 || !threads ||
        threads * rows * planes > 1024 ||
        (int)dynamic_bytes > ((struct module *)function)->dynamic_limit ||
        bytes > (setting("MOCK_CUDA_VERSION", 13000) < 12010 ? 4096 : 32764))
        return INVALID_VALUE;
    memcpy(mock_cuda.grid, (unsigned[]){x, y, z}, sizeof mock_cuda.grid);
    mock_cuda.threads = threads;
    mock_cuda.dynamic_bytes = dynamic_bytes;
    mock_cuda.parameter_bytes = bytes;
    mock_cuda.device = *current;
    mock_cuda.launches++;
    mock_cuda.calls++;
    return 0;
}
/* NOLINTEND(misc-unused-parameters) */
