! Listing and choosing devices. C's counts and indices become arrays, and its strings are copied.
module weft_device_lists
  use, intrinsic :: iso_c_binding
  use weft_support
  use weft_types
  implicit none
  private
  public :: weft_devices, weft_device_select, weft_device_get_properties, &
    weft_device_has_extension, weft_device_measure_bandwidth, weft_unusables

  type, public :: weft_device_properties
    character(:), allocatable :: selector, backend, name, platform, driver, extensions
    integer :: type = 0, compute_units = 0, largest_group = 0
    logical :: fp64 = .false., atomics_64 = .false., host_memory = .false.
    integer(c_int64_t) :: memory_bytes = 0, local_memory_bytes = 0, cache_bytes = 0
  end type

  type, public :: weft_unusable
    character(:), allocatable :: backend, name, reason, cure
  end type

  type, bind(c) :: c_properties
    integer(c_size_t) :: size
    type(c_ptr) :: selector, backend, name, platform, driver, extensions
    integer(c_int32_t) :: type, compute_units, largest_group, fp64, atomics_64, host_memory
    integer(c_int64_t) :: memory_bytes, local_memory_bytes, cache_bytes
  end type

  type, bind(c) :: c_unusable
    integer(c_size_t) :: size
    type(c_ptr) :: backend, name, reason, cure
  end type

  interface
    integer(c_size_t) function c_count() bind(c, name="weft_device_count")
      import
    end function

    type(c_ptr) function c_at(index) bind(c, name="weft_device_at")
      import
      integer(c_size_t), value :: index
    end function

    integer(c_int32_t) function c_select(selector, device) bind(c, name="weft_device_select")
      import
      character(kind=c_char), intent(in) :: selector(*)
      type(c_ptr), intent(inout) :: device
    end function

    integer(c_int32_t) function c_get_properties(device, properties) &
        bind(c, name="weft_device_get_properties")
      import
      type(c_ptr), value :: device
      type(c_properties), intent(inout) :: properties
    end function

    integer(c_int32_t) function c_has_extension(device, name) &
        bind(c, name="weft_device_has_extension")
      import
      type(c_ptr), value :: device
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int32_t) function c_measure_bandwidth(device, bytes_per_second) &
        bind(c, name="weft_device_measure_bandwidth")
      import
      type(c_ptr), value :: device
      real(c_double), intent(out) :: bytes_per_second
    end function

    integer(c_size_t) function c_unusable_count() bind(c, name="weft_unusable_count")
      import
    end function

    integer(c_int32_t) function c_unusable_get(index, unusable) bind(c, name="weft_unusable_get")
      import
      integer(c_size_t), value :: index
      type(c_unusable), intent(inout) :: unusable
    end function
  end interface

contains

  function weft_devices() result(devices)
    type(weft_device), allocatable :: devices(:)
    integer(c_size_t) :: k
    allocate (devices(c_count()))
    do k = 1, size(devices)
      devices(k)%handle = c_at(k - 1)
    end do
  end function

  subroutine weft_device_select(device, selector, stat)
    type(weft_device), intent(out) :: device
    character(*), intent(in), optional :: selector
    integer(c_int32_t), intent(out), optional :: stat
    character(:), allocatable :: text
    call to_c(selector, text)
    call conclude(c_select(text, device%handle), stat)
  end subroutine

  subroutine weft_device_get_properties(device, properties, stat)
    type(weft_device), intent(in) :: device
    type(weft_device_properties), intent(out) :: properties
    integer(c_int32_t), intent(out), optional :: stat
    type(c_properties) :: raw
    integer(c_int32_t) :: status
    raw%size = c_sizeof(raw)
    status = c_get_properties(device%handle, raw)
    call conclude(status, stat)
    if (status /= WEFT_OK) return
    call from_c(raw%selector, properties%selector)
    call from_c(raw%backend, properties%backend)
    call from_c(raw%name, properties%name)
    call from_c(raw%platform, properties%platform)
    call from_c(raw%driver, properties%driver)
    call from_c(raw%extensions, properties%extensions)
    properties%type = raw%type
    properties%compute_units = raw%compute_units
    properties%largest_group = raw%largest_group
    properties%fp64 = raw%fp64 /= 0
    properties%atomics_64 = raw%atomics_64 /= 0
    properties%host_memory = raw%host_memory /= 0
    properties%memory_bytes = raw%memory_bytes
    properties%local_memory_bytes = raw%local_memory_bytes
    properties%cache_bytes = raw%cache_bytes
  end subroutine

  logical function weft_device_has_extension(device, name)
    type(weft_device), intent(in) :: device
    character(*), intent(in) :: name
    character(:), allocatable :: text
    call to_c(name, text)
    weft_device_has_extension = c_has_extension(device%handle, text) /= 0
  end function

  subroutine weft_device_measure_bandwidth(device, bytes_per_second, stat)
    type(weft_device), intent(in) :: device
    real(c_double), intent(out) :: bytes_per_second
    integer(c_int32_t), intent(out), optional :: stat
    call conclude(c_measure_bandwidth(device%handle, bytes_per_second), stat)
  end subroutine

  function weft_unusables() result(list)
    type(weft_unusable), allocatable :: list(:)
    type(c_unusable) :: raw
    integer(c_size_t) :: k
    allocate (list(c_unusable_count()))
    do k = 1, size(list)
      raw%size = c_sizeof(raw)
      call conclude(c_unusable_get(k - 1, raw))
      call from_c(raw%backend, list(k)%backend)
      call from_c(raw%name, list(k)%name)
      call from_c(raw%reason, list(k)%reason)
      call from_c(raw%cure, list(k)%cure)
    end do
  end function
end module
