/* A program's data clauses, as hints. There is one memory, so they change no value. But on a named
 * device they start it and send what they map, where the program expects to pay for that. */
#ifndef WEFT_RUNTIME_LOOPS_HINTS_H
#define WEFT_RUNTIME_LOOPS_HINTS_H

/* Listens to the loaded objects' calls of GCC's OpenMP library. It takes the loader's lock. */
void hints_bind(void);

#endif
