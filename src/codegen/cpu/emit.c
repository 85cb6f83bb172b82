/* The CPU emitter. A kernel becomes a function for one item or group, and an entry that runs a box
 * of them. The loop over a flat kernel's first index, and the innermost item loop of each nest in a
 * group kernel, is offered to the vectoriser; scalar code stands beside it for the instruction sets
 * on which vectors would not pay. */
#include "codegen/emit.h"
#include "codegen/cpu/cpu.h"
#include "ir/build.h"
#include "ir/tree.h"
#include "passes/vectorise/vectorise.h"

typedef struct {
    const ir_kernel *kernel;
    group_facts *facts;
    bool in_order; /* within an item loop that must stay a plain loop */
    int loop_depth, repeated_nests;
    bool has_vectors;
} emitter;

/* Prints some loops around a row of items from `first` to `end`; `loop` is NULL for scalar code. */
typedef void nest_printer(printer *p, const void *nest, const vector_loop *loop);

static void print_both_ways(printer *p, item_loop items, nest_printer *print_nest, const void *nest)
{
    emitter *e = p->context;
    items.kernel = e->kernel;
    items.facts = e->facts;
    items.repeated_nest = e->loop_depth ? ++e->repeated_nests : 0;
    const vector_loop *loop = p->unit->debugging ? NULL : vectorise(p, &items);
    if (!loop) {
        print_nest(p, nest, NULL);
        return;
    }
    e->has_vectors = true;
    print_directive(p,
                    print_format(p, "#if WEFT_VECTOR_BYTES >= %d", vector_loop_least_bytes(loop)));
    print_begin(p, "%s", "");
    if (items.repeated_nest) print_line(p, "turn++;");
    print_vector_begin(p, loop);
    print_nest(p, nest, loop);
    print_vector_end(p, loop);
    print_end(p);
    print_directive(p, "#else");
    print_nest(p, nest, NULL);
    print_directive(p, "#endif");
}

/* Prints the row up to the body of its scalar loop. */
static void begin_row(printer *p, const ir_var *item, const vector_loop *loop)
{
    const emitter *e = p->context;
    print_line(p, "int64_t item = first;");
    if (loop) {
        print_vector_loop(p, loop);
        print_directive(p, print_format(p, "#if %s", vector_loop_leaves_items(loop)));
    }
    print_begin(p, "for (; item < end; item++)");
    print_line(p, "%s = item;", print_declarator(p, item->type, print_var(p, item)));
    print_fold_lane(p, e->kernel, "item - first");
}

static void end_row(printer *p, const vector_loop *loop)
{
    print_end(p);
    if (loop) print_directive(p, "#endif");
}

/* ---- Groups ---- */

static void print_item_nest(printer *p, const void *nest, const vector_loop *loop)
{
    const ir_stmt *items = nest;
    const char *lo = print_expr(p, items->arguments.items[0]);
    const char *hi = print_operand(p, items->arguments.items[1]);
    print_place(p, items->place);
    if (inner_items(items)) {
        const char *item = print_var(p, items->var);
        print_begin(p, "for (int32_t %s = %s; %s < %s; %s++)", item, lo, item, hi, item);
        print_item_nest(p, inner_items(items), loop);
        print_end(p);
        return;
    }
    print_begin(p, "%s", "");
    print_line(p, "const int64_t first = %s, end = %s;", lo, hi);
    begin_row(p, items->var, loop);
    print_block(p, items->body);
    end_row(p, loop);
    print_end(p);
}

static void print_items(printer *p, const ir_stmt *items)
{
    emitter *e = p->context;
    FOR_EACH(each, items->accumulators) begin_folding(p, *each, print_var(p, (*each)->var));
    if (items->in_order) {
        e->in_order = true;
        print_plain_stmt(p, items);
        e->in_order = false;
    } else {
        const ir_stmt *innermost = items;
        while (inner_items(innermost)) innermost = inner_items(innermost);
        const ir_expr *lo = innermost->arguments.items[0], *hi = innermost->arguments.items[1];
        const bool is_counted = lo->kind == EXPR_CONSTANT && hi->kind == EXPR_CONSTANT;
        const item_loop row = {.item = innermost->var,
                               .body = innermost->body,
                               .most_items = is_counted ? hi->integer - lo->integer : INT64_MAX};
        print_both_ways(p, row, print_item_nest, items);
    }
    FOR_EACH(each, items->accumulators) end_folding(p, *each, print_var(p, (*each)->var));
    /* Group code may fold too, and vector code does not keep the lane. */
    print_fold_lane(p, e->kernel, "0");
}

/* ---- The dialect ---- */

static void print_loop(printer *p, const ir_stmt *loop)
{
    emitter *e = p->context;
    e->loop_depth++;
    print_plain_stmt(p, loop);
    e->loop_depth--;
}

static bool cpu_stmt(printer *p, const ir_stmt *stmt)
{
    const emitter *e = p->context;
    if (stmt == e->kernel->function->body.first) {
        print_scratch_variables(p, e->kernel);
        if (e->kernel->has_groups && !p->unit->debugging) print_line(p, "WEFT_TRAILS;");
        print_place(p, stmt->place);
    }
    if (stmt->kind == STMT_REDUCE)
        print_fold(p, stmt);
    else if (stmt->kind == STMT_ITEMS && !e->in_order)
        print_items(p, stmt);
    else if (stmt->kind == STMT_LOOP)
        print_loop(p, stmt);
    else
        return false;
    return true;
}

static const char *extras(printer *p, const ir_function *function, const char *folds,
                          const char *of_groups)
{
    const ir_kernel *kernel = ((const emitter *)p->context)->kernel;
    const bool is_kernel = function == kernel->function;
    if (!(is_kernel ? kernel->accumulators.count : function->reduces)) folds = NULL;
    if (!is_kernel || !kernel->has_groups) return folds;
    return folds ? print_format(p, "%s, %s", folds, of_groups) : of_groups;
}

static const char *cpu_parameter(printer *p, const ir_function *function)
{
    const char *type = folds_type(p, ((const emitter *)p->context)->kernel);
    return extras(p, function, type ? print_format(p, "%s *folds", type) : NULL,
                  "char *scratch, const int64_t *ahead, bool streaming, bool gathering");
}

static const char *cpu_argument(printer *p, const ir_function *function)
{
    return extras(p, function, "folds", "task->scratch, ahead, streaming, gathering");
}

static const print_dialect dialect = {.function_prefix = "WEFT_HELPER ",
                                      .table_prefix = "static const ",
                                      .math_prefix = "__builtin_",
                                      .stmt = cpu_stmt,
                                      .extra_parameter = cpu_parameter,
                                      .extra_argument = cpu_argument};

/* ---- Entries ---- */

void print_kernel_call(printer *p, const ir_kernel *kernel)
{
    ir_expr *call = ir_new_expr(p->unit, EXPR_CALL, &ir_void, kernel->function->place);
    call->function = kernel->function;
    FOR_EACH(parameter, kernel->function->parameters)
        LIST_PUSH(p->unit->memory, call->arguments, ir_use(p->unit, *parameter));
    print_place(p, call->place);
    print_line(p, "%s;", print_expr(p, call));
}

static void print_box(printer *p, const void *nest, const vector_loop *loop)
{
    const ir_kernel *kernel = nest;
    ir_var *const *indices = kernel->function->parameters.items;
    for (int d = kernel->dimensions - 1; d > 0; d--) {
        const char *index = print_var(p, indices[d]);
        print_begin(p, "for (int64_t %s = task->lo[%d]; %s < task->hi[%d]; %s++)", index, d, index,
                    d, index);
    }
    print_begin(p, "%s", "");
    begin_row(p, indices[0], loop);
    print_kernel_call(p, kernel);
    end_row(p, loop);
    print_end(p);
    for (int d = kernel->dimensions - 1; d > 0; d--) print_end(p);
}

void unpack_arguments(printer *p, const ir_kernel *kernel, const char *tag, const char *block)
{
    const ir_function *function = kernel->function;
    print_enter_function(p, function);
    print_line(p, "const struct %s *arguments = %s;", tag, block);
    for (int k = kernel->dimensions; k < function->parameters.count; k++) {
        const ir_var *parameter = function->parameters.items[k];
        const char *name = print_var(p, parameter);
        print_line(p, "%s = arguments->%s;", print_declarator(p, parameter->type, name), name);
    }
}

void fold_partials(printer *p, const ir_kernel *kernel,
                   void (*print)(printer *, const ir_accumulator *, const char *))
{
    int partial = 0;
    FOR_EACH(array, kernel->arrays) {
        const ir_accumulator *accumulator = array->accumulator;
        if (!accumulator) continue;
        print(p, accumulator,
              print_format(p, "*(%s *)task->partials[%d]", held_type(p, accumulator), partial++));
    }
}

static void print_entry(printer *p, const ir_kernel *kernel, const char *symbol, const char *tag)
{
    const ir_function *function = kernel->function;
    print_place(p, function->place);
    print_begin(p, "WEFT_ENTRY void WEFT_FOR_VARIANT(%s_)(const weft_abi_task *task)", symbol);
    unpack_arguments(p, kernel, tag, "task->arguments");
    print_line(p, "const int64_t first = task->lo[0], end = task->hi[0];");
    if (kernel->accumulators.count) print_line(p, "%s folds[1];", folds_type(p, kernel));
    fold_partials(p, kernel, begin_folding);
    print_line(p, "const bool far = task->flags & WEFT_ABI_FAR;");
    print_line(p, "const bool streaming = task->flags & WEFT_ABI_STREAM;");
    print_line(p, "const bool gathering = task->flags & WEFT_ABI_GATHER;");
    if (kernel->has_groups) {
        if (kernel->arrays.count)
            print_line(p, "WEFT_LOOK_AHEAD(%d);", kernel->arrays.count);
        else
            print_line(p, "const int64_t *ahead = 0;");
        print_box(p, kernel, NULL);
    } else {
        const item_loop row = {
            .item = function->parameters.items[0], .body = function->body, .most_items = INT64_MAX};
        print_both_ways(p, row, print_box, kernel);
    }
    fold_partials(p, kernel, end_folding);
    print_line(p, "if (streaming) weft_fence_streams();");
    print_end(p);
    print_blank(p);
}

static void print_kernel(printer *p, const ir_kernel *kernel)
{
    emitter *e = p->context;
    e->kernel = kernel;
    e->repeated_nests = 0;
    e->facts = find_group_facts(p->unit, kernel);
    const ir_function *function = kernel->function;
    const char *symbol = print_format(p, "weft_%s_%s", p->unit->tag, function->name);
    const char *tag = print_format(p, "%sarguments", print_function_name(p, function));
    print_place(p, function->place);
    define_folds(p, kernel);
    print_needs_of_function(p, function);
    print_function(p, function);
    print_place(p, function->place);
    print_argument_block(p, kernel, tag);
    print_entry(p, kernel, symbol, tag);
    if (!cpu_needs_scratch(kernel)) return;
    print_directive(p, "#if WEFT_IS_BASELINE");
    print_begin(p, "WEFT_ENTRY int64_t %s_scratch_bytes(const void *block)", symbol);
    unpack_arguments(p, kernel, tag, "block");
    print_scratch_bytes(p, kernel);
    print_end(p);
    print_directive(p, "#endif");
    print_blank(p);
}

void emit_cpu(ir_unit *unit, FILE *out)
{
    /* The vector header is slow to compile, so the text waits until we know that it is needed. */
    arena_text text;
    emitter e = {0};
    static const char *const scalar_names[] = {
        "ahead", "arguments", "asm",   "far",   "reach", "steps",     "box",     "block",
        "end",   "first",     "folds", "item",  "lane",  "linux",     "scratch", "streaming",
        "task",  "typeof",    "unix",  "unset", "used",  "gathering", NULL};
    print_dialect chosen = dialect;
    if (unit->debugging) chosen.reserved_names = scalar_names;
    printer *p = print_open(unit, &chosen, &e, arena_open_text(&text));
    p->holds_place = unit->debugging;
    FOR_EACH(kernel, unit->kernels) print_kernel(p, *kernel);
    print_close(p);
    fprintf(out, "/* CPU code, written by weftcc. */\n#include <weft/detail/%s.h>\n\n%s",
            e.has_vectors ? "vector" : "entry", arena_close_text(unit->memory, &text));
}
