/* Writes NAME.weft.h and the launchers. A launcher's symbol ends in a hash of its kernel's
 * signature, so code that was compiled against an older header does not link. The plain symbol
 * exists too, for dlsym. A static kernel's symbols are hidden instead, and its file's name is in
 * their hash. Nothing in the header depends on a kernel's body. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include <stb_ds.h>

#include "frontend/c/header/derived.h"
#include "frontend/c/header/preamble.h"
#include "ir/build.h"
#include "support/files.h"

enum { COLUMNS = 100 };

typedef struct {
    const ir_kernel *kernel;
    CXCursor cursor;
    const char *prototype;
    const char *symbol, *handle_symbol; /* of NAME_launch, and of weft_kernel_of_NAME */
    bool is_static;
    fortran_kernel in_fortran;
} launcher;

const char *own_source_macro(arena *memory, const char *path)
{
    const char *name = "WEFT_SOURCE_";
    for (const char *c = path_stem(memory, path); *c; c++)
        name = arena_format(memory, isalnum((unsigned char)*c) || *c == '_' ? "%s%c" : "%s_%02x",
                            name, (unsigned char)*c);
    return arena_format(memory, "%s_", name);
}

static cursors find_kernels(const ir_unit *unit, cursors top_level)
{
    struct {
        const char *key;
        CXCursor value;
    } *definitions = NULL;
    FOR_EACH(cursor, top_level) {
        if (cursor->kind == CXCursor_FunctionDecl && clang_isCursorDefinition(*cursor))
            shput(definitions, cursor_name(unit->memory, *cursor), *cursor);
    }
    cursors found = {0};
    FOR_EACH(kernel, unit->kernels) {
        const ptrdiff_t at = shgeti(definitions, (*kernel)->function->name);
        LIST_PUSH(unit->memory, found, at < 0 ? clang_getNullCursor() : definitions[at].value);
    }
    shfree(definitions);
    return found;
}

static const char *layout_of_parameters(arena *memory, CXCursor kernel)
{
    arena_text text;
    FILE *out = arena_open_text(&text);
    for (int k = 0; k < clang_Cursor_getNumArguments(kernel); k++)
        describe_layout(memory, clang_getCursorType(clang_Cursor_getArgument(kernel, (unsigned)k)),
                        out);
    return arena_close_text(memory, &text);
}

/* The header comes from the file as written, and the code from the preprocessed text. */
static void compare_readings(ir_unit *unit, cursors written, CXTranslationUnit expanded)
{
    arena *memory = unit->memory;
    const cursors lowered =
        find_kernels(unit, cursor_children(memory, clang_getTranslationUnitCursor(expanded)));
    for (int k = 0; k < lowered.count; k++) {
        const ir_function *function = unit->kernels.items[k]->function;
        if (strcmp(layout_of_parameters(memory, written.items[k]),
                   layout_of_parameters(memory, lowered.items[k])) != 0)
            ir_error(unit, function->place,
                     "your compiler and libclang disagree on the parameters of '%s', or on whether "
                     "it exists; keep it and their types apart from __has_builtin and its kin, and "
                     "from macros in #pragma pack",
                     function->name);
    }
}

/* In Weft's name space, clear of C++'s keywords and of the user's macros and types. */
static const char *parameter_name(arena *memory, const launcher *l, int k)
{
    const char *name = cursor_name(memory, clang_Cursor_getArgument(l->cursor, (unsigned)k));
    return *name ? arena_format(memory, "weft_%s_", name) : arena_format(memory, "weft_%d", k);
}

static void describe_launcher(const ir_unit *unit, launcher *l, layout_writer *layouts)
{
    arena *memory = layouts->types->memory;
    const ir_function *function = l->kernel->function;
    arena_text prototype, signature;
    arena_open_text(&prototype);
    fprintf(arena_open_text(&signature), "%d", l->kernel->dimensions);
    l->is_static = clang_getCursorLinkage(l->cursor) == CXLinkage_Internal;
    if (l->is_static) fputs(path_stem(memory, unit->file), signature.stream);
    /* As `queue` and `range`, these two would hide a user's type of that name. */
    int column =
        fprintf(prototype.stream, "weft_status %s_launch(weft_queue *weft_q, weft_range weft_items",
                function->name);
    for (int k = l->kernel->dimensions; k < function->parameters.count; k++) {
        const CXType type = clang_getCursorType(clang_Cursor_getArgument(l->cursor, (unsigned)k));
        const char *name = parameter_name(memory, l, k);
        const char *text = declare_parameter(layouts->types, type, name);
        const bool wraps = column + (int)strlen(text) + 3 > COLUMNS;
        column =
            (wraps ? -2 : column) + fprintf(prototype.stream, wraps ? ",\n    %s" : ", %s", text);
        assert_layout(layouts, type);
        const ir_var *parameter = function->parameters.items[k];
        fprintf(signature.stream, " %s %d %d", name, parameter->reduction,
                parameter->extents.count);
        describe_layout(memory, type, signature.stream);
    }
    fputc(')', prototype.stream);
    l->prototype = arena_close_text(memory, &prototype);
    const char *hash = text_hash(memory, arena_close_text(memory, &signature));
    l->symbol = arena_format(memory, "%s_launch_%s", function->name, hash);
    l->handle_symbol = arena_format(memory, "weft_kernel_of_%s%s%s", function->name,
                                    l->is_static ? "_" : "", l->is_static ? hash : "");
    l->in_fortran.symbol = fortran_symbol(memory, function->name, hash);
}

static bool is_exported_by_attribute(arena *memory, CXCursor kernel)
{
    const cursors children = cursor_children(memory, kernel);
    FOR_EACH(child, children) {
        if (child->kind == CXCursor_VisibilityAttr)
            return clang_getCursorVisibility(kernel) == CXVisibility_Default;
    }
    return false;
}

/* The block is filled byte by byte, so no flag of the user's can move its members. */
static void define_launcher(const ir_unit *unit, const launcher *l, FILE *out)
{
    const ir_function *function = l->kernel->function;
    const char *name = function->name;
    const char *visibility = l->is_static ? "WEFT_HIDDEN_ "
                             : is_exported_by_attribute(unit->memory, l->cursor)
                                 ? "__attribute__((visibility(\"default\"))) "
                                 : "";
    const char *attributes = arena_format(unit->memory, "%sWEFT_ANY_PROCESSOR_ ", visibility);
    fprintf(out, "\nextern const weft_abi_kernel weft_%s_%s_kernel WEFT_HIDDEN_;\n", unit->tag,
            name);
    fprintf(out, "%sconst weft_kernel *weft_kernel_of_%s(void) { return &weft_%s_%s_kernel; }\n",
            attributes, name, unit->tag, name);
    fprintf(out, "%s%s\n{\n    WEFT_BLOCK_(%ld);\n", attributes, l->prototype,
            (long)l->kernel->argument_bytes);
    for (int k = l->kernel->dimensions; k < function->parameters.count; k++)
        fprintf(out, "    WEFT_PACK_(%ld, %s);\n", (long)function->parameters.items[k]->offset,
                parameter_name(unit->memory, l, k));
    pack_derived_parameters(l->in_fortran.compiled, "weft_items", out);
    fprintf(out,
            "    return weft_abi_launch(weft_q, &weft_%s_%s_kernel, &weft_items, weft_block);\n}\n",
            unit->tag, name);
    if (!l->is_static)
        fprintf(out, "%sWEFT_PLAIN_SYMBOL_(%s_launch, \"%s\");\n", visibility, name, l->symbol);
    define_fortran_entry(unit, &l->in_fortran, attributes, out);
}

/* Of two kernels with one name, a caller would silently get the first. */
static void declare_launcher(const launcher *l, FILE *out)
{
    const char *name = l->kernel->function->name, *hidden = l->is_static ? "WEFT_HIDDEN_ " : "";
    fprintf(out, "enum { weft_only_one_kernel_may_be_called_%s };\n", name);
    fprintf(out, "%sconst weft_kernel *weft_kernel_of_%s(void) __asm__(\"%s\");\n", hidden, name,
            l->handle_symbol);
    fprintf(out, "%s%s\n    __asm__(\"%s\");\n\n", hidden, l->prototype, l->symbol);
}

static const char *with_way(arena *memory, const char *text, const char *way)
{
    arena_text result;
    FILE *out = arena_open_text(&result);
    for (; *text; text++) *text == WAY_TO_HEADER[0] ? fputs(way, out) : fputc(*text, out);
    return arena_close_text(memory, &result);
}

/* weftcc sees only the types in another file's header, and nothing in a file's own, so a stale
 * header can never stand in the way of the next. The types stand outside the guard, so that a
 * header of the user's may both define them and include this one. */
static const char *assemble_header(arena *memory, const char *own_macro, const char *types,
                                   const char *asserts, const char *prototypes)
{
    if (*types)
        types = arena_format(memory, "#if !defined WEFT_FRONT_END_ || !defined %s\n%s#endif\n\n",
                             own_macro, types);
    const char *body = arena_format(memory,
                                    "%s\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n%s"
                                    "#ifdef __cplusplus\n}\n#endif\n",
                                    asserts, prototypes);
    const char *guard = text_hash(memory, body);
    return arena_format(memory,
                        "/* Launchers, written by weftcc from a kernel file. Do not edit. */\n"
                        "#include <weft/detail/launcher.h>\n\n%s"
                        "#if !defined WEFT_FRONT_END_ && !defined WEFT_HEADER_%s_\n"
                        "#define WEFT_HEADER_%s_\n\n%s#endif\n",
                        types, guard, guard, body);
}

host_interface describe_interface(ir_unit *unit, const c_source *source, const char *folder)
{
    arena *memory = unit->memory;
    const cursors top_level =
        cursor_children(memory, clang_getTranslationUnitCursor(source->written));
    const cursors kernels = find_kernels(unit, top_level);
    compare_readings(unit, kernels, source->expanded);
    if (unit->error_count) return (host_interface){0};
    arena_text types, asserts, prototypes, definitions;
    preamble p = {.memory = memory, .source = source->written, .out = arena_open_text(&types)};
    char *whole = realpath(folder, NULL); /* if it is missing, writing the header says so */
    p.folder = arena_format(memory, "%s", whole ? whole : "/");
    free(whole);
    WORDS_ADD(memory, &p.own_macros, own_source_macro(memory, unit->file));
    preamble_open(&p, top_level, kernels);
    layout_writer layouts = {.types = &p, .out = arena_open_text(&asserts)};
    arena_open_text(&prototypes);
    arena_open_text(&definitions);
    struct fortran_kernels *for_fortran = ARENA_NEW(memory, struct fortran_kernels);
    for (int k = 0; k < kernels.count; k++) {
        launcher l = {.kernel = kernel_as_declared(memory, unit->kernels.items[k]),
                      .cursor = kernels.items[k]};
        l.in_fortran = (fortran_kernel){l.kernel, l.cursor, .compiled = unit->kernels.items[k]};
        describe_launcher(unit, &l, &layouts);
        declare_launcher(&l, prototypes.stream);
        define_launcher(unit, &l, definitions.stream);
        LIST_PUSH(memory, for_fortran->list, l.in_fortran);
    }
    define_pending(&p);
    shfree(layouts.asserted);
    preamble_close(&p);
    if (source->uses_complex_helpers) WORDS_ADD(memory, &p.own_macros, "WEFT_COMPLEX_");

    host_interface result = {.own_macros = p.own_macros, .for_fortran = for_fortran};
    const char *header =
        assemble_header(memory, p.own_macros.items[0], arena_close_text(memory, &types),
                        arena_close_text(memory, &asserts), arena_close_text(memory, &prototypes));
    result.header = with_way(memory, header, "");
    result.launchers =
        arena_format(memory, "#include <weft/detail/fortran.h>\n%s%s",
                     with_way(memory, header, "../"), arena_close_text(memory, &definitions));
    return result;
}
