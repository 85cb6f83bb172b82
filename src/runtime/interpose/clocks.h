/* The wrappers of clocks. */
#ifndef WEFT_RUNTIME_INTERPOSE_CLOCKS_H
#define WEFT_RUNTIME_INTERPOSE_CLOCKS_H

/* Finishes the thread's loops, unless the code at that address is Weft's or a driver's. */
void clock_is_read(void *caller);

#endif
