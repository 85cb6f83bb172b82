/* Lowers GENERIC to the IR. What cannot be lowered is noted as a refusal, and a placeholder of the
 * right type stands in, so that one pass finds every reason and nothing has to unwind. */
#ifndef WEFT_FRONTEND_FORTRAN_LOWER_H
#define WEFT_FRONTEND_FORTRAN_LOWER_H

#include "shapes.h"

namespace weft
{

struct refusal {
    ir_place place;
    string reason;
};

/* A procedure as a helper. After its own parameters it takes the host's variables that it uses. */
struct procedure {
    ir_function *function; /* null while it is being lowered */
    std::vector<refusal> refusals;
};

struct host_variable {
    tree decl;
    bool is_value; /* or else its address is passed */
};

/* What the functions of one unit share. */
struct unit_state {
    ir_unit *unit;
    std::map<string, ir_type *> records;
    std::map<tree, ir_var *> statics;
    std::map<tree, procedure> procedures;
};

struct loop_frame;

/* One function of the IR. */
struct lowering {
    unit_state &file;
    ir_unit *unit;
    ir_function *function;
    loop_frame *loop; /* null in a helper */
    ir_block *block;  /* where statements go */
    ir_place place;
    /* Each is an lvalue, or the value of a pointer that stands for a variable. Uses copy them. */
    std::map<tree, ir_expr *> bindings = {};
    std::map<tree, ir_expr *> saved = {}; /* SAVE_EXPRs */
    std::set<tree> initialised = {};      /* TARGET_EXPRs */
    std::map<tree, int> labels = {};
    std::set<tree> placed_labels = {};
    std::set<tree> unsized = {}; /* arrays that are declared where their length is known */
    std::map<tree, tree> temporaries = {}; /* see temporaries.cc */
    trees constructs = {};                 /* the directives that are open, outermost first */
    std::vector<refusal> refusals = {};
    bool has_bad_binding = false; /* so a refusal holds beyond the branch that met it */
};

template <typename List, typename Item> void push(ir_unit *unit, List &list, Item item)
{
    list.items = static_cast<decltype(list.items)>(
        arena_grow(unit->memory, list.items, list.count, &list.capacity, sizeof *list.items));
    list.items[list.count++] = item;
}

/* ---- nodes.cc: making the IR ---- */

const char *keep(ir_unit *unit, const string &text);
void refuse(lowering &l, const string &reason);
/* "file:line: reason" */
string text_of(const ir_unit *unit, const refusal &one);
/* Refuses, and returns an lvalue of that type. */
ir_expr *refused(lowering &l, const ir_type *type, const string &reason);

stmt_writer writer_of(const lowering &l);
ir_stmt *put(lowering &l, ir_stmt_kind kind);
void put_assignment(lowering &l, ir_expr *target, ir_expr *value);
/* What `action` puts, as a block of its own. */
ir_block collected(lowering &l, const std::function<void()> &action);
ir_expr *new_local(lowering &l, const string &name, const ir_type *type);
/* A variable that holds the value from here on. */
ir_expr *held(lowering &l, ir_expr *value);
/* The same, unless it is a constant or a variable already. */
ir_expr *reusable(lowering &l, ir_expr *value);
ir_expr *copy(const lowering &l, const ir_expr *expr);

ir_expr *number(const lowering &l, const ir_type *type, double value);
ir_expr *binary(const lowering &l, ir_op op, ir_expr *a, ir_expr *b);
ir_expr *with_number(const lowering &l, ir_op op, ir_expr *a, double b);
ir_expr *builtin(const lowering &l, ir_op op, const ir_type *type,
                 const std::vector<ir_expr *> &operands);
ir_expr *math(const lowering &l, const string &name, std::vector<ir_expr *> operands);
ir_expr *converted(lowering &l, ir_expr *value, const ir_type *type);
ir_expr *truth(lowering &l, ir_expr *value);
ir_expr *pointee(const lowering &l, ir_expr *pointer);
/* Evaluates only the side that is chosen, with its statements. */
ir_expr *choice(lowering &l, ir_expr *condition, const std::function<ir_expr *()> &yes,
                const std::function<ir_expr *()> &no);

/* ---- types.cc ---- */

/* Null for one that no device has. An array of run-time size has no count. */
const ir_type *known_type(unit_state &file, tree type);
/* Refuses such a one. */
const ir_type *type_of(lowering &l, tree type);

/* ---- objects.cc ---- */

ir_expr *object_of(lowering &l, tree t);
/* For an array, the address of its first element. */
ir_expr *address_of(lowering &l, tree t);
ir_expr *pointer_value(lowering &l, tree t, const ir_type *type);
ir_expr *static_variable(lowering &l, tree decl);
/* An offset in bytes as an int64 number of elements, or null. */
ir_expr *in_elements(lowering &l, tree offset, const ir_type *element);
/* Declares a variable of that type here, working out any length. */
ir_expr *declare_like(lowering &l, const string &name, tree type);
/* The number of scalars in an object of that type, as int64. */
ir_expr *element_count(lowering &l, tree type);
void copy_bytes(lowering &l, ir_expr *to, ir_expr *from, ir_expr *bytes);

/* ---- expressions.cc and complex.cc ---- */

ir_expr *value_of(lowering &l, tree t);
ir_expr *condition_of(lowering &l, tree t);

struct complex_parts {
    ir_expr *re, *im;
};

complex_parts parts_of(lowering &l, tree t);
ir_expr *joined(lowering &l, complex_parts z, const ir_type *type);
complex_parts complex_product(lowering &l, complex_parts a, complex_parts b);
complex_parts complex_quotient(lowering &l, complex_parts a, complex_parts b);
void assign_complex(lowering &l, tree target, tree value);

/* ---- intrinsics.cc and calls.cc ---- */

/* Returns whether it is one of GCC's or libgfortran's that is known. `result` may be null. */
bool lower_intrinsic(lowering &l, tree call, ir_expr *&result);
/* Null for a subroutine. */
ir_expr *lower_call(lowering &l, tree call);
/* Whether it is part of an input or output statement. */
bool is_transfer(tree t);
const procedure &lower_procedure(unit_state &file, tree decl);
/* The automatic variables of its host that an internal procedure uses, also through others. */
std::vector<host_variable> host_variables_of(tree decl);

/* ---- temporaries.cc ---- */

/* Notes each malloc among the statements that they, or their cleanup, are sure to free. */
void find_temporaries(lowering &l, const statements &list, const statements &cleanup);
/* Returns whether the call is one of those, or its free. */
bool lower_temporary(lowering &l, tree call, ir_expr *&result);

/* ---- statements.cc, directives.cc and tidy.cc ---- */

void lower_statement(lowering &l, tree t);
void lower_statements(lowering &l, const statements &list);
void lower_assignment(lowering &l, tree target, tree value);
ir_stmt *lower_counted(lowering &l, const counted_loop &loop);
void refuse_stray_jumps(lowering &l);

/* A construct inside a loop or a helper. Returns false for any other node. */
bool lower_inner_construct(lowering &l, tree t);
ir_expr *lower_atomic(lowering &l, tree t);
/* The loops of a construct that has some. Returns the outermost. */
ir_stmt *lower_construct_loops(lowering &l, tree construct, const char *promise);
/* LOOP_THREADS, or null. `around` has the constructs that hold it. */
const char *promise_of(tree construct, const trees &around);
/* The constructs from this one to a loop's own, if each holds only the next and some temporaries.
 */
trees combined_constructs(tree t);

/* Turns jumps into `break` and `continue`, and drops the labels and variables that nothing uses. */
void tidy(ir_unit *unit, ir_function *function);

/* ---- captures.cc: in a loop, whatever is declared outside it ---- */

/* A value that the host can read before the loop; or null. */
ir_expr *captured_value(lowering &l, tree t);
/* Gives the variable a binding. */
void capture_variable(lowering &l, tree decl);
/* The address of a copy of what a call's argument points to, if that is as good; or null. */
ir_expr *captured_argument(lowering &l, tree call, int argument);
/* Whether the loop, or a construct around it, has a copy of its own. */
bool is_privatised(const lowering &l, tree decl);

} // namespace weft

#endif
