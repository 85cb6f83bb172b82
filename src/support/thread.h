/* Weft's own threads. */
#ifndef WEFT_SUPPORT_THREAD_H
#define WEFT_SUPPORT_THREAD_H

#include <pthread.h>

/* As pthread_create. The thread may use all the program's cores, and gets none of its signals. */
int thread_start(pthread_t *thread, void *(*function)(void *), void *context);

int thread_start_with_stack(pthread_t *thread, void *(*function)(void *), void *context,
                            size_t stack_bytes);

#endif
