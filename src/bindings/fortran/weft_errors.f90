! The last failure, the log, and the library's version.
module weft_errors
  use, intrinsic :: iso_c_binding
  use weft_support
  implicit none
  private
  public :: weft_check, weft_error_message, weft_error_set, weft_log_callback, &
    weft_log_set_callback, weft_version

  abstract interface
    subroutine weft_log_callback(level, message)
      integer, intent(in) :: level
      character(*), intent(in) :: message
    end subroutine
  end interface

  type :: log_listener
    procedure(weft_log_callback), pointer, nopass :: callback => null()
  end type

  type(log_listener), target :: listener

  interface
    subroutine weft_error_set(message) bind(c, name="weft_fortran_error_set")
      import
      character(*, c_char), intent(in) :: message
    end subroutine

    type(c_ptr) function c_error_message() bind(c, name="weft_error_message")
      import
    end function

    type(c_ptr) function c_version() bind(c, name="weft_version")
      import
    end function

    subroutine c_log_set_callback(callback, context) bind(c, name="weft_log_set_callback")
      import
      type(c_funptr), value :: callback
      type(c_ptr), value :: context
    end subroutine
  end interface

contains

  ! If `stat` is a failure, ends the program as the call would have done without it.
  subroutine weft_check(stat)
    integer(c_int32_t), intent(in) :: stat
    call conclude(stat)
  end subroutine

  function weft_error_message() result(message)
    character(:), allocatable :: message
    call from_c(c_error_message(), message)
  end function

  function weft_version() result(version)
    character(:), allocatable :: version
    call from_c(c_version(), version)
  end function

  subroutine relay(level, text, context) bind(c, name="")
    integer(c_int32_t), value :: level
    type(c_ptr), value :: text, context
    character(:), allocatable :: message
    type(log_listener), pointer :: current
    call c_f_pointer(context, current)
    call from_c(text, message)
    call current%callback(int(level), message)
  end subroutine

  ! Without a callback, it restores the default.
  subroutine weft_log_set_callback(callback)
    procedure(weft_log_callback), optional :: callback
    call c_log_set_callback(c_null_funptr, c_null_ptr)
    if (.not. present(callback)) return
    listener%callback => callback
    call c_log_set_callback(c_funloc(relay), c_loc(listener))
  end subroutine
end module
