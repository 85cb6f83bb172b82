! Intrinsics, powers and complex numbers have the plain build's bits.
! devices: openmp check
program intrinsics
  implicit none
  integer, parameter :: n = 40
  real(8), parameter :: weights(3) = [0.1d0, 0.7d0, -3d0]
  real(8) :: x(n), r(24, n)
  real :: s(4, n)
  integer :: whole(20, n), i
  integer(1) :: small(n)
  integer(8) :: wide(n)
  complex(8) :: z(8, n), u, v
  logical(1) :: flags(n)

  x = [((i - 17.5d0)*0.37d0, i = 1, n)]
  !$omp parallel do private(u, v)
  do i = 1, n ! kernel
    r(1:6, i) = [x(i)**2, x(i)**3, x(i)**5, x(i)**(-7), x(i)**13, x(i)**31]
    r(7:10, i) = [x(i)**(i - 20), x(i)**int(20 - i, 8), x(i)**23, x(i)**14]
    r(11:14, i) = [sign(2d0, x(i)), mod(x(i), 1.3d0), modulo(x(i), -1.3d0), dim(x(i), 1d0)]
    r(15:18, i) = [aint(x(i)), anint(x(i)), sqrt(abs(x(i))), weights(mod(i, 3) + 1)]
    r(19:21, i) = [fraction(x(i)), scale(x(i), i), nearest(x(i), 1d0)]
    r(22:24, i) = [merge(x(i), 1d0, i > 9), min(x(i), 1d0, -x(i)), spacing(x(i))]
    s(:, i) = [real(x(i))**6, real(x(i))**i, mod(real(x(i)), 0.3), real(i)/3]
    whole(1:5, i) = [nint(x(i)), floor(x(i)), ceiling(x(i)), int(x(i)), exponent(x(i))]
    whole(6:10, i) = [mod(i - 20, 7), modulo(i - 20, -7), sign(i, 9 - i), (i - 20)/3, abs(9 - i)]
    whole(11:15, i) = [ishft(i, i - 20), ishftc(i, 29), ibits(i, 1, 3), popcnt(i), leadz(i)]
    whole(16:20, i) = [(i - 3)**(2 - mod(i, 4)), 2**mod(i, 9), not(i), trailz(i), transfer(s(4, i), 1)]
    small(i) = int(i, 1)*3_1 - 7_1
    wide(i) = int(i, 8)**9
    flags(i) = btest(i, 2) .eqv. x(i) > 0
    u = cmplx(x(i), 0.1d0*i, 8)
    v = conjg(u) + (1d0, 2d0)
    z(1:4, i) = [u*v, u/v, v/u, -u*x(i)]
    z(5:8, i) = [u**3, v**(i - 20), u/x(i), cmplx(aimag(u), real(v), 4) + z(1, i)]
  end do
  print *, r, s, whole, small, wide, flags, z
end program
