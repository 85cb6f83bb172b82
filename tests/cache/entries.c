/* The cache's entries and folder, with no device. It is linked with write wrapped, to
 * stand for a full disk and a writer that dies. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "support/cache_folder.h"

enum { ENTRY_BYTES = 5000, NOBODY = 65534 };

static char root[PATH_MAX];
static int warnings;
static enum { WORKS, IS_FULL, KILLS } disk;

ssize_t __real_write(int file, const void *data, size_t bytes);
ssize_t __wrap_write(int file, const void *data, size_t bytes)
{
    if (disk == WORKS || bytes < 1000) return __real_write(file, data, bytes > 700 ? 700 : bytes);
    if (disk == KILLS) raise(SIGKILL);
    errno = ENOSPC;
    return -1;
}

void log_warning(const char *format, ...)
{
    warnings++;
}

void log_info(const char *format, ...)
{
}

/* ---- Entry n has its own key and contents. ---- */

static cache_key key_of(int n)
{
    char text[16];
    snprintf(text, sizeof text, "%d", n);
    return cache_key_of((const char *const[]){text}, 1);
}

static const char *contents_of(int n)
{
    static char data[ENTRY_BYTES];
    for (int k = 0; k < ENTRY_BYTES; k++) data[k] = (char)(k * (n + 1) + n);
    return data;
}

static const char *file_of(int n)
{
    static char name[CACHE_NAME_BYTES];
    cache_entry_name(key_of(n), name);
    return name;
}

static void store(int n)
{
    cache_store(key_of(n), contents_of(n), ENTRY_BYTES);
}

/* A wrong entry ends the process, which may be a child. */
static bool loads(int n)
{
    size_t bytes;
    void *data = cache_load(key_of(n), &bytes);
    if (!data) return false;
    if (bytes != ENTRY_BYTES || memcmp(data, contents_of(n), bytes) != 0) abort();
    free(data);
    return true;
}

/* ---- Each test runs in a new folder, which is the cache. ---- */

static int enter_folder(void **state)
{
    strcpy(root, "/tmp/weft cache's \"test\" XXXXXX");
    unsetenv("WEFT_CACHE_LIMIT");
    return !mkdtemp(root) || chdir(root) || setenv("WEFT_CACHE_DIR", root, 1);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    return remove(path);
}

static int leave_folder(void **state)
{
    return chmod(root, 0700) || chdir("/") || nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static cache_usage usage(void)
{
    cache_usage measured;
    assert_int_equal(cache_folder_measure(AT_FDCWD, &measured), 0);
    return measured;
}

static void age(const char *name, int hours)
{
    const struct timespec then = {.tv_sec = time(NULL) - 3600L * hours};
    assert_int_equal(utimensat(AT_FDCWD, name, (struct timespec[]){then, then}, 0), 0);
}

/* The cache warns and tidies once a process, so every store is made in a child. */
static void start(int (*work)(int), int n)
{
    const pid_t child = fork();
    assert_true(child >= 0);
    if (!child) _exit(work(n));
}

static int finish(void)
{
    int status;
    assert_true(wait(&status) > 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static int run(int (*work)(int), int n)
{
    start(work, n);
    return finish();
}

/* Stores entries [0, count), and returns how many warnings there were. */
static int store_some(int count)
{
    for (int n = 0; n < count; n++) store(n);
    return warnings;
}

/* ---- Tests ---- */

static void keys_depend_on_every_part_and_boundary(void **state)
{
    const cache_key keys[] = {cache_key_of((const char *const[]){"ab", "c"}, 2),
                              cache_key_of((const char *const[]){"a", "bc"}, 2),
                              cache_key_of((const char *const[]){"c", "ab"}, 2),
                              cache_key_of((const char *const[]){"ab", "d"}, 2),
                              cache_key_of((const char *const[]){"ab", "c", ""}, 3)};
    for (int a = 0; a < 5; a++)
        for (int b = 0; b < a; b++) assert_memory_not_equal(&keys[a], &keys[b], sizeof *keys);
}

static int load_or_store_all(int seed)
{
    for (int k = 0; k < 40; k++) {
        const int n = (k + seed) % 8;
        if (!loads(n) || k % 3 == 0) store(n);
        if (!loads(n)) return 100;
    }
    return warnings;
}

static void thirty_two_processes_share_an_empty_cache(void **state)
{
    setenv("WEFT_CACHE_DIR", "made/by/all", 1);
    for (int k = 0; k < 32; k++) start(load_or_store_all, k);
    for (int k = 0; k < 32; k++) assert_int_equal(finish(), 0);
    assert_int_equal(chdir("made/by/all"), 0);
    assert_int_equal(usage().entries, 8);
    assert_in_range(usage().bytes, 8 * ENTRY_BYTES, 9 * ENTRY_BYTES - 1);
}

static void a_damaged_entry_misses_and_is_rebuilt(void **state)
{
    assert_int_equal(run(store_some, 2), 0);
    const off_t whole = (off_t)usage().bytes / 2, lengths[] = {0, 7, 32, whole - 1, whole + 1};
    for (size_t k = 0; k < sizeof lengths / sizeof *lengths; k++) {
        assert_int_equal(truncate(file_of(0), lengths[k]), 0);
        assert_false(loads(0));
        assert_int_equal(run(store_some, 1), 0);
        assert_true(loads(0));
    }
    const int file = open(file_of(0), O_RDWR);
    for (off_t at = 0; at < whole; at += at < 64 ? 1 : 97) {
        char byte;
        assert_int_equal(pread(file, &byte, 1, at), 1);
        assert_int_equal(pwrite(file, &(char){(char)(byte ^ 1 << at % 8)}, 1, at), 1);
        assert_false(loads(0));
        assert_int_equal(pwrite(file, &byte, 1, at), 1);
    }
    close(file);
    assert_true(loads(0));
}

static void another_file_in_an_entrys_place_misses(void **state)
{
    assert_int_equal(run(store_some, 1), 0);
    char first[CACHE_NAME_BYTES];
    cache_entry_name(key_of(0), first);
    assert_int_equal(rename(first, file_of(1)), 0);
    assert_int_equal(mkfifo(file_of(0), 0600), 0);
    assert_int_equal(mkdir(file_of(2), 0700), 0);
    for (int n = 0; n < 3; n++) assert_false(loads(n));
    assert_int_equal(run(store_some, 2), 0);
    assert_true(loads(0) && loads(1));
}

static int store_on_disk(int how)
{
    disk = how;
    return store_some(3);
}

static void a_killed_writer_leaves_nothing_for_long(void **state)
{
    assert_int_equal(run(store_on_disk, KILLS), -SIGKILL);
    assert_false(loads(0));
    const uint64_t left = usage().bytes;
    assert_true(left > 0);
    char old[CACHE_NAME_BYTES];
    cache_draft_name(key_of(0), old);
    close(creat(old, 0600));
    age(old, 2);

    assert_int_equal(run(store_some, 1), 0);
    assert_true(loads(0));
    assert_int_equal(access(old, F_OK), -1);
    struct stat entry;
    assert_int_equal(stat(file_of(0), &entry), 0);
    assert_int_equal(usage().bytes, entry.st_size + left); /* its writer might still be alive */
}

static int store_within_file_limit(int bytes)
{
    return setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes}) ? 100 : store_some(3);
}

static void a_full_disk_gives_one_warning(void **state)
{
    assert_int_equal(run(store_on_disk, IS_FULL), 1);
    assert_int_equal(run(store_within_file_limit, 1000), 1);
    assert_int_equal(usage().bytes, 0);
}

static int store_without_privilege(int count)
{
    if (geteuid() == 0 && setuid(NOBODY) != 0) return 100;
    return loads(0) ? store_some(count) : 101;
}

static void a_read_only_folder_is_read_with_one_warning(void **state)
{
    umask(022);
    assert_int_equal(run(store_some, 1), 0);
    assert_int_equal(chmod(root, 0555), 0);
    assert_int_equal(run(store_without_privilege, 0), 0);
    assert_int_equal(run(store_without_privilege, 3), 1);
}

static void a_folder_that_cannot_be_made_gives_one_warning(void **state)
{
    close(creat("file", 0600));
    setenv("WEFT_CACHE_DIR", "file/cache", 1);
    assert_int_equal(run(store_some, 3), 1);
    assert_false(loads(0));
}

static int store_and_watch(int limit)
{
    for (int n = 100; n < 200; n++) {
        store(n);
        if (!loads(n) || usage().bytes > (uint64_t)limit) return 100;
    }
    return warnings;
}

static void the_limit_holds(void **state)
{
    setenv("WEFT_CACHE_LIMIT", "200k", 1);
    assert_int_equal(run(store_and_watch, 200 << 10), 0);
    assert_true(usage().bytes > 150 << 10);
    setenv("WEFT_CACHE_LIMIT", "12000", 1);
    assert_int_equal(run(store_and_watch, 12000), 0);
}

static void the_least_recently_used_go_first(void **state)
{
    assert_int_equal(run(store_some, 10), 0);
    for (int n = 0; n < 10; n++) age(file_of(n), 20 - n);
    assert_true(loads(1));
    setenv("WEFT_CACHE_LIMIT", "40K", 1);
    assert_int_equal(run(store_some, 1), 0);
    assert_true(loads(1) && loads(9));
    assert_false(loads(2) || loads(3));
}

static void a_limit_of_zero_is_off_and_a_bad_one_warns(void **state)
{
    setenv("WEFT_CACHE_LIMIT", "0", 1);
    assert_int_equal(run(store_some, 3), 0);
    assert_int_equal(usage().entries, 0);
    const char *bad[] = {"lots", "-1", "1.5G", "2GB", "99999999999G"};
    for (size_t k = 0; k < sizeof bad / sizeof *bad; k++) {
        setenv("WEFT_CACHE_LIMIT", bad[k], 1);
        assert_int_equal(run(store_some, 3), 1);
    }
    assert_int_equal(usage().entries, 3);
}

static void clearing_spares_the_users_files(void **state)
{
    const char *theirs[] = {"notes.weft", "0123456789abcdef0123456789abcdef",
                            "0123456789abcdef0123456789abcdef.weft.bak"};
    for (int k = 0; k < 3; k++) close(creat(theirs[k], 0600));
    assert_int_equal(run(store_some, 4), 0);
    cache_usage removed;
    assert_int_equal(cache_folder_clear(AT_FDCWD, &removed), 0);
    assert_int_equal(removed.entries, 4);
    assert_false(loads(0));
    for (int k = 0; k < 3; k++) assert_int_equal(access(theirs[k], F_OK), 0);
}

static void the_folder_follows_xdg(void **state)
{
    char path[PATH_MAX];
    setenv("HOME", "/home/me", 1);
    setenv("XDG_CACHE_HOME", "/scratch", 1);
    assert_true(cache_folder_path(path));
    assert_string_equal(path, root);
    setenv("WEFT_CACHE_DIR", "", 1);
    assert_true(cache_folder_path(path));
    assert_string_equal(path, "/scratch/weft");
    setenv("XDG_CACHE_HOME", "relative", 1);
    assert_true(cache_folder_path(path));
    assert_string_equal(path, "/home/me/.cache/weft");
    unsetenv("HOME");
    assert_int_equal(run(store_some, 3), 1);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {IN_FOLDER(keys_depend_on_every_part_and_boundary),
                                       IN_FOLDER(thirty_two_processes_share_an_empty_cache),
                                       IN_FOLDER(a_damaged_entry_misses_and_is_rebuilt),
                                       IN_FOLDER(another_file_in_an_entrys_place_misses),
                                       IN_FOLDER(a_killed_writer_leaves_nothing_for_long),
                                       IN_FOLDER(a_full_disk_gives_one_warning),
                                       IN_FOLDER(a_read_only_folder_is_read_with_one_warning),
                                       IN_FOLDER(a_folder_that_cannot_be_made_gives_one_warning),
                                       IN_FOLDER(the_limit_holds),
                                       IN_FOLDER(the_least_recently_used_go_first),
                                       IN_FOLDER(a_limit_of_zero_is_off_and_a_bad_one_warns),
                                       IN_FOLDER(clearing_spares_the_users_files),
                                       IN_FOLDER(the_folder_follows_xdg)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
