/* POSIX asynchronous I/O. glibc does it on threads that block every signal, so a request's data
 * and its control block are held until the program learns that it is done. */
#include <aio.h>
#include <errno.h>

#include "runtime/interpose/ledger.h"
#include "runtime/interpose/wrapper.h"
#include "support/shield.h"

static struct ledger requests;

/* Replaces what is held for a request, by nothing if `operation` is negative. A signal handler may
 * ask after a request, so none runs while the ledger is locked. */
static void track(const struct aiocb *request, int operation)
{
    struct ledger_entry *chain = NULL;
    sigset_t deferred, before;
    if (!request) return;
    signals_fill_deferrable(&deferred);
    pthread_sigmask(SIG_BLOCK, &deferred, &before);
    if (operation >= 0)
        ledger_extend(&requests, &chain, host_range_of(request, sizeof *request, true));
    if (operation == LIO_READ || operation == LIO_WRITE)
        ledger_extend(&requests, &chain,
                      host_range_of(request->aio_buf, request->aio_nbytes, operation == LIO_READ));
    ledger_hold(chain);
    ledger_end(&requests, (uintptr_t)request, 0, LEDGER_NOW);
    ledger_put(&requests, (uintptr_t)request, 0, chain);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void forget(const struct aiocb *request)
{
    track(request, -1);
}

static int forget_if_refused(const struct aiocb *request, int result)
{
    if (result != 0) forget(request);
    return result;
}

static int forget_if_done(const struct aiocb *request, int status)
{
    if (status != EINPROGRESS) forget(request);
    return status;
}

static int submit_list(int (*submit)(int, struct aiocb *const *, int, struct sigevent *), int mode,
                       struct aiocb *const *list, int count, struct sigevent *event)
{
    for (int r = 0; r < count; r++)
        if (list[r] && list[r]->aio_lio_opcode != LIO_NOP) track(list[r], list[r]->aio_lio_opcode);
    const int result = submit(mode, list, count, event);
    for (int r = 0; r < count && mode == LIO_WAIT && result == 0; r++) forget(list[r]);
    return result;
}

/* The names that end in 64 take the same struct. */
#define ASYNCHRONOUS(suffix)                                                            \
    WRAPPER(int, aio_read##suffix, (struct aiocb * request))                            \
    {                                                                                   \
        track(request, LIO_READ);                                                       \
        return forget_if_refused(request, NEXT(aio_read##suffix)(request));             \
    }                                                                                   \
    WRAPPER(int, aio_write##suffix, (struct aiocb * request))                           \
    {                                                                                   \
        track(request, LIO_WRITE);                                                      \
        return forget_if_refused(request, NEXT(aio_write##suffix)(request));            \
    }                                                                                   \
    WRAPPER(int, aio_fsync##suffix, (int operation, struct aiocb *request))             \
    {                                                                                   \
        track(request, LIO_NOP);                                                        \
        return forget_if_refused(request, NEXT(aio_fsync##suffix)(operation, request)); \
    }                                                                                   \
    WRAPPER(int, lio_listio##suffix,                                                    \
            (int mode, struct aiocb *const *list, int count, struct sigevent *event))   \
    {                                                                                   \
        return submit_list(NEXT(lio_listio##suffix), mode, list, count, event);         \
    }                                                                                   \
    WRAPPER(int, aio_error##suffix, (const struct aiocb *request))                      \
    {                                                                                   \
        return forget_if_done(request, NEXT(aio_error##suffix)(request));               \
    }                                                                                   \
    WRAPPER(ssize_t, aio_return##suffix, (struct aiocb * request))                      \
    {                                                                                   \
        const ssize_t result = NEXT(aio_return##suffix)(request);                       \
        forget(request);                                                                \
        return result;                                                                  \
    }

ASYNCHRONOUS()
ASYNCHRONOUS(64)
