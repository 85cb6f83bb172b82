/* Joins the front end's IR of several files.
 *
 * An import stands for one call of a function in another file. It is external, and its attribute
 * `symbol` is the linker's name. A file offers functions as the entries of a unit, with the same
 * attribute. No pass can be given a unit that still has imports. */
#ifndef WEFT_IR_LINK_H
#define WEFT_IR_LINK_H

#include "ir/build.h"

/* NULL for a function or a variable that the linker does not know. */
const char *ir_symbol_of(const ir_attribute *attributes);

function_list ir_imports_of(ir_unit *unit);

/* The text of the unit that offers an import; or NULL, after an error in `unit`. */
typedef const char *ir_finder(void *context, ir_unit *unit, const ir_function *import);

/* Replaces each import that the kernels reach by its definition, and returns whether the unit has
 * no errors. In a unit of loops that keeps its errors, a call that cannot be linked is none: its
 * function stays external, with the attribute `refusal`. */
bool ir_link(ir_unit *unit, ir_finder *find, void *context);

#endif
