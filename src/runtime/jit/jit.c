/* Runs the compiler's last stage inside the user's program: from the IR in objects to a device
 * program's source. The passes were written for a process of their own, so this gives them what
 * that would have: a deep stack, the "C" locale, and a way out if memory ends. Any number of
 * threads may run them at once. */
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "analysis/launch_sites.h"
#include "analysis/scratch.h"
#include "backends/backend.h"
#include "codegen/emit.h"
#include "ir/text.h"
#include "passes/pipeline.h"
#include "runtime/jit/inspect.h"
#include "runtime/jit/settings.h"
#include "support/conventions.h"
#include "support/stack.h"

enum { LEAST_STACK_BYTES = 256 << 10, STACK_BYTES_A_LEVEL = 2048 };

static const struct {
    stage_id stage;
    void (*emit)(ir_unit *unit, FILE *out);
} dialects[] = {[GPU_CUDA] = {STAGE_CUDA, emit_cuda}, [GPU_OPENCL] = {STAGE_OPENCL, emit_opencl}};

typedef struct job {
    weft_status (*perform)(arena *memory, struct job *j);
    weft_status status;
} job;

/* The parser says more about what it refuses, but only the checksum sees a changed number. */
static weft_status add_kernel(ir_unit *unit, const weft_abi_kernel *kernel, const char *text,
                              uint64_t checksum)
{
    const char *fault = ir_parse(unit, text);
    if (!fault && XXH3_64bits(text, strlen(text)) != checksum)
        fault = "it is not what weftcc wrote";
    if (!fault) return WEFT_OK;
    return fail(WEFT_ERROR_COMPILE, "%s: the IR in its object cannot be used (%s); rebuild %s",
                kernel->name, fault, kernel->file);
}

static void work(arena *memory, void *context)
{
    job *j = context;
    j->status = j->perform(memory, j);
}

static void attempt(void *context)
{
    job *j = context;
    const struct conventions before = conventions_enter();
    if (!arena_attempt(work, j)) j->status = fail_out_of_memory();
    conventions_leave(&before);
}

/* Passes recurse through a tree, and from a call into its function. So no walk goes deeper than the
 * depths of the text's definitions together. */
static size_t levels_of(const char *text)
{
    size_t levels = 0, depth = 0, deepest = 0;
    bool is_quoted = false;
    for (; *text; text++) {
        is_quoted ^= *text == '"';
        if (is_quoted) continue;
        if (*text == '(' || *text == '{') depth++;
        if ((*text == ')' || *text == '}') && depth) depth--;
        if (depth > deepest) levels++;
        if (depth > deepest || !depth) deepest = depth;
    }
    return levels;
}

static weft_status perform(job *j, size_t levels)
{
    const bool has_run = stack_call(LEAST_STACK_BYTES + levels * STACK_BYTES_A_LEVEL, attempt, j);
    return has_run ? j->status : fail_out_of_memory();
}

/* ---- A device program's source ---- */

typedef struct {
    job job;
    const struct gpu_variant *variant;
    char **source;
} source_job;

static weft_status make_source(arena *memory, job *j)
{
    const struct gpu_variant *variant = ((source_job *)j)->variant;
    char **source = ((source_job *)j)->source;
    const char *name = variant->parts[0]->name;
    pass_options options = {0};
    const char *fault = pass_options_from_environment(memory, &options);
    if (fault) return fail(WEFT_ERROR_INVALID, "%s: %s", name, fault);
    ir_unit unit = {.memory = memory, .hides_warnings = true};
    for (uint32_t part = 0; part < variant->part_count; part++) {
        const weft_abi_kernel *kernel = variant->parts[part];
        TRY(add_kernel(&unit, kernel, kernel->gpu->ir, kernel->gpu->ir_checksum));
    }
    jit_apply_variant(&unit, variant);
    if (!run_stage(&unit, dialects[variant->dialect].stage, &options))
        return fail(WEFT_ERROR_COMPILE, "%s: Weft's own passes failed on it", name);
    arena_text text;
    dialects[variant->dialect].emit(&unit, arena_open_text(&text));
    *source = strdup(arena_close_text(memory, &text));
    return *source ? WEFT_OK : fail_out_of_memory();
}

weft_status jit_source(const struct gpu_variant *variant, char **source)
{
    size_t levels = 0;
    for (uint32_t part = 0; part < variant->part_count; part++)
        levels += levels_of(variant->parts[part]->gpu->ir);
    *source = NULL;
    return perform(&(source_job){{.perform = make_source}, variant, source}.job, levels);
}

/* ---- The proof about scratch ---- */

typedef struct {
    job job;
    const weft_abi_kernel *kernel;
    const void *arguments;
    bool *matters;
    struct text *reason;
} inspection;

static weft_status inspect(arena *memory, job *j)
{
    const inspection *in = (inspection *)j;
    ir_unit unit = {.memory = memory, .hides_warnings = true};
    TRY(add_kernel(&unit, in->kernel, in->kernel->inspected, in->kernel->inspected_checksum));
    const char *reason = inspect_scratch(&unit, unit.kernels.items[0], in->arguments, in->matters);
    if (reason) text_add(in->reason, "%s", reason);
    return WEFT_OK;
}

weft_status jit_inspect(const weft_abi_kernel *kernel, const void *arguments, bool *matters,
                        struct text *reason)
{
    return perform(&(inspection){{.perform = inspect}, kernel, arguments, matters, reason}.job,
                   levels_of(kernel->inspected));
}

/* ---- A launch's sites ---- */

typedef struct {
    job job;
    const struct launch *launch;
    struct sites *sites; /* from malloc, since the job's arena ends with it */
} sites_job;

static size_t bytes_of(const struct sites *sites)
{
    return sizeof *sites + sites->count * sizeof *sites->items;
}

static weft_status make_sites(arena *memory, job *j)
{
    sites_job *own = (sites_job *)j;
    const struct launch *launch = own->launch;
    const weft_abi_kernel *kernel = launch->kernel;
    ir_unit unit = {.memory = memory, .hides_warnings = true};
    TRY(add_kernel(&unit, kernel, kernel->gpu->ir, kernel->gpu->ir_checksum));
    struct box items;
    memcpy(items.lo, launch->range.lo, sizeof items.lo);
    memcpy(items.hi, launch->range.hi, sizeof items.hi);
    const struct sites *found =
        find_launch_sites(&unit, unit.kernels.items[0], &items, launch->arguments);
    if ((own->sites = malloc(bytes_of(found)))) memcpy(own->sites, found, bytes_of(found));
    return WEFT_OK;
}

const struct sites *jit_sites(arena *memory, const struct launch *launch)
{
    sites_job j = {{.perform = make_sites}, launch, NULL};
    perform(&j.job, levels_of(launch->kernel->gpu->ir));
    const struct sites *sites = j.sites ? arena_copy(memory, j.sites, bytes_of(j.sites)) : NULL;
    free(j.sites);
    return sites;
}
