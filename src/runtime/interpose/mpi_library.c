/* Finds the program's MPI, and tells which binary interface it has. */
#include "runtime/interpose/mpi_library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

struct mpi_library mpi;

static int copy_path_of_mpi(struct dl_phdr_info *object, size_t size, void *path)
{
    (void)size;
    return strncmp(basename(object->dlpi_name), "libmpi", strlen("libmpi")) == 0 &&
           snprintf(path, PATH_MAX, "%s", object->dlpi_name) < PATH_MAX;
}

/* A plug-in, such as a Python module, keeps the libraries that it loads to itself. */
static bool find_symbols(void **symbols)
{
    char path[PATH_MAX];
    *symbols = RTLD_DEFAULT;
    if (rebind_lookup(RTLD_DEFAULT, "PMPI_Init")) return true;
    return dl_iterate_phdr(copy_path_of_mpi, path) &&
           (*symbols = dlopen(path, RTLD_LAZY | RTLD_NOLOAD));
}

static bool find_constants(void *symbols, struct mpi_library *library)
{
    const word null_type = (word)rebind_lookup(symbols, "ompi_mpi_datatype_null");
    if (null_type)
        *library = (struct mpi_library){
            .handle_bytes = sizeof(void *),
            .in_place = 1,
            .null_type = null_type,
            .null_communicator = (word)rebind_lookup(symbols, "ompi_mpi_comm_null"),
            .root = -4,
            .cartesian = 1,
            .graph = 2,
        };
    else if (rebind_lookup(symbols, "MPIR_Dup_fn"))
        *library = (struct mpi_library){
            .handle_bytes = sizeof(int),
            .in_place = (word)-1,
            .null_type = 0x0c000000,
            .null_communicator = 0x04000000,
            .root = -3,
            .cartesian = 2,
            .graph = 1,
        };
    else
        return false;
    library->distributed_graph = 3;
    library->symbols = symbols;
    return true;
}

#define FIND(member, name) \
    (library->member = (__typeof__(library->member))rebind_lookup(symbols, "PMPI_" name))

bool mpi_find_library(struct mpi_library *library)
{
    void *symbols;
    return find_symbols(&symbols) && find_constants(symbols, library) &&
           FIND(type_get_extent, "Type_get_extent") &&
           FIND(type_get_true_extent, "Type_get_true_extent") &&
           FIND(comm_test_inter, "Comm_test_inter") && FIND(comm_rank, "Comm_rank") &&
           FIND(comm_size, "Comm_size") && FIND(comm_remote_size, "Comm_remote_size") &&
           FIND(topo_test, "Topo_test") && FIND(cartdim_get, "Cartdim_get") &&
           FIND(graph_neighbors_count, "Graph_neighbors_count") &&
           FIND(dist_graph_neighbors_count, "Dist_graph_neighbors_count");
}
