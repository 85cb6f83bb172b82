/* What every NAME.weft.h includes, in C and in C++. Nothing here is public. */
#ifndef WEFT_DETAIL_LAUNCHER_H
#define WEFT_DETAIL_LAUNCHER_H

#include <stdbool.h>
#include <stddef.h>

#include <weft/weft.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type and `member` a path. */
#ifdef __cplusplus
#define WEFT_STATIC_ASSERT_ static_assert
#define WEFT_MEMBER_OF_(T, member) (static_cast<T *>(nullptr)->member)
#else
#define WEFT_STATIC_ASSERT_ __extension__ _Static_assert
#define WEFT_MEMBER_OF_(T, member) (((T *)0)->member)
#endif

/* ---- A type is laid out here as it was when its kernel was built ---- */

#define WEFT_LAYOUT_CURE_ \
    " differs from the kernel's: build the kernel file again, with the same flags and macros"
#define WEFT_SIZE_IS_(T, bytes) \
    WEFT_STATIC_ASSERT_(sizeof(T) == (bytes), "the size of " #T WEFT_LAYOUT_CURE_)
#define WEFT_MEMBER_IS_(T, member, offset, bytes)                         \
    WEFT_STATIC_ASSERT_(offsetof(T, member) == (offset) &&                \
                            sizeof WEFT_MEMBER_OF_(T, member) == (bytes), \
                        "the layout of " #member " in " #T WEFT_LAYOUT_CURE_)
#define WEFT_TARGET_OF_(T, member) __typeof__(*WEFT_MEMBER_OF_(T, member))
/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- The launchers' bodies ---- */

#define WEFT_HIDDEN_ __attribute__((__visibility__("hidden")))
/* Launchers are compiled with the user's flags, but run wherever the kernels can. */
#ifdef __x86_64__
#define WEFT_ANY_PROCESSOR_ \
    __attribute__((__target__("arch=x86-64,no-sse3,no-popcnt,no-lzcnt,no-movbe,no-bmi,no-bmi2")))
#elif defined __aarch64__
#define WEFT_ANY_PROCESSOR_ __attribute__((__target__("arch=armv8-a")))
#else
#define WEFT_ANY_PROCESSOR_
#endif
#define WEFT_BLOCK_(bytes) \
    unsigned char weft_block[(bytes) + !(bytes)] __attribute__((__aligned__(64))) = {0}
#define WEFT_PACK_(offset, value) __builtin_memcpy(weft_block + (offset), &(value), sizeof(value))
#define WEFT_PACK_LENGTH_(offset, range, d)                                             \
    do {                                                                                \
        const uint64_t weft_length = (uint64_t)(range).hi[d] - (uint64_t)(range).lo[d]; \
        WEFT_PACK_(offset, weft_length);                                                \
    } while (0)
/* The pointer at `from`, moved on by `bytes`. */
#define WEFT_PACK_BEYOND_(offset, from, bytes)                                \
    do {                                                                      \
        char *weft_pointer;                                                   \
        __builtin_memcpy(&weft_pointer, weft_block + (from), sizeof(char *)); \
        if (weft_pointer) weft_pointer += (bytes);                            \
        WEFT_PACK_(offset, weft_pointer);                                     \
    } while (0)
#define WEFT_PLAIN_SYMBOL_(name, symbol) \
    extern __typeof__(name) weft_plain_##name __asm__(#name) __attribute__((__alias__(symbol)))

#endif
