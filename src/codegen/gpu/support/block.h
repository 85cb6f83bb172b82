/* What a thread knows about its launch and its block.
 * Everything here and in the reductions is inlined, so arguments and members that are constants,
 * such as the number of threads, cost nothing. */
#define WEFT_UNROLL _Pragma("unroll")
#define WEFT_NO_UNROLL _Pragma("unroll 1")

/* As in <weft/abi_gpu.h>. */
enum { WEFT_TICKET_BYTES = 64 };

typedef struct {
    int64_t lo[3], hi[3], side[3], origin;
    uint64_t tiles[3], spill_offset, spill_bytes;
    uint32_t shift[2], blocks, pass, first_fault, local_cells;
} weft_launch;

/* Each reduction that begins moves the cells past its own. */
typedef struct {
    uint32_t threads, blocks;
    uint32_t finisher, finishers; /* this block's place among those that finish the reductions */
    WEFT_LOCAL uint64_t *gather;
    WEFT_GLOBAL uint64_t *partials;
    WEFT_GLOBAL uint8_t *cells;
    WEFT_LOCAL uint8_t *local_cells;
    bool has_local_cells, has_failed;
    WEFT_GLOBAL uint32_t *fault;
    uint32_t first_fault;
} weft_frame;

WEFT_INLINE void weft_begin_frame(weft_frame *frame, uint32_t threads, bool finishes_apart,
                                  uint32_t blocks, uint32_t local_cells, uint32_t first_fault,
                                  WEFT_LOCAL uint64_t *gather, WEFT_LOCAL uint8_t *dynamic,
                                  WEFT_GLOBAL uint8_t *zeroed, WEFT_GLOBAL uint8_t *scratch,
                                  WEFT_GLOBAL uint8_t *fault)
{
    frame->threads = threads;
    frame->blocks = blocks;
    frame->finisher = finishes_apart ? weft_block(0) : 0;
    frame->finishers = finishes_apart ? weft_blocks() : 1;
    frame->gather = gather;
    frame->partials = (WEFT_GLOBAL uint64_t *)scratch;
    frame->cells = zeroed + WEFT_TICKET_BYTES;
    frame->local_cells = dynamic + (local_cells & ~1U);
    frame->has_local_cells = local_cells != 0;
    frame->has_failed = false;
    frame->fault = (WEFT_GLOBAL uint32_t *)fault;
    frame->first_fault = first_fault;
}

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

WEFT_INLINE void weft_fail(weft_frame *frame, uint32_t number)
{
    volatile WEFT_GLOBAL uint32_t *fault = frame->fault;
    if (!frame->has_failed && *fault == 0) *fault = frame->first_fault + number;
    frame->has_failed = true;
}
