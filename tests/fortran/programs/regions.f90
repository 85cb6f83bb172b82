! `omp do` in regions and on its own, over each kind of array, with every reduction.
! devices: openmp check
module fields
  implicit none
  integer, parameter :: n = 37, m = 21
  real(8), allocatable :: heat(:, :)
  real(8) :: table(0:n), weight = 0.25d0
contains
  subroutine smooth(lo, hi, from, to)
    integer, intent(in) :: lo, hi
    real(8), intent(in) :: from(lo - 1:hi + 1, 0:m + 1)
    real(8), intent(out) :: to(lo - 1:hi + 1, 0:*)
    real(8) :: around
    integer :: i, j
    !$omp parallel
    !$omp do private(around)
    do j = 1, m ! kernel
      do i = lo, hi
        around = from(i - 1, j) + from(i + 1, j) + from(i, j - 1) + from(i, j + 1)
        to(i, j) = max(weight*around, 1d0)
      end do
    end do
    !$omp end do
    call scale(to(lo:hi, 1:m), 0.5d0)
    !$omp end parallel
  end subroutine

  subroutine scale(a, factor, shift)
    real(8), intent(inout) :: a(:, :)
    real(8), intent(in) :: factor
    real(8), intent(in), optional :: shift
    integer :: i, j
    !$omp do
    do j = 1, size(a, 2) ! kernel
      do i = size(a, 1), 1, -2
        if (a(i, j) > 20) cycle
        a(i, j) = a(i, j)*factor
        if (present(shift)) a(i, j) = a(i, j) + shift
      end do
    end do
  end subroutine
end module

program regions
  use fields
  implicit none
  type :: particle
    integer :: kind
    real(8) :: x
  end type
  type :: cloud
    type(particle), allocatable :: each(:)
    real(8), pointer :: view(:)
  end type
  type(cloud), target :: c
  real(8), allocatable :: next(:, :)
  real(8) :: total, least, most, column(m), shared(n)
  integer :: i, j, last, bits, counts(0:3)
  logical :: every, odd
  complex(8) :: z
  common /block/ bits, last

  allocate (heat(-2:n, 0:m + 1), next(-2:n, 0:m + 1), c%each(n))
  !$omp parallel do collapse(2)
  do j = 0, m + 1 ! kernel
    do i = -2, n
      heat(i, j) = modulo(i*7 + j*j, 31)
      next(i, j) = 0
    end do
  end do
  call smooth(-1, n - 1, heat, next)
  !$omp parallel
  call scale(next(0:n:3, :), 2d0, 1d0)
  !$omp end parallel
  print *, next

  total = 1; least = 1d3; most = -1; every = .true.; odd = .false.; bits = 0; counts = 1; z = 0
  !$omp parallel do reduction(+:total, counts, z) reduction(min:least) reduction(max:most) &
  !$omp   reduction(.and.:every) reduction(.neqv.:odd) reduction(ior:bits)
  do j = 1, m ! kernel
    do i = 1, n - 1
      total = total + next(i, j)
      least = min(least, next(i, j), heat(i, j) + 3)
      most = max(next(i, j), most)
      every = every .and. next(i, j) < 1d3
      odd = odd .neqv. heat(i, j) > 11
      bits = ior(bits, ishft(1, int(heat(i, j))))
      counts(iand(i + j, 3)) = counts(iand(i + j, 3)) + 1
      z = z + cmplx(i, j, 8)
    end do
  end do
  print *, total, least, most, every, odd, bits, counts, z

  !$omp parallel do private(column) lastprivate(i, last) firstprivate(total)
  do i = 1, n, 3 ! kernel
    column = heat(i, 1:m)*total
    table(i) = column(m) - column(mod(i, m) + 1)
    last = 2*i
  end do
  print *, table, i, last

  do j = 1, 2 ! only the loop's next run reads what it leaves
    !$omp parallel do firstprivate(last) lastprivate(last) schedule(static, 1000)
    do i = 1, n
      if (i == n) last = last + 1
      table(i) = last
    end do
  end do
  print *, table(n)

  c%view => c%each%x
  !$omp parallel do
  do i = 1, n ! kernel
    c%each(i) = particle(mod(i, 3), i)
  end do
  !$omp parallel do
  do i = 1, n ! kernel
    select case (mod(i, 5))
    case (0, 2:3)
      shared(i) = c%view(i)
    case default
      shared(i) = -c%view(n + 1 - i)
    end select
  end do
  print *, shared, c%each%kind

  !$omp parallel do
  do i = 1, 1 ! host: input or output
    print *, i
  end do
end program
