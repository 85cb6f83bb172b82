/* A buffer that the program gives to a stream. glibc reads and writes it directly at any later
 * call, so it is held until the stream is closed or gets another. */
#include <stdio.h>

#include "runtime/interpose/ledger.h"
#include "runtime/interpose/wrapper.h"

static struct ledger buffers;

WRAPPER(int, setvbuf, (FILE * stream, char *buffer, int mode, size_t bytes))
{
    /* A change of mode alone keeps the buffer. */
    if (!buffer && mode != _IONBF) return NEXT(setvbuf)(stream, buffer, mode, bytes);
    struct ledger_entry *chain = NULL;
    if (mode != _IONBF) ledger_extend(&buffers, &chain, host_range_of(buffer, bytes, true));
    ledger_hold(chain);
    const int result = NEXT(setvbuf)(stream, buffer, mode, bytes);
    if (result != 0) {
        ledger_drop(&buffers, chain);
        return result;
    }
    ledger_end(&buffers, (uintptr_t)stream, 0, LEDGER_NOW);
    ledger_put(&buffers, (uintptr_t)stream, 0, chain);
    return 0;
}

WRAPPER(void, setbuffer, (FILE * stream, char *buffer, size_t bytes))
{
    wrap_setvbuf(stream, buffer, buffer ? _IOFBF : _IONBF, bytes);
}

WRAPPER(void, setbuf, (FILE * stream, char *buffer))
{
    wrap_setbuffer(stream, buffer, BUFSIZ);
}

static int close_with(int (*close_stream)(FILE *), FILE *stream)
{
    struct ledger_entry *chain = ledger_take(&buffers, (uintptr_t)stream, 0, LEDGER_NOW);
    if (!chain) return close_stream(stream);
    const int result = close_stream(stream);
    ledger_drop(&buffers, chain);
    return result;
}

WRAPPER(int, fclose, (FILE * stream))
{
    return close_with(NEXT(fclose), stream);
}

WRAPPER(int, pclose, (FILE * stream))
{
    return close_with(NEXT(pclose), stream);
}
