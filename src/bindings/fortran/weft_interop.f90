! <weft/interop.h>: sharing queues and memory with cuBLAS, OpenACC and the like. Handles are c_ptrs.
module weft_interop
  use, intrinsic :: iso_c_binding
  use weft_support
  use weft_types
  implicit none
  private
  public :: weft_device_get_native, weft_queue_borrow, weft_queue_adopt, weft_buffer_borrow, &
    weft_buffer_adopt

  type, bind(c), public :: weft_native_device
    integer(c_size_t), private :: size
    type(c_ptr) :: platform, device, context
    integer(c_int32_t) :: ordinal
  end type

  interface
    integer(c_int32_t) function c_get_native(device, api, native) &
        bind(c, name="weft_device_get_native")
      import
      type(c_ptr), value :: device
      character(kind=c_char), intent(in) :: api(*)
      type(weft_native_device), intent(inout) :: native
    end function

    integer(c_int32_t) function c_queue_borrow(queue, api, native) bind(c, name="weft_queue_borrow")
      import
      type(c_ptr), value :: queue
      character(kind=c_char), intent(in) :: api(*)
      type(c_ptr), intent(inout) :: native
    end function

    integer(c_int32_t) function c_queue_adopt(selector, native, flags, queue) &
        bind(c, name="weft_queue_adopt")
      import
      character(kind=c_char), intent(in) :: selector(*)
      type(c_ptr), value :: native
      integer(c_int32_t), value :: flags
      type(c_ptr), intent(inout) :: queue
    end function

    integer(c_int32_t) function c_buffer_borrow(queue, api, address, mode, memory, offset) &
        bind(c, name="weft_buffer_borrow")
      import
      type(c_ptr), value :: queue, address
      character(kind=c_char), intent(in) :: api(*)
      integer(c_int32_t), value :: mode
      type(c_ptr), intent(inout) :: memory
      integer(c_size_t), intent(out), optional :: offset
    end function

    integer(c_int32_t) function c_buffer_adopt(queue, api, memory, offset, bytes, address) &
        bind(c, name="weft_buffer_adopt")
      import
      type(c_ptr), value :: queue, memory
      character(kind=c_char), intent(in) :: api(*)
      integer(c_size_t), value :: offset, bytes
      type(c_ptr), intent(inout) :: address
    end function

    integer(c_int32_t) function c_locate(array, address) bind(c, name="weft_fortran_locate_loan")
      import
      type(*), target :: array(..)
      type(c_ptr), intent(out) :: address
    end function
  end interface

contains

  subroutine weft_device_get_native(device, api, native, stat)
    type(weft_device), intent(in) :: device
    character(*), intent(in) :: api
    type(weft_native_device), intent(out) :: native
    integer(c_int32_t), intent(out), optional :: stat
    character(:), allocatable :: text
    call to_c(api, text)
    native%size = c_sizeof(native)
    call conclude(c_get_native(device%handle, text, native), stat)
  end subroutine

  subroutine weft_queue_borrow(queue, api, native, stat)
    type(weft_queue), intent(in) :: queue
    character(*), intent(in) :: api
    type(c_ptr), intent(out) :: native
    integer(c_int32_t), intent(out), optional :: stat
    character(:), allocatable :: text
    call to_c(api, text)
    native = c_null_ptr
    call conclude(c_queue_borrow(queue%handle, text, native), stat)
  end subroutine

  subroutine weft_queue_adopt(queue, selector, native, flags, stat)
    type(weft_queue), intent(out) :: queue
    character(*), intent(in) :: selector
    type(c_ptr), intent(in) :: native
    integer(c_int32_t), intent(in), optional :: flags
    integer(c_int32_t), intent(out), optional :: stat
    character(:), allocatable :: text
    integer(c_int32_t) :: chosen
    chosen = 0
    if (present(flags)) chosen = flags
    call to_c(selector, text)
    call conclude(c_queue_adopt(text, native, chosen, queue%handle), stat)
  end subroutine

  subroutine weft_buffer_borrow(queue, api, array, mode, memory, offset, stat)
    type(weft_queue), intent(in) :: queue
    character(*), intent(in) :: api
    type(*), target :: array(..)
    integer(c_int32_t), intent(in) :: mode
    type(c_ptr), intent(out) :: memory
    integer(c_size_t), intent(out), optional :: offset
    integer(c_int32_t), intent(out), optional :: stat
    character(:), allocatable :: text
    type(c_ptr) :: address
    integer(c_int32_t) :: status
    call to_c(api, text)
    memory = c_null_ptr
    status = c_locate(array, address)
    if (status == WEFT_OK) status = c_buffer_borrow(queue%handle, text, address, mode, memory, offset)
    call conclude(status, stat)
  end subroutine

  ! c_f_pointer turns `address` into the array that names the buffer.
  subroutine weft_buffer_adopt(queue, api, memory, offset, bytes, address, stat)
    type(weft_queue), intent(in) :: queue
    character(*), intent(in) :: api
    type(c_ptr), intent(in) :: memory
    integer(c_size_t), intent(in) :: offset, bytes
    type(c_ptr), intent(out) :: address
    integer(c_int32_t), intent(out), optional :: stat
    character(:), allocatable :: text
    call to_c(api, text)
    address = c_null_ptr
    call conclude(c_buffer_adopt(queue%handle, text, memory, offset, bytes, address), stat)
  end subroutine
end module
