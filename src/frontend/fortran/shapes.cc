/* Each reader checks the whole of a shape. What none of them knows is lowered as it stands, jumps
 * and all, which is right but hides the loop from the passes. */
#include "shapes.h"

namespace weft
{

static bool assigns(tree t, tree variable)
{
    return is(t, MODIFY_EXPR) && operand(t, 0) == variable;
}

static trees flattened(tree t)
{
    trees list;
    flatten(t, list);
    return list;
}

static trees without_declarations(trees list)
{
    list.erase(std::remove_if(list.begin(), list.end(), is_variable), list.end());
    return list;
}

/* The label of `if (...) goto label`, or null. */
static tree jump_of(tree t)
{
    if (!is(t, COND_EXPR) || !flattened(operand(t, 2)).empty()) return NULL_TREE;
    const trees taken = flattened(operand(t, 1));
    return taken.size() == 1 && is(taken[0], GOTO_EXPR) ? operand(taken[0], 0) : NULL_TREE;
}

/* The amount of `variable = variable + amount`, or null. */
static tree step_of(tree t)
{
    if (!is(t, MODIFY_EXPR) || !is_variable(operand(t, 0))) return NULL_TREE;
    tree next = operand(t, 1), variable = operand(t, 0);
    if (!is(next, PLUS_EXPR) || !INTEGRAL_TYPE_P(TREE_TYPE(variable))) return NULL_TREE;
    if (operand(next, 0) == variable) return operand(next, 1);
    return operand(next, 1) == variable ? operand(next, 0) : NULL_TREE;
}

static statements read_list(const trees &list);

/* ---- Loops ---- */

/* What the last statement so far assigns to the variable. That statement is taken off. */
static tree take_value(statements &before, tree variable)
{
    if (before.empty() || !assigns(before.back().code, variable)) return NULL_TREE;
    tree value = operand(before.back().code, 1);
    if (TREE_SIDE_EFFECTS(value)) return NULL_TREE;
    before.pop_back();
    return value;
}

/* Takes `test` and `step` off a body, which keeps its declarations. */
static trees without(trees body, const trees &parts)
{
    for (tree part : parts) body.erase(std::find(body.begin(), body.end(), part));
    return body;
}

/* `do` by 1 or -1, and the loops of array expressions: [t =] i > n; if (t) goto exit; ...; i++ */
static bool read_unit_steps(const trees &body, statements &before, counted_loop &loop)
{
    const trees code = without_declarations(body);
    if (code.size() < 2) return false;
    const bool is_named = is(code[0], MODIFY_EXPR) && is_temporary(operand(code[0], 0));
    tree jump = code[is_named];
    loop.step = step_of(code.back());
    if (!loop.step || jump_of(jump) != loop.exit) return false;
    if (is_named && stripped(operand(jump, 0)) != operand(code[0], 0)) return false;
    tree test = stripped(is_named ? operand(code[0], 1) : operand(jump, 0));
    loop.counter = operand(code.back(), 0);
    if (!COMPARISON_CLASS_P(test) || TREE_SIDE_EFFECTS(test)) return false;
    const bool is_swapped = operand(test, 1) == loop.counter;
    if (operand(test, is_swapped) != loop.counter) return false;
    loop.test = invert_tree_comparison(TREE_CODE(test), false);
    if (is_swapped) loop.test = swap_tree_comparison(loop.test);
    loop.bound = operand(test, !is_swapped);
    loop.form = is_temporary(loop.counter, "S") ? loop_form::array : loop_form::ordinary;
    loop.first = take_value(before, loop.counter);
    loop.body = read_list(without(is_named ? without(body, {code[0]}) : body, {jump, code.back()}));
    return true;
}

/* `mi` is the position in a mask's values. An inner construct's starts from 0 inside. */
static bool steps_through_mask(const trees &code)
{
    std::set<tree> inner;
    bool steps = false;
    for (tree each : code)
        visit(each, [&](tree t) {
            if (!is(t, MODIFY_EXPR) || !is_temporary(operand(t, 0), "mi")) return true;
            if (integer_zerop(operand(t, 1))) inner.insert(operand(t, 0));
            steps |= !inner.count(operand(t, 0));
            return true;
        });
    return steps;
}

/* A nest for `forall` or `do concurrent`:
 *     i = first; count = n; loop { if (count <= 0) goto exit; ...; i += step; [mi++;] count--; } */
static bool read_countdown(const trees &body, statements &before, counted_loop &loop)
{
    const trees code = without_declarations(body);
    if (code.size() < 3 || jump_of(code[0]) != loop.exit || !step_of(code.back())) return false;
    tree count = operand(code.back(), 0), test = stripped(operand(code[0], 0));
    tree advance = code[code.size() - 2];
    if (step_of(advance) && is_temporary(operand(advance, 0), "mi"))
        advance = code[code.size() - 3];
    if (!is_temporary(count, "count") || !is(test, LE_EXPR) || operand(test, 0) != count ||
        !step_of(advance) || before.size() < 2 || !assigns(before.back().code, count) ||
        !assigns(before[before.size() - 2].code, operand(advance, 0)) ||
        TREE_SIDE_EFFECTS(operand(before.back().code, 1)) ||
        TREE_SIDE_EFFECTS(operand(before[before.size() - 2].code, 1)))
        return false;
    loop.form = is(operand(code[0], 0), ANNOTATE_EXPR) ? loop_form::concurrent : loop_form::array;
    loop.index = loop.counter = operand(advance, 0);
    loop.step = step_of(advance);
    loop.is_masked = steps_through_mask(code);
    tree type = TREE_TYPE(loop.counter), trips = take_value(before, count);
    loop.first = take_value(before, loop.counter);
    trees inside = without(body, {code[0], advance, code.back()});
    if (is(loop.step, INTEGER_CST)) {
        tree way = fold_build2(MULT_EXPR, type, fold_convert(type, trips), loop.step);
        loop.bound =
            fold_build2(PLUS_EXPR, type, way, fold_build2(MINUS_EXPR, type, loop.first, loop.step));
        loop.test = tree_int_cst_sgn(loop.step) > 0 ? LE_EXPR : GE_EXPR;
    } else {
        tree way = build2(MULT_EXPR, type, fold_convert(type, count), loop.step);
        inside.insert(inside.begin(), build2(MODIFY_EXPR, void_type_node, loop.counter,
                                             build2(PLUS_EXPR, type, loop.first, way)));
        loop.counter = count;
        loop.first = build_zero_cst(TREE_TYPE(count));
        loop.step = build_one_cst(TREE_TYPE(count));
        loop.bound = trips;
        loop.test = LT_EXPR;
    }
    loop.body = read_list(inside);
    return true;
}

/* n - first, from what GCC has made of the test that the loop is empty; or null. */
static tree way_of(tree test, tree step)
{
    const bool is_less = is(test, LT_EXPR) || is(test, LE_EXPR), rises = tree_int_cst_sgn(step) > 0;
    if (!is_less && !is(test, GT_EXPR) && !is(test, GE_EXPR)) return NULL_TREE;
    tree end = stripped(operand(test, is_less != rises)),
         start = stripped(operand(test, is_less == rises));
    tree type = TREE_TYPE(step);
    for (tree side : {end, start})
        if ((!is_variable(side) && !is(side, INTEGER_CST)) ||
            TYPE_MAIN_VARIANT(TREE_TYPE(side)) != TYPE_MAIN_VARIANT(type))
            return NULL_TREE;
    const int slack = is(test, LT_EXPR) || is(test, GT_EXPR) ? 0 : rises ? -1 : 1;
    return fold_build2(PLUS_EXPR, type, fold_build2(MINUS_EXPR, type, end, start),
                       build_int_cst(type, slack));
}

/* `do` by another constant. The bound is left only in the test for no iterations:
 *     i = first; countm1 = ...; if (n < first) goto exit;
 *     loop { ...; i += step; t = countm1; countm1--; if (t == 0) goto exit; } */
static bool read_long_steps(const trees &body, statements &before, counted_loop &loop)
{
    const trees code = without_declarations(body);
    const size_t count = code.size(), known = before.size();
    if (count < 4 || known < 3 || jump_of(code.back()) != loop.exit || !step_of(code[count - 2]) ||
        !is_temporary(operand(code[count - 2], 0), "countm1"))
        return false;
    loop.step = step_of(code[count - 4]);
    if (!is(loop.step, INTEGER_CST)) return false;
    loop.counter = operand(code[count - 4], 0);
    tree type = TREE_TYPE(loop.counter), left = operand(code[count - 2], 0);
    const bool is_guarded = jump_of(before.back().code) == loop.exit;
    tree counting = before[known - 1 - is_guarded].code,
         start = before[known - 2 - is_guarded].code;
    if (!assigns(counting, left) || !assigns(start, loop.counter)) return false;
    loop.first = operand(start, 1);
    tree is_empty = is_guarded ? stripped(operand(before.back().code, 0)) : boolean_false_node;
    tree way =
        !integer_zerop(is_empty)
            ? way_of(is_empty, loop.step)
            : fold_build2(MULT_EXPR, type, fold_convert(type, operand(counting, 1)), loop.step);
    if (!way) return false;
    loop.bound = fold_build2(PLUS_EXPR, type, way, loop.first);
    loop.form = loop_form::ordinary;
    loop.test = tree_int_cst_sgn(loop.step) > 0 ? LE_EXPR : GE_EXPR;
    before.resize(known - 2 - is_guarded);
    loop.body = read_list(without(body, trees(code.end() - 4, code.end())));
    return true;
}

static std::shared_ptr<counted_loop> read_loop(tree t, tree next, statements &before)
{
    if (!is(t, LOOP_EXPR) || !is(next, LABEL_EXPR)) return nullptr;
    const trees body = flattened(operand(t, 0));
    for (auto reader : {read_countdown, read_unit_steps, read_long_steps}) {
        counted_loop loop = {};
        loop.exit = operand(next, 0);
        if (reader(body, before, loop)) return std::make_shared<counted_loop>(loop);
    }
    return nullptr;
}

void visit(const statements &list, const std::function<bool(tree)> &action)
{
    for (const statement &each : list) {
        if (!each.loop) {
            visit(each.code, action);
            continue;
        }
        const counted_loop &loop = *each.loop;
        visit(build2(MODIFY_EXPR, void_type_node, loop.counter, loop.step), action);
        visit(loop.first, action);
        visit(loop.bound, action);
        visit(loop.body, action);
    }
}

counted_loop *nested_loop(const counted_loop &outer)
{
    counted_loop *inner = nullptr;
    for (const statement &each : outer.body) {
        if (is_variable(each.code) || is(each.code, LABEL_EXPR)) continue;
        if (inner) return nullptr;
        inner = each.loop.get();
        if (!inner && !(is(each.code, MODIFY_EXPR) && is_temporary(operand(each.code, 0))))
            return nullptr;
    }
    return inner;
}

/* ---- Reductions, in the forms that the passes read ---- */

/* x = max(x, a) arrives as M = x; t = a; M = max(t, M); x = M. */
static tree read_extreme(tree t, statements &before)
{
    if (!is(t, MODIFY_EXPR) || !is_temporary(operand(t, 1), "M")) return t;
    tree target = operand(t, 0), running = operand(t, 1), type = TREE_TYPE(running);
    tree_code code = ERROR_MARK;
    trees terms;
    statements kept;
    size_t at = before.size();
    for (bool is_whole = false; !is_whole;) {
        if (!at) return t;
        tree step = before[--at].code;
        if (is_variable(step) || (is(step, MODIFY_EXPR) && operand(step, 0) != running)) {
            if (!is_temporary(is_variable(step) ? step : operand(step, 0))) return t;
            kept.insert(kept.begin(), before[at]);
            continue;
        }
        if (!assigns(step, running)) return t;
        tree value = operand(step, 1);
        is_whole = !mentions(value, running);
        if (!is_whole && !is(value, MIN_EXPR) && !is(value, MAX_EXPR)) return t;
        if (!is_whole) code = TREE_CODE(value);
        terms.push_back(is_whole ? value : operand(value, operand(value, 0) == running));
    }
    for (size_t k = 0; k < terms.size() && terms.size() > 1; k++) {
        const auto load = std::find_if(kept.begin(), kept.end(), [&](const statement &each) {
            return assigns(each.code, terms[k]) && same(operand(each.code, 1), target);
        });
        if (load == kept.end() && !same(terms[k], target)) continue;
        if (load != kept.end()) kept.erase(load);
        terms.erase(terms.begin() + long(k));
        tree rest = NULL_TREE;
        for (tree term : terms) rest = rest ? build2(code, type, rest, term) : term;
        before.resize(at);
        before.insert(before.end(), kept.begin(), kept.end());
        return build2_loc(EXPR_LOCATION(t), MODIFY_EXPR, void_type_node, target,
                          build2(code, type, target, rest));
    }
    return t;
}

static tree raised(tree flag, tree condition)
{
    tree type = TREE_TYPE(flag);
    return build2(MODIFY_EXPR, void_type_node, flag,
                  build2(BIT_IOR_EXPR, type, flag, fold_convert(type, condition)));
}

/* Until `minval` or `maxval` meets a number, its limit is infinite and it takes another path:
 *     if (fast) update; else { nonempty = true; if (x >= limit) { limit = x; fast = true; } } */
static bool read_extreme_value(tree t, statements &into)
{
    if (!is(t, COND_EXPR) || !is_temporary(operand(t, 0), "fast")) return false;
    const trees slow = flattened(operand(t, 2));
    if (slow.empty() || slow.size() > 2 || !is(slow.back(), COND_EXPR)) return false;
    tree test = operand(slow.back(), 0);
    if (!COMPARISON_CLASS_P(test) || (slow.size() == 2 && !is(slow[0], MODIFY_EXPR))) return false;
    tree term = operand(test, is_temporary(operand(test, 0), "limit"));
    for (const statement &each : read_statements(operand(t, 1))) into.push_back(each);
    if (slow.size() == 2) into.push_back({raised(operand(slow[0], 0), boolean_true_node), nullptr});
    into.push_back(
        {raised(operand(t, 0), build2(EQ_EXPR, boolean_type_node, term, term)), nullptr});
    return true;
}

/* ---- Sections that are packed for a call ---- */

/* What the statements so far have put in a part of a temporary descriptor; or null. */
static tree value_in_descriptor(tree part, const statements &before)
{
    part = unshare_expr(part);
    tree *root = &part;
    while (handled_component_p(*root)) root = &TREE_OPERAND(*root, 0);
    for (auto each = before.rbegin(); each != before.rend() && is_temporary(*root); ++each) {
        if (is_variable(each->code)) continue;
        if (!is(each->code, MODIFY_EXPR) || !is_temporary(get_base_address(operand(each->code, 0))))
            break;
        if (same(operand(each->code, 0), part)) return operand(each->code, 1);
        if (operand(each->code, 0) == *root) *root = operand(each->code, 1);
    }
    return NULL_TREE;
}

/* Whether one is contiguous is asked of a descriptor that is built for that. Asked of the strides
 * themselves, it is a question that the launcher can answer. */
static tree read_contiguity(tree t, const statements &before)
{
    if (!is(t, MODIFY_EXPR) || !is_temporary(operand(t, 0), "contiguous")) return t;
    const walk_tree_fn replace = [](tree *node, int *descends, void *list) {
        if (!is(*node, COMPONENT_REF)) return NULL_TREE;
        if (tree value = value_in_descriptor(*node, *static_cast<const statements *>(list)))
            *node = value;
        *descends = false;
        return NULL_TREE;
    };
    t = unshare_expr(t);
    walk_tree(&TREE_OPERAND(t, 1), replace, const_cast<statements *>(&before), nullptr);
    return t;
}

static statements read_list(const trees &list)
{
    statements read;
    for (size_t k = 0; k < list.size(); k++) {
        const auto loop = read_loop(list[k], k + 1 < list.size() ? list[k + 1] : NULL_TREE, read);
        if (read_extreme_value(list[k], read)) continue;
        tree code = read_extreme(read_contiguity(list[k], read), read);
        read.push_back({code, loop});
    }
    return read;
}

statements read_statements(tree t)
{
    statements list = read_list(flattened(t));
    order_concurrent(list);
    return list;
}

} // namespace weft
