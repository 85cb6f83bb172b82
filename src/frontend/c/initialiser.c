/* Reads an initialiser list as C does. libclang shows it as it was written, so designators and
 * elided braces are resolved here: the current position is a chain of parts, which moves to the
 * next sibling after each value and climbs when a part is full. */
#include <string.h>

#include "frontend/c/lower.h"

enum { MAX_ENTRIES = 1 << 22 };

typedef struct {
    const part *of;
    int64_t member;
} union_choice;

typedef struct {
    lowering *l;
    initial_list entries;
    int64_t written_end; /* no byte from here on has been given a value */
    LIST(union_choice) unions;
    LIST(int) computed; /* the entries that are whole records or may have effects */
    int ranges;         /* of designators, around the current position */
} flattening;

const c_member *part_member(const part *p)
{
    if (!p->parent || c_is_array(p->parent->type)) return NULL;
    return &p->parent->type->members.items[p->index];
}

static bool is_aggregate(const c_type *type)
{
    return c_is_array(type) || (type->ir->kind == TYPE_RECORD && !is_complex(type->ir));
}

static bool lies_within(const part *inner, const part *outer)
{
    for (; inner; inner = inner->parent) {
        const part *a = inner, *b = outer;
        while (a && b && a->index == b->index) a = a->parent, b = b->parent;
        if (!a && !b) return true;
    }
    return false;
}

static bool may_have_effects(const node *n)
{
    if (n->kind == CXCursor_CallExpr || n->kind == CXCursor_StmtExpr ||
        n->kind == CXCursor_DeclRefExpr)
        return clang_getCursorReferenced(n->cursor).kind != CXCursor_EnumConstantDecl;
    FOR_EACH(child, n->children)
        if (may_have_effects(*child)) return true;
    return false;
}

/* Neither compiler evaluates a value that is overridden. Where only a part of a record is, Clang
 * keeps the rest, and GCC may clear it. */
static void override_entries(flattening *f, const part *p)
{
    FOR_EACH(k, f->computed) {
        initial_entry *earlier = &f->entries.items[*k];
        if (!earlier->source) continue;
        if (lies_within(earlier->part, p))
            earlier->source = NULL;
        else if (f->l->source->is_gcc && lies_within(p, earlier->part))
            refuse_at(f->l, earlier->source->cursor,
                      "compilers disagree on what is left of this value once a later designator "
                      "names a part of it; assign that part afterwards");
    }
}

static void add_entry(flattening *f, const part *p, const node *source)
{
    if (p->offset < f->written_end) override_entries(f, p);
    if (source && (p->type->ir->kind == TYPE_RECORD || may_have_effects(source)))
        LIST_PUSH(f->l->memory, f->computed, f->entries.count);
    LIST_PUSH(f->l->memory, f->entries, (initial_entry){p, source, f->ranges > 0});
    const int64_t end = p->offset + p->type->ir->bytes;
    if (source && end > f->written_end) f->written_end = end;
}

static void start_afresh(flattening *f, const part *p)
{
    if (p->offset < f->written_end) add_entry(f, p, NULL);
}

/* Naming another member of a union drops what the last one was given. */
static void choose_member(flattening *f, const part *p, int64_t member)
{
    for (int k = f->unions.count - 1; k >= 0 && p->offset < f->written_end; k--) {
        const union_choice *last = &f->unions.items[k];
        if (last->of->offset != p->offset || last->of->type != p->type) continue;
        if (last->member == member) return;
        start_afresh(f, p);
        break;
    }
    LIST_PUSH(f->l->memory, f->unions, (union_choice){p, member});
}

/* NULL past the end. */
static const part *part_within(flattening *f, const part *parent, int64_t index)
{
    const c_type *type = parent->type;
    part child = {parent, type->element, index, parent->offset};
    if (c_is_array(type)) {
        if (!type->length || index >= type->length->integer) return NULL;
        child.offset += index * type->element->ir->bytes;
    } else {
        if (index >= type->members.count) return NULL;
        child.type = type->members.items[index].type;
        child.offset += type->members.items[index].offset;
        if (type->ir->is_union) choose_member(f, parent, index);
    }
    return arena_copy(f->l->memory, &child, sizeof child);
}

static const part *part_after(flattening *f, const part *p, const part *whole)
{
    for (; p != whole; p = p->parent) {
        const part *next =
            p->parent->type->ir->is_union ? NULL : part_within(f, p->parent, p->index + 1);
        if (next) return next;
    }
    return NULL;
}

static const part *part_named(flattening *f, const part *record, const c_member *member)
{
    if (member->owner != record->type) record = part_named(f, record, member->owner->container);
    return part_within(f, record, member - record->type->members.items);
}

static bool is_string_for(lowering *l, const c_type *type, const node *source)
{
    return c_is_array(type) && type->element->ir->kind == TYPE_INT &&
           node_unconverted(l, source)->kind == CXCursor_StringLiteral;
}

/* Whether the expression gives all of an aggregate, rather than its first scalar. */
static bool fills(lowering *l, const c_type *type, const node *source)
{
    const CXType given = cursor_type(source->cursor);
    if (given.kind == CXType_Record) return c_record(l, given, source->cursor) == type;
    return is_string_for(l, type, source);
}

static void read_list(flattening *f, const part *whole, const node *list);

/* Returns the part that took the value. */
static const part *read_value(flattening *f, const part *p, const node *source)
{
    if (f->entries.count > MAX_ENTRIES)
        refuse_at(f->l, source->cursor, "this initialiser has more than %d values; pass an array",
                  MAX_ENTRIES);
    if (p->type->is_opaque) {
        const ir_expr *number = cursor_constant(f->l, node_unconverted(f->l, source)->cursor);
        if (number && number->type->kind == TYPE_INT && !number->integer && !p->offset) return p;
        refuse_at(f->l, source->cursor,
                  "this initialises a member of a type that kernels lack; name the other members "
                  "with designators");
    }
    if (!p->type->ir->bytes)
        refuse_at(f->l, source->cursor,
                  "a kernel cannot initialise a flexible array member; give it a length");
    if (source->kind == CXCursor_InitListExpr) {
        read_list(f, p, source);
        return p;
    }
    if (is_aggregate(p->type) && !fills(f->l, p->type, source))
        return read_value(f, part_within(f, p, 0), source);
    add_entry(f, p, source);
    return p;
}

/* Whether child `step` of a designator starts a range, [first ... last]. */
static bool starts_range(lowering *l, const node *designator, int step)
{
    if (step + 2 >= designator->children.count ||
        node_child(designator, step + 1)->kind == CXCursor_MemberRef)
        return false;
    const char *text = printed_text(l, designator);
    if (!text)
        refuse_at(l, designator->cursor, "weftcc cannot read this designator; use nested braces");
    for (int k = 0;; k++) {
        if (node_child(designator, k)->kind == CXCursor_MemberRef) continue;
        const char *open = strchr(text, '[');
        text = printed_scan(open + 1, "");
        const bool is_range = memmem(open, (size_t)(text - open), " ... ", 5);
        if (k == step) return is_range;
        k += is_range;
    }
}

static const part *read_designated(flattening *f, const part *p, const node *designator, int step)
{
    const node *n = node_child(designator, step);
    if (step == designator->children.count - 1) return read_value(f, p, n);
    if (n->kind == CXCursor_MemberRef)
        return read_designated(f, part_named(f, p, c_member_of(f->l, n)), designator, step + 1);

    const int ends = 1 + starts_range(f->l, designator, step);
    const int64_t last = cursor_integer(f->l, node_child(designator, step + ends - 1)->cursor);
    const part *taken = NULL;
    f->ranges += ends - 1;
    for (int64_t index = cursor_integer(f->l, n->cursor); index <= last; index++) {
        const part *element = part_within(f, p, index);
        if (!element) refuse_at(f->l, n->cursor, "this designator is outside the array");
        taken = read_designated(f, element, designator, step + ends);
    }
    f->ranges -= ends - 1;
    return taken;
}

static void read_list(flattening *f, const part *whole, const node *list)
{
    const node *first = list->children.count ? node_child(list, 0) : NULL;
    if (is_complex(whole->type->ir) && list->children.count > 1)
        refuse_at(f->l, list->cursor,
                  "compilers disagree on a list of two values for a complex number; use CMPLX");
    if (first && (!is_aggregate(whole->type) ||
                  (!node_is_designator(first) && is_string_for(f->l, whole->type, first)))) {
        read_value(f, whole, first);
        return;
    }
    start_afresh(f, whole);
    const part *last = NULL;
    FOR_EACH(child, list->children) {
        if (node_is_designator(*child)) {
            last = read_designated(f, whole, *child, 0);
            continue;
        }
        const part *next = last ? part_after(f, last, whole) : part_within(f, whole, 0);
        if (next) last = read_value(f, next, *child); /* C compilers warn of the excess */
    }
}

initial_list flatten_initialiser(lowering *l, const c_type *type, const node *initialiser)
{
    flattening f = {.l = l};
    part *whole = ARENA_NEW(l->memory, part);
    whole->type = type;
    read_value(&f, whole, initialiser);
    return f.entries;
}
