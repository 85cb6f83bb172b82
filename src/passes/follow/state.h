/* What the files of follow-pointers share. <weft/abi_walk.h> says what the pass makes.
 *
 * It lists each load and each mention of a global, once for each frame of the points-to analysis,
 * and chooses a route for each of the host's objects. Only then does it change the kernel, and
 * copies of the helpers that need it, since the analysis knows nodes by their addresses. */
#ifndef WEFT_PASSES_FOLLOW_STATE_H
#define WEFT_PASSES_FOLLOW_STATE_H

#include "analysis/host_objects.h"
#include "ir/loops.h"
#include "ir/tree.h"

/* How a kernel comes by the pointer to one of the host's objects. */
typedef struct route {
    host_object *host;
    bool is_followed;   /* or else it is only copied, and compared with its like, so it stays raw */
    bool is_pooled;     /* items load it for themselves */
    bool is_doubtful;   /* an item may load it and not follow it */
    struct route *pool; /* another that it shares a pool with, or NULL */
    const char *name;
    ir_var *pointer;            /* its hidden parameter, once it has one */
    ir_var *map, *mask, *shift; /* a pool's */
} route;

/* An expression that matters. */
typedef struct {
    int position; /* in the order of each_expr */
    const ir_type *type;
    ir_place place;
    bool is_sure;           /* every item evaluates it */
    bool is_dereferenced;   /* a pointer that is on its way to an access */
    struct body *callee;    /* a call */
    const object *global;   /* a global's name */
    pointer_slots places;   /* a load */
    pointer_slots pointers; /* what a load of a pointer gives */
} site;

/* A function, as one frame runs it. */
typedef struct body {
    frame *frame;
    LIST(site) sites;
    bool is_sure;
    ir_function *result; /* once it has been rewritten: itself or a copy */
} body;

typedef struct {
    const route *holder;
    int64_t at;
    const ir_type *type;
    ir_var *var;
} hoisted_value;

typedef struct {
    ir_unit *unit;
    ir_kernel *kernel;
    points *points;
    effects effects; /* of the whole kernel */
    LIST(body *) bodies;
    LIST(pointer_slots) comparisons; /* the targets of both sides of each */
    route *routes;                   /* by the index of the host's object */
    LIST(hoisted_value) values;
    var_list hidden;
    ir_function *translation;
} follower;

static inline route *route_of(const follower *f, const object *o)
{
    return o->host && o->host->kind != HOST_NULL ? &f->routes[o->host->index] : NULL;
}

static inline route *pool_of(route *r)
{
    while (r->pool) r = r->pool;
    return r;
}

/* ---- sites.c ---- */

typedef struct {
    bool is_load, is_sure, is_dereferenced;
} expr_use;

/* Visits a function's extents and body, operands first, so a visit may overwrite its node. */
void each_expr(ir_function *function, void (*visit)(ir_expr *, expr_use, void *), void *context);
/* Lists the sites of a frame, and of all that it calls. */
body *find_sites(follower *f, frame *own, bool is_sure);

/* ---- routes.c ---- */

/* Fills `routes`, or refuses the kernel. */
void choose_routes(follower *f);
/* The followed route of a raw pointer that a site loads, or NULL. */
route *route_loaded_by(const follower *f, const site *s);
/* The place from which the host is to load a site's value, or NULL. */
const target *hoisted_place(const follower *f, const site *s);
/* Whether the kernel keeps to the first element of an object. */
bool is_single(const follower *f, const route *r);

/* ---- parameters.c ---- */

/* The hidden parameter for a global, for a pointer that the host loads, or for a pool. */
ir_var *pointer_parameter(follower *f, route *r);
ir_expr *value_parameter(follower *f, const target *place, const ir_type *type, bool is_sure);
/* Hands them down to helpers, lists the arrays among them, and says where each comes from. */
void finish_parameters(follower *f);

/* ---- translation.c ---- */

/* The device's pointer for a raw one. */
ir_expr *translated(follower *f, route *pool, ir_expr *raw);

#endif
