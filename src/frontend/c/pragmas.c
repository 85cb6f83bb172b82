/* Pragmas, and symbols that the linker may replace. Kernels ignore pragmas, as a compiler without
 * OpenMP does, and for most that changes no result. But a loop's body that is moved into a kernel
 * with its `omp atomic` would become a race. libclang keeps no trace of such a line, so it is found
 * in the preprocessed text, where _Pragma has become a line too. */
#include <string.h>

#include <stb_ds.h>

#include "frontend/c/lower.h"
#include "frontend/directives/directives.h"

pragma read_pragma(const char *line)
{
    pragma p = {0};
    char text[sizeof p.words];
    snprintf(text, sizeof text, "%.*s", (int)strcspn(line, "\n"), line);
    sscanf(text, "#pragma %255[^ \t(] %255[^ \t(=]", p.words[0], p.words[1]);
    return p;
}

bool has_offload_directive(const char *text)
{
    for (const char *at = text; (at = strstr(at, "\n#pragma ")); at++) {
        const pragma p = read_pragma(at + 1);
        const size_t length = strcspn(at + 1, "\n") + 1;
        if (!strcmp(p.words[0], "acc") ||
            (!strcmp(p.words[0], "omp") && memmem(at, length, " target", strlen(" target"))))
            return true;
    }
    return false;
}

static bool has_weak_attribute(lowering *l, CXCursor declaration)
{
    if (!clang_isDeclaration(declaration.kind) || !clang_Cursor_hasAttrs(declaration)) return false;
    const cursors children = cursor_children(l->memory, declaration);
    FOR_EACH(child, children) {
        if (child->kind != CXCursor_UnexposedAttr) continue;
        const CXSourceRange extent = clang_getCursorExtent(*child);
        const unsigned start = spot_of(clang_getRangeStart(extent)).offset,
                       end = spot_of(clang_getRangeEnd(extent)).offset;
        if (start < end && end <= l->text_bytes &&
            is_one_of(arena_format(l->memory, "%.*s", (int)(end - start), l->text + start),
                      "weak __weak__ gnu::weak"))
            return true;
    }
    return false;
}

void find_pragmas(lowering *l)
{
    for (const char *at = l->text; (at = strstr(at, "\n#pragma ")); at++) {
        const pragma p = read_pragma(at + 1);
        if (is_one_of(p.words[0], "omp acc") && is_one_of(p.words[1], "atomic critical"))
            LIST_PUSH(l->memory, l->guarded_updates, (unsigned)(at + 1 - l->text));
        if (!strcmp(p.words[0], "weak"))
            shput(l->weak_names, arena_format(l->memory, "%s", p.words[1]), true);
    }
    const cursors top_level =
        cursor_children(l->memory, clang_getTranslationUnitCursor(l->source->expanded));
    FOR_EACH(cursor, top_level)
        if (has_weak_attribute(l, *cursor))
            shput(l->weak_names, cursor_name(l->memory, *cursor), true);
}

void check_pragmas(lowering *l, CXCursor body)
{
    const CXSourceRange extent = clang_getCursorExtent(body);
    const spot start = spot_of(clang_getRangeStart(extent)),
               end = spot_of(clang_getRangeEnd(extent));
    if (l->directives && l->directives->all.count) {
        check_directives(l, start.offset, end.offset);
        return;
    }
    FOR_EACH(offset, l->guarded_updates) {
        if (*offset < start.offset || *offset >= end.offset) continue;
        const CXSourceLocation location =
            clang_getLocationForOffset(l->source->expanded, start.file, *offset);
        report_refusal(l, source_place(l->source, location), REFUSAL_OF_SECTIONS);
    }
}

void check_not_weak(lowering *l, CXCursor definition, CXCursor at)
{
    const char *name = cursor_name(l->memory, definition);
    if (clang_getCursorLinkage(definition) == CXLinkage_External &&
        shgeti(l->weak_names, name) >= 0)
        refuse_at(l, at,
                  "a kernel cannot use '%s', which is weak, since the linker may choose another "
                  "definition than this; use a static one",
                  name);
}
