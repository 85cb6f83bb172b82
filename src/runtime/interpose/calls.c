/* The table of libc's calls that hand memory to the kernel, and are done with it when they return.
 *
 * glibc calls its own read and write directly, so stdio has rows too. It copies through a stream's
 * buffer, which faults as any code does, but gives the kernel a large transfer where it lies.
 * fgets, getline and scanf always copy. printf measures a string before it writes it, which brings
 * it home. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "runtime/interpose/wrapper.h"

/* What the kernel does with the memory. */
#define READS(start, bytes) holds_add(holds, start, bytes, false)
#define WRITES(start, bytes) holds_add(holds, start, bytes, true)
#define READS_ONE(pointer) READS(pointer, sizeof *(pointer))
#define WRITES_ONE(pointer) WRITES(pointer, sizeof *(pointer))
#define TEXT(text) READS(text, text_bytes(text))
#define ADDRESS(address, length) \
    WRITES_ONE(length), WRITES(address, sizeof(struct sockaddr_storage))

static void hold_vector(struct holds *holds, const struct iovec *parts, size_t count, bool writes)
{
    if (is_null(parts) || count > IOV_MAX) return;
    READS(parts, count * sizeof *parts);
    for (size_t p = 0; p < count; p++)
        holds_add(holds, parts[p].iov_base, parts[p].iov_len, writes);
}

static void hold_message(struct holds *holds, const struct msghdr *message, bool writes)
{
    if (is_null(message)) return;
    holds_add(holds, message, sizeof *message, writes);
    holds_add(holds, message->msg_name, message->msg_namelen, writes);
    holds_add(holds, message->msg_control, message->msg_controllen, writes);
    hold_vector(holds, message->msg_iov, message->msg_iovlen, writes);
}

static void hold_messages(struct holds *holds, struct mmsghdr *messages, size_t count, bool writes)
{
    if (count > IOV_MAX) count = IOV_MAX;
    WRITES(messages, count * sizeof *messages);
    for (size_t m = 0; !is_null(messages) && m < count; m++)
        hold_message(holds, &messages[m].msg_hdr, writes);
}

/* The far side can be held only if it is this process. */
static void hold_remote(struct holds *holds, pid_t process, const struct iovec *parts, size_t count,
                        bool writes)
{
    if (process == getpid())
        hold_vector(holds, parts, count, writes);
    else if (count <= IOV_MAX)
        READS(parts, count * sizeof *parts);
}

/* The direction is that of the pipe's end. */
static void hold_spliced(struct holds *holds, int pipe, const struct iovec *parts, size_t count)
{
    const int error = errno;
    const bool writes = (fcntl(pipe, F_GETFL) & O_ACCMODE) == O_RDONLY;
    errno = error;
    hold_vector(holds, parts, count, writes);
}

/* Whether stdio moves so many bytes through the stream's buffer. It passes a tiny buffer by. */
static inline bool is_copied(const FILE *stream, size_t bytes)
{
    const size_t room = stream ? (size_t)(stream->_IO_buf_end - stream->_IO_buf_base) : 0;
    return room >= 128 && bytes < room;
}

/* A write from within one page fails whole if that is protected, and has done nothing. So it is
 * tried first, which is far cheaper than a hold. A read is not, since it might lose a datagram. */
// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TRYING(name, parameters, arguments)                                        \
    DECLARE_WRAPPER(ssize_t, name, parameters);                                    \
    __attribute__((noinline)) static ssize_t holding_##name parameters             \
    CALL_HOLDING(ssize_t, name, arguments, READS(p, n))                            \
    __attribute__((noinline)) static ssize_t trying_##name parameters              \
    {                                                                              \
        if (n > 4096 - (uintptr_t)p % 4096) return holding_##name arguments;       \
        const int error = errno;                                                   \
        const ssize_t result = NEXT(name) arguments;                               \
        if (result >= 0 || errno != EFAULT) return result;                         \
        errno = error;                                                             \
        return holding_##name arguments;                                           \
    }                                                                              \
    JUMPING(ssize_t, name, parameters, arguments, true, trying_##name)
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

/* A row, and its twin for large files. */
#define HOLDING_64(type, name, ...) \
    HOLDING(type, name, __VA_ARGS__) HOLDING(type, name##64, __VA_ARGS__)

// clang-format off

/* ---- Descriptors ---- */

HOLDING(ssize_t, read, (int f, void *p, size_t n), (f, p, n), WRITES(p, n))
TRYING(write, (int f, const void *p, size_t n), (f, p, n))
HOLDING_64(ssize_t, pread, (int f, void *p, size_t n, off_t at), (f, p, n, at), WRITES(p, n))
TRYING(pwrite, (int f, const void *p, size_t n, off_t at), (f, p, n, at))
TRYING(pwrite64, (int f, const void *p, size_t n, off_t at), (f, p, n, at))
HOLDING(ssize_t, __read_chk, (int f, void *p, size_t n, size_t room), (f, p, n, room), WRITES(p, n))
HOLDING(ssize_t, __pread_chk, (int f, void *p, size_t n, off_t at, size_t room),
        (f, p, n, at, room), WRITES(p, n))
HOLDING(ssize_t, __pread64_chk, (int f, void *p, size_t n, off_t at, size_t room),
        (f, p, n, at, room), WRITES(p, n))
HOLDING(ssize_t, readv, (int f, const struct iovec *v, int n), (f, v, n),
        hold_vector(holds, v, n, true))
HOLDING(ssize_t, writev, (int f, const struct iovec *v, int n), (f, v, n),
        hold_vector(holds, v, n, false))
HOLDING_64(ssize_t, preadv, (int f, const struct iovec *v, int n, off_t at), (f, v, n, at),
           hold_vector(holds, v, n, true))
HOLDING_64(ssize_t, pwritev, (int f, const struct iovec *v, int n, off_t at), (f, v, n, at),
           hold_vector(holds, v, n, false))
HOLDING(ssize_t, preadv2, (int f, const struct iovec *v, int n, off_t at, int flags),
        (f, v, n, at, flags), hold_vector(holds, v, n, true))
HOLDING(ssize_t, preadv64v2, (int f, const struct iovec *v, int n, off_t at, int flags),
        (f, v, n, at, flags), hold_vector(holds, v, n, true))
HOLDING(ssize_t, pwritev2, (int f, const struct iovec *v, int n, off_t at, int flags),
        (f, v, n, at, flags), hold_vector(holds, v, n, false))
HOLDING(ssize_t, pwritev64v2, (int f, const struct iovec *v, int n, off_t at, int flags),
        (f, v, n, at, flags), hold_vector(holds, v, n, false))
HOLDING(ssize_t, vmsplice, (int f, const struct iovec *v, size_t n, unsigned flags),
        (f, v, n, flags), hold_spliced(holds, f, v, n))
HOLDING(int, pipe, (int *ends), (ends), WRITES(ends, 2 * sizeof *ends))
HOLDING(int, pipe2, (int *ends, int flags), (ends, flags), WRITES(ends, 2 * sizeof *ends))
HOLDING(int, poll, (struct pollfd *p, nfds_t n, int time), (p, n, time), WRITES(p, n * sizeof *p))
HOLDING(int, __poll_chk, (struct pollfd *p, nfds_t n, int time, size_t room), (p, n, time, room),
        WRITES(p, n * sizeof *p))
HOLDING(int, select, (int n, fd_set *in, fd_set *out, fd_set *odd, struct timeval *time),
        (n, in, out, odd, time), WRITES_ONE(in), WRITES_ONE(out), WRITES_ONE(odd))
HOLDING(int, epoll_wait, (int f, struct epoll_event *p, int n, int time), (f, p, n, time),
        WRITES(p, n > 0 ? n * sizeof *p : 0))

/* ---- Sockets and message queues ---- */

HOLDING(ssize_t, send, (int f, const void *p, size_t n, int flags), (f, p, n, flags), READS(p, n))
HOLDING(ssize_t, recv, (int f, void *p, size_t n, int flags), (f, p, n, flags), WRITES(p, n))
HOLDING(ssize_t, __recv_chk, (int f, void *p, size_t n, size_t room, int flags),
        (f, p, n, room, flags), WRITES(p, n))
HOLDING(ssize_t, sendto, (int f, const void *p, size_t n, int flags, const void *to, socklen_t size),
        (f, p, n, flags, to, size), READS(p, n), READS(to, size))
HOLDING(ssize_t, recvfrom, (int f, void *p, size_t n, int flags, void *from, socklen_t *size),
        (f, p, n, flags, from, size), WRITES(p, n), ADDRESS(from, size))
HOLDING(ssize_t, __recvfrom_chk,
        (int f, void *p, size_t n, size_t room, int flags, void *from, socklen_t *size),
        (f, p, n, room, flags, from, size), WRITES(p, n), ADDRESS(from, size))
HOLDING(ssize_t, sendmsg, (int f, const struct msghdr *m, int flags), (f, m, flags),
        hold_message(holds, m, false))
HOLDING(ssize_t, recvmsg, (int f, struct msghdr *m, int flags), (f, m, flags),
        hold_message(holds, m, true))
HOLDING(int, sendmmsg, (int f, struct mmsghdr *m, unsigned n, int flags), (f, m, n, flags),
        hold_messages(holds, m, n, false))
HOLDING(int, recvmmsg, (int f, struct mmsghdr *m, unsigned n, int flags, struct timespec *time),
        (f, m, n, flags, time), hold_messages(holds, m, n, true), WRITES_ONE(time))
HOLDING(int, bind, (int f, const void *to, socklen_t size), (f, to, size), READS(to, size))
HOLDING(int, connect, (int f, const void *to, socklen_t size), (f, to, size), READS(to, size))
HOLDING(int, accept, (int f, void *from, socklen_t *size), (f, from, size), ADDRESS(from, size))
HOLDING(int, accept4, (int f, void *from, socklen_t *size, int flags), (f, from, size, flags),
        ADDRESS(from, size))
HOLDING(int, socketpair, (int domain, int type, int protocol, int *ends),
        (domain, type, protocol, ends), WRITES(ends, 2 * sizeof *ends))
HOLDING(int, msgsnd, (int q, const void *p, size_t n, int flags), (q, p, n, flags),
        READS(p, sizeof(long) + n))
HOLDING(ssize_t, msgrcv, (int q, void *p, size_t n, long type, int flags), (q, p, n, type, flags),
        WRITES(p, sizeof(long) + n))
HOLDING(int, mq_send, (int q, const char *p, size_t n, unsigned rank), (q, p, n, rank), READS(p, n))
HOLDING(ssize_t, mq_receive, (int q, char *p, size_t n, unsigned *rank), (q, p, n, rank),
        WRITES(p, n), WRITES_ONE(rank))
HOLDING(int, mq_timedsend,
        (int q, const char *p, size_t n, unsigned rank, const struct timespec *time),
        (q, p, n, rank, time), READS(p, n), READS_ONE(time))
HOLDING(ssize_t, mq_timedreceive,
        (int q, char *p, size_t n, unsigned *rank, const struct timespec *time),
        (q, p, n, rank, time), WRITES(p, n), WRITES_ONE(rank), READS_ONE(time))

/* ---- Streams ---- */

#define STREAM(name, parameters, arguments, ACCESS) \
    HOLDING_UNLESS(is_copied(f, size * n), size_t, name, parameters, arguments, ACCESS(p, size * n))

STREAM(fread, (void *p, size_t size, size_t n, FILE *f), (p, size, n, f), WRITES)
STREAM(fread_unlocked, (void *p, size_t size, size_t n, FILE *f), (p, size, n, f), WRITES)
STREAM(__fread_chk, (void *p, size_t room, size_t size, size_t n, FILE *f),
       (p, room, size, n, f), WRITES)
STREAM(__fread_unlocked_chk, (void *p, size_t room, size_t size, size_t n, FILE *f),
       (p, room, size, n, f), WRITES)
STREAM(fwrite, (const void *p, size_t size, size_t n, FILE *f), (p, size, n, f), READS)
STREAM(fwrite_unlocked, (const void *p, size_t size, size_t n, FILE *f), (p, size, n, f), READS)
HOLDING_UNLESS(is_copied(f, strlen(text)), int, fputs, (const char *text, FILE *f), (text, f),
               TEXT(text))
HOLDING_UNLESS(is_copied(f, strlen(text)), int, fputs_unlocked, (const char *text, FILE *f),
               (text, f), TEXT(text))
HOLDING_UNLESS(is_copied(stdout, strlen(text)), int, puts, (const char *text), (text), TEXT(text))

/* ---- Memory ---- */

HOLDING(ssize_t, getrandom, (void *p, size_t n, unsigned flags), (p, n, flags), WRITES(p, n))
HOLDING(int, getentropy, (void *p, size_t n), (p, n), WRITES(p, n))
HOLDING(ssize_t, process_vm_readv,
        (pid_t id, const struct iovec *v, size_t n, const struct iovec *far, size_t m, long flags),
        (id, v, n, far, m, flags), hold_vector(holds, v, n, true),
        hold_remote(holds, id, far, m, false))
HOLDING(ssize_t, process_vm_writev,
        (pid_t id, const struct iovec *v, size_t n, const struct iovec *far, size_t m, long flags),
        (id, v, n, far, m, flags), hold_vector(holds, v, n, false),
        hold_remote(holds, id, far, m, true))
HOLDING(int, msync, (void *p, size_t n, int flags), (p, n, flags), READS(p, n))
HOLDING(int, mlock, (const void *p, size_t n), (p, n), READS(p, n))
HOLDING(int, mlock2, (const void *p, size_t n, unsigned flags), (p, n, flags), READS(p, n))

/* ---- Paths. An optional mode is passed as any argument is, so it is always passed on. ---- */

HOLDING_64(int, open, (const char *path, int flags, mode_t mode), (path, flags, mode), TEXT(path))
HOLDING_64(int, openat, (int at, const char *path, int flags, mode_t mode), (at, path, flags, mode),
           TEXT(path))
HOLDING(int, __open_2, (const char *path, int flags), (path, flags), TEXT(path))
HOLDING(int, __open64_2, (const char *path, int flags), (path, flags), TEXT(path))
HOLDING(int, __openat_2, (int at, const char *path, int flags), (at, path, flags), TEXT(path))
HOLDING(int, __openat64_2, (int at, const char *path, int flags), (at, path, flags), TEXT(path))
HOLDING_64(int, creat, (const char *path, mode_t mode), (path, mode), TEXT(path))
HOLDING_64(FILE *, fopen, (const char *path, const char *mode), (path, mode), TEXT(path))
HOLDING_64(FILE *, freopen, (const char *path, const char *mode, FILE *f), (path, mode, f), TEXT(path))
HOLDING(void *, opendir, (const char *path), (path), TEXT(path))
HOLDING_64(int, stat, (const char *path, struct stat *s), (path, s), TEXT(path), WRITES_ONE(s))
HOLDING_64(int, lstat, (const char *path, struct stat *s), (path, s), TEXT(path), WRITES_ONE(s))
HOLDING_64(int, fstat, (int f, struct stat *s), (f, s), WRITES_ONE(s))
HOLDING_64(int, fstatat, (int at, const char *path, struct stat *s, int flags), (at, path, s, flags),
           TEXT(path), WRITES_ONE(s))
HOLDING_64(int, truncate, (const char *path, off_t bytes), (path, bytes), TEXT(path))
HOLDING(int, access, (const char *path, int mode), (path, mode), TEXT(path))
HOLDING(int, chmod, (const char *path, mode_t mode), (path, mode), TEXT(path))
HOLDING(int, chdir, (const char *path), (path), TEXT(path))
HOLDING(int, mkdir, (const char *path, mode_t mode), (path, mode), TEXT(path))
HOLDING(int, mkfifo, (const char *path, mode_t mode), (path, mode), TEXT(path))
HOLDING(int, rmdir, (const char *path), (path), TEXT(path))
HOLDING(int, remove, (const char *path), (path), TEXT(path))
HOLDING(int, unlink, (const char *path), (path), TEXT(path))
HOLDING(int, unlinkat, (int at, const char *path, int flags), (at, path, flags), TEXT(path))
HOLDING(int, rename, (const char *from, const char *to), (from, to), TEXT(from), TEXT(to))
HOLDING(int, link, (const char *from, const char *to), (from, to), TEXT(from), TEXT(to))
HOLDING(int, symlink, (const char *from, const char *to), (from, to), TEXT(from), TEXT(to))
HOLDING(ssize_t, readlink, (const char *path, char *p, size_t n), (path, p, n), TEXT(path),
        WRITES(p, n))
HOLDING(ssize_t, __readlink_chk, (const char *path, char *p, size_t n, size_t room),
        (path, p, n, room), TEXT(path), WRITES(p, n))
HOLDING(char *, getcwd, (char *p, size_t n), (p, n), WRITES(p, n))
HOLDING(char *, __getcwd_chk, (char *p, size_t n, size_t room), (p, n, room), WRITES(p, n))

/* ---- The process ---- */

HOLDING(int, uname, (struct utsname *names), (names), WRITES_ONE(names))
HOLDING(int, nanosleep, (const struct timespec *time, struct timespec *left), (time, left),
        READS_ONE(time), WRITES_ONE(left))
HOLDING(pid_t, wait, (int *status), (status), WRITES_ONE(status))
HOLDING(pid_t, waitpid, (pid_t id, int *status, int flags), (id, status, flags), WRITES_ONE(status))
HOLDING(int, system, (const char *command), (command), TEXT(command))
HOLDING(FILE *, popen, (const char *command, const char *mode), (command, mode), TEXT(command))

// clang-format on
