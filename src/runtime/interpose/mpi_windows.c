/* Memory that MPI keeps with no request to show for it: windows and the buffer for MPI_Bsend, which
 * other ranks use at any time, and one-sided and split calls, which a later call completes. */
#include "runtime/interpose/mpi_calls.h"

/* By window and first byte; by window and target; by file. */
static struct ledger exposed, accesses, splits, send_buffers;

/* ---- One-sided calls, and split collective I/O ---- */

struct account {
    struct ledger *ledger;
    word key, tag;
};

static struct account account_of(const struct mpi_call *call, const word *arguments)
{
    const word *file = mpi_argument(call, arguments, 'F');
    if (file) return (struct account){&splits, *file, 0}; /* a pointer in every MPI */
    const word *target = mpi_argument(call, arguments, 'k');
    return (struct account){&accesses, mpi_handle(*mpi_argument(call, arguments, 'W')),
                            target ? (uint32_t)*target : LEDGER_ANY_TAG};
}

/* It is filed only after the call, or another thread's flush could end it before it began. */
int mpi_begin_access(const struct mpi_call *call, const word *arguments)
{
    const struct account account = account_of(call, arguments);
    struct host_range ranges[MPI_MOST_BUFFERS];
    struct ledger_entry *chain = NULL;
    const int count = mpi_find_ranges(&call->shape, arguments, ranges);
    for (int r = 0; r < count; r++) ledger_extend(account.ledger, &chain, ranges[r]);
    ledger_hold(chain);
    const int result = mpi_forward(call, arguments);
    for (int r = 0; r < count && result == MPI_OK; r++)
        ledger_cover(account.ledger, account.key, account.tag, ranges[r]);
    ledger_drop(account.ledger, chain);
    return result;
}

int mpi_end_accesses(const struct mpi_call *call, const word *arguments)
{
    const struct account account = account_of(call, arguments);
    const uint64_t time = account.ledger->time;
    const int result = mpi_forward(call, arguments);
    if (result == MPI_OK) ledger_end(account.ledger, account.key, account.tag, time);
    return result;
}

/* ---- Windows ---- */

/* The argument with the first letter, or else what the call put at the one with the second. */
static word given_or_made(const struct mpi_call *call, const word *arguments, char given, char made)
{
    const word *argument = mpi_argument(call, arguments, given);
    return argument ? *argument : *(const word *)*mpi_argument(call, arguments, made);
}

static struct host_range exposed_range(const struct mpi_call *call, const word *arguments)
{
    const intptr_t bytes = (intptr_t)given_or_made(call, arguments, 's', 'S');
    return host_range_of((void *)given_or_made(call, arguments, 'b', 'P'), bytes > 0 ? bytes : 0,
                         true);
}

int mpi_expose(const struct mpi_call *call, const word *arguments)
{
    struct ledger_entry *chain = NULL;
    if (mpi_argument(call, arguments, 'b'))
        ledger_extend(&exposed, &chain, exposed_range(call, arguments));
    ledger_hold(chain);
    const int result = mpi_forward(call, arguments);
    if (result == MPI_OK) {
        const struct host_range range = exposed_range(call, arguments);
        const word *given = mpi_argument(call, arguments, 'W');
        const word window =
            given ? mpi_handle(*given) : mpi_handle_at(*mpi_argument(call, arguments, 'V'), 0);
        ledger_cover(&exposed, window, range.start, range);
    }
    ledger_drop(&exposed, chain);
    return result;
}

int mpi_detach(const struct mpi_call *call, const word *arguments)
{
    const int result = mpi_forward(call, arguments);
    if (result == MPI_OK) ledger_end(&exposed, mpi_handle(arguments[0]), arguments[1], LEDGER_NOW);
    return result;
}

int mpi_free_window(const struct mpi_call *call, const word *arguments)
{
    const word window = mpi_handle_at(arguments[0], 0);
    const uint64_t exposed_time = exposed.time, accesses_time = accesses.time;
    const int result = mpi_forward(call, arguments);
    if (result != MPI_OK) return result;
    ledger_end(&exposed, window, LEDGER_ANY_TAG, exposed_time);
    ledger_end(&accesses, window, LEDGER_ANY_TAG, accesses_time);
    return result;
}

/* ---- The buffer for MPI_Bsend ---- */

int mpi_attach_buffer(const struct mpi_call *call, const word *arguments)
{
    const int64_t bytes = call->shape.is_large ? (int64_t)arguments[1] : (int)arguments[1];
    if (arguments[0] && bytes > 0)
        ledger_cover(&send_buffers, 0, 0, host_range_of((void *)arguments[0], bytes, true));
    return mpi_forward(call, arguments);
}

int mpi_detach_buffer(const struct mpi_call *call, const word *arguments)
{
    const uint64_t time = send_buffers.time;
    const int result = mpi_forward(call, arguments);
    if (result == MPI_OK) ledger_end(&send_buffers, 0, 0, time);
    return result;
}
