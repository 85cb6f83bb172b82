/* Four things that libclang's cursors do not show: which parts a `for` has, the types in a
 * _Generic, whether `[a ... b]` or `[a][b]` was written, and the type in sizeof(T[n]). Tokens will
 * not do, since macros hide them. So clang prints the whole definition, and the k-th such construct
 * in that text is matched with the k-th in the tree. If the counts differ, none is matched. */
#include <ctype.h>
#include <string.h>

#include "frontend/c/lower.h"

typedef enum { LOOP, GENERIC, DESIGNATOR, ARRAY_SIZE, CONSTRUCTS } construct;

typedef struct {
    lowering *l;
    LIST(node *) nodes[CONSTRUCTS];
    LIST(const char *) texts[CONSTRUCTS];
} matching;

/* From an opening quote to its closing one. */
static const char *skip_quoted(const char *text)
{
    const char quote = *text++;
    while (*text && *text != quote) text += text[0] == '\\' && text[1] ? 2 : 1;
    return *text ? text : text - 1;
}

const char *printed_scan(const char *text, const char *stops)
{
    for (int depth = 0; *text; text++) {
        if (depth == 0 && strchr(stops, *text)) break;
        if (*text == '"' || *text == '\'')
            text = skip_quoted(text);
        else if (strchr("([{", *text))
            depth++;
        else if (strchr(")]}", *text) && depth-- == 0)
            break;
    }
    return text;
}

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (c & 0x80);
}

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

/* Whether a designator with a subscript starts here. */
static bool starts_designator(const char *text)
{
    while (*text == '.')
        for (text++; is_word_character(*text);) text++;
    return text[0] == '[' && text[1] != '[';
}

/* Whether a type name is that of an array, one of whose lengths is not a number. */
static bool names_variable_array(const char *text)
{
    const char *bracket = printed_scan(text, "[");
    if (*bracket != '[' || bracket[-1] == ')') return false;
    return bracket[strspn(bracket, "[]0123456789")] != ')';
}

static void find_in_text(matching *m, const char *text)
{
    arena *memory = m->l->memory;
    for (const char *at = text; *at; at++) {
        const char *rest;
        if (*at == '"' || *at == '\'')
            at = skip_quoted(at);
        else if ((rest = after(at, "{")) || (rest = after(at, ", "))) {
            if (starts_designator(rest)) LIST_PUSH(memory, m->texts[DESIGNATOR], rest);
        } else if (at > text && is_word_character(at[-1]))
            continue;
        else if ((rest = after(at, "for (")))
            LIST_PUSH(memory, m->texts[LOOP], rest);
        else if ((rest = after(at, "_Generic(")))
            LIST_PUSH(memory, m->texts[GENERIC], rest);
        else if ((rest = after(at, "sizeof(")) && names_variable_array(rest))
            LIST_PUSH(memory, m->texts[ARRAY_SIZE], rest);
    }
}

static bool has_subscript(const node *designator)
{
    for (int k = 0; k + 1 < designator->children.count; k++)
        if (node_child(designator, k)->kind != CXCursor_MemberRef) return true;
    return false;
}

static void find_in_tree(matching *m, node *n)
{
    arena *memory = m->l->memory;
    if (n->kind == CXCursor_ForStmt) LIST_PUSH(memory, m->nodes[LOOP], n);
    if (n->kind == CXCursor_GenericSelectionExpr) LIST_PUSH(memory, m->nodes[GENERIC], n);
    if (n->kind == CXCursor_UnaryExpr && n->children.count > 1 && !cursor_constant(m->l, n->cursor))
        LIST_PUSH(memory, m->nodes[ARRAY_SIZE], n);
    FOR_EACH(child, n->children) {
        if (n->kind == CXCursor_InitListExpr && node_is_designator(*child) && has_subscript(*child))
            LIST_PUSH(memory, m->nodes[DESIGNATOR], *child);
        find_in_tree(m, *child);
    }
}

static void match_with_text(lowering *l, node *root)
{
    CXPrintingPolicy policy = clang_getCursorPrintingPolicy(root->cursor);
    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_AnonymousTagLocations, 0);
    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_Indentation, 0);
    root->printed = take_string(l->memory, clang_getCursorPrettyPrinted(root->cursor, policy));
    clang_PrintingPolicy_dispose(policy);

    matching m = {.l = l};
    find_in_text(&m, root->printed);
    find_in_tree(&m, root);
    for (construct c = 0; c < CONSTRUCTS; c++)
        for (int k = 0; m.nodes[c].count == m.texts[c].count && k < m.nodes[c].count; k++)
            m.nodes[c].items[k]->printed = m.texts[c].items[k];
}

const char *printed_text(lowering *l, const node *n)
{
    node *root = l->frame->source->syntax;
    if (!root->printed) match_with_text(l, root);
    return n->printed;
}
