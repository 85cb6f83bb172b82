/* Questions about GENERIC. */
#include "generic.h"

namespace weft
{

tree stripped(tree t)
{
    for (;;) {
        if (CONVERT_EXPR_P(t) || is(t, NON_LVALUE_EXPR) || is(t, ANNOTATE_EXPR))
            t = operand(t, 0);
        else if (callee_name(t) == "expect")
            t = CALL_EXPR_ARG(t, 0);
        else
            return t;
    }
}

void visit(tree t, const std::function<bool(tree)> &action)
{
    const walk_tree_fn step = [](tree *node, int *descends, void *context) {
        const auto &act = *static_cast<const std::function<bool(tree)> *>(context);
        *descends = !TYPE_P(*node) && act(*node);
        return NULL_TREE;
    };
    walk_tree(&t, step, const_cast<std::function<bool(tree)> *>(&action), nullptr);
}

tree find_node(tree t, const std::function<bool(tree)> &test)
{
    tree found = NULL_TREE;
    visit(t, [&](tree node) {
        if (!found && test(node)) found = node;
        return !found;
    });
    return found;
}

bool mentions(tree t, tree wanted)
{
    return find_node(t, [&](tree node) { return node == wanted; });
}

bool same(tree a, tree b)
{
    return a == b || operand_equal_p(a, b, OEP_MATCH_SIDE_EFFECTS);
}

void flatten(tree t, trees &into)
{
    if (is(t, STATEMENT_LIST)) {
        for (auto at = tsi_start(t); !tsi_end_p(at); tsi_next(&at)) flatten(tsi_stmt(at), into);
    } else if (is(t, BIND_EXPR)) {
        for (tree var = BIND_EXPR_VARS(t); var; var = DECL_CHAIN(var))
            if (VAR_P(var) && !is_static(var) && !alias_target(var)) into.push_back(var);
        flatten(BIND_EXPR_BODY(t), into);
    } else if (is(t, COMPOUND_EXPR)) {
        flatten(operand(t, 0), into);
        flatten(operand(t, 1), into);
    } else if (t && !IS_EMPTY_STMT(t) && !DECL_P(t) && !is(t, PREDICT_EXPR) && !is(t, DECL_EXPR) &&
               !is(t, DEBUG_BEGIN_STMT)) {
        into.push_back(t);
    }
}

/* ---- Declarations ---- */

string name_of(tree decl)
{
    const string name = DECL_NAME(decl) ? IDENTIFIER_POINTER(DECL_NAME(decl)) : "temporary";
    return name.substr(0, name.find('.', 1));
}

string shown_name(tree decl)
{
    static const std::map<string, string> words = {
        {"S", "subscript"},      {"count", "number"},    {"val", "the result"},
        {"limit", "the result"}, {"fast", "any number"}, {"nonempty", "any element"}};
    const auto found = words.find(name_of(decl));
    return is_temporary(decl) && found != words.end() ? found->second : name_of(decl);
}

bool is_temporary(tree t, const char *name)
{
    return is(t, VAR_DECL) && DECL_ARTIFICIAL(t) && !is_static(t) && (!name || name_of(t) == name);
}

string symbol_of(tree decl)
{
    const char *symbol = IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(decl));
    return symbol + (*symbol == '*');
}

bool is_static(tree decl)
{
    return VAR_P(decl) && (TREE_STATIC(decl) || DECL_EXTERNAL(decl));
}

tree alias_target(tree decl)
{
    return VAR_P(decl) && DECL_HAS_VALUE_EXPR_P(decl) ? DECL_VALUE_EXPR(decl) : NULL_TREE;
}

bool is_thread_local(tree decl)
{
    if (alias_target(decl)) decl = get_base_address(alias_target(decl));
    return is_static(decl) && DECL_THREAD_LOCAL_P(decl);
}

/* ---- Types ---- */

static tree field_named(tree type, const char *name)
{
    if (!is(type, RECORD_TYPE)) return NULL_TREE;
    for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field))
        if (DECL_NAME(field) && id_equal(DECL_NAME(field), name)) return field;
    return NULL_TREE;
}

/* The flag is GFC_DESCRIPTOR_TYPE_P. */
bool is_descriptor(tree type)
{
    return is(type, RECORD_TYPE) && TYPE_LANG_FLAG_1(type) && field_named(type, "dtype");
}

bool is_dimensions(tree t)
{
    return is(t, COMPONENT_REF) && has_type(t, ARRAY_TYPE) &&
           is_descriptor(TREE_TYPE(operand(t, 0)));
}

/* The header with array_descr_info needs one that plugins are not given, so this is its start. */
tree element_of_descriptor(tree type)
{
    struct {
        int rank, ordering;
        tree element, rest[256];
    } info = {};
    lang_hooks.types.get_array_descr_info(type, reinterpret_cast<array_descr_info *>(&info));
    return info.element;
}

tree component(tree record, const char *name)
{
    tree field = field_named(TREE_TYPE(record), name);
    return field ? build3(COMPONENT_REF, TREE_TYPE(field), record, field, NULL_TREE) : NULL_TREE;
}

tree size_of_described(tree descriptor)
{
    tree dims = component(descriptor, "dim"), type = TREE_TYPE(component(descriptor, "offset"));
    tree last = build4(ARRAY_REF, TREE_TYPE(TREE_TYPE(dims)), dims,
                       TYPE_MAX_VALUE(TYPE_DOMAIN(TREE_TYPE(dims))), NULL_TREE, NULL_TREE);
    tree gap = build2(MINUS_EXPR, type, component(last, "ubound"), component(last, "lbound"));
    tree size = build2(MULT_EXPR, type, build2(PLUS_EXPR, type, gap, build_one_cst(type)),
                       component(last, "stride"));
    tree data = component(descriptor, "data");
    return build3(COND_EXPR, type,
                  build2(NE_EXPR, boolean_type_node, data, build_zero_cst(TREE_TYPE(data))),
                  build2(MAX_EXPR, type, size, build_zero_cst(type)), build_zero_cst(type));
}

bool is_scalar_type(tree type)
{
    return INTEGRAL_TYPE_P(type) || SCALAR_FLOAT_TYPE_P(type) || POINTER_TYPE_P(type);
}

tree innermost_element(tree type)
{
    while (is(type, ARRAY_TYPE)) type = TREE_TYPE(type);
    return type;
}

/* ---- Calls ---- */

string callee_name(tree call)
{
    tree callee = is(call, CALL_EXPR) && CALL_EXPR_FN(call) ? get_callee_fndecl(call) : NULL_TREE;
    if (!callee) return "";
    if (!fndecl_built_in_p(callee)) return symbol_of(callee);
    const string name = IDENTIFIER_POINTER(DECL_NAME(callee));
    return begins(name, "__builtin_") ? name.substr(strlen("__builtin_")) : name;
}

/* gfortran records intents in an attribute, with two letters for the result and each argument. */
static char intent_of(tree call, int argument)
{
    tree callee = CALL_EXPR_FN(call) ? get_callee_fndecl(call) : NULL_TREE;
    if (!callee) return '.';
    if (DECL_PURE_P(callee) || TREE_READONLY(callee)) return 'r';
    tree spec = lookup_attribute("fn spec", TYPE_ATTRIBUTES(TREE_TYPE(callee)));
    const string letters = spec ? TREE_STRING_POINTER(TREE_VALUE(TREE_VALUE(spec))) : "";
    const size_t at = 2 + 2 * size_t(argument);
    return at < letters.size() ? char(TOLOWER(letters[at])) : 'w';
}

bool may_keep(tree call, int argument)
{
    return intent_of(call, argument) == '.';
}

bool only_reads(tree call, int argument)
{
    return intent_of(call, argument) == 'r';
}

/* ---- Constructs ---- */

bool is_loop_construct(tree t)
{
    return is(t, OMP_FOR) || is(t, OMP_SIMD) || is(t, OMP_DISTRIBUTE) || is(t, OMP_LOOP) ||
           is(t, OMP_TASKLOOP) || is(t, OACC_LOOP);
}

tree clauses_of(tree t)
{
    return TREE_CODE(t) >= OACC_PARALLEL && TREE_CODE(t) <= OMP_SCAN ? OMP_CLAUSES(t) : NULL_TREE;
}

tree find_clause(tree construct, omp_clause_code code, tree decl)
{
    for (tree c = clauses_of(construct); c; c = OMP_CLAUSE_CHAIN(c))
        if (OMP_CLAUSE_CODE(c) == code && (!decl || OMP_CLAUSE_DECL(c) == decl)) return c;
    return NULL_TREE;
}

bool is_counter_of(tree construct, tree decl)
{
    tree starts = is_loop_construct(construct) ? OMP_FOR_INIT(construct) : NULL_TREE;
    for (int k = 0; starts && k < TREE_VEC_LENGTH(starts); k++)
        if (operand(TREE_VEC_ELT(starts, k), 0) == decl) return true;
    return false;
}

bool privatises(tree construct, tree decl)
{
    for (omp_clause_code code : {OMP_CLAUSE_PRIVATE, OMP_CLAUSE_FIRSTPRIVATE,
                                 OMP_CLAUSE_LASTPRIVATE, OMP_CLAUSE_REDUCTION, OMP_CLAUSE_LINEAR})
        if (find_clause(construct, code, decl)) return true;
    if (is_counter_of(construct, decl)) return true;
    tree rule = find_clause(construct, OMP_CLAUSE_DEFAULT);
    return rule &&
           (OMP_CLAUSE_DEFAULT_KIND(rule) == OMP_CLAUSE_DEFAULT_PRIVATE ||
            OMP_CLAUSE_DEFAULT_KIND(rule) == OMP_CLAUSE_DEFAULT_FIRSTPRIVATE) &&
           !find_clause(construct, OMP_CLAUSE_SHARED, decl) && !is_thread_local(decl) &&
           lang_hooks.decls.omp_predetermined_sharing(decl) != OMP_CLAUSE_DEFAULT_SHARED;
}

string construct_name(tree t)
{
    if (is(t, OMP_FOR)) return "omp do";
    string name = get_tree_code_name(TREE_CODE(t));
    std::replace(name.begin(), name.end(), '_', ' ');
    return begins(name, "oacc") ? name.substr(1) : name;
}

} // namespace weft
