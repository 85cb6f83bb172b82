/* Numbers and strings, spelt so that every target reads the same value. `long` has 64 bits on all
 * of them. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "codegen/c/print.h"

const char *print_integer(printer *p, const ir_type *type, int64_t value)
{
    if (type->bytes < 4) return print_format(p, "%" PRId64, value);
    const char *width = type->bytes == 8 ? "L" : "";
    if (!type->is_signed) return print_format(p, "%" PRIu64 "U%s", (uint64_t)value, width);
    if (value == (type->bytes == 8 ? INT64_MIN : INT32_MIN))
        return print_format(p, "(%" PRId64 "%s - 1)", value + 1, width);
    return print_format(p, "%" PRId64 "%s", value, width);
}

static const char *by_bits(printer *p, const ir_type *type, double value)
{
    const union {
        float single;
        uint32_t bits;
    } narrow = {(float)value};
    const union {
        double value;
        uint64_t bits;
    } wide = {value};
    return type->bytes == 4 ? print_format(p, "weft_bits_f32(0x%" PRIx32 "U)", narrow.bits)
                            : print_format(p, "weft_bits_f64(0x%" PRIx64 "UL)", wide.bits);
}

const char *print_real(printer *p, const ir_type *type, double value)
{
    if (!isfinite(value)) return by_bits(p, type, value);
    const bool single = type->bytes == 4;
    char text[32];
    /* The fewest digits that read back as this value. */
    for (int digits = 6; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if ((single ? strtof(text, NULL) : strtod(text, NULL)) == value) break;
    }
    return print_format(p, "%s%s%s", text, strpbrk(text, ".e") ? "" : ".0", single ? "f" : "");
}

const char *print_string(printer *p, const char *text)
{
    char *quoted = arena_alloc(p->unit->memory, 4 * strlen(text) + 3), *end = quoted;
    *end++ = '"';
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '\n')
            end = stpcpy(end, "\\n");
        else if (*c < ' ' || *c > '~')
            end += sprintf(end, "\\%03o", *c);
        else /* A question mark could begin a trigraph. */
            end += sprintf(end, strchr("\"\\?", *c) ? "\\%c" : "%c", *c);
    }
    *end = '"';
    return quoted;
}
