/* Each file's loops get their code in a process of its own, so no fault there can fail the link.
 * When one does fail, its loops are tried one by one, and only the culprits stay on the host. */
#include "driver/loops.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/regions.h"
#include "codegen/emit.h"
#include "ir/link.h"
#include "ir/text.h"

static void refuse(program_loop *loop, const char *reason)
{
    if (!loop->refusal) loop->refusal = reason;
}

void loops_refuse(linked_loops *all, const char *reason)
{
    FOR_EACH(loop, all->loops) refuse(*loop, reason);
}

/* ---- Reading the notes ---- */

static loop_batch *add_batch(linked_loops *all, const stored_ir *note, ir_unit *unit)
{
    loop_batch *batch = ARENA_NEW(all->given->memory, loop_batch);
    *batch = (loop_batch){.note = note, .unit = unit};
    LIST_PUSH(all->given->memory, all->batches, batch);
    return batch;
}

static program_loop *add_loop(linked_loops *all, const ir_unit *unit, ir_kernel *kernel)
{
    program_loop *loop = ARENA_NEW(unit->memory, program_loop);
    const ir_place place = kernel->function->place;
    *loop = (program_loop){.kernel = kernel,
                           .hook = ir_symbol_of(kernel->attributes),
                           .file = ir_file_name(unit, place.line ? place.file : unit->file),
                           .line = place.line,
                           .is_optional = ir_attribute_of(kernel->attributes, "optional"),
                           .mapping = ""};
    LIST_PUSH(unit->memory, all->loops, loop);
    return loop;
}

/* The symbol of a static variable has its file's tag. */
static bool find_static(ir_expr *expr, void *tag)
{
    const char **wanted = tag;
    const char *symbol = expr->kind == EXPR_VAR ? ir_symbol_of(expr->var->attributes) : NULL;
    if (*wanted && symbol && strstr(symbol, *wanted)) *wanted = NULL;
    return true;
}

static bool uses_statics(ir_unit *unit, const ir_kernel *kernel)
{
    const char *tag = unit->tag;
    const function_list functions = ir_functions_from(unit, kernel->function);
    FOR_EACH(function, functions)
        ir_walk_block((*function)->body, &(ir_visitor){.expr = find_static, .context = &tag});
    return !tag;
}

/* Two objects from one text share their hooks. */
static void add_second_copy(loop_batch *first, const stored_ir *note)
{
    const bool is_same = !strcmp(first->note->loops, note->loops);
    FOR_EACH(loop, first->loops)
        if (!is_same || uses_statics(first->unit, (*loop)->kernel))
            refuse(*loop, "its file is linked twice, and the copies cannot share the loop's code");
}

static void read_note(linked_loops *all, const stored_ir *note)
{
    arena *memory = all->given->memory;
    ir_unit *unit = ARENA_NEW(memory, ir_unit);
    unit->memory = memory;
    const char *fault = ir_parse(unit, note->loops);
    if (fault) {
        fprintf(stderr,
                "weft: warning: the loops of %s stay on the host, since its object cannot be read "
                "(%s); compile it again\n",
                note->file, fault);
        return;
    }
    FOR_EACH(other, all->batches) {
        if (strcmp((*other)->unit->tag, unit->tag) != 0) continue;
        add_second_copy(*other, note);
        return;
    }
    loop_batch *batch = add_batch(all, note, unit);
    FOR_EACH(kernel, unit->kernels) LIST_PUSH(memory, batch->loops, add_loop(all, unit, *kernel));
}

/* A large file would leave the other cores idle. Each batch compiles Weft's headers again. */
static void split_batch(linked_loops *all, loop_batch *batch)
{
    enum { MOST_LOOPS = 20 };
    for (int parts = (batch->loops.count - 1) / MOST_LOOPS + 1; parts > 1; parts--) {
        loop_batch *part = add_batch(all, batch->note, batch->unit);
        const int kept = batch->loops.count - batch->loops.count / parts;
        for (int k = kept; k < batch->loops.count; k++)
            LIST_PUSH(all->given->memory, part->loops, batch->loops.items[k]);
        batch->loops.count = kept;
    }
}

linked_loops loops_of_notes(const options *given, workspace *space, stored_irs notes)
{
    linked_loops all = {.given = given, .space = space, .notes = notes};
    FOR_EACH(note, notes)
        if (note->loops && *note->loops) read_note(&all, note);
    bool has_marked_loop = false;
    FOR_EACH(loop, all.loops) {
        has_marked_loop |= !(*loop)->is_optional;
        const char *refusal = ir_attribute_text((*loop)->kernel->attributes, "refusal");
        if (refusal) (*loop)->refusal = refusal;
    }
    /* Optional loops are launched only where other loops have put their data. */
    if (!has_marked_loop) all.loops.count = all.batches.count = 0;
    for (int k = all.batches.count - 1; k >= 0; k--) split_batch(&all, all.batches.items[k]);
    return all;
}

/* ---- Making their code ---- */

static void take_verdicts(arena *memory, loop_batch *batch, const batch_task *task)
{
    const char *text = read_text(memory, task->verdicts);
    const words verdicts = words_split(memory, text ? text : "");
    for (int k = 0; k + 2 < verdicts.count; k += 3) {
        const bool is_kernel = starts_with(verdicts.items[k + 1], "kernel");
        FOR_EACH(loop, batch->loops) {
            if (strcmp((*loop)->hook, verdicts.items[k]) != 0) continue;
            *(is_kernel ? &(*loop)->mapping : &(*loop)->refusal) = verdicts.items[k + 2];
            (*loop)->reads_own = strstr(verdicts.items[k + 1], "reads_own");
            (*loop)->excludes = strstr(verdicts.items[k + 1], "excludes");
        }
    }
    batch->object = task->object;
}

static const char *reason_of_failure(arena *memory, const job *work)
{
    if (work->status > 128)
        return arena_format(memory, "Weft failed while making its code: %s",
                            strsignal(work->status - 128));
    const char *messages = work->errors ? read_text(memory, work->errors) : NULL;
    return arena_format(memory, "Weft could not make its code: %s",
                        first_error(memory, messages ? messages : ""));
}

/* A batch of host loops that fails does without hooks. */
static void take_failure(linked_loops *all, loop_batch *batch, const job *work)
{
    arena *memory = all->given->memory;
    if (batch->loops.count > 1) {
        FOR_EACH(loop, batch->loops) {
            loop_batch *alone = add_batch(all, batch->note, batch->unit);
            LIST_PUSH(memory, alone->loops, *loop);
        }
        batch->loops.count = 0;
    }
    FOR_EACH(loop, batch->loops) {
        batch->is_settled = (*loop)->refusal;
        refuse(*loop, reason_of_failure(memory, work));
    }
}

static int longest_first(const void *first, const void *second)
{
    const batch_task *a = ((const job *)first)->context, *b = ((const job *)second)->context;
    return (int)strlen(b->batch->note->loops) - (int)strlen(a->batch->note->loops);
}

/* Returns whether there was anything to do. */
static bool run_batches(linked_loops *all, helper_index *helpers)
{
    arena *memory = all->given->memory;
    jobs list = {0};
    FOR_EACH(batch, all->batches) {
        if ((*batch)->is_settled) continue;
        const batch_task task = {all->given, helpers, *batch, workspace_file(all->space, "loops.o"),
                                 workspace_file(all->space, "verdicts")};
        LIST_PUSH(memory, list,
                  (job){.task = make_loop_code,
                        .context = arena_copy(memory, &task, sizeof task),
                        .errors = options_show_passes(all->given)
                                      ? NULL
                                      : workspace_file(all->space, "loops.log"),
                        .status = 1});
    }
    if (!list.count) return false;
    qsort(list.items, (size_t)list.count, sizeof(job), longest_first);
    workspace_run_all(all->space, list);
    FOR_EACH(work, list) {
        const batch_task *task = work->context;
        loop_batch *batch = (loop_batch *)task->batch;
        batch->is_settled = true;
        batch->object = NULL;
        if (work->status)
            take_failure(all, batch, work);
        else
            take_verdicts(memory, batch, task);
    }
    return true;
}

/* ---- Their regions, which depend on the loops that stay on the host ---- */

static regions *regions_of(const linked_loops *all)
{
    regions *r = regions_open(all->given->memory);
    FOR_EACH(note, all->notes)
        if (note->sketch) regions_add_file(r, note->sketch);
    FOR_EACH(loop, all->loops)
        regions_add_loop(r, (*loop)->hook, ir_attribute_of((*loop)->kernel->attributes, "shares"),
                         !(*loop)->refusal, (*loop)->reads_own);
    return r;
}

static void refuse_for_regions(linked_loops *all)
{
    regions *r = regions_of(all);
    FOR_EACH(batch, all->batches) {
        FOR_EACH(loop, (*batch)->loops) {
            if ((*loop)->refusal) continue;
            (*loop)->refusal = regions_obstacle(r, (*loop)->hook, (*loop)->excludes);
            if ((*loop)->refusal) (*batch)->is_settled = false;
        }
    }
    regions_close(r);
}

const char *loops_build(linked_loops *all, helper_index *helpers, words *objects)
{
    arena *memory = all->given->memory;
    do refuse_for_regions(all);
    while (run_batches(all, helpers));
    FOR_EACH(batch, all->batches) WORDS_ADD(memory, objects, (*batch)->object);

    regions *r = regions_of(all);
    const region_verdicts verdicts = regions_judge(r);
    arena_text text;
    FILE *out = arena_open_text(&text);
    if (verdicts.count) emit_regions(&(ir_unit){.memory = memory, .tag = "0"}, verdicts, out);
    regions_close(r);
    return arena_close_text(memory, &text);
}
