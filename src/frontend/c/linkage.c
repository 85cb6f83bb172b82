/* Which symbols a file's object has. A static variable has none that another object can use, so it
 * is promised an alias, which amend.c defines. */
#include "frontend/c/linkage.h"

#include <ctype.h>
#include <string.h>

#include <stb_ds.h>

#include "frontend/directives/directives.h"
#include "support/files.h"

const char *linker_name(arena *memory, CXCursor declaration)
{
    const char *name = take_string(memory, clang_Cursor_getMangling(declaration));
    return *name ? name : cursor_name(memory, declaration);
}

bool is_thread_local(const c_source *source, CXCursor declaration)
{
    return clang_getCursorTLSKind(declaration) != CXTLS_None ||
           is_threadprivate(source, declaration);
}

/* ---- Static variables ---- */

typedef struct {
    arena *memory;
    const char *name;
    cursors found;
} static_search;

static enum CXChildVisitResult note_static(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    static_search *search = data;
    if (cursor.kind == CXCursor_VarDecl && clang_Cursor_getStorageClass(cursor) == CX_SC_Static &&
        !strcmp(cursor_name(search->memory, cursor), search->name))
        LIST_PUSH(search->memory, search->found, cursor);
    return CXChildVisit_Recurse;
}

cursors local_statics(arena *memory, CXCursor function, const char *name)
{
    static_search search = {.memory = memory, .name = name};
    clang_visitChildren(function, note_static, &search);
    return search.found;
}

static bool has_asm_label(arena *memory, CXCursor declaration)
{
    const cursors children = cursor_children(memory, declaration);
    FOR_EACH(child, children)
        if (child->kind == CXCursor_AsmLabelAttr) return true;
    return false;
}

static shared_static describe_static(const c_source *source, CXCursor declaration)
{
    arena *memory = source->memory;
    const bool is_labelled = has_asm_label(memory, declaration);
    shared_static found = {.name = is_labelled ? linker_name(memory, declaration)
                                               : cursor_name(memory, declaration),
                           .is_thread_local = is_thread_local(source, declaration)};
    const bool is_local = clang_getCursorLinkage(declaration) == CXLinkage_NoLinkage;
    found.typed_like = is_local ? "char" : cursor_name(memory, declaration);
    if (is_local && !is_labelled) {
        const CXCursor function = clang_getCursorSemanticParent(declaration);
        const cursors all = local_statics(memory, function, found.name);
        found.function = cursor_name(memory, function);
        while (found.ordinal < all.count &&
               cursor_identity(all.items[found.ordinal]) != cursor_identity(declaration))
            found.ordinal++;
    }
    const char *whole = arena_format(memory, "%s %s %d", found.function ? found.function : "",
                                     found.name, found.ordinal);
    found.alias = arena_format(memory, "weft_static_%s_%s", source->tag, text_hash(memory, whole));
    return found;
}

const char *symbol_of_variable(lowering *l, CXCursor declaration)
{
    if (clang_getCursorLinkage(declaration) == CXLinkage_External)
        return linker_name(l->memory, declaration);
    const shared_static found = describe_static(l->source, declaration);
    LIST_PUSH(l->memory, l->source->statics, found);
    return found.alias;
}

shared_statics source_shared_statics(const c_source *source)
{
    return source->statics;
}

/* ---- Functions ---- */

/* libclang counts a function as inline once any of its declarations is. */
static bool is_specified(const c_source *source, CXCursor function, const char *words)
{
    const char *text = source_text(source);
    const char *end = text + spot_of(clang_getCursorLocation(function)).offset;
    for (const char *at = text + cursor_start(function); at < end; at++) {
        const char *word = at;
        while (at < end && (isalnum((unsigned char)*at) || *at == '_')) at++;
        if (at > word &&
            is_one_of(arena_format(source->memory, "%.*s", (int)(at - word), word), words))
            return true;
    }
    return false;
}

typedef struct {
    bool is_ever_plain;  /* a declaration lacks `inline`, or has `extern` */
    bool is_ever_inline; /* one has `inline` without `extern` */
    bool follows_gnu;
} inline_facts;

static void add_facts(const c_source *source, CXCursor declaration, inline_facts *facts)
{
    const bool may_be_inline = clang_Cursor_isFunctionInlined(declaration);
    const bool is_inline =
        may_be_inline && is_specified(source, declaration, "inline __inline __inline__");
    const bool is_extern = clang_Cursor_getStorageClass(declaration) == CX_SC_Extern;
    facts->is_ever_plain |= !is_inline || is_extern;
    facts->is_ever_inline |= is_inline && !is_extern;
    facts->follows_gnu |=
        is_inline &&
        (source->has_gnu_inline || is_specified(source, declaration, "gnu_inline __gnu_inline__"));
}

static bool is_emitted(const c_source *source, CXCursor definition, inline_facts facts)
{
    if (!is_specified(source, definition, "inline __inline __inline__")) return true;
    return facts.follows_gnu ? facts.is_ever_inline : facts.is_ever_plain;
}

cursors exported_functions(const c_source *source)
{
    struct {
        const void *key;
        inline_facts value;
    } *functions = NULL;
    cursors definitions = {0}, exported = {0};
    const cursors all =
        cursor_children(source->memory, clang_getTranslationUnitCursor(source->expanded));
    FOR_EACH(each, all) {
        if (each->kind != CXCursor_FunctionDecl ||
            clang_getCursorLinkage(*each) != CXLinkage_External)
            continue;
        const CXCursor definition = clang_getCursorDefinition(*each);
        if (clang_Cursor_isNull(definition)) continue;
        inline_facts facts = hmget(functions, cursor_identity(definition));
        add_facts(source, *each, &facts);
        hmput(functions, cursor_identity(definition), facts);
        if (clang_isCursorDefinition(*each)) LIST_PUSH(source->memory, definitions, *each);
    }
    FOR_EACH(each, definitions)
        if (is_emitted(source, *each, hmget(functions, cursor_identity(*each))))
            LIST_PUSH(source->memory, exported, *each);
    hmfree(functions);
    return exported;
}

bool is_standard_function(arena *memory, CXCursor function)
{
    static const char headers[] =
        "alloca.h assert.h complex.h ctype.h dirent.h dlfcn.h errno.h fcntl.h fenv.h inttypes.h "
        "locale.h math.h omp.h openacc.h poll.h setjmp.h signal.h stdio.h stdlib.h string.h "
        "strings.h time.h unistd.h wchar.h wctype.h";
    if (starts_with(cursor_name(memory, function), "__builtin_")) return true;
    const CXSourceLocation location = clang_getCursorLocation(function);
    if (!clang_Location_isInSystemHeader(location)) return false;
    CXString file;
    clang_getPresumedLocation(location, &file, NULL, NULL);
    const char *path = take_string(memory, file);
    return is_one_of(path_name(path), headers) ||
           is_one_of(path_name(path_folder(memory, path)), "bits sys");
}
