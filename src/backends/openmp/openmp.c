/* The OpenMP back end: one parallel region a launch, on the program's own pool of threads, so that
 * OMP_NUM_THREADS, OMP_PROC_BIND and the affinity mask mean what they always do.
 *
 * libweft links no OpenMP library, since GCC's binds the thread that loads it. For a program that
 * has none it loads one here, and lets that bind only the threads of the pool. */
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "backends/cpu/cpu.h"
#include "support/crew.h"
#include "support/process.h"
#include "support/shield.h"
#include "support/text.h"

static struct {
    /* What `#pragma omp parallel` compiles to; LLVM's library has it too. The pragma would pass the
     * pointer by way of the caller's stack, and cost each thread a cache miss before it could
     * start. */
    void (*parallel)(void (*body)(void *), void *data, unsigned threads, unsigned flags);
    int (*max_threads)(void), (*thread_num)(void), (*num_threads)(void);
    bool is_programs;
    int default_threads, ranks_share; /* the second stands in for the first, unless it is 0 */
} omp;

/* A child of fork has none of the pool's threads, and GCC's library would wait for them for ever.
 */
static int team_size(void)
{
    if (crew_of_caller) return crew_of_caller->size;
    const int threads = process_is_child() ? 1 : omp.max_threads();
    return omp.ranks_share && threads == omp.default_threads ? omp.ranks_share : threads;
}

/* Inside the program's own parallel region, the team may be smaller than was asked for. */
static void take_share(void *run)
{
    run_share(run, omp.thread_num(), omp.num_threads());
}

static void take_crews_share(void *run, int thread, int threads)
{
    run_share(run, thread, threads);
}

/* The library binds each thread as it first leads a team. */
static weft_status team_run(int threads, struct run *run)
{
    static _Thread_local bool has_led;
    if (crew_of_caller) {
        crew_of_caller->run(crew_of_caller, threads, take_crews_share, run);
        return WEFT_OK;
    }
    struct affinity before;
    const bool unbinds = !omp.is_programs && !has_led;
    if (unbinds) affinity_save(&before);
    omp.parallel(take_share, run, (unsigned)threads, 0);
    if (!unbinds) return WEFT_OK;
    affinity_restore(&before);
    has_led = true;
    return WEFT_OK;
}

static bool bind_library(void *library)
{
    omp.parallel = dlsym(library, "GOMP_parallel");
    omp.max_threads = dlsym(library, "omp_get_max_threads");
    omp.thread_num = dlsym(library, "omp_get_thread_num");
    omp.num_threads = dlsym(library, "omp_get_num_threads");
    return omp.parallel && omp.max_threads && omp.thread_num && omp.num_threads;
}

/* Returns NULL, or why there is none. */
static const char *find_library(void)
{
    static const char name[] = "libgomp.so.1";
    omp.is_programs = true;
    if (bind_library(RTLD_DEFAULT)) return NULL;
    void *library = dlopen(name, RTLD_NOW | RTLD_NOLOAD);
    if (!library) {
        static struct text failure;
        struct shield shield;
        omp.is_programs = false;
        shield_raise(&shield);
        library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
        if (!library) text_add(&failure, "no OpenMP library: %s", dlerror());
        shield_lower(&shield);
        if (!library) return failure.string;
    }
    return bind_library(library) ? NULL : "libgomp.so.1 is older than GCC 4.9's";
}

/* A program with a rank on each core may have had no threads, and so never have set their number.
 */
static void share_cores_among_ranks(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_SIZE",
                                            "MV2_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                            "PALS_LOCAL_SIZE", "PMI_LOCAL_SIZE"};
    const char *setting = getenv("OMP_NUM_THREADS");
    if (setting && *setting) return;
    for (size_t v = 0; v < sizeof variables / sizeof *variables; v++) {
        const char *value = getenv(variables[v]);
        const long ranks = value ? strtol(value, NULL, 10) : 0;
        if (ranks < 2) continue;
        const long share = sysconf(_SC_NPROCESSORS_ONLN) / ranks;
        omp.default_threads = omp.max_threads();
        if (share < omp.default_threads) omp.ranks_share = share ? (int)share : 1;
        return;
    }
}

static void discover(struct discovery *discovery)
{
    static struct cpu_device device = {.team_size = team_size, .team_run = team_run};
    const char *failure = find_library();
    if (failure) {
        discovery_refuse(discovery, NULL, false, failure,
                         "install GCC's (Debian's libgomp1), or link the program with -fopenmp");
        return;
    }
    share_cores_among_ranks();
    cpu_discover(discovery, &device, "OpenMP");
}

const struct backend openmp_backend = {
    .name = "openmp",
    .is_programs_own = true,
    .discover = discover,
    .queue_create = cpu_queue_create,
    .queue_destroy = cpu_queue_destroy,
    .fuse = cpu_fuse,
    .launch = cpu_launch,
    .stand_in = cpu_stand_in,
};
