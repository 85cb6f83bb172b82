/* What the runtime's tests share, beyond the harness. */
#include "support.h"

#include <sys/wait.h>
#include <unistd.h>

weft_device_properties properties_of(const weft_queue *queue)
{
    weft_device_properties properties = {.size = sizeof properties};
    assert_ok(weft_device_get_properties(weft_queue_device(queue), &properties));
    return properties;
}

void need_own_memory(void)
{
    if (properties_of(test_queue).host_memory) test_skip("the device has no memory of its own");
}

bool has_driver(void)
{
    const weft_device_properties device = properties_of(test_queue);
    return !device.host_memory && strcmp(device.name, "Mock") != 0;
}

weft_queue *new_queue(const char *selector, uint32_t flags)
{
    weft_queue *queue;
    assert_ok(weft_queue_create(selector, flags, &queue));
    return queue;
}

weft_transfers transfers_of(const void *buffer)
{
    weft_transfers transfers = {.size = sizeof transfers};
    assert_ok(weft_transfers_get(buffer, &transfers));
    return transfers;
}

uint64_t transfer_total(void)
{
    const weft_transfers all = transfers_of(NULL);
    return all.to_device_count + all.to_host_count;
}

uint32_t word_at(const uint32_t *pointer)
{
    assert_ok(weft_buffer_access(pointer, WEFT_READ));
    return *pointer;
}

uint32_t dawdled(int rounds)
{
    uint32_t x = 0;
    for (int r = 0; r < rounds; r++) x = (x ^ x >> 7) * 2654435761u + 1;
    return x;
}

static char warnings[8192];

static void keep_warning(int32_t level, const char *message, void *context)
{
    const size_t used = strlen(context);
    if (level == WEFT_LOG_WARNING)
        snprintf((char *)context + used, sizeof warnings - used, "%s\n", message);
}

void log_capture(void)
{
    warnings[0] = '\0';
    weft_log_set_callback(keep_warning, warnings);
}

const char *log_taken(void)
{
    weft_log_set_callback(NULL, NULL);
    return warnings;
}

static const char *run(const char *path, const char *const *arguments, char *const *settings,
                       int status)
{
    static char output[65536];
    int ends[2], outcome;
    assert_int_equal(pipe(ends), 0);
    const pid_t child = fork();
    if (child == 0) {
        while (*settings) putenv(*settings++);
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        alarm(120);
        execv(path, (char *const *)arguments);
        _exit(127);
    }
    close(ends[1]);
    FILE *stream = fdopen(ends[0], "r");
    output[fread(output, 1, sizeof output - 1, stream)] = '\0';
    fclose(stream);
    waitpid(child, &outcome, 0);
    if (!WIFEXITED(outcome) || WEXITSTATUS(outcome) != status)
        fail_msg("%s %s ended with %#x: %s", arguments[0], arguments[1], outcome, output);
    return output;
}

const char *run_program(const char *path, const char *const *arguments, int status)
{
    return run(path, arguments, (char *[]){NULL}, status);
}

const char *rerun(const char *scene, int status, ...)
{
    char *settings[8];
    va_list list;
    va_start(list, status);
    for (int s = 0; (settings[s] = va_arg(list, char *)); s++) continue;
    va_end(list);
    return run("/proc/self/exe", (const char *[]){"scene", scene, NULL}, settings, status);
}
