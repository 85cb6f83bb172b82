/* Finds where a piece of the preprocessed text was written. Line markers give its line, but not its
 * column, nor its line within a macro's long argument. Those come from the same declaration in the
 * file as written, for as far as the two trees have one shape. */
#include <stdint.h>
#include <string.h>

#include <stb_ds.h>

#include "frontend/c/source.h"

typedef struct {
    CXCursor cursor;
    unsigned start, end;
    bool is_paired;
} declaration;

struct place_map {
    LIST(declaration) declarations; /* of `expanded`, in order */
    struct {
        const char *key;
        CXCursor value;
    } *twins; /* of `written`, by key_of */
    struct {
        uint64_t key;
        CXSourceLocation value;
    } *locations; /* in `written`, by the offset in `expanded` */
    struct {
        const char *key;
        bool value;
    } *names; /* of files, so that each is stored once */
};

static const char *key_of(arena *memory, CXCursor cursor)
{
    return arena_format(memory, "%d %u %s", cursor.kind, clang_isCursorDefinition(cursor),
                        cursor_name(memory, cursor));
}

static struct place_map *open_map(const c_source *source)
{
    arena *memory = source->memory;
    struct place_map *map = ARENA_NEW(memory, struct place_map);
    if (!source->written) return map;
    const cursors written =
        cursor_children(memory, clang_getTranslationUnitCursor(source->written));
    FOR_EACH(cursor, written)
        if (clang_isDeclaration(cursor->kind)) shput(map->twins, key_of(memory, *cursor), *cursor);
    const cursors expanded =
        cursor_children(memory, clang_getTranslationUnitCursor(source->expanded));
    FOR_EACH(cursor, expanded) {
        const CXSourceRange extent = clang_getCursorExtent(*cursor);
        LIST_PUSH(memory, map->declarations,
                  (declaration){*cursor, spot_of(clang_getRangeStart(extent)).offset,
                                spot_of(clang_getRangeEnd(extent)).offset, false});
    }
    return map;
}

static unsigned marked_line(CXSourceLocation location)
{
    unsigned line;
    clang_getPresumedLocation(location, NULL, &line, NULL);
    return line;
}

/* The two readings may have taken different branches of an #if, so the lines must agree too. */
static void pair(const c_source *source, CXCursor expanded, CXCursor written)
{
    if (expanded.kind != written.kind) return;
    const CXSourceLocation here = clang_getCursorLocation(expanded),
                           there = clang_getCursorLocation(written);
    const uint64_t offset = spot_of(here).offset;
    if (marked_line(here) == marked_line(there)) hmput(source->places->locations, offset, there);
    const cursors a = cursor_children(source->memory, expanded),
                  b = cursor_children(source->memory, written);
    /* `x ?: y` shows x three times, so a chain of them would take exponential time. */
    const bool repeats = expanded.kind == CXCursor_UnexposedExpr && a.count == 4 &&
                         clang_isExpression(a.items[0].kind) &&
                         clang_getCursorType(expanded).kind != CXType_Void;
    for (int k = 0; a.count == b.count && k < a.count; k++)
        if (!repeats || k % 3 == 0) pair(source, a.items[k], b.items[k]);
}

static void pair_declarations_at(const c_source *source, unsigned offset)
{
    struct place_map *map = source->places;
    FOR_EACH(each, map->declarations) {
        if (each->is_paired || offset < each->start || offset > each->end) continue;
        each->is_paired = true;
        const ptrdiff_t twin = shgeti(map->twins, key_of(source->memory, each->cursor));
        if (twin >= 0) pair(source, each->cursor, map->twins[twin].value);
    }
}

static const char *stored_name(const c_source *source, CXString name)
{
    struct place_map *map = source->places;
    const char *text = clang_getCString(name);
    if (shgeti(map->names, text) < 0)
        shput(map->names, arena_format(source->memory, "%s", text), true);
    text = shgets(map->names, text).key;
    clang_disposeString(name);
    return text;
}

ir_place source_place(c_source *source, CXSourceLocation location)
{
    if (!source->places) source->places = open_map(source);
    struct place_map *map = source->places;
    const spot at = spot_of(location);
    if (!at.file) return (ir_place){0};
    const uint64_t offset = at.offset;
    if (hmgeti(map->locations, offset) < 0) pair_declarations_at(source, at.offset);
    CXFile file = NULL;
    unsigned line, column;
    if (hmgeti(map->locations, offset) >= 0)
        clang_getFileLocation(hmget(map->locations, offset), &file, &line, &column, NULL);
    CXString name;
    if (file)
        name = clang_getFileName(file);
    else
        clang_getPresumedLocation(location, &name, &line, &column);
    return (ir_place){stored_name(source, name), (int)line, (int)column};
}

void source_forget_places(c_source *source)
{
    struct place_map *map = source->places;
    if (!map) return;
    shfree(map->twins);
    hmfree(map->locations);
    shfree(map->names);
    source->places = NULL;
}
