/* The calls of host.h that concern memory. They look at the table of pages first, since they come
 * from every part of the program, and nearly always for memory that no device has. */
#include "runtime/memory/host.h"

#include <errno.h>

#include "runtime/core/lock.h"
#include "runtime/memory/buffer.h"
#include "runtime/memory/service.h"

atomic_bool host_may_be_guarded, host_has_devices;

void host_hold(struct host_hold *hold, const void *start, size_t bytes, bool writes)
{
    const struct span span = span_at(start, bytes);
    hold->slot = span_bytes(span) ? guard_hold(span) : 0;
    if (guard_rights(span) >= rights_for(writes) || runtime_is_locked_by_caller()) return;
    const int error = errno;
    service_request(span, writes, false);
    errno = error;
}

void host_release(struct host_hold *hold)
{
    if (hold->slot) guard_release(hold->slot);
    hold->slot = 0;
}

/* It runs in the caller, since it may wait for kernels on the CPU, which may need the service. */
__attribute__((noinline)) static void retire(struct span span, bool keeps)
{
    const int error = errno;
    int cancelling;
    struct saved_message message;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    message_save(&message);
    runtime_lock();
    const weft_status status = buffers_retire(span, keeps);
    runtime_unlock();
    if (status != WEFT_OK)
        log_warning("the data at %p is lost: %s", (void *)span.low, weft_error_message());
    message_restore(&message);
    pthread_setcancelstate(cancelling, NULL);
    errno = error;
}

void host_retire(const void *start, size_t bytes, bool keeps)
{
    const struct span span = span_at(start, bytes);
    if (guard_is_concerned(span) && !runtime_is_locked_by_caller()) retire(span, keeps);
}
