/* What the files of the check emitter share. */
#ifndef WEFT_CODEGEN_CHECK_CHECK_H
#define WEFT_CODEGEN_CHECK_CHECK_H

#include <weft/detail/check.h>

#include "analysis/points_to.h"
#include "codegen/c/print.h"

typedef struct {
    const ir_kernel *kernel;
    points *points; /* if it has groups */

    /* The whole file's, since kernels share helpers. */
    LIST(weft_check_site) sites;
    LIST(const char *) texts;
    uint32_t text_bytes;
    struct {
        const char *key;
        uint32_t value;
    } *text_offsets;
    int *variable_sites;        /* by variable, plus 1 */
    bool *is_tracked;           /* by variable: it is a group's, and its address is taken */
    const char **settled_names; /* by variable, in an item loop that only reads it */

    const ir_stmt *stmt; /* the one being printed */
} check_emitter;

/* ---- sites.c. Each of the first three returns a site's number. ---- */

/* A node that the compiler made up is placed at its statement. `name` may be NULL. */
int add_site(printer *p, ir_place place, const char *name, weft_check_site details);
/* A site that names one of the kernel's reductions. */
int add_fold_site(printer *p, const ir_stmt *fold);
/* A variable has one site, however often it is exposed or declared. */
int variable_site(printer *p, const ir_var *var);
/* `parameter "u"`, or `group array "tile"`. */
const char *variable_title(printer *p, const ir_var *var);
/* The text for weft_check_site.reals. */
uint32_t add_reals(printer *p, const ir_type *type);
void print_sites(printer *p, const char *sites, const char *texts);

/* ---- access.c ---- */

/* The variable that an lvalue is part of, or NULL if a pointer leads to it. */
const ir_var *variable_holding(const ir_expr *lvalue);
/* Whether a load or store of it needs a word with the device. */
bool is_watched(const printer *p, const ir_expr *lvalue);
/* The same lvalue, checked for an access with these flags; NULL if there is nothing to check. */
const char *checked_lvalue(printer *p, const ir_expr *lvalue, int flags);
/* The same pointer, checked for an access of `bytes`. */
const char *checked_pointer(printer *p, const ir_expr *pointer, int flags, const char *bytes);
/* An EXPR_ADDRESS that is not, as yet, accessed. */
const char *exposed_address(printer *p, const ir_expr *address);

#endif
