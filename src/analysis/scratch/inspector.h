/* The inspector runs one item that stands for all. It knows the integers that follow from the
 * arguments, and pointers into the item's own variables. The indices, floating values and the
 * contents of arrays are unknown, and where they decide a branch it takes both ways.
 *
 * There is only one state. Where two paths meet, it forgets all that it has learnt since the moment
 * at which they parted, and what is left holds on both. */
#ifndef WEFT_ANALYSIS_SCRATCH_INSPECTOR_H
#define WEFT_ANALYSIS_SCRATCH_INSPECTOR_H

#include "analysis/scratch.h"
#include "ir/build.h"

typedef struct storage storage;
typedef int64_t moment;

typedef enum {
    KNOWN_NOTHING, /* if it is a pointer, it leads to none of the item's variables */
    KNOWN_NUMBER,
    KNOWN_POINTER, /* `number` bytes into `into` */
    KNOWN_TARGET,  /* somewhere in `into` */
    KNOWN_RECORD,  /* it lies where a KNOWN_POINTER would point, until the next store */
    KNOWN_LOST     /* it may point into any of the item's variables */
} known_kind;

typedef struct {
    known_kind kind;
    int64_t number;
    storage *into;
    uint64_t sources; /* a bit for each of inspector.sources that it comes from */
} known;

typedef struct {
    int64_t offset, bytes;
    known value;
} cell;

/* A variable, or the result of a call. */
struct storage {
    const ir_var *var;
    LIST(cell) cells;
    const unsigned char *image; /* all its bytes, if they are a table's or an argument's */
    bool holds_pointers;        /* into the item's variables, at some time since its declaration */
    moment changed;
    /* Of scratch: */
    const char *name;
    int64_t bytes;
    unsigned char *written; /* a WRITTEN_ flag for each byte */
};

enum { WRITTEN_PERHAPS = 1, WRITTEN_SURELY = 2, WRITTEN_BY_OTHER = 4, READ_UNWRITTEN = 8 };

/* Bytes of scratch that became WRITTEN_SURELY. */
typedef struct {
    storage *in;
    int64_t offset, bytes;
    moment when;
} first_write;
typedef LIST(first_write) first_writes;

/* Where jumps arrive. */
typedef struct {
    bool is_reached;
    moment since; /* of the first */
} landing;

enum { MOST_SOURCES = 64 };

typedef struct {
    ir_unit *unit;
    const unsigned char *arguments;
    int64_t argument_bytes;
    const bool *is_given;
    struct {
        int64_t low, high;
    } sources[MOST_SOURCES]; /* bytes of the block; the last takes all that are left */
    int source_count;
    uint64_t decisive; /* the sources that a branch or an address of scratch has turned on */

    storage **of_var;
    LIST(storage *) all;
    struct {
        const ir_expr *key;
        storage *value;
    } *results;
    first_writes writes;
    moment now;

    bool is_live; /* some path gets here */
    landing *breaks, *continues, *returns, *labels;
    int pending_gotos;
    storage *result;

    /* While the rest of a loop's trips are tried as one. To learn of a byte is then a failure. */
    bool is_trial;
    LIST(const ir_stmt *) failed_trials;

    ir_place place;
    int64_t steps_left;
    const char *failure;
} inspector;

/* ---- memory.c ---- */

/* Keeps the first failure, and ends the run. */
__attribute__((format(printf, 2, 3))) void inspector_fail(inspector *in, const char *format, ...);

storage *new_storage(inspector *in);
known address_of_var(inspector *in, const ir_var *var);
known address_in(storage *s);
/* `elements` is for an array of run-time length. */
void declare_storage(inspector *in, const ir_var *var, known elements);
/* Checks what is `kept` or `filled`. */
void end_storage(inspector *in);

known known_load(inspector *in, known pointer, const ir_type *type);
void known_store(inspector *in, known pointer, const ir_type *type, known value);
/* As memmove; or with no `from`, as memset. */
void known_copy(inspector *in, known to, const known *from, known bytes);

/* All that is known of the variables, to go back to. */
typedef LIST(storage) snapshot;
snapshot take_snapshot(const inspector *in);
void restore_snapshot(inspector *in, snapshot saved);

/* The second also forgets what has been written of scratch. */
void forget_values_since(inspector *in, moment then);
void forget_since(inspector *in, moment then);
/* A measure of what that forgets, which never falls. */
int changes_since(const inspector *in, moment then);
first_writes writes_since(inspector *in, moment then);
/* Forgets since then, but for the bytes that were written both since then and in `other`. */
void meet_writes(inspector *in, moment then, first_writes other);

/* ---- evaluate.c and execute.c ---- */

known inspect_expr(inspector *in, const ir_expr *expr);
known inspect_address(inspector *in, const ir_expr *lvalue);
/* Whether a value is known, and if so notes that the answer turns on it. */
bool decides(inspector *in, known value);

void inspect_function(inspector *in, const ir_function *function, storage *result);

#endif
