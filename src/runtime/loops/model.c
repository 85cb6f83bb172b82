/* The constants need only be within a factor of two or so. Measured times replace the estimates,
 * and the account limits what a wrong guess can cost. */
#include "runtime/loops/model.h"

#include <math.h>

static const double start_seconds = 0.5; /* of a driver and a context */
static const double launch_seconds = 4e-6, fork_seconds = 1e-6;
static const double copy_seconds = 20e-6, copy_rate = 10e9;
static const double core_rate = 10e9, core_operations = 4e9;
static const double unit_rate = 10e9;
static const double overdraft_seconds = 0.05;

enum { USUAL_UNITS = 64, UNIT_LANES = 64, LANES_A_CORE = 10, HIDDEN_OPERATIONS = 256 };
enum { LEAST_OPTIONAL_ITEMS = 4096 };

static double copying(double bytes)
{
    return bytes > 0 ? copy_seconds + bytes / copy_rate : 0;
}

/* ---- One run of a loop ---- */

static double estimate_cpu(const struct machine *machine, const struct demand *demand)
{
    const double threads = fmin(machine->cpu_threads, demand->items);
    const double operations =
        demand->operations > 0 ? demand->operations : demand->items * HIDDEN_OPERATIONS;
    return fork_seconds + fmax(demand->bytes / (core_rate * sqrt(threads)),
                               operations / (core_operations * threads));
}

bool model_finds_slow(const struct machine *machine, double bytes, double seconds)
{
    return seconds > 3 * bytes / (core_rate * sqrt(machine->cpu_threads));
}

/* A GPU needs many items, since each of its lanes is far slower than a core. */
struct times model_times(const struct machine *machine, const struct demand *demand)
{
    const double units = machine->gpu_units > 0 ? machine->gpu_units : USUAL_UNITS;
    const double speedup = fmin(demand->items, units * UNIT_LANES) /
                           (fmin(machine->cpu_threads, demand->items) * LANES_A_CORE);
    struct times times = {demand->cpu_seconds, demand->gpu_seconds};
    if (times.cpu <= 0)
        times.cpu =
            fmax(estimate_cpu(machine, demand), (times.gpu - copy_seconds) * fmin(speedup, 4));
    if (times.gpu <= 0) times.gpu = fmax(demand->bytes / (units * unit_rate), times.cpu / speedup);
    times.gpu += launch_seconds;
    return times;
}

bool model_prefers_gpu(struct times times, const struct residence *residence)
{
    const double gpu = times.gpu + copying(residence->lent);
    return gpu < times.cpu || gpu + copying(residence->absent) < times.cpu +
                                                                     copying(residence->away) +
                                                                     copying(residence->disturbed);
}

bool model_repays_start(struct times times, double bytes)
{
    return times.cpu - times.gpu > 2 * (start_seconds + copying(bytes));
}

bool model_launches_optional(const struct demand *demand, const struct residence *residence)
{
    if (residence && (residence->away > 0 || residence->disturbed > 0)) return true;
    return demand->items >= LEAST_OPTIONAL_ITEMS &&
           (!residence || residence->present > residence->absent + residence->lent);
}

/* ---- The program ---- */

/* A loop that would lose stays on the CPU, unless its data is on the GPU. */
void account_book_cpu(struct account *account, struct times times)
{
    account->balance += fmax(times.cpu - times.gpu, 0);
}

/* A program that has run this long is likely to run as long again. */
bool account_opens_gpu(const struct account *account)
{
    return account->balance >= start_seconds;
}

bool account_may_move(const struct account *account)
{
    return account->balance >= account->threshold;
}

void account_arrive(struct account *account)
{
    *account = (struct account){.balance = overdraft_seconds, .threshold = account->threshold};
}

bool account_moves(struct account *account, double bytes)
{
    account->threshold = fmax(account->threshold, 2 * copying(bytes));
    if (!account_may_move(account)) return false;
    account_arrive(account);
    return true;
}

/* Each stay that loses makes the next wait longer, so that all of them together lose little. */
static void leave(struct account *account)
{
    const double loss = copying(account->most_bytes) - account->profit;
    *account = (struct account){.threshold = loss > 0 ? fmax(4 * account->threshold, 10 * loss)
                                                      : start_seconds};
}

/* Data gets one trip each way on credit. Savings are capped, so that a program which changes its
 * ways is soon noticed, but they cover bringing everything home now and then. */
bool account_book_gpu(struct account *account, const struct activity *activity)
{
    const double growth = fmax(activity->resident_bytes - account->most_bytes, 0);
    const double net =
        activity->saved - activity->copies * copy_seconds - activity->copied_bytes / copy_rate;
    account->most_bytes += growth;
    account->profit += net;
    account->balance = fmin(account->balance + net + 2 * copying(growth),
                            overdraft_seconds + 3 * copying(account->most_bytes));
    if (account->balance >= 0) return true;
    leave(account);
    return false;
}
