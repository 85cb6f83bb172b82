#include "driver/host_math.h"

#include <string.h>

#include <weft/detail/math_list.h>

#include "ir/build.h"

#define NAME(name) #name,
static const char *const names[] = {UNARY_MATH_FUNCTIONS(NAME)
                                        BINARY_MATH_FUNCTIONS(NAME) "sincos"};
enum { NAMES = sizeof names / sizeof *names };

/* Weft's functions round only to nearest. A name that the file defines stays its own. */
const char *host_math_macro(const ir_unit *unit, const c_source *source)
{
    if (unit->rounds_dynamically || ir_attribute_of(unit->attributes, "vendor_math")) return NULL;
    arena *memory = unit->memory;
    const words own = source_definitions(memory, source);
    const char *macro = "WEFT_HOST_MATH_=";
    for (int k = 0; k < 2 * NAMES; k++) {
        const char *stem = names[k / 2],
                   *name = arena_format(memory, "%s%s", stem, k % 2 ? "f" : "");
        bool is_own = false;
        FOR_EACH(each, own) is_own |= strcmp(*each, name) == 0;
        if (is_own) continue;
        macro =
            arena_format(memory, "%sWEFT_%s_(%s,f%d_%s%s)", macro,
                         strcmp(stem, "sincos") == 0 ? "ALIAS" : "RENAME", name, k % 2 ? 32 : 64,
                         stem, strcmp(stem, "lgamma") == 0 ? "_signed" : IR_ROUNDED);
    }
    return macro;
}

bool ir_text_has_rounded_math(arena *memory, const char *text)
{
    for (int k = 0; k < NAMES; k++)
        if (strstr(text, arena_format(memory, "\"%s\"", names[k]))) return true;
    return false;
}
