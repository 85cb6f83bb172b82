/* Failures and the log, for the runtime and the back ends. */
#ifndef WEFT_SUPPORT_ERROR_H
#define WEFT_SUPPORT_ERROR_H

#include <stdbool.h>

#include <weft/weft.h>

enum { MESSAGE_BYTES = 4096 };

/* Sets this thread's message and returns `status`. An argument may be weft_error_message(), to put
 * context in front of it. */
__attribute__((format(printf, 2, 3), cold)) weft_status fail(weft_status status, const char *format,
                                                             ...);

/* Fails with WEFT_ERROR_MEMORY, for a small allocation of Weft's own. */
__attribute__((cold)) weft_status fail_out_of_memory(void);

__attribute__((format(printf, 1, 2))) void log_warning(const char *format, ...);
__attribute__((format(printf, 1, 2))) void log_info(const char *format, ...);

/* Whether anything would come of log_info. */
bool log_wants_info(void);

void log_after_fork(void);

/* A variable of the environment that is 1 or 0. Any other value gets a warning. */
bool boolean_setting(const char *name, bool by_default);

/* Fails if a call has been given no place for its result. */
weft_status check_result(const char *call, const void *out);

/* A call that succeeds must leave this thread's message as it was. So whatever may meet a failure
 * and get round it goes between these two. */
struct saved_message {
    char string[MESSAGE_BYTES];
};
void message_save(struct saved_message *saved);
void message_restore(const struct saved_message *saved);

/* A failure that is kept, to be reported by later calls. All zeros is none. */
struct failure {
    weft_status status;
    char *message;
    bool is_reported; /* a call has returned it, or the log has had it */
};

/* Keeps the first failure it is given. */
void failure_keep(struct failure *failure, weft_status status, const char *message);
const char *failure_message(const struct failure *failure);
void failure_clear(struct failure *failure);

/* Fills a caller's struct that begins with its size, which may be an older or newer one. */
weft_status sized_struct_fill(const char *call, void *out, const void *whole, size_t bytes);

/* Returns early from a function that has nothing to undo. */
#define TRY(call)                             \
    do {                                      \
        const weft_status tried_ = (call);    \
        if (tried_ != WEFT_OK) return tried_; \
    } while (0)

#endif
