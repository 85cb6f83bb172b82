/* The host pages behind an allocated buffer. */
#ifndef WEFT_SUPPORT_PAGES_H
#define WEFT_SUPPORT_PAGES_H

#include <stdbool.h>
#include <stddef.h>

struct pages {
    char *start; /* NULL for none */
    size_t bytes;
};

/* Maps zeros and touches none. Returns where the data starts, or NULL with errno set. */
char *pages_map(size_t bytes, struct pages *pages);

/* Gives back the memory but keeps the addresses, which then fault. */
void pages_revoke(struct pages *pages);

void pages_unmap(struct pages *pages);

enum { PAGES_PROBE_BYTES = 1 << 20 };

/* Whether at most PAGES_PROBE_BYTES of mapped pages are known to hold zeros. It takes no page. */
bool pages_are_blank(const char *start, size_t bytes);

#endif
