#include "runtime/loops/attempt.h"
#include "runtime/loops/failure.h"
#include "support/process.h"

static weft_device *named;

static void select_named(void)
{
    const char *selector = getenv("WEFT_DEVICE");
    if (!selector || !*selector || process_is_exiting()) return;
    const weft_status status = device_select(NULL, true, &named);
    if (status != WEFT_OK && !process_is_child()) end_program(status, NULL);
}

static weft_device *named_device(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, select_named);
    return named;
}

bool placement_checks(void)
{
    return named_device() && named->backend->dry_run;
}

int placement_launch(weft_abi_attempt *attempt, const weft_range *range, const void *arguments)
{
    weft_device *device = named_device();
    if (device && (device->inherited || (process_is_exiting() && !device_is_on_cpu(device))))
        device = NULL;
    if (attempt_launch(attempt, device ? ON_DEVICE : ON_CPU, device, range, arguments) == WEFT_OK)
        return 1;
    return attempt_refuse(attempt, weft_error_message());
}
