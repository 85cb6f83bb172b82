/* Works out what a file's object is to hold beside its own code: the functions that it offers, the
 * aliases of the static variables that IR names, and the marks of its stack arrays.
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
    shared_statics statics;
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
    a->source = source_parse(a->given->memory, &reading, NULL, text->path);
    return a->source;
}

static offers find_offers(amender *a, ir_unit *unit)
{
    unit->keeps_errors = true;
    unit->wraps |= asks_to_wrap(source_text(a->source));
    if (a->clang.flags.refusal) ir_error(unit, (ir_place){0}, "%s", a->clang.flags.refusal);
    report_errors(unit, a->source, true);
    const offers list = lower_offers(unit, a->source);
    if (!unit->entries.count) return list;
    const int known = unit->errors.count;
    check_assumptions(unit, a->source, a->clang.flags.is_gcc, a->given, a->space);
    const char *fault = ir_verify(unit);
    if (fault) ir_error(unit, (ir_place){0}, "the front end's IR is broken %s", fault);
    if (unit->errors.count > known) refuse_offers(unit, list, known);
    return list;
}

static bool write_offers(amender *a)
{
    arena *memory = a->given->memory;
    const argument *input = a->own->file->input;
    words flags = {0};
    words_join(memory, &flags, a->flags);
    preprocessed text;
    if (!preprocess(&text, a->given, a->space, input, &flags) || !text.text || !parse(a, &text))
        return false;
    ir_unit unit = new_unit(a->given, &a->clang, input->path);
    stored_ir stored = {.file = ir_file_name(&unit, input->path), .offers = find_offers(a, &unit)};
    if (!stored.offers.count) return true;
    arena_text ir;
    FILE *out = arena_open_text(&ir);
    if (unit.entries.count) ir_print(&unit, true, out);
    stored.text = arena_close_text(memory, &ir);
    const shared_statics met = source_shared_statics(a->source);
    FOR_EACH(each, met)
        if (strstr(stored.text, each->alias)) LIST_PUSH(memory, a->statics, *each);
    return write_bytes(a->own->note, stored_ir_encode(memory, &stored));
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
    preprocessed text;
    if (!preprocess_as_compiled(&text, a->given, a->space, own->file->input, a->flags) ||
        !text.text)
        return false;
    /* Clang preprocesses such a file again for each device, and a text ends at a zero byte. */
    if ((!a->clang.flags.is_gcc && offload_is_wanted(a->given) &&
         (strstr(text.text, "omp target") || strstr(text.text, "declare target"))) ||
        read_bytes(a->given->memory, text.path).count != strlen(text.text))
        return !a->statics.count;
    if (!parse(a, &text)) return false;
    const char *aliased = source_amended(a->source, a->statics, false);
    const char *marked = wants_marks(a->given) ? source_amended(a->source, a->statics, true) : NULL;
    return write_text(own->plain, text.text) && (!aliased || write_text(own->aliased, aliased)) &&
           (!marked || write_text(own->marked, marked));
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
    return (!given->has_loops || write_offers(a)) && write_texts(a);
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
