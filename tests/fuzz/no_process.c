/* What device.c asks of the process. The stand-in back ends need none of it. */
#include "runtime/process.h"
#include "runtime/shield.h"

void process_start(void)
{
}
void process_drain_at_exit(void)
{
}
void process_drain_ahead_of_exit(void)
{
}
void process_watch_exit(void)
{
}
weft_status process_check_running(const char *subject, const char *action)
{
    (void)subject, (void)action;
    return WEFT_OK;
}
void shield_raise(struct shield *shield)
{
    (void)shield;
}
void shield_lower(const struct shield *shield)
{
    (void)shield;
}
