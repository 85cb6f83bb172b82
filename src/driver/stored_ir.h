/* The IR that an object carries to the link, as a note that is never loaded. Linkers join the notes
 * of exactly the objects that they take, also from archives, under --gc-sections and under LTO. */
#ifndef WEFT_DRIVER_STORED_IR_H
#define WEFT_DRIVER_STORED_IR_H

#include "driver/elf.h"
#include "frontend/c/frontend.h"

#define STORED_IR_SECTION ".note.weft.ir"

/* One file's offers and loops, or its kernels that wait for the link. */
typedef struct {
    const char *file;
    const char *text; /* the unit; "" if it is empty */
    offers offers;
    const char *loops;  /* a unit as in ir/loops.h, or NULL */
    const char *sketch; /* see ir/sketch.h; or NULL */
    words relays;       /* the maths functions that it calls; see math_calls.h */
    bool waits;
    words flags; /* for the code of those kernels and loops */
} stored_ir;
typedef LIST(stored_ir) stored_irs;

byte_string stored_ir_encode(arena *memory, const stored_ir *stored);
/* All in a section's bytes. They point into those. */
stored_irs stored_ir_decode(arena *memory, byte_string notes);
/* The same for the contents of one note: keys and values, each ended by a zero byte. */
stored_ir stored_ir_of_pairs(arena *memory, byte_string pairs);

/* A declaration in C, which puts encoded notes into the object that it is compiled to. */
const char *stored_ir_as_source(arena *memory, byte_string notes);

#endif
