/* An inspection costs far more than a launch's other checks, so its answer is kept with the bytes
 * of the arguments that it turned on. */
#include "runtime/queue/scratch.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/core/lock.h"
#include "runtime/jit/inspect.h"
#include "support/text.h"

enum { REMEMBERED = 16, SEEN_BEFORE_WIDENING = 3 };

struct answer {
    bool is_proven;
    struct text reason;
    bool *matters;
    unsigned char arguments[]; /* and then what `matters` points to */
};

struct scratch_answers {
    size_t count;
    struct answer *ring[REMEMBERED];
};

static bool holds_for(const struct answer *answer, const unsigned char *arguments, size_t bytes)
{
    for (size_t k = 0; k < bytes; k++)
        if (answer->matters[k] && answer->arguments[k] != arguments[k]) return false;
    return true;
}

static weft_status inspect(struct answer *answer, const weft_abi_kernel *kernel)
{
    runtime_unlock();
    answer->reason = (struct text){""};
    const weft_status status =
        jit_inspect(kernel, answer->arguments, answer->matters, &answer->reason);
    answer->is_proven = !*answer->reason.string;
    runtime_lock();
    return status;
}

/* An argument that keeps changing, such as the number of the step, may not matter to the proof. */
static weft_status find_answer(struct answer *answer, const struct answer *earlier,
                               const weft_abi_kernel *kernel)
{
    if (earlier) {
        for (size_t k = 0; k < kernel->argument_bytes; k++)
            answer->matters[k] =
                !earlier->matters[k] || earlier->arguments[k] == answer->arguments[k];
        TRY(inspect(answer, kernel));
        if (answer->is_proven) return WEFT_OK;
    }
    memset(answer->matters, true, kernel->argument_bytes);
    return inspect(answer, kernel);
}

static weft_status verdict_of(const struct answer *answer, const weft_abi_kernel *kernel)
{
    if (answer->is_proven) return WEFT_OK;
    return fail(WEFT_ERROR_INVALID, "%s: %s", kernel->name, answer->reason.string);
}

weft_status launch_check_scratch(struct scratch_answers **answers, const struct launch *launch)
{
    const weft_abi_kernel *kernel = launch->kernel;
    const size_t bytes = kernel->argument_bytes;
    if (!*answers && !(*answers = calloc(1, sizeof **answers))) return fail_out_of_memory();
    struct scratch_answers *all = *answers;
    for (size_t k = 0; k < REMEMBERED && all->ring[k]; k++)
        if (holds_for(all->ring[k], launch->arguments, bytes))
            return verdict_of(all->ring[k], kernel);

    struct answer *answer = malloc(sizeof *answer + 2 * bytes);
    if (!answer) return fail_out_of_memory();
    answer->matters = (bool *)mempcpy(answer->arguments, launch->arguments, bytes);
    const struct answer *earlier =
        all->count >= SEEN_BEFORE_WIDENING ? all->ring[(all->count - 1) % REMEMBERED] : NULL;
    const weft_status status = find_answer(answer, earlier, kernel);
    if (status != WEFT_OK) {
        free(answer);
        return status;
    }
    struct answer **slot = &all->ring[all->count++ % REMEMBERED];
    free(*slot);
    *slot = answer;
    return verdict_of(answer, kernel);
}
