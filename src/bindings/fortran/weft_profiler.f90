! Regions, and the profiler's figures.
module weft_profiler
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  use weft_errors, only: weft_error_set
  use weft_support
  use weft_types
  implicit none
  private
  public :: weft_profile_enable, weft_profile_reset, weft_region_begin, weft_region_end, &
    weft_profile_entries, weft_profile_print, weft_profile_write_trace

  type, public :: weft_profile_entry
    character(:), allocatable :: name, device
    integer :: kind = 0
    integer(c_int64_t) :: calls = 0, bytes = 0
    real(c_double) :: seconds = 0, device_seconds = 0
  end type

  type, bind(c) :: c_entry
    integer(c_size_t) :: size
    type(c_ptr) :: name, device
    integer(c_int32_t) :: kind
    integer(c_int64_t) :: calls, bytes
    real(c_double) :: seconds, device_seconds
  end type

  abstract interface
    integer(c_int32_t) function of_text(text) bind(c)
      import
      character(kind=c_char), intent(in) :: text(*)
    end function
  end interface

  procedure(of_text), bind(c, name="weft_region_begin") :: c_region_begin
  procedure(of_text), bind(c, name="weft_profile_write_trace") :: c_write_trace

  interface
    subroutine weft_profile_reset() bind(c)
    end subroutine

    subroutine c_enable(on) bind(c, name="weft_profile_enable")
      import
      integer(c_int32_t), value :: on
    end subroutine

    integer(c_int32_t) function c_region_end() bind(c, name="weft_region_end")
      import
    end function

    integer(c_size_t) function c_count() bind(c, name="weft_profile_count")
      import
    end function

    integer(c_int32_t) function c_get(index, entry) bind(c, name="weft_profile_get")
      import
      integer(c_size_t), value :: index
      type(c_entry), intent(inout) :: entry
    end function

    integer(c_int32_t) function c_table(text) bind(c, name="weft_fortran_profile_table")
      import
      type(c_ptr), intent(out) :: text
    end function

    subroutine c_free(memory) bind(c, name="free")
      import
      type(c_ptr), value :: memory
    end subroutine
  end interface

contains

  subroutine weft_profile_enable(on)
    logical, intent(in) :: on
    call c_enable(merge(1_c_int32_t, 0_c_int32_t, on))
  end subroutine

  subroutine weft_region_begin(name, stat)
    character(*), intent(in) :: name
    integer(c_int32_t), intent(out), optional :: stat
    character(:), allocatable :: text
    call to_c(name, text)
    call conclude(c_region_begin(text), stat)
  end subroutine

  subroutine weft_region_end(stat)
    integer(c_int32_t), intent(out), optional :: stat
    call conclude(c_region_end(), stat)
  end subroutine

  function weft_profile_entries() result(entries)
    type(weft_profile_entry), allocatable :: entries(:)
    type(c_entry) :: raw
    integer(c_size_t) :: k
    allocate (entries(c_count()))
    do k = 1, size(entries)
      raw%size = c_sizeof(raw)
      ! Another thread may have reset the figures.
      if (c_get(k - 1, raw) /= WEFT_OK) exit
      call from_c(raw%name, entries(k)%name)
      call from_c(raw%device, entries(k)%device)
      entries(k)%kind = raw%kind
      entries(k)%calls = raw%calls
      entries(k)%bytes = raw%bytes
      entries(k)%seconds = raw%seconds
      entries(k)%device_seconds = raw%device_seconds
    end do
    if (k <= size(entries)) entries = entries(:k - 1)
  end function

  ! Writes the table to a formatted unit, or else to standard error.
  subroutine weft_profile_print(unit, stat)
    integer, intent(in), optional :: unit
    integer(c_int32_t), intent(out), optional :: stat
    character(:), allocatable :: table
    character(256) :: complaint
    type(c_ptr) :: text
    integer(c_int32_t) :: status
    integer :: chosen, first, last, outcome
    chosen = error_unit
    if (present(unit)) chosen = unit
    table = ""
    status = c_table(text)
    if (status == WEFT_OK) call from_c(text, table)
    call c_free(text)
    first = 1
    do while (status == WEFT_OK .and. first <= len(table))
      last = first + index(table(first:) // new_line(table), new_line(table)) - 2
      write (chosen, "(a)", iostat=outcome, iomsg=complaint) table(first:last)
      if (outcome /= 0) then
        call weft_error_set("weft_profile_print: " // trim(complaint))
        status = WEFT_ERROR_FILE
      end if
      first = last + 2
    end do
    call conclude(status, stat)
  end subroutine

  subroutine weft_profile_write_trace(path, stat)
    character(*), intent(in) :: path
    integer(c_int32_t), intent(out), optional :: stat
    character(:), allocatable :: text
    call to_c(path, text)
    call conclude(c_write_trace(text), stat)
  end subroutine
end module
