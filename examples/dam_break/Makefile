CFLAGS = -O3 -march=native -fopenmp
LDLIBS = -lm

dam_break: dam_break.c
