/* Builds a variant's program: from the disk cache's binary if the driver takes it, and otherwise
 * from source. */
#include "backends/opencl/opencl.h"
#include "support/cache.h"
#include "support/process.h"
#include "support/shield.h"

typedef struct {
    const struct opencl_device *device;
    const struct gpu_variant *variant;
    const char *kernel_name;
    char options[256];
} build;

static void choose_options(build *b, const struct gpu_variant *variant)
{
    const bool rounds = b->device->floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    /* Without -w, some drivers print a count of warnings to standard error. */
    snprintf(b->options, sizeof b->options, "-cl-std=CL1.2 -w %s%s%s%s%s",
             rounds ? "-cl-fp32-correctly-rounded-divide-sqrt" : "-DWEFT_ROUNDS_ROUGHLY=1",
             variant->parts[0]->flags & WEFT_ABI_CONTRACTS ? " -DWEFT_CONTRACTS=1" : "",
             b->device->has_doubles ? "" : " -DWEFT_LACKS_DOUBLES=1",
             variant->threads == 1 ? " -DWEFT_IS_ALONE=1" : "",
             b->device->is_oclgrind ? " -cl-opt-disable -DWEFT_IS_SIMULATED=1" : "");
}

static cl_int build_kernel(const build *b, cl_program program, cl_kernel *kernel)
{
    cl_int result = cl.BuildProgram(program, 1, &b->device->id, b->options, NULL, NULL);
    if (result == CL_SUCCESS) *kernel = cl.CreateKernel(program, b->variant->entry, &result);
    return result;
}

static bool load_binary(const build *b, const unsigned char *binary, size_t bytes,
                        cl_kernel *kernel)
{
    cl_int result;
    cl_program program = cl.CreateProgramWithBinary(b->device->context, 1, &b->device->id, &bytes,
                                                    &binary, NULL, &result);
    if (result == CL_SUCCESS) {
        result = build_kernel(b, program, kernel);
        cl.ReleaseProgram(program);
    }
    return result == CL_SUCCESS;
}

static void store_binary(cl_program program, cache_key key)
{
    size_t bytes = 0;
    cl.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL);
    unsigned char *binary = bytes ? malloc(bytes) : NULL;
    if (binary &&
        cl.GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
        cache_store(key, binary, bytes);
    free(binary);
}

static weft_status fail_with_log(const build *b, cl_program program, cl_int result)
{
    size_t bytes = 0;
    cl.GetProgramBuildInfo(program, b->device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (log) cl.GetProgramBuildInfo(program, b->device->id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    const weft_status status =
        fail(WEFT_ERROR_COMPILE, "%s: the OpenCL compiler for %s refused it (%d):\n%s",
             b->kernel_name, b->device->name, result, log ? log : "");
    free(log);
    return status;
}

static weft_status make_kernel(const build *b, enum gpu_effort effort, cl_kernel *kernel)
{
    const struct jit_digest digest = jit_digest(b->variant);
    const char *const parts[] = {"opencl", b->device->identity, b->options, digest.text};
    const cache_key key = cache_key_of(parts, sizeof parts / sizeof *parts);
    size_t bytes;
    unsigned char *binary = cache_load(key, &bytes);
    const bool is_left = effort == (binary ? GPU_STOCKS : GPU_LOADS);
    const bool is_loaded = !is_left && binary && load_binary(b, binary, bytes, kernel);
    free(binary);
    if (is_loaded) log_info("%s: loaded for %s from the cache", b->kernel_name, b->device->name);
    if (is_left || is_loaded) return WEFT_OK;

    char *source;
    TRY(jit_source(b->variant, &source));
    cl_int result;
    cl_program program =
        cl.CreateProgramWithSource(b->device->context, 1, (const char **)&source, NULL, &result);
    free(source);
    TRY(opencl_check(result, "create a program"));
    result = build_kernel(b, program, kernel);
    const weft_status status = result == CL_SUCCESS ? WEFT_OK : fail_with_log(b, program, result);
    if (status == WEFT_OK) {
        log_info("%s: compiled for %s", b->kernel_name, b->device->name);
        store_binary(program, key);
    }
    cl.ReleaseProgram(program); /* the kernel keeps it */
    return status;
}

weft_status opencl_build(const void *device, const struct gpu_variant *variant,
                         enum gpu_effort effort, void **made)
{
    build b = {.device = device, .variant = variant, .kernel_name = variant->parts[0]->name};
    TRY(process_check_running(b.kernel_name, "compile it for this launch"));
    choose_options(&b, variant);
    struct opencl_code *code = calloc(1, sizeof *code);
    if (!code) return fail_out_of_memory();
    struct shield shield;
    shield_raise(&shield);
    const weft_status status = make_kernel(&b, effort, &code->kernel);
    shield_lower(&shield);
    if (status != WEFT_OK || !code->kernel) {
        free(code);
        return status;
    }
    pthread_mutex_init(&code->lock, NULL);
    *made = code;
    return WEFT_OK;
}
