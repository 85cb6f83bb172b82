/* Launches of kernels that take a bool. Fortran's default logical is wider, so a value is narrowed,
 * and an array or a result is launched as a narrow copy, which is widened again afterwards. The
 * copy is not a buffer, so the launch has finished with it on return. logical(c_bool) is used in
 * place. */
#include <weft/detail/fortran.h>

#include "arrays.h"

typedef struct {
    const CFI_cdesc_t *wide; /* NULL if there is no copy */
    bool is_written;
    CFI_CDESC_T(CFI_MAX_RANK) narrow;
} copy;

/* Makes the host's elements current, if they are a buffer's. That they are not is no failure, and
 * so must leave the thread's message as it was. */
static weft_status bring_home(const void *address, bool is_written)
{
    char *message = strdup(weft_error_message());
    if (!message) return weft_error_set(WEFT_ERROR_MEMORY, "out of memory");
    weft_status status = weft_buffer_access(address, is_written ? WEFT_READ_WRITE : WEFT_READ);
    if (status == WEFT_ERROR_INVALID) {
        weft_error_set(status, "%s", message);
        status = WEFT_OK;
    }
    free(message);
    return status;
}

static weft_status narrow(const weft_abi_kernel *kernel, const CFI_cdesc_t *wide, copy *c)
{
    const size_t count = element_count(wide);
    const weft_status status = count ? bring_home(wide->base_addr, c->is_written) : WEFT_OK;
    if (status != WEFT_OK) return status;
    bool *values = malloc(count + 1);
    if (!values)
        return weft_error_set(WEFT_ERROR_MEMORY, "%s: no memory to convert %zu logicals",
                              kernel->name, count);
    for (size_t k = 0; k < count; k++)
        values[k] = logical_read((const char *)wide->base_addr + k * wide->elem_len);

    c->wide = wide;
    memcpy(&c->narrow, wide, sizeof *wide + (size_t)wide->rank * sizeof *wide->dim);
    c->narrow.base_addr = values;
    c->narrow.elem_len = sizeof *values;
    c->narrow.type = CFI_type_Bool;
    for (int d = 0; d < wide->rank; d++) c->narrow.dim[d].sm /= (CFI_index_t)wide->elem_len;
    return WEFT_OK;
}

static void widen(const copy *c)
{
    const bool *values = c->narrow.base_addr;
    const size_t bytes = c->wide->elem_len;
    for (size_t k = 0, count = element_count(c->wide); k < count; k++)
        logical_write((char *)c->wide->base_addr + k * bytes, bytes, values[k]);
}

static weft_status refuse(const weft_abi_kernel *kernel, const weft_fortran_logical *parameter,
                          const char *why)
{
    return weft_error_set(WEFT_ERROR_INVALID, "%s: parameter \"%s\" %s", kernel->name,
                          parameter->name, why);
}

static weft_status pass(weft_queue *queue, const weft_abi_kernel *kernel,
                        const weft_fortran_logical *parameter, char *arguments,
                        const void **descriptors, copy *c)
{
    const CFI_cdesc_t *given = parameter->descriptor;
    uint32_t a = 0;
    while (a < kernel->array_count && kernel->arrays[a].offset != parameter->offset) a++;
    const weft_abi_array *array = a < kernel->array_count ? &kernel->arrays[a] : NULL;
    if (!is_logical(given)) return refuse(kernel, parameter, "is a bool, so it takes a logical");
    if (given->rank && !(array && array->rank))
        return refuse(kernel, parameter, "takes one logical, and not an array");
    if (!array) {
        arguments[parameter->offset] = (char)logical_read(given->base_addr);
        return WEFT_OK;
    }

    /* The launch itself refuses a section with gaps. */
    if (given->elem_len == sizeof(bool) || !given->base_addr || !is_contiguous(given))
        return WEFT_OK;
    if (weft_queue_is_recording(queue))
        return refuse(kernel, parameter,
                      "is converted by each launch, which a graph cannot record; make it a buffer "
                      "of logical(c_bool)");
    c->is_written = array->reduction || array->access & WEFT_ABI_WRITES;
    const weft_status status = narrow(kernel, given, c);
    if (status != WEFT_OK) return status;
    descriptors[a] = &c->narrow;
    memcpy(arguments + array->offset, &c->narrow.base_addr, sizeof c->narrow.base_addr);
    return WEFT_OK;
}

void weft_fortran_launch_logicals(weft_queue *queue, const weft_abi_kernel *kernel,
                                  const weft_range *range, void *arguments,
                                  const void **descriptors, const weft_fortran_logical *logicals,
                                  uint32_t count, int32_t *stat)
{
    copy copies[count];
    weft_status status = WEFT_OK;
    uint32_t passed = 0;
    for (; passed < count && status == WEFT_OK; passed++) {
        copies[passed].wide = NULL;
        status = pass(queue, kernel, &logicals[passed], arguments, descriptors, &copies[passed]);
    }
    if (status == WEFT_OK)
        weft_fortran_launch(queue, kernel, range, arguments, descriptors, &status);
    for (const copy *c = copies; c < copies + passed; c++) {
        if (!c->wide) continue;
        if (status == WEFT_OK && c->is_written) widen(c);
        free(c->narrow.base_addr);
    }
    conclude(status, stat);
}
