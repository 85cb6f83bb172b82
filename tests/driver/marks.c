/* For marks.sh. It stands in for libweft_loops, and prints what is marked whenever `see` is called.
 */
#include <alloca.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

enum { LARGE = 4096 };

int live_marks(void);
/* Prints the name, and the bytes of the mark that starts there, or 0. */
void see(const char *name, const void *start);

static double first_of(const double *x)
{
    return x[0];
}

static void pass_on(const char *name, const double *x)
{
    const double *same = x;
    see(name, same);
}

static void only_what_escapes(int n)
{
    double kept[LARGE] = {0}, passed[LARGE], small[3], rows[n][LARGE];
    char text[8 * LARGE];
    struct {
        int count;
        double values[LARGE];
    } held;
    snprintf(text, sizeof text, "%g", first_of(kept));
    printf("marks %d, line %d\n", live_marks(), __LINE__);
    pass_on("passed", passed);
    see("small", small);
    see("rows", &rows[0][0]);
    see("held", (char *)held.values - sizeof(double));
}

static int jumps(int k)
{
    if (k == 0) goto out;
    double late[LARGE];
    see("late", late);
    switch (k) {
    case 1:;
        double first[LARGE];
        see("first", first);
        break;
    default: return 2;
    }
    for (int round = 0; round < 2; round++) {
        double each[LARGE];
        see("each", each);
        if (round == 0) continue;
        goto out;
    }
out:
    return k;
}

static void computed_jump(void)
{
    void *target = &&out;
    {
        double inner[LARGE];
        see("inner", inner);
        goto *target;
    }
out:;
}

static void jump_in_assembly(void)
{
    {
        double inner[LARGE];
        see("assembly", inner);
        __asm__ goto("" : : : : out);
    }
out:;
}

static void blocks(void)
{
    for (int k = 1; k <= 2; k++) see("block", alloca(sizeof(double) * LARGE * (size_t)k));
}

static void look_last(double (*array)[LARGE])
{
    see("cleaned", array);
}

static void with_cleanup(void)
{
    __attribute__((cleanup(look_last))) double cleaned[LARGE];
    see("own", cleaned);
}

typedef struct {
    double values[LARGE];
} big;

static big by_value(big given)
{
    big result = given;
    see("given", &given);
    see("result", &result);
    return result;
}

int main(void)
{
    static jmp_buf back;
    int tiny[2];
    volatile int count = 0;
    if (setjmp(back) < 2) longjmp(back, ++count);
    see("tiny", tiny);
    only_what_escapes(2);
    for (int k = 0; k < 3; k++) printf("jumps %d\n", jumps(k));
    computed_jump();
    jump_in_assembly();
    blocks();
    with_cleanup();
    by_value((big){{0}});
    printf("marks %d\n", live_marks());
    return 0;
}
