/* The complex types in a NAME.weft.h. C++ lays its own out as C does, and on x86-64 and AArch64
 * passes them alike. Nothing here is public. */
#ifndef WEFT_DETAIL_COMPLEX_TYPES_H
#define WEFT_DETAIL_COMPLEX_TYPES_H

#ifdef __cplusplus
extern "C++" {
#include <complex>
}
typedef std::complex<float> weft_complex_float_;
typedef std::complex<double> weft_complex_double_;
#else
typedef float _Complex weft_complex_float_;
typedef double _Complex weft_complex_double_;
#endif

#endif
