/* A library that makes one call fail, linked into a program or preloaded. It counts only calls made
 * for Weft and the program, since drivers and OpenMP runtimes abort when their own fail.
 *
 *   FAULT_KIND     memory, pages, driver or file: the calls to count
 *   FAULT_AT       the number of the one that fails, from 1
 *   FAULT_LASTS    if 1, so do all later ones
 *   FAULT_REPORT   a file that gets, at exit, the count of calls and of what is still held */
#ifndef WEFT_TESTS_FAULTS_INJECT_H
#define WEFT_TESTS_FAULTS_INJECT_H

#include <dlfcn.h>
#include <stdbool.h>

/* For the program: from now on nothing is counted, and nothing fails. */
void faults_end(void);

/* The rest is for the library's own files. */

typedef enum { FAULT_MEMORY, FAULT_PAGES, FAULT_DRIVER, FAULT_FILE } fault_kind;
typedef enum { HELD_BLOCKS, HELD_MAPPINGS, HELD_FILES, HELD_HANDLES, HELD_KINDS } held_kind;

#define CALLER __builtin_return_address(0)
#define NEXT(name) ((__typeof__(&(name)))real_dlsym(RTLD_NEXT, #name))

/* Above zero while a thread runs for a driver or the like. */
extern _Thread_local int foreign_depth __attribute__((tls_model("initial-exec")));

void *real_dlsym(void *library, const char *name);
bool is_ours(const void *caller);
/* Counts one of our calls, and says whether it is to fail. */
bool fault_strikes(fault_kind kind);
void note_held(held_kind kind, long change);

#endif
