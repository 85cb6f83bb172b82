/* Wrappers of the C library's functions. libweft exports each under libc's name, and it calls the
 * next definition, so a sanitizer's or a profiler's own wrapper may stand on either side of it. */
#ifndef WEFT_RUNTIME_INTERPOSE_WRAPPER_H
#define WEFT_RUNTIME_INTERPOSE_WRAPPER_H

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

#include "runtime/interpose/holds.h"
#include "runtime/interpose/rebind.h"

struct wrapper {
    const char *name;
    any_function function;
    _Atomic(any_function) next;
};

/* For calls that come before libweft's constructor, as a sanitizer's do. Never NULL. */
any_function wrapper_find_next(struct wrapper *wrapper);

static inline any_function wrapper_next(struct wrapper *wrapper)
{
    const any_function next = atomic_load_explicit(&wrapper->next, memory_order_relaxed);
    return next ? next : wrapper_find_next(wrapper);
}

/* NULL, or a member of it. A wrapper leaves such a pointer unread, to get its EFAULT. */
static inline bool is_null(const void *pointer)
{
    return (uintptr_t)pointer < 4096;
}

static inline size_t text_bytes(const char *text)
{
    return is_null(text) ? 0 : strlen(text) + 1;
}

/* The C names are our own, since libc's headers make macros and inline functions of theirs. */
#define DECLARE_WRAPPER(type, name, parameters)                                                 \
    static type wrap_##name parameters;                                                         \
    static struct wrapper wrapper_##name = {#name, (any_function)wrap_##name, 0};               \
    static struct wrapper *const entry_##name __attribute__((used, section("weft_wrappers"))) = \
        &wrapper_##name;                                                                        \
    extern __typeof__(wrap_##name) export_##name __asm__(#name)                                 \
        __attribute__((alias("wrap_" #name), visibility("default")))

/* Opens a wrapper's definition. Its body calls NEXT(name). */
#define WRAPPER(type, name, parameters)      \
    DECLARE_WRAPPER(type, name, parameters); \
    static type wrap_##name parameters

#define NEXT(name) ((__typeof__(&wrap_##name))wrapper_next(&wrapper_##name))

/* The body of a wrapper whose call is done with the memory when it returns. After the arguments
 * come expressions that add to `holds`. */
#define CALL_HOLDING(type, name, arguments, ...)    \
    {                                               \
        struct holds holds[1];                      \
        holds_begin(holds);                         \
        if (host_is_guarded()) (void)(__VA_ARGS__); \
        type result = NEXT(name) arguments;         \
        holds_end(holds);                           \
        return result;                              \
    }

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)

/* Defines a declared wrapper, which only jumps unless pages may be guarded and it `needs_care`. */
#define JUMPING(type, name, parameters, arguments, needs_care, careful)             \
    static type wrap_##name parameters                                              \
    {                                                                               \
        const any_function next =                                                   \
            atomic_load_explicit(&wrapper_##name.next, memory_order_relaxed);       \
        if (!next || (host_is_guarded() && (needs_care))) return careful arguments; \
        return ((__typeof__(&wrap_##name))next) arguments;                          \
    }

/* A whole wrapper that holds memory for its call. */
#define HOLDING_UNLESS(is_safe, type, name, parameters, arguments, ...) \
    DECLARE_WRAPPER(type, name, parameters);                            \
    __attribute__((noinline)) static type holding_##name parameters     \
    CALL_HOLDING(type, name, arguments, __VA_ARGS__)                    \
    JUMPING(type, name, parameters, arguments, !(is_safe), holding_##name)

#define HOLDING(...) HOLDING_UNLESS(false, __VA_ARGS__)

// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

#endif
