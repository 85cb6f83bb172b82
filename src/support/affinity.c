/* An OpenMP library may have bound the main thread before libweft was loaded, so only its places
 * tell which cores the program was given. This file never loads such a library. */
#include "support/affinity.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CPUS = 8 * sizeof(struct affinity) };

void affinity_save(struct affinity *saved)
{
    if (sched_getaffinity(0, sizeof *saved, saved->cpus) != 0) memset(saved, 0, sizeof *saved);
}

/* A thread whose cores were never set goes on following its cpuset, so they are set only if need
 * be. */
void affinity_restore(const struct affinity *saved)
{
    struct affinity now;
    affinity_save(&now);
    if (memcmp(&now, saved, sizeof now) != 0) sched_setaffinity(0, sizeof *saved, saved->cpus);
}

static void add_places(void *library, struct affinity *all)
{
    int (*binds)(void) = dlsym(library, "omp_get_proc_bind");
    int (*count_places)(void) = dlsym(library, "omp_get_num_places");
    int (*count_cpus)(int) = dlsym(library, "omp_get_place_num_procs");
    void (*list_cpus)(int, int *) = dlsym(library, "omp_get_place_proc_ids");
    if (!binds || !count_places || !count_cpus || !list_cpus || !binds()) return;
    for (int place = count_places() - 1; place >= 0; place--) {
        const int count = count_cpus(place);
        if (count < 1 || count > MOST_CPUS) continue;
        int cpus[count];
        list_cpus(place, cpus);
        for (int c = 0; c < count; c++) CPU_SET_S(cpus[c], sizeof *all, all->cpus);
    }
}

/* LLVM's library binds the thread that asks it, so it is not asked in vain. GCC's binds as it is
 * loaded, even for a plug-in whose symbols are private. */
void affinity_of_program(struct affinity *all)
{
    affinity_save(all);
    if (CPU_COUNT_S(sizeof *all, all->cpus) >= sysconf(_SC_NPROCESSORS_ONLN)) return;
    add_places(RTLD_DEFAULT, all);
    void *gcc = dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!gcc) return;
    add_places(gcc, all);
    dlclose(gcc);
}

void affinity_widen(struct affinity *saved)
{
    struct affinity all;
    affinity_save(saved);
    affinity_of_program(&all);
    affinity_restore(&all);
}
