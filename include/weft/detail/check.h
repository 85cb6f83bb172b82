/* The contract between a kernel's instrumented entry, which weftcc writes, and the check device.
 * Programs do not use it directly.
 *
 * Each thing to check is a numbered site. The entry tests subscripts and divisors itself, and hands
 * every address to the device. A call that finds a fault does not return. */
#ifndef WEFT_DETAIL_CHECK_H
#define WEFT_DETAIL_CHECK_H

#include <weft/abi.h>

/* weft_check_site.flags */
enum {
    WEFT_CHECK_READS = 1,
    WEFT_CHECK_WRITES = 2,
    WEFT_CHECK_ATOMIC = 4,
    WEFT_CHECK_AGGREGATE = 8, /* a read that may take in padding, so one written byte will do */
    WEFT_CHECK_BLIND = 16,    /* a read whose value may go unused, so none need be written */
    WEFT_CHECK_DIRECT = 32,   /* the base is the start of the variable that the source names */
    WEFT_CHECK_PRESET = 64    /* a group variable that counts as written from its declaration */
};

/* Texts are offsets into weft_check_kernel.texts. */
typedef struct weft_check_site {
    uint32_t file, line;
    uint32_t name;  /* text: `parameter "u"`, or an item loop's variable */
    uint32_t reals; /* text: for each 4 bytes of a stored element, 'd', 'f' or '.'; or empty */
    uint32_t bytes; /* of an access, or of a variable's granule */
    int16_t array;  /* the kernel's array that the source names, or -1 */
    uint16_t flags;
} weft_check_site;

typedef struct weft_check weft_check;
typedef void *weft_check_word(weft_check *check, uint32_t site, const void *base,
                              const void *address);

/* Memory that is all written, and that nothing now writes. No read of up to 8 bytes that starts in
 * [low, low + starts) can be at fault. */
typedef struct weft_check_settled {
    uint64_t low, starts;
} weft_check_settled;

/* Every item has a time of its own. The bits below one tick are the device's. */
enum { WEFT_CHECK_TICK = 4 };

struct weft_check {
    uint32_t now, alarm;
    void (*ring)(weft_check *check); /* when `now` has reached `alarm` */

    /* These return `address`, which was reached from the pointer `base`. */
    void *(*read)(weft_check *check, uint32_t site, const void *base, const void *address);
    void *(*write)(weft_check *check, uint32_t site, const void *base, const void *address);
    void *(*touch)(weft_check *check, uint32_t site, const void *base, const void *address,
                   uint64_t bytes);

    /* Returns the address of an item's variable or of a table, which pointers may now reach. */
    void *(*expose)(weft_check *check, uint32_t site, const void *address, uint64_t bytes);
    /* Starts the life of a group variable. */
    void (*declare)(weft_check *check, uint32_t site, const void *address, uint64_t bytes);

    void (*begin_group)(weft_check *check);
    /* Gives the bounds of one loop of a nest. The outermost, at depth 0, begins the nest. */
    void (*begin_items)(weft_check *check, uint32_t site, uint32_t depth, int64_t lo, int64_t hi);
    void (*end_items)(weft_check *check);

    void (*bad_subscript)(weft_check *check, uint32_t site, uint32_t position, int64_t subscript,
                          int64_t extent, const void *base);
    void (*bad_division)(weft_check *check, uint32_t site, int64_t divisor);
    void (*folded_nan)(weft_check *check, uint32_t site);

    const int64_t *elements; /* for each array that is a reduction, how many it has */

    weft_check_word *read_word[4], *write_word[4]; /* quicker, for 1, 2, 4 and 8 bytes */
    const weft_check_settled *settled;             /* for each array */
    /* The same for a group variable, as an item loop that does not write it begins. */
    weft_check_settled (*settle)(weft_check *check, uint32_t site);
};

typedef struct weft_check_kernel {
    void (*entry)(const weft_abi_task *task, weft_check *check);
    const weft_check_site *sites;
    const char *texts;
    uint32_t site_count;
} weft_check_kernel;

/* ---- For the entry, which has `check` in scope ---- */

#define weft_check_next_item()                                                                 \
    (__builtin_expect((check->now += WEFT_CHECK_TICK) >= check->alarm, 0) ? check->ring(check) \
                                                                          : (void)0)

#define weft_check_subscript(site, position, base, subscript, extent)                \
    __extension__({                                                                  \
        const int64_t weft_at = (subscript), weft_extent = (extent);                 \
        if ((uint64_t)weft_at >= (uint64_t)weft_extent) {                            \
            check->bad_subscript(check, site, position, weft_at, weft_extent, base); \
            __builtin_unreachable();                                                 \
        }                                                                            \
        weft_at;                                                                     \
    })

/* `otherwise` may use weft_address. */
#define weft_check_unless(settled, address, otherwise)                                 \
    __extension__({                                                                    \
        void *const weft_address = (void *)(address);                                  \
        __builtin_expect((uint64_t)weft_address - (settled).low < (settled).starts, 1) \
            ? weft_address                                                             \
            : (otherwise);                                                             \
    })

/* `least` is the type's least value, which is 0 if it is unsigned. */
#define weft_check_divide(site, T, least, a, op, b)                           \
    __extension__({                                                           \
        const T weft_a = (a), weft_b = (b);                                   \
        if (!weft_b || ((least) && weft_a == (least) && weft_b == (T)(-1))) { \
            check->bad_division(check, site, weft_b);                         \
            __builtin_unreachable();                                          \
        }                                                                     \
        weft_a op weft_b;                                                     \
    })

#define weft_check_term(site, T, term)                              \
    __extension__({                                                 \
        const T weft_term = (term);                                 \
        if (weft_term != weft_term) check->folded_nan(check, site); \
        weft_term;                                                  \
    })

#endif
