/* Gives a lowered function the shape of the source again. gfortran puts labels around every loop
 * and keeps many values that nothing reads, and the passes would take those for the program's. */
#include "lower.h"

/* C++ frowns on the brackets in FOR_STATEMENTS. */
#pragma GCC diagnostic ignored "-Wparentheses"

namespace weft
{

static void each_statement(ir_block block, const std::function<void(ir_stmt *)> &action)
{
    FOR_STATEMENTS(stmt, block) {
        action(stmt);
        each_statement(stmt->body, action);
        each_statement(stmt->other, action);
    }
}

/* Returns whether any was dropped. */
static bool drop_statements(ir_block *block, const std::function<bool(ir_stmt *)> &is_unwanted)
{
    bool has_dropped = false;
    ir_block old = take_block(block);
    while (ir_stmt *stmt = pop_stmt(&old)) {
        has_dropped |= drop_statements(&stmt->body, is_unwanted);
        has_dropped |= drop_statements(&stmt->other, is_unwanted);
        if (is_unwanted(stmt))
            has_dropped = true;
        else
            ir_append(block, stmt);
    }
    return has_dropped;
}

/* ---- Jumps ---- */

static void name_jumps(ir_block block, const std::map<int, ir_stmt_kind> &meanings)
{
    FOR_STATEMENTS(stmt, block) {
        if (stmt->kind == STMT_GOTO && meanings.count(stmt->label)) {
            stmt->kind = meanings.at(stmt->label);
            stmt->label = 0;
        }
        std::map<int, ir_stmt_kind> inner;
        if (stmt->kind == STMT_LOOP) {
            FOR_STATEMENTS(each, stmt->body)
                if (each->kind == STMT_LABEL)
                    inner[each->label] = STMT_CONTINUE;
                else
                    inner.clear();
            for (ir_stmt *next = stmt->next; next && next->kind == STMT_LABEL; next = next->next)
                inner[next->label] = STMT_BREAK;
        }
        name_jumps(stmt->body, stmt->kind == STMT_LOOP ? inner : meanings);
        name_jumps(stmt->other, stmt->kind == STMT_LOOP ? inner : meanings);
    }
}

/* `do while` tests first, and so does the IR's loop. */
static void lift_test(ir_unit *unit, ir_stmt *loop)
{
    const ir_stmt *test = loop->body.first;
    if (loop->kind != STMT_LOOP || loop->value || !test || test->kind != STMT_IF ||
        test->other.first || !test->body.first || test->body.first->kind != STMT_BREAK)
        return;
    const bool is_negated = test->value->kind == EXPR_UNARY && test->value->op == OP_NOT;
    loop->value = is_negated ? test->value->a : ir_unary(unit, OP_NOT, test->value);
    pop_stmt(&loop->body);
}

/* ---- Variables ---- */

static bool note_read(ir_expr *expr, void *read)
{
    if (expr->kind == EXPR_VAR) static_cast<std::set<ir_var *> *>(read)->insert(expr->var);
    return true;
}

static bool drop_unread(ir_function *function)
{
    std::set<ir_var *> read;
    const ir_visitor reader = {nullptr, note_read, &read};
    const auto plain_target = [](const ir_stmt *stmt) {
        ir_var *var = stmt->kind == STMT_ASSIGN ? root_var(stmt->target) : nullptr;
        return var && var->storage == VAR_LOCAL ? var : nullptr;
    };
    each_statement(function->body, [&](ir_stmt *stmt) {
        if (!plain_target(stmt)) ir_walk_expr(stmt->target, &reader);
        ir_walk_expr(stmt->value, &reader);
        if (stmt->var) ir_walk_expr(stmt->var->length, &reader);
        FOR_EACH(argument, stmt->arguments) ir_walk_expr(*argument, &reader);
    });
    return drop_statements(&function->body, [&](ir_stmt *stmt) {
        if (stmt->kind == STMT_IF) return !stmt->body.first && !stmt->other.first;
        ir_var *var = stmt->kind == STMT_DECLARE ? stmt->var : plain_target(stmt);
        return var && !read.count(var);
    });
}

/* Moves each declaration down to its first assignment, where no jump can pass between them. */
static void join_declarations(ir_block *block)
{
    std::vector<ir_stmt *> list;
    for (ir_block old = take_block(block); ir_stmt *stmt = pop_stmt(&old);) list.push_back(stmt);
    const bool has_labels = std::any_of(
        list.begin(), list.end(), [](const ir_stmt *stmt) { return stmt->kind == STMT_LABEL; });
    for (size_t k = 0; k < list.size(); k++) {
        ir_stmt *stmt = list[k];
        join_declarations(&stmt->body);
        if (stmt->kind != STMT_LOOP) join_declarations(&stmt->other);
        size_t first = list.size();
        if (stmt->kind == STMT_DECLARE && !stmt->value && !stmt->zeroed && !has_labels)
            for (first = k + 1; first < list.size() && !stmt_mentions(list[first], stmt->var);)
                first++;
        ir_stmt *use = first < list.size() ? list[first] : nullptr;
        if (use && use->kind == STMT_ASSIGN && assigned_var(use) == stmt->var &&
            !expr_mentions(use->value, stmt->var)) {
            use->kind = STMT_DECLARE;
            use->var = stmt->var;
            use->target = nullptr;
        } else {
            ir_append(block, stmt);
        }
    }
}

static bool list_use(ir_expr *expr, void *uses)
{
    if (expr->kind == EXPR_VAR) static_cast<std::vector<ir_expr *> *>(uses)->push_back(expr);
    return true;
}

/* `size = n; size = max(size, 0)` becomes one declaration, of a variable that never changes. */
static void join_update(ir_unit *unit, ir_stmt *declaration)
{
    ir_stmt *update = declaration->next;
    if (declaration->kind != STMT_DECLARE || !declaration->value || !update ||
        update->kind != STMT_ASSIGN || assigned_var(update) != declaration->var ||
        update->value->kind != EXPR_BUILTIN || !is_integer(update->value->type))
        return;
    std::vector<ir_expr *> uses;
    const ir_visitor lister = {nullptr, list_use, &uses};
    ir_walk_expr(update->value, &lister);
    for (ir_expr *use : uses)
        if (use->var == declaration->var) *use = *ir_copy_expr(unit, declaration->value);
    declaration->value = update->value;
    update->kind = STMT_BLOCK;
    update->target = update->value = nullptr;
}

void tidy(ir_unit *unit, ir_function *function)
{
    const ir_stmt *last = function->body.last;
    drop_statements(&function->body, [&](ir_stmt *stmt) {
        return stmt == last && stmt->kind == STMT_RETURN && !stmt->value;
    });
    name_jumps(function->body, {});
    std::set<int> wanted;
    each_statement(function->body, [&](ir_stmt *stmt) {
        if (stmt->kind == STMT_GOTO) wanted.insert(stmt->label);
    });
    drop_statements(&function->body, [&](ir_stmt *stmt) {
        return stmt->kind == STMT_LABEL && !wanted.count(stmt->label);
    });
    while (drop_unread(function)) continue;
    each_statement(function->body, [&](ir_stmt *stmt) { lift_test(unit, stmt); });
    join_declarations(&function->body);
    each_statement(function->body, [&](ir_stmt *stmt) { join_update(unit, stmt); });
    drop_statements(&function->body,
                    [](ir_stmt *stmt) { return stmt->kind == STMT_BLOCK && !stmt->body.first; });
}

} // namespace weft
