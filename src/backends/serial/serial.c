/* The serial back end: the CPU's vector code on the calling thread.
 *
 * It is the least that a back end can be. It reports one device, and lends the shared CPU code a
 * team of one. */
#include "backends/cpu/cpu.h"

static int team_size(void)
{
    return 1;
}

static void discover(struct discovery *discovery)
{
    static struct cpu_device device = {.team_size = team_size};
    cpu_discover(discovery, &device, "one thread");
}

const struct backend serial_backend = {
    .name = "serial",
    .discover = discover,
    .queue_create = cpu_queue_create,
    .queue_destroy = cpu_queue_destroy,
    .fuse = cpu_fuse,
    .launch = cpu_launch,
    .stand_in = cpu_stand_in,
};
