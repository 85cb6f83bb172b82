/* Threads of the program's own team, which wait while one of them launches for all. A parallel
 * region opened there would get one thread, so the back end has them do the work instead. */
#ifndef WEFT_SUPPORT_CREW_H
#define WEFT_SUPPORT_CREW_H

typedef void crew_share(void *context, int thread, int threads);

struct crew {
    int size; /* with the caller */
    /* Has that many threads each call `share`, the caller as thread 0, and waits for them. */
    void (*run)(struct crew *crew, int threads, crew_share *share, void *context);
};

/* NULL outside such a launch. */
extern _Thread_local struct crew *crew_of_caller;

#endif
