/* Small conveniences over libclang. */
#include "frontend/c/libclang.h"

#include <string.h>

typedef struct {
    arena *memory;
    cursors list;
} gathering;

spot spot_of(CXSourceLocation location)
{
    spot where;
    clang_getExpansionLocation(location, &where.file, NULL, NULL, &where.offset);
    return where;
}

unsigned cursor_start(CXCursor cursor)
{
    return spot_of(clang_getRangeStart(clang_getCursorExtent(cursor))).offset;
}

unsigned cursor_end(CXCursor cursor)
{
    return spot_of(clang_getRangeEnd(clang_getCursorExtent(cursor))).offset;
}

const char *take_string(arena *memory, CXString string)
{
    const char *text = clang_getCString(string);
    text = text ? arena_copy(memory, text, strlen(text) + 1) : "";
    clang_disposeString(string);
    return text;
}

const char *cursor_name(arena *memory, CXCursor cursor)
{
    return take_string(memory, clang_getCursorSpelling(cursor));
}

static enum CXVisitorResult gather(CXCursor cursor, CXClientData data)
{
    gathering *into = data;
    LIST_PUSH(into->memory, into->list, cursor);
    return CXVisit_Continue;
}

static enum CXChildVisitResult gather_child(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    gather(cursor, data);
    return CXChildVisit_Continue;
}

cursors cursor_children(arena *memory, CXCursor parent)
{
    gathering into = {.memory = memory};
    clang_visitChildren(parent, gather_child, &into);
    return into.list;
}

cursors record_fields(arena *memory, CXType record)
{
    gathering into = {.memory = memory};
    clang_Type_visitFields(record, gather, &into);
    return into.list;
}

static enum CXChildVisitResult stop_at_mark(CXCursor cursor, CXCursor parent, CXClientData mark)
{
    (void)parent;
    if (cursor.kind != CXCursor_AnnotateAttr) return CXChildVisit_Continue;
    const CXString text = clang_getCursorSpelling(cursor);
    const bool matches = strcmp(clang_getCString(text), mark) == 0;
    clang_disposeString(text);
    return matches ? CXChildVisit_Break : CXChildVisit_Continue;
}

bool cursor_has_mark(CXCursor cursor, const char *mark)
{
    return clang_visitChildren(cursor, stop_at_mark, (void *)mark);
}

const void *cursor_identity(CXCursor cursor)
{
    return cursor.data[0];
}
