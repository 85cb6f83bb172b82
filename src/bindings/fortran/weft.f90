! Weft for Fortran: the one module that a program uses. The contracts are those of <weft/weft.h>
! and <weft/algorithms.h>.
!
! A call that can fail is a subroutine whose last argument, `stat`, is optional. As in an allocate
! statement, a failure without it prints the message and ends the program.
module weft
  use weft_algorithms
  use weft_buffers
  use weft_device_lists
  use weft_errors
  use weft_interop
  use weft_profiler
  use weft_queues
  use weft_types
  implicit none
end module
