/* A failed assert does not trap, which would end the context. The thread notes it and leaves its
 * item, through each helper on the way. If any thread of a group fails, all leave it together. */
#include "analysis/cost.h"
#include "passes/gpu/builder.h"
#include "passes/thread_parameter.h"

enum { NO_LABEL = -1 };

typedef struct {
    ir_unit *unit;
    ir_kernel *kernel;
    ir_var *frame;
    surveyor survey;
    const ir_function *function;
    int label; /* where a failed thread meets the rest of its group */
} lowering;

static ir_expr *has_failed(const lowering *l, const gpu_builder *b)
{
    return member_named(b->unit, use(b, l->frame), "has_failed");
}

static void leave(const lowering *l, const gpu_builder *b)
{
    const ir_type *result = l->function->result;
    if (l->label != NO_LABEL) {
        put_new(b, STMT_GOTO, NULL)->label = l->label;
    } else if (result == &ir_void) {
        put_new(b, STMT_RETURN, NULL);
    } else {
        ir_var *none = declare(b, "none", result, NULL);
        b->block->last->zeroed = true;
        put_new(b, STMT_RETURN, use(b, none));
    }
}

static void leave_if_failed(const lowering *l, const gpu_builder *b)
{
    const gpu_builder failed = within(b, &put_new(b, STMT_IF, has_failed(l, b))->body);
    leave(l, &failed);
}

static bool may_fail(lowering *l, const ir_stmt *stmt)
{
    const summary held = stmt->kind == STMT_CALL
                             ? survey_function(&l->survey, stmt->value->function)
                             : survey_block(&l->survey, stmt->body);
    return held.kinds & STMT_BIT(STMT_ASSERT);
}

static bool lower_stmt(ir_stmt *stmt, void *context)
{
    lowering *l = context;
    const bool diverges =
        (stmt->kind == STMT_ITEMS || stmt->kind == STMT_ONCE) && l->label == NO_LABEL;
    if (stmt->kind != STMT_ASSERT && !((diverges || stmt->kind == STMT_CALL) && may_fail(l, stmt)))
        return true;
    ir_stmt *old;
    const gpu_builder b = gpu_rewrite(l->unit, l->kernel, stmt, &old);
    if (old->kind == STMT_ASSERT) {
        const gpu_builder failed =
            within(&b, &put_new(&b, STMT_IF, ir_unary(l->unit, OP_NOT, old->value))->body);
        perform(&failed, "weft_fail",
                IR_LIST(use(&b, l->frame),
                        number(&b, ir_attribute_integer(old->attributes, "number"))));
        leave(l, &failed);
        return false;
    }
    put(&b, old);
    if (diverges) {
        l->label = put_new(&b, STMT_LABEL, NULL)->label = l->unit->label_count++;
        ir_walk_block(old->body, &(ir_visitor){lower_stmt, NULL, l});
        l->label = NO_LABEL;
        perform_into(&b, has_failed(l, &b), "weft_any",
                     IR_LIST(use(&b, l->frame), has_failed(l, &b)));
    }
    leave_if_failed(l, &b);
    return false;
}

void lower_gpu_asserts(ir_unit *unit, ir_kernel *kernel)
{
    if (!kernel->asserts) return;
    const gpu_builder b = {.unit = unit, .kernel = kernel};
    lowering l = {unit, kernel, gpu_find_var(&b, "frame"), .label = NO_LABEL};
    /* The survey remembers each helper as it is now, with its asserts. */
    survey_function(&l.survey, kernel->function);
    const function_list functions = ir_functions_from(unit, kernel->function);
    FOR_EACH(function, functions) {
        l.function = *function;
        ir_walk_block((*function)->body, &(ir_visitor){lower_stmt, NULL, &l});
    }
    survey_end(&l.survey);
    thread_parameter(unit, kernel->function, l.frame);
}
