/* What clauses, and the rules that hold without them, say of a variable and of a loop. Where
 * compilers differ, this follows GCC. */
#include <string.h>

#include "frontend/c/lower.h"
#include "frontend/directives/directives.h"

variable describe_variable(arena *memory, CXCursor declaration)
{
    const CXType type = cursor_type(declaration);
    const bool is_array = type_is_array(type) && declaration.kind != CXCursor_ParmDecl;
    const CXSourceLocation first = clang_getCursorLocation(clang_getCanonicalCursor(declaration));
    return (variable){.declaration = declaration,
                      .name = cursor_name(memory, declaration),
                      .declared_at = spot_of(first).offset,
                      .is_static = clang_Cursor_hasVarDeclGlobalStorage(declaration) == 1,
                      .is_array = is_array,
                      .is_scalar = !is_array && type.kind != CXType_Record,
                      .is_pointer =
                          type.kind == CXType_Pointer || (type_is_array(type) && !is_array)};
}

/* ---- Declarative directives ---- */

/* A function's own variable is named by a directive in that function. */
static bool is_in_scope_of(const directive *d, const variable *v)
{
    if (d->start < v->declared_at) return false;
    const CXCursor parent = clang_getCursorSemanticParent(v->declaration);
    return parent.kind != CXCursor_FunctionDecl || d->start < cursor_end(parent);
}

bool is_threadprivate(const c_source *source, CXCursor declaration)
{
    variable v = {0};
    FOR_EACH(d, source->directives->all) {
        if ((*d)->leaves != ANY_DECLARATIVE || strcmp((*d)->name, "omp threadprivate") != 0)
            continue;
        if (!v.name) v = describe_variable(source->memory, declaration);
        if (lists_variable(*d, NULL, v.name) && is_in_scope_of(*d, &v)) return true;
    }
    return false;
}

static bool is_declared_for_devices(const directives *ds, const variable *v)
{
    int open = 0;
    FOR_EACH(each, ds->all) {
        const directive *d = *each;
        if (d->leaves != ANY_DECLARATIVE) continue;
        const bool is_target = ends_with(d->name, "declare target");
        if ((is_target || !strcmp(d->name, "acc declare")) && lists_variable(d, NULL, v->name) &&
            is_in_scope_of(d, v))
            return true;
        if (is_target && v->is_static && d->start < v->declared_at)
            open += starts_with(d->name, "omp end")
                        ? -1
                        : starts_with(d->name, "omp begin") || !d->clauses.count;
    }
    return open > 0;
}

/* ---- Regions for a device ---- */

/* The word of its `defaultmap` for such a variable, or "". */
static const char *default_map(const directive *d, const variable *v)
{
    const char *category = v->is_pointer ? "pointer" : v->is_scalar ? "scalar" : "aggregate";
    FOR_EACH(c, d->clauses)
        if (!strcmp(c->name, "defaultmap") && c->argument &&
            (!*c->modifier || text_has_word(c->argument, category) ||
             text_has_word(c->argument, "all")))
            return c->argument;
    return "";
}

static bool target_copies(const directives *ds, const directive *d, const variable *v)
{
    const char *map = default_map(d, v);
    if (lists_variable(d, "map has_device_addr", v->name)) return false;
    if (lists_variable(d, "is_device_ptr", v->name)) return true;
    const bool is_default = !*map || starts_with(map, "default");
    return (is_default ? v->is_scalar : starts_with(map, "firstprivate")) &&
           !is_declared_for_devices(ds, v);
}

/* A loop's reduction leaves the region, unless a clause on the way gives it a copy to end in. */
static bool is_reduced_within(const directives *ds, const directive *region, const variable *v)
{
    FOR_DIRECTIVES_IN(inner, ds, region)
    {
        if (!reduction_of(*inner, v->name, NULL)) continue;
        const directive *between = (*inner)->outer;
        while (between != region && !lists_variable(between, "private", v->name))
            between = between->outer;
        if (between == region) return true;
    }
    return false;
}

static bool compute_region_copies(const directives *ds, const directive *d, const variable *v)
{
    if (!v->is_scalar) return false;
    for (const directive *data = d; data; data = directive_around(data->outer, ANY_DATA))
        if (v->declared_at < data->start && lists_variable(data, NULL, v->name) &&
            !lists_variable(data, "deviceptr", v->name))
            return false;
    return !is_reduced_within(ds, d, v) && !is_declared_for_devices(ds, v);
}

/* ---- Any construct ---- */

static unsigned copy_of_counter(const directive *d, const variable *v)
{
    FOR_EACH(name, d->counters)
        if (!strcmp(*name, v->name))
            return COPY_PRIVATE | (d->leaves & (OMP_SIMD | OMP_LOOP) ? COPY_LAST : 0);
    return 0;
}

static unsigned copy_by_default(const directive *d, const variable *v)
{
    const clause *c = clause_of(d, "default");
    if (!c || !c->argument || v->is_static || lists_variable(d, "shared", v->name)) return 0;
    if (!strcmp(c->argument, "firstprivate")) return COPY_PRIVATE | COPY_FIRST;
    return strcmp(c->argument, "private") ? 0 : COPY_PRIVATE;
}

unsigned copy_made_by(const directives *ds, const directive *d, const variable *v)
{
    if (v->declared_at >= d->start || d->is_implied) return 0;
    if (reduction_of(d, v->name, NULL)) return COPY_PRIVATE | COPY_REDUCED;
    if (lists_variable(d, "private", v->name)) return COPY_PRIVATE;
    unsigned copy = copy_of_counter(d, v);
    if (lists_variable(d, "lastprivate linear", v->name)) copy |= COPY_PRIVATE | COPY_LAST;
    if (lists_variable(d, "firstprivate linear", v->name)) copy |= COPY_PRIVATE | COPY_FIRST;
    if (copy || (copy = copy_by_default(d, v))) return copy;
    const bool is_implied = d->leaves & OMP_TARGET ? target_copies(ds, d, v)
                                                   : d->leaves & (ACC_PARALLEL | ACC_SERIAL) &&
                                                         compute_region_copies(ds, d, v);
    return is_implied ? COPY_PRIVATE | COPY_FIRST | COPY_IMPLIED : 0;
}

bool promises_independence(const directive *d)
{
    if (!(d->leaves & ACC_LOOP)) return d->leaves & OMP_LOOPS && !clause_of(d, "ordered");
    if (clause_of(d, "seq") || clause_of(d, "auto") || directive_around(d, ACC_SERIAL))
        return false;
    return clause_of(d, "independent") || !directive_around(d, ACC_KERNELS);
}
