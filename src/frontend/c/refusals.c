/* Refusals, and going on after one, so that one run lists them all. A refusal leaves by longjmp,
 * which is safe because everything lives in the unit's arena. The nearest attempt catches it: that
 * of an expression, a statement, a parameter or the kernel. */
#include <setjmp.h>

#include <stb_ds.h>

#include "frontend/c/linkage.h"

struct handler {
    jmp_buf refused;
    const frame *frame;
};

bool attempt(lowering *l, void (*step)(lowering *l, void *context), void *context)
{
    frame *const current = l->frame;
    const frame saved = current ? *current : (frame){0};
    const int type_depth = l->type_depth;
    struct handler *const outer = l->handler;
    struct handler handler = {.frame = current};
    l->handler = &handler;
    if (!setjmp(handler.refused)) {
        step(l, context);
        l->handler = outer;
        return true;
    }
    l->handler = outer;
    l->type_depth = type_depth;
    l->frame = current;
    if (!current) return false;
    const bool has_gap = current->has_gap;
    *current = saved;
    current->has_gap = has_gap;
    return false;
}

_Noreturn void abandon_attempt(lowering *l)
{
    for (const frame *f = l->frame; f && f != l->handler->frame; f = f->caller) {
        f->source->has_failed = true;
        if (!f->source->reason && l->unit->errors.count)
            f->source->reason = l->unit->errors.items[l->unit->errors.count - 1];
        /* A constant's initialiser is read in a copy of its user's frame. */
        if (l->handler->frame && f->caller == l->handler->frame->caller) break;
    }
    longjmp(l->handler->refused, 1);
}

/* Where errors are kept, each user needs the reason again, even of a fault that left no gap. */
_Noreturn void repeat_failure(lowering *l, const symbol *failed)
{
    if (failed->reason) LIST_PUSH(l->memory, l->unit->errors, failed->reason);
    abandon_attempt(l);
}

void check_readable(lowering *l, CXCursor definition)
{
    if (l->unit->keeps_errors && report_errors_of(l->unit, l->source, definition))
        abandon_attempt(l);
}

void report_refusal(lowering *l, ir_place place, const char *message)
{
    l->refusal_count++;
    /* The C library's inline functions are not the user's business. */
    for (const frame *f = l->frame; l->directives && f && f->call; f = f->caller) {
        if (!is_standard_function(l->memory, f->source->cursor)) break;
        place = cursor_place(l, f->call->cursor);
        message = refusal_of_call(l, cursor_name(l->memory, f->source->cursor), true);
    }
    const char *key = arena_format(l->memory, "%s:%d %s", place.file, place.line, message);
    if (!l->unit->keeps_errors && shgeti(l->reported, key) >= 0) return;
    shput(l->reported, key, true);
    ir_error(l->unit, place, "%s", message);

    const frame *outermost = l->frame;
    while (outermost && outermost->caller && outermost->caller->caller)
        outermost = outermost->caller;
    if (outermost && outermost->caller)
        ir_note(l->unit, cursor_place(l, outermost->call->cursor),
                "kernel '%s' reaches it from here",
                cursor_name(l->memory, outermost->caller->source->cursor));
}

_Noreturn void refuse_at(lowering *l, CXCursor at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(l->memory, format, arguments);
    va_end(arguments);
    report_refusal(l, cursor_place(l, at), message);
    abandon_attempt(l);
}
