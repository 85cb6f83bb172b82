/* Analyses the files in cases/, whose comments say what must be found.
 *
 *   // error: TEXT      on a line that must be refused, with that text; so too "warning". No other
 *                       line may have a message.
 *   // expect: WORDS    just above a kernel: each word must be in the kernel's description. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "analysis/dependence.h"
#include "frontend/c/source.h"
#include "ir/build.h"
#include "passes/pipeline.h"

typedef struct {
    FILE *out;
    int barriers, onces, reductions;
} census;

static bool count_stmt(ir_stmt *stmt, void *context)
{
    census *c = context;
    c->barriers += stmt->kind == STMT_BARRIER;
    c->onces += stmt->kind == STMT_ONCE;
    c->reductions += stmt->accumulators.count;
    if (stmt->kind == STMT_DECLARE && stmt->var->is_group)
        fprintf(c->out, "%s=%s ", stmt->var->name, stmt->var->is_shared ? "shared" : "private");
    return true;
}

/* u=r, and for each of its affine accesses u[shift,shift]+constant, with ! if it is always made. */
static void describe_array(FILE *out, const ir_array *array)
{
    fprintf(out, "%s=%s%s%s ", array->name, array->is_read ? "r" : "", array->is_written ? "w" : "",
            array->is_atomic ? "a" : "");
    FOR_EACH(a, array->accesses->list)
        if (a->is_affine)
            fprintf(out, "%s[%d,%d]+%d%s ", array->name, (int)a->shift[1], (int)a->shift[0],
                    (int)a->constant, a->always ? "!" : "");
}

/* tile:3+16*y(0,4)+1*x(1,8), with each counter's first value and count; trips=4, or trips=n if the
 * parameters decide. */
static void describe_affine_forms(FILE *out, ir_unit *unit, ir_kernel *kernel)
{
    const affine_forms forms = find_affine_forms(unit, kernel);
    FOR_EACH(s, forms.subscripts) {
        fprintf(out, "%s:%d", s->array->name, (int)s->constant);
        FOR_EACH(c, s->counters)
            fprintf(out, "%+d*%s(%d,%d)", (int)c->factor, c->var->name, (int)c->first,
                    (int)c->count);
        fputc(' ', out);
    }
    fprintf(out, "subscripts=%d ", forms.subscripts.count);
    FOR_EACH(loop, forms.loops)
        fprintf(out, loop->trips->kind == EXPR_CONSTANT ? "trips=%d " : "trips=n ",
                (int)loop->trips->integer);
}

/* 2i-1, with v for any terms in the kernel's values; ? for no limit. */
static void describe_end(FILE *out, algebra *m, const poly *end)
{
    if (!end) {
        fputc('?', out);
        return;
    }
    for (int d = 0; d < INDEX_AXES; d++) {
        const poly *slope = poly_slope(m, end, d);
        if (!poly_is_constant(slope))
            fprintf(out, "v%c", "ijk"[d]);
        else if (slope->count)
            fprintf(out, "%d%c", (int)poly_constant_term(slope), "ijk"[d]);
    }
    fprintf(out, "%s%+d", poly_is_constant(poly_slope(m, end, NO_AXIS)) ? "" : "+v",
            (int)poly_constant_term(end));
}

/* u.reads[low,high][low,high], the same for writes, and u.apart if no two items share an element.
 */
static void describe_footprints(FILE *out, ir_unit *unit, ir_kernel *kernel)
{
    trace *t = trace_kernel(unit, kernel, TRACE_ALL_ITEMS);
    FOR_EACH(array, kernel->arrays) {
        const array_footprint f = footprint_of(t, array);
        for (int writes = 0; writes < 2; writes++) {
            const footprint_box *box = writes ? &f.writes : &f.reads;
            fprintf(out, "%s.%s", array->name, writes ? "writes" : "reads");
            for (int d = 0; box->is_used && d < f.rank; d++) {
                fputc('[', out);
                describe_end(out, &t->algebra, box->subscripts[d].low);
                fputc(',', out);
                describe_end(out, &t->algebra, box->subscripts[d].high);
                fputc(']', out);
            }
            fputc(' ', out);
        }
        fprintf(out, "%s.%s ", array->name, items_keep_apart(t, &f) ? "apart" : "shared");
    }
    trace_destroy(t);
}

static int unconditional_barriers(ir_block block)
{
    int count = 0;
    FOR_STATEMENTS(stmt, block)
        count += stmt->kind == STMT_BLOCK ? unconditional_barriers(stmt->body)
                                          : stmt->kind == STMT_BARRIER;
    return count;
}

static const char *describe(ir_unit *unit, ir_kernel *kernel)
{
    arena_text text;
    census c = {.out = arena_open_text(&text)};
    fputc(' ', c.out);
    list_accesses(unit, kernel);
    describe_affine_forms(c.out, unit, kernel);
    describe_footprints(c.out, unit, kernel);
    FOR_EACH(array, kernel->arrays) describe_array(c.out, array);
    ir_walk_block(kernel->function->body, &(ir_visitor){.stmt = count_stmt, .context = &c});
    fprintf(c.out, "barriers=%d once=%d reductions=%d fp64=%d atomics64=%d prints=%d asserts=%d ",
            c.barriers, c.onces, c.reductions, kernel->uses_fp64, kernel->uses_atomics_64,
            kernel->prints, kernel->asserts);
    fprintf(c.out, "unconditional=%d ", unconditional_barriers(kernel->function->body));
    fprintf(c.out, "cost=%s ", kernel->item_cost == UINT32_MAX ? "hidden" : "known");
    return arena_close_text(unit->memory, &text);
}

/* Returns what it wrote to standard error. */
static FILE *analyse(ir_unit *unit)
{
    const char *const flags[] = {"-xc", "-DWEFT_FRONT_END_", "-I", INCLUDES, "-w"};
    CXIndex index = clang_createIndex(0, 1);
    CXTranslationUnit source = clang_parseTranslationUnit(
        index, unit->file, flags, 5, NULL, 0, CXTranslationUnit_DetailedPreprocessingRecord);
    assert_non_null(source);
    assert_int_equal(clang_getNumDiagnostics(source), 0);
    FILE *messages = tmpfile();
    const int saved = dup(STDERR_FILENO);
    assert_true(messages && saved >= 0);
    dup2(fileno(messages), STDERR_FILENO);
    const char *text = clang_getFileContents(source, clang_getFile(source, unit->file), NULL);
    c_source file = {.memory = unit->memory, .expanded = source, .text = text};
    lower_unit(unit, &file);
    source_forget_places(&file);
    const bool is_lowered = !unit->error_count;
    if (is_lowered) run_stage(unit, STAGE_COMMON, &(pass_options){.verifies = true});
    dup2(saved, STDERR_FILENO);
    close(saved);
    assert_true(is_lowered);
    clang_disposeTranslationUnit(source);
    clang_disposeIndex(index);
    return messages;
}

/* The first error or warning at a line, from its severity on; or "". */
static const char *message_at(const ir_unit *unit, FILE *messages, int line)
{
    const char *place = arena_format(unit->memory, "%s:%d:", unit->file, line);
    char text[2048];
    assert_int_equal(fseek(messages, 0, SEEK_SET), 0);
    while (fgets(text, sizeof text, messages))
        if (!strncmp(text, place, strlen(place)) && !strstr(text, ": note: "))
            return arena_format(unit->memory, "%s", strchr(text + strlen(place), ' ') + 1);
    return "";
}

static int check_message(const char *comment, const char *message, int line)
{
    const char *words = comment ? strchr(comment, ':') : NULL;
    if (words ? !strncmp(message, comment, (size_t)(words - comment)) && strstr(message, words + 2)
              : !*message)
        return 0;
    print_error("line %d: expected \"%s\", got \"%s\"\n", line, words ? comment : "", message);
    return 1;
}

static int check_kernel(ir_unit *unit, char *words, int line)
{
    const char *description = "";
    FOR_EACH(kernel, unit->kernels)
        if ((*kernel)->function->place.line == line) description = describe(unit, *kernel);
    int failures = 0;
    for (const char *word; (word = strsep(&words, " "));) {
        if (strstr(description, arena_format(unit->memory, " %s ", word))) continue;
        print_error("line %d: no %s in%s\n", line, word, description);
        failures++;
    }
    return failures;
}

static void check_file(const char *path)
{
    ir_unit unit = {.memory = arena_create(), .file = path, .tag = "0"};
    FILE *messages = analyse(&unit), *file = fopen(path, "r");
    assert_non_null(file);
    int failures = 0;
    char text[256];
    for (int line = 1; fgets(text, sizeof text, file); line++) {
        text[strcspn(text, "\n")] = '\0';
        const char *comment = strstr(text, "// error: ");
        if (!comment) comment = strstr(text, "// warning: ");
        failures +=
            check_message(comment ? comment + 3 : NULL, message_at(&unit, messages, line), line);
        if (!strncmp(text, "// expect: ", 11)) failures += check_kernel(&unit, text + 11, line + 1);
    }
    fclose(file);
    fclose(messages);
    arena_destroy(unit.memory);
    assert_int_equal(failures, 0);
}

static void check_case(void **path)
{
    check_file(*path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        {"arrays_are_marked_as_they_are_used", check_case, .initial_state = CASES "/arrays.inc"},
        {"subscripts_have_their_forms", check_case, .initial_state = CASES "/forms.inc"},
        {"other_uses_of_a_reduction_are_refused", check_case,
         .initial_state = CASES "/reductions.inc"},
        {"misplaced_item_loops_are_refused", check_case, .initial_state = CASES "/placement.inc"},
        {"groups_get_just_the_barriers_they_need", check_case,
         .initial_state = CASES "/barriers.inc"},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
