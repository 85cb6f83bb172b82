/* gfortran makes `a = 0` and `a = b` of contiguous arrays one call of memset or memcpy, or one
 * assignment of an aggregate. */
#include "shapes.h"

namespace weft
{

/* The type of the numbers that a pointer leads to, or null. */
static tree numbers_behind(tree pointer)
{
    for (;; pointer = operand(pointer, 0)) {
        tree type = POINTER_TYPE_P(TREE_TYPE(pointer)) ? TREE_TYPE(TREE_TYPE(pointer)) : NULL_TREE;
        if (is(pointer, COMPONENT_REF) && is_descriptor(TREE_TYPE(operand(pointer, 0))))
            type = element_of_descriptor(TREE_TYPE(operand(pointer, 0)));
        type = type ? innermost_element(type) : void_type_node;
        if ((INTEGRAL_TYPE_P(type) || FLOAT_TYPE_P(type)) && int_size_in_bytes(type) > 1)
            return type;
        if (!CONVERT_EXPR_P(pointer) && !is(pointer, POINTER_PLUS_EXPR)) return NULL_TREE;
    }
}

static tree address_of_aggregate(tree t)
{
    if (is(t, MEM_REF)) return integer_zerop(operand(t, 1)) ? operand(t, 0) : NULL_TREE;
    if (is(t, INDIRECT_REF)) return operand(t, 0);
    return is(t, VAR_DECL) || is(t, COMPONENT_REF) ? build_fold_addr_expr(t) : NULL_TREE;
}

std::shared_ptr<counted_loop> loop_for_block_move(tree t)
{
    const string name = is(stripped(t), CALL_EXPR) ? callee_name(stripped(t)) : "";
    tree to = NULL_TREE, from = NULL_TREE, bytes = NULL_TREE;
    if (name == "memcpy" || (name == "memset" && integer_zerop(CALL_EXPR_ARG(stripped(t), 1)))) {
        to = CALL_EXPR_ARG(stripped(t), 0);
        from = name == "memcpy" ? CALL_EXPR_ARG(stripped(t), 1) : NULL_TREE;
        bytes = CALL_EXPR_ARG(stripped(t), 2);
    } else if (is(t, MODIFY_EXPR) && has_type(operand(t, 0), ARRAY_TYPE)) {
        tree value = operand(t, 1);
        const bool clears = is(value, CONSTRUCTOR) && !CONSTRUCTOR_NELTS(value);
        from = clears ? NULL_TREE : address_of_aggregate(value);
        if (TREE_CLOBBER_P(value) || (!clears && !from)) return nullptr;
        to = address_of_aggregate(operand(t, 0));
        bytes = TYPE_SIZE_UNIT(TREE_TYPE(operand(t, 0)));
    }
    tree type = to && bytes ? numbers_behind(to) : NULL_TREE;
    if (!type ||
        (from && (!numbers_behind(from) || TYPE_MODE(numbers_behind(from)) != TYPE_MODE(type))))
        return nullptr;

    counted_loop loop = {};
    tree index_type = long_integer_type_node;
    loop.form = loop_form::array;
    loop.counter = create_tmp_var_raw(index_type, "S");
    loop.first = build_zero_cst(index_type);
    loop.step = build_one_cst(index_type);
    loop.test = LT_EXPR;
    loop.bound = fold_build2(TRUNC_DIV_EXPR, index_type, fold_convert(index_type, bytes),
                             fold_convert(index_type, TYPE_SIZE_UNIT(type)));
    const auto element = [&](tree pointer) {
        tree offset = build2(MULT_EXPR, sizetype, build1(NOP_EXPR, sizetype, loop.counter),
                             TYPE_SIZE_UNIT(type));
        tree typed = build1(NOP_EXPR, build_pointer_type(type), pointer);
        return build1(INDIRECT_REF, type,
                      build2(POINTER_PLUS_EXPR, TREE_TYPE(typed), typed, offset));
    };
    loop.body = {{build2_loc(EXPR_LOCATION(t), MODIFY_EXPR, void_type_node, element(to),
                             from ? element(from) : build_zero_cst(type)),
                  nullptr}};
    return std::make_shared<counted_loop>(loop);
}

} // namespace weft
