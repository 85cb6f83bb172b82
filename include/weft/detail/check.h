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

/* Texts are offsets into weft_check_table.texts. */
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
    void (*reduced_nan)(weft_check *check, uint32_t site);

    const int64_t *elements; /* for each array that is a reduction, how many it has */

    weft_check_word *read_word[4], *write_word[4]; /* quicker, for 1, 2, 4 and 8 bytes */
    const weft_check_settled *settled;             /* for each array */
    /* The same for a group variable, as an item loop that does not write it begins. */
    weft_check_settled (*settle)(weft_check *check, uint32_t site);
};

/* A file's kernels share one. */
typedef struct weft_check_table {
    const weft_check_site *sites;
    const char *texts;
    uint32_t site_count;
} weft_check_table;

typedef struct weft_check_kernel {
    void (*entry)(const weft_abi_task *task, weft_check *check);
    void (*describe)(weft_check_table *table);
} weft_check_kernel;

/* ---- For the entry ---- */

#define WEFT_FLATTENED __attribute__((flatten)) WEFT_HELPER

#define weft_check_read(check, ...) (check)->read(check, __VA_ARGS__)
#define weft_check_write(check, ...) (check)->write(check, __VA_ARGS__)
#define weft_check_touch(check, ...) (check)->touch(check, __VA_ARGS__)
#define weft_check_expose(check, ...) (check)->expose(check, __VA_ARGS__)
#define weft_check_declare(check, ...) (check)->declare(check, __VA_ARGS__)
#define weft_check_settle(check, site) (check)->settle(check, site)
#define weft_check_begin_group(check) (check)->begin_group(check)
#define weft_check_begin_items(check, ...) (check)->begin_items(check, __VA_ARGS__)
#define weft_check_end_items(check) (check)->end_items(check)
#define weft_check_read_word(check, site, base, address, shift) \
    (check)->read_word[shift](check, site, base, address)
#define weft_check_write_word(check, site, base, address, shift) \
    (check)->write_word[shift](check, site, base, address)

#define weft_check_next_item(check)                                           \
    (__builtin_expect(((check)->now += WEFT_CHECK_TICK) >= (check)->alarm, 0) \
         ? (check)->ring(check)                                               \
         : (void)0)

#define weft_check_after(first, value) ((void)(first), (value))

/* `address` may use weft_base. */
#define weft_check_from(base, address)  \
    __extension__({                     \
        void *const weft_base = (base); \
        (address);                      \
    })

#define weft_check_subscript(check, site, position, base, subscript, extent)           \
    __extension__({                                                                    \
        const int64_t weft_at = (subscript), weft_extent = (extent);                   \
        if ((uint64_t)weft_at >= (uint64_t)weft_extent) {                              \
            (check)->bad_subscript(check, site, position, weft_at, weft_extent, base); \
            __builtin_unreachable();                                                   \
        }                                                                              \
        weft_at;                                                                       \
    })

/* `otherwise` may use weft_address. */
#define weft_check_unless(settled, address, otherwise)                                 \
    __extension__({                                                                    \
        void *const weft_address = (void *)(address);                                  \
        __builtin_expect((uint64_t)weft_address - (settled).low < (settled).starts, 1) \
            ? weft_address                                                             \
            : (otherwise);                                                             \
    })

/* `least` is the least value of the operands' type, which is 0 if it is unsigned. */
#define WEFT_CHECK_DIVIDE(op, check, site, least, a, b)                                       \
    __extension__({                                                                           \
        const __typeof__(least) weft_a = (a), weft_b = (b);                                   \
        if (!weft_b || ((least) && weft_a == (least) && weft_b == (__typeof__(least))(-1))) { \
            (check)->bad_division(check, site, weft_b);                                       \
            __builtin_unreachable();                                                          \
        }                                                                                     \
        weft_a op weft_b;                                                                     \
    })
#define weft_check_quotient(...) WEFT_CHECK_DIVIDE(/, __VA_ARGS__)
#define weft_check_remainder(...) WEFT_CHECK_DIVIDE(%, __VA_ARGS__)

#define weft_check_term(check, site, term)                             \
    __extension__({                                                    \
        const __auto_type weft_term = (term);                          \
        if (weft_term != weft_term) (check)->reduced_nan(check, site); \
        weft_term;                                                     \
    })

#endif
