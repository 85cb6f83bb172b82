/* Statements. Jumps stay jumps here, and tidy.cc finds those that are `exit` and `cycle`. */
#include "lower.h"

namespace weft
{

static int label_number(lowering &l, tree label)
{
    if (!l.labels.count(label)) l.labels[label] = ++l.unit->label_count;
    return l.labels[label];
}

static ir_block block_of(lowering &l, tree t)
{
    return collected(l, [&] { lower_statements(l, read_statements(t)); });
}

void refuse_stray_jumps(lowering &l)
{
    for (const auto &label : l.labels)
        if (!l.placed_labels.count(label.first))
            refuse(l,
                   "a jump leaves the loop early, so its iterations cannot be counted in advance");
}

/* ---- Assignments ---- */

static void assign_array(lowering &l, tree target, tree value)
{
    tree type = TREE_TYPE(is(value, STRING_CST) ? value : target);
    const bool clears = is(value, CONSTRUCTOR) && !CONSTRUCTOR_NELTS(value);
    ir_expr *to = address_of(l, target);
    ir_expr *from = clears ? number(l, &ir_i32, 0) : address_of(l, value);
    ir_expr *count = element_count(l, type);
    const int64_t each = int_size_in_bytes(innermost_element(type));
    copy_bytes(l, to, from,
               count->kind == EXPR_CONSTANT ? ir_integer(l.unit, &ir_u64, count->integer * each)
                                            : with_number(l, OP_MULTIPLY, count, double(each)));
}

void lower_assignment(lowering &l, tree target, tree value)
{
    /* gfortran keeps each array's size in bits too, which nothing reads. */
    if (TREE_CLOBBER_P(value) || TREE_TYPE(target) == bitsizetype) return;
    if (has_type(target, ARRAY_TYPE)) return assign_array(l, target, value);
    if (has_type(target, COMPLEX_TYPE) && has_type(value, COMPLEX_TYPE))
        return assign_complex(l, target, value);
    const bool updates = (is(value, MIN_EXPR) || is(value, MAX_EXPR)) &&
                         has_type(value, REAL_TYPE) && same(operand(value, 0), target);
    if (!updates) {
        ir_expr *result = value_of(l, value);
        return put_assignment(l, object_of(l, target), result);
    }
    /* What may be a reduction takes the meaning that does not depend on the order. */
    ir_expr *term = value_of(l, operand(value, 1)), *old = object_of(l, target);
    const bool is_least = is(value, MIN_EXPR);
    if (old->kind == EXPR_VAR) term = reusable(l, term);
    put_assignment(
        l, old,
        old->kind == EXPR_VAR
            ? ir_select(l.unit,
                        binary(l, is_least ? OP_LESS : OP_GREATER, copy(l, term), copy(l, old)),
                        term, copy(l, old))
            : builtin(l, is_least ? OP_FMIN : OP_FMAX, old->type, {copy(l, old), term}));
}

/* ---- Control ---- */

ir_stmt *lower_counted(lowering &l, const counted_loop &loop)
{
    tree type = TREE_TYPE(loop.counter);
    ir_expr *bound = value_of(l, loop.bound), *step = value_of(l, loop.step);
    if (!is_variable(stripped(loop.bound)) && bound->kind != EXPR_VAR) bound = held(l, bound);
    if (loop.first) lower_assignment(l, loop.counter, loop.first);
    ir_expr *counter = object_of(l, loop.counter);
    const ir_op test = loop.test == LT_EXPR   ? OP_LESS
                       : loop.test == LE_EXPR ? OP_LESS_EQUAL
                       : loop.test == GT_EXPR ? OP_GREATER
                       : loop.test == GE_EXPR ? OP_GREATER_EQUAL
                       : loop.test == EQ_EXPR ? OP_EQUAL
                                              : OP_NOT_EQUAL;
    ir_stmt *made = put(l, STMT_LOOP);
    made->value = binary(l, test, copy(l, counter), bound);
    made->other = collected(l, [&] {
        put_assignment(l, counter,
                       binary(l, OP_ADD, copy(l, counter), converted(l, step, type_of(l, type))));
    });
    made->body = collected(l, [&] { lower_statements(l, loop.body); });
    if (loop.form == loop_form::concurrent && !loop.is_masked)
        ir_set_text(l.unit, &made->attributes, "parallel", LOOP_CONCURRENT);
    return made;
}

/* Cases may be ranges, so a `select case` becomes tests and jumps. */
static void lower_switch(lowering &l, tree t)
{
    ir_expr *chosen = held(l, value_of(l, SWITCH_COND(t)));
    const statements body = read_statements(SWITCH_BODY(t));
    int otherwise = ++l.unit->label_count;
    const int end = otherwise;
    for (const statement &each : body) {
        if (!is(each.code, CASE_LABEL_EXPR)) continue;
        tree low = CASE_LOW(each.code), high = CASE_HIGH(each.code);
        const int label = label_number(l, CASE_LABEL(each.code));
        if (!low) {
            otherwise = label;
            continue;
        }
        ir_expr *test =
            binary(l, high ? OP_GREATER_EQUAL : OP_EQUAL, copy(l, chosen), value_of(l, low));
        if (high)
            test = binary(l, OP_AND, test,
                          binary(l, OP_LESS_EQUAL, copy(l, chosen), value_of(l, high)));
        const ir_block jump = collected(l, [&] { put(l, STMT_GOTO)->label = label; });
        write_stmt(writer_of(l), ir_if(l.unit, test, jump));
    }
    put(l, STMT_GOTO)->label = otherwise;
    lower_statements(l, body);
    put(l, STMT_LABEL)->label = end;
}

/* One that no device can run becomes a call that says why. The passes may find that the launcher
 * can tell whether it is taken, as with `if (debug) print *, x`. */
static ir_block branch_of(lowering &l, tree t)
{
    const size_t known = l.refusals.size();
    const statements list = read_statements(t);
    const auto transfer = std::find_if(
        list.begin(), list.end(), [](const statement &each) { return is_transfer(each.code); });
    const ir_block whole = collected(l, [&] {
        if (transfer == list.end())
            lower_statements(l, list);
        else
            lower_statement(l, transfer->code);
    });
    if (known || l.refusals.empty() || l.has_bad_binding) return whole;
    const refusal first = l.refusals[0];
    l.refusals.clear();
    ir_function *obstacle = ir_new_function(l.unit, "host code", first.place);
    obstacle->linkage = LINKAGE_EXTERNAL;
    ir_set_text(l.unit, &obstacle->attributes, "refusal", keep(l.unit, first.reason));
    ir_expr *const none[] = {nullptr}, *call = ir_call(l.unit, obstacle, none);
    call->place = first.place;
    return collected(l, [&] { write_stmt(writer_of(l), ir_perform(l.unit, nullptr, call)); });
}

static void lower_if(lowering &l, tree t)
{
    ir_expr *condition = condition_of(l, operand(t, 0));
    ir_stmt *made = put(l, STMT_IF);
    made->value = condition;
    made->body = branch_of(l, operand(t, 1));
    made->other = branch_of(l, operand(t, 2));
}

static void lower_return(lowering &l, tree t)
{
    tree result = operand(t, 0);
    if (l.loop) refuse(l, "this returns from inside the loop");
    ir_expr *value = nullptr;
    if (result && l.function->result != &ir_void)
        value = converted(l, value_of(l, is(result, MODIFY_EXPR) ? operand(result, 1) : result),
                          l.function->result);
    write_return(writer_of(l), value);
}

static void lower_cleanup(lowering &l, tree t)
{
    find_temporaries(l, read_statements(operand(t, 0)), read_statements(operand(t, 1)));
    const ir_block body = block_of(l, operand(t, 0)), cleanup = block_of(l, operand(t, 1));
    if (cleanup.first && find_escape(body, false))
        refuse(l, "this has work to do at its end, and may also leave early");
    append_block(l.block, body);
    append_block(l.block, cleanup);
}

static void lower_declaration(lowering &l, tree decl)
{
    const ir_type *type = known_type(l.file, TREE_TYPE(decl));
    if (type && (type->kind != TYPE_ARRAY || type->count))
        l.bindings[decl] = new_local(l, shown_name(decl), type);
    else if (type)
        l.unsized.insert(decl);
    if (type && DECL_INITIAL(decl)) lower_assignment(l, decl, DECL_INITIAL(decl));
}

void lower_statement(lowering &l, tree t)
{
    if (EXPR_HAS_LOCATION(t)) l.place = place_of(EXPR_LOCATION(t));
    switch (TREE_CODE(t)) {
    case VAR_DECL: return lower_declaration(l, t);
    case INIT_EXPR:
    case MODIFY_EXPR: return lower_assignment(l, operand(t, 0), operand(t, 1));
    case COND_EXPR: return lower_if(l, t);
    case SWITCH_EXPR: return lower_switch(l, t);
    case RETURN_EXPR: return lower_return(l, t);
    case TRY_FINALLY_EXPR: return lower_cleanup(l, t);
    case BIND_EXPR:
    case COMPOUND_EXPR:
    case STATEMENT_LIST: return lower_statements(l, read_statements(t));
    case CALL_EXPR: lower_call(l, t); return;
    case CONVERT_EXPR:
    case NOP_EXPR: return lower_statement(l, operand(t, 0));
    case LOOP_EXPR: {
        ir_stmt *made = put(l, STMT_LOOP);
        made->body = block_of(l, operand(t, 0));
        return;
    }
    case CASE_LABEL_EXPR:
    case LABEL_EXPR: {
        tree label = is(t, LABEL_EXPR) ? operand(t, 0) : CASE_LABEL(t);
        put(l, STMT_LABEL)->label = label_number(l, label);
        l.placed_labels.insert(label);
        return;
    }
    case GOTO_EXPR:
        if (!is(operand(t, 0), LABEL_DECL)) return refuse(l, "this is an assigned `go to`");
        put(l, STMT_GOTO)->label = label_number(l, operand(t, 0));
        return;
    default:
        if (!lower_inner_construct(l, t) && (TREE_SIDE_EFFECTS(t) || is(t, TARGET_EXPR)))
            value_of(l, t);
    }
}

void lower_statements(lowering &l, const statements &list)
{
    find_temporaries(l, list, {});
    for (const statement &each : list) {
        if (each.loop && EXPR_HAS_LOCATION(each.code)) l.place = place_of(EXPR_LOCATION(each.code));
        if (each.loop)
            lower_counted(l, *each.loop);
        else
            lower_statement(l, each.code);
    }
}

} // namespace weft
