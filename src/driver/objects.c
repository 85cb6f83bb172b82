/* Compiles a kernel file's generated code. That is done apart from the file itself, with flags of
 * our choosing, so that none of the user's can change a kernel's bits or its instruction set. */
#include <string.h>

#include <weft/abi.h>

#include "driver/kernel_file.h"
#include "driver/offload.h"
#include "driver/stored_ir.h"
#include "ir/build.h"
#include "ir/text.h"
#include "support/files.h"

static const struct {
    const char *name, *flag;
} variants[] = {
    {"baseline", "-march=x86-64"},
    {"avx2", "-march=x86-64-v3"},
    {"avx512", "-march=x86-64-v4"},
};

typedef struct {
    kernel_file *file;
    const options *given;
    workspace *space;
    jobs *list;
    const char *folder; /* for the generated sources, within the header's */
} plan;

static const char *write_source(const plan *p, const char *name, const char *text)
{
    const char *path = arena_format(p->given->memory, "%s/%s", p->folder, name);
    workspace_claim(p->space, path);
    return text && write_text(path, text) ? path : NULL;
}

/* Its messages are held back: they would only repeat an error in the user's own code. */
static void add_job(const plan *p, words command, const char *source)
{
    arena *memory = p->given->memory;
    const char *object = workspace_file(p->space, "generated.o");
    WORDS_ADD(memory, &command, "-w", "-fPIC", "-fno-lto",
              arena_format(memory, "-ffile-prefix-map=%s=weft", p->folder), "-c", "-x", "c", source,
              "-o", object);
    const job work = {.command = command, .errors = workspace_file(p->space, "generated.log")};
    LIST_PUSH(memory, *p->list, work);
    WORDS_ADD(memory, &p->file->objects, object);
}

/* Fast math may come from $WEFT_CC itself: in its arguments, from a wrapper, or as its default.
 * GCC 12's SLP vectoriser drops the rounding from a pair of (double)(float)x. */
static words clean_command(const options *given, const char *level)
{
    words command = options_command(given, TO_GENERATED);
    WORDS_ADD(given->memory, &command, "-std=gnu11", given->debugging ? "-O0" : level,
              "-fno-fast-math", "-fno-math-errno", "-fno-strict-aliasing",
              "-fno-tree-slp-vectorize",
              given->contracts ? "-ffp-contract=fast" : "-ffp-contract=off");
    return command;
}

/* Other processors have one instruction set, which is their compiler's default. */
static bool has_variants(const plan *p)
{
    return p->file->unit.is_x86_64 && !p->given->debugging;
}

static variant_range variants_of(const plan *p)
{
    if (!has_variants(p)) return (variant_range){WEFT_ABI_BASELINE, WEFT_ABI_BASELINE};
    return p->file->processors ? *p->file->processors
                               : (variant_range){WEFT_ABI_BASELINE, WEFT_ABI_AVX512};
}

/* Of three variants, the first is for processors from before 2013, whose vectors gain too little
 * for the time that they take to compile. It is scalar, and shares the descriptors' file. */
static bool has_scalar_baseline(const plan *p)
{
    return has_variants(p) && variants_of(p).first == WEFT_ABI_BASELINE;
}

static const char *baseline_text(const plan *p)
{
    if (!has_scalar_baseline(p)) return "";
    options scalar = *p->given;
    scalar.passes.skips = (words){0};
    WORDS_ADD(scalar.memory, &scalar.passes.skips, "vectorise");
    return kernel_file_emit(p->file, &scalar, STAGE_CPU, emit_cpu);
}

static bool plan_cpu_code(const plan *p)
{
    if (!p->file->unit.kernels.count) return true;
    const char *source =
        write_source(p, "cpu.c", kernel_file_emit(p->file, p->given, STAGE_CPU, emit_cpu));
    const variant_range built = variants_of(p);
    for (int k = built.first + has_scalar_baseline(p); source && k <= built.last; k++) {
        words command = clean_command(p->given, "-O2");
        WORDS_ADD(p->given->memory, &command,
                  arena_format(p->given->memory, "-DWEFT_VARIANT=%s", variants[k].name),
                  "-fno-tree-ter", /* or GCC undoes the interleaving of two vectors' steps */
                  "-fno-gcse",     /* which finds nothing, and takes a fifth of the time */
                  k ? variants[k].flag : NULL);
        add_job(p, command, source);
    }
    return source;
}

static bool plan_target_code(const plan *p)
{
    if (!offload_is_wanted(p->given)) return true;
    const char *source = write_source(
        p, "target.c", kernel_file_emit(p->file, p->given, STAGE_TARGET, emit_omp_target));
    words command = clean_command(p->given, "-O2");
    offload_add_flags(p->given, &command);
    if (!source) return false;
    add_job(p, command, source);
    p->file->target_object = p->file->objects.items[p->file->objects.count - 1];
    return true;
}

/* The code that runs once a launch rather than once an item, or only on the check device or an old
 * processor. */
static bool plan_support(const plan *p, const char *name, const char *text)
{
    const char *source = write_source(p, name, text);
    words command = clean_command(p->given, "-O1");
    /* Or GCC keeps a sum in memory, for the sake of a check's call that is seldom made. */
    WORDS_ADD(p->given->memory, &command, "-fcaller-saves",
              has_variants(p) ? variants[0].flag : NULL);
    if (source) add_job(p, command, source);
    return source;
}

static const char *entries_text(const plan *p)
{
    if (!p->file->unit.kernels.count) return "";
    const char *gpu = kernel_file_emit(p->file, p->given, STAGE_GPU, emit_gpu);
    const char *check = gpu ? kernel_file_emit(p->file, p->given, STAGE_CHECK, emit_check) : NULL;
    const char *footprints =
        check ? kernel_file_emit(p->file, p->given, STAGE_FOOTPRINT, emit_footprints) : NULL;
    const char *baseline = footprints ? baseline_text(p) : NULL;
    return baseline ? arena_format(p->given->memory, "%s\n%s\n%s\n%s\n", gpu, check, footprints,
                                   baseline)
                    : NULL;
}

static const char *descriptors_text(const plan *p)
{
    const char *entries = entries_text(p);
    if (!entries) return NULL;
    arena_text text;
    FILE *out = arena_open_text(&text);
    fputs(entries, out);
    emit_descriptors(&p->file->unit, variants_of(p), offload_is_wanted(p->given), out);
    return arena_close_text(p->given->memory, &text);
}

/* Launchers take the user's types, so they alone are compiled with the user's flags. */
static bool plan_launchers(const plan *p)
{
    const char *source = write_source(p, "launchers.c", p->file->interface.launchers);
    words command = options_command(p->given, TO_SCAN);
    WORDS_ADD(p->given->memory, &command, "-idirafter", header_folder(p->given),
              p->given->debugging ? "-O0" : "-Og");
    if (source) add_job(p, command, source);
    return source;
}

static const char *waiting_text(const plan *p)
{
    ir_unit *unit = &p->file->unit;
    arena_text text;
    ir_print(unit, true, arena_open_text(&text));
    const stored_ir stored = {.file = ir_file_name(unit, unit->file),
                              .text = arena_close_text(unit->memory, &text),
                              .waits = true,
                              .flags = options_of_kernels(p->given)};
    FILE *out = arena_open_text(&text);
    emit_placeholders(unit, out);
    fputs(stored_ir_as_source(unit->memory, stored_ir_encode(unit->memory, &stored)), out);
    return arena_close_text(unit->memory, &text);
}

bool plan_generated_code(kernel_file *file, const options *given, workspace *space, jobs *list)
{
    arena *memory = given->memory;
    const char *name = arena_format(memory, "%s %s", path_name(given->output ? given->output : ""),
                                    path_name(file->unit.file));
    const plan p = {file, given, space, list,
                    workspace_steady_folder(space, header_folder(given), text_hash(memory, name))};
    if (!p.folder) return false;
    const bool has_code = file->waits ? plan_support(&p, "waiting.c", waiting_text(&p))
                                      : plan_target_code(&p) && plan_cpu_code(&p) &&
                                            plan_support(&p, "descriptors.c", descriptors_text(&p));
    return has_code && (!file->interface.launchers || plan_launchers(&p));
}

int judge_objects(const kernel_file *file, jobs list)
{
    for (int k = 0; k < file->objects.count; k++) {
        const job *work = &list.items[file->first_job + k];
        if (!work->status) continue;
        if (!work->errors) return work->status;
        const char *messages = read_text(file->unit.memory, work->errors);
        fputs(messages ? messages : "", stderr);
        const bool is_launchers = file->interface.launchers && k == file->objects.count - 1;
        complain(is_launchers
                     ? "%s: the types of the kernels' parameters do not compile apart from "
                       "this file; define them in a header that includes what it needs"
                     : "%s: the generated code does not compile; --emit=cpu prints it",
                 file->unit.file);
        return work->status;
    }
    return 0;
}

static const char *find_linker(const options *given, workspace *space)
{
    job query = {.command = options_command(given, TO_MERGE),
                 .output = workspace_file(space, "linker")};
    WORDS_ADD(given->memory, &query.command, "-print-prog-name=ld");
    if (!workspace_run_all(space, (jobs){&query, 1, 1}) || query.status) return NULL;
    char *name = read_text(given->memory, query.output);
    return name ? strsep(&name, "\n") : NULL;
}

bool link_device_code(const kernel_file *file, const options *given, workspace *space)
{
    if (!file->target_object) return true;
    const char *linker = find_linker(given, space);
    return linker && offload_link_device_code(given, space, linker, file->target_object);
}

/* The linker is run directly, since a wrapper such as mpicc would add its libraries to `cc -r`. */
bool join_objects(const options *given, workspace *space, words objects, const char *result)
{
    const char *linker = find_linker(given, space);
    const char *draft = linker ? workspace_draft(space, result) : NULL;
    if (!draft) return false;
    words command = {0};
    /* Launchers read the user's headers again. What those define, the user's object has. */
    WORDS_ADD(given->memory, &command, linker, "-r", "-z", "muldefs", "-o", draft);
    words_join(given->memory, &command, objects);
    return workspace_run(space, command) == 0 && workspace_publish(space, draft, result);
}

bool merge_objects(const kernel_file *file, const options *given, workspace *space)
{
    const char *object = file->objects.items[0];
    return file->objects.count == 1 || is_special_file(object) ||
           (link_device_code(file, given, space) &&
            join_objects(given, space, file->objects, object));
}

const char *compile_glue(const options *given, workspace *space, const char *text)
{
    const char *source = workspace_file(space, "glue.c"), *object = workspace_file(space, "glue.o");
    job work = {.command = options_command(given, TO_GENERATED), .errors = "/dev/null"};
    WORDS_ADD(given->memory, &work.command, "-O2", "-g0", "-w", "-fPIC", "-fno-lto", "-fno-builtin",
              "-fno-sanitize=all", "-ffunction-sections", "-c", "-x", "c", source, "-o", object);
    return write_text(source, text) && workspace_run_all(space, (jobs){&work, 1, 1}) && !work.status
               ? object
               : NULL;
}
