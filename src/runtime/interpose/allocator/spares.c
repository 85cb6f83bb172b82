/* The beginning and the end of a thread's spare blocks. */
#include "runtime/interpose/allocator/spares.h"

#include <pthread.h>

enum { ROOM_BYTES = 8 << 20 };

static struct spares not_yet, no_longer;
PER_THREAD struct spares *spares = &not_yet;

static void *(*glibc_calloc)(size_t, size_t);
static void (*glibc_free)(void *);
static pthread_key_t ender;
static atomic_bool is_started;

void spares_release(void)
{
    if (spares == &not_yet || spares == &no_longer || spares->room == ROOM_BYTES) return;
    for (size_t size_class = 0; size_class < CLASSES; size_class++)
        for (void *block; (block = spare_take(size_class));) glibc_free(block);
}

static void end_thread(void *own)
{
    spares_release();
    spares = &no_longer;
    glibc_free(own);
}

void spares_start(void *(*allocate)(size_t, size_t), void (*release)(void *))
{
    glibc_calloc = allocate;
    glibc_free = release;
    is_started = pthread_key_create(&ender, end_thread) == 0;
}

void spares_prepare(void)
{
    if (spares != &not_yet) {
        spares_release();
        return;
    }
    if (!is_started) return;
    spares = &no_longer; /* pthread_setspecific may allocate */
    struct spares *own = glibc_calloc(1, sizeof *own);
    if (own && pthread_setspecific(ender, own) == 0) {
        own->room = ROOM_BYTES;
        spares = own;
    } else {
        glibc_free(own);
    }
}
