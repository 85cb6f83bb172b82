/* gfortran takes automatic arrays, and the temporaries of array expressions, from the heap. Where a
 * scope both allocates and frees one, it becomes a local array of run-time length. */
#include "lower.h"

namespace weft
{

/* The type of the elements that are reached through a pointer, or null. */
static tree elements_behind(tree pointer)
{
    if (is(pointer, COMPONENT_REF) && is_descriptor(TREE_TYPE(operand(pointer, 0))))
        return element_of_descriptor(TREE_TYPE(operand(pointer, 0)));
    tree type = innermost_element(TREE_TYPE(TREE_TYPE(pointer)));
    return VOID_TYPE_P(type) ? NULL_TREE : type;
}

static void follow_allocation(lowering &l, const statements &list, size_t first)
{
    tree allocation = stripped(operand(list[first].code, 1));
    trees names = {operand(list[first].code, 0)};
    tree element = elements_behind(names[0]);
    const auto is_name = [&](tree t) {
        return std::any_of(names.begin(), names.end(),
                           [&](tree name) { return same(name, stripped(t)); });
    };
    for (size_t k = first + 1; k < list.size(); k++) {
        tree t = list[k].code;
        if (is(t, MODIFY_EXPR) && POINTER_TYPE_P(TREE_TYPE(operand(t, 0))) &&
            is_name(operand(t, 1))) {
            names.push_back(operand(t, 0));
            if (!element) element = elements_behind(names.back());
        }
        if (element && callee_name(t) == "free" && is_name(CALL_EXPR_ARG(t, 0))) {
            l.temporaries[allocation] = l.temporaries[t] = element;
            return;
        }
    }
}

void find_temporaries(lowering &l, const statements &list, const statements &cleanup)
{
    statements all;
    for (size_t k = 0; k < list.size(); k++) {
        tree t = list[k].code;
        if (!is(t, MODIFY_EXPR) || !is_temporary(operand(t, 0)) ||
            callee_name(stripped(operand(t, 1))) != "malloc")
            continue;
        all = list;
        all.insert(all.end(), cleanup.begin(), cleanup.end());
        follow_allocation(l, all, k);
    }
}

bool lower_temporary(lowering &l, tree call, ir_expr *&result)
{
    if (!l.temporaries.count(call)) return false;
    if (callee_name(call) == "free") return true;
    const ir_type *element = type_of(l, l.temporaries[call]);
    tree bytes = CALL_EXPR_ARG(call, 0); /* is_empty ? 1 : max(bytes, 1) */
    if (is(bytes, COND_EXPR) && integer_onep(operand(bytes, 1))) bytes = operand(bytes, 2);
    if (is(bytes, MAX_EXPR) && integer_onep(operand(bytes, 1))) bytes = operand(bytes, 0);
    ir_expr *length = in_elements(l, bytes, element);
    if (!length)
        length = with_number(l, OP_DIVIDE, converted(l, value_of(l, bytes), &ir_i64),
                             double(element->bytes));
    length = builtin(l, OP_MAX, &ir_i64, {length, number(l, &ir_i64, 1)});
    ir_expr *array = new_local(l, "temporary array", ir_array_type(l.unit, element, 0));
    array->var->length = length;
    result = ir_address(l.unit, array);
    return true;
}

} // namespace weft
