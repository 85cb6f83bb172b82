/* Launches on whatever memory the program's other file has. */
#include <stdio.h>
#include <stdlib.h>

#include <weft/kernel.h>

#include "steps.weft.h"

WEFT_KERNEL void add_index(weft_index i, int *words)
{
    words[i] += (int)i;
}

/* Adds 3i to each words[i], and prints whether all of them moved after the first launch. */
void take_steps(const char *name, int *words, int count)
{
    static weft_queue *queue;
    if (!queue) WEFT_CHECK(weft_queue_create(NULL, 0, &queue));
    weft_transfers before = {.size = sizeof before}, after = before;
    for (int step = 0; step < 3; step++) {
        WEFT_CHECK(add_index_launch(queue, weft_range1(0, count), words));
        WEFT_CHECK(weft_queue_wait(queue));
        WEFT_CHECK(weft_transfers_get(NULL, step ? &after : &before));
    }
    const int moves = after.to_host_bytes - before.to_host_bytes >= count * sizeof(int);
    printf("%s %s\n", name, moves ? "moves" : "stays");
}
