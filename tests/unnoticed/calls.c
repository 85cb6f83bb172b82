/* System calls and stdio, on data that is newer on the device. */
#include <aio.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "data.h"
#include "harness.h"

ssize_t __read_chk(int, void *, size_t, size_t);
ssize_t __pread_chk(int, void *, size_t, off_t, size_t);
ssize_t __pread64_chk(int, void *, size_t, off_t, size_t);
ssize_t __recv_chk(int, void *, size_t, size_t, int);
size_t __fread_chk(void *, size_t, size_t, size_t, FILE *);
size_t __fread_unlocked_chk(void *, size_t, size_t, size_t, FILE *);

/* What is moved starts and ends within pages, and leaves words on both sides. */
enum { LO = 1001, HI = WORDS - 777, MOVED = 4 * (HI - LO), PARTS = 100 };

static uint32_t plain[WORDS];

static int new_file(void)
{
    const int file = memfd_create("data", 0);
    assert_true(file >= 0);
    return file;
}

static const uint32_t *numbers_from(uint32_t first)
{
    for (int i = 0; i < WORDS; i++) plain[i] = first + i;
    return plain;
}

/* The words from lo to hi have changed, and no others. */
static void assert_received(const uint32_t *x, int lo, int hi, uint32_t old, uint32_t new)
{
    assert_true(data_is_on_device(x, 0, lo, old) && data_is_on_device(x, hi, WORDS, old));
    assert_true(data_is_on_device(x, lo, hi, new) && data_is_on_host(x, lo, hi, new));
}

/* ---- Files ---- */

static const struct iovec *split(void *p, size_t bytes)
{
    static struct iovec parts[PARTS];
    for (size_t s = 0; s < PARTS; s++)
        parts[s] = (struct iovec){(char *)p + bytes * s / PARTS,
                                  bytes * (s + 1) / PARTS - bytes * s / PARTS};
    return parts;
}

static ssize_t finish(struct aiocb *request, int submitted)
{
    assert_int_equal(submitted, 0);
    while (aio_error(request) == EINPROGRESS)
        aio_suspend((const struct aiocb *[]){request}, 1, NULL);
    return aio_return(request);
}

enum { FILE_WAYS = 18 };

static ssize_t move_by(int way, bool reads, int f, void *p, size_t n, FILE *stream)
{
    struct aiocb request = {.aio_fildes = f,
                            .aio_buf = p,
                            .aio_nbytes = n,
                            .aio_lio_opcode = reads ? LIO_READ : LIO_WRITE};
    const struct iovec *v = split(p, n);
    switch (way) {
    case 0: return reads ? read(f, p, n) : write(f, p, n);
    case 1: return reads ? pread(f, p, n, 0) : pwrite(f, p, n, 0);
    case 2: return reads ? pread64(f, p, n, 0) : pwrite64(f, p, n, 0);
    case 3: return reads ? readv(f, v, PARTS) : writev(f, v, PARTS);
    case 4: return reads ? preadv(f, v, PARTS, 0) : pwritev(f, v, PARTS, 0);
    case 5: return reads ? preadv64(f, v, PARTS, 0) : pwritev64(f, v, PARTS, 0);
    case 6: return reads ? preadv2(f, v, PARTS, 0, 0) : pwritev2(f, v, PARTS, 0, 0);
    case 7: return reads ? preadv64v2(f, v, PARTS, 0, 0) : pwritev64v2(f, v, PARTS, 0, 0);
    case 8: return reads ? fread(p, 1, n, stream) : fwrite(p, 1, n, stream);
    case 9:
        return 4 * (reads ? (fread_unlocked)(p, 4, n / 4, stream)
                          : (fwrite_unlocked)(p, 4, n / 4, stream));
    case 10: return finish(&request, reads ? aio_read(&request) : aio_write(&request));
    case 11: return finish(&request, lio_listio(LIO_WAIT, (struct aiocb *[]){&request}, 1, NULL));
    case 12: return finish(&request, lio_listio(LIO_NOWAIT, (struct aiocb *[]){&request}, 1, NULL));
    case 13: return reads ? __read_chk(f, p, n, n) : write(f, p, n);
    case 14: return reads ? __pread_chk(f, p, n, 0, n) : write(f, p, n);
    case 15: return reads ? __pread64_chk(f, p, n, 0, n) : write(f, p, n);
    case 16: return reads ? __fread_chk(p, n, 1, n, stream) : fwrite(p, 1, n, stream);
    default: return reads ? __fread_unlocked_chk(p, n, 1, n, stream) : fwrite(p, 1, n, stream);
    }
}

static void files_get_and_give_current_data(void **state)
{
    uint32_t *x = data_new(0);
    for (int way = 0; way < FILE_WAYS; way++) {
        const int file = new_file();
        FILE *stream = fdopen(file, "r+");
        data_renew(x, 100 + way);
        assert_int_equal(move_by(way, false, file, x + LO, MOVED, stream), MOVED);
        assert_int_equal(fflush(stream), 0);
        assert_int_equal(pread(file, plain + LO, MOVED, 0), MOVED);
        assert_true(data_is_on_host(plain, LO, HI, 100 + way));

        assert_int_equal(fseek(stream, 0, SEEK_SET), 0);
        lseek(file, 0, SEEK_SET);
        data_renew(x, 5);
        assert_int_equal(move_by(way, true, file, x + LO, MOVED, stream), MOVED);
        assert_received(x, LO, HI, 5, 100 + way);
        assert_true(data_stays_away(x));
        fclose(stream);
    }
    data_free(x);
}

/* These take shortcuts, which turn on their size and on the stream's buffer. */
static void small_transfers_get_and_give_current_data(void **state)
{
    uint32_t *x = data_new(0);
    for (int round = 0; round < 120; round++) {
        const int file = new_file(), way = (int[]){0, 1, 8, 8}[round % 4];
        const int lo = (int)random_integer(0, 2048);
        const int words = (int)random_integer(1, 2 << random_integer(0, 11));
        FILE *stream = fdopen(file, "r+");
        char buffer[2048];
        setvbuf(stream, buffer, (int[]){_IOFBF, _IOLBF, _IONBF}[round % 3],
                sizeof buffer >> random_integer(0, 6));
        data_renew(x, round);
        errno = 0;
        assert_int_equal(move_by(way, false, file, x + lo, 4 * words, stream), 4 * words);
        assert_int_not_equal(errno, EFAULT);
        assert_int_equal(fflush(stream) | fseek(stream, 0, SEEK_SET) | lseek(file, 0, SEEK_SET), 0);
        data_renew(x, 500);
        assert_int_equal(move_by(way, true, file, x + lo, 4 * words, stream), 4 * words);
        assert_received(x, lo, lo + words, 500, round);
        fclose(stream);
    }
    data_free(x);
}

static void a_short_read_keeps_the_rest(void **state)
{
    uint32_t *x = data_new(5);
    const int file = new_file();
    assert_int_equal(write(file, numbers_from(9) + LO, 40), 40);
    assert_int_equal(pread(file, x + LO, MOVED, 0), 40);
    assert_received(x, LO, LO + 10, 5, 9);
    close(file);
    data_free(x);
}

/* ---- Sockets and pipes ---- */

enum { SOCKET_WAYS = 6, SENT_WORDS = 8000 };

static ssize_t pass_by(int way, bool receives, int f, void *p, size_t n)
{
    struct mmsghdr m = {{.msg_iov = (struct iovec *)split(p, n), .msg_iovlen = PARTS}, 0};
    switch (way) {
    case 0: return receives ? recv(f, p, n, 0) : send(f, p, n, 0);
    case 1: return receives ? recvfrom(f, p, n, 0, NULL, NULL) : sendto(f, p, n, 0, NULL, 0);
    case 2: return receives ? recvmsg(f, &m.msg_hdr, 0) : sendmsg(f, &m.msg_hdr, 0);
    case 3: return (receives ? recvmmsg(f, &m, 1, 0, NULL) : sendmmsg(f, &m, 1, 0)) * m.msg_len;
    case 4: return receives ? __recv_chk(f, p, n, n, 0) : send(f, p, n, 0);
    default: return vmsplice(f, &(struct iovec){p, n}, 1, 0);
    }
}

static void sockets_and_pipes_pass_current_data(void **state)
{
    uint32_t *from = data_new(0), *to = data_new(0);
    for (int way = 0; way < SOCKET_WAYS; way++) {
        int ends[2];
        const bool is_pipe = way == SOCKET_WAYS - 1;
        assert_int_equal(is_pipe ? pipe(ends) : socketpair(AF_UNIX, SOCK_DGRAM, 0, ends), 0);
        data_renew(from, 100 + way);
        data_renew(to, 5);
        assert_int_equal(pass_by(way, false, ends[1], from + LO, 4 * SENT_WORDS), 4 * SENT_WORDS);
        assert_int_equal(pass_by(way, true, ends[0], to + LO, 4 * SENT_WORDS), 4 * SENT_WORDS);
        assert_received(to, LO, LO + SENT_WORDS, 5, 100 + way);
        close(ends[0]), close(ends[1]);
    }
    data_free(from), data_free(to);
}

static void the_kernel_fills_and_copies_memory(void **state)
{
    uint32_t *from = data_new(9), *to = data_new(5);
    assert_int_equal(getrandom(to + LO, 256, 0), 256);
    assert_false(data_is_on_device(to, LO, LO + 64, 5));
    data_renew(to, 5);
    const struct iovec near = {to + LO, MOVED}, far = {from + LO, MOVED};
    const ssize_t moved = process_vm_readv(getpid(), &near, 1, &far, 1, 0);
    if (moved < 0 && errno != EFAULT) test_skip("process_vm_readv is not allowed");
    assert_int_equal(moved, MOVED);
    assert_received(to, LO, HI, 5, 9);
    data_renew(to, 7);
    data_renew(from, 3);
    assert_int_equal(process_vm_writev(getpid(), &near, 1, &far, 1, 0), MOVED);
    assert_received(from, LO, HI, 3, 7);
    data_free(from), data_free(to);
}

/* ---- Text, paths and structs ---- */

static void streams_print_and_read_current_text(void **state)
{
    enum { LENGTH = 100000 };
    static char text[LENGTH + 1], printed[LENGTH + 1];
    for (int c = 0; c < LENGTH; c++) text[c] = (char)('a' + c % 23);
    for (int way = 0; way < 4; way++) {
        char *copy = data_new_text(text), *line = (char *)data_new(0);
        FILE *stream = fdopen(new_file(), "r+");
        assert_true((way == 0   ? fputs(copy, stream)
                     : way == 1 ? fputs_unlocked(copy, stream)
                     : way == 2 ? fprintf(stream, "%.*s", LENGTH, copy)
                                : dprintf(fileno(stream), "%1s", copy)) > 0);
        assert_int_equal(fseek(stream, 0, SEEK_SET), 0);
        assert_int_equal(pread(fileno(stream), printed, sizeof printed, 0), LENGTH);
        assert_memory_equal(printed, text, LENGTH);
        assert_ptr_equal(fgets(line, BYTES, stream), line);
        assert_memory_equal(line, text, LENGTH + 1);
        fclose(stream);
        data_free((uint32_t *)copy), data_free((uint32_t *)line);
    }
}

static void a_streams_buffer_may_lie_beside_a_devices_data(void **state)
{
    uint32_t *x = data_new(0);
    char line[8];
    FILE *stream = fdopen(new_file(), "r+");
    assert_int_equal(setvbuf(stream, (char *)x, _IOFBF, 4 * LO), 0);
    assert_true(fputs("kept", stream) > 0);
    data_renew_part(x, LO, WORDS, 5);
    assert_int_equal(fseek(stream, 0, SEEK_SET), 0);
    data_renew_part(x, LO, WORDS, 6);
    assert_string_equal(fgets(line, sizeof line, stream), "kept");
    assert_true(data_is_on_host(x, LO, WORDS, 6));
    assert_int_equal(fclose(stream), 0);
    assert_true(data_stays_away(x));
    data_free(x);
}

static void paths_and_structs_may_be_on_the_device(void **state)
{
    char *paths[] = {data_new_text("/dev/null"), data_new_text("/dev/null"),
                     data_new_text("/dev/null")};
    struct stat *status = (struct stat *)data_new(0);
    assert_int_equal(close(open(paths[0], O_RDONLY)), 0);
    FILE *stream = fopen(paths[1], "r");
    assert_non_null(stream);
    fclose(stream);
    assert_int_equal(stat(paths[2], status), 0);
    assert_true(S_ISCHR(status->st_mode));
    for (int p = 0; p < 3; p++) data_free((uint32_t *)paths[p]);
    data_free((uint32_t *)status);
}

/* ---- Failures ---- */

static void calls_keep_their_errors(void **state)
{
    uint32_t *x = data_new(0);
    const int file = new_file();
    const char *volatile wild = (const char *)16;
    errno = EDOM;
    assert_int_equal(write(file, x, BYTES), BYTES);
    assert_int_equal(errno, EDOM);
    assert_true(read(-1, x, BYTES) == -1 && errno == EBADF);
    assert_true(write(file, wild, 8) == -1 && errno == EFAULT);
    assert_true(access(wild, F_OK) == -1 && errno == EFAULT);
    close(file);
    data_free(x);
}

static void an_unwrapped_call_never_sees_stale_data(void **state)
{
    uint32_t *x = data_new(0);
    const int file = new_file();
    assert_true(data_is_on_host(x, 0, WORDS, 0));
    data_renew(x, 9);
    assert_true(syscall(SYS_write, file, x, (size_t)BYTES) == -1 && errno == EFAULT);
    assert_ok(weft_buffer_access(x, WEFT_READ));
    assert_int_equal(syscall(SYS_write, file, x, (size_t)BYTES), BYTES);
    close(file);
    data_free(x);
}

/* ---- Calls that wait ---- */

struct reader {
    pthread_t thread;
    int ends[2];
    uint32_t *x;
    atomic_bool has_started;
};

static void *read_a_word(void *opaque)
{
    struct reader *reader = opaque;
    reader->has_started = true;
    return (void *)read(reader->ends[0], reader->x + LO, 4);
}

static void start_reader(struct reader *reader)
{
    *reader = (struct reader){.x = data_new(5)};
    assert_int_equal(pipe(reader->ends), 0);
    assert_int_equal(pthread_create(&reader->thread, NULL, read_a_word, reader), 0);
    while (!reader->has_started) usleep(1000);
    usleep(20000);
}

static void *join_reader(struct reader *reader)
{
    void *result;
    assert_int_equal(pthread_join(reader->thread, &result), 0);
    close(reader->ends[0]), close(reader->ends[1]);
    return result;
}

static void a_waiting_read_survives_a_launch_on_its_page(void **state)
{
    struct reader reader;
    start_reader(&reader);
    data_renew_part(reader.x, 0, LO, 6);
    data_renew_part(reader.x, LO + 1, WORDS, 6);
    assert_int_equal(write(reader.ends[1], numbers_from(9) + LO, 4), 4);
    assert_int_equal((intptr_t)join_reader(&reader), 4);
    assert_received(reader.x, LO, LO + 1, 6, 9);
    data_free(reader.x);
}

static void a_cancelled_read_lets_go(void **state)
{
    struct reader reader;
    start_reader(&reader);
    pthread_cancel(reader.thread);
    assert_ptr_equal(join_reader(&reader), PTHREAD_CANCELED);
    assert_true(data_stays_away(reader.x));
    data_free(reader.x);
}

static sigjmp_buf timed_out;

static void time_out(int number)
{
    siglongjmp(timed_out, 1);
}

static void *interrupt_soon(void *thread)
{
    usleep(20000);
    pthread_kill(*(pthread_t *)thread, SIGUSR1);
    return NULL;
}

static void a_read_that_is_left_by_longjmp_lets_go(void **state)
{
    static pthread_t self, other;
    static int ends[2];
    uint32_t *const volatile x = data_new(0);
    assert_true(pipe(ends) == 0 && data_is_on_host(x, 0, WORDS, 0));
    self = pthread_self();
    signal(SIGUSR1, time_out);
    if (!sigsetjmp(timed_out, true)) {
        pthread_create(&other, NULL, interrupt_soon, &self);
        fail_msg("read gave %zd", read(ends[0], x, BYTES));
    }
    pthread_join(other, NULL);
    signal(SIGUSR1, SIG_DFL);
    close(ends[0]), close(ends[1]);
    assert_true(data_stays_away(x));
    data_free(x);
}

/* ---- Racing threads ---- */

enum { RACERS = 4, ROUNDS = 30, SHARE = WORDS / RACERS - 3 };

struct racer {
    pthread_t thread;
    uint32_t *x;
    int lo;
};

/* Each has a share of one array, whose ends are on its neighbours' pages. */
static void *race(void *opaque)
{
    const struct racer *racer = opaque;
    uint32_t *x = racer->x;
    const int file = memfd_create("share", 0), lo = racer->lo, hi = lo + SHARE;
    bool is_right = true;
    for (int round = 0; round < ROUNDS && is_right; round++) {
        data_renew_part(x, lo, hi, round);
        is_right = pwrite(file, x + lo, 4 * SHARE, 0) == 4 * SHARE;
        data_renew_part(x, lo, hi, 1000);
        is_right &= data_is_on_host(x, lo, hi, 1000) &&
                    pread(file, x + lo, 4 * SHARE, 0) == 4 * SHARE &&
                    data_is_on_device(x, lo, hi, round);
    }
    close(file);
    return is_right ? opaque : NULL;
}

static void racing_threads_keep_their_own_shares(void **state)
{
    uint32_t *x = data_new(0);
    struct racer racers[RACERS];
    int right = 0;
    for (int r = 0; r < RACERS; r++) {
        racers[r] = (struct racer){.x = x, .lo = r * SHARE};
        assert_int_equal(pthread_create(&racers[r].thread, NULL, race, &racers[r]), 0);
    }
    for (int r = 0; r < RACERS; r++) {
        void *result;
        right += pthread_join(racers[r].thread, &result) == 0 && result;
    }
    assert_int_equal(right, RACERS);
    data_free(x);
}

/* ---- Other processes ---- */

static int status_of(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void a_child_of_fork_has_its_own_current_data(void **state)
{
    uint32_t *x = data_new(9);
    const int file = new_file();
    const pid_t child = fork();
    if (child == 0) {
        const bool is_right = write(file, x, BYTES) == BYTES && data_is_on_host(x, 0, WORDS, 9);
        memset(x, 0, BYTES);
        _exit(!is_right);
    }
    assert_int_equal(status_of(child), 0);
    assert_true(data_is_on_host(x, 0, WORDS, 9) && data_is_on_device(x, 0, WORDS, 9));
    close(file);
    data_free(x);
}

static pid_t run_after_vfork(char *const *arguments)
{
    /* NOLINTBEGIN(bugprone-unsafe-functions) */
    const pid_t child = vfork();
    if (child != 0) return child;
    signal(SIGSEGV, SIG_DFL); /* as Python's subprocess does */
    execv(arguments[0], arguments);
    _exit(127);
    /* NOLINTEND(bugprone-unsafe-functions) */
}

static void commands_may_be_on_the_device(void **state)
{
    for (int way = 0; way < 4; way++) {
        uint32_t *x = data_new(9);
        char *arguments[] = {"/bin/sh", "-c", data_new_text("exit 42"), NULL};
        struct sigaction before, after;
        pid_t child = 0;
        sigaction(SIGSEGV, NULL, &before);
        if (way == 0) assert_int_equal(WEXITSTATUS(system(arguments[2])), 42);
        if (way == 1) assert_int_equal(WEXITSTATUS(pclose(popen(arguments[2], "r"))), 42);
        if (way == 2)
            assert_int_equal(posix_spawnp(&child, "sh", NULL, NULL, arguments, environ), 0);
        if (way == 3) child = run_after_vfork(arguments);
        if (child) assert_int_equal(status_of(child), 42);
        sigaction(SIGSEGV, NULL, &after);
        assert_true(before.sa_handler == after.sa_handler);
        assert_true(data_is_on_host(x, 0, WORDS, 9) && data_stays_away((uint32_t *)arguments[2]));
        data_free(x), data_free((uint32_t *)arguments[2]);
    }
}

TEST_MAIN(cmocka_unit_test(files_get_and_give_current_data),
          cmocka_unit_test(small_transfers_get_and_give_current_data),
          cmocka_unit_test(a_short_read_keeps_the_rest),
          cmocka_unit_test(sockets_and_pipes_pass_current_data),
          cmocka_unit_test(the_kernel_fills_and_copies_memory),
          cmocka_unit_test(streams_print_and_read_current_text),
          cmocka_unit_test(a_streams_buffer_may_lie_beside_a_devices_data),
          cmocka_unit_test(paths_and_structs_may_be_on_the_device),
          cmocka_unit_test(calls_keep_their_errors),
          cmocka_unit_test(an_unwrapped_call_never_sees_stale_data),
          cmocka_unit_test(a_waiting_read_survives_a_launch_on_its_page),
          cmocka_unit_test(a_cancelled_read_lets_go),
          cmocka_unit_test(a_read_that_is_left_by_longjmp_lets_go),
          cmocka_unit_test(racing_threads_keep_their_own_shares),
          cmocka_unit_test(a_child_of_fork_has_its_own_current_data),
          cmocka_unit_test(commands_may_be_on_the_device))
