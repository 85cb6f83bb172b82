/* Builds a function's graph of control, whose points list the reads of variables and the
 * assignments that replace all of one. A variable is live where a path leads to a read before any
 * such assignment. Each thread of a team follows some path of this graph, so it serves for their
 * own variables too. */
#include "frontend/directives/liveness.h"

#include <string.h>

#include <stb_ds.h>

#include "frontend/c/linkage.h"

typedef struct {
    const instance *object;
    unsigned offset;
    bool kills; /* or else it reads */
} event;

typedef struct point {
    LIST(event) events;
    LIST(struct point *) next;
    int search; /* the last that came here */
} point;

/* Copies are made at the first, and end at the third. */
typedef struct construct_points {
    point *entering, *inside, *leaving, *after;
} construct_points;

static construct_points *points_of(const function_flow *flow, const directive *d)
{
    return &flow->constructs[d->number - flow->first];
}

static void add_event(function_flow *flow, point *at, event happening)
{
    if (at) LIST_PUSH(flow->l->memory, at->events, happening);
}

/* ---- Instances ---- */

static instance *add_instance(function_flow *flow, instance made)
{
    instance *added = arena_copy(flow->l->memory, &made, sizeof made);
    LIST_PUSH(flow->l->memory, flow->instances, added);
    return added;
}

/* libclang has not seen the expressions in clauses, so any word there may be a read. */
static bool is_in_a_clause(const function_flow *flow, const variable *v)
{
    for (int k = flow->first; k < flow->end; k++) {
        const directive *d = flow->l->directives->all.items[k];
        if (d->start < v->declared_at || d->leaves == ANY_DECLARATIVE) continue;
        FOR_EACH(c, d->clauses) {
            if (c->argument && !c->items.count && text_has_word(c->argument, v->name)) return true;
            FOR_EACH(item, c->items)
                if (text_has_word(item->rest, v->name)) return true;
        }
    }
    return false;
}

static instance *original_of(function_flow *flow, CXCursor declaration)
{
    const void *key = cursor_identity(clang_getCanonicalCursor(declaration));
    instance *original = hmget(flow->originals, key);
    if (original) return original;
    const variable v = describe_variable(flow->l->memory, declaration);
    const bool is_pinned =
        clang_isVolatileQualifiedType(cursor_type(declaration)) || is_in_a_clause(flow, &v);
    original = add_instance(flow, (instance){.variable = arena_copy(flow->l->memory, &v, sizeof v),
                                             .is_pinned = is_pinned});
    hmput(flow->originals, key, original);
    return original;
}

static instance *add_copy(function_flow *flow, instance *original, const directive *d,
                          unsigned copy)
{
    instance *made = add_instance(flow, (instance){.variable = original->variable,
                                                   .owner = d,
                                                   .copy = copy,
                                                   .is_pinned = original->is_pinned,
                                                   .next_copy = original->next_copy});
    original->next_copy = made;
    const construct_points *points = points_of(flow, d);
    if (copy & (COPY_LAST | COPY_REDUCED))
        add_event(flow, points->leaving, (event){made, d->start, false});
    add_event(flow, points->leaving, (event){made, d->start, true});
    if (copy == COPY_PRIVATE) return made;
    instance *outer = instance_in(flow, d->outer, original->variable->declaration);
    if (copy & COPY_REDUCED) add_event(flow, points->entering, (event){outer, d->start, false});
    LIST_PUSH(flow->l->memory, outer->uses,
              (use){d->start, d, .changes = copy & (COPY_LAST | COPY_REDUCED)});
    return made;
}

instance *instance_in(function_flow *flow, const directive *d, CXCursor declaration)
{
    instance *original = original_of(flow, declaration);
    for (; d; d = d->outer) {
        for (instance *known = original->next_copy; known; known = known->next_copy)
            if (known->owner == d) return known;
        const unsigned copy = copy_made_by(flow->l->directives, d, original->variable);
        if (copy) return add_copy(flow, original, d, copy);
    }
    return original;
}

/* ---- Expressions ---- */

typedef struct {
    function_flow *flow;
    arena *memory;
    point *at;
    const directive *within;
    point *broken, *continued, *switched;
    struct {
        unsigned key;
        point *value;
    } *labels;
} tracer;

/* What is done with an lvalue. An array that is a value gives its address. */
typedef enum { VALUE, PART_READ, WRITTEN, PART_WRITTEN, UPDATED, ADDRESSED, PASSED } access_kind;

static void trace_statement(tracer *t, const node *n);
static void trace_expression(tracer *t, const node *n, access_kind how);

static void join(tracer *t, point *from, point *to)
{
    if (from && to) LIST_PUSH(t->memory, from->next, to);
}

static point *go_to(tracer *t, point *next)
{
    join(t, t->at, next);
    return t->at = next;
}

static point *advance(tracer *t)
{
    return go_to(t, ARENA_NEW(t->memory, point));
}

static void trace_children(tracer *t, const node *n, int first, access_kind how)
{
    for (int k = first; k < n->children.count; k++) trace_expression(t, node_child(n, k), how);
}

static void trace_optional(tracer *t, const node *n, access_kind how)
{
    point *before = t->at;
    advance(t);
    trace_expression(t, n, how);
    join(t, before, advance(t));
}

/* A thread may run one section and not another, and a task at any time. */
static void trace_name(tracer *t, const node *n, access_kind how)
{
    const CXCursor declaration = clang_getCursorReferenced(n->cursor);
    if (declaration.kind != CXCursor_VarDecl && declaration.kind != CXCursor_ParmDecl) return;
    instance *object = instance_in(t->flow, t->within, declaration);
    const unsigned offset = cursor_start(n->cursor);
    LIST_PUSH(t->memory, object->uses,
              (use){offset, t->within, how >= WRITTEN, how >= ADDRESSED, how == PASSED});
    if (directive_around(t->within, OMP_TASK))
        for (instance *each = original_of(t->flow, declaration); each; each = each->next_copy)
            each->is_pinned = true;
    if (how == PART_WRITTEN || (how == WRITTEN && directive_around(t->within, OMP_SECTIONS)))
        return;
    add_event(t->flow, t->at, (event){object, offset, how == WRITTEN});
}

static const node *without_conversions(const node *n)
{
    while ((n->kind == CXCursor_ParenExpr || n->kind == CXCursor_UnexposedExpr) &&
           n->children.count == 1)
        n = node_child(n, 0);
    return n;
}

/* libclang shows an array parameter as an array, also in what is computed from it. */
static bool is_array_object(const node *n)
{
    if (!type_is_array(cursor_type(n->cursor))) return false;
    if (n->kind == CXCursor_DeclRefExpr)
        return clang_getCursorReferenced(n->cursor).kind != CXCursor_ParmDecl;
    return n->kind == CXCursor_MemberRefExpr || n->kind == CXCursor_ArraySubscriptExpr;
}

static access_kind to_a_part(access_kind how)
{
    return how == VALUE ? PART_READ : how == WRITTEN ? PART_WRITTEN : how;
}

static bool is_operator(const node *n, enum CXUnaryOperatorKind op)
{
    return n->kind == CXCursor_UnaryOperator && clang_getCursorUnaryOperatorKind(n->cursor) == op;
}

static void trace_unary(tracer *t, const node *n, access_kind how)
{
    const enum CXUnaryOperatorKind op = clang_getCursorUnaryOperatorKind(n->cursor);
    const bool is_part = op >= CXUnaryOperator_Real && op <= CXUnaryOperator_Extension;
    trace_children(t, n, 0,
                   op == CXUnaryOperator_AddrOf  ? ADDRESSED
                   : op < CXUnaryOperator_AddrOf ? UPDATED
                   : is_part && how != VALUE     ? to_a_part(how)
                                                 : VALUE);
}

static void trace_binary(tracer *t, const node *n)
{
    const enum CXBinaryOperatorKind op = clang_getCursorBinaryOperatorKind(n->cursor);
    if (op == CXBinaryOperator_Assign || n->kind == CXCursor_CompoundAssignOperator) {
        trace_expression(t, node_child(n, 1), VALUE);
        trace_expression(t, node_child(n, 0), op == CXBinaryOperator_Assign ? WRITTEN : UPDATED);
    } else if (op == CXBinaryOperator_LAnd || op == CXBinaryOperator_LOr) {
        trace_expression(t, node_child(n, 0), VALUE);
        trace_optional(t, node_child(n, 1), VALUE);
    } else {
        trace_children(t, n, 0, VALUE);
    }
}

/* sscanf(text, "%d", &n) changes n, but leaves nothing that points to it. */
static void trace_call(tracer *t, const node *n)
{
    const char *name = cursor_name(t->memory, n->cursor);
    const CXCursor callee = clang_getCursorReferenced(n->cursor);
    const bool keeps_nothing = callee.kind == CXCursor_FunctionDecl &&
                               (strstr(name, "scanf") || is_one_of(name, "fread posix_memalign")) &&
                               is_standard_function(t->memory, callee);
    t->flow->is_opaque |= strstr(name, "setjmp") || is_one_of(name, "getcontext swapcontext vfork");
    FOR_EACH(child, n->children) {
        const node *argument = without_conversions(*child);
        if (argument->kind == CXCursor_CStyleCastExpr && argument->children.count == 1 &&
            cursor_type(argument->cursor).kind == CXType_Pointer)
            argument = without_conversions(node_child(argument, 0));
        if (is_operator(argument, CXUnaryOperator_AddrOf))
            trace_children(t, argument, 0, keeps_nothing ? UPDATED : PASSED);
        else
            trace_expression(t, argument, is_array_object(argument) ? PASSED : VALUE);
    }
}

static void trace_branches(tracer *t, const node *n)
{
    trace_expression(t, node_child(n, 0), VALUE);
    point *decided = t->at, *joined = ARENA_NEW(t->memory, point);
    for (int k = 1; k < 3; k++) {
        t->at = decided;
        advance(t);
        if (k < n->children.count) trace_statement(t, node_child(n, k));
        go_to(t, joined);
    }
}

/* What is not known may evaluate any of its operands, and stand for any. */
static void trace_expression(tracer *t, const node *n, access_kind how)
{
    if (how == VALUE && is_array_object(n)) how = ADDRESSED;
    switch (n->kind) {
    case CXCursor_DeclRefExpr: trace_name(t, n, how); break;
    case CXCursor_ParenExpr: trace_children(t, n, 0, how); break;
    case CXCursor_UnaryOperator: trace_unary(t, n, how); break;
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator: trace_binary(t, n); break;
    case CXCursor_ConditionalOperator: trace_branches(t, n); break;
    case CXCursor_CallExpr: trace_call(t, n); break;
    case CXCursor_StmtExpr: trace_statement(t, node_child(n, 0)); break;
    case CXCursor_ArraySubscriptExpr:
    case CXCursor_MemberRefExpr:
        FOR_EACH(child, n->children) {
            const node *operand = without_conversions(*child);
            const bool is_whole =
                is_array_object(operand) || cursor_type(operand->cursor).kind == CXType_Record;
            trace_expression(t, operand, is_whole ? to_a_part(how) : VALUE);
        }
        break;
    case CXCursor_UnaryExpr: /* sizeof */
        if (cursor_constant(t->flow->l, n->cursor)) break;
        FOR_EACH(child, n->children) trace_optional(t, *child, PART_READ);
        break;
    case CXCursor_AddrLabelExpr: t->flow->is_opaque = true; break;
    default:
        if (n->children.count == 1)
            trace_children(t, n, 0, n->kind == CXCursor_UnexposedExpr ? how : VALUE);
        else
            FOR_EACH(child, n->children)
                trace_optional(t, *child, how >= WRITTEN ? ADDRESSED : VALUE);
    }
}

/* ---- Statements ---- */

static void trace_declaration(tracer *t, const node *n)
{
    trace_children(t, n, 0, VALUE);
    if (n->kind != CXCursor_VarDecl && n->kind != CXCursor_ParmDecl) return;
    instance *object = original_of(t->flow, n->cursor);
    if (object->variable->is_static) return;
    object->syntax = n;
    object->is_pinned |= has_cleanup(t->flow->l, n->cursor);
    add_event(t->flow, t->at, (event){object, object->variable->declared_at, true});
}

static void trace_loop(tracer *t, const node *condition, const node *step, const node *body,
                       bool tests_first)
{
    point *const outer[] = {t->broken, t->continued};
    point *test = ARENA_NEW(t->memory, point), *top = ARENA_NEW(t->memory, point);
    point *end = ARENA_NEW(t->memory, point);
    join(t, t->at, tests_first ? test : top);
    t->at = test;
    if (condition) trace_expression(t, condition, VALUE);
    join(t, t->at, t->broken = end);
    go_to(t, top);
    t->continued = ARENA_NEW(t->memory, point);
    trace_statement(t, body);
    go_to(t, t->continued);
    if (step) trace_expression(t, step, VALUE);
    go_to(t, test);
    t->at = end;
    t->broken = outer[0];
    t->continued = outer[1];
}

static void trace_for(tracer *t, const node *n)
{
    const node *parts[3] = {0};
    find_for_parts(t->flow->l, n, parts);
    if (parts[0]) trace_statement(t, parts[0]);
    trace_loop(t, parts[1], parts[2], node_child(n, -1), true);
}

static void trace_switch(tracer *t, const node *n)
{
    point *const outer[] = {t->broken, t->switched};
    trace_expression(t, node_child(n, 0), VALUE);
    t->switched = t->at;
    join(t, t->at, t->broken = ARENA_NEW(t->memory, point));
    t->at = ARENA_NEW(t->memory, point);
    trace_statement(t, node_child(n, 1));
    go_to(t, t->broken);
    t->broken = outer[0];
    t->switched = outer[1];
}

static point *label_point(tracer *t, CXCursor label)
{
    const unsigned key = cursor_start(label);
    if (!hmget(t->labels, key)) hmput(t->labels, key, ARENA_NEW(t->memory, point));
    return hmget(t->labels, key);
}

static void jump_to(tracer *t, point *target)
{
    join(t, t->at, target);
    t->at = ARENA_NEW(t->memory, point);
}

static void trace_construct(tracer *t, const node *n, const directive *d)
{
    construct_points *points = points_of(t->flow, d);
    const directive *outer = t->within;
    t->within = d;
    points->entering = advance(t);
    points->inside = advance(t);
    points->leaving = ARENA_NEW(t->memory, point);
    trace_statement(t, n);
    go_to(t, points->leaving);
    points->after = advance(t);
    if (d->leaves & (OMP_ONCE | OMP_TASK)) join(t, points->entering, points->after);
    t->within = outer;
}

static void trace_statement(tracer *t, const node *n)
{
    const directive *d = directive_on(t->flow->l->directives, cursor_start(n->cursor), t->within);
    if (d) {
        trace_construct(t, n, d);
        return;
    }
    switch (n->kind) {
    case CXCursor_DeclStmt:
        FOR_EACH(child, n->children) trace_declaration(t, *child);
        break;
    case CXCursor_IfStmt: trace_branches(t, n); break;
    case CXCursor_ForStmt: trace_for(t, n); break;
    case CXCursor_WhileStmt: trace_loop(t, node_child(n, 0), NULL, node_child(n, 1), true); break;
    case CXCursor_DoStmt: trace_loop(t, node_child(n, 1), NULL, node_child(n, 0), false); break;
    case CXCursor_SwitchStmt: trace_switch(t, n); break;
    case CXCursor_BreakStmt: jump_to(t, t->broken); break;
    case CXCursor_ContinueStmt: jump_to(t, t->continued); break;
    case CXCursor_GotoStmt: jump_to(t, label_point(t, clang_getCursorReferenced(n->cursor))); break;
    case CXCursor_ReturnStmt:
        trace_children(t, n, 0, VALUE);
        jump_to(t, NULL);
        break;
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
        join(t, t->switched, advance(t));
        trace_statement(t, node_child(n, -1));
        break;
    case CXCursor_LabelStmt:
        go_to(t, label_point(t, n->cursor));
        trace_statement(t, node_child(n, -1));
        break;
    case CXCursor_GCCAsmStmt:
        t->flow->is_opaque |=
            n->children.count && node_child(n, -1)->kind == CXCursor_AddrLabelExpr;
        trace_children(t, n, 0, ADDRESSED);
        break;
    default:
        if (clang_isExpression(n->kind))
            trace_expression(t, n, VALUE);
        else
            FOR_EACH(child, n->children) trace_statement(t, *child);
    }
}

/* ---- Searches ---- */

/* Events inside `passed` do not count. */
static bool reaches_a_read(function_flow *flow, point *start, const instance *object,
                           const directive *passed)
{
    if (!start) return true;
    LIST(point *) open = {0};
    LIST_PUSH(flow->l->memory, open, start);
    start->search = ++flow->searches;
    while (open.count) {
        const point *at = open.items[--open.count];
        const event *first = NULL;
        FOR_EACH(each, at->events)
            if (!first && each->object == object &&
                !(passed && directive_holds(passed, each->offset)))
                first = each;
        if (first && !first->kills) return true;
        if (first) continue;
        FOR_EACH(next, at->next) {
            if ((*next)->search != flow->searches) LIST_PUSH(flow->l->memory, open, *next);
            (*next)->search = flow->searches;
        }
    }
    return false;
}

/* A `firstprivate` copy reads its original only if its own first value is needed. */
static void add_first_reads(function_flow *flow)
{
    for (int number = flow->end - 1; number >= flow->first; number--) {
        for (int k = 0; k < flow->instances.count; k++) {
            const instance *copy = flow->instances.items[k];
            const directive *d = copy->owner;
            if (!(copy->copy & COPY_FIRST) || d->number != number) continue;
            if (!reaches_a_read(flow, points_of(flow, d)->inside, copy, NULL)) continue;
            const instance *outer = instance_in(flow, d->outer, copy->variable->declaration);
            add_event(flow, points_of(flow, d)->entering, (event){outer, d->start, false});
        }
    }
}

void trace_function(lowering *l, function_flow *flow, const node *function)
{
    *flow = (function_flow){.l = l,
                            .first = directive_from(l->directives, cursor_start(function->cursor)),
                            .end = directive_from(l->directives, cursor_end(function->cursor))};
    flow->constructs = ARENA_ARRAY(l->memory, construct_points, flow->end - flow->first);
    tracer t = {.flow = flow, .memory = l->memory, .at = ARENA_NEW(l->memory, point)};
    FOR_EACH(child, function->children)
        if ((*child)->kind == CXCursor_ParmDecl) trace_declaration(&t, *child);
    trace_statement(&t, node_child(function, -1));
    hmfree(t.labels);
    add_first_reads(flow);
}

void release_flow(function_flow *flow)
{
    hmfree(flow->originals);
}

/* ---- Answers ---- */

bool changes_within(const instance *object, const directive *d)
{
    FOR_EACH(each, object->uses)
        if (each->changes && (!d || directive_holds(d, each->offset))) return true;
    return false;
}

bool is_addressed(const instance *object)
{
    FOR_EACH(each, object->uses)
        if (each->escapes) return true;
    return false;
}

bool is_shared_around(const instance *object, const directive *d)
{
    if (!object->owner && object->variable->is_static) return true;
    const directive *team = directive_around(d->outer, OMP_PARALLEL | OMP_TASK);
    return team && !directive_holds(team, object->owner ? object->owner->start
                                                        : object->variable->declared_at);
}

/* A helper that is given its address cannot keep that and still run on a device. */
static bool is_traced(const function_flow *flow, const instance *object, const directive *d)
{
    FOR_EACH(each, object->uses)
        if (each->escapes && !(each->is_argument && directive_holds(d, each->offset))) return false;
    return !flow->is_opaque && !object->is_pinned && !is_shared_around(object, d);
}

bool is_live_on_entry(function_flow *flow, const instance *object, const directive *d)
{
    return !is_traced(flow, object, d) ||
           reaches_a_read(flow, points_of(flow, d)->inside, object, NULL);
}

bool is_live_on_exit(function_flow *flow, const instance *object, const directive *d,
                     bool counts_itself)
{
    return !is_traced(flow, object, d) ||
           reaches_a_read(flow, points_of(flow, d)->after, object, counts_itself ? NULL : d);
}
