/* Decides what each variable from outside a loop is inside it, as lowering first meets it: a
 * private local, a value, or an address.
 *
 * The host reads every scalar that the loop cannot change, and so each array's address, offset and
 * strides. A kernel then sees plain pointers and integers, and no descriptors. */
#include "host.h"

namespace weft
{

static ir_var *add_capture(lowering &l, const string &stem, const ir_type *type, tree value)
{
    const std::vector<capture> &all = l.loop->site.captures;
    string name = stem;
    const auto has_name = [&](const capture &each) { return each.var->name == name; };
    for (int k = 2; std::any_of(all.begin(), all.end(), has_name); k++)
        name = stem + "." + std::to_string(k);
    ir_var *var = ir_new_var(l.unit, keep(l.unit, name), type, l.function->place);
    var->storage = VAR_PARAMETER;
    l.loop->site.captures.push_back({var, value});
    return var;
}

static void mark(lowering &l, ir_var *var, const char *attribute)
{
    ir_set_integer(l.unit, &var->attributes, attribute, 1);
}

bool is_privatised(const lowering &l, tree decl)
{
    return std::any_of(l.constructs.begin(), l.constructs.end(),
                       [&](tree construct) { return privatises(construct, decl); });
}

/* Whether the declaration is of a pointer that stands for the user's variable. */
static bool is_indirect(const lowering &l, tree decl)
{
    if (!POINTER_TYPE_P(TREE_TYPE(decl)) || VOID_TYPE_P(TREE_TYPE(TREE_TYPE(decl)))) return false;
    if (has_type(decl, REFERENCE_TYPE) && !is(TREE_TYPE(TREE_TYPE(decl)), ARRAY_TYPE)) return true;
    return (copy_made_by(l.loop->site, decl) || is_privatised_around(l.loop->site, decl)) &&
           lang_hooks.decls.omp_privatize_by_reference(decl);
}

static tree object_named(const lowering &l, tree decl)
{
    return is_indirect(l, decl) ? build_fold_indirect_ref(decl) : decl;
}

static bool is_allocatable_array(const lowering &l, tree decl)
{
    return is_descriptor(TREE_TYPE(object_named(l, decl))) &&
           lang_hooks.decls.omp_private_outer_ref(decl);
}

/* Leaves out a copy that nothing changes. */
static unsigned needed_copy(const lowering &l, tree decl)
{
    const unsigned copy = copy_made_by(l.loop->site, decl);
    if (copy != (COPY_PRIVATE | COPY_FIRST)) return copy;
    tree object = object_named(l, decl);
    const changes &all = l.loop->changed;
    const bool changes_elements =
        is_allocatable_array(l, decl) &&
        is_assigned(all, build1(INDIRECT_REF, char_type_node, component(object, "data")), true);
    return is_assigned(all, object, true) || changes_elements ? copy : 0;
}

/* ---- Values ---- */

/* A dummy argument is there or is null, and so is what a polymorphic one holds. */
static bool can_follow(tree pointer)
{
    if (!is(pointer, COMPONENT_REF)) return is(pointer, PARM_DECL);
    tree holder = TYPE_IDENTIFIER(TREE_TYPE(operand(pointer, 0)));
    const string name = holder ? IDENTIFIER_POINTER(holder) : "";
    return name_of(operand(pointer, 1)) == "_data" && begins(name, "__class") && name.back() == 't';
}

/* The variable from which the host can read it without risk; or null. */
static tree readable_from(tree t)
{
    for (; !is_variable(t); t = operand(t, 0)) {
        const bool is_bound =
            is(t, ARRAY_REF) && is(operand(t, 1), INTEGER_CST) && is_dimensions(operand(t, 0));
        if (TREE_THIS_VOLATILE(t) ||
            !(is(t, COMPONENT_REF) || is(t, REALPART_EXPR) || is(t, IMAGPART_EXPR) || is_bound ||
              (is(t, INDIRECT_REF) && can_follow(operand(t, 0)))))
            return NULL_TREE;
    }
    const bool is_cray_pointee = alias_target(t) && !is(alias_target(t), COMPONENT_REF);
    return TREE_THIS_VOLATILE(t) || is_thread_local(t) || is_cray_pointee ? NULL_TREE : t;
}

static bool is_the_hosts(const lowering &l, tree decl)
{
    const auto bound = l.bindings.find(decl);
    const auto shared = l.loop->shared.find(decl);
    if (bound == l.bindings.end()) return !l.loop->changed.declared.count(decl);
    return shared != l.loop->shared.end() && shared->second == bound->second;
}

static bool is_steady(const lowering &l, tree t)
{
    if (CONSTANT_CLASS_P(t)) return true;
    if (UNARY_CLASS_P(t)) return is_steady(l, operand(t, 0));
    if (BINARY_CLASS_P(t)) return is_steady(l, operand(t, 0)) && is_steady(l, operand(t, 1));
    tree root = readable_from(t);
    if (!root || !is_the_hosts(l, root)) return false;
    if (needed_copy(l, root)) return t != root && is_allocatable_array(l, root);
    return !may_change(l.loop->changed, l.loop->graph, t,
                       l.loop->promise && !is_own(l.loop->site, root));
}

/* Gives 0 for what lies behind a null pointer. */
static tree guarded(tree t)
{
    tree whole = unshare_expr(t);
    visit(t, [&](tree node) {
        tree pointer = is(node, INDIRECT_REF) ? operand(node, 0) : NULL_TREE;
        if (pointer && has_type(pointer, POINTER_TYPE))
            whole = build3(COND_EXPR, TREE_TYPE(t),
                           build2(NE_EXPR, boolean_type_node, unshare_expr(pointer),
                                  build_zero_cst(TREE_TYPE(pointer))),
                           whole, build_zero_cst(TREE_TYPE(t)));
        return true;
    });
    return whole;
}

static string name_for_value(tree t)
{
    if (is_variable(t)) return shown_name(t);
    if (!is(t, COMPONENT_REF)) return EXPR_P(t) ? name_for_value(operand(t, 0)) : "value";
    const string field = name_of(operand(t, 1)), holder = name_for_value(operand(t, 0));
    return is_among(field, "data dim _data") ? holder : holder + "%" + field;
}

static ir_expr *value_from_host(lowering &l, tree t)
{
    const host_loop &site = l.loop->site;
    tree value = guarded(t), element = NULL_TREE;
    for (const capture &each : site.captures)
        if (!ir_attribute_of(each.var->attributes, "variable") && same(each.value, value))
            return copy(l, ir_use(l.unit, each.var));
    if (is(t, COMPONENT_REF) && is_descriptor(TREE_TYPE(operand(t, 0))) &&
        has_type(t, POINTER_TYPE))
        element = element_of_descriptor(TREE_TYPE(operand(t, 0)));
    const ir_type *type = type_of(l, element ? build_pointer_type(element) : TREE_TYPE(t));
    ir_var *var = add_capture(l, name_for_value(t), type, value);
    if (site.shares &&
        find_node(t, [&](tree node) { return is_variable(node) && is_own(site, node); }))
        mark(l, var, "own");
    return copy(l, ir_use(l.unit, var));
}

ir_expr *captured_value(lowering &l, tree t)
{
    if (!l.loop || !is_scalar_type(TREE_TYPE(t))) return nullptr;
    tree root = is(t, COMPONENT_REF) && has_type(t, POINTER_TYPE) ? readable_from(t) : NULL_TREE;
    if (root && is_the_hosts(l, root) && needed_copy(l, root) && is_allocatable_array(l, root))
        return object_of(l, root), copy(l, l.loop->elements.at(root));
    if ((is_variable(t) && is_indirect(l, t)) || !is_steady(l, t)) return nullptr;
    ir_expr *value = value_from_host(l, t);
    const bool is_stride = is_first_stride(l.loop->graph, is(t, MULT_EXPR) ? operand(t, 0) : t);
    return is_stride ? ir_builtin_of(l.unit, OP_EXPECT, value, number(l, value->type, 1)) : value;
}

/* Fills a local with the host's values, one scalar at a time. */
static void fill_from_host(lowering &l, tree local, tree original)
{
    tree type = TREE_TYPE(local);
    if (is_scalar_type(type))
        return put_assignment(l, object_of(l, local), value_from_host(l, original));
    const auto fill_part = [&](tree_code code, tree part_type, tree which) {
        const auto part = [&](tree whole) {
            return code == ARRAY_REF ? build4(code, part_type, whole, which, NULL_TREE, NULL_TREE)
                   : code == COMPONENT_REF ? build3(code, part_type, whole, which, NULL_TREE)
                                           : build1(code, part_type, whole);
        };
        fill_from_host(l, part(local), part(original));
    };
    if (is(type, COMPLEX_TYPE))
        for (tree_code code : {REALPART_EXPR, IMAGPART_EXPR})
            fill_part(code, TREE_TYPE(type), NULL_TREE);
    if (is(type, RECORD_TYPE))
        for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field))
            if (name_of(field) != "dtype") fill_part(COMPONENT_REF, TREE_TYPE(field), field);
    if (is(type, ARRAY_TYPE))
        for (int64_t k = 0; k <= tree_to_shwi(TYPE_MAX_VALUE(TYPE_DOMAIN(type))); k++)
            fill_part(ARRAY_REF, TREE_TYPE(type), size_int(k));
}

/* Of a scalar or a descriptor. */
static ir_expr *local_copy(lowering &l, tree original)
{
    tree holder = create_tmp_var_raw(TREE_TYPE(original));
    ir_expr *local = l.bindings[holder] =
        declare_like(l, name_for_value(original), TREE_TYPE(original));
    fill_from_host(l, holder, original);
    if (tree about = component(holder, "dtype"))
        for (const char *name : {"elem_len", "rank"})
            fill_from_host(l, component(about, name),
                           component(component(original, "dtype"), name));
    return copy(l, local);
}

ir_expr *captured_argument(lowering &l, tree call, int argument)
{
    tree pointer = CALL_EXPR_ARG(call, argument), base = stripped(pointer);
    if (!is(base, ADDR_EXPR) && !has_type(base, REFERENCE_TYPE)) return nullptr;
    tree object = build_fold_indirect_ref(base), type = TREE_TYPE(object);
    const bool describes = is_descriptor(type) && element_of_descriptor(type);
    const bool is_number = INTEGRAL_TYPE_P(type) || FLOAT_TYPE_P(type);
    if (!(describes || (is_number && only_reads(call, argument))) || CONSTANT_CLASS_P(object) ||
        !is_steady(l, object) || needed_copy(l, readable_from(object)))
        return nullptr;
    ir_expr *local = local_copy(l, object);
    if (is_number) mark(l, local->var, "constant");
    return converted(l, ir_address(l.unit, local), type_of(l, TREE_TYPE(pointer)));
}

/* ---- Addresses ---- */

/* An int64 of the captures alone. */
static ir_expr *count_from_host(lowering &l, tree object)
{
    tree type = TREE_TYPE(object);
    if (is_descriptor(type)) return value_from_host(l, size_of_described(object));
    return element_count(l, type);
}

/* For a descriptor, the address of its elements. */
static ir_var *capture_address(lowering &l, tree decl, bool of_elements)
{
    tree object = object_named(l, decl), type = TREE_TYPE(object);
    if (of_elements) type = element_of_descriptor(type);
    tree address = of_elements      ? unshare_expr(component(object, "data"))
                   : object == decl ? build_fold_addr_expr(decl)
                                    : decl;
    ir_var *var =
        add_capture(l, shown_name(decl), ir_pointer_type(l.unit, type_of(l, type)), address);
    mark(l, var, "variable");
    if (of_elements || is(type, ARRAY_TYPE)) push(l.unit, var->extents, count_from_host(l, object));
    if (is_own(l.loop->site, decl)) mark(l, var, "own");
    return var;
}

/* ---- Copies ---- */

static void copy_object(lowering &l, ir_expr *to, ir_expr *from, tree object)
{
    if (!has_type(object, ARRAY_TYPE) && !is_descriptor(TREE_TYPE(object)))
        return put_assignment(l, pointee(l, to), pointee(l, from));
    copy_bytes(
        l, to, from,
        with_number(l, OP_MULTIPLY, count_from_host(l, object), double(to->type->element->bytes)));
}

static ir_reduction reduction_by(tree_code code)
{
    switch (code) {
    case PLUS_EXPR:
    case MINUS_EXPR: return REDUCE_SUM;
    case MULT_EXPR: return REDUCE_PRODUCT;
    case MIN_EXPR: return REDUCE_MIN;
    case MAX_EXPR: return REDUCE_MAX;
    case TRUTH_ANDIF_EXPR:
    case BIT_AND_EXPR: return REDUCE_AND;
    case TRUTH_ORIF_EXPR:
    case BIT_IOR_EXPR: return REDUCE_OR;
    case EQ_EXPR: /* x .eqv. y flips x or leaves it, as .neqv. does */
    case NE_EXPR:
    case BIT_XOR_EXPR: return REDUCE_XOR;
    default: return REDUCE_NONE;
    }
}

static ir_expr *capture_reduction(lowering &l, tree decl, bool of_elements)
{
    tree clause = NULL_TREE;
    for (tree construct : l.loop->site.chain)
        if (!clause) clause = find_clause(construct, OMP_CLAUSE_REDUCTION, decl);
    const tree_code code = OMP_CLAUSE_REDUCTION_CODE(clause);
    ir_var *var = capture_address(l, decl, of_elements);
    var->reduction = reduction_by(code);
    if (!var->reduction)
        refuse(l, "'" + name_of(decl) + "' has a reduction that the program declares");
    if (code == TRUTH_ANDIF_EXPR || code == TRUTH_ORIF_EXPR) mark(l, var, "logical");
    return ir_use(l.unit, var);
}

/* Returns the copy's address. */
static ir_expr *capture_private(lowering &l, tree decl, unsigned copy, bool of_elements)
{
    loop_frame &frame = *l.loop;
    tree object = object_named(l, decl);
    if (copy & COPY_LAST && !is_live_after(frame.graph, frame.site, decl)) copy &= ~COPY_LAST;
    const bool is_number = is_scalar_type(TREE_TYPE(object)) || has_type(object, COMPLEX_TYPE);
    ir_expr *local;
    if (of_elements) {
        ir_expr *length = count_from_host(l, object);
        const ir_type *element = type_of(l, element_of_descriptor(TREE_TYPE(object)));
        local = new_local(l, name_of(decl), ir_array_type(l.unit, element, 0));
        local->var->length = length;
    } else {
        local = copy & COPY_FIRST && is_number
                    ? local_copy(l, object)
                    : declare_like(l, shown_name(decl), TREE_TYPE(object));
    }
    const auto address = [&] { return ir_address(l.unit, weft::copy(l, local)); };
    if (is_number) copy &= ~COPY_FIRST;
    if (!(copy & (COPY_FIRST | COPY_LAST))) return address();
    ir_var *original = capture_address(l, decl, of_elements);
    const auto move = [&](ir_expr *to, ir_expr *from) {
        if (of_elements || has_type(object, ARRAY_TYPE)) return copy_object(l, to, from, object);
        put_assignment(l, pointee(l, to), pointee(l, from));
    };
    if (copy & COPY_FIRST) move(address(), ir_use(l.unit, original));
    if (copy & COPY_LAST) {
        append_block(&frame.epilogue,
                     collected(l, [&] { move(ir_use(l.unit, original), address()); }));
        frame.kept.insert(decl);
    }
    return address();
}

static void capture_copy(lowering &l, tree decl, unsigned copy)
{
    tree object = object_named(l, decl), type = TREE_TYPE(object);
    const bool of_elements = is_allocatable_array(l, decl);
    const ir_type *held_type =
        type_of(l, of_elements ? element_of_descriptor(type) : innermost_element(type));
    if (lang_hooks.decls.omp_private_outer_ref(decl) &&
        (!of_elements || ir_holds_pointers(held_type)))
        refuse(l, "each thread would allocate its own '" + name_of(decl) + "'");
    if (is(decl, PARM_DECL) && has_type(decl, POINTER_TYPE) &&
        lang_hooks.decls.omp_check_optional_argument(decl, false))
        refuse(l, "the optional argument '" + name_of(decl) + "' is private");
    ir_expr *address = copy & COPY_REDUCED ? capture_reduction(l, decl, of_elements)
                                           : capture_private(l, decl, copy, of_elements);
    if (of_elements) {
        l.loop->elements[decl] = address;
        ir_expr *descriptor = local_copy(l, object);
        put_assignment(l, member_named(l.unit, weft::copy(l, descriptor), "data"),
                       weft::copy(l, address));
        address = ir_address(l.unit, descriptor);
    }
    l.bindings[decl] = object != decl                  ? address
                       : address->kind == EXPR_ADDRESS ? address->a
                                                       : pointee(l, address);
    if (of_elements) l.loop->shared[decl] = l.bindings[decl];
}

/* ---- Any variable ---- */

/* OpenACC and `do concurrent` leave it to the compiler what becomes of a scalar that is assigned.
 */
static bool is_left_to_compiler(const loop_frame &frame, tree decl, tree object)
{
    const host_loop &site = frame.site;
    if (!site.unmarked() && !is(site.chain[0], OACC_LOOP)) return false;
    if (frame.changed.atomic.count(decl) || !is_assigned(frame.changed, object, true)) return false;
    if (is_scalar_type(TREE_TYPE(object)) || has_type(object, COMPLEX_TYPE)) return true;
    return site.unmarked() && !is_live_elsewhere(frame.graph, site, decl);
}

/* Helpers name static storage by its symbol, and a loop that has some must do the same. */
static bool stays_global(const lowering &l, tree decl)
{
    tree target = alias_target(decl);
    if ((!is_static(decl) && !target) || is_privatised_around(l.loop->site, decl)) return false;
    if (target && (!is(target, COMPONENT_REF) || !has_type(operand(target, 0), RECORD_TYPE)))
        return true;
    if (is_thread_local(decl) || l.loop->changed.calls) return true;
    return !target && !is_left_to_compiler(*l.loop, decl, decl);
}

/* Whether it is the running total of a `sum` or a `dot_product`, whose order Fortran leaves open.
 */
static bool is_intrinsic_sum(const host_loop &site, tree decl)
{
    if (!site.unmarked() || site.unmarked()->form != loop_form::array || !is_temporary(decl, "val"))
        return false;
    int sums = 0, uses = 0;
    visit(site.code, [&](tree t) {
        tree value = is(t, MODIFY_EXPR) && operand(t, 0) == decl ? operand(t, 1) : NULL_TREE;
        sums += is(value, PLUS_EXPR) && (operand(value, 0) == decl || operand(value, 1) == decl);
        uses += t == decl;
        return true;
    });
    return sums && uses == 2 * sums;
}

static void capture_shared(lowering &l, tree decl)
{
    loop_frame &frame = *l.loop;
    tree object = object_named(l, decl);
    const bool is_left = is_left_to_compiler(frame, decl, object);
    const bool is_changed_own =
        is_left || (is_own(frame.site, decl) && is_assigned(frame.changed, object, true));
    /* Programs for GPUs often share a `target`'s scratch scalars, which their compilers forgive. */
    tree target = construct_around(frame.site.around, OMP_TARGET);
    const bool is_scratch = target && is_dropped_by(target, frame.site.around, decl) &&
                            !frame.changed.atomic.count(decl) &&
                            is_assigned(frame.changed, object, true);
    if ((is_changed_own || is_scratch) && !lang_hooks.decls.omp_private_outer_ref(decl) &&
        !is_live_before(frame.graph, frame.site, decl))
        return capture_copy(l, decl, COPY_PRIVATE);
    ir_var *var = capture_address(l, decl, false);
    if (is_intrinsic_sum(frame.site, decl))
        var->reduction = REDUCE_SUM;
    else if (is_left)
        mark(l, var, "own");
    if (is_changed_own && !is_live_elsewhere(frame.graph, frame.site, decl)) mark(l, var, "dead");
    ir_expr *address = ir_use(l.unit, var);
    frame.shared[decl] = l.bindings[decl] = object == decl ? pointee(l, address) : address;
}

void capture_variable(lowering &l, tree decl)
{
    const counted_loop *unmarked = l.loop->site.unmarked();
    unsigned copy = needed_copy(l, decl);
    if (unmarked && decl == unmarked->counter)
        copy = COPY_PRIVATE | (unmarked->first ? 0 : COPY_FIRST) | (unmarked->exit ? COPY_LAST : 0);
    if (l.loop->changed.declared.count(decl)) copy = COPY_PRIVATE;
    if (!copy && stays_global(l, decl)) return;
    const size_t known = l.refusals.size();
    ir_block *block = l.block;
    l.block = &l.loop->prologue;
    if (copy)
        capture_copy(l, decl, copy);
    else
        capture_shared(l, decl);
    l.block = block;
    l.has_bad_binding |= l.refusals.size() > known;
}

} // namespace weft
