/* Loads and stores in which each lane has an address of its own. vector_memory.h includes this for
 * each type of the wide family. AVX-512's instructions for them are twice as fast as an access for
 * each lane on some processors, and much slower on others, so `gathering` chooses at run time. */
#ifndef WEFT_VIA_MEMORY
/* A vector's lanes reach scalar registers sooner by a store and loads than by shuffles. */
#define WEFT_VIA_MEMORY(x) __asm__("" : "+m"(x))
#define WEFT_GATHERED(lane) WEFT_AT(T, addresses[lane] + bias)
#define WEFT_SCATTERED(lane) WEFT_AT(T, addresses[lane]) = x[lane]

/* Points the lanes that are off at something harmless. Loads from the upper half of a 64-byte store
 * stall on Intel's cores, so it is stored in halves. */
WEFT_INLINE wu64 waim(wu64 addresses, wmask mask, const void *harmless, bool gathering)
{
    addresses = wselect_u64(mask, addresses, wsplat_u64((uint64_t)harmless));
#if WEFT_HAS_AVX512
    if (gathering) return addresses;
    weft_half_register upper = WEFT_X86_HALF((weft_register)addresses, 1);
    __asm__("" : "+v"(upper));
    union {
        weft_half_register halves[2];
        wu64 whole;
    } stored = {{WEFT_X86_HALF((weft_register)addresses, 0), upper}};
    WEFT_VIA_MEMORY(stored);
    return stored.whole;
#else
    (void)gathering;
    WEFT_VIA_MEMORY(addresses);
    return addresses;
#endif
}
#endif

WEFT_INLINE V OP(gather)(wu64 addresses, uint64_t bias, bool gathering)
{
#if defined(WEFT_KIND) && WEFT_HAS_AVX512
    if (gathering) {
        /* Under a mask that it knew to be full, the compiler would not clear the result first, and
         * the gather would wait for the register's last value. */
        wmask all = wsplat_mask(true);
        __asm__("" : "+k"(all));
        return (V)WEFT_X86_GATHER(all, (weft_register)addresses, (const void *)bias);
    }
#endif
    (void)gathering;
    return (V){WEFT_LIST(WEFT_GATHERED)};
}

/* No branch on the mask, since one from data would guess wrong. */
WEFT_INLINE void OP(scatter)(wu64 addresses, V x, wmask mask, bool gathering)
{
#if defined(WEFT_KIND) && WEFT_HAS_AVX512
    if (gathering) {
        WEFT_X86_SCATTER(mask, (weft_register)addresses, x);
        return;
    }
#endif
    (void)gathering;
    T unwanted;
    addresses = waim(addresses, mask, &unwanted, false);
    WEFT_VIA_MEMORY(x);
    WEFT_LIST(WEFT_SCATTERED);
}
