# Valid kernel files that grow in one direction. Each shape_NAME prints one, of the size in $1.
# shellcheck shell=bash

# each COUNT TEXT prints the text for each number from 1, with @ for it and ` for the one before.
each() {
    awk -v count="$1" -v text="$2" 'BEGIN {
        pieces = split(text, piece, /[@`]/)
        for (k = 1; k <= count; k++) {
            for (p = 1; p <= pieces; p++) {
                at = (p == 1 ? 0 : at) + length(piece[p]) + 1
                printf "%s%s", piece[p], p == pieces ? "\n" : k - (substr(text, at, 1) == "`")
            }
        }
    }'
}

# These wrap their input, which works on x and n, as the body of a kernel.
flat() {
    echo 'WEFT_KERNEL void k(weft_index i, int n, const double a[n], double b[n]) { double x = a[i];'
    cat
    echo 'b[i] = x; }'
}
grouped() {
    echo 'WEFT_KERNEL void k(weft_index g, int n, const double a[n], double b[n]) {'
    echo 'double t[64], x = a[g];'
    cat
    echo 'WEFT_FOR_ITEMS(i, 0, 64) b[64 * g + i] = t[63 - i] + x; }'
}

# ---- Long ----
shape_statements() { each "$1" 'x = x * 0.5 + @;' | flat; }
shape_loads() { each "$1" 'x += a[i + @];' | flat; }
shape_stores() { each "$1" 'b[i + @ * n] = x;' | flat; }
shape_variables() { { each "$1" 'double v@ = x + @;' && each "$1" 'x *= v@;'; } | flat; }
shape_branches() { each "$1" 'if (x > @) x -= a[i + @];' | flat; }
shape_branched_variables() { { each "$1" 'int v@ = n; if (x > @) v@ = @;' && each "$1" 'x += a[v@];'; } | flat; }
shape_loops() { each "$1" 'for (int j = 0; j < n; j++) x += a[j] * @;' | flat; }
shape_returns() { each "$1" 'if (a[i + @] < 0) return;' | flat; }
shape_cases() { { echo 'switch ((int)x) {' && each "$1" 'case @: x += @; break;' && echo '}'; } | flat; }
shape_labels() { { echo 'switch ((int)x) {' && each "$1" 'case @:' && echo 'x++; }'; } | flat; }
shape_gotos() { { echo 'l0:;' && each "$1" 'l@: x += 1; if (x < @) goto l`;'; } | flat; }
shape_sum() { { echo 'x = x' && each "$1" '+ a[i + @]' && echo ';'; } | flat; }
shape_conjunction() { { echo 'if (x' && each "$1" '&& a[i + @] > 0' && echo ') x = 0;'; } | flat; }
shape_commas() { { echo 'x++' && each "$1" ', x += @' && echo ';'; } | flat; }
shape_table() { echo 'static const double t[] = {' && each "$1" '@.5,' && echo '};' && flat <<<'x = t[i];'; }
shape_local_table() { { echo 'double t[] = {' && each "$1" 'x + @,' && echo '}; x = t[n];'; } | flat; }
shape_table_bytes() { echo "static const char t[$1] = {[7] = 1};" && flat <<<'x = t[i];'; }
shape_ranged_table() { echo "static const char t[] = {[1 ... $1] = 1};" && flat <<<'x = t[i];'; }
shape_local_bytes() { flat <<<"char t[$1] = {1}; t[n] = 2; x = t[i];"; }
shape_members() { echo 'typedef struct {' && each "$1" 'double m@;' && echo '} s;' && flat <<<'s u = {x}, v = u; x = v.m1;'; }
shape_name() { flat <<<"double v$(printf "%0$1d" 0) = x; x += v$(printf "%0$1d" 0);"; }
shape_kernels() { each "$1" 'WEFT_KERNEL void k@(weft_index i, double *b) { b[i] = @; }'; }
shape_helpers() { each "$1" 'static double f@(double x) { return x + @; }' && each "$1" 'x = f@(x);' | flat; }
shape_arguments() { echo 'static double f(double x' && each "$1" ', double p@' && echo ') { return x + p1; }' && { echo 'x = f(x' && each "$1" ', x + @' && echo ');'; } | flat; }
shape_printed() { echo '#include <stdio.h>' && flat <<<"printf($(each "$1" '"%d"') $(each "$1" ', n'));"; }
shape_item_loops() { each "$1" 'WEFT_FOR_ITEMS(i, 0, 64) t[i] = a[i] + @; x += t[@ % 64];' | grouped; }
shape_group_arrays() { each "$1" 'double t@[4]; WEFT_FOR_ITEMS(i, 0, 4) t@[i] = x; x += t@[1];' | grouped; }

# ---- Wide parameters ----
with_parameters() { echo "WEFT_KERNEL void k(weft_index i, double *b $1) { $2 }"; }
shape_scalars() { with_parameters "$(each "$1" ', double p@')" "$(each "$1" 'b[i] += p@;')"; }
shape_arrays() { with_parameters "$(each $(($1 - 1)) ', const double *p@')" "$(each $(($1 - 1)) 'b[i] += p@[i];')"; }
shape_sums() { with_parameters "$(each "$1" ', WEFT_SUM double *p@')" "$(each "$1" '*p@ += b[i];')"; }
shape_extents() { with_parameters ", int n, double p$(each "$1" '[n]')" "p$(each "$1" '[i]') = 1;"; }
shape_argument_bytes() { echo "typedef struct { char c[$1]; } s;" && with_parameters ', s p' 'b[i] = p.c[i];'; }
shape_pointer_members() { echo "typedef struct { double *c[$1]; } s;" && with_parameters ', s p' 'b[i] = *p.c[i];'; }

# ---- Deep ----
shape_parentheses() { flat <<<"x = $(each "$1" '(1 +') x $(each "$1" ')');"; }
shape_negations() { flat <<<"x = $(each "$1" '-') x;"; }
shape_casts() { flat <<<"x = $(each "$1" '(float)(double)') x;"; }
shape_assignments() { flat <<<"$(each "$1" 'b[i + @ * n] =') x;"; }
shape_choices() { flat <<<"x = $(each "$1" 'x < @ ? a[@] :') x;"; }
shape_subscripts() { with_parameters ', const int *p' "b[i] = $(each "$1" 'p[') i $(each "$1" ']');"; }
shape_else_ifs() { flat <<<"$(each "$1" 'if (x < @) x = a[@]; else') x = 0;"; }
shape_nested_ifs() { flat <<<"$(each "$1" 'if (a[i + @] > 0)') x = 0;"; }
shape_nested_loops() { flat <<<"$(each "$1" 'for (int j@ = 0; j@ < 2; j@++)') x += a[j1];"; }
shape_nested_whiles() { flat <<<"int j = 0; $(each "$1" 'while (x < @ && j++ < n)') x += a[j];"; }
shape_blocks() { flat <<<"$(each "$1" '{ x++;') $(each "$1" '}')"; }
shape_calls() {
    echo 'static double f0(double x) { return x + 1; }'
    each "$1" 'static double f@(double x) { return f`(x) + 1; }'
    flat <<<"x = f$1(x);"
}
shape_records() {
    echo 'typedef struct { double m; } s0;' && each "$1" 'typedef struct { s` m; } s@;'
    flat <<<"s$1 v = {0}; x = v.m$(each "$1" '.m');"
}
shape_stars() { flat <<<"double *p0 = &x; $(each "$1" '__typeof__(p`) *p@ = &p`;') x += $(each "$1" '*') *p$1;"; }
shape_group_nest() { grouped <<<"$(each "$1" 'for (int j@ = 0; j@ < n; j@++)') WEFT_FOR_ITEMS(i, 0, 64) t[i] = a[i];"; }

# ---- Doubling at each level, to whatever expands them ----
shape_doubling_calls() {
    echo 'static double f0(const double *a, weft_index i) { return a[i]; }'
    each "$1" 'static double f@(const double *a, weft_index i) { return f`(a, i) + f`(a + 1, i); }'
    flat <<<"x = f$1(a, i);"
}
shape_doubling_reductions() {
    echo 'static void f0(double *r, double x) { *r += x; }'
    each "$1" 'static void f@(double *r, double x) { f`(r, x); f`(r, x + 1); }'
    with_parameters ', WEFT_SUM double *r' "f$1(r, b[i]);"
}
shape_doubling_item_loops() {
    echo 'static void f0(double *t) { WEFT_FOR_ITEMS(i, 0, 64) t[i] = i; }'
    each "$1" 'static void f@(double *t) { f`(t); f`(t); }'
    grouped <<<"f$1(t);"
}
shape_doubling_in_group() {
    echo 'static void f0(double *t, int i) { t[i] = i; }'
    each "$1" 'static void f@(double *t, int i) { f`(t, i); f`(t, i); }'
    grouped <<<"WEFT_FOR_ITEMS(i, 0, 64) f$1(t, i); f$1(t, 0);"
}
shape_doubling_indices() { flat <<<"long j0 = i + n; $(each "$1" 'const long j@ = j` * j` + j` / 3;') x = a[j$1];"; }
shape_doubling_bounds() { grouped <<<"const int j0 = n; $(each "$1" 'const int j@ = j` / 2 + j` / 3;') double u[j$1]; WEFT_FOR_ITEMS(i, 0, j$1) t[i] = u[i] = 1;"; }
shape_doubling_constants() { echo 'static const int c0 = 1;' && each "$1" 'static const int c@ = c` | c`;' && flat <<<"x = c$1;"; }
shape_doubling_records() {
    echo 'typedef union { double m; } s0;' && each "$1" 'typedef union { s` m, o; } s@;'
    with_parameters ", s$1 p, const s$1 *q" "s$1 v = i ? p : q[i]; b[i] = v$(each "$1" '.o').m;"
}
shape_doubling_structs() {
    echo 'typedef struct { char m; } s0;' && each "$1" 'typedef struct { s` m, o; } s@;'
    with_parameters ", const s$1 *q" "s$1 v = q[i]; b[i] = v$(each "$1" '.o').m;"
}
shape_doubling_macros() { echo '#define M0 x += 1;' && each "$1" '#define M@ M` M`' && flat <<<"M$1"; }
shape_doubling_sum() { echo '#define M0 x' && each "$1" '#define M@ M` + M`' && flat <<<"x = M$1;"; }
shape_doubling_minima() { flat <<<"x = $(each "$1" 'weft_min(a[@],') x $(each "$1" ')');"; }
shape_doubling_elvis() { flat <<<"x = $(each "$1" '(') x $(each "$1" '?: a[@])');"; }
shape_doubling_updates() { with_parameters ', int *p' "$(each "$1" 'p[') i $(each "$1" ']++');"; }
shape_doubling_negations() { echo '#define M0 !' && each "$1" '#define M@ M` M`' && flat <<<"x = M$1 x;"; }
