/* Gives device code the maths library, whose source in devicelib/math is embedded. That source is
 * written for one type. C has no namespaces, so it is printed once for each type, with
 * the type in front of every name of its own. */
#include <ctype.h>
#include <string.h>

#include <weft/detail/math_list.h>

#include "codegen/c/print.h"

extern const char math_constants_f32[], math_constants_f64[], math_source[];

static bool is_languages_own(const char *word, size_t length)
{
    static const char *const kept[] = {
        "const",  "continue", "define",   "double",   "else",  "elif", "ifdef",   "void",
        "endif",  "enum",     "float",    "for",      "if",    "int",  "int64_t", "return",
        "struct", "typedef",  "uint32_t", "uint64_t", "union", "while"};
    if (*word == '_' || isdigit((unsigned char)*word) || strncmp(word, "WEFT_", 5) == 0)
        return true;
    for (size_t k = 0; k < sizeof kept / sizeof *kept; k++)
        if (strlen(kept[k]) == length && strncmp(kept[k], word, length) == 0) return true;
    return false;
}

/* A number takes its point along, so that the digits and the p of 0x1.ap3 are no name. */
static size_t word_length(const char *text)
{
    const bool is_number = isdigit((unsigned char)*text);
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' ||
           (is_number && text[length] == '.'))
        length++;
    return length;
}

static void print_renamed(const char *text, const char *prefix, FILE *out)
{
    while (*text) {
        size_t length = word_length(text);
        if (length && !is_languages_own(text, length)) fputs(prefix, out);
        if (text[0] == '/' && text[1] == '*') length = (size_t)(strstr(text, "*/") + 2 - text);
        if (text[0] == '/' && text[1] == '/') length = strcspn(text, "\n");
        if (!length) length = 1;
        fwrite(text, 1, length, out);
        text += length;
    }
}

static void print_for_type(const printer *p, bool is_float, FILE *out)
{
    static const char *const native[] = {"fabs", "fma", "sqrt"};
    const char *prefix = is_float ? "weft_f32_" : "weft_f64_";
    for (size_t k = 0; k < sizeof native / sizeof *native; k++)
        fprintf(out, "#define %snative_%s %s%s\n", prefix, native[k], native[k],
                is_float && !p->dialect->math_is_overloaded ? "f" : "");
    print_renamed(is_float ? math_constants_f32 : math_constants_f64, prefix, out);
    print_renamed(math_source, prefix, out);
}

#define IN_DOUBLES(name) "#define weft_f32_" #name "_in_doubles weft_f64_" #name "_settled\n"

void print_math_library(const printer *p, FILE *out)
{
    if (!p->rounds_floats && !p->rounds_doubles) return;
    /* The alignment lets one load take a pair. */
    fprintf(out,
            "#define WEFT_MATH_TABLE __attribute__((aligned(16))) %s\n"
            "#define WEFT_MATH_FUSES 1\n%s",
            p->dialect->table_prefix, p->dialect->math_definitions);
    fputs("#if WEFT_MATH_HAS_DOUBLES\n", out);
    print_for_type(p, false, out);
    fputs("#endif\n", out);
    if (!p->rounds_floats) return;
    fputs("#define WEFT_MATH_IN_DOUBLES(name) name##_in_doubles\n", out);
    fputs(UNARY_MATH_FUNCTIONS(IN_DOUBLES) BINARY_MATH_FUNCTIONS(IN_DOUBLES), out);
    print_for_type(p, true, out);
}
