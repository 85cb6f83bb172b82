/* Makes one loop a kernel in the form of ir/loops.h. */
#include "host.h"

namespace weft
{

static tree assigned_in(tree t)
{
    tree assignment = find_node(t, [](tree node) { return is(node, MODIFY_EXPR); });
    return assignment ? operand(assignment, 0) : NULL_TREE;
}

/* gfortran counts a loop with a long step from 0, and leaves the last step to a clause. */
static void finish_counters(lowering &l, tree construct)
{
    for (tree c = clauses_of(construct); c; c = OMP_CLAUSE_CHAIN(c)) {
        const omp_clause_code code = OMP_CLAUSE_CODE(c);
        tree ending = code == OMP_CLAUSE_LASTPRIVATE ? OMP_CLAUSE_LASTPRIVATE_STMT(c)
                      : code == OMP_CLAUSE_LINEAR    ? OMP_CLAUSE_LINEAR_STMT(c)
                                                     : NULL_TREE;
        if (l.loop->kept.count(root_of(ending ? assigned_in(ending) : integer_zero_node)))
            lower_statement(l, ending);
    }
}

static ir_stmt *lower_marked(lowering &l, const host_loop &loop)
{
    for (tree construct : loop.chain) {
        l.constructs.push_back(construct);
        if (find_clause(construct, OMP_CLAUSE_COPYIN))
            refuse(l, "its `copyin` sets each thread's own variables");
        if (construct == loop.chain.back()) break;
        const statements body = read_statements(OMP_BODY(construct));
        lower_statements(l, statements(body.begin(), body.end() - 1));
    }
    ir_stmt *launch = lower_construct_loops(l, loop.chain.back(), l.loop->promise);
    finish_counters(l, loop.chain.back());
    return launch;
}

static ir_stmt *lower_unmarked(lowering &l, const host_loop &loop)
{
    lower_statements(l, statements(loop.code.begin(), loop.code.end() - 1));
    return lower_counted(l, *loop.unmarked());
}

static const char *promise_for(const host_loop &loop)
{
    const counted_loop *unmarked = loop.unmarked();
    if (!unmarked) return promise_of(loop.chain[0], loop.around);
    return unmarked->form == loop_form::concurrent && !unmarked->is_masked ? LOOP_CONCURRENT
                                                                           : nullptr;
}

static bool is_chunked(tree construct)
{
    tree threads = find_clause(construct, OMP_CLAUSE_SCHEDULE);
    tree teams = find_clause(construct, OMP_CLAUSE_DIST_SCHEDULE);
    return (threads && OMP_CLAUSE_SCHEDULE_CHUNK_EXPR(threads)) ||
           (teams && OMP_CLAUSE_DIST_SCHEDULE_CHUNK_EXPR(teams)) ||
           find_clause(construct, OMP_CLAUSE_NUM_THREADS) ||
           find_clause(construct, OMP_CLAUSE_NUM_TEAMS);
}

static bool is_for_device(tree construct)
{
    return is(construct, OMP_TARGET) || is(construct, OACC_PARALLEL) ||
           is(construct, OACC_KERNELS) || is(construct, OACC_SERIAL) || is(construct, OACC_LOOP);
}

static void describe(ir_unit *unit, const host_loop &loop)
{
    const ir_attribute **list = &loop.kernel->attributes;
    ir_set_text(unit, list, "loop", keep(unit, loop.words));
    ir_set_text(unit, list, "symbol", keep(unit, loop.hook));
    if (loop.shares) ir_set_integer(unit, list, "shares", 1);
    if (loop.is_optional) ir_set_integer(unit, list, "optional", 1);
    tree team = loop.shares ? construct_around(loop.around, OMP_PARALLEL) : NULL_TREE;
    if (std::any_of(loop.chain.begin(), loop.chain.end(), is_chunked) || (team && is_chunked(team)))
        ir_set_integer(unit, list, "chunked", 1);
    if (!loop.shares && (std::any_of(loop.around.begin(), loop.around.end(), is_for_device) ||
                         std::any_of(loop.chain.begin(), loop.chain.end(), is_for_device)))
        ir_set_integer(unit, list, "on_target", 1);
}

static bool note_use(ir_expr *expr, void *used)
{
    if (expr->kind == EXPR_VAR) static_cast<std::set<const ir_var *> *>(used)->insert(expr->var);
    return true;
}

/* As a C struct, with the largest first. Those that nothing uses are left out. */
static void lay_out_captures(ir_unit *unit, host_loop &loop)
{
    ir_kernel *kernel = loop.kernel;
    std::set<const ir_var *> used;
    const ir_visitor visitor = {nullptr, note_use, &used};
    ir_walk_block(kernel->function->body, &visitor);
    for (const capture &each : loop.captures)
        FOR_EACH(extent, each.var->extents) ir_walk_expr(*extent, &visitor);
    std::vector<capture> all = std::move(loop.captures);
    loop.captures.clear();
    for (int64_t bytes = 8; bytes; bytes /= 2) {
        for (const capture &each : all) {
            if (each.var->type->bytes != bytes || !used.count(each.var)) continue;
            each.var->offset = kernel->argument_bytes;
            kernel->argument_bytes += bytes;
            push(unit, kernel->function->parameters, each.var);
            loop.captures.push_back(each);
        }
    }
    if (!loop.captures.empty())
        kernel->argument_bytes =
            ir_round_up(kernel->argument_bytes, loop.captures[0].var->type->bytes);
}

static const char *fault_of(const ir_unit *unit, ir_kernel *kernel)
{
    ir_unit alone = *unit;
    alone.kernels = {&kernel, 1, 1};
    return ir_verify(&alone);
}

void lower_loop(unit_state &file, const flow &graph, host_loop &loop)
{
    ir_unit *unit = file.unit;
    ir_function *function = ir_new_function(unit, "loop", loop.place);
    loop.kernel = ARENA_NEW(unit->memory, ir_kernel);
    loop.kernel->function = function;
    describe(unit, loop);

    loop_frame frame = {loop, graph, changes_of(loop), promise_for(loop)};
    ir_block body = {};
    lowering l = {file, unit, function, &frame, &body, loop.place};
    l.constructs = loop.around;
    ir_stmt *launch = loop.unmarked() ? lower_unmarked(l, loop) : lower_marked(l, loop);
    launch->place = l.place = loop.place;
    ir_set_integer(unit, &launch->attributes, "launch", 1);
    refuse_stray_jumps(l);
    for (const ir_block &part : {frame.prologue, body, frame.epilogue})
        append_block(&function->body, part);

    if (l.refusals.empty()) {
        tidy(unit, function);
        lay_out_captures(unit, loop);
        if (const char *fault = fault_of(unit, loop.kernel))
            refuse(l, string("Weft misread the loop: ") + fault);
    }
    if (!l.refusals.empty()) {
        string reasons;
        for (const refusal &each : l.refusals)
            reasons += (reasons.empty() ? "" : "\n") + text_of(unit, each);
        ir_set_text(unit, &loop.kernel->attributes, "refusal", keep(unit, reasons));
        function->body = {};
        function->parameters = {};
        loop.kernel->argument_bytes = 0;
        loop.captures.clear();
        if (loop.is_optional) loop.kernel = nullptr;
    }
    if (loop.kernel) push(unit, unit->kernels, loop.kernel);
}

} // namespace weft
