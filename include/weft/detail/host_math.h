/* Sends the host code of a kernel file to libweft's correctly rounded functions, so that a direct
 * call of a kernel gives the bits of a launch. weftcc lists them in WEFT_HOST_MATH_. Only symbols
 * are renamed, so the file's own names and warnings stay as they are. */
#ifndef WEFT_DETAIL_HOST_MATH_H
#define WEFT_DETAIL_HOST_MATH_H

#define WEFT_PRAGMA_(text) _Pragma(#text)
#define WEFT_RENAME_(name, ours) WEFT_PRAGMA_(redefine_extname name weft_math_##ours)

/* GCC makes one call of a sine and a cosine, and names it without regard to any declaration. */
#ifdef __clang__
#define WEFT_ALIAS_ WEFT_RENAME_
#else
#define WEFT_ALIAS_(name, ours) __asm__(".weakref " #name ", weft_math_" #ours);
#endif

#ifndef __FAST_MATH__
WEFT_HOST_MATH_
#endif

#endif
