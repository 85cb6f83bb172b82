#include "runtime/loops/gpu.h"

#include "runtime/core/chores.h"
#include "runtime/core/lock.h"
#include "runtime/loops/foresight.h"
#include "runtime/memory/buffer.h"

enum phase { UNOPENED, STARTING, STARTED, COMPILING, READY, IN_USE, ABSENT };

atomic_uint gpu_era;

/* All change under the lock. */
static _Atomic enum phase phase;
static weft_device *_Atomic gpu;
static struct account account;
static weft_transfers booked;
static bool has_left;

/* Its driver is dead in a child of fork, and may be once exit has begun. */
static bool is_reachable(void)
{
    return !process_is_exiting() && !(process_is_child() && phase == STARTING) &&
           !(gpu && gpu->inherited);
}

weft_device *gpu_in_use(void)
{
    return phase == IN_USE && is_reachable() ? gpu : NULL;
}

bool gpu_is_possible(void)
{
    return phase < IN_USE && is_reachable();
}

struct machine gpu_machine(void)
{
    static _Atomic int threads;
    weft_device *cpu;
    if (!threads)
        threads = device_select("cpu", false, &cpu) == WEFT_OK ? cpu->properties.compute_units : 1;
    return (struct machine){threads, gpu ? gpu->properties.compute_units : 0};
}

/* ---- Starting ---- */

static void start(void)
{
    weft_device *found = device_find_gpu();
    runtime_lock();
    if (phase <= STARTING) {
        gpu = found;
        phase = found ? STARTED : ABSENT;
        if (!found) log_info("loops stay on the CPU, since there is no GPU to use");
    }
    runtime_unlock();
}

static void start_in_background(struct chore *chore)
{
    (void)chore;
    start();
}

/* ---- Moving. All need the lock. ---- */

static double bytes_in_buffers(void)
{
    double bytes = 0;
    const struct buffer *buffer;
    for (size_t b = 0; (buffer = buffer_at(b)); b++)
        bytes += buffer->freed ? 0 : (double)buffer->bytes;
    return bytes;
}

static void arrive(void)
{
    booked = transfers_so_far();
    phase = IN_USE;
    gpu_era++;
    log_info("loops move to %s", gpu->properties.selector);
}

static void advance(const weft_abi_module *module)
{
    static struct chore starter = {.run = start_in_background};
    if (phase == UNOPENED && account_opens_gpu(&account)) {
        log_info("loops have run long enough to look for a GPU");
        phase = chore_post(&starter, true) ? STARTING : ABSENT;
    }
    if (phase == STARTED) {
        foresee_loops(module, gpu, NULL);
        phase = COMPILING;
    }
    if (phase == COMPILING && !chores_remain()) phase = READY;
    if (phase == READY && account_may_move(&account) && account_moves(&account, bytes_in_buffers()))
        arrive();
}

void gpu_book_cpu(const weft_abi_module *module, struct times times)
{
    if (times.cpu <= times.gpu) return;
    runtime_lock();
    if (gpu_is_possible()) {
        account_book_cpu(&account, times);
        advance(module);
    }
    runtime_unlock();
}

void gpu_move_now(void)
{
    if (phase <= STARTING) start();
    runtime_lock();
    if (gpu_is_possible() && !has_left) {
        account_arrive(&account);
        arrive();
    }
    runtime_unlock();
}

void gpu_book(double saved)
{
    if (phase != IN_USE) return;
    const weft_transfers now = transfers_so_far();
    const struct activity activity = {
        .saved = saved,
        .copies = (double)(now.to_device_count - booked.to_device_count + now.to_host_count -
                           booked.to_host_count),
        .copied_bytes = (double)(now.to_device_bytes - booked.to_device_bytes + now.to_host_bytes -
                                 booked.to_host_bytes),
        .resident_bytes = (double)gpu->mirrored_bytes};
    booked = now;
    if (account_book_gpu(&account, &activity)) return;
    phase = READY;
    has_left = true;
    gpu_era++;
    log_info("loops move back to the CPU, since %s saves less than its copies cost",
             gpu->properties.selector);
}
