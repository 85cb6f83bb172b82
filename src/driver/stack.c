/* The work moves to one thread with a large stack, and takes the signals with it. Weft's own limits
 * keep its stages well within that stack. libclang has none, and parses before Weft can count, so
 * the end of the stack is guarded too. */
#include "driver/stack.h"

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/files.h"

enum { STACK_BYTES = 1 << 30, GUARD_BYTES = 1 << 20, HANDLER_STACK_BYTES = 1 << 16 };

typedef struct {
    char handler_stack[HANDLER_STACK_BYTES]; /* first, since the handler finds the rest by it */
    command_runner *run;
    const options *given;
    workspace *space;
    int status;
    sigset_t mask;
    const char *stack_end, *refusal;
    struct sigaction on_other_faults;
} task;

static void refuse_overflow(int number, siginfo_t *fault, void *context)
{
    (void)context;
    stack_t own;
    sigaltstack(NULL, &own);
    const task *t = own.ss_sp;
    if ((uintptr_t)t->stack_end - (uintptr_t)fault->si_addr > GUARD_BYTES) {
        sigaction(number, &t->on_other_faults, NULL);
        raise(number);
        return;
    }
    workspace_close(t->space);
    _exit(write(STDERR_FILENO, t->refusal, strlen(t->refusal)) < 0 ? 2 : 1);
}

static const char *refusal_for(const options *given)
{
    const char *sources = "";
    FOR_EACH(input, given->arguments)
        if (is_c_source(input))
            sources = arena_format(given->memory, "%s%s: ", sources, input->path);
    return arena_format(
        given->memory,
        "weftcc: %serror: an expression, a statement or a type is nested too deeply "
        "to read once macros are expanded; split it\n",
        sources);
}

static void find_stack_end(task *t)
{
    pthread_attr_t attributes;
    size_t bytes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
    pthread_attr_getstack(&attributes, (void **)&t->stack_end, &bytes);
    pthread_attr_destroy(&attributes);
}

static void *perform(void *data)
{
    task *t = data;
    const struct sigaction guard = {.sa_sigaction = refuse_overflow,
                                    .sa_flags = SA_SIGINFO | SA_ONSTACK};
    stack_t before;
    find_stack_end(t);
    sigaltstack(&(stack_t){.ss_sp = t->handler_stack, .ss_size = HANDLER_STACK_BYTES}, &before);
    sigaction(SIGSEGV, &guard, &t->on_other_faults);
    pthread_sigmask(SIG_SETMASK, &t->mask, NULL);
    t->status = t->run(t->given, t->space);
    sigaction(SIGSEGV, &t->on_other_faults, NULL);
    sigaltstack(&before, NULL);
    return NULL;
}

/* Under a limit on address space, as login nodes have, the stack takes no more than an eighth. */
static size_t stack_bytes(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur / 8 > STACK_BYTES) return STACK_BYTES;
    return limit.rlim_cur / 8;
}

int run_on_deep_stack(command_runner *run, const options *given, workspace *space)
{
    task *t = ARENA_NEW(given->memory, task);
    *t = (task){.run = run, .given = given, .space = space, .refusal = refusal_for(given)};
    setenv("LIBCLANG_NOTHREADS", "1", 1); /* or it parses on a small stack of its own */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes());
    pthread_attr_setguardsize(&attributes, GUARD_BYTES);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &t->mask);
    pthread_t thread;
    const int error = pthread_create(&thread, &attributes, perform, t);
    if (!error) pthread_join(thread, NULL);
    pthread_sigmask(SIG_SETMASK, &t->mask, NULL);
    pthread_attr_destroy(&attributes);
    return error ? !complain("cannot start a thread: %s", strerror(error)) : t->status;
}
