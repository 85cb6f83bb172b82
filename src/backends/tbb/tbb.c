/* The oneTBB back end: the CPU's vector code as tasks in the caller's arena, so that a program
 * which uses oneTBB itself keeps one pool of threads. Its C++ half is a module that lies beside
 * libweft. */
#include <dlfcn.h>
#include <limits.h>

#include "backends/cpu/cpu.h"
#include "backends/tbb/pool.h"
#include "support/process.h"
#include "support/text.h"

static const struct pool *pool;

/* A child of fork has none of the pool's threads, and may have locks that they held. An exit
 * handler may run after oneTBB's destructors. */
static int team_size(void)
{
    return process_is_child() || process_is_exiting() ? 1 : pool->size();
}

static weft_status team_run(int threads, struct run *run)
{
    char why[POOL_WHY_BYTES];
    if (pool->run(run_share, run, threads, why)) return WEFT_OK;
    return fail(WEFT_ERROR_DEVICE, "oneTBB cannot run it: %s", why);
}

/* The loader noted libweft's folder as it started, so a later chdir does no harm. */
static const struct pool *load_pool(void)
{
    static const char name[] = "/weft-tbb.so";
    char path[PATH_MAX + sizeof name];
    Dl_info info;
    void *self = dladdr(&pool, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!self || dlinfo(self, RTLD_DI_ORIGIN, path) != 0) return NULL;
    memcpy(path + strlen(path), name, sizeof name);
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    return module ? dlsym(module, "weft_tbb_pool") : NULL;
}

static void discover(struct discovery *discovery)
{
    static struct cpu_device device = {.team_size = team_size, .team_run = team_run};
    char why[POOL_WHY_BYTES];
    pool = load_pool();
    if (pool && pool->start(why)) {
        char platform[64];
        snprintf(platform, sizeof platform, "oneTBB %s", pool->version());
        cpu_discover(discovery, &device, platform);
        return;
    }
    const char *cause = pool ? why : dlerror();
    struct text reason = {""};
    text_add(&reason, "oneTBB cannot be %s: %s", pool ? "started" : "loaded", cause ? cause : "");
    discovery_refuse(discovery, NULL, false, reason.string,
                     "install oneTBB 2021.1 or later, or choose openmp");
}

const struct backend tbb_backend = {
    .name = "tbb",
    .drains_at_exit = true,
    .discover = discover,
    .queue_create = cpu_queue_create,
    .queue_destroy = cpu_queue_destroy,
    .fuse = cpu_fuse,
    .launch = cpu_launch,
    .stand_in = cpu_stand_in,
};
