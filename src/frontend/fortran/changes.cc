/* What a loop may write, so that the host can read all else for it. Fortran lets one object have
 * two names only through `pointer`, `target`, `equivalence` and what a callee can see. */
#include "host.h"

namespace weft
{

#define ANY_ELEMENT integer_zero_node
#define BEHIND_POINTER null_pointer_node

static tree pointer_base(tree pointer)
{
    while (is(pointer = stripped(pointer), POINTER_PLUS_EXPR) || is(pointer, SAVE_EXPR) ||
           is(pointer, TARGET_EXPR))
        pointer = operand(pointer, is(pointer, TARGET_EXPR));
    return pointer;
}

static bool is_indirection(tree t)
{
    return is(t, INDIRECT_REF) || is(t, MEM_REF);
}

static access_path path_behind(tree pointer);

static access_path path_of(tree t)
{
    if (is_indirection(t)) return path_behind(operand(t, 0));
    if (is_variable(t)) {
        tree target = alias_target(t);
        const bool has_own_storage =
            !target || (is(target, COMPONENT_REF) && has_type(operand(target, 0), RECORD_TYPE));
        return has_own_storage ? access_path{t} : path_of(target);
    }
    if (!handled_component_p(t)) return {};
    access_path path = path_of(operand(t, 0));
    const bool is_field = is(t, COMPONENT_REF) && has_type(operand(t, 0), RECORD_TYPE);
    if (!path.empty()) path.push_back(is_field ? DECL_NAME(operand(t, 1)) : ANY_ELEMENT);
    return path;
}

static access_path path_behind(tree pointer)
{
    pointer = pointer_base(pointer);
    if (is(pointer, ADDR_EXPR)) return path_of(operand(pointer, 0));
    access_path path = path_of(pointer);
    if (!path.empty()) path.push_back(BEHIND_POINTER);
    return path;
}

tree root_of(tree object)
{
    const access_path path = path_of(object);
    return path.empty() ? NULL_TREE : path[0];
}

/* The pointer through which an object is reached, unless gfortran says that it is the only way. */
static bool is_behind_any_pointer(tree t)
{
    while (handled_component_p(t)) t = operand(t, 0);
    if (is_variable(t) && alias_target(t)) return is_behind_any_pointer(alias_target(t));
    if (!is_indirection(t)) return false;
    tree pointer = pointer_base(operand(t, 0));
    if (is(pointer, ADDR_EXPR)) return is_behind_any_pointer(operand(pointer, 0));
    const bool is_array = has_type(t, ARRAY_TYPE) || pointer != stripped(operand(t, 0));
    return !TYPE_RESTRICT(TREE_TYPE(pointer)) || (!is_array && !is(pointer, PARM_DECL));
}

void find_declared(tree t, std::set<tree> &into)
{
    visit(t, [&](tree node) {
        for (tree var = is(node, BIND_EXPR) ? BIND_EXPR_VARS(node) : NULL_TREE; var;
             var = DECL_CHAIN(var))
            if (VAR_P(var) && !is_static(var) && !alias_target(var)) into.insert(var);
        return true;
    });
}

static machine_mode kind_of_store(tree type)
{
    type = innermost_element(type);
    return AGGREGATE_TYPE_P(type) ? BLKmode
                                  : TYPE_MODE(is(type, COMPLEX_TYPE) ? TREE_TYPE(type) : type);
}

static void note_store(changes &all, tree object, std::vector<access_path> &list)
{
    list.push_back(path_of(object));
    if (is_behind_any_pointer(object))
        all.through_pointers.insert(kind_of_store(TREE_TYPE(object)));
}

static bool note_changes(changes &all, tree t);

static void note_call(changes &all, tree call)
{
    const auto rest = [&](tree node) { return note_changes(all, node); };
    tree callee = CALL_EXPR_FN(call) ? get_callee_fndecl(call) : NULL_TREE;
    const bool is_library =
        callee && (fndecl_built_in_p(callee) || begins(symbol_of(callee), "_gfortran_"));
    all.calls |= !callee || !(is_library || DECL_PURE_P(callee) || TREE_READONLY(callee));
    for (const host_variable &each : host_variables_of(callee))
        if (!each.is_value) all.lent.push_back({each.decl});
    for (int k = 0; k < call_expr_nargs(call); k++) {
        tree argument = CALL_EXPR_ARG(call, k), base = stripped(argument);
        if (POINTER_TYPE_P(TREE_TYPE(argument)) && !only_reads(call, k))
            note_store(all,
                       is(base, ADDR_EXPR)
                           ? operand(base, 0)
                           : build1(INDIRECT_REF, TREE_TYPE(TREE_TYPE(argument)), argument),
                       all.lent);
        visit(is(base, ADDR_EXPR) ? operand(base, 0) : argument, rest);
    }
}

static bool note_changes(changes &all, tree t)
{
    if (is(t, MODIFY_EXPR) || is(t, INIT_EXPR)) note_store(all, operand(t, 0), all.written);
    if (is(t, ADDR_EXPR)) all.written.push_back(path_of(operand(t, 0)));
    if (is(t, OMP_ATOMIC) || is(t, OMP_ATOMIC_CAPTURE_OLD) || is(t, OMP_ATOMIC_CAPTURE_NEW) ||
        is(t, OMP_ATOMIC_READ)) {
        tree address = operand(t, 0);
        tree object = build1(INDIRECT_REF, TREE_TYPE(TREE_TYPE(address)), address);
        note_store(all, object, all.written);
        all.atomic.insert(root_of(object));
    }
    if (is(t, CALL_EXPR)) note_call(all, t);
    return !is(t, CALL_EXPR);
}

changes changes_of(const host_loop &loop)
{
    changes all = {};
    find_declared(*loop.slot, all.declared);
    visit(loop.unmarked() ? loop.code : statements{{*loop.slot, nullptr}},
          [&](tree t) { return note_changes(all, t); });
    return all;
}

/* A store behind a pointer does not change the pointer. */
static bool overlaps(const access_path &store, const access_path &read)
{
    const size_t common = std::min(store.size(), read.size());
    if (!common || store[0] != read[0]) return false;
    for (size_t k = 1; k < common; k++)
        if (store[k] != read[k] && store[k] != ANY_ELEMENT && read[k] != ANY_ELEMENT) return false;
    return std::find(store.begin() + long(common), store.end(), BEHIND_POINTER) == store.end();
}

bool is_assigned(const changes &all, tree object, bool counts_calls)
{
    const access_path path = path_of(object);
    const auto hits = [&](const access_path &store) { return overlaps(store, path); };
    return std::any_of(all.written.begin(), all.written.end(), hits) ||
           (counts_calls && std::any_of(all.lent.begin(), all.lent.end(), hits));
}

/* Iterations that are independent cannot change a descriptor that they share. */
bool may_change(const changes &all, const flow &graph, tree object, bool is_promised)
{
    bool describes = is_descriptor(TREE_TYPE(object));
    for (tree t = object; handled_component_p(t); t = operand(t, 0))
        describes |= is_descriptor(TREE_TYPE(operand(t, 0)));
    if (is_assigned(all, object, !(describes && is_promised))) return true;
    if (describes && is_promised) return false;
    tree root = root_of(object);
    if (is_temporary(root) && object == root) return false;
    const bool is_global = is_static(root) || alias_target(root);
    const bool is_exposed = is_global || is_behind_any_pointer(object);
    if (all.calls && is_exposed) return true;
    const bool is_hit =
        all.through_pointers.count(BLKmode) || all.through_pointers.count(VOIDmode) ||
        (!describes && all.through_pointers.count(kind_of_store(TREE_TYPE(object))));
    return (is_hit && is_exposed) || ((is_hit || all.calls) && has_escaped(graph, root));
}

} // namespace weft
