/* A member that is listed here is printed and parsed with no more ado. */
#include "ir/members.h"

#include "ir/build.h"

static const char *const reductions[] = {"none", "sum", "exact_sum", "min",    "max",  "product",
                                         "and",  "or",  "xor",       "minmax", "user", NULL};
static const char *const linkages[] = {"helper", "entry", "external", NULL};
static const char *const atomics[] = {
    "add", "sub", "min", "max", "and", "or", "xor", "exchange", "compare_exchange", "load", NULL};
const char *const ir_space_names[] = {"generic", "private", "global", "local", "constant", NULL};

/* NOLINTBEGIN(bugprone-macro-parentheses): a member's name takes none. */
#define ROW(T, name, member, values) \
    {name, offsetof(T, member),      \
     _Generic(((T *)0)->member,      \
         bool: MEMBER_BOOL,          \
         int64_t: MEMBER_INT64,      \
         const char *: MEMBER_TEXT,  \
         default: MEMBER_INT),       \
     values}
/* NOLINTEND(bugprone-macro-parentheses) */
#define PLAIN(T, member) ROW(T, #member, member, NULL)
#define IS(T, what) ROW(T, #what, is_##what, NULL)

const ir_member_row ir_record_members[] = {PLAIN(ir_type, bytes),
                                           PLAIN(ir_type, alignment),
                                           IS(ir_type, union),
                                           IS(ir_type, external),
                                           {0}};

const ir_member_row ir_var_members[] = {PLAIN(ir_var, offset),
                                        ROW(ir_var, "reduction", reduction, reductions),
                                        IS(ir_var, group),
                                        IS(ir_var, shared),
                                        {0}};

const ir_member_row ir_accumulator_members[] = {
    ROW(ir_accumulator, "reduction", reduction, reductions),
    IS(ir_accumulator, truth),
    PLAIN(ir_accumulator, drops_nan),
    {0}};

const ir_member_row ir_stmt_members[] = {PLAIN(ir_stmt, zeroed),
                                         ROW(ir_stmt, "operation", atomic, atomics),
                                         ROW(ir_stmt, "reduction", reduction, reductions),
                                         PLAIN(ir_stmt, in_order),
                                         {0}};

const ir_member_row ir_function_members[] = {ROW(ir_function, "linkage", linkage, linkages),
                                             IS(ir_function, pure),
                                             PLAIN(ir_function, reduces),
                                             {0}};

const ir_member_row ir_array_members[] = {
    PLAIN(ir_array, offset), IS(ir_array, read), IS(ir_array, written), IS(ir_array, atomic), {0}};

const ir_member_row ir_kernel_members[] = {
    PLAIN(ir_kernel, dimensions),
    PLAIN(ir_kernel, group_size),
    PLAIN(ir_kernel, argument_bytes),
    PLAIN(ir_kernel, has_groups),
    PLAIN(ir_kernel, uses_fp64),
    PLAIN(ir_kernel, uses_atomics_64),
    PLAIN(ir_kernel, prints),
    PLAIN(ir_kernel, asserts),
    {"item_cost", offsetof(ir_kernel, item_cost), MEMBER_UNSIGNED, NULL},
    ROW(ir_kernel, "live_bytes", locals.live_bytes, NULL),
    ROW(ir_kernel, "total_bytes", locals.total_bytes, NULL),
    {0}};

const ir_member_row ir_unit_members[] = {PLAIN(ir_unit, tag),
                                         PLAIN(ir_unit, wraps),
                                         PLAIN(ir_unit, rounds_dynamically),
                                         PLAIN(ir_unit, contracts),
                                         PLAIN(ir_unit, debugging),
                                         IS(ir_unit, x86_64),
                                         IS(ir_unit, analysed),
                                         {0}};

const ir_type *const ir_named_types[] = {&ir_void, &ir_bool, &ir_i8,  &ir_u8,    &ir_i16,
                                         &ir_u16,  &ir_i32,  &ir_u32, &ir_i64,   &ir_u64,
                                         &ir_f32,  &ir_f64,  &ir_loc, &ir_exact, NULL};

const char *ir_name_of_type(const ir_type *type)
{
    if (type->kind == TYPE_RECORD) return type->name;
    return type->kind == TYPE_VOID   ? "void"
           : type->kind == TYPE_BOOL ? "bool"
                                     : ir_type_suffix(type);
}

int64_t ir_member_get(const ir_member_row *row, const void *node)
{
    const void *member = (const char *)node + row->offset;
    switch (row->kind) {
    case MEMBER_BOOL: return *(const bool *)member;
    case MEMBER_INT: return *(const int *)member;
    case MEMBER_UNSIGNED: return *(const uint32_t *)member;
    case MEMBER_INT64: return *(const int64_t *)member;
    default: return (intptr_t)*(const char *const *)member;
    }
}

void ir_member_set(const ir_member_row *row, void *node, int64_t value)
{
    void *member = (char *)node + row->offset;
    switch (row->kind) {
    case MEMBER_BOOL: *(bool *)member = value; break;
    case MEMBER_INT: *(int *)member = (int)value; break;
    case MEMBER_UNSIGNED: *(uint32_t *)member = (uint32_t)value; break;
    case MEMBER_INT64: *(int64_t *)member = value; break;
    default: *(const char **)member = (const char *)(intptr_t)value;
    }
}
