/* Group variables that could overflow a thread's stack live in scratch that the runtime provides.
 * Those of fixed size come first, so that one register addresses them all. */
#include <inttypes.h>

#include "codegen/cpu/cpu.h"
#include "codegen/emit.h"
#include "ir/build.h"

/* On the stack, the compiler can keep a struct's members in registers. */
enum { LARGEST_STACK_ARRAY = 256, LARGEST_STACK_RECORD = 2048 };

typedef struct {
    arena *memory; /* NULL to count alone */
    LIST(ir_var *) fixed, sized;
    int count;
} residents;

bool lives_in_scratch(const ir_var *var)
{
    const ir_type *type = var->type;
    const int64_t largest = type->kind == TYPE_ARRAY ? LARGEST_STACK_ARRAY : LARGEST_STACK_RECORD;
    return var->is_group && (var->length || type->bytes > largest);
}

static bool find_resident(ir_stmt *stmt, void *context)
{
    residents *found = context;
    if (stmt->kind != STMT_DECLARE || !lives_in_scratch(stmt->var)) return true;
    found->count++;
    if (found->memory && stmt->var->length) LIST_PUSH(found->memory, found->sized, stmt->var);
    if (found->memory && !stmt->var->length) LIST_PUSH(found->memory, found->fixed, stmt->var);
    return true;
}

static residents find_residents(arena *memory, const ir_kernel *kernel)
{
    residents found = {.memory = memory};
    ir_walk_block(kernel->function->body, &(ir_visitor){find_resident, NULL, &found});
    return found;
}

bool cpu_needs_scratch(const ir_kernel *kernel)
{
    return find_residents(NULL, kernel).count > 0;
}

/* Moves `used` past a variable. */
static void print_advance(printer *p, const ir_var *var)
{
    print_line(p, "used = weft_scratch_after(used, %s, %" PRId64 ");",
               var->length ? print_expr(p, var->length) : "1",
               var->length ? var->type->element->bytes : var->type->bytes);
}

static void print_resident(printer *p, const ir_var *var)
{
    const bool is_array = var->type->kind == TYPE_ARRAY;
    const char *name = print_var(p, var);
    print_line(p, "%s = (void *)(scratch + used);",
               print_declarator(p, ir_pointer_type(p->unit, var->type), name));
    print_advance(p, var);
    print_bind(p, var, is_array ? name : print_format(p, "(*%s)", name));
}

static void print_each(printer *p, const residents *found, void (*print)(printer *, const ir_var *))
{
    print_line(p, "int64_t used = 0;");
    FOR_EACH(var, found->fixed) print(p, *var);
    FOR_EACH(var, found->sized) print(p, *var);
}

void print_scratch_variables(printer *p, const ir_kernel *kernel)
{
    const residents found = find_residents(p->unit->memory, kernel);
    if (found.count) print_each(p, &found, print_resident);
}

void print_scratch_bytes(printer *p, const ir_kernel *kernel)
{
    const residents found = find_residents(p->unit->memory, kernel);
    print_each(p, &found, print_advance);
    print_line(p, "return used;");
}
