/* Structs and unions, with the host's layout. A run of bit-fields becomes one array of the bytes
 * that it covers, so that a store never touches a neighbouring member. An array that takes no room,
 * such as a flexible one, has no field and is reached by its offset. A member of a type that
 * kernels lack is kept as bytes, and refused only where it is named. */
#include <string.h>

#include <stb_ds.h>

#include "frontend/c/lower.h"

bool is_identifier(const char *name)
{
    return *name && !strpbrk(name, " (:");
}

/* Whether the word stands in a declaration, or in the typedefs that lead to its type. */
static bool says_signed(lowering *l, CXCursor declaration, CXType type)
{
    CXTranslationUnit source = l->source->expanded;
    CXToken *tokens;
    unsigned count;
    clang_tokenize(source, clang_getCursorExtent(declaration), &tokens, &count);
    bool is_found = false;
    for (unsigned k = 0; k < count; k++)
        is_found |= is_one_of(take_string(l->memory, clang_getTokenSpelling(source, tokens[k])),
                              "signed __signed __signed__");
    clang_disposeTokens(source, tokens, count);
    const CXCursor named = clang_getTypeDeclaration(type);
    return is_found || (named.kind == CXCursor_TypedefDecl &&
                        says_signed(l, named, clang_getTypedefDeclUnderlyingType(named)));
}

/* libclang has no -funsigned-bitfields. It converts a field's value to the declared type, which
 * loses nothing if there is a bit to spare. */
const c_type *c_bit_field_type(lowering *l, CXCursor field)
{
    const c_type *type = c_type_of(l, cursor_type(field), field);
    if (!l->source->has_unsigned_bit_fields || !type->ir->is_signed ||
        cursor_type(field).kind == CXType_Enum || says_signed(l, field, clang_getCursorType(field)))
        return type;
    if (clang_getFieldDeclBitWidth(field) == 8 * type->ir->bytes)
        refuse_at(l, field,
                  "a kernel cannot follow -funsigned-bitfields for a field as wide as its type; "
                  "declare it signed or unsigned");
    return c_scalar(l, ir_integer_type(type->ir->bytes, false));
}

static void add_bit_field(lowering *l, ir_type *record, c_member *member, int64_t bit, bool extends)
{
    if (!extends)
        LIST_PUSH(
            l->memory, record->fields,
            (ir_field){arena_format(l->memory, "bits%d", record->fields.count), NULL, bit / 8});
    ir_field *storage = &record->fields.items[record->fields.count - 1];
    member->offset = storage->offset;
    member->first_bit = (int)(bit - 8 * storage->offset);
    storage->type = ir_array_type(l->unit, &ir_u8, (member->first_bit + member->width + 7) / 8);
}

static const c_type *member_type(lowering *l, CXCursor field)
{
    const CXType type = cursor_type(field);
    if (type_is_usable(type) || clang_Cursor_isBitField(field)) return c_type_of(l, type, field);
    const int64_t bytes = clang_Type_getSizeOf(type) > 0 ? clang_Type_getSizeOf(type) : 0;
    const int64_t word = (bytes | 8) & -(bytes | 8);
    c_type *opaque = c_array(l, c_scalar(l, ir_integer_type(word, false)),
                             number_of(l, &ir_i64, bytes / word), field);
    opaque->is_opaque = opaque->holds_opaque = true;
    return opaque;
}

/* This comes first, since libclang walks all of a record each time that it gives an offset. */
static void count_member(lowering *l, c_type *record, CXCursor at)
{
    const c_type *member = member_type(l, at);
    record->holds_opaque |= member->holds_opaque;
    while (c_is_array(member)) member = member->element;
    record->all_members += 1 + member->all_members;
    if (record->all_members > MAX_RECORD_MEMBERS)
        refuse_at(l, at,
                  "a struct or union may have at most %d members, counting those of its members; "
                  "use arrays for those that repeat",
                  MAX_RECORD_MEMBERS);
}

static void add_member(lowering *l, c_type *type, ir_type *record, CXCursor field)
{
    const int64_t bit = clang_Cursor_getOffsetOfField(field);
    if (bit < 0) refuse_at(l, field, "weftcc cannot tell where this member lies");
    c_member member = {type, member_type(l, field), .offset = bit / 8};
    const char *name = cursor_name(l->memory, field);
    if (!is_identifier(name)) name = arena_format(l->memory, "unnamed%d", record->fields.count);
    const int fields = record->fields.count, members = type->members.count;
    if (clang_Cursor_isBitField(field)) {
        member.type = c_bit_field_type(l, field);
        member.width = clang_getFieldDeclBitWidth(field);
        add_bit_field(l, record, &member, bit,
                      !record->is_union && members && type->members.items[members - 1].width);
    } else if (member.type->ir->bytes) {
        LIST_PUSH(l->memory, record->fields, (ir_field){name, member.type->ir, member.offset});
    }
    member.field = member.width || record->fields.count > fields ? record->fields.count - 1 : -1;
    LIST_PUSH(l->memory, type->members, member);
}

/* A name that add_member made up gives way to the user's. */
static void separate_names(lowering *l, const c_type *type, ir_type *record, cursors fields)
{
    struct {
        const char *key;
        bool value;
    } *taken = NULL;
    FOR_EACH(field, fields) {
        const char *name = cursor_name(l->memory, *field);
        shput(taken, name, true);
    }
    for (int k = 0; k < fields.count; k++) {
        const c_member *member = &type->members.items[k];
        if (member->field < 0) continue;
        const char **name = &record->fields.items[member->field].name;
        if (!member->width && !strcmp(*name, cursor_name(l->memory, fields.items[k]))) continue;
        while (shgeti(taken, *name) >= 0) *name = arena_format(l->memory, "%s_", *name);
    }
    shfree(taken);
}

static const ir_type *weft_record(const ir_type *record)
{
    if (!strcmp(record->name, ir_loc.name) && record->bytes == ir_loc.bytes) return &ir_loc;
    if (!strcmp(record->name, ir_exact.name) && record->bytes == ir_exact.bytes) return &ir_exact;
    return record;
}

static void add_members(lowering *l, c_type *type, ir_type *record, CXType source)
{
    const cursors all = record_fields(l->memory, source);
    cursors fields = {0};
    FOR_EACH(field, all) {
        const bool is_padding = clang_Cursor_isBitField(*field) && !*cursor_name(l->memory, *field);
        if (!is_padding) LIST_PUSH(l->memory, fields, *field);
    }
    FOR_EACH(field, fields) count_member(l, type, *field);
    FOR_EACH(field, fields) add_member(l, type, record, *field);
    separate_names(l, type, record, fields);
    for (int k = 0; k < fields.count; k++) {
        const CXCursor field = fields.items[k];
        const c_member *member = symbol_of(l, field)->member = &type->members.items[k];
        if (member->type->ir->kind == TYPE_RECORD && !is_identifier(cursor_name(l->memory, field)))
            ((c_type *)member->type)->container = member;
    }
}

const c_type *c_record(lowering *l, CXType source, CXCursor at)
{
    const CXCursor declaration = clang_getTypeDeclaration(source);
    symbol *s = symbol_of(l, clang_getCanonicalCursor(declaration));
    const bool has_failed = s->is_in_progress && s->refusals_at_start != l->refusal_count;
    if (has_failed && !l->unit->keeps_errors) abandon_attempt(l);
    if (has_failed)
        refuse_at(l, at, "a kernel cannot use '%s'; it has a member that devices lack",
                  take_string(l->memory, clang_getTypeSpelling(source)));
    if (s->type) return s->type;

    const int64_t bytes = clang_Type_getSizeOf(source);
    if (bytes == 0) refuse_at(l, at, "a kernel cannot use an empty struct; give it a member");
    const char *name = cursor_name(l->memory, declaration);
    ir_type *record = ARENA_NEW(l->memory, ir_type);
    *record = (ir_type){.kind = TYPE_RECORD,
                        .bytes = bytes > 0 ? bytes : 1,
                        .alignment = bytes > 0 ? clang_Type_getAlignOf(source) : 1,
                        .name = is_identifier(name) ? name : "unnamed",
                        .is_union = declaration.kind == CXCursor_UnionDecl};
    c_type *type = ARENA_NEW(l->memory, c_type);
    type->ir = weft_record(record);
    s->type = type;
    s->is_in_progress = true;
    s->refusals_at_start = l->refusal_count;
    if (bytes > 0) add_members(l, type, record, source);
    s->is_in_progress = false;
    return type;
}

const c_member *c_member_of(lowering *l, const node *reference)
{
    const CXCursor field = clang_getCursorReferenced(reference->cursor);
    const c_member *member = symbol_of(l, field)->member;
    if (!member) refuse_at(l, reference->cursor, "weftcc cannot tell which member this is");
    if (member->type->is_opaque) c_type_of(l, cursor_type(field), reference->cursor); /* refuses */
    return member;
}
