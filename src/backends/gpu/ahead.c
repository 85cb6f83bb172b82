/* Compiling ahead of need. A variant depends on its launch, so what can be compiled beforehand is
 * the general one, which assumes nothing. It gives the same bits, and stands in while the launch's
 * own is compiled in the background.
 *
 * A launch never waits for the background. If nothing is ready, it compiles its variant itself. */
#include <string.h>

#include "backends/gpu/layout.h"
#include "support/range.h"

/* Launches run ahead of the device, so a stand-in could be given seconds of work while its
 * replacement takes a moment to compile. */
#define MOST_ITEMS_ON_STAND_IN 1e9

/* It has its own copy of what the JIT reads, since the kernel's library may be unloaded. */
struct compilation {
    struct chore chore; /* first, so that it leads here */
    struct gpu_builder builder;
    enum gpu_effort effort;
    struct gpu_program *program;
    struct gpu_variant variant;
    weft_abi_kernel kernel;
    weft_abi_gpu_kernel gpu;
    char texts[];
};

/* If two threads build one program, the first's code is kept. */
static weft_status build(const struct gpu_builder *builder, const struct gpu_variant *variant,
                         enum gpu_effort effort, struct gpu_program *program)
{
    void *code = NULL, *none = NULL;
    if (!program->code) TRY(builder->build(builder->device, variant, effort, &code));
    if (code) atomic_compare_exchange_strong(&program->code, &none, code);
    return WEFT_OK;
}

/* A failure is left for the launch that needs the program to meet. */
static void compile(struct chore *chore)
{
    struct compilation *c = (struct compilation *)chore;
    build(&c->builder, &c->variant, c->effort, c->program);
    free(c);
}

static void post(const struct gpu_builder *builder, struct gpu_program *program,
                 enum gpu_effort effort)
{
    const weft_abi_kernel *kernel = program->variant.parts[0];
    const size_t bytes = strlen(kernel->name) + strlen(kernel->file) + strlen(kernel->gpu->ir) +
                         strlen(kernel->gpu->entry) + 4;
    struct compilation *c = malloc(sizeof *c + bytes);
    if (!c) return;
    *c = (struct compilation){{.run = compile}, *builder, effort,      program,
                              program->variant, *kernel,  *kernel->gpu};
    const char **const texts[] = {&c->kernel.name, &c->kernel.file, &c->gpu.ir, &c->gpu.entry};
    char *end = c->texts;
    for (size_t t = 0; t < sizeof texts / sizeof *texts; t++) {
        const char *text = *texts[t];
        *texts[t] = end;
        end = stpcpy(end, text) + 1;
    }
    c->kernel.gpu = &c->gpu;
    c->variant.parts[0] = &c->kernel;
    c->variant.entry = c->gpu.entry;
    if (!chore_post(&c->chore, effort == GPU_COMPILES)) free(c);
}

void gpu_foresee(const struct gpu_limits *limits, const struct gpu_builder *builder,
                 const struct launch *launch)
{
    struct gpu_program *general = gpu_add_general(limits, launch);
    if (general) post(builder, general, GPU_STOCKS);
}

static bool can_stand_in(const struct gpu_builder *builder, struct gpu_program *general,
                         struct gpu_program *wanted)
{
    if (wanted->stand_in_items > 0) return wanted->stand_in_items < MOST_ITEMS_ON_STAND_IN;
    build(builder, &wanted->variant, GPU_LOADS, wanted);
    if (wanted->code) return false;
    build(builder, &general->variant, GPU_LOADS, general);
    if (general->code) post(builder, wanted, GPU_COMPILES);
    return general->code;
}

weft_status gpu_acquire(const struct gpu_builder *builder, const struct launch *launches,
                        struct gpu_program **program)
{
    struct gpu_program *wanted = *program, *general = *launches->cache;
    if (wanted->code) return WEFT_OK;
    while (general && !general->is_general) general = general->next;
    if (!general || general == wanted || wanted->variant.part_count > 1 ||
        !can_stand_in(builder, general, wanted))
        return build(builder, &wanted->variant, GPU_COMPILES, wanted);
    wanted->stand_in_items += (double)range_items(&launches->range);
    *program = general;
    return WEFT_OK;
}
