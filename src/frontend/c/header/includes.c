/* Chooses the includes that a header repeats. It names the file that declares a type, by its path
 * from the header, and none of the kernel file's others, which may hold what C++ or the host cannot
 * take.
 *
 * That file may lean on what came before it: an earlier include, or a macro or typedef in the
 * kernel file. So each of its identifiers is looked up, and whatever gave that name earlier in the
 * translation unit is repeated too. */
#include <stdlib.h>
#include <string.h>

#include <stb_ds.h>

#include "frontend/c/header/preamble.h"
#include "support/files.h"

/* A file, and how it was first included. */
struct origin {
    CXFile file;
    origin *parent;
    unsigned offset; /* of the directive, in the parent */
    int depth;
    const char *spelling;
    LIST(origin *) includes;
    bool is_system;
    bool is_copied; /* it holds kernels, so including it would define them again */
    bool is_added;
    const origin *scanned_for;
};

/* A macro or a declaration, in a list of those of one name with the latest first. */
struct provider {
    CXCursor cursor;
    provider *next;
};

static void add_include(preamble *p, origin *header);

static origin *origin_of(preamble *p, CXFile file)
{
    return hmget(p->origins, file);
}

static origin *home_of(preamble *p, CXCursor cursor)
{
    return origin_of(p, spot_of(clang_getCursorLocation(cursor)).file);
}

static origin *new_origin(preamble *p, CXFile file, origin *parent)
{
    origin *made = ARENA_NEW(p->memory, origin);
    *made = (origin){.file = file, .parent = parent, .depth = parent ? parent->depth + 1 : 0};
    hmput(p->origins, file, made);
    return made;
}

static void note_directive(preamble *p, CXCursor directive)
{
    CXFile file = clang_getIncludedFile(directive);
    if (!file) return;
    const spot where = spot_of(clang_getCursorLocation(directive));
    origin *parent = origin_of(p, where.file), *header = origin_of(p, file);
    if (!header) {
        header = new_origin(p, file, parent);
        header->offset = where.offset;
        header->spelling = cursor_name(p->memory, directive);
        header->is_system =
            clang_Location_isInSystemHeader(clang_getLocationForOffset(p->source, file, 0)) ||
            starts_with(header->spelling, "weft/");
    }
    if (parent) LIST_PUSH(p->memory, parent->includes, header);
}

static void note_provider(preamble *p, CXCursor cursor)
{
    const char *name = cursor_name(p->memory, cursor);
    provider *entry = ARENA_NEW(p->memory, provider);
    *entry = (provider){cursor, shget(p->providers, name)};
    shput(p->providers, name, entry);
    if (cursor.kind != CXCursor_EnumDecl) return;
    const cursors constants = cursor_children(p->memory, cursor);
    FOR_EACH(constant, constants) note_provider(p, *constant);
}

void preamble_open(preamble *p, cursors top_level, cursors kernels)
{
    const char *path = take_string(p->memory, clang_getTranslationUnitSpelling(p->source));
    new_origin(p, clang_getFile(p->source, path), NULL)->is_copied = true;
    FOR_EACH(cursor, top_level) {
        if (cursor->kind == CXCursor_InclusionDirective)
            note_directive(p, *cursor);
        else if (cursor->kind == CXCursor_MacroDefinition || clang_isDeclaration(cursor->kind))
            note_provider(p, *cursor);
    }
    FOR_EACH(kernel, kernels) {
        for (origin *home = home_of(p, *kernel); home; home = home->parent) home->is_copied = true;
    }
}

void preamble_close(preamble *p)
{
    hmfree(p->done);
    hmfree(p->origins);
    shfree(p->providers);
}

bool preamble_visit(preamble *p, CXCursor cursor)
{
    if (hmgeti(p->done, cursor_identity(cursor)) >= 0) return false;
    hmput(p->done, cursor_identity(cursor), true);
    return true;
}

CXCursor find_typedef(preamble *p, const char *name)
{
    for (const provider *entry = shget(p->providers, name); entry; entry = entry->next)
        if (entry->cursor.kind == CXCursor_TypedefDecl) return entry->cursor;
    return clang_getNullCursor();
}

/* Two headers add the same thing if they give the same identity. Returns the guard. */
static const char *add_once(preamble *p, const char *text, const char *identity)
{
    const char *guard = arena_format(p->memory, "WEFT_HAS_%s_", text_hash(p->memory, identity));
    fprintf(p->out, "#if !defined %s && !defined %s\n#define %s\n%s\n#endif\n",
            p->own_macros.items[0], guard, guard, text);
    return guard;
}

void add_type(preamble *p, const char *text)
{
    WORDS_ADD(p->memory, &p->own_macros, add_once(p, text, text));
}

/* ---- What a header leans on ---- */

/* What the command line gives, by -D or -include, has no place in the file, and is not repeated. */
static bool comes_before(preamble *p, CXCursor cursor, const origin *header)
{
    const spot where = spot_of(clang_getCursorLocation(cursor));
    const origin *a = origin_of(p, where.file), *b = header->parent;
    unsigned a_offset = where.offset, b_offset = header->offset;
    while (a && b && a != b) {
        if (a->depth >= b->depth)
            a_offset = a->offset, a = a->parent;
        else
            b_offset = b->offset, b = b->parent;
    }
    return a && b && a_offset < b_offset;
}

static void scan_range(preamble *p, CXSourceRange range, const origin *header);

static void add_macro(preamble *p, CXCursor macro, const origin *header)
{
    if (!preamble_visit(p, macro)) return;
    const CXSourceRange extent = clang_getCursorExtent(macro);
    scan_range(p, extent, header);
    const spot first = spot_of(clang_getRangeStart(extent));
    const char *text = clang_getFileContents(p->source, first.file, NULL) + first.offset;
    fprintf(p->out, "#ifndef %s\n#define %.*s\n#endif\n", cursor_name(p->memory, macro),
            (int)(spot_of(clang_getRangeEnd(extent)).offset - first.offset), text);
}

static void add_providers(preamble *p, const char *name, const origin *header)
{
    for (const provider *entry = shget(p->providers, name); entry; entry = entry->next) {
        const CXCursor cursor = entry->cursor;
        if (!comes_before(p, cursor, header)) continue;
        if (cursor.kind == CXCursor_MacroDefinition) {
            if (!include_declaration(p, cursor)) add_macro(p, cursor, header);
            return; /* it replaced any older one */
        }
        if (!include_declaration(p, cursor)) define_type(p, cursor);
    }
}

static void scan_range(preamble *p, CXSourceRange range, const origin *header)
{
    CXToken *tokens;
    unsigned count;
    clang_tokenize(p->source, range, &tokens, &count);
    for (unsigned k = 0; k < count; k++)
        if (clang_getTokenKind(tokens[k]) == CXToken_Identifier)
            add_providers(p, take_string(p->memory, clang_getTokenSpelling(p->source, tokens[k])),
                          header);
    clang_disposeTokens(p->source, tokens, count);
}

static void scan_file(preamble *p, origin *file, const origin *header)
{
    if (file->is_system || file->scanned_for == header) return;
    file->scanned_for = header;
    size_t bytes = 0;
    clang_getFileContents(p->source, file->file, &bytes);
    scan_range(p,
               clang_getRange(clang_getLocationForOffset(p->source, file->file, 0),
                              clang_getLocationForOffset(p->source, file->file, (unsigned)bytes)),
               header);
    FOR_EACH(inner, file->includes) scan_file(p, *inner, header);
}

/* ---- Includes ---- */

/* NULL for a file that is gone. */
static const char *path_from_header(preamble *p, const origin *header)
{
    char *path = realpath(take_string(p->memory, clang_getFileName(header->file)), NULL);
    if (!path) return NULL;
    const char *from = arena_format(p->memory, "%s/", strcmp(p->folder, "/") ? p->folder : "");
    size_t shared = 0;
    for (size_t k = 0; from[k] && from[k] == path[k]; k++)
        if (from[k] == '/') shared = k + 1;
    const char *way = arena_format(p->memory, "%s", path + shared);
    free(path);
    for (const char *c = from + shared; *c; c++)
        if (*c == '/') way = arena_format(p->memory, "../%s", way);
    return way;
}

/* A header that is installed or moved finds the file as the kernel file did. A header name has no
 * escapes, so a path with a quote is looked for on the include path, which has the header's folder.
 */
static const char *directive_for(preamble *p, const origin *header)
{
    const char *way = header->is_system ? NULL : path_from_header(p, header);
    if (!way) return arena_format(p->memory, "#include <%s>", header->spelling);
    if (strpbrk(way, "\"\n"))
        return strpbrk(way, ">\n") ? arena_format(p->memory, "#include \"%s\"", header->spelling)
                                   : arena_format(p->memory, "#include <%s>", way);
    const char *spelling =
        header->spelling[0] == '/' ? path_name(header->spelling) : header->spelling;
    return arena_format(p->memory,
                        "#if __has_include(\"" WAY_TO_HEADER "%1$s\")\n#include \"" WAY_TO_HEADER
                        "%1$s\"\n#elif !defined WEFT_FRONT_END_\n#include \"%2$s\"\n#endif",
                        way, spelling);
}

static bool is_guarded(const preamble *p, const origin *header)
{
    return header->is_system || clang_isFileMultipleIncludeGuarded(p->source, header->file);
}

static void add_include(preamble *p, origin *header)
{
    if (header->is_added) return;
    header->is_added = true;
    scan_file(p, header, header);
    if (is_guarded(p, header))
        fprintf(p->out, "%s\n", directive_for(p, header));
    else
        add_once(p, directive_for(p, header), clang_getFileContents(p->source, header->file, NULL));
}

/* A system header's inner files, and any file without a guard, are parts of their includer. */
static bool is_part_of_parent(const preamble *p, const origin *header)
{
    const origin *parent = header->parent;
    if (!parent || parent->is_copied) return false;
    if (!header->is_system) return !is_guarded(p, header);
    if (starts_with(parent->spelling, "weft/"))
        return starts_with(header->spelling, "weft/detail/");
    return parent->is_system;
}

bool include_declaration(preamble *p, CXCursor declaration)
{
    origin *home = home_of(p, declaration);
    if (!home) return true; /* built in */
    if (home->is_copied) return false;
    while (is_part_of_parent(p, home)) home = home->parent;
    const bool is_given = !strcmp(home->spelling, "weft/types.h") ||
                          !strcmp(home->spelling, "stdint.h") ||
                          !strcmp(home->spelling, "stdbool.h");
    if (!is_given) add_include(p, home);
    return true;
}
