/* The C front end, as the driver sees it. Nothing outside this folder knows libclang.
 *
 * Kernels are lowered from the text that the user's own compiler preprocessed, so macros,
 * conditions and _Pragma mean what they mean to that compiler. Whatever libclang then works out
 * from the text, such as a layout or a constant, is noted as an assumption, which the same compiler
 * is asked to assert. */
#ifndef WEFT_FRONTEND_C_FRONTEND_H
#define WEFT_FRONTEND_C_FRONTEND_H

#include "ir/ir.h"
#include "support/words.h"

typedef struct c_source c_source;

/* How complex numbers are multiplied and divided: by Annex G, by the usual formulas, or neither. */
typedef enum { COMPLEX_FULL, COMPLEX_LIMITED, COMPLEX_OTHER } complex_range;

/* How the user's compiler reads C. */
typedef struct {
    words arguments;         /* for libclang */
    words written_arguments; /* more, for the file as it was written */
    bool is_gcc, has_unsigned_bit_fields, zeroes_variables;
    bool makes_integers_complex; /* in z * 2, where C keeps the 2 real */
    complex_range complex_range;
    bool has_gnu_inline, has_openmp, has_openacc;
    bool imports;    /* a call may go to another file; see ir/link.h */
    const char *tag; /* sets the aliases of this file's static variables apart from others' */
} c_reading;

/* chains.c: refuses the text of a file with kernels if it holds a sum or a product far past the
 * limit on nesting, and returns whether it is worth parsing. NULL is. */
bool chains_are_short(ir_unit *unit, const char *text);

/* pragmas.c: whether a preprocessed text has OpenACC, or OpenMP's `target`. */
bool has_offload_directive(const char *text);

/* ---- source.c ---- */

/* The source may hold errors. Without `path`, the file as written is not read, so columns are those
 * of the preprocessed text, and it has no inclusions and no interface. NULL after a message. */
c_source *source_parse(arena *memory, const c_reading *reading, const char *path,
                       const char *preprocessed_path);
void source_release(c_source *source);

/* All of the preprocessed text. */
const char *source_text(const c_source *source);

typedef struct {
    const char *path, *text;
    size_t bytes;
    bool is_system;
} source_file;
typedef LIST(source_file) source_files;

/* The file itself, and all that it includes. */
source_files source_inclusions(const c_source *source);

/* ---- triage.c ---- */

bool source_defines_kernels(const c_source *source);
/* The functions that it defines, and its variables at file scope, outside system headers. */
words source_definitions(arena *memory, const c_source *source);
/* Reports those of libclang's errors that could change a kernel, or in a file that seems to have
 * none, hide one. The rest are for the user's compiler to judge. */
void report_errors(ir_unit *unit, c_source *source, bool has_kernels);

/* unit.c: fills unit->kernels. After a refusal it holds those that are whole enough for the passes,
 * which may refuse more. */
void lower_unit(ir_unit *unit, c_source *source);

/* A function that the file's object defines for other files. */
typedef struct {
    const char *symbol;
    bool is_weak;
    const char *reasons; /* why no device can run it, a line for each; or NULL */
    bool suits_loops;    /* they keep it only from WEFT_KERNELs */
} offer;
typedef LIST(offer) offers;

/* unit.c: lists them, and makes those that devices can run the entries of a unit that keeps its
 * errors. If it has any already, they are the reasons for all. */
offers lower_offers(ir_unit *unit, c_source *source);
/* Gives the unit's errors from the `first` on as the reasons of each that has none. */
void refuse_offers(ir_unit *unit, offers list, int first);

/* ---- ../directives: a program's loops ---- */

/* What the file's own code needs, so that it calls its loops' hooks. */
typedef struct host_plan host_plan;

typedef struct {
    const char *sketch; /* see ir/sketch.h */
    const host_plan *plan;
} host_code;

/* Makes each a kernel as in ir/loops.h, of a unit that keeps its errors. If it has any already,
 * they are the reasons for all. */
host_code lower_loops(ir_unit *unit, c_source *source);
/* Keeps them all on the host, for the unit's errors from the `first` on. */
void refuse_loops(ir_unit *unit, int first);
/* The same, for each that the verifier rejects. */
void refuse_broken_loops(ir_unit *unit);
/* Whether another text of the same file has the same directives. */
bool source_takes_plan(const c_source *source, const host_plan *plan);
/* A kernel's refusal, without the advice and the words that only suit a WEFT_KERNEL. */
const char *reason_for_loop(arena *memory, const char *message);

/* ---- linkage.c and amend.c: what the file's own code must have added ---- */

/* A static variable, and the hidden symbol by which the IR names it. */
typedef struct {
    const char *alias, *name;
    const char *typed_like; /* AddressSanitizer takes an alias's size for the variable's */
    const char *function;   /* that declares it, or NULL */
    int ordinal;            /* among that function's of the same name */
    bool is_thread_local;
} shared_static;
typedef LIST(shared_static) shared_statics;

/* Those that lowering has met. Some may be repeated. */
shared_statics source_shared_statics(const c_source *source);

/* The preprocessed text with those aliases, the hooks of any plan, and perhaps with the marks of
 * stack arrays, for which it must have <weft/detail/marks.h>. NULL if it needs none of the marks,
 * or nothing at all. */
const char *source_amended(c_source *source, shared_statics statics, const host_plan *plan,
                           bool with_marks);

/* ---- assumptions.c ---- */

/* The preprocessed text, with an assertion for each assumption. */
const char *assumptions_as_assertions(const c_source *source);
/* Reports those that failed, given the compiler's messages about that text, in English. False if
 * the compiler did not get to its end. */
bool report_failed_assumptions(ir_unit *unit, c_source *source, const char *messages);

/* ---- header/ and module/. Both write from libclang's tree rather than from the IR, since they
 * must keep the user's own names for types. ---- */

typedef struct {
    const char *header;    /* NAME.weft.h */
    const char *launchers; /* a whole C file, to be compiled with the user's flags */
    words own_macros; /* defined, they keep headers from repeating this file's types to it, and give
                         it Weft's complex functions */
    const struct fortran_kernels *for_fortran; /* it lasts as long as the source */
} host_interface;

/* For a unit that has been through the common passes, whose header goes to `folder`. The launchers
 * are for a folder in that. */
host_interface describe_interface(ir_unit *unit, const c_source *source, const char *folder);

/* The one of own_macros that is known before the file is read. */
const char *own_source_macro(arena *memory, const char *path);

/* NAME.weft.f90. A kernel that Fortran cannot call is left out, with a warning. */
const char *write_fortran_module(ir_unit *unit, const host_interface *interface);

#endif
