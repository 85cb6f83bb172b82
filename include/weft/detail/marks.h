/* Under -fweft-loops this is read before the user's file, and weftcc adds calls of it. So it
 * includes nothing, defines no macro that lasts, and suits every standard of C. The functions of
 * <weft/abi_memory.h> are weak here, since the object may be linked without Weft. */
#pragma GCC system_header

void weft_abi_stack_begin(void *, __SIZE_TYPE__) __attribute__((__weak__, __nothrow__));
void weft_abi_stack_end(void *) __attribute__((__weak__, __nothrow__));

/* So is the unwinder, which weftcc asks for, and which is there wherever exceptions are. */
#ifndef __EXCEPTIONS
__asm__(".weak __gcc_personality_v0, _Unwind_Resume");
#endif

#define WEFT_MARK_INLINE_                                                               \
    extern __inline__ __attribute__((__gnu_inline__, __always_inline__, __artificial__, \
                                     __no_instrument_function__))

WEFT_MARK_INLINE_ void *weft_mark_begin_(__const void __volatile *weft_start,
                                         __SIZE_TYPE__ weft_bytes, __SIZE_TYPE__ weft_least)
{
    if (weft_bytes < weft_least || !weft_bytes || !weft_abi_stack_begin) return 0;
    weft_abi_stack_begin((void *)weft_start, weft_bytes);
    return (void *)weft_start;
}

WEFT_MARK_INLINE_ void weft_mark_end_(void *__volatile *weft_mark)
{
    if (*weft_mark) weft_abi_stack_end(*weft_mark);
}

/* A function's blocks from alloca are a list, whose links hold the next link and a mark. */
WEFT_MARK_INLINE_ void weft_mark_begin_block_(void **__volatile *weft_list, void **weft_link,
                                              void *weft_start, __SIZE_TYPE__ weft_bytes)
{
    weft_link[0] = (void *)*weft_list;
    weft_link[1] = weft_mark_begin_(weft_start, weft_bytes, 0);
    *weft_list = weft_link;
}

WEFT_MARK_INLINE_ void weft_mark_end_blocks_(void **__volatile *weft_list)
{
    void **weft_link;
    for (weft_link = *weft_list; weft_link; weft_link = (void **)weft_link[0])
        weft_mark_end_(weft_link + 1);
}

#undef WEFT_MARK_INLINE_
