/* Works out what a file's object is to hold beside its own code: the functions that it offers, its
 * loops and their hooks, the aliases of the static variables that IR names, and the marks of its
 * stack arrays.
 *
 * Under -fweft-loops any C comes this way, and nothing in it may fail the build. So this runs in a
 * process of its own, beside the user's compiler, and leaves only files. */
#include <string.h>

#include "driver/offload.h"
#include "driver/own_code.h"
#include "driver/preprocess.h"
#include "driver/stored_ir.h"
#include "ir/build.h"
#include "ir/text.h"
#include "support/files.h"

typedef struct {
    const own_code *own;
    const options *given;
    workspace *space;
    reader clang;
    words flags;      /* for the preprocessor */
    c_source *source; /* the last that was parsed */
    const char *tag;
    shared_statics statics;
    /* Under -fweft-loops: */
    preprocessed read;
    ir_unit helpers, loops;
    offers offers;
    host_code host;
    shared_statics met; /* by either unit, though perhaps only in what was refused */
} amender;

/* In most files the text that helpers are read from is the text that is compiled. */
static bool parse(amender *a, const preprocessed *text)
{
    if (a->source && !strcmp(source_text(a->source), text->text)) return true;
    if (a->source) source_release(a->source);
    c_reading reading = a->clang.reading;
    reading.tag = a->own->file->tag
                      ? a->own->file->tag
                      : tag_of_text(a->given->memory, a->own->file->input, text->text);
    if (!a->tag) a->tag = reading.tag;
    a->source = source_parse(a->given->memory, &reading, NULL, text->path);
    return a->source;
}

static ir_unit open_unit(const amender *a)
{
    ir_unit unit = new_unit(a->given, &a->clang, a->own->file->input->path);
    unit.keeps_errors = true;
    unit.tag = a->tag;
    unit.wraps |= asks_to_wrap(source_text(a->source));
    if (a->clang.flags.refusal) ir_error(&unit, (ir_place){0}, "%s", a->clang.flags.refusal);
    report_errors(&unit, a->source, true);
    return unit;
}

static bool has_lowered_loops(const ir_unit *loops)
{
    FOR_EACH(loop, loops->kernels)
        if (!ir_attribute_of((*loop)->attributes, "refusal")) return true;
    return false;
}

/* One run of the compiler serves both units. */
static void check_units(amender *a)
{
    ir_unit *helpers = &a->helpers, *loops = &a->loops;
    if (!helpers->entries.count && !has_lowered_loops(loops)) return;
    const int known = helpers->errors.count;
    check_assumptions(helpers, a->source, a->clang.flags.is_gcc, a->given, a->space);
    loops->errors = helpers->errors;
    if (loops->errors.count > known) refuse_loops(loops, known);
    const char *fault = ir_verify(helpers);
    if (fault) ir_error(helpers, (ir_place){0}, "the front end's IR is broken %s", fault);
    if (helpers->errors.count > known) refuse_offers(helpers, a->offers, known);
    loops->errors = (__typeof__(loops->errors)){0};
    refuse_broken_loops(loops);
}

static bool lower_file(amender *a)
{
    words flags = {0};
    words_join(a->given->memory, &flags, a->flags);
    if (!preprocess(&a->read, a->given, a->space, a->own->file->input, &flags) || !a->read.text ||
        !parse(a, &a->read))
        return false;
    a->helpers = open_unit(a);
    a->offers = lower_offers(&a->helpers, a->source);
    a->loops = open_unit(a);
    a->host = lower_loops(&a->loops, a->source);
    check_units(a);
    a->met = source_shared_statics(a->source);
    return true;
}

static const char *unit_text(ir_unit *unit)
{
    arena_text text;
    FILE *out = arena_open_text(&text);
    if (unit->entries.count || unit->kernels.count) ir_print(unit, true, out);
    return arena_close_text(unit->memory, &text);
}

static bool write_note(amender *a, const char *path)
{
    arena *memory = a->given->memory;
    if (!a->offers.count && !a->loops.kernels.count && !*a->host.sketch) return true;
    const stored_ir stored = {.file = ir_file_name(&a->helpers, a->helpers.file),
                              .text = unit_text(&a->helpers),
                              .offers = a->offers,
                              .loops = a->loops.kernels.count ? unit_text(&a->loops) : NULL,
                              .sketch = a->host.plan ? a->host.sketch : NULL,
                              .flags = a->loops.kernels.count ? options_of_kernels(a->given)
                                                              : (words){0}};
    FOR_EACH(each, a->met)
        if (strstr(stored.text, each->alias) || (stored.loops && strstr(stored.loops, each->alias)))
            LIST_PUSH(memory, a->statics, *each);
    return write_bytes(path, stored_ir_encode(memory, &stored));
}

static void do_without_hooks(amender *a, const char *reason)
{
    if (!a->host.plan) return;
    ir_error(&a->loops, (ir_place){0}, "%s", reason);
    refuse_loops(&a->loops, a->loops.errors.count - 1);
    a->host.plan = NULL;
}

static bool write_bare_note(amender *a)
{
    static const char reason[] = "the compiler does not accept what Weft adds to the file";
    do_without_hooks(a, reason);
    ir_error(&a->helpers, (ir_place){0}, "%s", reason);
    refuse_offers(&a->helpers, a->offers, a->helpers.errors.count - 1);
    return write_note(a, a->own->bare_note);
}

/* A profile must fit the user's own compile too. Freestanding code has no library to call. */
static bool wants_marks(const options *given)
{
    return given->has_loops && !options_find(given, "-fprofile") &&
           !options_find(given, "-ffreestanding");
}

static bool write_texts(amender *a)
{
    const own_code *own = a->own;
    preprocessed text = a->read;
    const bool is_known = text.text && is_as_compiled(&text, a->given, a->clang.is_fortified);
    if (!is_known && !preprocess_as_compiled(&text, a->given, a->space, own->file->input, a->flags))
        return false;
    if (!text.text) return false;
    /* Clang preprocesses such a file again for each device, and a text ends at a zero byte. */
    if ((!a->clang.flags.is_gcc && offload_is_wanted(a->given) &&
         (strstr(text.text, "omp target") || strstr(text.text, "declare target"))) ||
        read_bytes(a->given->memory, text.path).count != strlen(text.text)) {
        do_without_hooks(a, "the file cannot be compiled from its preprocessed text");
        return (!a->given->has_loops || write_note(a, own->note)) && !a->statics.count;
    }
    if (!parse(a, &text)) return false;
    if (a->host.plan && !source_takes_plan(a->source, a->host.plan))
        do_without_hooks(a, "the file's directives change when Weft reads it");
    if (a->given->has_loops && !write_note(a, own->note)) return false;
    const host_plan *plan = a->host.plan;
    const char *aliased = source_amended(a->source, a->statics, plan, false);
    const char *marked =
        wants_marks(a->given) ? source_amended(a->source, a->statics, plan, true) : NULL;
    return write_text(own->plain, text.text) && (!aliased || write_text(own->aliased, aliased)) &&
           (!marked || write_text(own->marked, marked)) &&
           (!a->given->has_loops || write_bare_note(a));
}

static bool amend(amender *a)
{
    const options *given = a->given;
    if (!reader_open(&a->clang, given, a->space) || !a->clang.has_64_bit_pointers) return false;
    FOR_EACH(each, a->own->file->statics) LIST_PUSH(given->memory, a->statics, *each);
    words_join(given->memory, &a->flags, a->own->header_flags);
    if (wants_marks(given))
        WORDS_ADD(given->memory, &a->flags, "-include",
                  arena_format(given->memory, "%s/include/weft/detail/marks.h", given->prefix));
    return (!given->has_loops || lower_file(a)) && write_texts(a);
}

int write_amendments(void *own)
{
    amender a = {.own = own, .given = ((const own_code *)own)->given};
    a.space = workspace_open(a.given->memory);
    const bool is_done = a.space && amend(&a);
    if (a.space) workspace_close(a.space);
    if (!is_done) return NOT_AMENDED;
    FOR_EACH(each, a.statics)
        if (each->function) return AMENDED_IN_ASSEMBLY;
    return AMENDED;
}
