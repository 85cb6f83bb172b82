# The OpenMP library is found at run time.
target_sources(weft PRIVATE openmp.c)
