/* A kernel's reduction starts as the identity and takes only plain updates, while a loop's joins
 * the old value and may be updated in any way. So each gets a result of the launcher's, which the
 * epilogue joins to the user's variable.
 *
 * Where the updates cannot be read, each item works on a private copy that starts as the identity,
 * as each thread would under OpenMP, and reduces that as it ends. */
#include <string.h>

#include "passes/find_reductions.h"
#include "passes/loops/uses.h"

enum { LARGEST_PRIVATE_COPY = 1024 }; /* in bytes */

typedef struct {
    loop_view *l;
    ir_unit *unit;
    ir_var *var; /* points to what is reduced */
    ir_reduction kind;
    update_form form;
    bool is_truth; /* only whether a value is 0 matters */
    /* A complex sum is an array of real ones. `count` is NULL for one that is no array. */
    const ir_type *element;
    ir_expr *count;
    ir_function *combine;
    launch_result into;
} reduction;

static bool is_extreme(ir_reduction kind)
{
    return kind == REDUCE_MIN || kind == REDUCE_MAX;
}

static ir_expr *use(const reduction *r, ir_var *var)
{
    return ir_use(r->unit, var);
}

/* ---- Complex numbers ---- */

static const ir_type *real_part(const ir_type *type)
{
    const ir_field *fields = type->fields.items;
    return type->fields.count == 2 && !type->is_union && fields[0].type->kind == TYPE_FLOAT &&
                   fields[1].type == fields[0].type
               ? fields[0].type
               : NULL;
}

static ir_expr *part_of(ir_unit *unit, ir_var *number, int k)
{
    return ir_member(unit, ir_use(unit, number), &number->type->fields.items[k]);
}

/* Makes a complex product a user's reducer. */
static void multiply_as_complex(reduction *r)
{
    ir_unit *unit = r->unit;
    ir_function *f = r->combine = ir_new_function(unit, "weft_complex_product", r->var->place);
    ir_var *a = ir_add_parameter(unit, f, "a", r->element);
    ir_var *b = ir_add_parameter(unit, f, "b", r->element);
    f->result = r->element;
    f->is_pure = true;
    const stmt_writer w = write_into(unit, f);
    ir_var *product = write_unset(w, "product", r->element);
    for (int k = 0; k < 2; k++)
        write_set(
            w, part_of(unit, product, k),
            ir_binary(unit, k ? OP_ADD : OP_SUBTRACT,
                      ir_binary(unit, OP_MULTIPLY, part_of(unit, a, 0), part_of(unit, b, k)),
                      ir_binary(unit, OP_MULTIPLY, part_of(unit, a, 1), part_of(unit, b, !k))));
    write_return(w, ir_use(unit, product));

    static const float single[2] = {1};
    static const double twice[2] = {1};
    ir_var *one = ir_new_var(unit, "one", r->element, r->var->place);
    one->storage = VAR_TABLE;
    one->data = real_part(r->element) == &ir_f32 ? (const void *)single : (const void *)twice;
    r->var->identity = ir_use(unit, one);
    r->kind = REDUCE_USER;
}

/* ---- Elements ---- */

/* Returns a writer for a statement that runs for each element, and sets the element's number. */
static stmt_writer for_each_element(const reduction *r, stmt_writer w, ir_expr **number)
{
    *number = NULL;
    if (!r->count) return w;
    w = write_block(w);
    ir_var *k = write_let(w, "k", ir_integer(r->unit, &ir_i64, 0));
    *number = use(r, k);
    return write_for(w, k, ir_copy_expr(r->unit, r->count), NULL);
}

static ir_expr *element_of(const reduction *r, ir_expr *pointer, const ir_expr *number)
{
    ir_unit *unit = r->unit;
    if (!number) return ir_deref(unit, pointer);
    return element_at(unit, pointer, ir_copy_expr(unit, number));
}

/* In the user's variable, or a private copy of it. */
static ir_expr *own_element(const reduction *r, ir_expr *pointer, const ir_expr *number)
{
    const ir_type *type = ir_pointer_type(r->unit, r->element);
    return element_of(r, ir_convert(r->unit, pointer, type), number);
}

static ir_expr *identity_of(const reduction *r, const ir_type *type)
{
    if (r->is_truth && type->kind == TYPE_FLOAT)
        return ir_real(r->unit, type, r->kind == REDUCE_AND);
    if (r->is_truth) return ir_integer(r->unit, type, r->kind == REDUCE_AND);
    return ir_identity(r->unit,
                       &(ir_accumulator){.var = r->var, .reduction = r->kind, .type = type});
}

static ir_expr *truth_of(const reduction *r, ir_expr *value)
{
    return ir_convert(r->unit, ir_convert(r->unit, value, &ir_bool), &ir_i32);
}

/* target = the two joined, as the loop's own updates would */
static void write_joined(const reduction *r, stmt_writer w, ir_expr *target, ir_expr *term)
{
    ir_unit *unit = r->unit;
    ir_expr *old = ir_copy_expr(unit, target);
    const bool is_least = r->kind == REDUCE_MIN, is_real = target->type->kind == TYPE_FLOAT;
    if (r->kind == REDUCE_USER) {
        write_set(w, target, ir_call(unit, r->combine, IR_LIST(old, term)));
    } else if (r->is_truth) {
        write_set(
            w, target,
            ir_binary(unit, ir_reducer_rows[r->kind].op, truth_of(r, old), truth_of(r, term)));
    } else if (is_real && is_extreme(r->kind) && r->form.nan_styles == NAN_DROPPED) {
        write_set(w, target, ir_builtin_of(unit, is_least ? OP_FMIN : OP_FMAX, old, term));
    } else if (is_real && is_extreme(r->kind) && (r->form.compares || !r->form.kind)) {
        /* `old` stays unless it is beaten, or with NAN_KEPT only if it wins. */
        const bool is_kept = r->form.nan_styles == NAN_KEPT;
        const ir_op strict = is_least ? OP_LESS : OP_GREATER;
        const ir_op test = r->form.takes_ties != is_kept ? strict + 1 : strict;
        ir_expr *a = is_kept ? old : term, *b = is_kept ? term : old;
        write_set(w, target,
                  ir_select(unit,
                            ir_binary(unit, test, ir_copy_expr(unit, a), ir_copy_expr(unit, b)), a,
                            b));
    } else {
        write_update(w, target, r->kind, term);
    }
}

/* ---- The items ---- */

/* Of two zeros, a comparison keeps the earlier or the later, where a device's minimum prefers -0.
 * So each item that ends with a zero also reduces its number, with the sign below. */
static void keep_sign_of_zero(const reduction *r, stmt_writer w, ir_var *copy)
{
    ir_unit *unit = r->unit;
    const ir_type *type = copy->type;
    const ir_reduction kind = r->form.takes_ties ? REDUCE_MAX : REDUCE_MIN;
    const launch_result zero = add_result(r->l, "zero", &ir_i64, kind, NULL);
    ir_expr *bits = to_bits(unit, use(r, copy));
    ir_expr *key = ir_binary(
        unit, OP_ADD,
        ir_binary(unit, OP_MULTIPLY, item_position(r->l, w), ir_integer(unit, &ir_i64, 2)),
        ir_convert(unit, ir_convert(unit, bits, &ir_bool), &ir_i64));
    write_update(write_if(w, ir_binary(unit, OP_EQUAL, use(r, copy), ir_real(unit, type, 0))),
                 ir_deref(unit, use(r, zero.pointer)), kind, key);

    ir_expr *is_negative = ir_convert(
        unit, ir_binary(unit, OP_BIT_AND, use(r, zero.result), ir_integer(unit, &ir_i64, 1)),
        &ir_bool);
    write_set(write_if(r->l->after,
                       ir_binary(unit, OP_EQUAL, use(r, r->into.result), ir_real(unit, type, 0))),
              use(r, r->into.result),
              ir_select(unit, is_negative, ir_real(unit, type, -0.0), ir_real(unit, type, 0)));
}

static bool has_ordered_zeros(const reduction *r)
{
    return !r->count && r->element->kind == TYPE_FLOAT && is_extreme(r->kind) &&
           (!r->form.kind || (r->form.compares && r->form.has_signed_terms));
}

/* A complex scalar is taken part by part, so that it can stay in registers. */
static void reduce_copy(const reduction *r, stmt_writer start, stmt_writer end, ir_var *copy)
{
    ir_unit *unit = r->unit;
    const bool is_pair = r->count && copy->type->kind == TYPE_RECORD;
    for (int k = 0; is_pair && k < 2; k++) {
        write_set(start, part_of(unit, copy, k), identity_of(r, r->element));
        write_joined(r, end, element_number(unit, use(r, r->into.pointer), k),
                     part_of(unit, copy, k));
    }
    if (is_pair) return;
    ir_expr *k;
    start = for_each_element(r, start, &k);
    write_set(start, k ? own_element(r, ir_address(unit, use(r, copy)), k) : use(r, copy),
              identity_of(r, r->element));
    end = for_each_element(r, end, &k);
    ir_expr *term = k ? own_element(r, ir_address(unit, use(r, copy)), k) : use(r, copy);
    ir_expr *target = element_of(r, use(r, r->into.pointer), k);
    if (r->is_truth)
        write_update(end, target, r->kind, truth_of(r, term));
    else
        write_joined(r, end, target, term);
}

static void use_private_copy(const reduction *r)
{
    ir_unit *unit = r->unit;
    const ir_type *type = r->var->type->element;
    if (r->var->extents.count) {
        if (r->count->kind != EXPR_CONSTANT ||
            r->count->integer > LARGEST_PRIVATE_COPY / r->element->bytes) {
            ir_error(unit, r->l->launch->place,
                     "the loop reduces the array '%s', which is too large to copy for each "
                     "iteration; update it only as in %s[k] += x",
                     r->var->name, r->var->name);
            return;
        }
        type = ir_array_type(unit, type, r->count->integer * r->element->bytes / type->bytes);
    }
    ir_block start = {0}, end = {0}, *body = item_body(r->l);
    stmt_writer w = {unit, &start, r->l->launch->place}, ending = {unit, &end, w.place};
    ir_var *copy = write_unset(w, r->var->name, type);
    if (type->kind != TYPE_ARRAY) {
        ir_set_integer(unit, &copy->attributes, "partial", 1);
        w = write_handover(w);
        ending = write_handover(ending);
    }
    replace_target(unit, *body, r->var, copy);
    reduce_copy(r, w, ending, copy);
    if (has_ordered_zeros(r)) keep_sign_of_zero(r, ending, copy);
    append_block(&start, take_block(body));
    *body = start;
    add_to_item_end(r->l, end);
}

/* ---- The epilogue ---- */

static bool is_by_hand(const reduction *r, const char *how)
{
    const char *own = ir_attribute_text(r->var->attributes, "by_hand");
    return own && !strcmp(own, how);
}

static ir_expr *original_of(const reduction *r)
{
    if (!var_has(r->var, "by_hand")) return use(r, r->var);
    return ir_copy_expr(r->unit, declaration_in_prologue(r->l, r->var)->value);
}

static void keep_apart(const reduction *r)
{
    ir_unit *unit = r->unit;
    ir_expr *bytes = ir_integer(unit, &ir_i64, r->element->bytes);
    if (r->count) bytes = ir_binary(unit, OP_MULTIPLY, bytes, ir_copy_expr(unit, r->count));
    write_decline(r->l, would_fault(unit, original_of(r)),
                  arena_format(unit->memory, "'%s' lies behind a pointer that cannot be followed",
                               r->var->name));
    write_apart(r->l, original_of(r), bytes, r->var->name);
}

static bool join_atomically(const reduction *r, stmt_writer w, ir_expr *target, ir_expr *result)
{
    static const ir_atomic atomics[REDUCE_KINDS] = {
        [REDUCE_SUM] = ATOMIC_ADD, [REDUCE_MIN] = ATOMIC_MIN, [REDUCE_MAX] = ATOMIC_MAX,
        [REDUCE_AND] = ATOMIC_AND, [REDUCE_OR] = ATOMIC_OR,   [REDUCE_XOR] = ATOMIC_XOR};
    if (!is_by_hand(r, BY_HAND_SHARED) || r->is_truth || r->element->bytes < 4 ||
        r->kind == REDUCE_PRODUCT || (r->element->kind == TYPE_FLOAT && r->kind != REDUCE_SUM))
        return false;
    ir_stmt *stmt = write_stmt(w, ir_new_stmt(r->unit, STMT_ATOMIC, w.place));
    stmt->atomic = atomics[r->kind];
    LIST_PUSH(r->unit->memory, stmt->arguments, ir_address(r->unit, target));
    LIST_PUSH(r->unit->memory, stmt->arguments, result);
    return true;
}

/* With no clause to name it, the variable may not be there unless an iteration has updated it. */
static void join_result(const reduction *r)
{
    ir_unit *unit = r->unit;
    ir_expr *k;
    const bool is_own = is_by_hand(r, BY_HAND_OWN);
    stmt_writer w = is_own ? write_unagreed(r->l->after) : r->l->after;
    if (is_own) keep_apart(r);
    w = for_each_element(r, w, &k);
    ir_expr *result = k ? element_of(r, use(r, r->into.result), k) : use(r, r->into.result);
    ir_expr *target = own_element(r, original_of(r), k);
    if (var_has(r->var, "by_hand") && r->kind != REDUCE_USER)
        w = write_if(w, ir_binary(unit, OP_NOT_EQUAL, ir_copy_expr(unit, result),
                                  identity_of(r, result->type)));
    if (!join_atomically(r, w, target, result)) write_joined(r, w, target, result);
}

/* ---- One reduction ---- */

static ir_function *find_combiner(const reduction *r)
{
    const char *name = ir_attribute_text(r->var->attributes, "combine");
    const function_list functions = ir_functions_from(r->unit, r->l->kernel->function);
    FOR_EACH(each, functions)
        if (name && !strcmp((*each)->name, name) && (*each)->parameters.count == 2 &&
            (*each)->is_pure)
            return *each;
    return NULL;
}

static ir_expr *count_elements(const reduction *r, int64_t parts)
{
    ir_unit *unit = r->unit;
    ir_expr *count = ir_integer(unit, &ir_i64, parts);
    FOR_EACH(extent, r->var->extents)
        count = count->kind == EXPR_CONSTANT && (*extent)->kind == EXPR_CONSTANT
                    ? ir_integer(unit, &ir_i64, count->integer * (*extent)->integer)
                    : ir_binary(unit, OP_MULTIPLY, count, ir_copy_expr(unit, *extent));
    if (count->kind == EXPR_CONSTANT) return count;
    return use(r, write_let(r->l->before, "count",
                            ir_builtin_of(unit, OP_MAX, count, ir_integer(unit, &ir_i64, 0))));
}

/* Returns false if no device can. */
static bool choose_form(reduction *r)
{
    const ir_type *type = r->element, *part = r->kind == REDUCE_USER ? NULL : real_part(type);
    r->is_truth = r->kind != REDUCE_USER && (type == &ir_bool || var_has(r->var, "logical"));
    if (r->kind == REDUCE_USER) r->combine = find_combiner(r);
    if (part && r->kind == REDUCE_PRODUCT) multiply_as_complex(r);
    if (part && r->kind == REDUCE_SUM) r->element = part;
    if (r->is_truth && r->kind != REDUCE_XOR)
        r->kind = r->kind == REDUCE_MIN || r->kind == REDUCE_AND || r->kind == REDUCE_PRODUCT
                      ? REDUCE_AND
                      : REDUCE_OR;
    if (r->var->extents.count || r->element != type)
        r->count = count_elements(r, type->bytes / r->element->bytes);
    if (!part && !r->is_truth) r->form = read_updates(r->unit, *item_body(r->l), r->var, r->kind);
    return r->kind == REDUCE_USER ? r->combine && !r->count && !ir_holds_pointers(type)
                                  : ir_is_arithmetic(r->element);
}

static void separate(loop_view *l, ir_var *var)
{
    static const char *const words[REDUCE_KINDS] = {
        [REDUCE_SUM] = "sum",         [REDUCE_MIN] = "minimum",   [REDUCE_MAX] = "maximum",
        [REDUCE_PRODUCT] = "product", [REDUCE_AND] = "and",       [REDUCE_OR] = "or",
        [REDUCE_XOR] = "xor",         [REDUCE_USER] = "reduction"};
    ir_unit *unit = l->unit;
    reduction r = {l, unit, var, var->reduction, .element = var->type->element};
    if (choose_form(&r)) {
        r.into = add_result(l, var->name, r.is_truth ? &ir_i32 : r.element, r.kind, r.count);
        r.into.pointer->identity = ir_copy_expr(unit, var->identity);
        if (r.combine) ir_set_text(unit, &r.into.pointer->attributes, "combine", r.combine->name);
        if (r.form.kind && !has_ordered_zeros(&r))
            replace_var(unit, *item_body(l), var, r.into.pointer);
        else
            use_private_copy(&r);
        join_result(&r);
        note_mapping(l, "%s into %s", words[r.kind], var->name);
    } else {
        ir_error(unit, l->launch->place,
                 "no device can reduce '%s', which holds pointers, or is an array with a reduction "
                 "of the program's own or a complex product; reduce its elements one by one",
                 var->name);
    }
    if ((r.kind == REDUCE_USER && !var_has(var, "by_hand")) ||
        (r.element->kind == TYPE_FLOAT && !r.is_truth && !is_extreme(r.kind)))
        ir_set_integer(unit, &l->kernel->attributes, "rounds", 1);
    var->reduction = REDUCE_NONE;
    var->identity = NULL;
    ir_set_integer(unit, &var->attributes, "reduced", 1);
}

void separate_reductions(loop_view *l)
{
    if (l->launch->kind != STMT_ITEMS) return;
    FOR_EACH(capture, l->kernel->function->parameters)
        if ((*capture)->reduction) separate(l, *capture);
    FOR_PROLOGUE(stmt, l)
    if (stmt->kind == STMT_DECLARE && var_has(stmt->var, "by_hand")) separate(l, stmt->var);
}
