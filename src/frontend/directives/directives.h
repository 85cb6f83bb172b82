/* A file's OpenMP and OpenACC directives. libclang parses without either, so that it shows loops as
 * plain C, and the directives are read from the preprocessed text, where _Pragma has become a line.
 *
 * A clause's names need no lookup. A variable that a construct uses, and that is declared outside
 * it, is the only one of its name that the directive can see. */
#ifndef WEFT_FRONTEND_DIRECTIVES_DIRECTIVES_H
#define WEFT_FRONTEND_DIRECTIVES_DIRECTIVES_H

#include "frontend/c/source.h"

/* The leaves of a directive, which has several if it is combined. The first six are in the order in
 * which they nest. */
enum {
    OMP_TARGET = 1 << 0,
    OMP_TEAMS = 1 << 1,
    OMP_DISTRIBUTE = 1 << 2,
    OMP_PARALLEL = 1 << 3,
    OMP_FOR = 1 << 4,
    OMP_LOOP = 1 << 5,
    OMP_SIMD = 1 << 6,
    OMP_ONCE = 1 << 7, /* single, master and masked */
    OMP_TASK = 1 << 8,
    OMP_SECTIONS = 1 << 9,
    OMP_CRITICAL = 1 << 10,
    ACC_PARALLEL = 1 << 11,
    ACC_KERNELS = 1 << 12,
    ACC_SERIAL = 1 << 13,
    ACC_LOOP = 1 << 14,
    ANY_ATOMIC = 1 << 15,
    ANY_DATA = 1 << 16,
    ANY_OTHER = 1 << 17,
    /* These two have no statement. */
    ANY_STANDALONE = 1 << 18,
    ANY_DECLARATIVE = 1 << 19,

    OMP_LOOPS = OMP_DISTRIBUTE | OMP_FOR | OMP_LOOP,
    ACC_COMPUTE = ACC_PARALLEL | ACC_KERNELS | ACC_SERIAL,
    ANY_OFFLOAD = OMP_TARGET | OMP_TEAMS | ACC_COMPUTE
};

/* In `a[0:n]`, "a" and "[0:n]". */
typedef struct {
    const char *name, *rest;
} list_item;

typedef struct {
    const char *name;       /* "" for the argument of the directive itself */
    const char *argument;   /* or NULL */
    const char *modifier;   /* what stands before a list or an expression, with its colon; or "" */
    const char *expression; /* that the host evaluates once, or NULL */
    LIST(list_item) items;
} clause;

/* Offsets are in the preprocessed text. */
typedef struct directive {
    int number;       /* in the file */
    const char *name; /* "omp parallel for" */
    unsigned leaves;
    LIST(clause) clauses;
    int line;
    const char *file;  /* as its line marker quotes it */
    unsigned function; /* where the one that holds it starts, if it is placed */
    unsigned start, line_end;
    unsigned statement, end; /* without a statement, it ends with its line */
    bool is_placed;          /* its statement was found */
    bool is_implied;         /* it has no line, but stands for an unmarked `for` in `acc kernels` */
    unsigned core;        /* where its statement starts, inside any braces that hold nothing else */
    LIST(unsigned) loops; /* where the `for` statements that it covers start */
    words counters;
    const struct directive *outer;
} directive;

typedef struct directives {
    LIST(directive *) all; /* in order */
} directives;

/* ---- read.c ---- */

directives *read_directives(arena *memory, const char *text, bool has_openmp, bool has_openacc);
/* Past blanks, and lines that start with #. */
unsigned next_token(const char *text, unsigned offset);
/* The first of that name, or NULL. */
const clause *clause_of(const directive *d, const char *name);
bool clauses_have_effects(const directive *d);
/* Whether a clause of one of these names, or without them any, lists the whole variable. */
bool lists_variable(const directive *d, const char *clauses, const char *name);
/* The same, also for a section. It gives the clause, or NULL. */
const clause *reduction_of(const directive *d, const char *name, const list_item **found);
bool text_is_word(const char *text);
bool text_has_word(const char *text, const char *word);
bool text_has_effects(const char *expression);
/* False unless it is arithmetic on numbers. */
bool text_as_integer(const char *expression, int64_t *number);
const char *text_trimmed(arena *memory, const char *start, const char *end);

/* ---- nesting.c ---- */

/* Finds each directive's statement, and adds the implied ones. */
void place_directives(c_source *source);
/* The number of the first that starts there or later. */
int directive_from(const directives *ds, unsigned offset);
/* The outermost on the statement that starts there, and that lies inside `entered`; or NULL. */
const directive *directive_on(const directives *ds, unsigned statement, const directive *entered);
/* The nearest with one of these leaves, from `d` itself outwards; or NULL. */
const directive *directive_around(const directive *d, unsigned leaves);
bool directive_holds(const directive *d, unsigned offset);

/* Runs with `inner` as each directive inside a construct. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `inner` is a name. */
#define FOR_DIRECTIVES_IN(inner, ds, d)                         \
    for (directive **inner = (ds)->all.items + (d)->number + 1; \
         inner < (ds)->all.items + (ds)->all.count && (*inner)->start < (d)->end; inner++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- sharing.c ---- */

typedef struct {
    CXCursor declaration;
    const char *name;
    unsigned declared_at;
    bool is_static, is_array, is_scalar, is_pointer;
} variable;

variable describe_variable(arena *memory, CXCursor declaration);

/* What a construct does with a variable from outside it. None of these means that it is shared. */
enum {
    COPY_PRIVATE = 1 << 0, /* it has a copy, as with all of the rest */
    COPY_FIRST = 1 << 1,
    COPY_LAST = 1 << 2,
    COPY_REDUCED = 1 << 3,
    COPY_IMPLIED = 1 << 4 /* no clause asks for it, but it is a scalar in a region for a device */
};

unsigned copy_made_by(const directives *ds, const directive *d, const variable *v);
bool is_threadprivate(const c_source *source, CXCursor declaration);
/* Whether a loop's directive says that its iterations may run at once. */
bool promises_independence(const directive *d);

/* ---- user_reductions.c and stand_ins.c: C for libclang to read after the file ---- */

const char *stand_ins_for(arena *memory, const char *text);
/* A pair of functions for each `declare reduction`. */
const char *reductions_as_functions(arena *memory, const directives *ds);

#endif
