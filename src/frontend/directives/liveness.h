/* What a host function does with its variables: where it changes them, and where their values are
 * still needed. A construct's private copy counts as another variable than its original. */
#ifndef WEFT_FRONTEND_DIRECTIVES_LIVENESS_H
#define WEFT_FRONTEND_DIRECTIVES_LIVENESS_H

#include "frontend/c/lower.h"
#include "frontend/directives/directives.h"

typedef struct {
    unsigned offset;
    const directive *within; /* the innermost */
    bool changes;            /* it does, or it escapes */
    bool escapes;            /* it gives away the address */
    bool is_argument;        /* to a call */
} use;

/* A variable, or one construct's copy of it. */
typedef struct instance {
    const variable *variable;
    const directive *owner; /* or NULL */
    unsigned copy;          /* COPY_* */
    const node *syntax;     /* of a local's declaration; NULL for a copy */
    LIST(use) uses;
    bool is_pinned;             /* something may read it that the flow of control does not show */
    struct instance *next_copy; /* the original leads a list of them */
} instance;

typedef struct {
    lowering *l;
    LIST(instance *) instances;
    struct {
        const void *key;
        instance *value;
    } *originals;
    struct construct_points *constructs; /* by the directive's number, from `first` on */
    int first, end, searches;
    bool is_opaque; /* it has setjmp, or a computed jump */
} function_flow;

/* For the function of the current frame. It may refuse. */
void trace_function(lowering *l, function_flow *flow, const node *function);
void release_flow(function_flow *flow);

/* What a name means inside a construct, or with none, outside all. */
instance *instance_in(function_flow *flow, const directive *d, CXCursor declaration);

/* In a construct, or with none, anywhere. */
bool changes_within(const instance *object, const directive *d);
bool is_addressed(const instance *object);
/* Whether other threads of a team around the construct have the same one. */
bool is_shared_around(const instance *object, const directive *d);

/* Whether the value that it has as the construct's statement starts may be read. */
bool is_live_on_entry(function_flow *flow, const instance *object, const directive *d);
/* The same as the construct ends, with or without what the construct reads when it runs again. */
bool is_live_on_exit(function_flow *flow, const instance *object, const directive *d,
                     bool counts_itself);

#endif
