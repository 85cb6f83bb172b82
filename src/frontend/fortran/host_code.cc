/* Walks a procedure's host code. It finds the loops that get hooks, and writes the sketch of
 * ir/sketch.h. A `target` or OpenACC region stays as it is, with the hooks inside it, so the
 * compiler keeps the meaning of its clauses. */
#include "host.h"

namespace weft
{

namespace
{

struct survey {
    unit_state &file;
    host_plan &plan;
    tree function;
    std::map<tree, tree *> slots;
    std::map<tree, tree> scopes; /* of variables */
    std::shared_ptr<flow> graph;
    trees around;
    host_region *region;
    bool is_in_loop;
    std::set<string> facts; /* since the last line that opened or closed */
};

} // namespace

static void survey_code(survey &s, tree t);
static void survey_statements(survey &s, const statements &list);

/* ---- The sketch ---- */

static void add_fact(survey &s, const string &line)
{
    if (s.facts.insert(line).second) s.plan.sketch += line + "\n";
}

static void add_scope(survey &s, const string &line, const std::function<void()> &contents)
{
    s.plan.sketch += line + "\n";
    s.facts.clear();
    contents();
    s.plan.sketch += "end\n";
    s.facts.clear();
}

static string sketch_symbol(const survey &s, tree decl)
{
    if (fndecl_built_in_p(decl)) return IDENTIFIER_POINTER(DECL_NAME(decl));
    if (TREE_PUBLIC(decl) || DECL_EXTERNAL(decl)) return symbol_of(decl);
    return name_of(decl) + "." + std::to_string(DECL_UID(decl)) + "." + s.file.unit->tag;
}

static void survey_expression(survey &s, tree t)
{
    visit(t, [&](tree node) {
        const string name = callee_name(node);
        if (begins(name, "GOMP_"))
            add_fact(s, "directive\tomp " + name.substr(strlen("GOMP_")));
        else if (name == "__sync_synchronize" || name == "__atomic_thread_fence")
            add_fact(s, "directive\tomp flush");
        else if (is(node, CALL_EXPR) && CALL_EXPR_FN(node))
            add_fact(s,
                     "call\t" + (name.empty() ? "*" : sketch_symbol(s, get_callee_fndecl(node))));
        else if (TREE_CODE(node) >= OMP_ATOMIC && TREE_CODE(node) <= OMP_ATOMIC_CAPTURE_NEW)
            add_fact(s, is(node, OMP_ATOMIC_READ) ? "directive\tomp atomic read"
                                                  : "directive\tomp atomic");
        else if (is_variable(node) && is_thread_local(node))
            add_fact(s, "thread-local\t" + name_of(node));
        if ((is_variable(node) || REFERENCE_CLASS_P(node)) && TREE_THIS_VOLATILE(node))
            add_fact(s, "volatile");
        return true;
    });
}

/* ---- Loops ---- */

static string hook_name(const survey &s, const char *kind, size_t number)
{
    return string("weft_") + kind + "_" + s.file.unit->tag + "_" + std::to_string(number);
}

/* `contents` surveys what the host runs if there is no launch. */
static void add_loop(survey &s, const host_loop &found, const std::function<void()> &contents)
{
    const auto loop = std::make_shared<host_loop>(found);
    loop->function = s.function;
    loop->around = s.around;
    loop->region = loop->shares ? s.region : nullptr;
    loop->hook = hook_name(s, "loop", s.plan.loops.size());
    if (!loop->place.line) loop->place = place_of(DECL_SOURCE_LOCATION(s.function));
    if (!s.graph) s.graph = flow_of(s.function);
    if (!loop->is_optional || !integer_zerop(is_worth_launching(*loop)))
        lower_loop(s.file, *s.graph, *loop);
    if (loop->kernel) s.plan.loops.push_back(loop);
    s.is_in_loop = true;
    if (loop->is_optional && loop->kernel) add_fact(s, "optional\t" + loop->hook);
    if (loop->is_optional)
        contents();
    else
        add_scope(s, "loop\t" + loop->hook, contents);
    s.is_in_loop = false;
}

static bool holds_promised_loop(const survey &s, tree t)
{
    return find_node(t, [&](tree node) {
        return node != t && is(node, OACC_LOOP) && promise_of(node, s.around);
    });
}

/* Its first construct decides. */
static bool is_launched(const survey &s, const trees &chain)
{
    tree t = chain[0];
    if (is(t, OMP_SIMD)) return construct_around(s.around, OMP_TARGET);
    if (is(t, OMP_PARALLEL) && !OMP_PARALLEL_COMBINED(t)) return !find_clause(t, OMP_CLAUSE_COPYIN);
    if (!is(t, OACC_LOOP)) return !is(t, OMP_TASKLOOP);
    const bool is_orphan = !construct_around(s.around, OACC_PARALLEL) &&
                           !construct_around(s.around, OACC_KERNELS) &&
                           !construct_around(s.around, OACC_SERIAL);
    if (is_orphan) return find_clause(t, OMP_CLAUSE_GANG);
    return promise_of(t, s.around) || !holds_promised_loop(s, t);
}

static bool shares_team(const survey &s, tree t)
{
    if (!is(t, OMP_LOOP)) return is(t, OMP_FOR);
    tree binding = find_clause(t, OMP_CLAUSE_BIND);
    if (binding) return OMP_CLAUSE_BIND_KIND(binding) == OMP_CLAUSE_BIND_PARALLEL;
    return !s.around.empty() && is(s.around.back(), OMP_PARALLEL);
}

static bool survey_marked_loop(survey &s, tree t)
{
    host_loop loop = {};
    loop.chain = combined_constructs(t);
    if (s.is_in_loop || loop.chain.empty() || !is_launched(s, loop.chain)) return false;
    loop.slot = s.slots.at(t);
    loop.shares = shares_team(s, t);
    if (!loop.shares && !s.around.empty() && is(s.around.back(), OMP_TARGET))
        loop.words = "omp target";
    for (tree each : loop.chain)
        loop.words += loop.words.empty() ? construct_name(each) : construct_name(each).substr(3);
    tree innermost = loop.chain.back(), start = TREE_VEC_ELT(OMP_FOR_INIT(innermost), 0);
    location_t at = EXPR_LOCATION(start);
    for (auto each = loop.chain.rbegin(); each != loop.chain.rend() && !place_of(at).line; ++each)
        at = EXPR_LOCATION(*each);
    loop.place = statement_from(place_of(at));
    if (is_temporary(operand(start, 0), "S")) { /* it has the place of the statement before */
        const ir_place before = place_of(at);
        loop.words = "omp workshare";
        if (before.line) loop.place = statement_from({before.file, before.line + 1, 0});
    }
    add_loop(s, loop, [&] { survey_code(s, OMP_FOR_BODY(innermost)); });
    return true;
}

/* An array statement that each thread of a team runs is that thread's own business. */
static bool is_run_once(const trees &around)
{
    for (auto each = around.rbegin(); each != around.rend(); ++each) {
        if (is(*each, OMP_SINGLE) || is(*each, OMP_MASTER) || is(*each, OMP_MASKED)) return true;
        if (is(*each, OMP_PARALLEL) || is(*each, OMP_TASK) || is_loop_construct(*each))
            return false;
    }
    return true;
}

/* In `acc kernels`, a loop that only repeats others stays around them. */
static bool is_kernels_loop(const survey &s, const statement &each)
{
    bool uses_counter = false, has_loops = false;
    visit(each.loop->body, [&](tree node) {
        uses_counter |= node == each.loop->counter;
        return true;
    });
    for (const statement &inner : each.loop->body)
        has_loops |= inner.loop || is(inner.code, OACC_LOOP);
    return construct_around(s.around, OACC_KERNELS) && (uses_counter || !has_loops) &&
           !holds_promised_loop(s, each.code);
}

/* A mask is worked out in the scope that declares the indices, so a launch stands for all that. */
static bool widen_to_mask(const survey &s, tree scope, host_loop &loop)
{
    loop.slot = s.slots.at(scope);
    loop.code = read_statements(scope);
    return fuse_mask(loop.code);
}

static bool survey_unmarked_loop(survey &s, const statement &each,
                                 const std::function<void()> &contents)
{
    if (s.is_in_loop || !s.slots.count(each.code)) return false;
    const counted_loop &read = *each.loop;
    host_loop loop = {};
    loop.slot = s.slots[each.code];
    loop.code = {each};
    loop.place = start_of_statement(EXPR_LOCATION(each.code));
    if (read.form == loop_form::concurrent) {
        loop.words = "do concurrent";
        tree scope = s.scopes[read.index];
        if (scope && EXPR_HAS_LOCATION(scope))
            loop.place = start_of_statement(EXPR_LOCATION(scope));
        if (read.is_masked && !(scope && widen_to_mask(s, scope, loop))) return false;
    } else if (!read.is_masked && is_kernels_loop(s, each)) {
        loop.words = "acc kernels";
    } else if (!read.is_masked && read.form == loop_form::array && is_run_once(s.around)) {
        loop.words = "array statement";
        loop.is_optional = true;
    } else {
        return false;
    }
    add_loop(s, loop, contents);
    return true;
}

/* ---- Other constructs ---- */

static void survey_region(survey &s, tree t)
{
    const auto region = std::make_shared<host_region>(
        host_region{s.slots.at(t), hook_name(s, "region", s.plan.regions.size()),
                    create_tmp_var_raw(boolean_type_node, "weft_hooked")});
    DECL_CONTEXT(region->flag) = s.function;
    s.plan.regions.push_back(region);
    const ir_place place = place_of(EXPR_LOCATION(t));
    const string file = place.line ? ir_file_name(s.file.unit, place.file) : "";
    host_region *outer = s.region;
    s.region = region.get();
    add_scope(s, "region\t" + region->hook + "\t" + file + ":" + std::to_string(place.line), [&] {
        for (tree c = clauses_of(t); c; c = OMP_CLAUSE_CHAIN(c))
            add_fact(s, string("clause\t") + omp_clause_code_name[OMP_CLAUSE_CODE(c)]);
        survey_code(s, OMP_BODY(t));
    });
    s.region = outer;
}

static void survey_construct(survey &s, tree t)
{
    if (survey_marked_loop(s, t)) return;
    const auto contents = [&] { survey_code(s, OMP_BODY(t)); };
    if (is(t, OMP_TARGET)) s.plan.targets.push_back(t);
    s.around.push_back(t);
    if (is(t, OMP_PARALLEL) && !s.is_in_loop) {
        survey_region(s, t);
    } else if (is(t, OMP_SINGLE) || is(t, OMP_MASTER) || is(t, OMP_MASKED)) {
        add_scope(s, "once", contents);
    } else {
        if (construct_name(t) != "omp structured block")
            add_fact(s, "directive\t" + construct_name(t));
        contents();
    }
    s.around.pop_back();
}

static void survey_statement(survey &s, tree t)
{
    if (TREE_CODE(t) >= OACC_PARALLEL && TREE_CODE(t) < OACC_CACHE) return survey_construct(s, t);
    const auto facts = [&] { survey_expression(s, t); };
    if (is(t, COND_EXPR) || is(t, SWITCH_EXPR) || is(t, LOOP_EXPR) || is(t, TRY_FINALLY_EXPR)) {
        for (int k = 0; k < TREE_OPERAND_LENGTH(t); k++)
            if (k == 0 && (is(t, COND_EXPR) || is(t, SWITCH_EXPR)))
                survey_expression(s, operand(t, 0));
            else
                survey_code(s, operand(t, k));
    } else if (!is_variable(t)) {
        const auto loop = loop_for_block_move(t);
        if (!loop || !survey_unmarked_loop(s, {t, loop}, facts)) facts();
    }
}

static void survey_statements(survey &s, const statements &list)
{
    for (const statement &each : list) {
        const auto contents = [&] { survey_statements(s, each.loop->body); };
        if (!each.loop)
            survey_statement(s, each.code);
        else if (!survey_unmarked_loop(s, each, contents))
            contents();
    }
}

static void survey_code(survey &s, tree t)
{
    survey_statements(s, read_statements(t));
}

void survey_procedure(unit_state &file, tree function, host_plan &plan)
{
    survey s = {file, plan, function, {}, {}, {}, {}, nullptr, false, {}};
    const walk_tree_fn note = [](tree *slot, int *descends, void *context) {
        survey &own = *static_cast<survey *>(context);
        *descends = !TYPE_P(*slot);
        if (EXPR_P(*slot)) own.slots[*slot] = slot;
        for (tree var = is(*slot, BIND_EXPR) ? BIND_EXPR_VARS(*slot) : NULL_TREE; var;
             var = DECL_CHAIN(var))
            own.scopes[var] = *slot;
        return NULL_TREE;
    };
    walk_tree(&DECL_SAVED_TREE(function), note, &s, nullptr);
    add_scope(s, "function\t" + sketch_symbol(s, function),
              [&] { survey_code(s, DECL_SAVED_TREE(function)); });
}

} // namespace weft
