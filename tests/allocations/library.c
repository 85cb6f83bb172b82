/* A shared library with variables of its own. */
#include <stdint.h>
#include <stdlib.h>

uint32_t library_words[40000];
const uint32_t library_constants[5000] = {1, 2, 3};

uint32_t *library_hidden_words(void)
{
    static uint32_t words[30000];
    return words;
}

void *library_malloc(size_t bytes)
{
    return malloc(bytes);
}

void library_free(void *block)
{
    free(block);
}
