/* A queue for each rank. MPI itself says which ranks share a node, so no launcher need be known. */
#include <string.h>

#include "internal.h"

static weft_device_properties properties_of(const weft_device *device)
{
    weft_device_properties properties = {.size = sizeof properties};
    weft_device_get_properties(device, &properties);
    return properties;
}

/* The selector of the device that is `turn` places on among those like `like`. The default device
 * has double precision, so a turn never trades it for one without. */
static const char *take_turn(const weft_device_properties *like, int turn)
{
    for (size_t k = 0;; k = (k + 1) % weft_device_count()) {
        const weft_device_properties other = properties_of(weft_device_at(k));
        if (strcmp(other.backend, like->backend) == 0 && other.type == like->type &&
            (other.fp64 || !like->fp64) && turn-- == 0)
            return other.selector;
    }
}

static weft_status create_queue(const char *selector, uint32_t flags, int local_rank,
                                weft_queue **out)
{
    weft_device *device;
    TRY(weft_device_select(selector, &device));
    const weft_device_properties chosen = properties_of(device);
    const char *given = selector && *selector ? selector : getenv("WEFT_DEVICE");
    const bool is_settled = chosen.host_memory || (given && strchr(given, ':'));
    return weft_queue_create(is_settled ? chosen.selector : take_turn(&chosen, local_rank), flags,
                             out);
}

weft_status weft_mpi_queue_create(MPI_Comm comm, const char *selector, uint32_t flags,
                                  weft_queue **out)
{
    TRY(check_communicator(__func__, comm));
    MPI_Comm node;
    int local_rank;
    TRY(mpi_status(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node)));
    MPI_Comm_rank(node, &local_rank);
    MPI_Comm_free(&node);

    weft_queue *queue = NULL;
    const weft_status status =
        weft_mpi_agree(comm, create_queue(selector, flags, local_rank, out ? &queue : NULL));
    if (status == WEFT_OK && out)
        *out = queue;
    else
        weft_queue_release(queue);
    return status;
}
