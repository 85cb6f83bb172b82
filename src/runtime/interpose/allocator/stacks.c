/* Local variables. Compiled code marks the life of those that a launch may reach, in a list for
 * each thread. A page must never be left protected below the stack pointer, so whatever skips the
 * ends of marks is wrapped. To drop a mark early is always safe: its variable is then just
 * unmarked. */
#undef _FORTIFY_SOURCE /* which would rename longjmp */
#include <pthread.h>
#include <setjmp.h>
#include <threads.h>

#include <weft/abi_memory.h>

#include "runtime/interpose/allocator/library.h"

enum { MOST_MARKS = 1 << 14 };

/* Other threads read these, to launch on this one's variables. */
struct mark {
    _Atomic uintptr_t start;
    _Atomic size_t bytes;    /* 0 once it has ended */
    _Atomic uintptr_t depth; /* the stack pointer of the function that began it */
    atomic_bool is_lent;
};

enum state { VACANT, OWNED, ORPHANED /* by a fork */ };

/* Never freed, but handed to a later thread. */
static struct stack {
    struct stack *next;
    _Atomic enum state state;
    pthread_t owner;
    atomic_bool is_cancelled;
    _Atomic uintptr_t low, high; /* 0 until they are needed */
    _Atomic size_t count;
    struct mark marks[MOST_MARKS]; /* oldest first */
} *_Atomic stacks;

static PER_THREAD struct stack *own;
static pthread_key_t ender;
static atomic_bool has_ender;

static void retire_mark(struct mark *mark, bool keeps)
{
    if (!LOAD(&mark->is_lent)) return;
    STORE(&mark->is_lent, false);
    retire((void *)LOAD(&mark->start), LOAD(&mark->bytes), keeps);
}

static void drop_marks(struct stack *stack, size_t remaining, bool keeps)
{
    for (size_t count = LOAD(&stack->count); count > remaining; count--) {
        retire_mark(&stack->marks[count - 1], keeps);
        STORE(&stack->marks[count - 1].bytes, 0);
        STORE(&stack->count, count - 1);
    }
}

/* ---- Threads ---- */

static void vacate(struct stack *stack)
{
    drop_marks(stack, 0, false);
    stack->low = stack->high = 0;
    stack->is_cancelled = false;
    stack->state = VACANT;
}

static void end_thread(void *stack)
{
    own = NULL;
    vacate(stack);
}

static bool take(struct stack *stack, enum state from)
{
    return atomic_compare_exchange_strong(&stack->state, &from, OWNED);
}

/* It allocates nothing, since it may be in a signal handler. */
__attribute__((noinline)) static struct stack *claim(void)
{
    if (!has_ender) return NULL;
    for (struct stack *each = stacks; each; each = each->next)
        if (take(each, ORPHANED)) vacate(each);
    struct stack *stack = stacks;
    while (stack && !take(stack, VACANT)) stack = stack->next;
    if (!stack) {
        if (!(stack = own_pages_map(sizeof *stack))) return NULL;
        stack->state = OWNED;
        stack->next = stacks;
        while (!atomic_compare_exchange_weak(&stacks, &stack->next, stack)) {
        }
    }
    stack->owner = pthread_self();
    pthread_setspecific(ender, stack);
    return own = stack;
}

static void after_fork_in_child(void)
{
    for (struct stack *each = stacks; each; each = each->next)
        if (each != own && each->state == OWNED) each->state = ORPHANED;
}

/* ---- Marks ---- */

static bool overlaps(const struct mark *mark, uintptr_t start, size_t bytes)
{
    return start < LOAD(&mark->start) + LOAD(&mark->bytes) && LOAD(&mark->start) < start + bytes;
}

static inline void push(struct stack *stack, uintptr_t start, size_t bytes, uintptr_t depth)
{
    const size_t count = LOAD(&stack->count);
    struct mark *mark = &stack->marks[count];
    /* The count comes first, so that a signal handler takes the next place. */
    STORE(&stack->count, count + 1);
    atomic_signal_fence(memory_order_seq_cst);
    STORE(&mark->start, start);
    STORE(&mark->depth, depth);
    STORE(&mark->bytes, bytes);
}

__attribute__((noinline)) static void begin_slowly(uintptr_t start, size_t bytes, uintptr_t depth)
{
    struct stack *stack = own ? own : claim();
    if (!stack) return;
    size_t count = LOAD(&stack->count);
    while (count && overlaps(&stack->marks[count - 1], start, bytes)) count--;
    drop_marks(stack, count, true);
    if (count < MOST_MARKS) push(stack, start, bytes, depth);
}

void weft_abi_stack_begin(void *start, size_t bytes)
{
    const uintptr_t address = (uintptr_t)start, depth = (uintptr_t)__builtin_dwarf_cfa();
    struct stack *stack = own;
    const size_t count = stack ? LOAD(&stack->count) : MOST_MARKS;
    if (count == MOST_MARKS || (count && overlaps(&stack->marks[count - 1], address, bytes)))
        begin_slowly(address, bytes, depth);
    else
        push(stack, address, bytes, depth);
}

__attribute__((noinline)) static void end_slowly(struct stack *stack, uintptr_t start)
{
    size_t count = LOAD(&stack->count);
    while (count && LOAD(&stack->marks[count - 1].start) != start) count--;
    if (!count) return;
    drop_marks(stack, count, true);
    drop_marks(stack, count - 1, false);
}

void weft_abi_stack_end(void *start)
{
    struct stack *stack = own;
    const size_t count = stack ? LOAD(&stack->count) : 0;
    if (!count) return;
    struct mark *last = &stack->marks[count - 1];
    if (LOAD(&last->start) != (uintptr_t)start || LOAD(&last->is_lent)) {
        end_slowly(stack, (uintptr_t)start);
        return;
    }
    STORE(&last->bytes, 0);
    STORE(&stack->count, count - 1);
}

/* ---- Finding ---- */

/* The bounds are kept, since glibc misjudges the main stack once a part of it is protected. */
static bool is_on(struct stack *stack, uintptr_t address)
{
    pthread_attr_t attributes;
    if (!stack->high && pthread_getattr_np(stack->owner, &attributes) == 0) {
        void *low;
        size_t bytes;
        if (pthread_attr_getstack(&attributes, &low, &bytes) == 0) {
            stack->low = (uintptr_t)low;
            stack->high = (uintptr_t)low + bytes;
        }
        pthread_attr_destroy(&attributes);
    }
    return address >= stack->low && address < stack->high;
}

/* Among this thread's marks, a newer one hides any whose end was skipped. Another thread's newest
 * are changing, but those up to a live one are not. */
static struct mark *mark_at(struct stack *stack, uintptr_t address)
{
    const size_t count = stack->state == OWNED ? stack->count : 0;
    for (size_t m = 0; m < count; m++) {
        struct mark *mark = &stack->marks[stack == own ? count - 1 - m : m];
        if (overlaps(mark, address, 1)) return mark;
    }
    return NULL;
}

bool stack_find_marked(uintptr_t address, struct allocation *found)
{
    for (struct stack *stack = stacks; stack; stack = stack->next) {
        struct mark *mark = mark_at(stack, address);
        /* A coroutine may be freed with its marks unended. */
        if (!mark || !is_on(stack, mark->depth)) continue;
        mark->is_lent = true;
        *found = (struct allocation){.start = (char *)mark->start,
                                     .bytes = mark->bytes,
                                     .kind = ALLOCATION_STACK,
                                     .may_stay = !stack->is_cancelled};
        return true;
    }
    return false;
}

/* For callers in other languages: all of this thread's stack between the nearest marks. */
bool stack_find_unmarked(uintptr_t address, struct allocation *found)
{
    const uintptr_t depth = (uintptr_t)__builtin_dwarf_cfa();
    struct stack *stack = own ? own : claim();
    if (!stack || address < depth || !is_on(stack, depth) || !is_on(stack, address)) return false;
    *found = (struct allocation){
        .start = (char *)depth, .bytes = stack->high - depth, .kind = ALLOCATION_STACK};
    for (const struct mark *mark = stack->marks; mark < stack->marks + stack->count; mark++)
        allocation_exclude(found, address, mark->start, mark->start + mark->bytes);
    return true;
}

/* ---- What skips the ends of marks ---- */

/* glibc scrambles the stack pointer in a jmp_buf with a key, which one jmp_buf reveals. */
#if defined __x86_64__
#define READ_STACK_POINTER "mov %%rsp, %0"
#define SCRAMBLED(saved) \
    ((uintptr_t)(saved)->__jmpbuf[6] >> 17 | (uintptr_t)(saved)->__jmpbuf[6] << 47)
#else
#define READ_STACK_POINTER "mov %0, sp"
#define SCRAMBLED(saved) ((uintptr_t)(saved)->__jmpbuf[13])
#endif

static uintptr_t jump_key;

__attribute__((noinline)) static void find_jump_key(void)
{
    jmp_buf saved;
    uintptr_t pointer;
    (void)_setjmp(saved);
    __asm__ volatile(READ_STACK_POINTER : "=r"(pointer) : : "memory");
    jump_key = SCRAMBLED(saved) ^ pointer;
}

/* The marks that remain come home too, since the jump may leave inner blocks of its own function.
 */
static void unwind_to(uintptr_t depth)
{
    struct stack *stack = own;
    if (!stack) return;
    size_t count = LOAD(&stack->count);
    while (count && LOAD(&stack->marks[count - 1].depth) < depth) count--;
    drop_marks(stack, count, true);
    for (size_t m = 0; m < count; m++) retire_mark(&stack->marks[m], true);
}

_Noreturn void __longjmp_chk(jmp_buf saved, int value); // NOLINT(bugprone-reserved-identifier)

/* libweft jumps only within a launch, which would then wait for itself. */
#define WRAP_JUMP(name)                                                                        \
    DECLARE_NEXT(name);                                                                        \
    EXPORTED void name(jmp_buf saved, int value)                                               \
    {                                                                                          \
        if (!is_libwefts(__builtin_return_address(0))) unwind_to(SCRAMBLED(saved) ^ jump_key); \
        NEXT(name)(saved, value);                                                              \
        __builtin_unreachable();                                                               \
    }

WRAP_JUMP(longjmp)
WRAP_JUMP(_longjmp)
WRAP_JUMP(siglongjmp)
WRAP_JUMP(__longjmp_chk)

DECLARE_NEXT(pthread_exit);

EXPORTED void pthread_exit(void *result)
{
    unwind_to(UINTPTR_MAX);
    NEXT(pthread_exit)(result);
    __builtin_unreachable();
}

DECLARE_NEXT(thrd_exit);

EXPORTED void thrd_exit(int result)
{
    unwind_to(UINTPTR_MAX);
    NEXT(thrd_exit)(result);
    __builtin_unreachable();
}

DECLARE_NEXT(pthread_cancel);

/* The thread may end at any moment from now on. Its marks stay lent, so that their own ends wait.
 */
EXPORTED int pthread_cancel(pthread_t thread)
{
    for (struct stack *stack = stacks; stack; stack = stack->next) {
        if (stack->state != OWNED || !pthread_equal(stack->owner, thread)) continue;
        stack->is_cancelled = true;
        for (const struct mark *mark = stack->marks; mark < stack->marks + stack->count; mark++)
            if (mark->is_lent) retire((void *)mark->start, mark->bytes, true);
    }
    return NEXT(pthread_cancel)(thread);
}

__attribute__((constructor)) static void start_stacks(void)
{
    find_jump_key();
    /* Signal handlers call these, and may not call dlsym. */
    (void)NEXT(longjmp);
    (void)NEXT(_longjmp);
    (void)NEXT(siglongjmp);
    (void)NEXT(__longjmp_chk);
    pthread_atfork(NULL, NULL, after_fork_in_child);
    has_ender = pthread_key_create(&ender, end_thread) == 0;
}
