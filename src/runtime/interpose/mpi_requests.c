/* Messages that are held for a blocking call, or until a request completes. */
#include <stdlib.h>

#include "runtime/interpose/holds.h"
#include "runtime/interpose/mpi_calls.h"

enum { HANDLES_AT_HAND = 64 };

/* By request. The second has those that were freed while active, whose end nothing shows. */
static struct ledger requests, abandoned;

int mpi_block(const struct mpi_call *call, const word *arguments)
{
    if (!host_is_guarded()) return mpi_forward(call, arguments);
    struct host_range ranges[MPI_MOST_BUFFERS];
    struct holds holds;
    const int count = mpi_find_ranges(&call->shape, arguments, ranges);
    holds_begin(&holds);
    for (int r = 0; r < count; r++)
        holds_add(&holds, (void *)ranges[r].start, ranges[r].end - ranges[r].start,
                  ranges[r].writes);
    const int result = mpi_forward(call, arguments);
    holds_end(&holds);
    return result;
}

/* A persistent request is held here too, since making it may register its memory. */
int mpi_begin_request(const struct mpi_call *call, const word *arguments)
{
    struct host_range ranges[MPI_MOST_BUFFERS];
    struct ledger_entry *chain = NULL;
    const int count = mpi_find_ranges(&call->shape, arguments, ranges);
    for (int r = 0; r < count; r++) ledger_extend(&requests, &chain, ranges[r]);
    ledger_hold(chain);
    const int result = mpi_forward(call, arguments);
    if (result != MPI_OK) {
        ledger_drop(&requests, chain);
        return result;
    }
    const word *request = mpi_argument(call, arguments, 'q');
    if (!request) {
        request = mpi_argument(call, arguments, 'Q');
        ledger_release(chain);
    }
    ledger_put(&requests, mpi_handle_at(*request, 0), 0, chain);
    return result;
}

static int count_requests(const struct mpi_call *call, const word *arguments)
{
    const word *count = mpi_argument(call, arguments, 'n');
    return count ? (int)*count : 1;
}

static void change_persistent(word request, void (*change)(struct ledger_entry *))
{
    struct ledger_entry *chain = ledger_take(&requests, request, 0, LEDGER_NOW);
    change(chain);
    ledger_put(&requests, request, 0, chain);
}

int mpi_start_requests(const struct mpi_call *call, const word *arguments)
{
    const word list = *mpi_argument(call, arguments, 'R');
    const int count = count_requests(call, arguments);
    for (int r = 0; r < count; r++) change_persistent(mpi_handle_at(list, r), ledger_hold);
    return mpi_forward(call, arguments);
}

/* A persistent request keeps its handle, so only the call's results show that it is complete. */
static void release_persistent(const struct mpi_call *call, const word *arguments,
                               const word *before, int count)
{
    const word list = *mpi_argument(call, arguments, 'R');
    const word *flag = mpi_argument(call, arguments, 'f'),
               *one = mpi_argument(call, arguments, 'i');
    const word *some = mpi_argument(call, arguments, 'I');
    if (flag && !*(const int *)*flag) return;
    const int *indices = (const int *)(one ? *one : some ? *some : 0);
    const int done = one ? 1 : some ? *(const int *)*mpi_argument(call, arguments, 'm') : count;
    for (int d = 0; d < done; d++) {
        const int r = indices ? indices[d] : d;
        if (r >= 0 && r < count && mpi_handle_at(list, r) == before[r])
            change_persistent(before[r], ledger_release);
    }
}

/* Any other request is complete once its handle has changed. With no memory to note the handles in,
 * the messages stay held, which is slow but right. */
int mpi_complete_requests(const struct mpi_call *call, const word *arguments)
{
    const word list = *mpi_argument(call, arguments, 'R');
    const int count = count_requests(call, arguments);
    word at_hand[HANDLES_AT_HAND];
    word *before = count <= HANDLES_AT_HAND ? at_hand : malloc(count * sizeof *before);
    if (!before) return mpi_forward(call, arguments);
    for (int r = 0; r < count; r++) before[r] = mpi_handle_at(list, r);
    const uint64_t time = requests.time;
    const int result = mpi_forward(call, arguments);
    int unchanged = 0;
    for (int r = 0; r < count; r++) {
        if (mpi_handle_at(list, r) != before[r])
            ledger_end(&requests, before[r], 0, time);
        else
            unchanged++;
    }
    if (unchanged && result == MPI_OK) release_persistent(call, arguments, before, count);
    if (before != at_hand) free(before);
    return result;
}

int mpi_free_request(const struct mpi_call *call, const word *arguments)
{
    struct ledger_entry *chain =
        ledger_take(&requests, mpi_handle_at(arguments[0], 0), 0, LEDGER_NOW);
    for (const struct ledger_entry *entry = chain; entry; entry = entry->next)
        if (entry->is_held) ledger_cover(&abandoned, 0, entry->range.writes, entry->range);
    ledger_drop(&requests, chain);
    return mpi_forward(call, arguments);
}
