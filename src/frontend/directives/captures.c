/* Decides what each variable from outside a loop is inside it, as lowering first meets it: a
 * private local, a value, or an address.
 *
 * Taking a scalar's address would keep the compiler from holding it in a register, also in the loop
 * that the host runs when there is no launch. So the host passes a copy, where no one else can
 * tell. */
#include <string.h>

#include <weft/abi.h>

#include "frontend/directives/host.h"

ir_var *add_capture(lowering *l, const char *name, const ir_type *type, const char *text)
{
    ir_var *var = new_local(l, name, type, l->frame->function->place);
    var->storage = VAR_PARAMETER;
    LIST_PUSH(l->memory, l->frame->loop->captures, (capture){var, text, "", ""});
    return var;
}

/* The largest come first, so no flag or pragma that packs structs can move them. */
void lay_out_captures(lowering *l, host_loop *loop)
{
    ir_kernel *kernel = loop->kernel;
    for (int64_t bytes = 8; bytes; bytes /= 2) {
        FOR_EACH(each, loop->captures) {
            if (each->var->type->bytes != bytes) continue;
            each->var->offset = kernel->argument_bytes;
            kernel->argument_bytes += bytes;
            LIST_PUSH(l->memory, kernel->function->parameters, each->var);
        }
    }
    if (loop->captures.count)
        kernel->argument_bytes =
            ir_round_up(kernel->argument_bytes, kernel->function->parameters.items[0]->type->bytes);
}

/* ---- Whose it is ---- */

static bool is_only_a_value(const instance *object)
{
    return object->copy & COPY_FIRST && !(object->copy & COPY_LAST) &&
           object->variable->is_scalar && !changes_within(object, NULL);
}

/* Whether each of those who share the loop's iterations has its own. */
static bool is_own(const host_loop *loop, const instance *object)
{
    const unsigned makers = loop->shares                 ? OMP_PARALLEL
                            : loop->leaves & ANY_OFFLOAD ? 0
                            : loop->leaves & ACC_LOOP    ? ACC_PARALLEL
                            : loop->leaves & OMP_DISTRIBUTE || loop->leaves == OMP_LOOP ? OMP_TEAMS
                                                                                        : 0;
    const directive *team = directive_around(loop->outermost->outer, makers);
    if (!object->owner && object->variable->is_static) return false;
    if (!team) return loop->shares || (makers && !directive_around(loop->innermost, ANY_OFFLOAD));
    if (!object->owner) return directive_holds(team, object->variable->declared_at);
    return directive_holds(team, object->owner->start) && !is_only_a_value(object);
}

/* OpenACC leaves it to the compiler what becomes of a scalar that a loop assigns. Nor does a
 * directive vouch for one that only a team of some number assigns. */
static bool is_left_to_compiler(const host_loop *loop, const instance *object)
{
    if (!(loop->leaves & ACC_LOOP || loop->depends_on_order) || !object->variable->is_scalar)
        return false;
    const directive *d = loop->innermost;
    FOR_EACH(each, object->uses)
        if (each->changes && each->offset >= d->statement && each->offset < d->end &&
            !directive_around(each->within, ANY_ATOMIC))
            return true;
    return false;
}

void mark_if_own(lowering *l, ir_var *parameter, const instance *outside)
{
    const host_loop *loop = l->frame->loop;
    if (is_own(loop, outside) || is_left_to_compiler(loop, outside))
        ir_set_integer(l->unit, &parameter->attributes, "own", 1);
}

static instance *instance_outside(const host_loop *loop, CXCursor declaration)
{
    return instance_in(loop->flow, loop->outermost->outer, declaration);
}

/* ---- Types. A length that is known only at run time was fixed at its declaration. ---- */

/* The local that a name means outside the loop, if that holds its first value for good. */
static const instance *steady_local(const host_loop *loop, CXCursor declaration)
{
    const instance *original = instance_in(loop->flow, NULL, declaration);
    if (!original->syntax || changes_within(original, NULL) ||
        clang_isVolatileQualifiedType(cursor_type(declaration)))
        return NULL;
    for (const directive *d = loop->innermost; d; d = d->outer) {
        const instance *copy = instance_in(loop->flow, d, declaration);
        if (copy != original && !is_only_a_value(copy)) return NULL;
    }
    return original;
}

static bool has_a_namesake(const function_flow *flow, const variable *v)
{
    FOR_EACH(each, flow->instances)
        if ((*each)->variable != v && !strcmp((*each)->variable->name, v->name)) return true;
    return false;
}

/* Whether a part of a declarator would give the same at the loop. */
static bool can_repeat(const host_loop *loop, const node *n)
{
    if (n->kind == CXCursor_TypeRef) return !type_is_variably_modified(cursor_type(n->cursor));
    if (n->kind == CXCursor_DeclRefExpr) {
        const CXCursor named = clang_getCursorReferenced(n->cursor);
        if (named.kind == CXCursor_EnumConstantDecl) return true;
        const instance *length =
            type_is_arithmetic(cursor_type(named)) ? steady_local(loop, named) : NULL;
        return length && !has_a_namesake(loop->flow, length->variable);
    }
    bool can = n->kind == CXCursor_IntegerLiteral || n->kind == CXCursor_ParenExpr ||
               n->kind == CXCursor_BinaryOperator || n->kind == CXCursor_UnexposedExpr;
    FOR_EACH(child, n->children) can = can && can_repeat(loop, *child);
    return can;
}

/* The type as it was written, which tells analyses that `a[n][n]` has rows of n; or NULL. */
static const c_type *written_type(lowering *l, CXCursor declaration)
{
    const host_loop *loop = l->frame->loop;
    const node *n = instance_in(loop->flow, NULL, declaration)->syntax;
    if (!n) return NULL;
    const int parts = n->children.count - (n->kind == CXCursor_VarDecl && node_initialiser(n));
    for (int k = 0; k < parts; k++)
        if (!can_repeat(loop, node_child(n, k))) return NULL;
    const binding *inner = l->frame->bindings;
    l->frame->bindings = NULL;
    const c_type *type = c_written_type(l, n, parts);
    l->frame->bindings = inner;
    return c_shape_is_known(n->kind == CXCursor_ParmDecl ? c_decayed(l, type) : type) ? type : NULL;
}

/* The host measures `object`, which is C for something of that type. */
static const c_type *measured_type(lowering *l, CXType type, const char *object, const char *name,
                                   CXCursor at)
{
    if (!type_is_variably_modified(type)) return c_type_of(l, type, at);
    const char *element = arena_format(l->memory, "%s[0]", object);
    if (type.kind == CXType_Pointer)
        return c_pointer(l, measured_type(l, clang_getPointeeType(type), element, name, at));
    ir_expr *length = NULL;
    if (type.kind == CXType_ConstantArray) length = number_of(l, &ir_i64, clang_getArraySize(type));
    if (type.kind == CXType_VariableArray) {
        ir_var *measure =
            add_capture(l, arena_format(l->memory, "%s_length", name), &ir_i64,
                        arena_format(l->memory, "sizeof %1$s ? sizeof %2$s / sizeof %1$s : 0",
                                     element, object));
        if (l->frame->loop->shares) ir_set_integer(l->unit, &measure->attributes, "own", 1);
        length = ir_use(l->unit, measure);
    }
    return c_array(l, measured_type(l, clang_getArrayElementType(type), element, name, at), length,
                   at);
}

const c_type *captured_type(lowering *l, CXCursor declaration, CXCursor at)
{
    const CXType type = cursor_type(declaration);
    const char *name = cursor_name(l->memory, declaration);
    const bool decays = declaration.kind == CXCursor_ParmDecl && type_is_array(type);
    const c_type *written = type_is_variably_modified(type) ? written_type(l, declaration) : NULL;
    if (written) return decays ? c_decayed(l, written) : written;
    if (!decays) return measured_type(l, type, name, name, at);
    return c_pointer(l, measured_type(l, clang_getArrayElementType(type),
                                      arena_format(l->memory, "%s[0]", name), name, at));
}

void capture_typedef(lowering *l, CXCursor declaration)
{
    const char *name = cursor_name(l->memory, declaration);
    symbol_of(l, declaration)->type =
        measured_type(l, cursor_type(declaration), arena_format(l->memory, "(*(%s *)0)", name),
                      name, declaration);
}

/* ---- Values and addresses ---- */

static bool can_be_copied(const host_loop *loop, const instance *object, bool changes)
{
    const variable *v = object->variable;
    if (v->is_array || (changes && !v->is_scalar)) return false;
    if (clang_Cursor_getStorageClass(v->declaration) == CX_SC_Register)
        return !changes || !is_shared_around(object, loop->outermost);
    return (v->is_scalar || is_own(loop, object)) && !is_addressed(object) && !object->is_pinned &&
           !is_shared_around(object, loop->outermost);
}

static void pass_a_copy(lowering *l, const char *name, bool changes)
{
    host_loop *loop = l->frame->loop;
    capture *last = &loop->captures.items[loop->captures.count - 1];
    const char *copy = arena_format(l->memory, "weft_copy_%d", loop->captures.count);
    last->value = arena_format(l->memory, "&%s", copy);
    last->before = arena_format(l->memory, "__typeof__(%1$s) %2$s = %1$s; ", name, copy);
    if (changes) last->after = arena_format(l->memory, "%s = %s; ", name, copy);
}

value capture_whole(lowering *l, const instance *outside, bool changes, CXCursor at)
{
    const variable *v = outside->variable;
    const c_type *type = captured_type(l, v->declaration, at);
    ir_var *var =
        add_capture(l, v->name, c_pointer(l, type)->ir, arena_format(l->memory, "&%s", v->name));
    if (can_be_copied(l->frame->loop, outside, changes))
        pass_a_copy(l, v->name, changes);
    else if (clang_Cursor_getStorageClass(v->declaration) == CX_SC_Register)
        refuse_at(l, at, "the loop shares '%s', which is a register variable", v->name);
    ir_set_integer(l->unit, &var->attributes, "variable", 1);
    mark_if_own(l, var, outside);
    for (const c_type *row = type; c_is_array(row) && c_shape_is_known(type); row = row->element)
        LIST_PUSH(l->memory, var->extents, copy_of(l, row->length));
    if (var->extents.count > WEFT_ABI_MAX_RANK) var->extents.count = 0;
    return value_deref(l, (value){.expr = ir_use(l->unit, var), .type = c_pointer(l, type)});
}

static bool is_plain_scalar(const variable *v)
{
    return v->is_pointer || (v->is_scalar && cursor_type(v->declaration).kind != CXType_Complex);
}

/* For what the loop only reads, or only makes a copy of. */
static value capture_value(lowering *l, const instance *outside, CXCursor at)
{
    const variable *v = outside->variable;
    if (!is_plain_scalar(v)) return capture_whole(l, outside, false, at);
    const c_type *type = captured_type(l, v->declaration, at);
    const node *first = type->ir->kind == TYPE_INT && v->declaration.kind == CXCursor_VarDecl &&
                                steady_local(l->frame->loop, v->declaration)
                            ? node_initialiser(steady_local(l->frame->loop, v->declaration)->syntax)
                            : NULL;
    ir_expr *constant = first ? cursor_constant(l, first->cursor) : NULL;
    if (constant && constant->type->kind == TYPE_INT) {
        constant = fold_convert(l, constant, type->ir);
        assume_constant(l, first->cursor, constant);
        return value_of(l, constant);
    }
    ir_var *var = add_capture(l, v->name, type->ir, v->name);
    mark_if_own(l, var, outside);
    return value_of_var(l, var, type);
}

/* A directive lets its loop's head be evaluated any number of times. */
value capture_call(lowering *l, const node *call)
{
    const c_type *type = c_type_of(l, cursor_type(call->cursor), call->cursor);
    if (type->ir->kind == TYPE_RECORD)
        refuse_at(l, call->cursor, "the loop's head calls a function that returns a struct");
    const char *text = text_between(l, cursor_start(call->cursor), cursor_end(call->cursor));
    ir_var *var = add_capture(l, cursor_name(l->memory, call->cursor), type->ir, text);
    if (l->frame->loop->shares) ir_set_integer(l->unit, &var->attributes, "own", 1);
    return value_of_var(l, var, type);
}

/* ---- What the clauses make private ---- */

static value capture_private(lowering *l, const instance *outside, unsigned copy, CXCursor at)
{
    host_loop *loop = l->frame->loop;
    const variable *v = outside->variable;
    if (!(copy & (COPY_FIRST | COPY_LAST)))
        return declare_copy(l, v, captured_type(l, v->declaration, at), NULL, &loop->declarations);
    const value original =
        copy & COPY_LAST ? capture_whole(l, outside, true, at) : capture_value(l, outside, at);
    const value local = declare_copy(l, v, original.type, copy & COPY_FIRST ? &original : NULL,
                                     &loop->declarations);
    if (copy & COPY_LAST) {
        ir_block *block = l->frame->block;
        l->frame->block = &loop->epilogue;
        assign_whole(l, original, local, at);
        l->frame->block = block;
    }
    return local;
}

static bool is_counter(const directive *d, const variable *v)
{
    FOR_EACH(name, d->counters)
        if (!strcmp(*name, v->name)) return true;
    return false;
}

/* The innermost copy counts. Its result is lost if it ends in another. */
static unsigned copy_made_by_loop(const host_loop *loop, const instance *inside)
{
    const variable *v = inside->variable;
    if (!inside->owner || !directive_holds(loop->outermost, inside->owner->start)) {
        const bool counts = loop->innermost->is_implied && is_counter(loop->innermost, v) &&
                            !v->is_static && !is_addressed(inside);
        return counts ? COPY_PRIVATE | COPY_LAST : 0;
    }
    for (const directive *d = inside->owner->outer; d != loop->outermost->outer; d = d->outer) {
        const unsigned outer = copy_made_by(loop->flow->l->directives, d, v);
        if (outer && !(outer & (COPY_LAST | COPY_REDUCED)) && inside->copy != COPY_PRIVATE)
            return COPY_PRIVATE | COPY_FIRST;
    }
    return inside->copy;
}

/* Leaves out the first and last values that nothing needs. */
static unsigned needed_part(lowering *l, unsigned copy, const instance *inside,
                            const instance *outside)
{
    const host_loop *loop = l->frame->loop;
    const directive *d = loop->innermost;
    const variable *v = inside->variable;
    if (copy & COPY_LAST && !is_live_on_exit(loop->flow, outside, loop->outermost, true))
        copy &= ~COPY_LAST;
    if (is_counter(d, v)) return copy & ~COPY_FIRST;
    FOR_EACH(c, d->clauses)
        if (copy & COPY_LAST && starts_with(c->modifier, "conditional") && v->is_scalar)
            return copy | COPY_FIRST;
    return is_live_on_entry(loop->flow, inside, inside->owner ? inside->owner : d)
               ? copy
               : copy & ~COPY_FIRST;
}

static value capture_shared(lowering *l, const instance *object, CXCursor at)
{
    host_loop *loop = l->frame->loop;
    const variable *v = object->variable;
    const bool changes = changes_within(object, loop->innermost);
    if (!changes && !is_addressed(object)) return capture_value(l, object, at);
    if (!changes) return capture_whole(l, object, false, at);
    if (!v->is_array && (is_own(loop, object) || is_left_to_compiler(loop, object)) &&
        !is_live_on_entry(loop->flow, object, loop->innermost))
        return capture_private(l, object, COPY_PRIVATE, at);
    const value whole = capture_whole(l, object, true, at);
    if (!is_live_on_exit(loop->flow, object, loop->outermost, false))
        ir_set_integer(l->unit, &loop->captures.items[loop->captures.count - 1].var->attributes,
                       "dead", 1);
    return whole;
}

bool capture_variable(lowering *l, CXCursor declaration, CXCursor at, value *result)
{
    const host_loop *loop = l->frame->loop;
    const instance *inside = instance_in(loop->flow, loop->innermost, declaration),
                   *outside = instance_outside(loop, declaration);
    const variable *v = inside->variable;
    const unsigned copy = copy_made_by_loop(loop, inside);
    const bool changes = changes_within(inside, loop->innermost);
    const bool is_global = v->is_static && !outside->owner;
    if (!copy && clang_isVolatileQualifiedType(cursor_type(declaration)))
        refuse_at(l, at, "the loop uses '%s', which is volatile", v->name);
    if (!changes && !is_counter(loop->innermost, v) &&
        lists_variable(loop->innermost, "linear", v->name))
        refuse_at(l, at, "the loop does not advance '%s', which is linear", v->name);
    if ((is_global && !copy) || (v->is_static && type_is_const(cursor_type(declaration))))
        return false;

    if (copy & COPY_REDUCED)
        *result = capture_reduction(l, outside, inside->owner, at);
    else if (!copy)
        *result = capture_shared(l, outside, at);
    else if (copy & COPY_FIRST && !changes &&
             (v->is_scalar || (!is_global && !is_addressed(outside))))
        *result = capture_value(l, outside, at);
    else
        *result = capture_private(l, outside, needed_part(l, copy, inside, outside), at);
    return true;
}
