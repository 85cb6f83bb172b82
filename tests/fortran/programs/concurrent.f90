! `do concurrent`, and the array statements between such loops.
! devices: openmp check
! flags: -O2
program concurrent
  implicit none
  integer, parameter :: n = 96, m = 48
  real(8), allocatable :: a(:, :), b(:, :), line(:)
  real(8) :: t, fixed(n, m)
  integer :: i, j, step, order(n*m)

  allocate (a(n, m), b(0:n - 1, m), line(n*m))
  do concurrent (j = 1:m, & ! kernel: indices i, j
                 i = 1:n)
    t = modulo(5*i + j*j, 17)
    a(i, j) = t - 4
  end do
  b = 0
  do concurrent (i = 2:n:2, j = m:1:-1, a(i, j) > 0) ! kernel
    b(i - 1, j) = half(a(i, j))
  end do
  print *, b(:, :3)

  step = -m/3
  do concurrent (i = n*m:1:step) ! kernel
    block
      integer :: twice
      twice = 2*i
      order(i) = twice
    end block
  end do
  do concurrent (i = n*m:1:step, mod(i, 3) == 0) ! kernel
    order(i) = -i
  end do
  print *, order(n*m:n*m - 99:step)

  fixed = 2*a + b ! kernel
  b(:, :) = a ! kernel
  where (fixed > 3) a = -a ! kernel
  do concurrent (i = 1:n*m) ! kernel
    line(i) = anint(100*sum(a(mod(i, n) + 1, :)*0.1d0))
  end do
  line(:) = line + 1 ! kernel
  t = sum(a) ! kernel
  print *, t
  t = dot_product(line, line) ! kernel
  print *, t
  t = maxval(fixed)
  print *, t
  t = minval(line) ! kernel
  print *, t
  i = count(b > 2) ! kernel
  print *, i, a(:, m), b(:, m)

  ! The mask is worked out before any iteration runs.
  do concurrent (i = 2:n, a(i - 1, 1) > 0)
    a(i, 1) = -1
  end do
  print *, a(:, 1)
  do concurrent (j = 2:m) ! kernel
    do concurrent (i = 2:n, a(i - 1, j) > 0)
      a(i, j) = -1
    end do
  end do
  print *, a(:, 2)
contains
  pure real(8) function half(x)
    real(8), intent(in) :: x
    half = x/2
  end function
end program
