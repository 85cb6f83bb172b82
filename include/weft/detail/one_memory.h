/* The link adds this to a wrapped program that has `target` or OpenACC directives and GCC's OpenMP
 * library. That library would copy data to any GPU that it has a plug-in for, and later back over
 * what the loops have written. It reads its switch before any code of the program can set it, and
 * the program's children should not inherit that anyway. So it gets its answer from here. */
extern char **environ;

__attribute__((weak, visibility("default"))) char *getenv(const char *name)
{
    static char disabled[] = "disabled";
    if (!__builtin_strcmp(name, "OMP_TARGET_OFFLOAD")) return disabled;
    const __SIZE_TYPE__ length = __builtin_strlen(name);
    for (char **each = environ; length && each && *each; each++)
        if (!__builtin_strncmp(*each, name, length) && (*each)[length] == '=')
            return *each + length + 1;
    return 0;
}
