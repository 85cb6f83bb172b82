! Loops stay kernels under gfortran's checks, and take the default kinds from its flags.
! flags: -O1 -fopenmp -fcheck=bounds,pointer,do -fdefault-real-8 -fdefault-integer-8
! devices: openmp
program checked
  implicit none
  real, allocatable :: a(:, :)
  real :: b(0:9)
  integer :: i, j

  allocate (a(10, 7))
  b = [(i/3.0, i = 0, 9)]
  !$omp parallel do
  do j = 1, 7 ! kernel
    do i = 1, 10
      a(i, j) = b(i - 1)/j
    end do
  end do
  print *, a
end program
