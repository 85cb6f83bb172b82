/* Whether loops are better off on the GPU. This reads no clock and touches no device: it decides
 * from the figures that it is given, which are in seconds and bytes.
 *
 * To choose for each loop by itself would send arrays back and forth. So the program as a whole is
 * on the CPU or on the GPU, and keeps an account. On the CPU, that adds up what a GPU would have
 * saved, and the program moves once it would have paid for the start and for the copies. On the
 * GPU, it adds up what has been saved less what copies have cost, and the program leaves if it is
 * overdrawn. */
#ifndef WEFT_RUNTIME_LOOPS_MODEL_H
#define WEFT_RUNTIME_LOOPS_MODEL_H

#include <stdbool.h>

/* ---- One run of a loop ---- */

struct machine {
    double cpu_threads;
    double gpu_units; /* multiprocessors; 0 if they are not known */
};

/* A time that has not been measured is 0. */
struct demand {
    float items, bytes;
    float operations; /* 0 if its inner loops hide them */
    float cpu_seconds, gpu_seconds;
};

/* Where the bytes that it touches are. */
struct residence {
    double present, absent; /* on the GPU */
    double away;            /* from the host */
    double disturbed;       /* present, and written, so that a run on the host makes them absent */
    double lent;            /* copied for each launch */
};

struct times {
    double cpu, gpu;
};

struct times model_times(const struct machine *machine, const struct demand *demand);

/* Whether a time on the CPU is so far from what memory allows that other code might beat it. */
bool model_finds_slow(const struct machine *machine, double bytes, double seconds);

/* For a program that is on the GPU. A loop that gains there goes wherever its data is now. */
bool model_prefers_gpu(struct times times, const struct residence *residence);

/* Whether one run repays waiting for the GPU to start, and copying those bytes. */
bool model_repays_start(struct times times, double bytes);

/* For a loop that nobody marked. The residence is NULL on the CPU. */
bool model_launches_optional(const struct demand *demand, const struct residence *residence);

/* ---- The program ---- */

/* All zeros at first. */
struct account {
    double balance;
    double threshold;  /* the balance that a move needs, after a stay that did not pay */
    double profit;     /* of this stay on the GPU */
    double most_bytes; /* that this stay has had there */
};

/* On the CPU. `bytes` are of all the arrays that loops have used. */
void account_book_cpu(struct account *account, struct times times);
bool account_opens_gpu(const struct account *account);
bool account_may_move(const struct account *account);
bool account_moves(struct account *account, double bytes);

/* Begins a stay on the GPU, as account_moves does. */
void account_arrive(struct account *account);

/* What has happened since the last booking. */
struct activity {
    double saved;
    double copies, copied_bytes;
    double resident_bytes; /* in all */
};

/* On the GPU. Returns whether the program stays there. */
bool account_book_gpu(struct account *account, const struct activity *activity);

#endif
