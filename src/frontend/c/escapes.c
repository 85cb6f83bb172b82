/* Finds the local variables whose addresses may reach a launch. Addresses flow into local pointers
 * and into the parameters of this file's functions. One escapes when it is stored, returned, used
 * under a directive, or passed to another file that is not the C library.
 *
 * A miss costs only speed, since memory without a mark is copied for each launch. So this follows
 * what programs do, not all that C allows. */
#include <string.h>

#include <stb_ds.h>

#include "frontend/c/amend.h"
#include "frontend/c/linkage.h"
#include "frontend/c/lower.h"

/* If it is reached, so are its sources. */
typedef struct flow {
    bool is_reached;
    LIST(struct flow *) sources;
} flow;

typedef enum { ADDRESS, CONTENTS, LAUNCHES, HAS_LOOPS, ASPECTS } aspect;

struct escapes {
    arena *memory;
    struct {
        uint64_t key;
        flow *value;
    } *flows;
    flow outside;
    const char *text;
    CXCursor function;  /* being read */
    unsigned construct; /* where the statement under a directive starts, if one is; or 0 */
};

static void read_value(escapes *e, CXCursor cursor, flow *into);

static flow *flow_of(escapes *e, CXCursor cursor, aspect which)
{
    const uint64_t key =
        (uint64_t)spot_of(clang_getCursorLocation(cursor)).offset * ASPECTS + which;
    if (!hmget(e->flows, key)) hmput(e->flows, key, ARENA_NEW(e->memory, flow));
    return hmget(e->flows, key);
}

static void connect(escapes *e, flow *from, flow *into)
{
    if (into) LIST_PUSH(e->memory, into->sources, from);
}

static void read_children(escapes *e, CXCursor cursor, flow *into)
{
    const cursors children = cursor_children(e->memory, cursor);
    FOR_EACH(child, children) read_value(e, *child, into);
}

/* libclang shows an array parameter as an array. */
static bool is_local_pointer(CXCursor variable)
{
    const CXType type = cursor_type(variable);
    if (variable.kind == CXCursor_ParmDecl)
        return type.kind == CXType_Pointer || type_is_array(type);
    return variable.kind == CXCursor_VarDecl && type.kind == CXType_Pointer &&
           !clang_Cursor_hasVarDeclGlobalStorage(variable);
}

/* Where a value goes that is stored in a variable, or in something else. */
static flow *store_in(escapes *e, CXCursor variable)
{
    return is_local_pointer(variable) ? flow_of(e, variable, CONTENTS) : &e->outside;
}

static void read_address(escapes *e, CXCursor lvalue, flow *into)
{
    if (lvalue.kind == CXCursor_DeclRefExpr) {
        const CXCursor variable = clang_getCursorReferenced(lvalue);
        if (e->construct && cursor_start(variable) < e->construct) into = &e->outside;
        connect(e, flow_of(e, variable, is_local_pointer(variable) ? CONTENTS : ADDRESS), into);
        return;
    }
    const cursors children = cursor_children(e->memory, lvalue);
    FOR_EACH(child, children) {
        const bool is_whole =
            lvalue.kind == CXCursor_ParenExpr ||
            (lvalue.kind == CXCursor_MemberRefExpr && cursor_type(*child).kind == CXType_Record);
        (is_whole ? read_address : read_value)(e, *child, into);
    }
}

bool is_alloca_call(arena *memory, CXCursor expression)
{
    return expression.kind == CXCursor_CallExpr && clang_Cursor_getNumArguments(expression) == 1 &&
           is_one_of(cursor_name(memory, expression), "alloca __builtin_alloca");
}

static void note_callee(escapes *e, CXCursor callee, CXCursor definition)
{
    flow *launches = flow_of(e, e->function, LAUNCHES);
    const char *name = cursor_name(e->memory, callee);
    if (!clang_Cursor_isNull(definition)) {
        connect(e, launches, flow_of(e, definition, LAUNCHES));
        connect(e, flow_of(e, e->function, HAS_LOOPS), flow_of(e, definition, HAS_LOOPS));
    } else if (ends_with(name, "_launch") || starts_with(name, "weft_")) {
        connect(e, launches, &e->outside);
    }
}

/* The C library keeps no argument, but may return one. */
static void read_call(escapes *e, CXCursor call, flow *into)
{
    const CXCursor callee = clang_getCursorReferenced(call);
    const bool is_named = callee.kind == CXCursor_FunctionDecl;
    const bool is_standard = is_named && is_standard_function(e->memory, callee);
    CXCursor definition = is_named ? clang_getCursorDefinition(callee) : clang_getNullCursor();
    if (clang_Location_isInSystemHeader(clang_getCursorLocation(definition)))
        definition = clang_getNullCursor();
    if (is_named) note_callee(e, callee, definition);
    if (is_alloca_call(e->memory, call)) connect(e, flow_of(e, call, ADDRESS), into);
    for (int k = 0; k < clang_Cursor_getNumArguments(call); k++)
        read_value(e, clang_Cursor_getArgument(call, (unsigned)k),
                   is_standard ? into
                               : store_in(e, clang_Cursor_getArgument(definition, (unsigned)k)));
}

static void read_assignment(escapes *e, CXCursor assignment, flow *into)
{
    const cursors sides = cursor_children(e->memory, assignment);
    if (sides.count != 2) return;
    const bool is_named = sides.items[0].kind == CXCursor_DeclRefExpr;
    read_value(e, sides.items[0], into);
    read_value(e, sides.items[1],
               is_named ? store_in(e, clang_getCursorReferenced(sides.items[0])) : &e->outside);
}

static void read_unary(escapes *e, CXCursor unary, flow *into)
{
    const enum CXUnaryOperatorKind op = clang_getCursorUnaryOperatorKind(unary);
    const cursors operands = cursor_children(e->memory, unary);
    FOR_EACH(operand, operands) {
        if (op == CXUnaryOperator_AddrOf)
            read_address(e, *operand, into);
        else
            read_value(e, *operand, op == CXUnaryOperator_Deref ? NULL : into);
    }
}

/* Blank lines and line markers may come between. */
static bool follows_directive(const escapes *e, CXCursor statement)
{
    for (const char *at = e->text + cursor_start(statement); at > e->text;) {
        const char *newline = memrchr(e->text, '\n', (size_t)(at - e->text));
        const char *line = newline ? newline + 1 : e->text;
        const pragma p = read_pragma(line);
        if (is_one_of(p.words[0], "omp acc")) return true;
        if (!newline || (*line != '#' && line + strspn(line, " \t") < at)) break;
        at = newline;
    }
    return false;
}

static void read_construct(escapes *e, CXCursor statement)
{
    connect(e, flow_of(e, e->function, HAS_LOOPS), &e->outside);
    e->construct = cursor_start(statement);
    read_children(e, statement, NULL);
    e->construct = 0;
}

/* A pointer that is loaded from memory escaped when it was stored there. */
static void read_value(escapes *e, CXCursor cursor, flow *into)
{
    const CXType type = cursor_type(cursor);
    if (type.kind != CXType_Pointer && type.kind != CXType_Record && !type_is_array(type))
        into = NULL;
    if (!e->construct &&
        (cursor.kind == CXCursor_ForStmt || cursor.kind == CXCursor_CompoundStmt) &&
        follows_directive(e, cursor))
        read_construct(e, cursor);
    else if (cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_ParmDecl)
        read_children(e, cursor, store_in(e, cursor));
    else if (cursor.kind == CXCursor_ReturnStmt || cursor.kind == CXCursor_InitListExpr)
        read_children(e, cursor, &e->outside);
    else if (cursor.kind == CXCursor_CallExpr)
        read_call(e, cursor, into);
    else if (clang_getCursorBinaryOperatorKind(cursor) == CXBinaryOperator_Assign)
        read_assignment(e, cursor, into);
    else if (type_is_array(type) ||
             (cursor.kind == CXCursor_DeclRefExpr &&
              (type.kind == CXType_Pointer || (e->construct && type.kind == CXType_Record))))
        read_address(e, cursor, into);
    else if (cursor.kind == CXCursor_UnaryOperator)
        read_unary(e, cursor, into);
    else if (cursor.kind == CXCursor_MemberRefExpr || cursor.kind == CXCursor_ArraySubscriptExpr)
        read_children(e, cursor, NULL);
    else /* a designator has no type */
        read_children(
            e, cursor,
            cursor.kind == CXCursor_UnexposedExpr && type.kind == CXType_Void ? &e->outside : into);
}

static void reach(flow *f)
{
    if (f->is_reached) return;
    f->is_reached = true;
    FOR_EACH(source, f->sources) reach(*source);
}

escapes *escapes_find(arena *memory, const char *text, cursors functions)
{
    escapes *e = ARENA_NEW(memory, escapes);
    e->memory = memory;
    e->text = text;
    FOR_EACH(function, functions) read_children(e, e->function = *function, NULL);
    reach(&e->outside);
    return e;
}

void escapes_release(escapes *e)
{
    hmfree(e->flows);
}

bool address_escapes(escapes *e, CXCursor object)
{
    return flow_of(e, object, ADDRESS)->is_reached;
}

bool function_launches(escapes *e, CXCursor function)
{
    return flow_of(e, function, LAUNCHES)->is_reached;
}

bool function_has_loops(escapes *e, CXCursor function)
{
    return flow_of(e, function, HAS_LOOPS)->is_reached;
}
