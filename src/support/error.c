/* Each thread's last failure, and the log. */
#include "support/error.h"

#include <pthread.h>
#include <stdarg.h>
#include <string.h>

static _Thread_local char last_message[MESSAGE_BYTES];

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static weft_log_callback *_Atomic log_callback;
static void *log_context;

const char *weft_version(void)
{
    return WEFT_VERSION;
}

const char *weft_error_message(void)
{
    return last_message;
}

weft_status weft_error_set(weft_status status, const char *format, ...)
{
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_message, message, strlen(message) + 1);
    return status;
}

weft_status fail(weft_status status, const char *format, ...)
    __attribute__((alias("weft_error_set")));

weft_status fail_out_of_memory(void)
{
    return fail(WEFT_ERROR_MEMORY, "the host is out of memory");
}

bool boolean_setting(const char *name, bool by_default)
{
    const char *value = getenv(name);
    if (!value || !*value) return by_default;
    if (strcmp(value, "0") == 0 || strcmp(value, "1") == 0) return *value == '1';
    log_warning("ignoring %s=\"%s\"; use 1 or 0", name, value);
    return by_default;
}

weft_status check_result(const char *call, const void *out)
{
    return out ? WEFT_OK : fail(WEFT_ERROR_INVALID, "%s: the place for the result is NULL", call);
}

void message_save(struct saved_message *saved)
{
    memcpy(saved->string, last_message, strlen(last_message) + 1);
}

void message_restore(const struct saved_message *saved)
{
    memcpy(last_message, saved->string, strlen(saved->string) + 1);
}

void failure_keep(struct failure *failure, weft_status status, const char *message)
{
    if (failure->status == WEFT_OK) *failure = (struct failure){status, .message = strdup(message)};
}

const char *failure_message(const struct failure *failure)
{
    return failure->message ? failure->message : "there was no memory to keep the reason";
}

void failure_clear(struct failure *failure)
{
    free(failure->message);
    *failure = (struct failure){0};
}

weft_status sized_struct_fill(const char *call, void *out, const void *whole, size_t bytes)
{
    enum { LARGEST_STRUCT = 4096 };
    TRY(check_result(call, out));
    const size_t size = *(const size_t *)out;
    if (size <= sizeof size || size > LARGEST_STRUCT)
        return fail(WEFT_ERROR_INVALID,
                    "%s: the struct's size member is %zu; set it to the struct's sizeof first",
                    call, size);
    memset(out, 0, size);
    memcpy(out, whole, size < bytes ? size : bytes);
    *(size_t *)out = size;
    return WEFT_OK;
}

void log_after_fork(void)
{
    pthread_mutex_init(&log_lock, NULL);
}

void weft_log_set_callback(weft_log_callback *callback, void *context)
{
    pthread_mutex_lock(&log_lock);
    log_callback = callback;
    log_context = context;
    pthread_mutex_unlock(&log_lock);
}

static bool prints_info(void)
{
    const char *wanted = getenv("WEFT_LOG");
    return wanted && strcmp(wanted, "info") == 0;
}

bool log_wants_info(void)
{
    return log_callback || prints_info();
}

static void log_to_standard_error(int32_t level, const char *message)
{
    if (level == WEFT_LOG_WARNING)
        fprintf(stderr, "weft: warning: %s\n", message);
    else if (prints_info())
        fprintf(stderr, "weft: %s\n", message);
}

static void log_message(int32_t level, const char *format, va_list arguments)
{
    char message[MESSAGE_BYTES];
    vsnprintf(message, sizeof message, format, arguments);
    pthread_mutex_lock(&log_lock);
    if (log_callback)
        log_callback(level, message, log_context);
    else
        log_to_standard_error(level, message);
    pthread_mutex_unlock(&log_lock);
}

void log_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_message(WEFT_LOG_WARNING, format, arguments);
    va_end(arguments);
}

void log_info(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_message(WEFT_LOG_INFO, format, arguments);
    va_end(arguments);
}
