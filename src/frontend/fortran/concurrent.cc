/* `do concurrent` leaves the order of its iterations open. gfortran nests its indices with the
 * first innermost, whatever the subscripts are, and works out a mask in a nest of its own. */
#include "shapes.h"

namespace weft
{

using nest = std::vector<counted_loop *>;

static bool is_code(const statement &each)
{
    return !is_variable(each.code) && !is(each.code, LABEL_EXPR);
}

static statements code_in(const statements &list)
{
    statements code;
    std::copy_if(list.begin(), list.end(), std::back_inserter(code), is_code);
    return code;
}

/* The loops that have nothing between them. */
static nest perfect_nest(counted_loop *outermost)
{
    nest levels = {outermost};
    for (;;) {
        const statements code = code_in(levels.back()->body);
        if (code.size() != 1 || !code[0].loop || code[0].loop->form != outermost->form) break;
        levels.push_back(code[0].loop.get());
    }
    return levels;
}

/* ---- Masks ---- */

static tree mask_index(tree t)
{
    return find_node(t, [](tree node) { return is_temporary(node, "mi"); });
}

static statements::iterator find_code(statements &list, tree_code code)
{
    return std::find_if(list.begin(), list.end(), [&](const statement &each) {
        return is(each.code, code) && mask_index(operand(each.code, 0));
    });
}

/* Drops what only serves the array of the mask's values. */
static void drop_mask_array(statements &list, tree index, tree array)
{
    tree room = NULL_TREE;
    for (const statement &each : list)
        if (is(each.code, MODIFY_EXPR) && operand(each.code, 0) == array)
            room = stripped(operand(each.code, 1));
    const auto serves = [&](const statement &each) {
        return !each.loop && !is(each.code, COND_EXPR) &&
               (mentions(each.code, index) || mentions(each.code, array) ||
                (room && mentions(each.code, room)));
    };
    list.erase(std::remove_if(list.begin(), list.end(), serves), list.end());
}

static bool take_mask(statements &list, size_t first, size_t second)
{
    counted_loop *masks = list[first].loop.get(), *work = list[second].loop.get();
    while (masks && work && find_code(work->body, COND_EXPR) == work->body.end()) {
        masks = nested_loop(*masks);
        work = nested_loop(*work);
    }
    if (!masks || !work) return false;
    const auto store = find_code(masks->body, MODIFY_EXPR);
    if (store == masks->body.end()) return false;
    tree element = operand(store->code, 0), index = mask_index(element);
    tree array = find_node(element, [](tree node) { return is_temporary(node, "temp"); });
    if (!array) return false;
    const auto test = find_code(work->body, COND_EXPR);
    test->code = build3_loc(EXPR_LOCATION(test->code), COND_EXPR, void_type_node,
                            operand(store->code, 1), operand(test->code, 1), NULL_TREE);
    /* With a step that varies, each nest starts by working out the index from its own counter. */
    work->body.insert(test, masks->body.begin() + (masks->counter != masks->index), store);
    drop_mask_array(work->body, index, array);
    list.erase(list.begin() + long(first));
    drop_mask_array(list, index, array);
    return true;
}

/* ---- The order of the indices ---- */

/* Larger for a later subscript. Strides' temporaries are numbered in order. */
static int64_t rank_of_stride(tree stride)
{
    stride = stripped(stride);
    if (tree_fits_shwi_p(stride)) return std::abs(tree_to_shwi(stride));
    if (is_variable(stride)) return int64_t(DECL_UID(stride)) << 32;
    tree row = is(stride, COMPONENT_REF) ? operand(stride, 0) : NULL_TREE;
    if (!is(row, ARRAY_REF) || !tree_fits_shwi_p(operand(row, 1))) return INT64_MAX;
    return (tree_to_shwi(operand(row, 1)) + 1) << 32;
}

static void rank_terms(tree sum, int64_t rank, const nest &levels, std::map<tree, int64_t> &ranks)
{
    sum = stripped(sum);
    if (is(sum, PLUS_EXPR) || is(sum, MINUS_EXPR)) {
        for (int k = 0; k < 2; k++) rank_terms(operand(sum, k), rank, levels, ranks);
    } else if (is(sum, MULT_EXPR)) {
        for (int k = 0; k < 2; k++)
            rank_terms(operand(sum, k), std::max(rank, rank_of_stride(operand(sum, !k))), levels,
                       ranks);
    } else {
        for (const counted_loop *level : levels)
            if (level->counter == sum) ranks.emplace(sum, rank);
    }
}

/* Each subscript votes on each pair of indices that it has. */
static void order_indices(const nest &levels)
{
    std::map<tree, int> outwards;
    const auto vote = [&](tree node) {
        if (!is(node, ARRAY_REF) && !is(node, POINTER_PLUS_EXPR)) return true;
        tree subscript = stripped(operand(node, 1));
        if (is(node, POINTER_PLUS_EXPR) && is(subscript, MULT_EXPR))
            subscript = operand(subscript, 0);
        std::map<tree, int64_t> ranks;
        rank_terms(subscript, 0, levels, ranks);
        for (const auto &a : ranks)
            for (const auto &b : ranks)
                outwards[a.first] += (a.second > b.second) - (a.second < b.second);
        return true;
    };
    visit(levels.back()->body, vote);
    std::vector<counted_loop> headers;
    for (const counted_loop *level : levels) {
        if (is_temporary(level->counter, "count")) return;
        for (const counted_loop *other : levels)
            if (mentions(level->first, other->counter) || mentions(level->bound, other->counter))
                return;
        headers.push_back(*level);
    }
    std::stable_sort(headers.begin(), headers.end(),
                     [&](const counted_loop &a, const counted_loop &b) {
                         return outwards[a.counter] > outwards[b.counter];
                     });
    for (size_t k = 0; k < levels.size(); k++) {
        levels[k]->counter = headers[k].counter;
        levels[k]->first = headers[k].first;
        levels[k]->bound = headers[k].bound;
        levels[k]->step = headers[k].step;
        levels[k]->test = headers[k].test;
    }
}

/* An inner construct declares its indices, and they are to be known at any level. */
static void lift_declarations(const nest &levels, statements &list)
{
    for (size_t k = 0; k + 1 < levels.size(); k++) {
        statements &body = levels[k]->body;
        const auto rest =
            std::stable_partition(body.begin(), body.end(),
                                  [](const statement &each) { return !is_variable(each.code); });
        list.insert(list.begin(), rest, body.end());
        body.erase(rest, body.end());
    }
}

static void order_nest(counted_loop *outermost, statements &list)
{
    const nest levels = perfect_nest(outermost);
    order_indices(levels);
    lift_declarations(levels, list);
}

void order_concurrent(statements &list)
{
    for (const statement &each : statements(list)) {
        if (!each.loop) continue;
        if (each.loop->form == loop_form::concurrent && !each.loop->is_masked)
            order_nest(each.loop.get(), list);
        order_concurrent(perfect_nest(each.loop.get()).back()->body);
    }
}

bool fuse_mask(statements &list)
{
    while (!list.empty() && !list.back().loop) {
        tree last = list.back().code;
        if (is_code(list.back()) && callee_name(last) != "free") return false;
        list.pop_back();
    }
    std::vector<size_t> loops;
    for (size_t k = 0; k < list.size(); k++)
        if (list[k].loop) loops.push_back(k);
    if (loops.size() != 2 || !take_mask(list, loops[0], loops[1])) return false;
    order_nest(list.back().loop.get(), list);
    return true;
}

} // namespace weft
