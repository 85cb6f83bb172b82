/* What the files of the pass `instrument` share. */
#ifndef WEFT_PASSES_CHECK_STATE_H
#define WEFT_PASSES_CHECK_STATE_H

#include <weft/detail/check.h>

#include "ir/writer.h"

typedef struct {
    ir_unit *unit;
    ir_var *check; /* an external, until it is threaded */

    /* The whole file's, since kernels share helpers. */
    LIST(weft_check_site) sites;
    LIST(char) texts;
    struct {
        const char *key;
        uint32_t value;
    } *text_offsets;
    struct {
        const ir_var *key;
        int value;
    } *variable_sites;

    struct {
        const ir_var *key; /* a group's variable whose address is taken */
        ir_var *value;     /* its weft_check_settled, in an item loop that only reads it; or NULL */
    } *tracked;

    const ir_kernel *kernel; /* NULL in a helper */
    const ir_stmt *stmt;
    ir_place place; /* the nearest that is known */
} checker;

/* ---- sites.c. Each of the first three returns a site's number. ---- */

/* A node that the compiler made up is placed at its statement. `name` may be NULL. */
int add_site(checker *c, ir_place place, const char *name, weft_check_site details);
/* A site that names one of a kernel's reductions. */
int add_reduction_site(checker *c, const ir_stmt *reduce);
/* A variable has one site, however often it is exposed or declared. */
int variable_site(checker *c, const ir_var *var);
/* `parameter "u"`, or `group array "tile"`. */
const char *variable_title(checker *c, const ir_var *var);
/* The text for weft_check_site.reals. */
uint32_t add_reals(checker *c, const ir_type *type);
void add_site_table(checker *c);

/* ---- accesses.c. These take their expressions apart, and return what replaces them. ---- */

/* weft_check_NAME(check, site, rest...), which returns only if all is well. */
ir_expr *ask_device(checker *c, const char *name, const ir_type *result, int site,
                    ir_expr *const *rest);
/* The variable that an lvalue is part of, or NULL if a pointer leads to it. */
const ir_var *variable_holding(ir_expr *lvalue);
bool is_tracked(checker *c, const ir_var *var);
/* Whether a load or store of it needs a word with the device. */
bool is_watched(checker *c, ir_expr *lvalue);

ir_expr *checked_value(checker *c, ir_expr *expr); /* NULL gives NULL */
ir_expr *checked_lvalue(checker *c, ir_expr *lvalue, int flags);
/* For an access of `bytes`. */
ir_expr *checked_pointer(checker *c, ir_expr *pointer, int flags, ir_expr *bytes);
/* An int64 that is tested against its extent. `base` is as for weft_check.bad_subscript. */
ir_expr *checked_subscript(checker *c, int site, int position, ir_expr *base, ir_expr *at,
                           ir_expr *extent);

/* instrument.c: as an int64, also of an array of run-time length. */
ir_expr *variable_bytes(checker *c, const ir_var *var);

#endif
