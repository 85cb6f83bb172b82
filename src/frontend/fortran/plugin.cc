/* The plugin's entry. It waits until gfortran has made GENERIC of the whole file, and so sees each
 * type, bound and clause as the user's own compiler resolved it. Its arguments:
 *
 *     output=FILE   gets the contents of a note; see driver/stored_ir.c
 *     tag=HEX  debugging  vendor-math      as in ir_unit
 *
 * shapes.h reads gfortran's idioms, lower.h makes IR of them, and host.h finds the loops. */
#include "host.h"

#include <diagnostic-core.h>
#include <opts.h>
#include <plugin-version.h>
#include <toplev.h>

/* NOLINTNEXTLINE(misc-use-internal-linkage): GCC looks for it. */
int plugin_is_GPL_compatible;

namespace weft
{

static void (*parse_fortran)();
static const plugin_name_args *given;

static ir_unit *new_unit(arena *memory)
{
    ir_unit *unit = ARENA_NEW(memory, ir_unit);
    unit->memory = memory;
    unit->file = main_input_filename;
    unit->tag = "0";
    unit->wraps = flag_wrapv;
    unit->rounds_dynamically = flag_rounding_math;
    unit->contracts = flag_fp_contract_mode == FP_CONTRACT_FAST;
#ifdef TARGET_80387
    unit->is_x86_64 = true;
#endif
    for (int k = 0; k < given->argc; k++) {
        const string key = given->argv[k].key;
        if (key == "tag") unit->tag = given->argv[k].value;
        if (key == "debugging") unit->debugging = true;
        if (key == "vendor-math") ir_set_integer(unit, &unit->attributes, "vendor_math", 1);
    }
    for (unsigned k = 0; k < save_decoded_options_count; k++)
        if (save_decoded_options[k].opt_index == OPT_ffile_prefix_map_)
            push(unit, unit->prefix_maps, save_decoded_options[k].arg);
    return unit;
}

static void put_pair(FILE *out, const char *key, const string &value)
{
    fprintf(out, "%s%c%s%c", key, 0, value.c_str(), 0);
}

static void put_unit(FILE *out, const char *key, ir_unit *unit)
{
    fprintf(out, "%s%c", key, 0);
    if (unit->kernels.count || unit->entries.count) ir_print(unit, true, out);
    fputc(0, out);
}

static void offer_procedure(unit_state &file, tree decl, FILE *out)
{
    ir_unit *unit = file.unit;
    procedure made = lower_procedure(file, decl);
    ir_unit alone = *unit;
    alone.entries = {&made.function, 1, 1};
    if (const char *fault = made.refusals.empty() ? ir_verify(&alone) : nullptr)
        made.refusals.push_back({made.function->place, string("Weft misread it: ") + fault});
    put_pair(out, DECL_WEAK(decl) ? "weak" : "defines", symbol_of(decl));
    string reasons;
    for (const refusal &each : made.refusals) reasons += "\n    " + text_of(unit, each);
    if (!reasons.empty()) return put_pair(out, "reasons", reasons);
    made.function->linkage = LINKAGE_ENTRY;
    ir_set_text(unit, &made.function->attributes, "symbol", keep(unit, symbol_of(decl)));
    push(unit, unit->entries, made.function);
}

/* gfortran vectorises calls of exp and its kin through glibc's libmvec, even without fast math.
 * Only scalar calls are relayed to Weft's functions. */
static void forget_vector_math()
{
    for (int k = 0; k < END_BUILTINS; k++)
        if (tree decl = builtin_decl_explicit(built_in_function(k)))
            DECL_ATTRIBUTES(decl) = remove_attribute("omp declare simd", DECL_ATTRIBUTES(decl));
}

static void read_file(FILE *out)
{
    trees functions;
    cgraph_node *node;
    FOR_EACH_FUNCTION(node)
    if (DECL_SAVED_TREE(node->decl)) functions.push_back(node->decl);
    std::sort(functions.begin(), functions.end(), [](tree a, tree b) {
        return std::make_pair(DECL_SOURCE_LINE(a), DECL_UID(a)) <
               std::make_pair(DECL_SOURCE_LINE(b), DECL_UID(b));
    });

    arena *memory = arena_create();
    unit_state offers = {new_unit(memory), {}, {}, {}}, loops = {new_unit(memory), {}, {}, {}};
    host_plan plan;
    for (tree each : functions) {
        /* Those that gfortran writes for derived types have names such as __copy_t. */
        if (TREE_PUBLIC(each) && !MAIN_NAME_P(DECL_NAME(each)) && !begins(name_of(each), "__"))
            offer_procedure(offers, each, out);
        if (!begins(name_of(each), "__")) survey_procedure(loops, each, plan);
    }
    add_hooks(plan);
    if (!ir_attribute_of(loops.unit->attributes, "vendor_math")) forget_vector_math();
    for (tree each : functions) mark_stack_arrays(each);
    if (loops.unit->kernels.count) put_unit(out, "loops", loops.unit);
    put_pair(out, "sketch", plan.sketch);
    put_unit(out, "ir", offers.unit);
    arena_destroy(memory);
}

static void parse_and_read()
{
    parse_fortran();
    if (seen_error() || flag_syntax_only || flag_preprocess_only) return;
    for (int k = 0; k < given->argc; k++) {
        if (strcmp(given->argv[k].key, "output") != 0) continue;
        FILE *out = fopen(given->argv[k].value, "w");
        if (out) read_file(out);
        if (!out || fclose(out)) error("cannot write %s: %m", given->argv[k].value);
    }
}

} // namespace weft

/* GCC's own check also compares how it was configured, which conda-forge's builds change. */
int plugin_init(plugin_name_args *plugin_info, plugin_gcc_version *version)
{
    if (strcmp(version->basever, gcc_version.basever) != 0) return 1;
    if (!lang_GNU_Fortran()) return 0;
    weft::given = plugin_info;
    weft::parse_fortran = lang_hooks.parse_file;
    lang_hooks.parse_file = weft::parse_and_read;
    return 0;
}
