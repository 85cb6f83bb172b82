! The handles, values and constants of <weft/weft.h> and <weft/types.h>. A handle starts as null.
module weft_types
  use, intrinsic :: iso_c_binding, only: c_double, c_int32_t, c_int64_t, c_null_ptr, c_ptr
  implicit none
  private :: c_double, c_int32_t, c_int64_t, c_null_ptr, c_ptr
  private :: range1_32, range1_64, range1_32_64, range1_64_32
  private :: range2_32, range2_64, range3_32, range3_64
  private :: range4_32, range4_64, range5_32, range5_64, range6_32, range6_64

  integer(c_int32_t), parameter :: WEFT_OK = 0, WEFT_ERROR_INVALID = 1, WEFT_ERROR_MEMORY = 2, &
    WEFT_ERROR_NO_DEVICE = 3, WEFT_ERROR_UNSUPPORTED = 4, WEFT_ERROR_BOUNDS = 5, &
    WEFT_ERROR_COMPILE = 6, WEFT_ERROR_DEVICE = 7, WEFT_ERROR_ASSERT = 8, WEFT_ERROR_FILE = 9, &
    WEFT_ERROR_CHECK = 10
  integer(c_int32_t), parameter :: WEFT_LOG_WARNING = 1, WEFT_LOG_INFO = 2
  integer(c_int32_t), parameter :: WEFT_DEVICE_CPU = 1, WEFT_DEVICE_GPU = 2, WEFT_DEVICE_OTHER = 3
  integer(c_int32_t), parameter :: WEFT_QUEUE_ASYNC = 1, WEFT_QUEUE_BLOCKING = 2
  integer(c_int32_t), parameter :: WEFT_READ = 1, WEFT_READ_WRITE = 3
  integer(c_int32_t), parameter :: WEFT_PROFILE_KERNEL = 1, WEFT_PROFILE_TO_DEVICE = 2, &
    WEFT_PROFILE_TO_HOST = 3, WEFT_PROFILE_COMPILE = 4, WEFT_PROFILE_REGION = 5
  integer(c_int32_t), parameter :: WEFT_EXACT_DIGITS = 67, WEFT_MAX_DIMENSIONS = 6

  type, bind(c) :: weft_device
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: weft_queue
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: weft_graph
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! The items of a launch, as the kernel sees them: lo(d) <= index d < hi(d).
  type, bind(c) :: weft_range
    integer(c_int64_t) :: lo(6), hi(6), dimensions
  end type

  type, bind(c) :: weft_loc
    real(c_double) :: value
    integer(c_int64_t) :: index
  end type

  ! It starts as the empty sum.
  type, bind(c) :: weft_exact
    integer(c_int64_t) :: digits(WEFT_EXACT_DIGITS) = 0
    integer(c_int64_t) :: nans = 0, positive_infinities = 0, negative_infinities = 0
  end type

  interface weft_range1
    module procedure range1_32, range1_64, range1_32_64, range1_64_32
  end interface

  ! The order is lo, hi, lo, hi. It is weft_buffer_alloc that takes all lower bounds first.
  interface weft_range2
    module procedure range2_32, range2_64
  end interface

  interface weft_range3
    module procedure range3_32, range3_64
  end interface

  interface weft_range4
    module procedure range4_32, range4_64
  end interface

  interface weft_range5
    module procedure range5_32, range5_64
  end interface

  interface weft_range6
    module procedure range6_32, range6_64
  end interface

  interface
    pure subroutine weft_exact_merge(sum, other) bind(c)
      import
      type(weft_exact), intent(inout) :: sum
      type(weft_exact), intent(in) :: other
    end subroutine

    pure real(c_double) function weft_exact_round(sum) bind(c)
      import
      type(weft_exact), intent(in) :: sum
    end function
  end interface

contains

  pure type(weft_range) function range1_64(lo, hi) result(range)
    integer(c_int64_t), intent(in) :: lo, hi
    range%lo = [integer(c_int64_t) :: lo, 0, 0, 0, 0, 0]
    range%hi = [integer(c_int64_t) :: hi, 1, 1, 1, 1, 1]
    range%dimensions = 1
  end function

  pure type(weft_range) function range1_32(lo, hi) result(range)
    integer(c_int32_t), intent(in) :: lo, hi
    range%lo = [integer(c_int64_t) :: lo, 0, 0, 0, 0, 0]
    range%hi = [integer(c_int64_t) :: hi, 1, 1, 1, 1, 1]
    range%dimensions = 1
  end function

  pure type(weft_range) function range2_64(i_lo, i_hi, j_lo, j_hi) result(range)
    integer(c_int64_t), intent(in) :: i_lo, i_hi, j_lo, j_hi
    range%lo = [integer(c_int64_t) :: i_lo, j_lo, 0, 0, 0, 0]
    range%hi = [integer(c_int64_t) :: i_hi, j_hi, 1, 1, 1, 1]
    range%dimensions = 2
  end function

  pure type(weft_range) function range2_32(i_lo, i_hi, j_lo, j_hi) result(range)
    integer(c_int32_t), intent(in) :: i_lo, i_hi, j_lo, j_hi
    range%lo = [integer(c_int64_t) :: i_lo, j_lo, 0, 0, 0, 0]
    range%hi = [integer(c_int64_t) :: i_hi, j_hi, 1, 1, 1, 1]
    range%dimensions = 2
  end function

  pure type(weft_range) function range3_64(i_lo, i_hi, j_lo, j_hi, k_lo, k_hi) result(range)
    integer(c_int64_t), intent(in) :: i_lo, i_hi, j_lo, j_hi, k_lo, k_hi
    range%lo = [integer(c_int64_t) :: i_lo, j_lo, k_lo, 0, 0, 0]
    range%hi = [integer(c_int64_t) :: i_hi, j_hi, k_hi, 1, 1, 1]
    range%dimensions = 3
  end function

  pure type(weft_range) function range3_32(i_lo, i_hi, j_lo, j_hi, k_lo, k_hi) result(range)
    integer(c_int32_t), intent(in) :: i_lo, i_hi, j_lo, j_hi, k_lo, k_hi
    range%lo = [integer(c_int64_t) :: i_lo, j_lo, k_lo, 0, 0, 0]
    range%hi = [integer(c_int64_t) :: i_hi, j_hi, k_hi, 1, 1, 1]
    range%dimensions = 3
  end function

  pure type(weft_range) function range4_64( &
      i_lo, i_hi, j_lo, j_hi, k_lo, k_hi, l_lo, l_hi) result(range)
    integer(c_int64_t), intent(in) :: &
      i_lo, i_hi, j_lo, j_hi, k_lo, k_hi, l_lo, l_hi
    range%lo = [integer(c_int64_t) :: i_lo, j_lo, k_lo, l_lo, 0, 0]
    range%hi = [integer(c_int64_t) :: i_hi, j_hi, k_hi, l_hi, 1, 1]
    range%dimensions = 4
  end function

  pure type(weft_range) function range4_32( &
      i_lo, i_hi, j_lo, j_hi, k_lo, k_hi, l_lo, l_hi) result(range)
    integer(c_int32_t), intent(in) :: &
      i_lo, i_hi, j_lo, j_hi, k_lo, k_hi, l_lo, l_hi
    range%lo = [integer(c_int64_t) :: i_lo, j_lo, k_lo, l_lo, 0, 0]
    range%hi = [integer(c_int64_t) :: i_hi, j_hi, k_hi, l_hi, 1, 1]
    range%dimensions = 4
  end function

  pure type(weft_range) function range5_64( &
      i_lo, i_hi, j_lo, j_hi, k_lo, k_hi, l_lo, l_hi, m_lo, m_hi) result(range)
    integer(c_int64_t), intent(in) :: &
      i_lo, i_hi, j_lo, j_hi, k_lo, k_hi, l_lo, l_hi, m_lo, m_hi
    range%lo = [integer(c_int64_t) :: i_lo, j_lo, k_lo, l_lo, m_lo, 0]
    range%hi = [integer(c_int64_t) :: i_hi, j_hi, k_hi, l_hi, m_hi, 1]
    range%dimensions = 5
  end function

  pure type(weft_range) function range5_32( &
      i_lo, i_hi, j_lo, j_hi, k_lo, k_hi, l_lo, l_hi, m_lo, m_hi) result(range)
    integer(c_int32_t), intent(in) :: &
      i_lo, i_hi, j_lo, j_hi, k_lo, k_hi, l_lo, l_hi, m_lo, m_hi
    range%lo = [integer(c_int64_t) :: i_lo, j_lo, k_lo, l_lo, m_lo, 0]
    range%hi = [integer(c_int64_t) :: i_hi, j_hi, k_hi, l_hi, m_hi, 1]
    range%dimensions = 5
  end function

  pure type(weft_range) function range6_64( &
      i_lo, i_hi, j_lo, j_hi, k_lo, k_hi, l_lo, l_hi, m_lo, m_hi, n_lo, n_hi) result(range)
    integer(c_int64_t), intent(in) :: &
      i_lo, i_hi, j_lo, j_hi, k_lo, k_hi, l_lo, l_hi, m_lo, m_hi, n_lo, n_hi
    range%lo = [integer(c_int64_t) :: i_lo, j_lo, k_lo, l_lo, m_lo, n_lo]
    range%hi = [integer(c_int64_t) :: i_hi, j_hi, k_hi, l_hi, m_hi, n_hi]
    range%dimensions = 6
  end function

  pure type(weft_range) function range6_32( &
      i_lo, i_hi, j_lo, j_hi, k_lo, k_hi, l_lo, l_hi, m_lo, m_hi, n_lo, n_hi) result(range)
    integer(c_int32_t), intent(in) :: &
      i_lo, i_hi, j_lo, j_hi, k_lo, k_hi, l_lo, l_hi, m_lo, m_hi, n_lo, n_hi
    range%lo = [integer(c_int64_t) :: i_lo, j_lo, k_lo, l_lo, m_lo, n_lo]
    range%hi = [integer(c_int64_t) :: i_hi, j_hi, k_hi, l_hi, m_hi, n_hi]
    range%dimensions = 6
  end function

  pure type(weft_range) function range1_32_64(lo, hi) result(range)
    integer(c_int32_t), intent(in) :: lo
    integer(c_int64_t), intent(in) :: hi
    range = range1_64(int(lo, c_int64_t), hi)
  end function

  pure type(weft_range) function range1_64_32(lo, hi) result(range)
    integer(c_int64_t), intent(in) :: lo
    integer(c_int32_t), intent(in) :: hi
    range = range1_64(lo, int(hi, c_int64_t))
  end function
end module
