! Loops call module, internal, elemental and external procedures, and C.
! devices: openmp check
program calls
  use physics
  implicit none
  integer, parameter :: n = 20
  type(gas) :: air
  real(8) :: grid(3, n), results(6, n), bias, pair(2), factor
  real(8), allocatable :: scratch(:)
  integer :: i, limit, counts(n), width
  common /setup/ bias, limit

  bias = 1.5d0; limit = 12; factor = 3; width = 3
  call configure()
  air%gamma = 1.4d0
  allocate (air%density(n + 3), scratch(4))
  call fill(n + 3, air%density)
  grid = reshape([(i, i = 1, 3*n)], [3, n])
  !$omp parallel do private(pair, scratch)
  do i = 1, n ! kernel
    pair = pressure(air%density(i:i + 1), air%gamma)
    results(1, i) = clamp(pair(1), [1d0, 9d0])
    results(2, i) = norm(grid(:, i)) + norm(air%density, factor)
    call steps(i, pair, counts(i))
    results(3, i) = scaled(pair(2))
    scratch(:) = i
    results(4, i) = norm(scratch)
  end do
  !$omp parallel do
  do i = 1, n ! kernel
    call blend(air, i, width, results(5, i))
    results(6, i) = norm(grid(:, i) + 1)
  end do
  print *, results, counts

  !$omp parallel do
  do i = 1, n ! host: recursion
    counts(i) = depth(i)
  end do
  print *, counts
contains
  real(8) function scaled(x)
    real(8) :: x
    scaled = x*factor + grid(2, 2)
  end function

  recursive integer function depth(k) result(d)
    integer, intent(in) :: k
    d = 0
    if (k > 1) d = 1 + depth(k/2)
  end function
end program
