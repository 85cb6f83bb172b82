/* What Fortran cannot do itself: end as WEFT_CHECK does, pass variable arguments, use a FILE. */
#include "arrays.h"

WEFT_API void weft_fortran_conclude(weft_status status, weft_status *stat)
{
    conclude(status, stat);
}

WEFT_API void weft_fortran_error_set(const CFI_cdesc_t *message)
{
    weft_error_set(WEFT_ERROR_INVALID, "%.*s", (int)message->elem_len, (char *)message->base_addr);
}

/* The caller frees the text, even after a failure. */
WEFT_API weft_status weft_fortran_profile_table(char **text)
{
    size_t bytes;
    *text = NULL;
    FILE *stream = open_memstream(text, &bytes);
    const weft_status status = stream ? weft_profile_print(stream) : WEFT_OK;
    if (stream && fclose(stream) == 0 && *text) return status;
    return weft_error_set(WEFT_ERROR_MEMORY, "weft_profile_print: out of memory");
}
