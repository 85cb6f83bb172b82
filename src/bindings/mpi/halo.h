/* A planned exchange. Each peer gets one message, which holds its pieces of every field. */
#ifndef WEFT_BINDINGS_MPI_HALO_H
#define WEFT_BINDINGS_MPI_HALO_H

#include "blocks.h"
#include "internal.h"

typedef struct {
    int peer, bytes;
    size_t offset;
} message;

/* All that goes out, or all that comes in. */
typedef struct {
    unsigned char *buffer;
    size_t bytes;
    message *messages;
    int count;
} post;

typedef enum { PACK, WRAP, UNPACK, STAGES } stage;

enum { BUNDLE_FIELDS = 4 };

/* The work of the fields that share a launch. */
typedef struct {
    weft_mpi_block *blocks[STAGES]; /* buffers */
    int64_t block_counts[STAGES];
} bundle;

typedef struct {
    size_t element_bytes;
    int64_t strides[3]; /* in elements */
    int64_t bytes;
    void *data;         /* during an exchange */
    void *exchanged[2]; /* the last two that it has been, since programs swap arrays */
} field;

struct weft_mpi_halo {
    MPI_Comm comm;
    weft_queue *queue;
    field *fields;
    bundle *bundles;
    size_t field_count, bundle_count;
    post out, in;
    MPI_Request *requests; /* the incoming, then the outgoing */
    MPI_Status *outcomes;
    bool is_direct; /* MPI takes the device's memory */
    bool is_small_on_host;
    bool is_under_way;
};

/* packing.c: packs, wraps or unpacks, after the earlier work on the fields. */
weft_status copy_blocks(const weft_mpi_halo *halo, stage s);

/* The widest word that an element is made of. */
static inline int word_bytes(const field *f)
{
    return f->element_bytes % 8 == 0 ? 8 : f->element_bytes % 4 == 0 ? 4 : 1;
}

#endif
