/* Types, conversions and accesses for the tagged pointers that tagged.h describes. */
#include "passes/gpu/tagged.h"

#include "ir/build.h"
#include "ir/tree.h"

/* The top three bits. Some devices' addresses are negative, so a tag is read with rounding. */
enum { TAG_SHIFT = 61 };

struct twin_record {
    const ir_type *original, *twin;
};

struct tagged_loader {
    space_set spaces;
    ir_function *function;
};

ir_space space_for(space_set spaces)
{
    if (!(spaces & ~(IN_GLOBAL | IN_NULL))) return SPACE_GLOBAL;
    return spaces & (spaces - 1) ? SPACE_TAGGED : (ir_space)__builtin_ctz(spaces);
}

/* ---- Types ---- */

static const ir_type *stored_record(tagger *t, const ir_type *record)
{
    FOR_EACH(known, t->records)
        if (known->original == record) return known->twin;
    ir_type twin = *record;
    twin.fields.items = arena_copy(t->unit->memory, record->fields.items,
                                   (size_t)record->fields.count * sizeof(ir_field));
    bool differs = false;
    FOR_EACH(field, twin.fields) {
        const ir_type *stored = stored_type(t, field->type);
        differs |= stored != field->type;
        field->type = stored;
    }
    const ir_type *kept = differs ? arena_copy(t->unit->memory, &twin, sizeof twin) : record;
    LIST_PUSH(t->unit->memory, t->records, (struct twin_record){record, kept});
    return kept;
}

const ir_type *stored_type(tagger *t, const ir_type *type)
{
    if (type->kind == TYPE_POINTER) return &ir_u64;
    if (type->kind == TYPE_RECORD) return stored_record(t, type);
    if (type->kind != TYPE_ARRAY) return type;
    const ir_type *element = stored_type(t, type->element);
    return element == type->element ? type : ir_array_type(t->unit, element, type->count);
}

const ir_type *pointer_into(tagger *t, const ir_type *element, ir_space space)
{
    if (space == SPACE_TAGGED) return &ir_u64;
    ir_type pointer = *ir_pointer_type(t->unit, stored_type(t, element));
    pointer.space = space;
    return arena_copy(t->unit->memory, &pointer, sizeof pointer);
}

/* ---- Conversions ---- */

static int64_t tag_of(ir_space space)
{
    return space == SPACE_PRIVATE ? 1 : space == SPACE_LOCAL ? 2 : 3;
}

static ir_expr *apply_tag(ir_unit *unit, ir_op op, ir_expr *bits, ir_space space)
{
    if (space == SPACE_GLOBAL) return bits;
    return ir_binary(unit, op, bits, ir_integer(unit, &ir_u64, tag_of(space) << TAG_SHIFT));
}

ir_expr *respace(tagger *t, ir_expr *pointer, const ir_type *element, ir_space space)
{
    ir_unit *unit = t->unit;
    const ir_space from = pointer->type->space;
    if (from != space && from != SPACE_TAGGED)
        pointer = apply_tag(unit, OP_ADD, ir_convert(unit, pointer, &ir_u64), from);
    if (from != space && space != SPACE_TAGGED)
        pointer = apply_tag(unit, OP_SUBTRACT, pointer, space);
    return ir_convert(unit, pointer, pointer_into(t, element, space));
}

/* ---- Accesses ---- */

static ir_expr *points_into(ir_unit *unit, ir_var *pointer, ir_space space)
{
    ir_expr *half = ir_integer(unit, &ir_u64, (int64_t)1 << (TAG_SHIFT - 1));
    ir_expr *tag =
        ir_binary(unit, OP_SHIFT_RIGHT, ir_binary(unit, OP_ADD, ir_use(unit, pointer), half),
                  ir_integer(unit, &ir_u64, TAG_SHIFT));
    return ir_binary(unit, OP_EQUAL, tag, ir_integer(unit, &ir_u64, tag_of(space)));
}

/* Appends a chain of ifs. Global memory comes last, since it has no tag to test for. */
static void append_choice(tagger *t, ir_block *block, const ir_stmt *stmt, ir_var *pointer,
                          const tagged_use *use)
{
    static const ir_space order[] = {SPACE_PRIVATE, SPACE_LOCAL, SPACE_CONSTANT, SPACE_GLOBAL};
    space_set left = use->spaces & ~IN_NULL;
    for (const ir_space *space = order; left; space++) {
        if (!(left & 1u << *space)) continue;
        left &= ~(1u << *space);
        ir_stmt *copy = ir_copy_stmt(t->unit, stmt);
        ir_stmt *test = left ? ir_new_stmt(t->unit, STMT_IF, stmt->place) : NULL;
        if (test) {
            test->value = points_into(t->unit, pointer, *space);
            ir_append(block, test);
        }
        ir_append(test ? &test->body : block, copy);
        use->finish(copy, respace(t, ir_use(t->unit, pointer), use->element, *space), use->context);
        if (test) block = &test->other;
    }
}

void tagged_choose(tagger *t, ir_stmt *stmt, const tagged_use *use)
{
    ir_var *pointer = ir_new_var(t->unit, "tagged", &ir_u64, stmt->place);
    ir_block body = {0};
    ir_append(&body, ir_declare(t->unit, pointer, use->pointer));
    append_choice(t, &body, stmt, pointer, use);
    *stmt = (ir_stmt){.kind = STMT_BLOCK, .place = stmt->place, .next = stmt->next, .body = body};
}

static void return_target(ir_stmt *copy, ir_expr *pointer, void *unit)
{
    copy->value = ir_deref(unit, pointer);
}

static ir_function *loader_for(tagger *t, const ir_type *type, space_set spaces, ir_place place)
{
    FOR_EACH(known, t->loaders)
        if (known->function->result == type && known->spaces == spaces) return known->function;
    ir_function *loader = ir_new_function(t->unit, "load_tagged", place);
    ir_var *pointer = ir_new_var(t->unit, "pointer", &ir_u64, place);
    pointer->storage = VAR_PARAMETER;
    loader->result = type;
    loader->is_pure = true;
    LIST_PUSH(t->unit->memory, loader->parameters, pointer);
    append_choice(t, &loader->body, ir_new_stmt(t->unit, STMT_RETURN, place), pointer,
                  &(tagged_use){NULL, type, spaces, return_target, t->unit});
    LIST_PUSH(t->unit->memory, t->loaders, (struct tagged_loader){spaces, loader});
    return loader;
}

ir_expr *tagged_load(tagger *t, ir_expr *pointer, const ir_type *type, space_set spaces)
{
    ir_expr *call = ir_new_expr(t->unit, EXPR_CALL, stored_type(t, type), pointer->place);
    call->function = loader_for(t, call->type, spaces, pointer->place);
    LIST_PUSH(t->unit->memory, call->arguments, pointer);
    return call;
}
