/* GCC's headers beside Weft's, and questions about GENERIC as gfortran writes it. A plugin sees
 * none of the Fortran front end's own headers, so it goes by shapes and by temporaries' names. */
#ifndef WEFT_FRONTEND_FORTRAN_GENERIC_H
#define WEFT_FRONTEND_FORTRAN_GENERIC_H

/* GCC's headers poison names that these use, and depend on their own order. */
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <weft/abi_loop.h>

// clang-format off
#include <gcc-plugin.h>
#include <tree.h>
#include <stringpool.h>
#include <attribs.h>
#include <cgraph.h>
#include <fold-const.h>
#include <gimple-expr.h>
#include <gimplify.h>
#include <langhooks.h>
#include <tree-iterator.h>
// clang-format on

namespace weft
{

struct ir_type; /* GCC has an enum of this name */

extern "C" {
#define _Noreturn __attribute__((noreturn))
#include "ir/loops.h"
#include "ir/text.h"
#include "ir/writer.h"
#undef _Noreturn
}

using std::string;
using trees = std::vector<tree>;

inline tree operand(tree t, int k)
{
    return TREE_OPERAND(t, k);
}

inline bool is(tree t, tree_code code)
{
    return t && TREE_CODE(t) == code;
}

inline bool has_type(tree t, tree_code code)
{
    return is(TREE_TYPE(t), code);
}

inline bool is_variable(tree t)
{
    return is(t, VAR_DECL) || is(t, PARM_DECL) || is(t, RESULT_DECL);
}

inline bool begins(const string &text, const char *start)
{
    return text.rfind(start, 0) == 0;
}

/* Whether it is one of the words in a list that spaces separate. */
inline bool is_among(const string &word, const string &list)
{
    return (" " + list + " ").find(" " + word + " ") != string::npos;
}

/* ---- generic.cc ---- */

/* Without conversions, or what only hints. */
tree stripped(tree t);
/* Parents come first, and returning false skips the children. */
void visit(tree t, const std::function<bool(tree)> &action);
/* The first node that passes the test, or null. */
tree find_node(tree t, const std::function<bool(tree)> &test);
bool mentions(tree t, tree wanted);
bool same(tree a, tree b);
/* Adds the statements inside any lists and scopes. A scope's variables stand for themselves. */
void flatten(tree t, trees &into);

/* As the user wrote it, without the number that gfortran may add. */
string name_of(tree decl);
/* The same, but with words for the temporaries that reports may name. */
string shown_name(tree decl);
/* Whether gfortran made it. `name` is what precedes its number. */
bool is_temporary(tree t, const char *name = nullptr);
string symbol_of(tree decl);
bool is_static(tree decl);
bool is_thread_local(tree decl);
/* What a member of a common block, an equivalenced variable or a Cray pointee stands for. */
tree alias_target(tree decl);

bool is_descriptor(tree type);
/* Whether it is a descriptor's array of bounds and strides. */
bool is_dimensions(tree t);
/* A descriptor's element type, or null if it is not known. */
tree element_of_descriptor(tree type);
tree component(tree record, const char *name);
/* The number of elements of a contiguous array. */
tree size_of_described(tree descriptor);
bool is_scalar_type(tree type);
tree innermost_element(tree type);

/* The name of a function that is called directly, without any `__builtin_`; or "". */
string callee_name(tree call);
/* Whether the callee may keep a pointer to an argument, as it may to a `target`. */
bool may_keep(tree call, int argument);
/* Whether a call only reads what an argument points to. */
bool only_reads(tree call, int argument);

bool is_loop_construct(tree t);
/* A construct's clauses, or null for any other node. */
tree clauses_of(tree t);
tree find_clause(tree construct, omp_clause_code code, tree decl = NULL_TREE);
/* Whether the construct has a copy of its own of the variable, by a clause or as a counter. */
bool privatises(tree construct, tree decl);
bool is_counter_of(tree construct, tree decl);
/* "omp parallel", "acc kernels" */
string construct_name(tree t);

/* ---- source_lines.cc: gfortran places a statement at its last line, and a loop at its directive
 */

ir_place place_of(location_t at);
ir_place start_of_statement(location_t at);
/* The first line from there on that is no directive or comment. */
ir_place statement_from(ir_place place);

} // namespace weft

#endif
