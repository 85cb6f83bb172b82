! Stops with 0 if Fortran's arrays have what the launches wrote.
program arrays
  use, intrinsic :: iso_c_binding
  implicit none
  interface
    subroutine take_steps(name, words, count) bind(c)
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), intent(inout) :: words(*)
      integer(c_int), value :: count
    end subroutine
  end interface
  integer, parameter :: n = 20000
  integer(c_int), allocatable :: allocated(:)
  integer(c_int) :: shared(n)
  common /block/ shared
  integer :: i

  allocate (allocated(n), source=0)
  shared = 0
  call take_steps("allocatable"//c_null_char, allocated, n)
  call take_steps("common"//c_null_char, shared, n)
  allocated = [allocated, 7]
  do i = 1, n
    if (allocated(i) /= 3*(i - 1) .or. shared(i) /= 3*(i - 1)) error stop 3
  end do
end program
