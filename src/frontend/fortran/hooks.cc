/* Puts the calls that <weft/abi_loop.h> shows around the program's own loops and regions. */
#include "host.h"

#include <varasm.h>

namespace weft
{

/* Fewer are not worth a call. A sum of fewer is added in order, on every device. */
enum { FEWEST_ELEMENTS = 64 };

/* ---- Making trees ---- */

static tree sequence(const trees &list)
{
    tree all = alloc_stmt_list();
    for (tree each : list) append_to_statement_list_force(each, &all);
    return all;
}

static tree assignment(tree target, tree value)
{
    return build2(MODIFY_EXPR, void_type_node, target, fold_convert(TREE_TYPE(target), value));
}

static tree when(tree condition, tree yes, tree no = NULL_TREE)
{
    return build3(COND_EXPR, void_type_node, condition, yes,
                  no ? no : build_empty_stmt(UNKNOWN_LOCATION));
}

static tree both(tree a, tree b)
{
    return fold_build2(TRUTH_ANDIF_EXPR, boolean_type_node, a, b);
}

static tree differs(tree value, int number)
{
    return build2(NE_EXPR, boolean_type_node, value, build_int_cst(TREE_TYPE(value), number));
}

static tree new_variable(tree function, tree type, const char *name)
{
    tree var = create_tmp_var_raw(type, name);
    DECL_CONTEXT(var) = function;
    return var;
}

static tree scope(const trees &variables, const trees &code)
{
    for (size_t k = 0; k + 1 < variables.size(); k++) DECL_CHAIN(variables[k]) = variables[k + 1];
    tree made = build3(BIND_EXPR, void_type_node, variables[0], sequence(code), NULL_TREE);
    TREE_SIDE_EFFECTS(made) = 1;
    return made;
}

static tree words_variable(tree function, int64_t count, const char *name)
{
    tree var = new_variable(function, build_array_type_nelts(ptr_type_node, count), name);
    TREE_ADDRESSABLE(var) = 1;
    return var;
}

static tree declare_weakly(const string &name, tree result, tree second_parameter)
{
    tree hook = build_fn_decl(
        name.c_str(), build_function_type_list(result, ptr_type_node, second_parameter, NULL_TREE));
    SET_DECL_ASSEMBLER_NAME(hook, DECL_NAME(hook));
    declare_weak(hook);
    return hook;
}

static tree declare_hook(const string &name, tree second_parameter)
{
    tree hook = declare_weakly(name, integer_type_node, second_parameter);
    DECL_VISIBILITY(hook) = VISIBILITY_HIDDEN;
    DECL_VISIBILITY_SPECIFIED(hook) = 1;
    return hook;
}

static tree exists(tree hook)
{
    return differs(build_fold_addr_expr(hook), 0);
}

static tree pointer_to(tree var)
{
    return fold_convert(ptr_type_node, build_fold_addr_expr(var));
}

/* ---- Conditions ---- */

/* A clause's value is in a temporary, which an outer part of the construct may assign. */
static tree value_before(tree value, tree outermost)
{
    tree setting = find_node(OMP_BODY(outermost), [&](tree node) {
        return is(node, MODIFY_EXPR) && is_temporary(value) && operand(node, 0) == value;
    });
    return unshare_expr(setting ? operand(setting, 1) : value);
}

/* A program may count on one thread where it asks for one. */
static tree wants_threads(const trees &chain)
{
    tree all = boolean_true_node;
    for (tree construct : chain) {
        if (!is(construct, OMP_PARALLEL)) continue;
        if (tree c = find_clause(construct, OMP_CLAUSE_IF))
            all = both(all, differs(value_before(OMP_CLAUSE_IF_EXPR(c), chain[0]), 0));
        if (tree c = find_clause(construct, OMP_CLAUSE_NUM_THREADS))
            all = both(all, differs(value_before(OMP_CLAUSE_NUM_THREADS_EXPR(c), chain[0]), 1));
    }
    return all;
}

tree is_worth_launching(const host_loop &loop)
{
    std::set<tree> inner;
    find_declared(*loop.slot, inner);
    tree type = long_integer_type_node, count = build_one_cst(type);
    for (const counted_loop *level = loop.unmarked(); level; level = nested_loop(*level)) {
        tree first = level->first ? level->first : level->counter;
        tree way = fold_build2(MINUS_EXPR, type, fold_convert(type, unshare_expr(level->bound)),
                               fold_convert(type, unshare_expr(first)));
        if (find_node(way, [&](tree node) { return inner.count(node); })) return boolean_true_node;
        inner.insert(level->counter);
        way = fold_build2(PLUS_EXPR, type, fold_build1(ABS_EXPR, type, way),
                          build_int_cst(type, level->test != LT_EXPR));
        count = fold_build2(MULT_EXPR, type, count, way);
    }
    return fold_build2(GE_EXPR, boolean_type_node, count, build_int_cst(type, FEWEST_ELEMENTS));
}

static tree may_launch(const host_loop &loop, tree hook)
{
    tree condition = both(exists(hook), wants_threads(loop.chain));
    if (loop.region) condition = both(condition, loop.region->flag);
    if (loop.is_optional) condition = both(condition, is_worth_launching(loop));
    /* Teams run one after another on the host, and each would launch the whole loop. */
    tree first = loop.chain.empty() ? NULL_TREE : loop.chain[0];
    if (is(first, OMP_DISTRIBUTE) || (is(first, OMP_LOOP) && !loop.shares)) {
        tree teams = build_call_expr(builtin_decl_explicit(BUILT_IN_OMP_GET_NUM_TEAMS), 0);
        condition = both(condition, build2(EQ_EXPR, boolean_type_node, teams, integer_one_node));
    }
    return condition;
}

/* ---- Loops ---- */

static tree store_capture(tree block, const capture &each)
{
    tree value = each.value, type = TREE_TYPE(value);
    if (is(value, ADDR_EXPR)) TREE_ADDRESSABLE(get_base_address(operand(value, 0))) = 1;
    if (POINTER_TYPE_P(type)) type = ptr_type_node;
    if (INTEGRAL_TYPE_P(type)) type = build_nonstandard_integer_type(8 * each.var->type->bytes, 0);
    return assignment(build2(MEM_REF, type, build_fold_addr_expr(block),
                             build_int_cst(build_pointer_type(char_type_node), each.var->offset)),
                      value);
}

/* The original, which for an unmarked loop now ends at a label of its own. */
static tree fallback(const host_loop &loop)
{
    tree original = *loop.slot;
    if (!is(original, LOOP_EXPR)) return original;
    tree label = create_artificial_label(UNKNOWN_LOCATION);
    DECL_CONTEXT(label) = loop.function;
    visit(original, [&](tree node) {
        if (is(node, GOTO_EXPR) && operand(node, 0) == loop.unmarked()->exit)
            GOTO_DESTINATION(node) = label;
        return true;
    });
    return sequence({original, build1(LABEL_EXPR, void_type_node, label)});
}

static void add_loop_hook(const host_loop &loop)
{
    tree hook = declare_hook(loop.hook, NULL_TREE);
    tree block =
        words_variable(loop.function, loop.kernel->argument_bytes / 8 + 1, "weft_captures");
    tree is_tried = new_variable(loop.function, boolean_type_node, "weft_tried");
    tree answer = new_variable(loop.function, integer_type_node, "weft_done");
    trees launch;
    for (const capture &each : loop.captures) launch.push_back(store_capture(block, each));
    launch.push_back(assignment(answer, build_call_expr(hook, 1, pointer_to(block))));
    tree wait = loop.shares && !find_clause(loop.chain[0], OMP_CLAUSE_NOWAIT)
                    ? when(differs(answer, WEFT_ABI_LOOP_MET),
                           build_call_expr(builtin_decl_explicit(BUILT_IN_GOMP_BARRIER), 0))
                    : build_empty_stmt(UNKNOWN_LOCATION);
    const void *const ending = WEFT_ABI_LOOP_END;
    tree end = build_call_expr(hook, 1, build_int_cst(ptr_type_node, intptr_t(ending)));
    tree condition = may_launch(loop, hook);
    *loop.slot =
        scope({is_tried, answer},
              {assignment(is_tried, condition), assignment(answer, integer_zero_node),
               when(is_tried, scope({block}, launch)),
               when(differs(answer, 0), wait, sequence({fallback(loop), when(is_tried, end)}))});
}

/* ---- Regions ---- */

static tree add_clause(tree construct, omp_clause_code code, tree value)
{
    tree clause = build_omp_clause(EXPR_LOCATION(construct), code);
    OMP_CLAUSE_OPERAND(clause, 0) = value;
    OMP_CLAUSE_CHAIN(clause) = OMP_CLAUSES(construct);
    return OMP_CLAUSES(construct) = clause;
}

static void add_region_hook(const host_region &region)
{
    tree construct = *region.slot, function = DECL_CONTEXT(region.flag);
    tree hook = declare_hook(region.hook, integer_type_node);
    tree team = words_variable(function, WEFT_ABI_TEAM_WORDS, "weft_team");
    tree has_team = new_variable(function, boolean_type_node, "weft_has_team");
    const auto step = [&](int which) {
        return build_call_expr(hook, 2, pointer_to(team), build_int_cst(integer_type_node, which));
    };
    tree is_hooked = both(exists(hook), wants_threads({construct}));
    tree rule = find_clause(construct, OMP_CLAUSE_IF);
    tree wanted = rule ? differs(OMP_CLAUSE_IF_EXPR(rule), 0) : boolean_true_node;
    if (!rule)
        OMP_CLAUSE_IF_MODIFIER(rule = add_clause(construct, OMP_CLAUSE_IF, NULL_TREE)) = ERROR_MARK;
    OMP_CLAUSE_IF_EXPR(rule) = has_team;
    add_clause(construct, OMP_CLAUSE_SHARED, team);
    add_clause(construct, OMP_CLAUSE_FIRSTPRIVATE, region.flag);
    OMP_PARALLEL_COMBINED(construct) = 0;
    tree body = build3(BIND_EXPR, void_type_node, NULL_TREE,
                       sequence({when(region.flag, step(WEFT_ABI_JOIN)), OMP_BODY(construct),
                                 when(region.flag, step(WEFT_ABI_LEAVE))}),
                       NULL_TREE);
    TREE_SIDE_EFFECTS(body) = 1;
    OMP_BODY(construct) = body;
    *region.slot = scope({team, has_team, region.flag},
                         {assignment(region.flag, is_hooked), assignment(has_team, wanted),
                          when(both(region.flag, differs(step(WEFT_ABI_OPEN), 0)),
                               assignment(has_team, boolean_false_node)),
                          construct});
}

/* Its launches are queued anyway, and on the host a deferred one may outlive its variables. */
static void run_at_once(tree target)
{
    for (tree *link = &OMP_CLAUSES(target); *link;)
        if (OMP_CLAUSE_CODE(*link) == OMP_CLAUSE_NOWAIT)
            *link = OMP_CLAUSE_CHAIN(*link);
        else
            link = &OMP_CLAUSE_CHAIN(*link);
}

/* Inner statements come first, since their slots are in the outer ones. */
void add_hooks(host_plan &plan)
{
    for (tree target : plan.targets) run_at_once(target);
    for (const auto &loop : plan.loops) add_loop_hook(*loop);
    for (auto region = plan.regions.rbegin(); region != plan.regions.rend(); ++region)
        add_region_hook(**region);
}

/* ---- Arrays on the stack. One without a mark is copied for each launch. ---- */

/* Only whole pages can stay on a device, so a smaller array gains little. */
enum { LEAST_MARKED_BYTES = 32 << 10 };

void mark_stack_arrays(tree function)
{
    static tree begin, end;
    if (lookup_attribute("oacc function", DECL_ATTRIBUTES(function))) return;
    trees scopes;
    visit(DECL_SAVED_TREE(function), [&](tree t) {
        if (is(t, BIND_EXPR)) scopes.push_back(t);
        return !clauses_of(t) && !is(t, OMP_PARALLEL) && !is(t, LOOP_EXPR);
    });
    for (tree each : scopes) {
        for (tree var = BIND_EXPR_VARS(each); var; var = DECL_CHAIN(var)) {
            if (!VAR_P(var) || is_static(var) || alias_target(var) || DECL_ARTIFICIAL(var) ||
                int_size_in_bytes(TREE_TYPE(var)) < LEAST_MARKED_BYTES || !TREE_ADDRESSABLE(var))
                continue;
            if (!begin) {
                begin = declare_weakly("weft_abi_stack_begin", void_type_node, size_type_node);
                end = declare_weakly("weft_abi_stack_end", void_type_node, NULL_TREE);
            }
            tree bytes = fold_convert(size_type_node, TYPE_SIZE_UNIT(TREE_TYPE(var)));
            BIND_EXPR_BODY(each) =
                sequence({when(exists(begin), build_call_expr(begin, 2, pointer_to(var), bytes)),
                          build2(TRY_FINALLY_EXPR, void_type_node, BIND_EXPR_BODY(each),
                                 when(exists(end), build_call_expr(end, 1, pointer_to(var))))});
        }
    }
}

} // namespace weft
