! Buffers, as arrays of any type, rank and bounds. buffers.c holds the code. Calls that bring data
! home give their array no intent, so that they accept one that is intent(in) to the caller.
module weft_buffers
  use, intrinsic :: iso_c_binding
  use weft_types
  implicit none
  private
  public :: weft_buffer_alloc, weft_buffer_free, weft_buffer_wrap, weft_buffer_unwrap, &
    weft_buffer_access, weft_buffer_access_native, weft_buffer_discard, weft_buffer_pin, &
    weft_address, weft_copy, weft_fill, weft_transfers_get

  type, bind(c), public :: weft_transfers
    integer(c_size_t), private :: size
    integer(c_int64_t) :: to_device_count, to_device_bytes, to_host_count, to_host_bytes
  end type

  ! weft_buffer_alloc and weft_buffer_free, for each type.
  include "weft_typed.inc"

  interface
    subroutine weft_buffer_wrap(array, stat) bind(c, name="weft_fortran_wrap")
      import
      type(*), intent(inout), target :: array(..)
      integer(c_int32_t), intent(out), optional :: stat
    end subroutine

    subroutine weft_buffer_unwrap(array, stat) bind(c, name="weft_fortran_unwrap")
      import
      type(*), intent(inout), target :: array(..)
      integer(c_int32_t), intent(out), optional :: stat
    end subroutine

    subroutine weft_buffer_discard(array, stat) bind(c, name="weft_fortran_discard")
      import
      type(*), intent(inout), target :: array(..)
      integer(c_int32_t), intent(out), optional :: stat
    end subroutine

    subroutine weft_buffer_access(array, mode, stat) bind(c, name="weft_fortran_access")
      import
      type(*), target :: array(..)
      integer(c_int32_t), intent(in), optional :: mode
      integer(c_int32_t), intent(out), optional :: stat
    end subroutine

    subroutine weft_buffer_access_native(queue, array, mode, address, stat) &
        bind(c, name="weft_fortran_access_native")
      import
      type(weft_queue), intent(in) :: queue
      type(*), target :: array(..)
      integer(c_int32_t), intent(in) :: mode
      type(c_ptr), intent(out) :: address
      integer(c_int32_t), intent(out), optional :: stat
    end subroutine

    subroutine weft_buffer_pin(queue, array, stat) bind(c, name="weft_fortran_pin")
      import
      type(weft_queue), intent(in) :: queue
      type(*), target :: array(..)
      integer(c_int32_t), intent(out), optional :: stat
    end subroutine

    ! As c_loc, for a struct's pointer member, but it refuses a section that is not contiguous.
    type(c_ptr) function weft_address(array, stat) bind(c, name="weft_fortran_address")
      import
      type(*), target :: array(..)
      integer(c_int32_t), intent(out), optional :: stat
    end function

    subroutine weft_copy(queue, destination, source, stat) bind(c, name="weft_fortran_copy")
      import
      type(weft_queue), intent(in) :: queue
      type(*), intent(inout), target :: destination(..)
      type(*), intent(in), target :: source(..)
      integer(c_int32_t), intent(out), optional :: stat
    end subroutine

    subroutine weft_fill(queue, destination, value, stat) bind(c, name="weft_fortran_fill")
      import
      type(weft_queue), intent(in) :: queue
      type(*), intent(inout), target :: destination(..)
      type(*), intent(in) :: value(..)
      integer(c_int32_t), intent(out), optional :: stat
    end subroutine

    subroutine weft_transfers_get(transfers, array, stat) bind(c, name="weft_fortran_transfers")
      import
      type(weft_transfers), intent(out) :: transfers
      type(*), intent(in), target, optional :: array(..)
      integer(c_int32_t), intent(out), optional :: stat
    end subroutine
  end interface

contains

  ! One for each rank, since gfortran reads an undefined pointer that it passes as any rank.
  include "weft_ranked.inc"
end module
