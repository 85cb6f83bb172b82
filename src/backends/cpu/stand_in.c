/* Its threads last for one run, which is long enough to hide their start. */
#include "backends/cpu/stand_in.h"

#include "support/thread.h"

static _Thread_local int size;

struct member {
    pthread_t thread;
    bool has_started;
    const struct run *run;
    int number, count;
};

static int team_size(void)
{
    return size;
}

static void *take_share(void *opaque)
{
    const struct member *member = opaque;
    run_share(member->run, member->number, member->count);
    return NULL;
}

/* The caller takes the share of any thread that cannot be started. */
static weft_status team_run(int threads, struct run *run)
{
    struct member members[threads];
    for (int k = 0; k < threads; k++) {
        members[k] = (struct member){.run = run, .number = k, .count = threads};
        if (k) members[k].has_started = !thread_start(&members[k].thread, take_share, &members[k]);
    }
    for (int k = 0; k < threads; k++)
        if (!members[k].has_started) take_share(&members[k]);
    for (int k = 0; k < threads; k++)
        if (members[k].has_started) pthread_join(members[k].thread, NULL);
    return WEFT_OK;
}

void stand_in_for(const struct cpu_device *device, int threads, struct cpu_device *copy)
{
    size = threads;
    *copy = *device;
    copy->team_size = team_size;
    copy->team_run = team_run;
}
