/* Calls and the procedures that they reach. A public one is an import even in its own file, since
 * the file offers it anyway. */
#include "lower.h"

namespace weft
{

/* ---- Host association ---- */

static bool is_internal(tree decl)
{
    return decl && DECL_SAVED_TREE(decl) && decl_function_context(decl);
}

static void find_host_variables(tree function, std::set<tree> &seen,
                                std::vector<host_variable> &found)
{
    if (!seen.insert(function).second) return;
    const auto note = [&](tree t, bool may_change) {
        t = t ? get_base_address(t) : t;
        if (!is_variable(t) || is_static(t) || alias_target(t) ||
            DECL_CONTEXT(t) != decl_function_context(function))
            return;
        auto known = std::find_if(found.begin(), found.end(),
                                  [&](const host_variable &each) { return each.decl == t; });
        if (known == found.end()) known = found.insert(known, {t, is_scalar_type(TREE_TYPE(t))});
        known->is_value &= !may_change;
    };
    visit(DECL_SAVED_TREE(function), [&](tree t) {
        if (is(t, MODIFY_EXPR) || is(t, ADDR_EXPR)) note(operand(t, 0), true);
        if (is_variable(t)) note(t, false);
        if (is(t, FUNCTION_DECL) && is_internal(t)) find_host_variables(t, seen, found);
        return true;
    });
}

std::vector<host_variable> host_variables_of(tree decl)
{
    std::set<tree> seen;
    std::vector<host_variable> found;
    if (is_internal(decl)) find_host_variables(decl, seen, found);
    return found;
}

/* ---- Procedures ---- */

bool is_transfer(tree t)
{
    return begins(callee_name(t), "_gfortran_st_");
}

static void lower_body(lowering &l, tree decl)
{
    const auto add_parameter = [&](tree variable, const ir_type *type) {
        return ir_use(l.unit,
                      ir_add_parameter(l.unit, l.function, keep(l.unit, name_of(variable)), type));
    };
    for (tree each = DECL_ARGUMENTS(decl); each; each = DECL_CHAIN(each))
        l.bindings[each] = add_parameter(each, type_of(l, TREE_TYPE(each)));
    for (const host_variable &each : host_variables_of(decl)) {
        const ir_type *type = type_of(l, TREE_TYPE(each.decl));
        l.bindings[each.decl] =
            each.is_value ? add_parameter(each.decl, type)
                          : pointee(l, add_parameter(each.decl, ir_pointer_type(l.unit, type)));
    }
    l.function->result = type_of(l, TREE_TYPE(DECL_RESULT(decl)));
    if (l.function->result != &ir_void)
        l.bindings[DECL_RESULT(decl)] = new_local(l, "result", l.function->result);
    lower_statements(l, read_statements(DECL_SAVED_TREE(decl)));
    refuse_stray_jumps(l);
}

const procedure &lower_procedure(unit_state &file, tree decl)
{
    if (file.procedures.count(decl)) return file.procedures[decl];
    procedure &made = file.procedures[decl];
    const ir_place place = place_of(DECL_SOURCE_LOCATION(decl));
    ir_function *function = ir_new_function(file.unit, keep(file.unit, name_of(decl)), place);
    lowering l = {file, file.unit, function, nullptr, &function->body, place};
    /* Most host code has one of these, and is not worth lowering. */
    tree obstacle = find_node(DECL_SAVED_TREE(decl), [](tree t) {
        return is(t, OMP_PARALLEL) || is(t, OMP_FOR) || is(t, OMP_TARGET) || is(t, OACC_PARALLEL) ||
               is(t, OACC_KERNELS);
    });
    visit(DECL_SAVED_TREE(decl), [&](tree t) {
        if (!obstacle && is_transfer(t)) obstacle = t;
        return !obstacle && !is(t, COND_EXPR);
    });
    if (obstacle && EXPR_HAS_LOCATION(obstacle)) l.place = place_of(EXPR_LOCATION(obstacle));
    if (obstacle)
        refuse(l, is_transfer(obstacle) ? "a device cannot do Fortran's input or output"
                                        : "it has '" + construct_name(obstacle) + "'");
    else
        lower_body(l, decl);
    if (l.refusals.empty()) tidy(file.unit, function);
    made = {function, l.refusals};
    return made;
}

/* ---- Calls ---- */

static string refusal_of_library_call(const string &symbol)
{
    if (symbol.find("stop") != string::npos) return "a device cannot stop the program";
    if (symbol.find("_error") != string::npos)
        return "a device cannot report a run-time error, as -fcheck and `allocate` may";
    if (is_among(symbol, "malloc calloc realloc free"))
        return "a device cannot allocate memory, as an allocatable or a temporary array needs";
    if (symbol.find("internal_") != string::npos)
        return "a device cannot copy an array for a call that needs it contiguous";
    const char *prefix = "_gfortran_";
    return "a device cannot call '" + symbol.substr(begins(symbol, prefix) ? strlen(prefix) : 0) +
           "'";
}

static ir_function *declare_external(lowering &l, tree callee, tree call,
                                     const std::vector<ir_expr *> &arguments)
{
    const string symbol = symbol_of(callee);
    const bool is_openmp = begins(symbol, "omp_") || begins(symbol, "acc_");
    ir_function *function = ir_new_function(l.unit, keep(l.unit, name_of(callee)), l.place);
    function->linkage = LINKAGE_EXTERNAL;
    function->result = type_of(l, TREE_TYPE(call));
    for (const ir_expr *each : arguments) ir_add_parameter(l.unit, function, "x", each->type);
    ir_set_text(l.unit, &function->attributes, "symbol", keep(l.unit, symbol));
    if (is_openmp || fndecl_built_in_p(callee) || begins(symbol, "_gfortran_"))
        ir_set_text(l.unit, &function->attributes, "refusal",
                    keep(l.unit, refusal_of_library_call(is_openmp ? name_of(callee) : symbol)));
    if (TREE_THIS_VOLATILE(callee)) ir_set_integer(l.unit, &function->attributes, "noreturn", 1);
    if (begins(symbol, "_gfortran_") && stdarg_p(TREE_TYPE(callee)))
        ir_set_integer(l.unit, &function->attributes, "variadic",
                       type_num_arguments(TREE_TYPE(callee)));
    return function;
}

static ir_function *helper_for(lowering &l, tree callee, std::vector<ir_expr *> &arguments)
{
    const procedure &helper = lower_procedure(l.file, callee);
    const string name = "'" + name_of(callee) + "'";
    if (!helper.function) refuse(l, "a device cannot use recursion, and " + name + " calls itself");
    for (const refusal &each : helper.refusals)
        refuse(l, "a device cannot call " + name + ": " + text_of(l.unit, each));
    if (!helper.function || !helper.refusals.empty()) return nullptr;
    for (const host_variable &each : host_variables_of(callee)) {
        if (is_privatised(l, each.decl))
            refuse(l, name + " uses its host's '" + name_of(each.decl) +
                          "', which is private here; pass it as an argument");
        arguments.push_back(each.is_value ? value_of(l, each.decl) : address_of(l, each.decl));
    }
    if (arguments.size() != size_t(helper.function->parameters.count)) {
        refuse(l, name + " is given the wrong number of arguments");
        return nullptr;
    }
    for (size_t k = 0; k < arguments.size(); k++)
        arguments[k] = converted(l, arguments[k], helper.function->parameters.items[k]->type);
    return helper.function;
}

/* The passes answer the other run-time calls. The host grants as many teams as a clause asks. */
static tree asked_teams(const lowering &l, tree call)
{
    if (!l.loop || !begins(callee_name(call), "omp_get_num_teams")) return NULL_TREE;
    for (tree construct : l.constructs)
        if (tree c = find_clause(construct, OMP_CLAUSE_NUM_TEAMS))
            return OMP_CLAUSE_NUM_TEAMS_LOWER_EXPR(c) ? NULL_TREE
                                                      : OMP_CLAUSE_NUM_TEAMS_UPPER_EXPR(c);
    return NULL_TREE;
}

ir_expr *lower_call(lowering &l, tree call)
{
    if (tree teams = asked_teams(l, call)) return value_of(l, teams);
    ir_expr *result = nullptr;
    if (lower_temporary(l, call, result)) return result;
    if (CALL_EXPR_FN(call) && lower_intrinsic(l, call, result)) return result;
    const ir_type *type = type_of(l, TREE_TYPE(call));
    tree callee = CALL_EXPR_FN(call) ? get_callee_fndecl(call) : NULL_TREE;
    if (!callee)
        return refused(l, type, "a device cannot call through a procedure pointer or a binding");
    if (is_transfer(call) || begins(symbol_of(callee), "_gfortran_transfer_"))
        return refused(l, type, "a device cannot do Fortran's input or output");
    if (begins(callee_name(call), "GOMP_") || begins(callee_name(call), "__sync"))
        return refused(l, type, "this waits for other threads or tasks");

    std::vector<ir_expr *> arguments;
    tree declared = TYPE_ARG_TYPES(TREE_TYPE(callee));
    for (int k = 0; k < call_expr_nargs(call); k++) {
        tree argument = CALL_EXPR_ARG(call, k);
        ir_expr *value = l.loop ? captured_argument(l, call, k) : nullptr;
        if (!value) value = value_of(l, argument);
        /* An absent argument is a void pointer. */
        if (declared && POINTER_TYPE_P(TREE_VALUE(declared)) && value->type->kind == TYPE_POINTER)
            value = converted(l, value, type_of(l, TREE_VALUE(declared)));
        if (declared) declared = TREE_CHAIN(declared);
        arguments.push_back(value);
    }
    ir_function *function = DECL_SAVED_TREE(callee) && !TREE_PUBLIC(callee)
                                ? helper_for(l, callee, arguments)
                                : declare_external(l, callee, call, arguments);
    if (!function) return ir_use(l.unit, ir_new_var(l.unit, "refused", type, l.place));
    arguments.push_back(nullptr);
    ir_expr *made = ir_call(l.unit, function, arguments.data());
    made->place = l.place;
    if (function->result != &ir_void) result = new_local(l, name_of(callee), function->result);
    write_stmt(writer_of(l), ir_perform(l.unit, result ? copy(l, result) : nullptr, made));
    return result;
}

} // namespace weft
