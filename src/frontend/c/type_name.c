/* Reads the type names in _Generic and sizeof, which reach us only as text that clang printed. It
 * knows the built-in types, tags, typedefs and pointers to them; anything else is refused. */
#include <string.h>

#include "frontend/c/lower.h"

typedef struct {
    const char *name;
    CXType type;
    bool is_ambiguous;
} typedef_search;

static enum CXChildVisitResult find_typedef(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    typedef_search *search = data;
    if (cursor.kind != CXCursor_TypedefDecl) return CXChildVisit_Continue;
    const CXString name = clang_getCursorSpelling(cursor);
    if (!strcmp(clang_getCString(name), search->name)) {
        search->is_ambiguous |= search->type.kind != CXType_Invalid &&
                                !clang_equalTypes(search->type, cursor_type(cursor));
        search->type = cursor_type(cursor);
    }
    clang_disposeString(name);
    return CXChildVisit_Continue;
}

static void find_local_typedef(typedef_search *search, const node *n)
{
    find_typedef(n->cursor, n->cursor, search);
    FOR_EACH(child, n->children) find_local_typedef(search, *child);
}

static const ir_type *builtin_type(const char *name)
{
    static const struct {
        const char *name;
        const ir_type *type;
    } types[] = {{"_Bool", &ir_bool},
                 {"bool", &ir_bool},
                 {"char", &ir_i8},
                 {"signed char", &ir_i8},
                 {"unsigned char", &ir_u8},
                 {"short", &ir_i16},
                 {"unsigned short", &ir_u16},
                 {"int", &ir_i32},
                 {"unsigned int", &ir_u32},
                 {"long", &ir_i64},
                 {"unsigned long", &ir_u64},
                 {"long long", &ir_i64},
                 {"unsigned long long", &ir_u64},
                 {"float", &ir_f32},
                 {"double", &ir_f64},
                 {"void", &ir_void}};
    for (size_t k = 0; k < sizeof types / sizeof *types; k++)
        if (!strcmp(name, types[k].name)) return types[k].type;
    return NULL;
}

/* Of kind CXType_Invalid if there is none. */
static CXType typedef_named(lowering *l, const char *name, CXCursor at)
{
    typedef_search search = {.name = name};
    if (builtin_type(name) || strchr(name, ' ')) return search.type;
    find_local_typedef(&search, l->frame->source->syntax);
    clang_visitChildren(clang_getTranslationUnitCursor(clang_Cursor_getTranslationUnit(at)),
                        find_typedef, &search);
    if (search.is_ambiguous)
        refuse_at(l, at, "'%s' names more than one type here; rename one of them", name);
    return search.type;
}

enum { CONST = 1, VOLATILE = 2, RESTRICT = 4 };

static int qualifiers_of(CXType type)
{
    return (clang_isConstQualifiedType(type) ? CONST : 0) |
           (clang_isVolatileQualifiedType(type) ? VOLATILE : 0) |
           (clang_isRestrictQualifiedType(type) ? RESTRICT : 0);
}

/* Removes the qualifiers from a run of words, and returns them. */
static int take_qualifiers(lowering *l, const char **words)
{
    int qualifiers = 0;
    const char *kept = "";
    char *rest = arena_format(l->memory, "%s", *words);
    for (const char *word; (word = strtok_r(rest, " ", &rest));) {
        if (!strcmp(word, "const"))
            qualifiers |= CONST;
        else if (!strcmp(word, "volatile"))
            qualifiers |= VOLATILE;
        else if (!strcmp(word, "restrict") || !strcmp(word, "__restrict"))
            qualifiers |= RESTRICT;
        else
            kept = arena_format(l->memory, "%s%s%s", kept, *kept ? " " : "", word);
    }
    *words = kept;
    return qualifiers;
}

static const char *canonical_spelling(lowering *l, CXType type)
{
    return take_string(l->memory, clang_getTypeSpelling(clang_getCanonicalType(type)));
}

/* An enum is compatible with its integer type. */
static CXType without_enum(CXType type)
{
    if (type.kind != CXType_Enum) return type;
    return clang_getCanonicalType(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)));
}

static bool names_base_type(lowering *l, const char *name, CXType type, CXCursor at)
{
    int qualifiers = take_qualifiers(l, &name);
    const CXType named = typedef_named(l, name, at);
    if (named.kind != CXType_Invalid) qualifiers |= qualifiers_of(named);
    if (qualifiers != qualifiers_of(type)) return false;
    type = clang_getUnqualifiedType(type);
    if (named.kind == CXType_Invalid)
        return !strcmp(name, canonical_spelling(l, type)) ||
               !strcmp(name, canonical_spelling(l, without_enum(type)));
    const CXType bare = clang_getUnqualifiedType(named);
    return clang_equalTypes(bare, type) || clang_equalTypes(bare, without_enum(type)) ||
           clang_equalTypes(without_enum(bare), type);
}

static bool names_type(lowering *l, char *name, CXType type, CXCursor at)
{
    for (char *star; (star = strrchr(name, '*')); *star = '\0') {
        const char *tail = star + 1;
        if (type.kind != CXType_Pointer || take_qualifiers(l, &tail) != qualifiers_of(type))
            return false;
        type = clang_getPointeeType(type);
    }
    return names_base_type(l, name, type, at);
}

/* The association that the printed types select, or 0 if they do not tell. */
static int choice_by_name(lowering *l, const node *generic)
{
    const char *text = printed_text(l, generic);
    const CXType subject = cursor_type(node_child(generic, 0)->cursor);
    int fallback = 0;
    bool is_sure = true;
    for (int k = 1; text && k < generic->children.count; k++) {
        text = printed_scan(text, ",");
        if (*text != ',') return 0;
        text += strlen(", ");
        char *name = arena_format(l->memory, "%.*s", (int)(printed_scan(text, ":") - text), text);
        if (!strcmp(name, "default")) {
            fallback = k;
        } else if (strpbrk(name, "([")) {
            if (!strcmp(name, canonical_spelling(l, subject))) return k;
            is_sure &= !strstr(name, "typeof") && subject.kind != CXType_Pointer;
        } else if (!type_is_array(subject)) {
            if (names_type(l, name, subject, generic->cursor)) return k;
            is_sure &= strncmp(name, "enum ", 5) != 0 || subject.kind == CXType_Enum ||
                       (subject.kind != CXType_UInt && subject.kind != CXType_Int);
        } else if (strchr(name, '*')) { /* libclang shows an array parameter as it was declared */
            *strrchr(name, '*') = '\0';
            const char *element = canonical_spelling(l, subject);
            element = arena_format(l->memory, "%.*s", (int)strcspn(element, "["), element);
            const int qualifiers = take_qualifiers(l, &element);
            const char *wanted = name;
            if (take_qualifiers(l, &wanted) == qualifiers &&
                names_type(l, (char *)wanted,
                           clang_getUnqualifiedType(clang_getArrayElementType(subject)),
                           generic->cursor))
                return k;
        }
    }
    return is_sure ? fallback : 0;
}

/* The result has the type of the chosen association, which most often settles it. */
const node *generic_choice(lowering *l, const node *generic)
{
    int choice = 0, candidates = 0;
    for (int k = 1; k < generic->children.count; k++)
        if (clang_equalTypes(clang_getCursorType(generic->cursor),
                             clang_getCursorType(node_child(generic, k)->cursor))) {
            choice = k;
            candidates++;
        }
    if (candidates != 1) choice = choice_by_name(l, generic);
    if (!choice)
        refuse_at(l, generic->cursor,
                  "weftcc cannot tell which association this _Generic selects; name its types "
                  "with typedefs");
    assume_choice(l, generic, choice);
    return node_child(generic, choice);
}

static ir_expr *size_of_element(lowering *l, const node *size_of, const char *name)
{
    if (strchr(name, '*')) return number_of(l, &ir_u64, sizeof(void *));
    const node *first = node_child(size_of, 0);
    if (first->kind == CXCursor_TypeRef) {
        const c_type *type = symbol_of(l, clang_getCursorReferenced(first->cursor))->type;
        return c_size(l, type ? type : c_type_of(l, cursor_type(first->cursor), first->cursor),
                      first->cursor);
    }
    take_qualifiers(l, &name);
    return builtin_type(name) ? number_of(l, &ir_u64, builtin_type(name)->bytes) : NULL;
}

/* The children are the element's typedef, if any, and then the lengths, innermost first. */
ir_expr *size_of_written_array(lowering *l, const node *size_of)
{
    const char *text = printed_text(l, size_of);
    const char *bracket = text ? printed_scan(text, "[") : NULL;
    ir_expr *size =
        text ? size_of_element(l, size_of,
                               arena_format(l->memory, "%.*s", (int)(bracket - text), text))
             : NULL;
    if (!size)
        refuse_at(l, size_of->cursor,
                  "weftcc cannot read the type in this sizeof; multiply the size of an element by "
                  "the lengths");
    int rank = 0;
    for (; *bracket == '['; bracket = printed_scan(bracket + 1, "") + 1) rank++;
    const int first = node_child(size_of, 0)->kind == CXCursor_TypeRef;
    const value *lengths = lower_operands(l, size_of->children.items + first, rank);
    for (int k = 0; k < rank; k++) size = usual_binary(l, OP_MULTIPLY, size, lengths[k].expr);
    return size;
}
