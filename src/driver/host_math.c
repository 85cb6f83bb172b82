#include "driver/host_math.h"

#include <string.h>

#include <weft/detail/math_list.h>

#include "ir/build.h"

#define UNARY(name) {#name, false},
#define BINARY(name) {#name, true},
static const struct {
    const char *name;
    bool is_binary;
} stems[] = {UNARY_MATH_FUNCTIONS(UNARY) BINARY_MATH_FUNCTIONS(BINARY) UNARY(sincos)};

math_functions list_math_functions(arena *memory)
{
    math_functions all = {0};
    for (size_t k = 0; k < 2 * (sizeof stems / sizeof *stems); k++) {
        const char *stem = stems[k / 2].name;
        const bool is_float = k % 2;
        const char *rounded = arena_format(memory, "f%d_%s%s", is_float ? 32 : 64, stem,
                                           strcmp(stem, "lgamma") == 0 ? "_signed" : IR_ROUNDED);
        LIST_PUSH(memory, all,
                  (math_function){arena_format(memory, "%s%s", stem, is_float ? "f" : ""),
                                  is_float ? "float" : "double", rounded, stems[k / 2].is_binary});
    }
    return all;
}

/* Weft's functions round only to nearest. A name that the file defines stays its own. */
const char *host_math_macro(const ir_unit *unit, const c_source *source)
{
    if (unit->rounds_dynamically || ir_attribute_of(unit->attributes, "vendor_math")) return NULL;
    arena *memory = unit->memory;
    const words own = source_definitions(memory, source);
    const math_functions all = list_math_functions(memory);
    const char *macro = "WEFT_HOST_MATH_=";
    FOR_EACH(each, all)
        if (!words_have(own, each->name))
            macro = arena_format(memory, "%sWEFT_%s_(%s,%s)", macro,
                                 starts_with(each->name, "sincos") ? "ALIAS" : "RENAME", each->name,
                                 each->rounded);
    return macro;
}
