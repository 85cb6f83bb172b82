/* The contract between a kernel's entry for Fortran and libweft_fortran. Nothing here is public. */
#ifndef WEFT_DETAIL_FORTRAN_H
#define WEFT_DETAIL_FORTRAN_H

#include <weft/abi.h>
#include <weft/weft.h>

/* descriptors[a] is the CFI_cdesc_t of the kernel's array a, or NULL if it has none. It is weak, so
 * that only programs that are written in Fortran need the library. */
__attribute__((__weak__, __visibility__("default"))) void
weft_fortran_launch(struct weft_queue *queue, const weft_abi_kernel *kernel,
                    const weft_range *range, void *arguments, const void *const *descriptors,
                    int32_t *stat);

/* A parameter of type bool, for which Fortran may give a logical of any kind. */
typedef struct weft_fortran_logical {
    const char *name;
    const void *descriptor;
    uint32_t offset; /* in the block: of the value, or of the pointer to an array or a result */
} weft_fortran_logical;

/* The same, for a kernel with such parameters. It completes the block and `descriptors`. */
__attribute__((__weak__, __visibility__("default"))) void
weft_fortran_launch_logicals(struct weft_queue *queue, const weft_abi_kernel *kernel,
                             const weft_range *range, void *arguments, const void **descriptors,
                             const weft_fortran_logical *logicals, uint32_t count, int32_t *stat);

/* A linker drops a library that only weak symbols name, as when C made the queue and the range. */
#define WEFT_NEED_FORTRAN_()                                                                       \
    if (!weft_fortran_launch)                                                                      \
    WEFT_CHECK(weft_error_set(WEFT_ERROR_INVALID, "a launch from Fortran needs its library; link " \
                                                  "with -Wl,--no-as-needed -lweft_fortran"))

#endif
