/* Writes NAME.weft.f90. Like the header, it depends on no kernel's body, and each interface binds
 * to a symbol that ends in a hash of the kernel's signature, so a stale module does not link. */
#include <string.h>

#include "frontend/c/header/preamble.h"
#include "frontend/c/module/fortran.h"
#include "frontend/c/module/types.h"
#include "ir/build.h"
#include "support/files.h"

enum { COLUMNS = 100 };

/* What the module imports, what its launchers call their own arguments, and what no type may be
 * called. */
static const char imported[] = "c_bool c_double c_float c_int8_t c_int16_t c_int32_t c_int64_t "
                               "c_double_complex c_float_complex c_null_ptr c_ptr weft weft_exact "
                               "weft_loc weft_queue weft_range "
                               "iso_c_binding queue range stat";
static const char intrinsic[] = "character complex doublecomplex doubleprecision ibset integer "
                                "logical real";

typedef struct {
    const fortran_kernel *source;
    fortran_name *name;
    const char *obstacle;
} launcher;

static CXCursor parameter_at(const launcher *l, int k)
{
    return clang_Cursor_getArgument(l->source->cursor, (unsigned)k);
}

static const char *name_at(arena *memory, const launcher *l, int k)
{
    const char *name = cursor_name(memory, parameter_at(l, k));
    return *name ? name : arena_format(memory, "unnamed%d", k);
}

static CXType element_at(const launcher *l, int k)
{
    return parameter_element(clang_getCursorType(parameter_at(l, k)));
}

static launcher plan_launcher(ir_unit *unit, fortran_types *known, const fortran_kernel *source)
{
    arena *memory = unit->memory;
    const ir_function *function = source->kernel->function;
    const char *name = arena_format(memory, "%s_launch", function->name);
    launcher l = {.source = source, .name = scope_add(memory, &known->scope, name)};
    for (int k = source->kernel->dimensions; k < function->parameters.count; k++) {
        l.obstacle = fortran_obstacle(memory, element_at(&l, k), name_at(memory, &l, k));
        if (!l.obstacle) continue;
        ir_warning(unit, function->parameters.items[k]->place,
                   "Fortran cannot call %s, since %s; use plain structs of numbers, or launch it "
                   "from C",
                   name, l.obstacle);
        return l;
    }
    for (int k = source->kernel->dimensions; k < function->parameters.count; k++)
        gather_fortran_types(known, element_at(&l, k),
                             arena_format(memory, "%s_%s", function->name, name_at(memory, &l, k)));
    return l;
}

/* ---- Interfaces ---- */

static bool is_read_only(CXCursor parameter)
{
    CXType type = clang_getCanonicalType(clang_getCursorType(parameter));
    if (type.kind == CXType_Pointer) type = clang_getPointeeType(type);
    for (; !clang_isConstQualifiedType(type); type = clang_getArrayElementType(type))
        if (clang_getArrayElementType(type).kind == CXType_Invalid) return false;
    return true;
}

/* An array without extents may have any rank, or be one element to count from. */
static const char *shape_of(arena *memory, const ir_var *parameter)
{
    if (!has_fortran_descriptor(parameter)) return "";
    if (!parameter->extents.count) return "(..)";
    return arena_format(memory, "(%.*s)", 3 * parameter->extents.count - 2,
                        ":, :, :, :, :, :, :, :");
}

static void declare_dummy(const fortran_types *known, const launcher *l, int k,
                          const fortran_name *name, FILE *out)
{
    arena *memory = known->memory;
    const ir_var *parameter = l->source->kernel->function->parameters.items[k];
    const char *use = parameter->type->kind != TYPE_POINTER ? "intent(in)"
                      : is_read_only(parameter_at(l, k))    ? "intent(in), target"
                                                            : "intent(inout), target";
    note_renaming(name, 6, out);
    const bool is_logical = takes_any_logical(parameter);
    const char *type = is_logical ? "type(*)" : fortran_type_name(known, element_at(l, k));
    if (is_logical)
        fprintf(out, "      ! A logical%s of any kind:\n",
                parameter->extents.count ? " array" : "");
    declare_in_fortran(6, arena_format(memory, "%s, %s", type, use),
                       arena_format(memory, "%s%s", name->text, shape_of(memory, parameter)), out);
}

static void write_heading(const launcher *l, const fortran_scope *dummies, FILE *out)
{
    note_renaming(l->name, 4, out);
    int column = fprintf(out, "    subroutine %s(queue, range,", l->name->text);
    FOR_EACH(name, dummies->names) {
        const bool wraps =
            column + (int)strlen((*name)->text) + (int)strlen(" , stat) &") > COLUMNS;
        column =
            (wraps ? -3 : column) + fprintf(out, wraps ? " &\n        %s," : " %s,", (*name)->text);
    }
    fprintf(out, " stat) &\n        bind(c, name=\"%s\")\n", l->source->symbol);
}

static void write_interface(const fortran_types *known, const launcher *l, FILE *out)
{
    arena *memory = known->memory;
    const ir_kernel *kernel = l->source->kernel;
    fortran_scope dummies = {.reserved = words_split(memory, imported)};
    WORDS_ADD(memory, &dummies.reserved, l->name->text);
    FOR_EACH(each, known->types) {
        if (each->name) WORDS_ADD(memory, &dummies.reserved, each->name->text);
    }
    for (int k = kernel->dimensions; k < kernel->function->parameters.count; k++)
        scope_add(memory, &dummies, name_at(memory, l, k));
    scope_spell(memory, &dummies);

    fprintf(out, "  public :: %s\n  interface\n", l->name->text);
    write_heading(l, &dummies, out);
    fputs("      import\n"
          "      type(weft_queue), intent(in) :: queue\n"
          "      type(weft_range), intent(in) :: range\n",
          out);
    for (int k = 0; k < dummies.names.count; k++)
        declare_dummy(known, l, kernel->dimensions + k, dummies.names.items[k], out);
    fputs("      integer(c_int32_t), intent(out), optional :: stat\n"
          "    end subroutine\n  end interface\n\n",
          out);
}

/* Without it, a call would compile as one of an external procedure. */
static void write_placeholder(const launcher *l, FILE *out)
{
    fprintf(out, "  ! Not callable, since %.105s.\n", l->obstacle);
    fprintf(out, "  logical, parameter, public :: %s = .false.\n\n", l->name->text);
}

const char *write_fortran_module(ir_unit *unit, const host_interface *interface)
{
    arena *memory = unit->memory;
    const char *name =
        fortran_spelling(memory, arena_format(memory, "%s_weft", path_stem(memory, unit->file)));
    fortran_types known = {.memory = memory, .scope.reserved = words_split(memory, imported)};
    words_join(memory, &known.scope.reserved, words_split(memory, intrinsic));
    WORDS_ADD(memory, &known.scope.reserved, name);
    LIST(launcher) launchers = {0};
    FOR_EACH(kernel, interface->for_fortran->list)
        LIST_PUSH(memory, launchers, plan_launcher(unit, &known, kernel));
    scope_spell(memory, &known.scope);

    arena_text text;
    FILE *out = arena_open_text(&text);
    fprintf(out,
            "! Launchers, written by weftcc from a kernel file. Do not edit.\n"
            "module %s\n"
            "  use, intrinsic :: iso_c_binding, only: c_bool, c_double, c_float, c_int8_t, &\n"
            "    c_int16_t, c_int32_t, c_int64_t, c_double_complex, c_float_complex, c_null_ptr, "
            "c_ptr\n"
            "  use weft, only: weft_exact, weft_loc, weft_queue, weft_range\n"
            "  implicit none\n  private\n\n",
            name);
    define_fortran_types(&known, out);
    FOR_EACH(l, launchers) {
        if (l->obstacle)
            write_placeholder(l, out);
        else
            write_interface(&known, l, out);
    }
    fputs("end module\n", out);
    return arena_close_text(memory, &text);
}
