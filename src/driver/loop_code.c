/* From a batch of loops to one object. The result is kept in the disk cache, under all that it
 * depends on: the IR with its helpers, the flags, the compiler, and Weft itself. So a link after an
 * edit compiles only the loops that have changed. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include <weft/abi.h>

#include "driver/kernel_file.h"
#include "driver/loops.h"
#include "ir/link.h"
#include "ir/text.h"
#include "support/cache.h"

enum { MOST_SECONDS = 600 }; /* of CPU time for any one process; a build must not hang */

typedef struct {
    const batch_task *task;
    workspace *space;
    options flags;
    variant_range processors;
    kernel_file file;
} maker;

/* This process has its own copy of the unit. */
static void take_loops(maker *m)
{
    const loop_batch *batch = m->task->batch;
    ir_unit *unit = &m->file.unit;
    *unit = *batch->unit;
    unit->keeps_errors = true;
    unit->shows_remarks = options_find(m->task->given, "-fweft-remarks");
    unit->kernels.count = 0;
    FOR_EACH(each, batch->loops) {
        ir_kernel *kernel = (*each)->kernel;
        if ((*each)->refusal) ir_set_text(unit, &kernel->attributes, "refusal", (*each)->refusal);
        LIST_PUSH(unit->memory, unit->kernels, kernel);
    }
}

static bool explain_errors(const ir_unit *unit)
{
    return unit->errors.count && complain("%s", unit->errors.items[0]);
}

/* ---- The cache ---- */

/* They tell the compiler's version, and what -march=native means here. */
static const char *compilers_macros(const maker *m)
{
    arena *memory = m->flags.memory;
    job probe = {.command = options_command(&m->flags, TO_GENERATED),
                 .output = workspace_file(m->space, "macros")};
    const argument *machine = options_find(&m->flags, "-march=");
    if (machine) words_join(memory, &probe.command, machine->text);
    WORDS_ADD(memory, &probe.command, "-w", "-g0", "-E", "-dM", "-x", "c", "/dev/null");
    if (!workspace_run_all(m->space, (jobs){&probe, 1, 1}) || probe.status) return NULL;
    return read_text(memory, probe.output);
}

static bool defines_all(const char *macros, const char *const *names)
{
    while (*names && strstr(macros, *names)) names++;
    return !*names;
}

/* The host code runs on nothing older than its -march, and -march=native is for this machine. */
static variant_range processors_of(const options *flags, const char *macros)
{
    static const char *const avx2[] = {"__AVX2__", "__FMA__", "__BMI2__", "__MOVBE__", NULL};
    static const char *const avx512[] = {"__AVX512VL__", "__AVX512BW__", "__AVX512DQ__",
                                         "__AVX512CD__", NULL};
    const int least = !defines_all(macros, avx2)    ? WEFT_ABI_BASELINE
                      : defines_all(macros, avx512) ? WEFT_ABI_AVX512
                                                    : WEFT_ABI_AVX2;
    const argument *machine = options_find(flags, "-march=");
    return (variant_range){least,
                           machine && !strcmp(machine->value, "native") ? least : WEFT_ABI_AVX512};
}

static void add_own_stamps(const options *given, words *parts)
{
    arena *memory = given->memory;
    WORDS_ADD(memory, parts, file_stamp(memory, "/proc/self/exe"));
    glob_t headers = {0};
    glob(arena_format(memory, "%s/include/weft/{,detail/}*.h", given->prefix), GLOB_BRACE, NULL,
         &headers);
    for (size_t k = 0; k < headers.gl_pathc; k++)
        WORDS_ADD(memory, parts, file_stamp(memory, headers.gl_pathv[k]));
    globfree(&headers);
}

static cache_key key_of(maker *m, const char *macros)
{
    arena *memory = m->flags.memory;
    arena_text text;
    ir_print(&m->file.unit, true, arena_open_text(&text));
    words parts = {0};
    WORDS_ADD(memory, &parts, "loops", arena_close_text(memory, &text), macros,
              words_quote(memory, options_command(&m->flags, TO_GENERATED)),
              words_quote(memory, m->flags.passes.skips),
              m->flags.passes.verifies ? "verified" : "");
    if (options_find(&m->flags, "-g")) WORDS_ADD(memory, &parts, path_absolute(memory, ""));
    WORDS_ADD(memory, &parts, arena_format(memory, "up to %d", m->processors.last));
    add_own_stamps(&m->flags, &parts);
    return cache_key_of(parts.items, (size_t)parts.count);
}

/* An entry is the verdicts, a zero byte, and the object. */
static bool deliver(const batch_task *task, byte_string entry)
{
    const size_t start = strnlen(entry.data, entry.count) + 1;
    return start <= entry.count && write_text(task->verdicts, entry.data) &&
           write_bytes(task->object, (byte_string){entry.data + start, entry.count - start});
}

/* ---- The code ---- */

static const char *verdicts_of(const ir_unit *unit)
{
    words verdicts = {0};
    FOR_EACH(kernel, unit->kernels) {
        const char *mapping = ir_attribute_text((*kernel)->attributes, "mapping");
        const char *race = ir_attribute_text((*kernel)->attributes, "refusal");
        const char *kind =
            arena_format(unit->memory, "kernel%s%s",
                         ir_attribute_of((*kernel)->attributes, "reads_own") ? " reads_own" : "",
                         ir_attribute_of((*kernel)->attributes, "excludes") ? " excludes" : "");
        WORDS_ADD(unit->memory, &verdicts, ir_symbol_of((*kernel)->attributes),
                  race ? "host" : kind,
                  race      ? race
                  : mapping ? mapping
                            : "");
    }
    FOR_EACH(loop, unit->host_loops)
        WORDS_ADD(unit->memory, &verdicts, ir_symbol_of((*loop)->attributes), "host",
                  ir_attribute_text((*loop)->attributes, "refusal"));
    return words_quote(unit->memory, verdicts);
}

static byte_string make_entry(maker *m)
{
    ir_unit *unit = &m->file.unit;
    jobs list = {0};
    if (!run_stage(unit, STAGE_LOOPS, &m->flags.passes) ||
        !run_stage(unit, STAGE_COMMON, &m->flags.passes) ||
        !plan_generated_code(&m->file, &m->flags, m->space, &list)) {
        explain_errors(unit);
        return (byte_string){0};
    }
    if (!workspace_run_all(m->space, list) || judge_objects(&m->file, list) ||
        !merge_objects(&m->file, &m->flags, m->space))
        return (byte_string){0};
    const char *verdicts = verdicts_of(unit);
    const byte_string object = read_bytes(unit->memory, m->file.objects.items[0]);
    const size_t bytes = strlen(verdicts) + 1 + object.count;
    char *entry = arena_alloc(unit->memory, bytes);
    memcpy(stpcpy(entry, verdicts) + 1, object.data, object.count);
    return (byte_string){entry, bytes};
}

static bool make(maker *m)
{
    const batch_task *task = m->task;
    take_loops(m);
    if (!options_for_kernels(&m->flags, task->given, task->batch->note->flags)) return false;
    options_drop_offloading(&m->flags);
    if (!take_in_helpers(task->helpers, &m->file.unit)) return explain_errors(&m->file.unit);
    m->flags.output = workspace_file(m->space, "loops.o");
    m->flags.debugging = m->file.unit.debugging;
    m->flags.contracts = m->file.unit.contracts;
    const char *macros = compilers_macros(m);
    if (!macros) return false;

    m->processors = processors_of(&m->flags, macros);
    m->file.processors = &m->processors;

    const cache_key key = key_of(m, macros);
    size_t bytes;
    char *kept = options_show_passes(task->given) ? NULL : cache_load(key, &bytes);
    const bool is_known = kept && deliver(task, (byte_string){kept, bytes});
    free(kept);
    if (is_known) return true;
    const byte_string entry = make_entry(m);
    if (entry.count) cache_store(key, entry.data, entry.count);
    return entry.count && deliver(task, entry);
}

int make_loop_code(void *task)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_CPU, &limit) == 0 && limit.rlim_cur > MOST_SECONDS)
        setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_SECONDS, limit.rlim_max});
    maker m = {.task = task};
    m.space = workspace_open(m.task->given->memory);
    const bool is_made = m.space && make(&m);
    if (m.space) workspace_close(m.space);
    fflush(stderr);
    return !is_made;
}
