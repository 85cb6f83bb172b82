/* The model test: random operations on memory of every kind, each also done to plain memory that no
 * device ever sees. The two must never differ. */
#ifndef WEFT_TESTS_ALLOCATIONS_MODEL_H
#define WEFT_TESTS_ALLOCATIONS_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_WORDS = 40000 };

enum kind { MALLOC, CALLOC, ALIGNED, STATIC, MAPPED, SHARED, OF_FILE, BUFFER, WRAPPED, STACK };

struct array {
    enum kind kind;
    uint32_t *words, *plain;
    size_t count;
};

struct route {
    const uint32_t *from;
    uint32_t *to;
    uint32_t salt;
};

/* Each thread has a sequence of its own, so a seed fixes all but their interleaving. */
void draw_from(uint64_t start);
uint64_t draw(uint64_t limit);   /* below the limit */
size_t draw_length(size_t most); /* from 1, and as often short as long */

/* Prints how to repeat the run, and exits. */
__attribute__((format(printf, 1, 2))) _Noreturn void model_fail(const char *format, ...);

#define REQUIRE(condition) ((condition) ? (void)0 : model_fail("%s is false", #condition))
#define REQUIRE_OK(call) ((call) == WEFT_OK ? (void)0 : model_fail("%s", weft_error_message()))

/* ---- model_arrays.c ---- */

/* A file of MOST_WORDS, and what it holds. */
extern int noise_file;
extern uint32_t noise[MOST_WORDS];
void noise_create(void);

/* Gives the array new words of any kind but STACK; its `plain` stays. Returns false if they are
 * yet to be initialised. */
bool array_create(struct array *array);
void array_destroy(const struct array *array);

/* By realloc or mremap, or by unmapping its end. Does nothing to kinds that have no such call. */
void array_resize(struct array *array);

/* Gives some of a mapping's pages back to the system. */
void array_clear_pages(const struct array *array);

/* False if the array cannot be given to mprotect. */
bool array_protect(const struct array *array, int protection);

void array_compare(const struct array *array, const uint32_t *got, size_t first, size_t count);

#endif
