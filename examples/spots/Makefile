FC = gfortran
FFLAGS = -O3 -march=native -fopenmp

spots: spots.f90
	$(FC) $(FFLAGS) $< -o $@
