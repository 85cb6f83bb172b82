/* Places in the user's source: their names in generated code, and errors and warnings at them, in
 * the form that compilers and editors use. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ir/build.h"

static void show_source(ir_place place)
{
    FILE *file = fopen(place.file, "r");
    if (!file) return;
    char *text = NULL;
    size_t capacity = 0;
    int line = 0;
    while (line < place.line && getline(&text, &capacity, file) >= 0) line++;
    if (text && line == place.line) {
        text[strcspn(text, "\r\n")] = '\0';
        fprintf(stderr, "%5d | %s\n      | ", line, text);
        for (int k = 0; k + 1 < place.column && text[k]; k++) {
            const bool continues_character = (text[k] & 0xc0) == 0x80;
            if (!continues_character) fputc(text[k] == '\t' ? '\t' : ' ', stderr);
        }
        fputs("^\n", stderr);
    }
    free(text);
    fclose(file);
}

static void report(const ir_unit *unit, ir_place place, const char *severity, const char *format,
                   va_list arguments)
{
    if (unit->keeps_errors && strcmp(severity, "remark") != 0) return;
    if (place.line)
        fprintf(stderr, "%s:%d:%d: %s: ", place.file, place.line, place.column, severity);
    else
        fprintf(stderr, "%s: %s: ", unit->file, severity);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    if (place.line) show_source(place);
}

/* The last map that matches counts, as in GCC. */
const char *ir_file_name(const ir_unit *unit, const char *path)
{
    for (int k = unit->prefix_maps.count - 1; k >= 0; k--) {
        const char *map = unit->prefix_maps.items[k], *equals = strrchr(map, '=');
        if (equals && strncmp(path, map, (size_t)(equals - map)) == 0)
            return arena_format(unit->memory, "%s%s", equals + 1, path + (equals - map));
    }
    return path;
}

static void keep_error(ir_unit *unit, ir_place place, const char *message)
{
    const char *file = ir_file_name(unit, place.line ? place.file : unit->file);
    LIST_PUSH(unit->memory, unit->errors,
              place.line ? arena_format(unit->memory, "%s:%d: %s", file, place.line, message)
                         : arena_format(unit->memory, "%s: %s", file, message));
}

void ir_error(ir_unit *unit, ir_place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (unit->keeps_errors)
        keep_error(unit, place, arena_vformat(unit->memory, format, arguments));
    else
        report(unit, place, "error", format, arguments);
    va_end(arguments);
    unit->error_count++;
}

void ir_warning(ir_unit *unit, ir_place place, const char *format, ...)
{
    if (unit->hides_warnings) return;
    va_list arguments;
    va_start(arguments, format);
    report(unit, place, "warning", format, arguments);
    va_end(arguments);
}

void ir_remark(ir_unit *unit, ir_place place, const char *format, ...)
{
    if (!unit->shows_remarks) return;
    va_list arguments;
    va_start(arguments, format);
    report(unit, place, "remark", format, arguments);
    va_end(arguments);
}

void ir_note(ir_unit *unit, ir_place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(unit, place, "note", format, arguments);
    va_end(arguments);
}
