/* Follows calls from file to file. Each file has its own copy of a record, so those that meet in a
 * call, or in a variable of both files, are compared member by member and become one. */
#include "ir/link.h"

#include <string.h>

#include <stb_ds.h>

#include "ir/loops.h"
#include "ir/text.h"
#include "ir/tree.h"

enum { DEEPEST_CALL = 200 }; /* as within one file */
enum { UNSEEN, ENTERED, DONE };

typedef struct {
    ir_unit *unit;
    ir_finder *find;
    void *context;
    struct {
        const void *key;
        ir_unit *value;
    } *units; /* by their texts */
    struct {
        const char *key;
        ir_function *value;
    } *definitions; /* NULL for one that was refused */
    struct {
        const char *key;
        ir_var *value;
    } *variables;
    struct {
        const void *key;
        int value;
    } *states; /* of functions, and then of records */
    struct {
        const ir_type *key, *value;
    } *merged; /* the record that takes another's place, in the order of merging */
    struct {
        const char *key, *value;
    } *refusals;   /* why a symbol has no definition */
    bool of_loops; /* what cannot be linked is then no error */
    int depth;
} linker;

const char *ir_symbol_of(const ir_attribute *attributes)
{
    return ir_attribute_text(attributes, "symbol");
}

static bool is_import(const ir_function *function)
{
    return function->linkage == LINKAGE_EXTERNAL && ir_symbol_of(function->attributes) &&
           !ir_attribute_of(function->attributes, "refusal");
}

typedef struct {
    arena *memory;
    function_list found;
} import_search;

static bool note_import(ir_expr *expr, void *context)
{
    import_search *search = context;
    if (expr->kind == EXPR_CALL && is_import(expr->function))
        LIST_PUSH(search->memory, search->found, expr->function);
    return true;
}

function_list ir_imports_of(ir_unit *unit)
{
    import_search search = {.memory = unit->memory};
    const function_list functions = ir_functions_of(unit);
    FOR_EACH(function, functions)
        ir_walk_block((*function)->body, &(ir_visitor){NULL, note_import, &search});
    return search.found;
}

/* ---- Types ---- */

static const ir_type *survivor(linker *l, const ir_type *type)
{
    for (const ir_type *next; (next = hmget(l->merged, type));) type = next;
    return type;
}

static bool merge_types(linker *l, const ir_type *a, const ir_type *b);

/* They are merged first, since a member may point back to them. */
static bool merge_records(linker *l, const ir_type *a, const ir_type *b)
{
    if (!a->fields.count || !b->fields.count) { /* one file knows only its tag */
        hmput(l->merged, a->fields.count ? b : a, a->fields.count ? a : b);
        return !strcmp(a->name, b->name);
    }
    hmput(l->merged, b, a);
    if (a->bytes != b->bytes || a->alignment != b->alignment || a->is_union != b->is_union ||
        a->fields.count != b->fields.count)
        return false;
    for (int k = 0; k < a->fields.count; k++) {
        const ir_field *x = &a->fields.items[k], *y = &b->fields.items[k];
        if (x->offset != y->offset || strcmp(x->name, y->name) != 0 ||
            !merge_types(l, x->type, y->type))
            return false;
    }
    return true;
}

static bool merge_types(linker *l, const ir_type *a, const ir_type *b)
{
    a = survivor(l, a);
    b = survivor(l, b);
    if (a == b || a->kind != b->kind) return a == b;
    if (a->kind == TYPE_RECORD) return merge_records(l, a, b);
    return a->element && a->count == b->count && merge_types(l, a->element, b->element);
}

/* If they differ, nothing is merged. */
static bool agree(linker *l, const ir_type *a, const ir_type *b)
{
    const ptrdiff_t before = hmlen(l->merged);
    if (merge_types(l, a, b)) return true;
    while (hmlen(l->merged) > before) {
        const ir_type *last = l->merged[hmlen(l->merged) - 1].key;
        (void)hmdel(l->merged, last);
    }
    return false;
}

/* Only types that were parsed can change, and those are the arena's. */
static void settle_type(linker *l, const ir_type *const *slot)
{
    const ir_type *type = survivor(l, *slot);
    if (type != *slot) *(const ir_type **)slot = type;
    if (type->element) settle_type(l, &type->element);
    if (!type->fields.count || hmget(l->states, type)) return;
    hmput(l->states, type, DONE);
    FOR_EACH(field, type->fields) settle_type(l, &field->type);
}

static bool settle_expr(ir_expr *expr, void *l)
{
    if (expr->kind == EXPR_MEMBER)
        expr->field =
            survivor(l, expr->a->type)->fields.items + (expr->field - expr->a->type->fields.items);
    if (expr->kind == EXPR_VAR) settle_type(l, &expr->var->type);
    settle_type(l, &expr->type);
    return true;
}

static bool settle_stmt(ir_stmt *stmt, void *l)
{
    if (stmt->var) settle_type(l, &stmt->var->type);
    return true;
}

static void settle_function(linker *l, ir_function *function)
{
    const ir_visitor visitor = {settle_stmt, settle_expr, l};
    settle_type(l, &function->result);
    FOR_EACH(parameter, function->parameters) {
        settle_type(l, &(*parameter)->type);
        ir_walk_expr((*parameter)->identity, &visitor);
        FOR_EACH(extent, (*parameter)->extents) ir_walk_expr(*extent, &visitor);
    }
    ir_walk_block(function->body, &visitor);
}

/* ---- Definitions ---- */

/* Wrapping is right wherever overflow is undefined, and no file needs contraction. */
static ir_unit *read_unit(linker *l, const char *text, const ir_function *import)
{
    ir_unit *unit = l->unit, *other = hmget(l->units, text);
    if (other) return other;
    other = ARENA_NEW(unit->memory, ir_unit);
    *other = (ir_unit){.memory = unit->memory,
                       .var_count = unit->var_count,
                       .function_count = unit->function_count,
                       .label_count = unit->label_count};
    const char *fault = ir_parse(other, text);
    if (fault) {
        ir_error(unit, import->place, "the object that defines '%s' cannot be read: %s",
                 import->name, fault);
        return NULL;
    }
    unit->var_count = other->var_count;
    unit->function_count = other->function_count;
    unit->label_count = other->label_count;
    unit->wraps |= other->wraps;
    unit->rounds_dynamically |= other->rounds_dynamically;
    unit->contracts &= other->contracts;
    FOR_EACH(entry, other->entries) (*entry)->linkage = LINKAGE_HELPER;
    hmput(l->units, text, other);
    return other;
}

static ir_function *find_definition(linker *l, const ir_function *import, const char *symbol)
{
    const char *text = l->find(l->context, l->unit, import);
    const ir_unit *other = text ? read_unit(l, text, import) : NULL;
    if (!other) return NULL;
    FOR_EACH(entry, other->entries) {
        const char *offered = ir_symbol_of((*entry)->attributes);
        if (offered && !strcmp(offered, symbol)) return *entry;
    }
    ir_error(l->unit, import->place, "the IR of %s lacks '%s'; build that file again", other->file,
             import->name);
    return NULL;
}

/* Old programs pass a complex array for a real one, and the like. */
static bool may_convert(const linker *l, const ir_type *from, const ir_type *to)
{
    return l->of_loops && from->kind == TYPE_POINTER && to->kind == TYPE_POINTER &&
           !ir_holds_pointers(from->element) && !ir_holds_pointers(to->element);
}

static const char *disagreement(linker *l, const ir_function *import, const ir_function *defined)
{
    if (import->parameters.count != defined->parameters.count) return "the number of parameters";
    if (!agree(l, import->result, defined->result)) return "the type of the result";
    for (int k = 0; k < import->parameters.count; k++)
        if (!agree(l, import->parameters.items[k]->type, defined->parameters.items[k]->type) &&
            !may_convert(l, import->parameters.items[k]->type, defined->parameters.items[k]->type))
            return arena_format(l->unit->memory, "the type of '%s'",
                                defined->parameters.items[k]->name);
    return NULL;
}

static ir_function *definition_of(linker *l, const ir_function *import)
{
    const char *symbol = ir_symbol_of(import->attributes);
    if (shgeti(l->definitions, symbol) < 0) {
        ir_function *found = find_definition(l, import, symbol);
        shput(l->definitions, symbol, found);
    }
    ir_function *defined = shget(l->definitions, symbol);
    const char *subject = defined ? disagreement(l, import, defined) : NULL;
    if (!subject) return defined;
    ir_error(l->unit, import->place,
             "the declaration of '%s' disagrees with its definition at %s:%d on %s; declare it in "
             "one header, and build both files with that header and the same flags",
             import->name, defined->place.file, defined->place.line, subject);
    return NULL;
}

/* ---- Calls. The front end took every import to have effects. ---- */

static bool is_own_memory(const ir_expr *pointer);

static bool is_own_object(const ir_expr *object)
{
    while (object->kind == EXPR_MEMBER) object = object->a;
    return object->kind == EXPR_VAR ? object->var->storage < VAR_TABLE : is_own_memory(object->a);
}

static bool is_own_memory(const ir_expr *pointer)
{
    while (pointer->kind == EXPR_OFFSET || pointer->kind == EXPR_CONVERT) pointer = pointer->a;
    return pointer->kind == EXPR_ADDRESS && is_own_object(pointer->a);
}

static bool has_effect(const ir_stmt *stmt)
{
    switch (stmt->kind) {
    case STMT_ASSIGN: return !is_own_object(stmt->target);
    case STMT_COPY:
    case STMT_FILL: return !is_own_memory(stmt->arguments.items[0]);
    case STMT_CALL:
    case STMT_ATOMIC:
    case STMT_PRINT:
    case STMT_ASSERT:
    case STMT_ITEMS: return true;
    default: return false;
    }
}

static bool is_pure_call(const ir_stmt *stmt)
{
    return stmt->kind == STMT_CALL && stmt->value->function->is_pure;
}

/* A call that proves pure becomes the first value of its result, which analyses can follow.
 * Returns whether what is left has effects. */
static bool settle_calls(ir_block *block)
{
    bool has_effects = false;
    ir_block old = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&old));) {
        ir_stmt *last = block->last;
        if (is_pure_call(stmt) && !stmt->target) continue;
        if (is_pure_call(stmt) && last && last->kind == STMT_DECLARE && !last->value &&
            last->var == stmt->target->var) {
            last->value = stmt->value;
            continue;
        }
        has_effects |= has_effect(stmt);
        has_effects |= settle_calls(&stmt->body);
        has_effects |= settle_calls(&stmt->other);
        ir_append(block, stmt);
    }
    return has_effects;
}

static void link_function(linker *l, ir_function *function);

/* Returns the callee, or NULL after an error or for a symbol that has been refused before. */
static ir_function *callee_of(linker *l, const ir_expr *call)
{
    ir_function *callee =
        is_import(call->function) ? definition_of(l, call->function) : call->function;
    if (callee && hmget(l->states, callee) == ENTERED)
        ir_error(l->unit, call->place,
                 "a %s cannot use recursion, and '%s' comes to call itself here; write it as a "
                 "loop",
                 l->of_loops ? "device" : "kernel", callee->name);
    else if (callee && l->depth >= DEEPEST_CALL)
        ir_error(l->unit, call->place,
                 "calls are nested more than %d deep here; merge some helpers", DEEPEST_CALL);
    else
        return callee;
    return NULL;
}

/* The call gets an external of its own, with the error as its refusal. */
static void refuse_call(linker *l, ir_expr *call, int first_error)
{
    ir_unit *unit = l->unit;
    const char *name = call->function->name;
    if (unit->errors.count > first_error) {
        const char *error = unit->errors.items[first_error], *text = strstr(error, ": ");
        shput(l->refusals, name, text ? text + 2 : error);
    }
    unit->error_count -= unit->errors.count - first_error;
    unit->errors.count = first_error;
    ir_function *refused = ir_new_function(unit, name, call->function->place);
    refused->linkage = LINKAGE_EXTERNAL;
    refused->result = call->type;
    refused->is_pure = call->function->is_pure;
    refused->attributes = call->function->attributes;
    FOR_EACH(argument, call->arguments) ir_add_parameter(unit, refused, "x", (*argument)->type);
    const char *reason = shget(l->refusals, name);
    ir_set_text(unit, &refused->attributes, "refusal",
                reason ? reason : arena_format(unit->memory, "no device can call '%s'", name));
    call->function = refused;
}

static void link_call(linker *l, ir_expr *call)
{
    const int first_error = l->unit->errors.count;
    ir_function *callee = callee_of(l, call);
    for (int k = 0; callee && callee != call->function && k < call->arguments.count; k++) {
        ir_expr **argument = &call->arguments.items[k];
        const ir_type *type = callee->parameters.items[k]->type;
        if (!agree(l, (*argument)->type, type)) *argument = ir_convert(l->unit, *argument, type);
    }
    if (callee)
        link_function(l, call->function = callee);
    else if (l->of_loops)
        refuse_call(l, call, first_error);
}

/* Two declarations of different types, as of an array with and without its length, stay apart. */
static void link_variable(linker *l, ir_expr *use, const char *symbol)
{
    ir_var *first = shget(l->variables, symbol);
    if (!first)
        shput(l->variables, symbol, use->var);
    else if (agree(l, first->type, use->var->type))
        use->var = first;
}

static bool link_expr(ir_expr *expr, void *l)
{
    if (expr->kind == EXPR_CALL) link_call(l, expr);
    const char *symbol = expr->kind == EXPR_VAR ? ir_symbol_of(expr->var->attributes) : NULL;
    if (symbol) link_variable(l, expr, symbol);
    return true;
}

static void link_function(linker *l, ir_function *function)
{
    if (hmget(l->states, function)) return;
    hmput(l->states, function, ENTERED);
    l->depth++;
    const ir_visitor visitor = {NULL, link_expr, l};
    FOR_EACH(parameter, function->parameters)
        FOR_EACH(extent, (*parameter)->extents) ir_walk_expr(*extent, &visitor);
    ir_walk_block(function->body, &visitor);
    l->depth--;
    hmput(l->states, function, DONE);
    if (function->linkage != LINKAGE_EXTERNAL) function->is_pure |= !settle_calls(&function->body);
}

/* ---- Reducers, whose combining functions are known by name ---- */

static const char *file_name_of(ir_place place)
{
    const char *slash = place.line ? strrchr(place.file, '/') : NULL;
    return slash ? slash + 1 : place.line ? place.file : "";
}

/* Another file's function of that name is the same only if it comes from the reducer's header. */
static void rename_rivals(ir_unit *unit, const ir_var *parameter, int own_functions)
{
    const char *name = ir_attribute_text(parameter->attributes, "combine");
    if (!name) return;
    const char *header = file_name_of(parameter->identity->var->place);
    const function_list functions = ir_functions_of(unit);
    FOR_EACH(each, functions)
        if ((*each)->id >= own_functions && !strcmp((*each)->name, name) &&
            strcmp(file_name_of((*each)->place), header) != 0)
            (*each)->name = arena_format(unit->memory, "%s_of_another_file", name);
}

bool ir_link(ir_unit *unit, ir_finder *find, void *context)
{
    linker l = {.unit = unit, .find = find, .context = context};
    const int own_functions = unit->function_count;
    l.of_loops = unit->keeps_errors && unit->kernels.count && ir_is_loop(*unit->kernels.items);
    FOR_EACH(kernel, unit->kernels) link_function(&l, (*kernel)->function);
    if (!unit->error_count) {
        const function_list functions = ir_functions_of(unit);
        FOR_EACH(function, functions) settle_function(&l, *function);
        FOR_EACH(kernel, unit->kernels)
            FOR_EACH(parameter, (*kernel)->function->parameters)
                rename_rivals(unit, *parameter, own_functions);
        unit->externals.count = 0;
    }
    hmfree(l.units);
    shfree(l.definitions);
    shfree(l.variables);
    shfree(l.refusals);
    hmfree(l.states);
    hmfree(l.merged);
    return !unit->error_count;
}
