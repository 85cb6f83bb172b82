/* What the inspector knows of the item's variables, and which bytes of scratch are written. */
#include <string.h>

#include "analysis/scratch/inspector.h"

enum { MOST_CELLS = 32 };

static const known nothing = {.kind = KNOWN_NOTHING};

void inspector_fail(inspector *in, const char *format, ...)
{
    in->is_live = false;
    if (in->failure) return;
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(in->unit->memory, format, arguments);
    va_end(arguments);
    in->failure = arena_format(in->unit->memory, "on line %d, %s", in->place.line, text);
}

static void fail_to_prove(inspector *in, const storage *s)
{
    inspector_fail(in, "'%s' may hold a value from before this iteration", s->name);
}

static bool may_learn(inspector *in)
{
    if (in->is_trial) inspector_fail(in, "the trips differ");
    return !in->is_trial;
}

/* ---- Storage ---- */

storage *new_storage(inspector *in)
{
    storage *s = ARENA_NEW(in->unit->memory, storage);
    LIST_PUSH(in->unit->memory, in->all, s);
    return s;
}

known address_in(storage *s)
{
    return (known){.kind = KNOWN_POINTER, .into = s};
}

known address_of_var(inspector *in, const ir_var *var)
{
    storage **s = &in->of_var[var->id];
    if (!*s) {
        *s = new_storage(in);
        (*s)->var = var;
        (*s)->image = var->data;
    }
    return address_in(*s);
}

static void clear(storage *s)
{
    s->cells.count = 0;
    s->image = NULL;
}

void declare_storage(inspector *in, const ir_var *var, known elements)
{
    storage *s = address_of_var(in, var).into;
    clear(s);
    s->holds_pointers = false;
    s->changed = ++in->now;
    if (!var->attributes || !(s->name = ir_attribute_text(var->attributes, "scratch"))) return;
    if (!may_learn(in)) return;
    if (var->length && (!decides(in, elements) || elements.number < 0 || elements.number >> 30)) {
        inspector_fail(in, "the length of '%s' is not known", s->name);
        return;
    }
    const int64_t bytes =
        var->length ? elements.number * var->type->element->bytes : var->type->bytes;
    if (bytes > s->bytes || !s->written) {
        s->written = arena_alloc(in->unit->memory, (size_t)bytes + 1);
        s->bytes = bytes;
    }
    memset(s->written, 0, (size_t)s->bytes);
    in->steps_left -= bytes / 256;
}

void end_storage(inspector *in)
{
    FOR_EACH(each, in->all) {
        const storage *s = *each;
        if (!s->written) continue;
        const bool is_kept = ir_attribute_of(s->var->attributes, "kept");
        in->place = s->var->place;
        for (const unsigned char *byte = s->written; byte < s->written + s->bytes; byte++) {
            if (*byte & READ_UNWRITTEN && *byte & WRITTEN_PERHAPS) fail_to_prove(in, s);
            if (is_kept && *byte == WRITTEN_PERHAPS)
                inspector_fail(in,
                               "iterations may write different parts of '%s', which outlives them",
                               s->name);
        }
    }
}

/* ---- Scratch ---- */

static bool is_inside(const storage *s, known pointer, int64_t bytes)
{
    return pointer.kind == KNOWN_POINTER && bytes >= 0 && pointer.number >= 0 &&
           pointer.number <= s->bytes - bytes;
}

static bool all_have(const unsigned char *flags, int64_t count, unsigned char flag)
{
    const uint64_t wanted = flag * UINT64_C(0x0101010101010101);
    for (uint64_t eight; count >= 8; count -= 8, flags += 8) {
        memcpy(&eight, flags, sizeof eight);
        if ((eight & wanted) != wanted) return false;
    }
    while (count && *flags & flag) count--, flags++;
    return !count;
}

/* Negative `bytes` are not known. */
static void note_read(inspector *in, known pointer, int64_t bytes)
{
    const storage *s = pointer.into;
    in->decisive |= pointer.sources;
    if (!is_inside(s, pointer, bytes)) pointer.number = 0, bytes = s->bytes;
    in->steps_left -= bytes / 64;
    if (all_have(s->written + pointer.number, bytes, WRITTEN_SURELY)) return;
    for (unsigned char *byte = s->written + pointer.number; bytes-- && !in->failure; byte++) {
        if (*byte & (WRITTEN_SURELY | READ_UNWRITTEN) || !may_learn(in)) continue;
        if (!ir_attribute_of(s->var->attributes, "filled")) fail_to_prove(in, s);
        *byte |= READ_UNWRITTEN;
    }
}

static void write_surely(inspector *in, storage *s, int64_t offset, int64_t end)
{
    while (offset < end) {
        const int64_t first = offset;
        while (offset < end && !(s->written[offset] & WRITTEN_SURELY))
            s->written[offset++] |= WRITTEN_PERHAPS | WRITTEN_SURELY;
        if (offset > first)
            LIST_PUSH(in->unit->memory, in->writes,
                      (first_write){s, first, offset - first, ++in->now});
        else
            offset++;
    }
}

static void note_write(inspector *in, known pointer, int64_t bytes)
{
    storage *s = pointer.into;
    in->decisive |= pointer.sources;
    if (is_inside(s, pointer, bytes)) {
        if (!all_have(s->written + pointer.number, bytes, WRITTEN_SURELY) && may_learn(in))
            write_surely(in, s, pointer.number, pointer.number + bytes);
        return;
    }
    if (pointer.kind == KNOWN_POINTER && bytes > 0)
        inspector_fail(in, "a store may lie outside '%s'", s->name);
    in->steps_left -= s->bytes / 64;
    if (all_have(s->written, s->bytes, WRITTEN_PERHAPS) || !may_learn(in)) return;
    for (int64_t k = 0; k < s->bytes; k++) s->written[k] |= WRITTEN_PERHAPS;
}

/* ---- Loads and stores ---- */

static storage *storage_behind(inspector *in, known pointer)
{
    if (pointer.kind == KNOWN_LOST) inspector_fail(in, "a pointer may lead to several variables");
    return pointer.kind == KNOWN_POINTER || pointer.kind == KNOWN_TARGET ? pointer.into : NULL;
}

static uint64_t source_of(inspector *in, int64_t offset, int64_t bytes)
{
    int k = 0;
    while (k < in->source_count && in->sources[k].low != offset) k++;
    if (k == MOST_SOURCES) k--;
    if (k == in->source_count) in->source_count++, in->sources[k].low = offset;
    if (offset < in->sources[k].low) in->sources[k].low = offset;
    if (offset + bytes > in->sources[k].high) in->sources[k].high = offset + bytes;
    return UINT64_C(1) << k;
}

static known load_image(inspector *in, known pointer, const ir_type *type)
{
    const storage *s = pointer.into;
    if (pointer.number < 0 || pointer.number > s->var->type->bytes - type->bytes) return nothing;
    const unsigned char *at = s->image + pointer.number;
    known value = {KNOWN_NUMBER, ir_read_integer(type, at), NULL, pointer.sources};
    const uintptr_t offset = (uintptr_t)at - (uintptr_t)in->arguments;
    if (offset >= (uintptr_t)in->argument_bytes) return value;
    if (memchr(in->is_given + offset, false, (size_t)type->bytes)) return nothing;
    value.sources |= source_of(in, (int64_t)offset, type->bytes);
    return value;
}

known known_load(inspector *in, known pointer, const ir_type *type)
{
    const storage *s = storage_behind(in, pointer);
    if (!s) return nothing;
    if (s->written) note_read(in, pointer, type->bytes);
    if (type->kind == TYPE_FLOAT) return nothing;
    const bool is_number = type->kind == TYPE_INT || type->kind == TYPE_BOOL;
    if (pointer.kind == KNOWN_POINTER) {
        if (!is_number && type->kind != TYPE_POINTER)
            return (known){KNOWN_RECORD, pointer.number, pointer.into, pointer.sources};
        FOR_EACH(each, s->cells) {
            if (each->offset != pointer.number || each->bytes != type->bytes) continue;
            known value = each->value;
            if (value.kind == KNOWN_NUMBER && is_number) value.number = ir_wrap(type, value.number);
            value.sources |= pointer.sources;
            return value;
        }
        if (s->image && is_number) return load_image(in, pointer, type);
    }
    return s->holds_pointers && !is_number ? (known){.kind = KNOWN_LOST} : nothing;
}

/* Returns the storage if the bytes are in one known place of it. */
static storage *overwrite(inspector *in, known pointer, int64_t bytes)
{
    storage *s = storage_behind(in, pointer);
    if (!s) return NULL;
    if (s->written) note_write(in, pointer, bytes);
    s->changed = ++in->now;
    s->image = NULL;
    const bool is_placed = pointer.kind == KNOWN_POINTER && bytes >= 0;
    if (is_placed && s->cells.count) in->decisive |= pointer.sources;
    int kept = 0;
    FOR_EACH(each, s->cells)
        if (is_placed && (each->offset + each->bytes <= pointer.number ||
                          each->offset >= pointer.number + bytes))
            s->cells.items[kept++] = *each;
    s->cells.count = kept;
    return is_placed ? s : NULL;
}

static void add_cell(inspector *in, storage *s, cell made)
{
    if (s->cells.count < MOST_CELLS) LIST_PUSH(in->unit->memory, s->cells, made);
}

static void store_bytes(inspector *in, known to, known from, int64_t bytes)
{
    const storage *source = from.into;
    cell moved[MOST_CELLS];
    int count = 0;
    if (source && from.kind != KNOWN_TARGET)
        FOR_EACH(each, source->cells)
            if (each->offset >= from.number && each->offset + each->bytes <= from.number + bytes)
                moved[count++] = *each;
    const unsigned char *image = source && from.kind != KNOWN_TARGET ? source->image : NULL;
    storage *s = overwrite(in, to, bytes);
    if (to.into) to.into->holds_pointers |= source && source->holds_pointers;
    if (!s) return;
    if (count || image) in->decisive |= to.sources | from.sources;
    if (image && s->var && s->var->type->bytes == bytes && from.number >= 0 &&
        from.number <= source->var->type->bytes - bytes)
        s->image = image + from.number;
    for (int k = 0; k < count; k++) {
        moved[k].offset += to.number - from.number;
        add_cell(in, s, moved[k]);
    }
}

void known_store(inspector *in, known pointer, const ir_type *type, known value)
{
    if (value.kind == KNOWN_RECORD) {
        store_bytes(in, pointer, value, type->bytes);
        return;
    }
    storage *s = overwrite(in, pointer, type->bytes);
    if (pointer.into) pointer.into->holds_pointers |= value.kind > KNOWN_NUMBER;
    const bool is_pointer = type->kind == TYPE_POINTER;
    if (!s || (value.kind == KNOWN_NOTHING && !(is_pointer && s->holds_pointers))) return;
    value.sources |= pointer.sources;
    add_cell(in, s, (cell){pointer.number, type->bytes, value});
}

void known_copy(inspector *in, known to, const known *from, known bytes)
{
    const storage *source = from ? storage_behind(in, *from) : NULL;
    const int64_t count = (source || to.into) && decides(in, bytes) ? bytes.number : -1;
    if (source && source->written) note_read(in, *from, count);
    store_bytes(in, to, source ? *from : nothing, count);
}

/* ---- Where paths meet ---- */

static void set_flag(first_write w, unsigned char flag, bool is_set)
{
    for (unsigned char *byte = w.in->written + w.offset; w.bytes--; byte++)
        *byte = is_set ? *byte | flag : *byte & (unsigned char)~flag;
}

snapshot take_snapshot(const inspector *in)
{
    arena *memory = in->unit->memory;
    snapshot saved = {0};
    FOR_EACH(each, in->all) {
        storage copy = **each;
        copy.cells.items = NULL;
        copy.cells.count = copy.cells.capacity = 0;
        FOR_EACH(one, (*each)->cells) LIST_PUSH(memory, copy.cells, *one);
        LIST_PUSH(memory, saved, copy);
    }
    return saved;
}

void restore_snapshot(inspector *in, snapshot saved)
{
    for (int k = 0; k < saved.count; k++) *in->all.items[k] = saved.items[k];
}

void forget_values_since(inspector *in, moment then)
{
    in->steps_left -= in->all.count / 16;
    FOR_EACH(each, in->all)
        if ((*each)->changed > then) clear(*each);
}

void forget_since(inspector *in, moment then)
{
    if (then == in->now) return;
    forget_values_since(in, then);
    while (in->writes.count && in->writes.items[in->writes.count - 1].when > then)
        set_flag(in->writes.items[--in->writes.count], WRITTEN_SURELY, false);
}

int changes_since(const inspector *in, moment then)
{
    int count = 0;
    FOR_EACH(each, in->all)
        if ((*each)->changed > then) count += 1 + (*each)->holds_pointers;
    return count;
}

first_writes writes_since(inspector *in, moment then)
{
    int first = in->writes.count;
    while (first && in->writes.items[first - 1].when > then) first--;
    const int count = in->writes.count - first;
    if (!count) return (first_writes){0};
    const size_t bytes = (size_t)count * sizeof(first_write);
    return (first_writes){arena_copy(in->unit->memory, in->writes.items + first, bytes), count,
                          count};
}

void meet_writes(inspector *in, moment then, first_writes other)
{
    /* A path that has ended leaves all that the other wrote. */
    const first_writes own = in->is_live && other.count ? writes_since(in, then) : other;
    forget_since(in, then);
    FOR_EACH(each, own) set_flag(*each, WRITTEN_BY_OTHER, true);
    FOR_EACH(each, other)
        for (int64_t k = each->offset, end = k; k < each->offset + each->bytes; k = ++end) {
            while (end < each->offset + each->bytes && each->in->written[end] & WRITTEN_BY_OTHER)
                end++;
            write_surely(in, each->in, k, end);
        }
    FOR_EACH(each, own) set_flag(*each, WRITTEN_BY_OTHER, false);
}
