/* Requests lie in a table, and not on their threads' stacks, since a signal handler may jump out of
 * the wait. Waking a thread can take longer than fetching a block, so both sides spin for a while
 * before they sleep. */
#include "runtime/memory/service.h"

#include <linux/futex.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/core/lock.h"
#include "runtime/memory/backdoor.h"
#include "runtime/memory/buffer.h"
#include "runtime/memory/hazards.h"
#include "runtime/profile/profile.h"
#include "support/clock.h"
#include "support/thread.h"

enum { REQUESTS = 128 };
enum { FREE, TAKEN, POSTED, SERVED, FAILED };

static struct request {
    atomic_uint state;
    struct span span;
    bool writes, is_fault;
    struct site site;
} requests[REQUESTS];

static atomic_uint posts;
static _Atomic pthread_t thread; /* 0 unless it is running */

static void await_change(atomic_uint *word, unsigned old)
{
    const double spin_seconds = 1e-3, start = clock_seconds();
    while (*word == old) {
        if (clock_seconds() - start < spin_seconds)
            sched_yield();
        else
            syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, old, NULL);
    }
}

static void wake(atomic_uint *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1);
}

/* No call is there to return this, and the thread that waits may have the lock of the log's stream.
 */
static void report_failure(const struct request *request)
{
    char text[MESSAGE_BYTES + 128];
    const int length = snprintf(text, sizeof text, "weft: cannot bring the data at %p home: %s\n",
                                (void *)request->span.low, weft_error_message());
    syscall(SYS_write, STDERR_FILENO, text, (size_t)length);
}

static void serve(struct request *request)
{
    runtime_lock();
    const weft_status status =
        pull_for_host(request->span, request->writes, request->is_fault, &request->site);
    runtime_unlock();
    if (status != WEFT_OK) report_failure(request);
    request->state = status == WEFT_OK ? SERVED : FAILED;
    wake(&request->state);
}

static void *run_service(void *unused)
{
    (void)unused;
    pthread_setname_np(pthread_self(), "weft-memory");
    for (;;) {
        const unsigned seen = posts;
        for (struct request *request = requests; request < requests + REQUESTS; request++)
            if (request->state == POSTED) serve(request);
        await_change(&posts, seen);
    }
    return NULL;
}

static struct request *take_request(void)
{
    for (;; sched_yield())
        for (struct request *request = requests; request < requests + REQUESTS; request++)
            if (atomic_compare_exchange_strong(&request->state, &(unsigned){FREE}, TAKEN))
                return request;
}

bool service_is_caller(void)
{
    return thread && pthread_equal(thread, pthread_self());
}

bool service_request(struct span span, bool writes, bool is_fault)
{
    if (!thread || service_is_caller()) return false;
    const bool has_lock = runtime_is_locked_by_caller();
    if (has_lock) runtime_unlock();
    struct request *request = take_request();
    request->span = span;
    request->writes = writes;
    request->is_fault = is_fault;
    site_capture(&request->site);
    request->state = POSTED;
    posts++;
    wake(&posts);

    await_change(&request->state, POSTED);
    const bool is_served = request->state == SERVED;
    request->state = FREE;
    if (has_lock) runtime_lock();
    return is_served;
}

static bool may_protect(void)
{
    if (!boolean_setting("WEFT_PROTECT", !process_is_debugged())) {
        log_info("no page is protected, so each launch waits and copies what it wrote");
        return false;
    }
    if (backdoor_start()) return true;
    log_warning("this system has no way to fill protected pages, so each launch waits and copies "
                "what it wrote; mount /proc, or use Linux 5.7 or later");
    return false;
}

bool service_start(void)
{
    static bool is_decided, is_wanted;
    if (!is_decided) is_wanted = may_protect();
    is_decided = true;
    pthread_t started;
    if (is_wanted && !thread && thread_start(&started, run_service, NULL) == 0) {
        pthread_detach(started);
        thread = started;
    }
    return thread != 0;
}

void service_after_fork(void)
{
    thread = 0;
    for (struct request *request = requests; request < requests + REQUESTS; request++)
        request->state = FREE;
    backdoor_after_fork();
}
