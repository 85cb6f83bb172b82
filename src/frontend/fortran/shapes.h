/* gfortran has lowered Fortran's loops to labels and jumps, and spread its intrinsics over
 * temporaries. This reads them back, and changes no tree. */
#ifndef WEFT_FRONTEND_FORTRAN_SHAPES_H
#define WEFT_FRONTEND_FORTRAN_SHAPES_H

#include "generic.h"

namespace weft
{

struct counted_loop;

/* A statement, a variable that is declared here, or with `loop` the LOOP_EXPR that was read. */
struct statement {
    tree code;
    std::shared_ptr<counted_loop> loop;
};
using statements = std::vector<statement>;

enum class loop_form { ordinary, concurrent, array };

/* for (counter = first; counter `test` bound; counter += step) body */
struct counted_loop {
    loop_form form;
    tree counter, first, bound, step; /* without `first`, the counter starts from its value */
    tree_code test;
    statements body;
    tree exit;      /* the label after it */
    tree index;     /* one of a `do concurrent`'s, which is declared around the whole construct */
    bool is_masked; /* by values that are worked out before the first iteration */
};

statements read_statements(tree t);

/* Also visits the parts of loops. */
void visit(const statements &list, const std::function<bool(tree)> &action);

/* The loop that ends another's body, after assignments to temporaries alone; or null. */
counted_loop *nested_loop(const counted_loop &outer);

/* ---- concurrent.cc ---- */

/* Puts the index of each `do concurrent`'s fastest subscript innermost. */
void order_concurrent(statements &list);
/* Moves a `do concurrent`'s mask into its body, if the list ends with one. That is the same only if
 * the iterations are then proven independent. */
bool fuse_mask(statements &list);

/* ---- whole_arrays.cc ---- */

/* A loop that does the work of a statement that clears or copies an array at once; or null. */
std::shared_ptr<counted_loop> loop_for_block_move(tree t);

} // namespace weft

#endif
