/* The loops of a directive, and the directives that stand inside a loop or a helper. */
#include "lower.h"

namespace weft
{

const char *promise_of(tree construct, const trees &around)
{
    if (!is(construct, OACC_LOOP)) return is(construct, OMP_SIMD) ? nullptr : LOOP_THREADS;
    const auto is_within = [&](tree_code code) {
        return std::any_of(around.begin(), around.end(), [&](tree t) { return is(t, code); });
    };
    if (find_clause(construct, OMP_CLAUSE_SEQ) || find_clause(construct, OMP_CLAUSE_AUTO) ||
        is_within(OACC_SERIAL))
        return nullptr;
    return find_clause(construct, OMP_CLAUSE_INDEPENDENT) || is_within(OACC_PARALLEL) ? LOOP_THREADS
                                                                                      : nullptr;
}

/* Under any other, the threads or the teams would each do all of it. */
static bool divides_work_of(tree inner, tree outer)
{
    switch (TREE_CODE(outer)) {
    case OMP_TEAMS: return is(inner, OMP_DISTRIBUTE) || is(inner, OMP_LOOP);
    case OMP_DISTRIBUTE: return is(inner, OMP_PARALLEL) || is(inner, OMP_SIMD);
    case OMP_PARALLEL: return is(inner, OMP_FOR) || is(inner, OMP_LOOP);
    default: return is(outer, OMP_FOR) && is(inner, OMP_SIMD);
    }
}

static tree only_construct_in(tree construct)
{
    trees body;
    flatten(OMP_BODY(construct), body);
    for (tree t : body) {
        if (is_temporary(t)) continue;
        if (is(t, MODIFY_EXPR) && is_temporary(operand(t, 0)) && !TREE_SIDE_EFFECTS(operand(t, 1)))
            continue;
        return t == body.back() && divides_work_of(t, construct) ? t : NULL_TREE;
    }
    return NULL_TREE;
}

trees combined_constructs(tree t)
{
    for (trees chain; t; t = only_construct_in(t)) {
        chain.push_back(t);
        if (is_loop_construct(t) && OMP_FOR_INIT(t)) return chain;
    }
    return {};
}

static counted_loop level_of(lowering &l, tree construct, int k)
{
    tree start = TREE_VEC_ELT(OMP_FOR_INIT(construct), k);
    tree test = TREE_VEC_ELT(OMP_FOR_COND(construct), k);
    tree next = operand(TREE_VEC_ELT(OMP_FOR_INCR(construct), k), 1);
    counted_loop loop = {};
    loop.counter = operand(start, 0);
    loop.first = operand(start, 1);
    loop.bound = operand(test, 1);
    loop.test = TREE_CODE(test);
    loop.step = operand(next, 1);
    /* A bound that follows an outer counter: counter * factor + term. */
    for (tree *bound : {&loop.first, &loop.bound}) {
        if (!is(*bound, TREE_VEC)) continue;
        tree type = TREE_TYPE(loop.counter);
        const auto part = [&](int n) { return fold_convert(type, TREE_VEC_ELT(*bound, n)); };
        *bound =
            fold_build2(PLUS_EXPR, type, fold_build2(MULT_EXPR, type, part(0), part(1)), part(2));
    }
    if (!is(next, PLUS_EXPR)) refuse(l, "Weft cannot read this loop's step");
    return loop;
}

static ir_stmt *lower_level(lowering &l, tree construct, int k, const char *promise)
{
    ir_stmt *made = lower_counted(l, level_of(l, construct, k));
    made->body = collected(l, [&] {
        if (k + 1 < TREE_VEC_LENGTH(OMP_FOR_INIT(construct)))
            lower_level(l, construct, k + 1, promise);
        else
            lower_statements(l, read_statements(OMP_FOR_BODY(construct)));
    });
    if (promise) ir_set_text(l.unit, &made->attributes, "parallel", promise);
    return made;
}

ir_stmt *lower_construct_loops(lowering &l, tree construct, const char *promise)
{
    lower_statements(l, read_statements(OMP_FOR_PRE_BODY(construct)));
    return lower_level(l, construct, 0, promise);
}

/* ---- Inner loops ---- */

/* A counter that is not the iteration's own would be one variable for all. */
static bool needs_own_counter(lowering &l, tree construct, tree counter)
{
    const auto known = l.bindings.find(counter);
    return find_clause(construct, OMP_CLAUSE_PRIVATE, counter) ||
           (known == l.bindings.end() && !is_privatised(l, counter));
}

static void declare_private(lowering &l, tree decl)
{
    if (lang_hooks.decls.omp_private_outer_ref(decl))
        return refuse(l,
                      "an inner directive makes the allocatable '" + name_of(decl) + "' private");
    const bool is_pointer = lang_hooks.decls.omp_privatize_by_reference(decl);
    ir_expr *local =
        declare_like(l, name_of(decl), is_pointer ? TREE_TYPE(TREE_TYPE(decl)) : TREE_TYPE(decl));
    l.bindings[decl] = is_pointer ? ir_address(l.unit, local) : local;
}

static void lower_inner_loop(lowering &l, tree t, const char *promise)
{
    trees own;
    for (tree c = clauses_of(t); c; c = OMP_CLAUSE_CHAIN(c)) {
        const omp_clause_code code = OMP_CLAUSE_CODE(c);
        if (code == OMP_CLAUSE_PRIVATE) own.push_back(OMP_CLAUSE_DECL(c));
        if (code == OMP_CLAUSE_ORDERED) promise = nullptr;
        if (code == OMP_CLAUSE_FIRSTPRIVATE && find_node(OMP_BODY(t), [&](tree node) {
                return (is(node, MODIFY_EXPR) || is(node, ADDR_EXPR)) &&
                       mentions(get_base_address(operand(node, 0)), OMP_CLAUSE_DECL(c));
            }))
            refuse(l, "an inner directive changes its firstprivate '" +
                          name_of(OMP_CLAUSE_DECL(c)) + "'");
        if (code != OMP_CLAUSE_REDUCTION) continue;
        tree type = TREE_TYPE(OMP_CLAUSE_DECL(c));
        if (AGGREGATE_TYPE_P(POINTER_TYPE_P(type) ? TREE_TYPE(type) : type)) promise = nullptr;
    }
    tree starts = is_loop_construct(t) ? OMP_FOR_INIT(t) : NULL_TREE;
    for (int k = 0; starts && k < TREE_VEC_LENGTH(starts); k++) {
        tree counter = operand(TREE_VEC_ELT(starts, k), 0);
        if (needs_own_counter(l, t, counter)) own.push_back(counter);
    }
    std::map<tree, ir_expr *> outer;
    ir_stmt *braces = put(l, STMT_BLOCK);
    braces->body = collected(l, [&] {
        for (tree decl : own) {
            if (outer.count(decl)) continue;
            outer[decl] = l.bindings.count(decl) ? l.bindings[decl] : nullptr;
            declare_private(l, decl);
        }
        l.constructs.push_back(t);
        if (starts) {
            lower_construct_loops(l, t, promise);
        } else {
            const statements body = read_statements(OMP_BODY(t));
            lower_statements(l, statements(body.begin(), body.end() - 1));
            tree inner = body.back().code;
            lower_inner_loop(l, inner,
                             is(inner, OMP_SIMD) ? promise : promise_of(inner, l.constructs));
        }
        l.constructs.pop_back();
        for (tree c = clauses_of(t); c && starts; c = OMP_CLAUSE_CHAIN(c)) {
            if (OMP_CLAUSE_CODE(c) == OMP_CLAUSE_LASTPRIVATE)
                lower_statements(l, read_statements(OMP_CLAUSE_LASTPRIVATE_STMT(c)));
            if (OMP_CLAUSE_CODE(c) == OMP_CLAUSE_LINEAR)
                lower_statements(l, read_statements(OMP_CLAUSE_LINEAR_STMT(c)));
        }
    });
    for (const auto &each : outer)
        if (each.second)
            l.bindings[each.first] = each.second;
        else
            l.bindings.erase(each.first);
}

/* ---- Sections that exclude each other ---- */

static void put_section(lowering &l, const char *kind, const string &text,
                        const std::function<void()> &action)
{
    const ir_block body = collected(l, action);
    ir_stmt *section = put(l, STMT_BLOCK);
    section->body = body;
    ir_set_text(l.unit, &section->attributes, kind, keep(l.unit, text));
}

ir_expr *lower_atomic(lowering &l, tree t)
{
    tree address = operand(t, 0), type = TREE_TYPE(TREE_TYPE(address));
    tree value = is(t, OMP_ATOMIC_READ) ? NULL_TREE : operand(t, 1);
    if (is(address, SAVE_EXPR) || is(address, TARGET_EXPR)) value_of(l, address);
    visit(value, [&](tree node) { /* what `compare` finds is used after the section too */
                                  if (is(node, TARGET_EXPR) && !l.bindings.count(operand(node, 0)))
                                      lower_statement(l, operand(node, 0));
                                  return true;
    });
    tree target = build_fold_indirect_ref(address);
    ir_expr *result = is(t, OMP_ATOMIC) ? nullptr : new_local(l, "captured", type_of(l, type));
    const bool reads = value && find_node(value, [&](tree node) { return same(node, target); });
    put_section(l, "atomic",
                !value   ? "read"
                : result ? "capture"
                : reads  ? "update"
                         : "write",
                [&] {
                    if (result && !is(t, OMP_ATOMIC_CAPTURE_NEW))
                        put_assignment(l, copy(l, result), object_of(l, target));
                    if (value) lower_assignment(l, target, value);
                    if (is(t, OMP_ATOMIC_CAPTURE_NEW))
                        put_assignment(l, copy(l, result), object_of(l, target));
                });
    return result;
}

bool lower_inner_construct(lowering &l, tree t)
{
    const auto lower_body = [&] { lower_statements(l, read_statements(OMP_BODY(t))); };
    if (is(t, OMP_ATOMIC)) {
        lower_atomic(l, t);
    } else if (is(t, OMP_CRITICAL)) {
        tree name = OMP_CRITICAL_NAME(t);
        put_section(l, "critical", name ? IDENTIFIER_POINTER(name) : "", lower_body);
    } else if (is(t, OMP_ORDERED) && OMP_BODY(t) && !OMP_ORDERED_CLAUSES(t)) {
        put_section(l, "critical", "", lower_body);
        ir_set_integer(l.unit, &l.block->last->attributes, "ordered", 1);
    } else if (string(get_tree_code_name(TREE_CODE(t))) == "omp_structured_block") {
        lower_body();
    } else if ((is_loop_construct(t) || is(t, OMP_PARALLEL)) && !is(t, OMP_TASKLOOP) &&
               !combined_constructs(t).empty()) {
        lower_inner_loop(l, t, promise_of(t, l.constructs));
    } else if (TREE_CODE(t) >= OACC_PARALLEL && TREE_CODE(t) < OMP_ATOMIC) {
        if (!is(t, OACC_CACHE)) refuse(l, "it has '" + construct_name(t) + "' inside");
    } else {
        return false;
    }
    return true;
}

} // namespace weft
