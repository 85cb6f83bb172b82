/* String literals. libclang gives one only as clang would print it, joined and escaped in a fixed
 * way, so its characters are read back from that. */
#include <stdlib.h>
#include <string.h>

#include "frontend/c/lower.h"

static uint32_t read_digits(const char **text, size_t most, int base)
{
    char digits[9] = {0};
    const size_t count = strspn(*text, base == 8 ? "01234567" : "0123456789abcdefABCDEF");
    memcpy(digits, *text, count < most ? count : most);
    *text += strlen(digits);
    return (uint32_t)strtoul(digits, NULL, base);
}

static uint32_t read_character(const char **text)
{
    const unsigned char first = (unsigned char)*(*text)++;
    if (first != '\\') return first;
    if (**text >= '0' && **text <= '7') return read_digits(text, 3, 8);
    const char letter = *(*text)++;
    if (strchr("xuU", letter)) return read_digits(text, letter == 'u' ? 4 : 8, 16);
    static const char letters[] = "abefnrtv", meanings[] = "\a\b\033\f\n\r\t\v";
    const char *found = strchr(letters, letter);
    return (unsigned char)(found ? meanings[found - letters] : letter);
}

unsigned char *string_bytes(lowering *l, const node *literal, int64_t bytes)
{
    const CXType element = clang_getArrayElementType(cursor_type(literal->cursor));
    const int64_t width = clang_Type_getSizeOf(element);
    unsigned char *data = arena_alloc(l->memory, (size_t)(bytes + 2 * width));
    const char *text = strchr(cursor_name(l->memory, literal->cursor), '"');
    for (int64_t at = 0; *text && at < bytes;) {
        if (*text == '"') {
            text++;
            continue;
        }
        uint32_t character = read_character(&text);
        const bool needs_pair = width == 2 && character > 0xffff;
        if (needs_pair)
            character = (0xd7c0 + (character >> 10)) | (0xdc00 | (character & 0x3ff)) << 16;
        memcpy(data + at, &character, (size_t)(width << needs_pair));
        at += width << needs_pair;
    }
    assume_string(l, literal, data, bytes);
    return data;
}

const char *string_text(lowering *l, const node *n)
{
    n = node_unconverted(l, n);
    if (n->kind != CXCursor_StringLiteral) return NULL;
    const CXType type = cursor_type(n->cursor);
    if (clang_Type_getSizeOf(type) != clang_getArraySize(type)) return NULL;
    return (const char *)string_bytes(l, n, clang_getArraySize(type));
}

value lower_string(lowering *l, const node *literal)
{
    const c_type *type = c_type_of(l, cursor_type(literal->cursor), literal->cursor);
    const unsigned char *bytes = string_bytes(l, literal, type->ir->bytes);
    return value_of_var(l, new_table(l, "string", type, bytes, literal->cursor), type);
}
