/* Lowers one loop to the form of ir/loops.h, or gives every reason why it cannot be. */
#include <string.h>

#include "frontend/directives/host.h"
#include "ir/loops.h"
#include "ir/text.h"
#include "ir/tree.h"

enum { MOST_REASONS = 12 };

static ir_place place_at(lowering *l, unsigned offset)
{
    CXTranslationUnit parsed = l->source->expanded;
    const CXFile file = spot_of(clang_getCursorLocation(l->frame->source->cursor)).file;
    return source_place(l->source, clang_getLocationForOffset(parsed, file, offset));
}

ir_place directive_place(lowering *l, const directive *d)
{
    return place_at(l, d->start);
}

/* ---- Clauses ---- */

static bool is_constant(const clause *c, int64_t wanted)
{
    int64_t number;
    return c->expression && text_as_integer(c->expression, &number) && number == wanted;
}

static const char *clause_obstacle(lowering *l, const clause *c)
{
    static const char known[] =
        "private firstprivate lastprivate shared default reduction linear collapse schedule "
        "dist_schedule nowait order bind proc_bind if num_threads num_teams thread_limit device "
        "map "
        "defaultmap depend is_device_ptr has_device_addr aligned nontemporal safelen simdlen "
        "allocate gang worker vector independent auto tile num_gangs num_workers vector_length "
        "async wait self copy copyin copyout create no_create present deviceptr attach pcopy "
        "pcopyin pcopyout pcreate present_or_copy present_or_copyin present_or_copyout "
        "present_or_create device_type dtype";
    if (!strcmp(c->name, "ordered"))
        return c->argument && *c->argument ? "its iterations wait for each other" : NULL;
    if (!is_one_of(c->name, known))
        return arena_format(l->memory, "the loop has the clause '%s'", c->name);
    if (!strcmp(c->name, "num_threads") && is_constant(c, 1)) return "the loop asks for one thread";
    if (!strcmp(c->name, "if") && is_constant(c, 0) && !starts_with(c->modifier, "simd"))
        return "the loop's 'if' clause is false";
    FOR_EACH(item, c->items)
        if (*item->rest && is_one_of(c->name, "private firstprivate lastprivate linear"))
            return arena_format(l->memory, "the loop makes only a part of '%s' private",
                                item->name);
    return NULL;
}

static bool chooses_chunks(const clause *c)
{
    if (!strcmp(c->name, "gang")) return c->argument && text_has_word(c->argument, "static");
    return c->expression && is_one_of(c->name, "schedule dist_schedule num_threads num_teams");
}

static void check_clauses(lowering *l, host_loop *loop)
{
    FOR_LOOP_DIRECTIVES(d, loop)
    FOR_EACH(c, d->clauses) {
        const char *obstacle = clause_obstacle(l, c);
        if (obstacle) report_refusal(l, directive_place(l, d), obstacle);
        loop->is_chunked |= chooses_chunks(c);
    }
    const directive *team = directive_around(loop->outermost->outer, OMP_PARALLEL);
    const clause *size = loop->shares && team ? clause_of(team, "num_threads") : NULL;
    if (size && is_constant(size, 1))
        report_refusal(l, directive_place(l, team), "the loop's region asks for one thread");
    loop->is_chunked |= size != NULL;
}

/* Only an unmarked loop can be left or entered. */
static void check_jumps(lowering *l, const node *n, const directive *d)
{
    if (n->kind == CXCursor_ReturnStmt ||
        (n->kind == CXCursor_GotoStmt &&
         !directive_holds(d, cursor_start(clang_getCursorReferenced(n->cursor)))))
        report_refusal(l, cursor_place(l, n->cursor), "the loop may end early");
    FOR_EACH(child, n->children) check_jumps(l, *child, d);
}

static void capture_typedefs(lowering *l, const node *n, const directive *d)
{
    const CXCursor named =
        n->kind == CXCursor_TypeRef ? clang_getCursorReferenced(n->cursor) : n->cursor;
    if (named.kind == CXCursor_TypedefDecl && cursor_start(named) < d->start &&
        type_is_variably_modified(cursor_type(named)))
        capture_typedef(l, named);
    FOR_EACH(child, n->children) capture_typedefs(l, *child, d);
}

/* ---- The head. A directive has its bound and its step evaluated once. ---- */

static bool is_settled(const ir_expr *expr)
{
    if (!expr) return true;
    if (expr->kind == EXPR_VAR) return expr->var->storage == VAR_PARAMETER;
    return expr->kind != EXPR_DEREF && !expr->arguments.count && expr->kind != EXPR_CALL &&
           is_settled(expr->a) && is_settled(expr->b) && is_settled(expr->c);
}

static void evaluate_once(lowering *l, ir_expr **expr, const ir_var *counter, const char *name)
{
    if (!*expr) return;
    if (expr_mentions(*expr, counter)) {
        evaluate_once(l, &(*expr)->a, counter, name);
        evaluate_once(l, &(*expr)->b, counter, name);
    } else if (!is_settled(*expr)) {
        *expr = put_temporary(l, name, *expr);
    }
}

static void lower_canonical_head(lowering *l, ir_stmt *loop, const node *const parts[3])
{
    ir_block step = {0};
    loop->value = lower_loop_head(l, parts[1], true, l->frame->block);
    lower_loop_head(l, parts[2], false, &step);
    ir_stmt *advance = step.last;
    if (!loop->value || !advance || advance->kind != STMT_ASSIGN ||
        advance->target->kind != EXPR_VAR)
        refuse_at(l, l->frame->source->cursor, "the loop has no counter of its own");
    while (step.first != advance) put_stmt(l, pop_stmt(&step));
    evaluate_once(l, &loop->value, advance->target->var, "bound");
    evaluate_once(l, &advance->value, advance->target->var, "step");
    loop->other = step;
}

static void lower_unmarked_head(lowering *l, ir_stmt *loop, const node *const parts[3])
{
    ir_block effects = {0};
    loop->value = lower_loop_head(l, parts[1], true, &effects);
    lower_loop_head(l, parts[2], false, &loop->other);
    if (!loop->value || effects.first)
        report_refusal(l, loop->place, "the loop's length is not known as it starts");
}

/* ---- The body ---- */

static void continue_at(ir_block block, int label)
{
    FOR_STATEMENTS(stmt, block) {
        if (stmt->kind == STMT_CONTINUE) {
            stmt->kind = STMT_GOTO;
            stmt->label = label;
        }
        if (stmt->kind == STMT_LOOP) continue;
        continue_at(stmt->body, label);
        continue_at(stmt->other, label);
    }
}

static bool forget_promise(ir_stmt *stmt, void *unit)
{
    ir_unset(unit, &stmt->attributes, "parallel");
    return true;
}

/* Each iteration starts and combines its own copy of what the user's reducers reduce. */
static ir_block with_reducers(lowering *l, host_loop *loop, ir_block body, bool is_jumped_from)
{
    ir_walk_block(body, &(ir_visitor){forget_promise, NULL, l->unit});
    ir_block whole = take_block(&loop->iteration_start);
    ir_stmt *inner = ir_new_stmt(l->unit, STMT_BLOCK, l->frame->place);
    inner->body = body;
    ir_append(&whole, inner);
    if (is_jumped_from) {
        ir_stmt *end = ir_new_stmt(l->unit, STMT_LABEL, l->frame->place);
        end->label = l->unit->label_count++;
        continue_at(body, end->label);
        ir_append(&whole, end);
    }
    append_block(&whole, take_block(&loop->iteration_end));
    return whole;
}

static void lower_launch(lowering *l, void *syntax)
{
    const node *n = syntax, *parts[3] = {0};
    host_loop *loop = l->frame->loop;
    const directive *d = loop->innermost;
    if (!d->loops.count || n->has_case)
        refuse_at(l, n->cursor, "Weft cannot tell which loops the directive covers");
    loop->depends_on_order =
        text_has_word(text_between(l, d->statement, d->end), "omp_get_team_num");
    check_jumps(l, n, d);
    check_directives(l, d->line_end, d->end);
    capture_typedefs(l, n, d);
    find_for_parts(l, n, parts);

    ir_stmt *launch = ir_new_stmt(l->unit, STMT_LOOP, l->frame->place);
    l->frame->is_in_head = !d->is_implied;
    if (parts[0]) lower_statement(l, parts[0]);
    (d->is_implied ? lower_unmarked_head : lower_canonical_head)(l, launch, parts);
    l->frame->is_in_head = false;
    bool is_jumped_from;
    launch->body = lower_loop_body(l, node_child(n, -1), &is_jumped_from);
    if (loop->iteration_end.first)
        launch->body = with_reducers(l, loop, launch->body, is_jumped_from);
    ir_set_integer(l->unit, &launch->attributes, "launch", 1);
    mark_promise(l, launch, n);
    if (loop->depends_on_order) ir_walk_stmt(launch, &(ir_visitor){forget_promise, NULL, l->unit});
    put_stmt(l, launch);
}

/* ---- The kernel ---- */

const char *reason_for_loop(arena *memory, const char *message)
{
    static const char *const wordings[][2] = {{", which has no visible body", ""},
                                              {"a kernel's variable", "a device's variable"},
                                              {"a kernel ", "a device "},
                                              {"reads kernels", "reads loops"},
                                              {"weftcc ", "Weft "},
                                              {"call '__ctype_b_loc'", "call 'isalpha' or its kin"},
                                              {"'__ctype_toupper_loc'", "'toupper'"},
                                              {"'__ctype_tolower_loc'", "'tolower'"},
                                              {"call '__errno_location'", "use errno"}};
    const char *next = strchr(message, '\n');
    if (next)
        return arena_format(
            memory, "%s\n%s",
            reason_for_loop(memory, arena_format(memory, "%.*s", (int)(next - message), message)),
            reason_for_loop(memory, next + 1));
    const char *advice = strstr(message, "; ");
    if (advice) message = arena_format(memory, "%.*s", (int)(advice - message), message);
    for (size_t k = 0; k < sizeof wordings / sizeof *wordings; k++) {
        const char *at = strstr(message, wordings[k][0]);
        if (at)
            message = arena_format(memory, "%.*s%s%s", (int)(at - message), message, wordings[k][1],
                                   at + strlen(wordings[k][0]));
    }
    return message;
}

static const char *reasons_from(const ir_unit *unit, int first)
{
    const char *all = NULL;
    for (int k = first, count = 0; k < unit->errors.count && count < MOST_REASONS; k++) {
        const char *line = reason_for_loop(unit->memory, unit->errors.items[k]);
        if (all && strstr(all, line)) continue;
        all = all ? arena_format(unit->memory, "%s\n%s", all, line) : line;
        count++;
    }
    return all;
}

static void refuse_kernel(ir_unit *unit, ir_kernel *kernel, int first_error)
{
    ir_set_text(unit, &kernel->attributes, "refusal", reasons_from(unit, first_error));
    kernel->function->body = (ir_block){0};
    kernel->function->parameters.count = 0;
    kernel->argument_bytes = 0;
}

static void describe_kernel(lowering *l, const host_loop *loop)
{
    const ir_attribute **attributes = &loop->kernel->attributes;
    const char *name = NULL;
    FOR_LOOP_DIRECTIVES(d, loop)
    {
        if (name && d->leaves & ACC_KERNELS && loop->innermost->is_implied) continue;
        name = name ? arena_format(l->memory, "%s%s", d->name, strchr(name, ' ')) : d->name;
    }
    ir_set_text(l->unit, attributes, "loop", name);
    ir_set_text(l->unit, attributes, "symbol", loop->hook);
    if (loop->shares) ir_set_integer(l->unit, attributes, "shares", 1);
    if (loop->is_chunked) ir_set_integer(l->unit, attributes, "chunked", 1);
    if (!loop->shares && directive_around(loop->innermost, OMP_TARGET | ACC_COMPUTE))
        ir_set_integer(l->unit, attributes, "on_target", 1);
}

static void lower_construct_as_kernel(lowering *l, host_loop *loop, const node *syntax)
{
    ir_function *function = loop->kernel->function;
    frame *host = l->frame;
    ir_block prologue = {0};
    frame f = {.source = host->source,
               .function = function,
               .place = function->place,
               .block = &prologue,
               .scope = &prologue,
               .loop = loop,
               .construct = loop->innermost,
               .is_promised = promises_independence(loop->innermost)};
    l->frame = &f;
    f.source->is_in_progress = true;
    if (loop->obstacle) report_refusal(l, function->place, loop->obstacle);
    check_clauses(l, loop);
    const int known = l->unit->errors.count;
    if ((!attempt(l, lower_launch, (node *)syntax) || f.has_gap) && l->unit->errors.count == known)
        report_refusal(l, function->place, "Weft cannot read a part of the loop");
    f.source->is_in_progress = false;
    function->body = take_block(&loop->declarations);
    append_block(&function->body, prologue);
    append_block(&function->body, take_block(&loop->epilogue));
    lay_out_captures(l, loop);
    l->frame = host;
}

void lower_host_loop(lowering *l, host_loop *loop, const node *syntax)
{
    const ir_place place = place_at(l, loop->innermost->statement);
    const int known = l->unit->errors.count;
    ir_kernel *kernel = loop->kernel = ARENA_NEW(l->memory, ir_kernel);
    kernel->function = ir_new_function(l->unit, loop->hook, place);
    kernel->function->result = &ir_void;
    LIST_PUSH(l->memory, l->unit->kernels, kernel);
    if (syntax)
        lower_construct_as_kernel(l, loop, syntax);
    else if (!known)
        report_refusal(l, place, "Weft cannot find the loop that the directive is for");
    describe_kernel(l, loop);
    if (l->unit->errors.count) refuse_kernel(l->unit, kernel, 0);
    l->unit->errors.count = known;
}

void refuse_loops(ir_unit *unit, int first)
{
    FOR_EACH(kernel, unit->kernels)
        if (!ir_attribute_of((*kernel)->attributes, "refusal")) refuse_kernel(unit, *kernel, first);
}

void refuse_broken_loops(ir_unit *unit)
{
    if (!ir_verify(unit)) return;
    FOR_EACH(kernel, unit->kernels) {
        ir_unit alone = *unit;
        alone.kernels.items = kernel;
        alone.kernels.count = 1;
        const char *fault = ir_verify(&alone);
        if (!fault) continue;
        ir_error(unit, (*kernel)->function->place, "Weft misread the loop (%s)", fault);
        refuse_kernel(unit, *kernel, unit->errors.count - 1);
    }
}
