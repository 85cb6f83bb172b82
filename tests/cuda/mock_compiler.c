/* A mock NVRTC of the release that MOCK_MAJOR and MOCK_MINOR give, with that release's targets. It
 * compiles nothing: an image is the source behind a heading that the mock driver can judge. */
#include <elf.h>
#include <string.h>

#include "backends/cuda/nvidia.h"

#define DECLARE(name, symbol, parameters) int symbol parameters;
#define DECLARE_SHARED(name, symbol, hip_symbol, parameters) DECLARE(name, symbol, parameters)
CUDA_COMPILER_FUNCTIONS(DECLARE_SHARED)
NVIDIA_COMPILER_FUNCTIONS(DECLARE)

enum { OUT_OF_MEMORY = 1, INVALID_OPTION = 5 };

static const int targets[] = {MOCK_TARGETS};
enum { TARGETS = sizeof targets / sizeof *targets };

struct program {
    int target;
    bool is_binary;
    size_t bytes; /* of the source, with room to spare and in whole words */
    char source[];
};

/* NOLINTBEGIN(misc-unused-parameters, readability-inconsistent-declaration-parameter-name) */
int nvrtcVersion(int *major, int *minor)
{
    *major = MOCK_MAJOR;
    *minor = MOCK_MINOR;
    return 0;
}

int nvrtcGetNumSupportedArchs(int *count)
{
    *count = TARGETS;
    return 0;
}

int nvrtcGetSupportedArchs(int *list)
{
    memcpy(list, targets, sizeof targets);
    return 0;
}

int nvrtcCreateProgram(void **out, const char *source, const char *name, int header_count,
                       const char *const *headers, const char *const *header_names)
{
    const size_t bytes = strlen(source) / 8 * 8 + 128;
    struct program *program = *out = calloc(1, sizeof *program + bytes);
    if (!program) return OUT_OF_MEMORY;
    program->bytes = bytes;
    memcpy(program->source, source, strlen(source) + 1);
    return 0;
}

int nvrtcDestroyProgram(void **program)
{
    free(*program);
    return 0;
}

int nvrtcCompileProgram(void *handle, int count, const char *const *options)
{
    struct program *program = handle;
    for (int k = 0; k < count; k++) {
        program->is_binary |= sscanf(options[k], "--gpu-architecture=sm_%d", &program->target) == 1;
        if (strstr(options[k], "=compute_")) program->target = atoi(strchr(options[k], '_') + 1);
    }
    printf("NVRTC %d.%d makes %s_%d\n", MOCK_MAJOR, MOCK_MINOR,
           program->is_binary ? "sm" : "compute", program->target);
    for (int k = 0; k < TARGETS; k++)
        if (targets[k] == program->target) return 0;
    return INVALID_OPTION;
}

int nvrtcGetProgramLogSize(void *program, size_t *bytes)
{
    *bytes = 1;
    return 0;
}

int nvrtcGetProgramLog(void *program, char *log)
{
    *log = '\0';
    return 0;
}

int nvrtcGetPTXSize(void *program, size_t *bytes)
{
    *bytes = ((struct program *)program)->bytes;
    return 0;
}

int nvrtcGetPTX(void *handle, char *text)
{
    const struct program *program = handle;
    snprintf(text, program->bytes, "// Cuda compilation tools, release %d.%d\n.target sm_%d\n%s",
             MOCK_MAJOR, MOCK_MINOR, program->target, program->source);
    return 0;
}

int nvrtcGetCUBINSize(void *handle, size_t *bytes)
{
    const struct program *program = handle;
    *bytes = program->is_binary ? sizeof(Elf64_Ehdr) + program->bytes + sizeof(Elf64_Shdr) : 0;
    return 0;
}

/* Every name ends in a zero, as in a table of symbols. */
int nvrtcGetCUBIN(void *handle, char *image)
{
    const struct program *program = handle;
    const Elf64_Ehdr heading = {.e_ident = ELFMAG,
                                .e_machine = EM_CUDA,
                                .e_flags = (Elf64_Word)program->target,
                                .e_shoff = sizeof heading + program->bytes,
                                .e_shentsize = sizeof(Elf64_Shdr),
                                .e_shnum = 1};
    memcpy(image, &heading, sizeof heading);
    char *names = memcpy(image + sizeof heading, program->source, program->bytes);
    while ((names = strpbrk(names, "( \n"))) *names++ = '\0';
    memset(image + heading.e_shoff, 0, sizeof(Elf64_Shdr));
    return 0;
}
/* NOLINTEND(misc-unused-parameters, readability-inconsistent-declaration-parameter-name) */
