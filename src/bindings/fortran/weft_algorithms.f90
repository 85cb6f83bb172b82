! Scans, compaction and sorts of whole arrays, as in <weft/algorithms.h>. algorithms.c holds the code,
! and takes types and counts from the arrays.
module weft_algorithms
  use, intrinsic :: iso_c_binding
  use weft_types
  implicit none
  private
  public :: weft_scan_exclusive, weft_scan_inclusive, weft_compact, weft_scan_scratch_bytes, &
    weft_sort, weft_sort_by_key, weft_sort_scratch_bytes

  interface
    ! Without `out` a scan works in place, so `in` has no intent.
    subroutine weft_scan_exclusive(queue, in, out, scratch, stat) &
        bind(c, name="weft_fortran_scan_exclusive")
      import
      type(weft_queue), intent(in) :: queue
      type(*), target :: in(..)
      type(*), intent(inout), target, optional :: out(..)
      integer(c_int8_t), intent(inout), target, optional :: scratch(:)
      integer(c_int32_t), intent(out), optional :: stat
    end subroutine

    subroutine weft_scan_inclusive(queue, in, out, scratch, stat) &
        bind(c, name="weft_fortran_scan_inclusive")
      import
      type(weft_queue), intent(in) :: queue
      type(*), target :: in(..)
      type(*), intent(inout), target, optional :: out(..)
      integer(c_int8_t), intent(inout), target, optional :: scratch(:)
      integer(c_int32_t), intent(out), optional :: stat
    end subroutine

    subroutine weft_compact(queue, in, flags, out, kept, scratch, stat) &
        bind(c, name="weft_fortran_compact")
      import
      type(weft_queue), intent(in) :: queue
      type(*), intent(in), target :: in(..)
      logical(c_bool), intent(in), target :: flags(..)
      type(*), intent(inout), target :: out(..)
      integer(c_int64_t), intent(inout), target :: kept
      integer(c_int8_t), intent(inout), target, optional :: scratch(:)
      integer(c_int32_t), intent(out), optional :: stat
    end subroutine

    integer(c_int64_t) function weft_scan_scratch_bytes(array) &
        bind(c, name="weft_fortran_scan_scratch_bytes")
      import
      type(*), intent(in) :: array(..)
    end function

    subroutine weft_sort(queue, keys, scratch, stat) bind(c, name="weft_fortran_sort")
      import
      type(weft_queue), intent(in) :: queue
      type(*), intent(inout), target :: keys(..)
      integer(c_int8_t), intent(inout), target, optional :: scratch(:)
      integer(c_int32_t), intent(out), optional :: stat
    end subroutine

    subroutine weft_sort_by_key(queue, keys, values, scratch, stat) &
        bind(c, name="weft_fortran_sort_by_key")
      import
      type(weft_queue), intent(in) :: queue
      type(*), intent(inout), target :: keys(..), values(..)
      integer(c_int8_t), intent(inout), target, optional :: scratch(:)
      integer(c_int32_t), intent(out), optional :: stat
    end subroutine

    integer(c_int64_t) function weft_sort_scratch_bytes(keys, values) &
        bind(c, name="weft_fortran_sort_scratch_bytes")
      import
      type(*), intent(in) :: keys(..)
      type(*), intent(in), optional :: values(..)
    end function
  end interface
end module
