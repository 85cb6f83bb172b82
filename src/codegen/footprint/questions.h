/* The questions that a reach function works out, and their text in the terms of support/reach.h.
 *
 * It runs on every launch, so the work is shared. Accesses that differ by a constant make one
 * question. Questions with the same slopes share a span, those with the same guards a domain, and
 * each is defined just before its first use. */
#ifndef WEFT_CODEGEN_FOOTPRINT_QUESTIONS_H
#define WEFT_CODEGEN_FOOTPRINT_QUESTIONS_H

#include "analysis/trace.h"
#include "codegen/c/print.h"

enum {
    ASK_CERTAIN,
    ASK_SUBSCRIPT,
    ASK_NOT_NULL, /* for an access that is certain, at an offset that is not known */
    ASK_POSSIBLE,
    ASK_ASSUMPTION
};

/* What values form + [least, greatest] takes on a domain. The form has no constant term. */
typedef struct {
    struct {
        int64_t kind, array, dimension, least_allowed, greatest_allowed;
        const guard *domain;
        const poly *form;
    } key;
    int64_t least, greatest;
} question;

typedef struct {
    printer *p;
    const ir_kernel *kernel;
    trace *trace;
    algebra *m;
    question *questions;
    struct named {
        struct {
            const void *subject, *detail, *use;
        } key;
        const char *value;
    } *names;
} reach_writer;

/* Adds the question of `bytes` bytes at an offset, or with 1 of a subscript. `q` gives the key,
 * less its form. Returns false if the constants are too large. */
bool ask_question(reach_writer *w, question q, const poly *form, int64_t bytes);
/* Prints the questions that have been asked, and forgets them. */
void print_questions(reach_writer *w);
/* A polynomial without axes, as a weft_wide or an int64. */
const char *wide_text(reach_writer *w, const poly *value);

#endif
