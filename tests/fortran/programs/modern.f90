! Derived types, associate, array-valued calls, packed sections, strings and stops.
! devices: openmp check
module tiles
  implicit none
  type grid
    integer :: n
    real(8), allocatable :: a(:,:)
    real(8), pointer :: p(:) => null()
  end type
  type world
    type(grid), allocatable :: tiles(:)
  end type
  type(world) :: w
  real(8) :: work(10)
  !$omp threadprivate(work)
  character(len=4) :: mode = 'fast'
contains
  subroutine go(this, s)
    class(grid), intent(inout) :: this
    real(8), intent(out) :: s
    integer :: i, j
    s = 0
    associate (a => this%a, n => this%n)
    !$omp parallel do reduction(+:s)
    do j = 1, n ! kernel
      do i = 1, n
        a(i,j) = a(i,j) + i
        s = s + a(i,j)
      end do
    end do
    end associate
    do concurrent (i=1:this%n, j=1:this%n) ! kernel
      this%a(i,j) = this%a(i,j)*2
    end do
  end subroutine
  pure function cross(a, b) result(c)
    real(8), intent(in) :: a(3), b(3)
    real(8) :: c(3)
    c = [a(2)*b(3)-a(3)*b(2), a(3)*b(1)-a(1)*b(3), a(1)*b(2)-a(2)*b(1)]
  end function
  pure real(8) function spread2(v)
    real(8), intent(in) :: v(:)
    real(8) :: t(size(v))
    t = v*v
    spread2 = maxval(t) - minval(t)
  end function
  subroutine old(n, v, r)
    integer :: n
    real(8) :: v(n), r, t(n)
    t = v*2
    r = t(1) + t(n)
  end subroutine
  subroutine shaped(x, r)
    real(8) :: x(:,:), r(:)
    integer :: j
    !$omp parallel do
    do j = 1, size(x,2) ! kernel
      r(j) = sum(cross(x(:,j), x(:,1)))
    end do
  end subroutine
end module
program modern
  use tiles
  implicit none
  integer :: i, j, t, k, n, loc(20), e1(4)
  real(8) :: s, x(3,20), y(3,20), r(20), mat(3,3)
  real(8), allocatable :: hist(:)
  real(8), target :: tt(20)
  real :: eq(4)
  complex(8) :: z(20), total
  logical :: found
  equivalence (eq, e1)
  allocate(w%tiles(2), hist(5))
  do t = 1, 2
    w%tiles(t)%n = 8
    allocate(w%tiles(t)%a(8,8))
    !$omp parallel do
    do j = 1, w%tiles(t)%n ! kernel
      do i = 1, w%tiles(t)%n
        w%tiles(t)%a(i,j) = i*j+t
      end do
    end do
    call go(w%tiles(t), s)
    print *, s, w%tiles(t)%a(:,3)
  end do
  x = reshape([(i*i,i=1,60)],[3,20]); mat = x(:,1:3); n = 3; tt = 0
  !$omp parallel do
  do j = 1, 20 ! kernel
    y(:,j) = cross(x(:,j), x(:,1))
  end do
  !$omp parallel do
  do j = 1, 20 ! kernel
    y(:,j) = y(:,j) + matmul(mat, x(:,j))
    r(j) = norm2(y(:,j))
    loc(j) = maxloc(x(:,j),1) + count(y(:,j) > 3)
    if (any(y(:,j) < 0) .or. all(x(:,j) > 100)) loc(j) = -loc(j)
  end do
  print *, y, r, loc
  !$omp parallel do
  do j = 1, 20 ! host: is not known before the loop
    r(j) = spread2(x(:,j))
  end do
  print *, r
  !$omp parallel do
  do j = 1, 20 ! kernel
    call old(n, x(1,j), r(j))
  end do
  print *, r
  call shaped(x, r)
  !$omp parallel do private(k)
  do j = 1, 20 ! kernel
    do k = 1, 10
      work(k) = k*j
    end do
    k = 0
    do while (work(k+1) < 15 .and. k < 9)
      k = k + 1
    end do
    r(j) = r(j) + work(11-mod(j,10)-1) + k
    if (r(j) > 1d30) stop 'bad'
  end do
  print *, r
  hist = 1
  !$omp parallel do reduction(+:hist)
  do j = 1, 20 ! kernel
    hist(mod(j,5)+1) = hist(mod(j,5)+1) + j
  end do
  print *, hist
  !$omp parallel do
  do j = 1, 4 ! kernel
    eq(j) = j
  end do
  print *, e1
  !$omp parallel do
  do j = 1, 20 ! kernel
    if (mode == 'fast' .and. mode(1:1 + mod(j, 2)) > 'f') tt(j) = j
  end do
  print *, tt
  !$omp parallel do
  do j = 1, 20 ! host: cannot call 'cexp'
    z(j) = exp(cmplx(0,j,8))
  end do
  z = [(cmplx(j, -2*j, 8), j = 1, 20)]
  total = 1
  !$omp parallel do reduction(+:total)
  do j = 1, 20 ! kernel
    total = total + z(j)
  end do
  print *, total
  found = .false.; s = 0
  !$omp parallel
  !$omp do
  do j = 1, 20 ! kernel
    if (tt(j) == 7) found = .true.
    !$omp critical
    s = s + j
    !$omp end critical
  end do
  !$omp end parallel
  print *, found, s
  !$omp parallel do
  do j = 1, 20 ! kernel
    if (n < 0) then
      write(*,*) 'negative', j
      stop 1
    end if
    tt(j) = sqrt(tt(j))
  end do
  print *, tt
end program
