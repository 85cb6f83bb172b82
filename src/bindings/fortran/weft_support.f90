! What the other modules share and programs do not see: strings to and from C, and ending a call.
module weft_support
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: conclude, from_c, to_c

  interface
    ! Gives the status to `stat`. Without that, a failure ends the program with its message.
    subroutine conclude(status, stat) bind(c, name="weft_fortran_conclude")
      import
      integer(c_int32_t), value :: status
      integer(c_int32_t), intent(out), optional :: stat
    end subroutine

    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  ! These are subroutines because gfortran keeps the length of a function's result in a static
  ! variable, which threads would share.
  subroutine from_c(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [strlen(address)])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end subroutine

  ! Trailing blanks are padding. A string that is absent is empty.
  subroutine to_c(text, terminated)
    character(*), intent(in), optional :: text
    character(:), allocatable, intent(out) :: terminated
    terminated = c_null_char
    if (present(text)) terminated = trim(text) // c_null_char
  end subroutine
end module
