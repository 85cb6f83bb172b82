/* Each launcher leaves the rank, and most leave the count, in the environment. */
#include "launcher.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "message.h"
#include "spelling.h"

enum { SECONDS_FOR_FIRST_TO_SPEAK = 2 };

/* -1 if there is no such number. */
static int number_in(const char *variable)
{
    const char *text = getenv(variable);
    int64_t number;
    return text && spells_integer(text, &number) && number >= 0 && number <= INT_MAX ? (int)number
                                                                                     : -1;
}

/* -1 unless a launcher gives a rank and no count. `srun --mpi=pmix` gives its count elsewhere. */
static int rank_without_count(void)
{
    static const char slurms[] = "slurm.pmix.";
    const char *job = getenv("PMIX_NAMESPACE");
    const int rank = number_in("PMIX_RANK");
    if (rank > 0 || (rank == 0 && !(job && strncmp(job, slurms, strlen(slurms)) == 0))) return rank;
    if (number_in("PMI_SIZE") > 0) return -1;

    static const char *const variables[] = {"PALS_RANKID", "PMI_ID", "PMI_RANK"};
    for (size_t k = 0; k < sizeof variables / sizeof *variables; k++)
        if (number_in(variables[k]) >= 0) return number_in(variables[k]);
    return -1;
}

/* Slurm comes last, because mpirun may run within it. A batch script has no step, and is alone. A
 * step of one task, such as an interactive shell, hands its variables down to any launcher that
 * runs there, so their count of 1 does not settle it. */
launch launch_of_process(void)
{
    static const struct {
        const char *rank, *count;
        int least; /* count that settles it */
    } launchers[] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", 1},
                     {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", 1},
                     {"PMI_RANK", "PMI_SIZE", 2},
                     {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", 2}};
    for (size_t k = 0; k < sizeof launchers / sizeof *launchers; k++) {
        const launch l = {number_in(launchers[k].rank), number_in(launchers[k].count)};
        if (l.count >= launchers[k].least) return (launch){l.rank > 0 ? l.rank : 0, l.count};
        if (l.count == 1) break;
    }
    const int rank = rank_without_count();
    return rank >= 0 ? (launch){rank, 0} : (launch){0, 1};
}

/* A launcher ends all its processes as soon as one fails. */
void launch_refuse(launch l, const char *why)
{
    if (l.rank == 0 || (l.count == 0 && l.rank == 1))
        fail("this is one of several ranks, but %s", why);
    sleep(SECONDS_FOR_FIRST_TO_SPEAK);
    exit(EXIT_FAILURE);
}
