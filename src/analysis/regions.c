/* Each region is surveyed with all that it calls. Whatever is not known to be harmless keeps the
 * team, which costs little: its loops can still be launches, made by one thread for all. */
#include "analysis/regions.h"

#include <string.h>

#include <stb_ds.h>
#include <weft/abi_loop.h>

#include "support/words.h"

/* Who runs some code. */
enum { ALL_THREADS = 1, ONE_THREAD = 2, HOST_LOOP = 4 };

typedef struct {
    bool shares, is_kernel, reads_own;
    bool is_free;         /* some region that reaches it allows a launch */
    const char *obstacle; /* of one that does not */
} loop_state;

struct regions {
    arena *memory;
    LIST(const fact *) all, all_loops;
    struct {
        const char *key;
        const fact *value;
    } *functions;
    struct {
        const char *key;
        loop_state *value;
    } *loops;
    bool has_obstacles, starts_threads;
    bool asks_sizes, sets_sizes; /* of its teams, anywhere in the program */
};

typedef struct {
    regions *program;
    struct {
        const fact *key;
        unsigned value;
    } *seen;                  /* each function, with who has run it */
    LIST(loop_state *) loops; /* that its team shares */
    const char *obstacle;
    bool needs_team, may_differ, calls_unknown, combines, is_sized;
} survey;

/* ---- What the C and Fortran libraries do ---- */

static const char harmless[] =
    "sqrt* cbrt* hypot* exp exp2* expm1* expf expl log logf logl log2* log10* log1p* pow powf powl "
    "sin sinf sinh* sincos* cos cosf cosh* tan tanf tanh* asin* acos* atan* erf* fabs* fmin* fmax* "
    "fmod* fma fmaf floor* ceil* trunc truncf round roundf lround* rint* copysign* abs labs llabs "
    "cabs* cexp* creal* cimag* conj conjf memcpy memmove memset memcmp rand_r strlen strcmp "
    "strncmp strcpy printf fprintf sprintf snprintf puts fputs putchar fflush perror exit abort "
    "__assert_fail __builtin_* __printf_chk __fprintf_chk __sprintf_chk __snprintf_chk __mem* "
    "gettimeofday clock_gettime clock time omp_get_wti* "
    "omp_get_max_threads* omp_get_num_procs* MPI_Wtime mpi_wtime_";
static const char allocators[] =
    "malloc calloc realloc free aligned_alloc posix_memalign memalign alloca __builtin_malloc "
    "__builtin_calloc __builtin_realloc __builtin_alloca* _gfortran_* ";
static const char waiters[] = "omp_set_lock* omp_set_nest_lock* omp_unset_* omp_test_* "
                              "pthread_cond_* pthread_barrier_* pthread_mutex_* "
                              "sem_* sched_yield __sync_* __atomic_* __c11_atomic_* ";

/* ---- The survey ---- */

static void survey_inner(survey *s, const fact *scope, unsigned who);

static void obstruct(survey *s, const char *cause)
{
    if (!s->obstacle) s->obstacle = cause;
}

static void survey_call(survey *s, const char *name, unsigned who)
{
    const fact *callee = shget(s->program->functions, name);
    if (callee) {
        const unsigned before = hmget(s->seen, callee);
        hmput(s->seen, callee, before | who);
        if (!(before & who)) survey_inner(s, callee, who);
    } else if (matches_one_of(name, waiters)) {
        if (who != HOST_LOOP) obstruct(s, arena_format(s->program->memory, "calls %s", name));
    } else if (matches_one_of(name, allocators)) {
        s->may_differ |= who == ALL_THREADS;
    } else if (!matches_one_of(name, harmless)) {
        s->needs_team |= who != ONE_THREAD || starts_with(name, "omp_");
        s->calls_unknown |= who == ALL_THREADS && !starts_with(name, "omp_");
    }
}

/* A loop's closing barrier also finishes tasks, and a launch's does not. */
static void survey_directive(survey *s, const char *directive)
{
    const char *name = directive + (starts_with(directive, "omp ") ? strlen("omp ") : 0);
    if (matches_one_of(name, "flush* task* cancel* ") || !strcmp(name, "atomic read"))
        obstruct(s, arena_format(s->program->memory, "has '%s'", directive));
    else if (matches_one_of(name, "critical* atomic* "))
        s->combines = s->may_differ = true;
    else if (!matches_one_of(name, "barrier single* master masked simd threadprivate declare* "))
        s->needs_team = true;
}

static void survey_loop(survey *s, const fact *loop, unsigned who)
{
    loop_state *state = shget(s->program->loops, loop->name);
    if (state && state->shares) LIST_PUSH(s->program->memory, s->loops, state);
    if (state && state->is_kernel && (state->shares || who == ONE_THREAD)) return;
    s->needs_team = true;
    if (!state || state->shares) survey_inner(s, loop, HOST_LOOP);
}

static void survey_fact(survey *s, const fact *f, unsigned who)
{
    switch (f->kind) {
    case FACT_LOOP: survey_loop(s, f, who); break;
    case FACT_ONCE: survey_inner(s, f, ONE_THREAD); break;
    case FACT_CALL: survey_call(s, f->name, who); break;
    case FACT_DIRECTIVE: survey_directive(s, f->name); break;
    case FACT_VOLATILE: obstruct(s, "uses a volatile variable"); break;
    case FACT_OPTIONAL: break;
    case FACT_THREAD_LOCAL: s->needs_team |= who != ONE_THREAD; break;
    case FACT_CLAUSE:
        s->needs_team |= !strcmp(f->name, "copyin");
        s->is_sized |= !strcmp(f->name, "num_threads");
        s->combines |= !strcmp(f->name, "reduction");
        break;
    default: s->needs_team = true; /* an inner region would become the active one */
    }
}

static bool calls(const fact *f, const char *names)
{
    return f->kind == FACT_CALL && matches_one_of(f->name, names);
}

/* A lock with nothing to wait for before its release is only a critical section. Returns the number
 * of the release, or else `first`. */
static int end_of_lock(const fact *scope, int first)
{
    if (!calls(scope->inner.items[first], "omp_set_lock* omp_set_nest_lock*")) return first;
    int k = first + 1;
    while (k < scope->inner.count && calls(scope->inner.items[k], harmless)) k++;
    return k < scope->inner.count && calls(scope->inner.items[k], "omp_unset_*") ? k : first;
}

static void survey_inner(survey *s, const fact *scope, unsigned who)
{
    for (int k = 0; k < scope->inner.count; k++) {
        const int last = end_of_lock(scope, k);
        if (last > k) s->combines = s->may_differ = true;
        if (last == k) survey_fact(s, scope->inner.items[k], who);
        k = last;
    }
}

static survey survey_region(regions *r, const fact *region)
{
    survey s = {.program = r, .is_sized = r->sets_sizes};
    survey_inner(&s, region, ALL_THREADS);
    hmfree(s.seen);
    return s;
}

/* ---- The answers ---- */

regions *regions_open(arena *memory)
{
    regions *r = ARENA_NEW(memory, regions);
    r->memory = memory;
    return r;
}

void regions_close(regions *r)
{
    shfree(r->functions);
    shfree(r->loops);
}

/* Of two functions with one name, as when one is weak, the link may take either. */
static void add_fact(regions *r, const fact *f)
{
    if (f->kind == FACT_FUNCTION) {
        const bool is_second = shgeti(r->functions, f->name) >= 0;
        shput(r->functions, f->name, is_second ? NULL : f);
    }
    r->asks_sizes |= calls(f, "omp_get_max_threads*");
    r->starts_threads |= calls(f, "pthread_create thrd_create");
    r->sets_sizes |= calls(f, "omp_set_num_threads*");
    if (f->kind == FACT_REGION) LIST_PUSH(r->memory, r->all, f);
    if (f->kind == FACT_LOOP) LIST_PUSH(r->memory, r->all_loops, f);
    FOR_EACH(each, f->inner) add_fact(r, *each);
}

bool regions_add_file(regions *r, const char *sketch)
{
    const fact *file = sketch_parse(r->memory, sketch);
    if (file) add_fact(r, file);
    return file;
}

void regions_add_loop(regions *r, const char *hook, bool shares, bool is_kernel, bool reads_own)
{
    const loop_state state = {.shares = shares, .is_kernel = is_kernel, .reads_own = reads_own};
    shput(r->loops, hook, arena_copy(r->memory, &state, sizeof state));
}

/* In an iteration, an array statement has the plain build's bits wherever the loop runs. */
static void keep_inner_statements(survey *s, const fact *f)
{
    loop_state *state = f->kind == FACT_OPTIONAL ? shget(s->program->loops, f->name) : NULL;
    if (state) state->obstacle = "a parallel loop calls its procedure";
    const fact *callee = f->kind == FACT_CALL ? shget(s->program->functions, f->name) : NULL;
    if (callee && !hmget(s->seen, callee)) {
        hmput(s->seen, callee, HOST_LOOP);
        keep_inner_statements(s, callee);
    }
    FOR_EACH(each, f->inner) keep_inner_statements(s, *each);
}

static void find_obstacles(regions *r)
{
    survey iterations = {.program = r};
    FOR_EACH(loop, r->all_loops) keep_inner_statements(&iterations, *loop);
    hmfree(iterations.seen);
    FOR_EACH(region, r->all) {
        const survey s = survey_region(r, *region);
        FOR_EACH(loop, s.loops) {
            (*loop)->is_free |= !s.obstacle;
            if (!s.obstacle) continue;
            (*loop)->obstacle = arena_format(
                r->memory, "%s:%d: its region %s, so its threads may wait for each other",
                (*region)->place.file, (*region)->place.line, s.obstacle);
        }
    }
}

const char *regions_obstacle(regions *r, const char *hook, bool excludes)
{
    if (excludes && r->starts_threads)
        return "it has atomic or critical updates, and the program starts threads of its own, "
               "which may make them too";
    if (!r->has_obstacles) find_obstacles(r);
    r->has_obstacles = true;
    const loop_state *loop = shget(r->loops, hook);
    return loop && !loop->is_free ? loop->obstacle : NULL;
}

/* Whether one thread may be dealt a whole loop. A later loop that reads threads' own values may
 * rely on how this one was dealt. So may a team of a fixed size, whose threads can show their
 * shares. */
static bool may_be_dealt_anew(const survey *s)
{
    FOR_EACH(loop, s->loops)
        if (s->loops.count > 1 && (!(*loop)->is_kernel || (*loop)->reads_own)) return false;
    return !s->calls_unknown && !(s->is_sized && s->needs_team);
}

/* A region that knows its team's size, and combines what the threads give, may be counting them. */
static unsigned flags_of(const survey *s)
{
    if (s->obstacle || !(s->loops.count || s->calls_unknown)) return 0;
    const bool may_count = (s->is_sized || s->program->asks_sizes) && s->combines;
    const bool is_alone = !s->needs_team && !may_count;
    return WEFT_ABI_REGION_LAUNCHES | (is_alone ? WEFT_ABI_REGION_ALONE : 0) |
           (is_alone && !s->may_differ ? WEFT_ABI_REGION_UNIFORM : 0) |
           (may_be_dealt_anew(s) ? WEFT_ABI_REGION_ANY_DEAL : 0);
}

region_verdicts regions_judge(regions *r)
{
    region_verdicts verdicts = {0};
    FOR_EACH(region, r->all) {
        const survey s = survey_region(r, *region);
        const unsigned flags = flags_of(&s);
        bool is_new = flags;
        FOR_EACH(known, verdicts) is_new &= strcmp(known->region->name, (*region)->name) != 0;
        if (is_new) LIST_PUSH(r->memory, verdicts, (region_verdict){*region, flags});
    }
    return verdicts;
}
