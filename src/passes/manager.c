/* Runs passes, and dumps, skips or verifies them on request. */
#include <stdlib.h>
#include <string.h>

#include "ir/build.h"
#include "ir/text.h"
#include "passes/loops/loops.h"
#include "passes/pipeline.h"

static words split_list(arena *memory, const char *list)
{
    words names = {0};
    char *rest = arena_format(memory, "%s", list);
    for (const char *name; (name = strsep(&rest, ","));)
        if (*name) WORDS_ADD(memory, &names, name);
    return names;
}

static bool lists(words names, const char *name)
{
    FOR_EACH(each, names)
        if (strcmp(*each, name) == 0) return true;
    return false;
}

static const pass *find_pass(const char *name)
{
    for (const stage *s = stages; s < stages + STAGES; s++)
        for (const pass *p = s->passes; p->name; p++)
            if (strcmp(p->name, name) == 0) return p;
    return NULL;
}

static const char *no_such_pass(arena *memory, const char *name)
{
    const char *text =
        arena_format(memory, "there is no pass \"%s\". The stages have these:", name);
    for (const stage *s = stages; s < stages + STAGES; s++) {
        text = arena_format(memory, "%s\n  %s:", text, s->name);
        for (const pass *p = s->passes; p->name; p++)
            if (!(p->flags & s->omits)) text = arena_format(memory, "%s %s", text, p->name);
    }
    return text;
}

const char *pass_options_add(arena *memory, pass_options *options, const char *flag)
{
    const bool dumps = starts_with(flag, "--dump-after=");
    if (strcmp(flag, "--verify-ir") == 0) {
        options->verifies = true;
        return NULL;
    }
    if (!dumps && !starts_with(flag, "--skip-pass="))
        return arena_format(memory, "%s is not --dump-after=, --skip-pass= or --verify-ir", flag);
    const words names = split_list(memory, strchr(flag, '=') + 1);
    FOR_EACH(name, names) {
        const pass *p = find_pass(*name);
        if (!p && !(dumps && strcmp(*name, "all") == 0)) return no_such_pass(memory, *name);
        if (!dumps && !(p->flags & PASS_OPTIONAL) && !options->prints_only)
            return arena_format(
                memory,
                "code would be wrong without the pass %s; it can be skipped under --emit=ir",
                *name);
    }
    words_join(memory, dumps ? &options->dumps : &options->skips, names);
    return NULL;
}

const char *pass_options_from_environment(arena *memory, pass_options *options)
{
    const char *text = getenv("WEFT_IR_FLAGS");
    const words flags = words_split(memory, text ? text : "");
    FOR_EACH(flag, flags) {
        const char *fault = pass_options_add(memory, options, *flag);
        if (fault) return arena_format(memory, "WEFT_IR_FLAGS: %s", fault);
    }
    return NULL;
}

/* ---- A program's loops ---- */

static void add_reason(ir_unit *unit, ir_kernel *loop, const char *reason)
{
    arena *memory = unit->memory;
    const char *old = ir_attribute_text(loop->attributes, "refusal");
    if (old && strstr(arena_format(memory, "\n%s\n", old), arena_format(memory, "\n%s\n", reason)))
        return;
    ir_set_text(unit, &loop->attributes, "refusal",
                old ? arena_format(memory, "%s\n%s", old, reason) : reason);
}

static void run_on_view(ir_unit *unit, ir_kernel *loop, const pass *p)
{
    loop_view *view = loop->dimensions ? NULL : view_open(unit, loop);
    if (!view) return;
    p->on_loop(view);
    view_settle(view);
}

/* Returns whether the pass has refused it. A loop that races keeps its kernel, for check. */
static bool run_on_loop(ir_unit *unit, ir_kernel *loop, const pass *p)
{
    const bool keeps_errors = unit->keeps_errors;
    const int errors = unit->error_count, first = unit->errors.count;
    unit->keeps_errors = true;
    if (p->on_loop)
        run_on_view(unit, loop, p);
    else
        p->on_kernel(unit, loop);
    for (int k = first; k < unit->errors.count; k++) add_reason(unit, loop, unit->errors.items[k]);
    const bool is_refused = unit->error_count > errors && !(p->flags & PASS_FINDS_RACES);
    if (unit->error_count > errors && !is_refused)
        ir_set_integer(unit, &loop->attributes, "races", 1);
    unit->keeps_errors = keeps_errors;
    unit->error_count = errors;
    unit->errors.count = first;
    return is_refused;
}

static bool comes_refused(const ir_kernel *kernel)
{
    return ir_attribute_of(kernel->attributes, "refusal") && !kernel->dimensions &&
           !ir_attribute_of(kernel->attributes, "refused");
}

static void keep_on_host(ir_unit *unit, const ir_kernel *refused)
{
    ir_kernel *loop = ARENA_NEW(unit->memory, ir_kernel);
    loop->function = ir_new_function(unit, refused->function->name, refused->function->place);
    loop->attributes = refused->attributes;
    ir_unset(unit, &loop->attributes, "races");
    ir_set_integer(unit, &loop->attributes, "on_host", 1);
    LIST_PUSH(unit->memory, unit->host_loops, loop);
}

/* ---- Passes ---- */

static bool refuses(ir_unit *unit, ir_kernel *kernel, const pass *p)
{
    if (ir_is_loop(kernel)) return run_on_loop(unit, kernel, p);
    const int errors = unit->error_count;
    if (p->on_kernel) p->on_kernel(unit, kernel);
    return unit->error_count > errors;
}

static void run_on_kernels(ir_unit *unit, const pass *p)
{
    int kept = 0;
    FOR_EACH(each, unit->kernels) {
        ir_kernel *kernel = *each;
        if (comes_refused(kernel)) {
            keep_on_host(unit, kernel);
            continue;
        }
        if (refuses(unit, kernel, p)) ir_set_integer(unit, &kernel->attributes, "refused", 1);
        if (p->flags & PASS_GOES_ON || !ir_attribute_of(kernel->attributes, "refused"))
            unit->kernels.items[kept++] = kernel;
        else if (ir_is_loop(kernel))
            keep_on_host(unit, kernel);
    }
    unit->kernels.count = kept;
}

/* False if the pass has broken the IR. */
static bool run_pass(ir_unit *unit, const pass *p, const pass_options *options)
{
    if (lists(options->skips, p->name)) return true;
    if (p->on_unit)
        p->on_unit(unit);
    else
        run_on_kernels(unit, p);
    if (lists(options->dumps, p->name) || lists(options->dumps, "all")) {
        fprintf(stderr, "; After %s\n", p->name);
        ir_print(unit, false, stderr);
    }
    const char *fault = options->verifies && !unit->error_count ? ir_verify(unit) : NULL;
    if (fault) ir_error(unit, (ir_place){0}, "the IR is broken after %s, %s", p->name, fault);
    return !fault;
}

bool run_stage(ir_unit *unit, stage_id id, const pass_options *options)
{
    if (id <= STAGE_COMMON && unit->is_analysed) return !unit->error_count;
    if (id > STAGE_COMMON) /* they are the host's, and no target's */
        FOR_EACH(kernel, unit->kernels) (*kernel)->launcher = NULL;
    const pass *p = stages[id].passes;
    while (p->name && (p->flags & stages[id].omits || run_pass(unit, p, options))) p++;
    unit->is_analysed |= id == STAGE_COMMON;
    return !unit->error_count;
}

bool run_named_passes(ir_unit *unit, const char *list, const pass_options *options)
{
    const words names = split_list(unit->memory, list);
    FOR_EACH(name, names) {
        stage_id id = 0;
        while (id < STAGES && strcmp(stages[id].name, *name) != 0) id++;
        if (id < STAGES)
            run_stage(unit, id, options);
        else if (find_pass(*name))
            run_pass(unit, find_pass(*name), options);
        else
            ir_error(unit, (ir_place){0}, "%s", no_such_pass(unit->memory, *name));
        if (unit->error_count) return false;
    }
    return true;
}
