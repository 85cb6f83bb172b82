/* What a thread knows about its launch and its block, and how a block's threads share an item loop.
 * Everything here and in the reductions is inlined, so arguments and members that are constants,
 * such as the number of threads, cost nothing. */
#define WEFT_UNROLL _Pragma("unroll")
#define WEFT_NO_UNROLL _Pragma("unroll 1")
#define WEFT_DIVIDE_UP(a, b) (((a) + (b) - 1) / (b))
/* For a kernel's text, where a variant has been chosen and `self` is in scope. */
#define WEFT_TOGETHER (WEFT_IS_HEAVY ? 1 : WEFT_WIDTH * WEFT_ROWS * WEFT_DEPTH)
#define WEFT_FAULT (self->frame.fault)

/* As in <weft/abi_gpu.h>. */
enum { WEFT_WORK_AND_FINISH, WEFT_WORK, WEFT_FINISH };
enum { WEFT_ALIGNMENT = 16, WEFT_TICKET_BYTES = 64 };

typedef struct {
    int64_t lo[3], hi[3], origin;
    uint64_t tiles[3], spill_offset, spill_bytes;
    uint32_t shift[2], blocks, pass, first_fault, local_cells;
} weft_launch;

/* Each kernel of a fused run keeps a copy, and moves `partials` and the cells past its own. */
typedef struct {
    uint32_t threads, blocks;
    uint32_t finisher, finishers; /* this block's place among those that finish the reductions */
    WEFT_LOCAL uint64_t *gather;
    WEFT_GLOBAL uint64_t *partials;
    WEFT_GLOBAL char *cells;
    WEFT_LOCAL char *local_cells;
    bool has_local_cells, has_failed;
    WEFT_GLOBAL uint32_t *fault;
    uint32_t first_fault;
#ifdef WEFT_IN_PLACE
    const char *block; /* the kernel's arguments, as they arrived */
#endif
} weft_frame;

#ifdef weft_barrier_or
#define weft_any(frame, condition) weft_barrier_or(condition)
#else
/* Whether the condition holds in any thread of the block. It is a barrier. */
WEFT_INLINE bool weft_any(const weft_frame *frame, bool condition)
{
    WEFT_LOCAL uint32_t *count = (WEFT_LOCAL uint32_t *)frame->gather;
    weft_barrier();
    if (weft_thread() == 0) *count = 0;
    weft_barrier();
    if (condition) weft_cell_add_32(count, 1U);
    weft_barrier();
    return *count != 0;
}
#endif

/* A failed assert does not trap, which would end the context. The thread leaves its item. */
WEFT_INLINE void weft_fail(weft_frame *frame, uint32_t number)
{
    volatile WEFT_GLOBAL uint32_t *fault = frame->fault;
    if (!frame->has_failed && *fault == 0) *fault = frame->first_fault + number;
    frame->has_failed = true;
}

/* ---- Group variables ---- */

#define WEFT_PADDED(bytes) \
    (((uint64_t)(bytes) + WEFT_ALIGNMENT - 1) / WEFT_ALIGNMENT * WEFT_ALIGNMENT)
#define WEFT_CARVE(space, cursor, T, name, count) \
    space T *name = (space T *)cursor;            \
    cursor += WEFT_PADDED(sizeof(T) * (count))
#define WEFT_STATIC(T, name, count) WEFT_SHARED T name[count]
#define WEFT_DYNAMIC(T, name, count) WEFT_CARVE(WEFT_LOCAL, dynamic, T, name, count)
#define WEFT_SPILLED(T, name, count) WEFT_CARVE(WEFT_GLOBAL, spilled, T, name, count)

/* ---- Item loops. In its pass p, thread t runs item p * threads + t. ---- */

WEFT_INLINE bool weft_has_item(uint32_t threads, uint32_t pass, uint32_t items)
{
    return (pass + 1) * threads <= items || pass * threads + weft_thread() < items;
}

/* That item's place along a loop of `extent` items, each with `inner` items inside it. Where the
 * threads cover whole rows, it is written so that the passes can share their arithmetic. */
WEFT_INLINE uint32_t weft_coordinate(uint32_t threads, uint32_t pass, uint32_t inner,
                                     uint32_t extent, bool is_outermost)
{
    const uint32_t thread = weft_thread();
    if (threads % (inner * extent) == 0 && !is_outermost) return thread / inner % extent;
    const uint32_t row = threads % inner == 0 ? thread / inner + pass * (threads / inner)
                                              : (pass * threads + thread) / inner;
    return is_outermost ? row : row % extent;
}

/* One loop of a nest whose bounds are known only at run time. The loops count like the wheels of an
 * odometer, which needs no division for each item and cannot overflow. */
typedef struct {
    uint32_t at, step, extent;
} weft_wheel;

WEFT_INLINE uint32_t weft_extent(int32_t lo, int32_t hi)
{
    return hi > lo ? (uint32_t)hi - (uint32_t)lo : 0;
}

/* Takes a loop's digits off the outermost wheel, innermost loop first. */
WEFT_INLINE weft_wheel weft_split_wheel(weft_wheel *outer, uint32_t extent)
{
    const uint32_t base = extent ? extent : 1;
    const weft_wheel wheel = {outer->at % base, outer->step % base, extent};
    outer->at /= base;
    outer->step /= base;
    if (!extent) outer->extent = 0;
    return wheel;
}

/* Returns the carry. */
WEFT_INLINE uint32_t weft_turn_wheel(weft_wheel *wheel, uint32_t carry)
{
    const uint32_t step = wheel->step + carry;
    const bool wraps = step >= wheel->extent - wheel->at;
    wheel->at += wraps ? step - wheel->extent : step;
    return wraps;
}

WEFT_INLINE void weft_turn_last_wheel(weft_wheel *wheel, uint32_t carry)
{
    wheel->at = wheel->step >= wheel->extent ? wheel->extent : wheel->at + wheel->step + carry;
}
