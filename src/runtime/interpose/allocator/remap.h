/* Protecting parts of a mapping splits it, and Linux cannot always join the pieces afterwards. Its
 * mremap then fails, though the program has done nothing wrong. */
#ifndef WEFT_RUNTIME_INTERPOSE_ALLOCATOR_REMAP_H
#define WEFT_RUNTIME_INTERPOSE_ALLOCATOR_REMAP_H

#include <stddef.h>

/* As mremap, for whole pages that are all mapped alike. */
void *remap_in_pieces(char *start, size_t bytes, size_t new_bytes, int flags, void *wanted);

#endif
