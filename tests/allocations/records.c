/* What libweft_loops knows of the program's memory. This program stands in for libweft: it takes
 * the library's finder, and notes what the library retires. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include <weft/abi_memory.h>

#include "harness.h"
#include "runtime/memory/allocations.h"

static allocation_finder *find;

enum fate { UNTOUCHED, DROPPED, KEPT };

/* The byte whose fate is followed. The compiler takes free to change no variable. */
static volatile uintptr_t watched;
static volatile enum fate fate;

static void note_retirement(const void *start, size_t bytes, bool keeps)
{
    if (watched - (uintptr_t)start < bytes && !fate) fate = keeps ? KEPT : DROPPED;
}

allocation_retirer *weft_abi_allocations_attach(allocation_finder *finder)
{
    find = finder;
    return note_retirement;
}

static struct allocation lend(void *pointer)
{
    struct allocation found;
    assert_true(find(pointer, &found));
    watched = (uintptr_t)pointer;
    fate = UNTOUCHED;
    return found;
}

static bool is_known(uintptr_t address)
{
    return find((void *)address, &(struct allocation){0});
}

static struct allocation assert_found(void *pointer, size_t bytes, enum allocation_kind kind)
{
    char *start = pointer;
    assert_ptr_equal(lend(start + bytes - 1).start, start);
    const struct allocation found = lend(start);
    assert_ptr_equal(found.start, start);
    assert_int_equal(found.bytes, bytes);
    assert_int_equal(found.kind, kind);
    return found;
}

/* ---- The heap ---- */

static size_t random_size(void)
{
    return (size_t)random_integer(1, 2 << random_integer(0, 20));
}

static unsigned char *allocate_somehow(size_t bytes)
{
    const size_t alignment = (size_t)8 << random_integer(0, 12);
    void *block = NULL;
    switch (random_integer(0, 6)) {
    case 0: return malloc(bytes);
    case 1: return reallocarray(NULL, bytes, 1);
    case 2: block = memalign(alignment, bytes); break;
    case 3: block = aligned_alloc(alignment, bytes); break;
    case 4: assert_int_equal(posix_memalign(&block, alignment, bytes), 0); break;
    default:
        block = calloc(bytes, 1);
        assert_true(*(char *)block == 0 && memcmp(block, (char *)block + 1, bytes - 1) == 0);
        return block;
    }
    assert_int_equal((uintptr_t)block % alignment, 0);
    return block;
}

static void assert_alone_in_pages(const struct allocation *block)
{
    const uintptr_t page = (uintptr_t)getpagesize(), start = (uintptr_t)block->start;
    assert_true(block->owns_pages);
    if (start % page) assert_false(is_known(start - start % page));
    if ((start + block->bytes) % page) assert_false(is_known((start + block->bytes) | (page - 1)));
}

static void blocks_are_known_from_birth_to_death(void **state)
{
    enum { SLOTS = 64 };
    unsigned char *blocks[SLOTS] = {0};
    size_t sizes[SLOTS] = {0};
    for (int step = 0; step < 6000; step++) {
        const int s = (int)random_integer(0, SLOTS);
        const size_t bytes = random_size();
        if (!blocks[s]) {
            blocks[s] = allocate_somehow(bytes);
        } else if (lend(blocks[s]), random_integer(0, 2)) {
            const size_t kept = bytes < sizes[s] ? bytes : sizes[s];
            blocks[s] = realloc(blocks[s], bytes);
            assert_int_equal(fate, KEPT);
            assert_true(blocks[s][0] == s + 1 && memcmp(blocks[s], blocks[s] + 1, kept - 1) == 0);
        } else {
            free(blocks[s]);
            blocks[s] = NULL;
            assert_int_equal(fate, DROPPED);
            assert_false(is_known(watched));
            continue;
        }
        memset(blocks[s], s + 1, sizes[s] = bytes);
        const struct allocation found = assert_found(blocks[s], bytes, ALLOCATION_HEAP);
        assert_true(found.may_stay && !found.is_read_only);
        assert_false(is_known((uintptr_t)blocks[s] + bytes) || is_known((uintptr_t)blocks[s] - 1));
        assert_int_equal(malloc_usable_size(blocks[s]), bytes);
        if (bytes > 4096) assert_alone_in_pages(&found);
    }
    for (int s = 0; s < SLOTS; s++) free(blocks[s]);
}

static void a_block_of_several_gigabytes_is_found_from_its_end(void **state)
{
    const size_t bytes = (size_t)5 << 29;
    char *block = malloc(bytes);
    if (!block) test_skip("no room for 2.5 GiB of addresses");
    assert_found(block, bytes, ALLOCATION_HEAP);
    free(block);
}

static void only_a_lent_block_is_retired(void **state)
{
    for (size_t bytes = 8; bytes < 1 << 22; bytes *= 4) {
        void *volatile block = malloc(bytes);
        watched = (uintptr_t)block;
        fate = UNTOUCHED;
        free(block);
        assert_int_equal(fate, UNTOUCHED);
    }
}

static void a_failed_allocation_changes_nothing(void **state)
{
    static volatile size_t vast[] = {SIZE_MAX, SIZE_MAX - 5000, PTRDIFF_MAX, (size_t)1 << 60};
    for (size_t bytes = 100; bytes < 1 << 20; bytes *= 30) {
        char *volatile block = malloc(bytes);
        for (size_t v = 0; v < sizeof vast / sizeof *vast; v++) {
            void *volatile results[] = {malloc(vast[v]), calloc(vast[v], 32), memalign(64, vast[v]),
                                        realloc(block, vast[v])};
            assert_true(!results[0] && !results[1] && !results[2] && !results[3]);
            assert_int_equal(errno, ENOMEM);
            assert_found(block, bytes, ALLOCATION_HEAP);
        }
        free(block);
    }
}

static void blocks_pass_to_and_from_a_library_that_binds_to_libc(void **state)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_DEEPBIND);
    void *(*its_malloc)(size_t) = dlsym(library, "library_malloc");
    void (*its_free)(void *) = dlsym(library, "library_free");
    for (size_t bytes = 1; bytes <= 4096; bytes += 1 + bytes / 4) {
        its_free(malloc(bytes));
        free(memset(its_malloc(bytes / 2 + 1), 1, bytes / 2 + 1));
        char *grown = realloc(memset(its_malloc(bytes), 2, bytes), 2 * bytes);
        assert_int_equal(grown[bytes - 1], 2);
        free(memset(grown, 3, 2 * bytes));
    }
    dlclose(library);
}

static void *churn(void *unused)
{
    void *volatile blocks[100];
    for (int b = 0; b < 100; b++) blocks[b] = malloc(3000);
    for (int b = 0; b < 100; b++) free(blocks[b]);
    return unused;
}

static void run_thread(void *(*function)(void *))
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, function, NULL), 0);
    pthread_join(thread, NULL);
}

static void a_threads_end_returns_its_spare_blocks(void **state)
{
    run_thread(churn);
    const size_t before = mallinfo2().uordblks;
    for (int t = 0; t < 20; t++) run_thread(churn);
    assert_in_range(mallinfo2().uordblks, 0, before + 30000);
}

/* ---- Mappings ---- */

enum { UNIT = 1 << 16, BOTH = PROT_READ | PROT_WRITE, PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS };

static void a_mapping_is_followed_through_its_changes(void **state)
{
    char *start = mmap(NULL, 8 * UNIT, BOTH, PRIVATE, -1, 0);
    assert_true(assert_found(start, 8 * UNIT, ALLOCATION_MAPPED).may_stay);
    assert_int_equal(munmap(start + 1, UNIT), -1);
    madvise(start, UNIT, MADV_WILLNEED);
    assert_int_equal(fate, UNTOUCHED);
    madvise(start, UNIT, MADV_DONTNEED);
    assert_int_equal(fate, KEPT);

    lend(start + 2 * UNIT);
    munmap(start + 2 * UNIT, UNIT);
    assert_int_equal(fate, DROPPED);
    assert_false(is_known(watched));
    assert_found(start + 3 * UNIT, 5 * UNIT, ALLOCATION_MAPPED);
    assert_found(start, 2 * UNIT, ALLOCATION_MAPPED);
    assert_ptr_equal(mmap(start + 2 * UNIT, UNIT, BOTH, PRIVATE | MAP_FIXED, -1, 0),
                     start + 2 * UNIT);
    assert_found(start, 8 * UNIT, ALLOCATION_MAPPED);

    char *moved = mremap(start, 8 * UNIT, 4000 * UNIT, MREMAP_MAYMOVE);
    assert_int_equal(fate, KEPT);
    assert_found(moved, 4000 * UNIT, ALLOCATION_MAPPED);
    munmap(moved, 4000 * UNIT);
    assert_false(is_known((uintptr_t)start) || is_known((uintptr_t)moved));
}

static void the_programs_protections_are_heeded(void **state)
{
    char *block = aligned_alloc(UNIT, 4 * UNIT);
    char *starts[] = {block, mmap(NULL, 4 * UNIT, BOTH, PRIVATE, -1, 0)};
    for (int s = 0; s < 2; s++) {
        char *start = starts[s];
        lend(start);
        mprotect(start, 4 * UNIT, PROT_READ);
        assert_int_equal(fate, KEPT);
        assert_true(lend(start).is_read_only && lend(start).may_stay);
        mprotect(start, UNIT, BOTH);
        assert_false(lend(start).is_read_only || lend(start).may_stay);
        mprotect(start + UNIT, 2 * UNIT, BOTH);
        mprotect(start + 3 * UNIT, UNIT, PROT_NONE);
        assert_false(is_known((uintptr_t)start + 3 * UNIT));
        assert_true(assert_found(start, 3 * UNIT, lend(start).kind).may_stay);
        mprotect(start + 3 * UNIT, UNIT, BOTH);
        assert_int_equal(lend(start).bytes, 4 * UNIT);
    }
    free(block);
    munmap(starts[1], 4 * UNIT);
}

static void shared_memory_may_not_stay(void **state)
{
    char *start = mmap(NULL, UNIT, BOTH, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_false(assert_found(start, UNIT, ALLOCATION_MAPPED).may_stay);
    munmap(start, UNIT);
    const int id = shmget(IPC_PRIVATE, UNIT, 0600);
    start = shmat(id, NULL, 0);
    shmctl(id, IPC_RMID, NULL);
    assert_false(assert_found(start, UNIT, ALLOCATION_MAPPED).may_stay);
    shmdt(start);
    assert_false(is_known((uintptr_t)start));
}

static void a_mapping_ends_with_its_file(void **state)
{
    const int file = memfd_create("records", 0);
    assert_int_equal(ftruncate(file, 3 * UNIT), 0);
    char *start = mmap(NULL, 8 * UNIT, PROT_READ, MAP_PRIVATE, file, 0);
    assert_false(assert_found(start, 3 * UNIT, ALLOCATION_MAPPED).may_stay);
    assert_int_equal(ftruncate(file, 8 * UNIT), 0);
    assert_true(assert_found(start, 8 * UNIT, ALLOCATION_MAPPED).is_read_only);
    munmap(start, 8 * UNIT);
    close(file);
}

/* ---- Static variables ---- */

static void static_variables_have_their_own_sizes(void **state)
{
    static double zeros[3001];
    static const short constants[77] = {1};
    static const char *const relocated[300] = {"a"};
    static _Thread_local int own[50];
    const struct allocation found = assert_found(zeros, sizeof zeros, ALLOCATION_STATIC);
    assert_true(found.may_stay && !found.is_read_only);
    assert_true(assert_found((void *)constants, sizeof constants, ALLOCATION_STATIC).is_read_only);
    assert_true(assert_found((void *)relocated, sizeof relocated, ALLOCATION_STATIC).is_read_only);
    assert_true(lend("a string").is_read_only);
    assert_true(lend(own).bytes >= sizeof own && !lend(own).may_stay);
}

static void a_librarys_variables_end_with_it(void **state)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    uint32_t *(*hidden)(void) = dlsym(library, "library_hidden_words");
    assert_found(dlsym(library, "library_words"), 40000 * 4, ALLOCATION_STATIC);
    assert_true(lend(dlsym(library, "library_constants")).is_read_only);
    assert_true(assert_found(hidden(), 30000 * 4, ALLOCATION_STATIC).may_stay);
    dlclose(library);
    assert_int_equal(fate, KEPT);
    assert_false(is_known(watched));
}

/* ---- The stack ---- */

static void a_marked_variable_stays_until_its_end(void **state)
{
    char outer[100] = "", inner[9000] = "", unmarked[10] = "";
    weft_abi_stack_begin(outer, sizeof outer);
    weft_abi_stack_begin(inner, sizeof inner);
    const struct allocation rest = lend(unmarked);
    assert_true(!rest.may_stay && unmarked + sizeof unmarked <= rest.start + rest.bytes);
    assert_true(inner < rest.start || inner >= rest.start + rest.bytes);
    assert_true(assert_found(inner, sizeof inner, ALLOCATION_STACK).may_stay);
    weft_abi_stack_end(unmarked);
    assert_int_equal(fate, UNTOUCHED);
    weft_abi_stack_end(inner);
    assert_int_equal(fate, DROPPED);
    assert_false(lend(inner).may_stay);
    assert_true(lend(outer).may_stay);
    weft_abi_stack_end(outer);
}

static jmp_buf escape;

__attribute__((noinline)) static void leave_without_ending(bool jumps)
{
    char array[5000] = "";
    weft_abi_stack_begin(array, sizeof array);
    lend(array);
    if (jumps) longjmp(escape, 1);
    pthread_exit(NULL);
}

__attribute__((noinline)) static bool may_stay_from_deeper(uintptr_t address)
{
    char depth[20000] = "";
    return lend(depth).bytes && lend((void *)address).may_stay;
}

static void longjmp_ends_the_marks_that_it_passes(void **state)
{
    char survivor[100] = "";
    weft_abi_stack_begin(survivor, sizeof survivor);
    if (!setjmp(escape)) leave_without_ending(true);
    assert_int_equal(fate, KEPT);
    assert_false(may_stay_from_deeper(watched));
    assert_true(lend(survivor).may_stay);
    weft_abi_stack_end(survivor);
}

static void *exit_early(void *unused)
{
    leave_without_ending(false);
    return unused;
}

static void a_threads_exit_ends_its_marks(void **state)
{
    run_thread(exit_early);
    assert_int_equal(fate, KEPT);
    assert_false(is_known(watched));
}

TEST_MAIN(cmocka_unit_test(blocks_are_known_from_birth_to_death),
          cmocka_unit_test(a_block_of_several_gigabytes_is_found_from_its_end),
          cmocka_unit_test(only_a_lent_block_is_retired),
          cmocka_unit_test(a_failed_allocation_changes_nothing),
          cmocka_unit_test(a_threads_end_returns_its_spare_blocks),
          cmocka_unit_test(a_mapping_is_followed_through_its_changes),
          cmocka_unit_test(the_programs_protections_are_heeded),
          cmocka_unit_test(shared_memory_may_not_stay),
          cmocka_unit_test(a_mapping_ends_with_its_file),
          cmocka_unit_test(static_variables_have_their_own_sizes),
          cmocka_unit_test(a_librarys_variables_end_with_it),
          cmocka_unit_test(a_marked_variable_stays_until_its_end),
          cmocka_unit_test(longjmp_ends_the_marks_that_it_passes),
          cmocka_unit_test(a_threads_exit_ends_its_marks),
          cmocka_unit_test(blocks_pass_to_and_from_a_library_that_binds_to_libc))
