/* Linked data, with members that no kernel can use. */
#ifndef WEFT_TESTS_ORDINARY_POINTERS_H
#define WEFT_TESTS_ORDINARY_POINTERS_H

#include <pthread.h>

struct node {
    struct node *left, *right;
    int key;
    pthread_mutex_t lock;
    _Atomic int visits;
    int (*compare)(const struct node *, int);
};

struct strip {
    int width;
    double **rows;
    double cells[];
};

#endif
