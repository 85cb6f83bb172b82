/* Whether a variable's value may still be read, by a search along a procedure's flow of control.
 * Fortran declares everything at the top, so only this tells a loop's scratch from its results. */
#include "host.h"

namespace weft
{

struct flow_node {
    std::set<tree> uses;
    tree defined;
    std::vector<int> next;
    tree opens, closes; /* a construct; the first of `next` then follows all of it */
};

struct flow {
    tree function;
    std::vector<flow_node> nodes;
    std::map<tree, int> entries, exits, labels;
    std::set<tree> escaped, first_strides;
};

static int add_node(flow &graph, std::vector<int> next)
{
    graph.nodes.push_back({{}, NULL_TREE, std::move(next), NULL_TREE, NULL_TREE});
    return int(graph.nodes.size()) - 1;
}

static int label_node(flow &graph, tree label)
{
    if (!graph.labels.count(label)) graph.labels[label] = add_node(graph, {});
    return graph.labels[label];
}

static void note_escape(flow &graph, tree pointer)
{
    pointer = stripped(pointer);
    if (is(pointer, ADDR_EXPR)) graph.escaped.insert(get_base_address(operand(pointer, 0)));
    if (is(pointer, PARM_DECL) && has_type(pointer, REFERENCE_TYPE)) graph.escaped.insert(pointer);
}

static void add_uses(flow &graph, int node, tree t)
{
    visit(t, [&](tree each) {
        if (is_variable(each)) graph.nodes[node].uses.insert(each);
        for (int k = 0; is(each, CALL_EXPR) && k < call_expr_nargs(each); k++)
            if (may_keep(each, k) && !begins(callee_name(each), "_gfortran_"))
                note_escape(graph, CALL_EXPR_ARG(each, k));
        if (is(each, FUNCTION_DECL))
            for (const host_variable &used : host_variables_of(each))
                graph.escaped.insert(used.decl);
        return true;
    });
}

bool is_first_stride(const flow &graph, tree t)
{
    t = stripped(t);
    if (!is(t, COMPONENT_REF)) return graph.first_strides.count(t);
    tree row = operand(t, 0);
    return name_of(operand(t, 1)) == "stride" && is(row, ARRAY_REF) &&
           integer_zerop(operand(row, 1)) && is_dimensions(operand(row, 0));
}

static int add_assignment(flow &graph, tree t, int next)
{
    const int node = add_node(graph, {next});
    tree target = operand(t, 0);
    if (is(target, INDIRECT_REF) && has_type(operand(target, 0), REFERENCE_TYPE))
        target = operand(target, 0);
    if (is_variable(target))
        graph.nodes[node].defined = target;
    else
        add_uses(graph, node, target);
    add_uses(graph, node, operand(t, 1));
    if (is_variable(target) ? !is_temporary(target) || !is(TREE_TYPE(TREE_TYPE(target)), ARRAY_TYPE)
                            : !is_temporary(get_base_address(target)))
        note_escape(graph, operand(t, 1));
    return node;
}

static int add_code(flow &graph, tree t, int next);

static int add_construct(flow &graph, tree t, int next)
{
    const int exit = add_node(graph, {next}), head = add_node(graph, {exit});
    graph.nodes[exit].closes = t;
    const int body = add_code(graph, OMP_BODY(t), is_loop_construct(t) ? head : exit);
    graph.nodes[head].next.push_back(body);
    const int entry = add_node(graph, {next, head});
    graph.nodes[entry].opens = t;
    for (tree c = clauses_of(t); c; c = OMP_CLAUSE_CHAIN(c)) {
        const omp_clause_code code = OMP_CLAUSE_CODE(c);
        if (code == OMP_CLAUSE_PRIVATE || code == OMP_CLAUSE_SHARED ||
            code == OMP_CLAUSE_LASTPRIVATE)
            continue;
        for (int k = 0; k < omp_clause_num_ops[code]; k++)
            add_uses(graph, entry, OMP_CLAUSE_OPERAND(c, k));
    }
    if (!is_loop_construct(t) || !OMP_FOR_INIT(t)) return entry;
    for (tree part : {OMP_FOR_PRE_BODY(t), OMP_FOR_INIT(t), OMP_FOR_COND(t), OMP_FOR_INCR(t)})
        add_uses(graph, entry, part);
    for (int k = 0; k < TREE_VEC_LENGTH(OMP_FOR_INIT(t)); k++) {
        tree start = TREE_VEC_ELT(OMP_FOR_INIT(t), k);
        if (!mentions(operand(start, 1), operand(start, 0)))
            graph.nodes[entry].uses.erase(operand(start, 0));
    }
    return entry;
}

static int add_statement(flow &graph, tree t, int next)
{
    switch (TREE_CODE(t)) {
    case STATEMENT_LIST:
        for (auto at = tsi_last(t); !tsi_end_p(at); tsi_prev(&at))
            next = add_code(graph, tsi_stmt(at), next);
        return next;
    case BIND_EXPR: return add_node(graph, {add_code(graph, BIND_EXPR_BODY(t), next)});
    case COMPOUND_EXPR:
    case TRY_FINALLY_EXPR:
        return add_code(graph, operand(t, 0), add_code(graph, operand(t, 1), next));
    case MODIFY_EXPR: return add_assignment(graph, t, next);
    case GOTO_EXPR:
        if (is(operand(t, 0), LABEL_DECL)) return label_node(graph, operand(t, 0));
        graph.escaped.insert(graph.function);
        return next;
    case CASE_LABEL_EXPR:
    case LABEL_EXPR: {
        const int node = label_node(graph, is(t, LABEL_EXPR) ? operand(t, 0) : CASE_LABEL(t));
        graph.nodes[node].next.push_back(next);
        return node;
    }
    case LOOP_EXPR: {
        const int head = add_node(graph, {}), body = add_code(graph, operand(t, 0), head);
        graph.nodes[head].next.push_back(body);
        return head;
    }
    default: break;
    }
    if (TREE_CODE(t) >= OACC_PARALLEL && TREE_CODE(t) < OACC_CACHE)
        return add_construct(graph, t, next);
    std::vector<int> ways = {next};
    if (is(t, COND_EXPR))
        ways = {add_code(graph, operand(t, 1), next), add_code(graph, operand(t, 2), next)};
    if (is(t, SWITCH_EXPR)) {
        add_code(graph, SWITCH_BODY(t), next);
        visit(SWITCH_BODY(t), [&](tree each) {
            if (is(each, CASE_LABEL_EXPR)) ways.push_back(label_node(graph, CASE_LABEL(each)));
            return !is(each, SWITCH_EXPR);
        });
    }
    const int node = add_node(graph, is(t, RETURN_EXPR) ? std::vector<int>() : ways);
    add_uses(graph, node, is(t, COND_EXPR) || is(t, SWITCH_EXPR) ? operand(t, 0) : t);
    return node;
}

static int add_code(flow &graph, tree t, int next)
{
    if (!t) return next;
    const int entry = add_statement(graph, t, next);
    graph.entries[t] = entry;
    graph.exits[t] = next;
    return entry;
}

std::shared_ptr<flow> flow_of(tree function)
{
    const auto graph = std::make_shared<flow>();
    graph->function = function;
    add_code(*graph, DECL_SAVED_TREE(function), add_node(*graph, {}));
    /* An assumed-shape dummy's is `t = a->dim[0].stride; stride = t != 0 ? t : 1`. */
    for (tree each : {decl_function_context(function), function})
        visit(each ? DECL_SAVED_TREE(each) : NULL_TREE, [&](tree t) {
            if (!is(t, MODIFY_EXPR) || !is_temporary(operand(t, 0))) return true;
            tree value = operand(t, 1);
            if (is_first_stride(*graph, is(value, COND_EXPR) ? operand(value, 1) : value))
                graph->first_strides.insert(operand(t, 0));
            return true;
        });
    return graph;
}

/* ---- The search ---- */

bool has_escaped(const flow &graph, tree decl)
{
    return DECL_CONTEXT(decl) == graph.function ? graph.escaped.count(decl)
                                                : TREE_ADDRESSABLE(decl);
}

static bool outlives_procedure(const flow &graph, tree decl)
{
    return is_static(decl) || alias_target(decl) || !VAR_P(decl) ||
           DECL_CONTEXT(decl) != graph.function;
}

static bool is_read_from(const flow &graph, const host_loop &loop, tree decl, int start,
                         int skipped)
{
    if (graph.escaped.count(decl) || graph.escaped.count(graph.function)) return true;
    const auto ends_in = [&](tree construct) {
        const bool passes_on = (is(construct, OMP_SIMD) || is(construct, OMP_LOOP)) &&
                               !find_clause(construct, OMP_CLAUSE_PRIVATE, decl);
        return (privatises(construct, decl) && !passes_on) ||
               is_dropped_by(construct, loop.around, decl);
    };
    tree owner = NULL_TREE;
    for (tree construct : loop.around)
        if (ends_in(construct)) owner = construct;
    if (!owner && outlives_procedure(graph, decl)) return true;
    std::vector<bool> seen(graph.nodes.size());
    if (skipped >= 0) seen[skipped] = true;
    for (std::vector<int> pending = {start}; !pending.empty();) {
        const int at = pending.back();
        pending.pop_back();
        if (seen[at]) continue;
        seen[at] = true;
        const flow_node &node = graph.nodes[at];
        if (node.uses.count(decl)) return true;
        if (owner && node.closes == owner) {
            for (omp_clause_code code :
                 {OMP_CLAUSE_LASTPRIVATE, OMP_CLAUSE_REDUCTION, OMP_CLAUSE_LINEAR})
                if (find_clause(owner, code, decl)) return true;
        } else if (node.opens && privatises(node.opens, decl)) {
            pending.push_back(node.next[0]);
        } else if (node.defined != decl) {
            pending.insert(pending.end(), node.next.begin() + (node.opens != NULL_TREE),
                           node.next.end());
        }
    }
    return false;
}

bool is_live_before(const flow &graph, const host_loop &loop, tree decl)
{
    return is_read_from(graph, loop, decl, graph.entries.at(*loop.slot), -1);
}

bool is_live_after(const flow &graph, const host_loop &loop, tree decl)
{
    return is_read_from(graph, loop, decl, graph.exits.at(*loop.slot), -1);
}

bool is_live_elsewhere(const flow &graph, const host_loop &loop, tree decl)
{
    return is_read_from(graph, loop, decl, graph.exits.at(*loop.slot),
                        graph.entries.at(*loop.slot));
}

} // namespace weft
