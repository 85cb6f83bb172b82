/* An object's calls of exp become calls of weft_relay_exp, which the object itself defines, weakly,
 * as a jump to exp. So it links without Weft, and needs just the libraries that it needed before.
 * Weft's link defines the relay again, unless the program has an exp of its own. */
#include "driver/math_calls.h"

#include <string.h>

#include "driver/host_math.h"
#include "driver/kernel_file.h"

static const math_function *find_function(math_functions all, const char *name, size_t length)
{
    FOR_EACH(each, all)
        if (!strncmp(each->name, name, length) && !each->name[length]) return each;
    return NULL;
}

/* At -O2 it is one jump, which suits whatever the function's type really is. */
static void print_relay(FILE *out, const math_function *function, const char *target, bool is_weak)
{
    const bool is_pair = starts_with(function->name, "sincos");
    const char *type = function->type, *result = is_pair ? "void" : type;
    const char *arguments = is_pair ? "x, s, c" : function->is_binary ? "x, y" : "x";
    char parameters[64];
    snprintf(parameters, sizeof parameters,
             is_pair               ? "%s x, %s *s, %s *c"
             : function->is_binary ? "%s x, %s y"
                                   : "%s x",
             type, type, type);
    fprintf(out,
            "%s %s(%s);\n__attribute__((visibility(\"hidden\")%s)) %s " MATH_RELAY "%s(%s)\n"
            "{\n    %s%s(%s);\n}\n",
            result, target, parameters, is_weak ? ", weak" : "", result, function->name, parameters,
            is_pair ? "" : "return ", target, arguments);
}

/* Weft's functions round only to nearest. */
bool math_is_rounded(const options *given)
{
    return !given->has_vendor_math &&
           !options_is_on(given, "-frounding-math", "-fno-rounding-math") &&
           !options_find(given, "-ffreestanding");
}

/* The C library declares each on a line that starts with `extern`. */
bool text_calls_math(arena *memory, const char *text)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    const math_functions all = list_math_functions(memory);
    for (size_t length; *(text += strcspn(text, letters)); text += length) {
        if (starts_with(text, "__builtin_")) text += strlen("__builtin_");
        length = starts_with(text, "extern ") ? strcspn(text, ";{") : strspn(text, letters);
        if (text[length + strspn(text + length, " ")] == '(' && find_function(all, text, length))
            return true;
    }
    return false;
}

void add_math_relays(const options *given, workspace *space, const char *object)
{
    arena *memory = given->memory;
    if (!math_is_rounded(given) || !elf_is_machine_code(object)) return;
    const math_functions all = list_math_functions(memory);
    const words undefined = elf_undefined_symbols(memory, object);
    stored_ir note = {.file = "", .text = ""};
    arena_text text;
    FILE *out = arena_open_text(&text);
    FOR_EACH(name, undefined) {
        const math_function *function = find_function(all, *name, strlen(*name));
        if (!function) continue;
        print_relay(out, function, *name, true);
        WORDS_ADD(memory, &note.relays, *name);
    }
    fputs(stored_ir_as_source(memory, stored_ir_encode(memory, &note)), out);
    const char *relays = arena_close_text(memory, &text);
    if (!note.relays.count) return;

    words objects = {0};
    const char *renamed = workspace_file(space, "renamed.o");
    WORDS_ADD(memory, &objects, renamed, compile_glue(given, space, relays));
    if (objects.count == 2 && elf_prefix_symbols(memory, object, note.relays, MATH_RELAY, renamed))
        join_objects(given, space, objects, object);
}

const char *math_overrides(arena *memory, stored_irs notes, const char *program)
{
    words relays = {0};
    FOR_EACH(note, notes) words_join(memory, &relays, note->relays);
    const words imported = elf_undefined_symbols(memory, program);
    const math_functions all = list_math_functions(memory);
    arena_text text;
    FILE *out = arena_open_text(&text);
    FOR_EACH(each, all)
        if (words_have(relays, each->name) && words_have(imported, each->name))
            print_relay(out, each, arena_format(memory, "weft_math_%s", each->rounded), false);
    return arena_close_text(memory, &text);
}
