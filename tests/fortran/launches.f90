! Launchers take Fortran's own arrays and types, and refuse those that a kernel would misread.
module launches
  use, intrinsic :: iso_c_binding
  use checks
  use kernels_weft
  use weft
  implicit none

contains

  subroutine arrays_may_have_any_bounds()
    integer, parameter :: n = 5, m = 3
    real(c_double) :: a(-1:n + 2, -1:m + 2), expected(-1:n + 2, -1:m + 2)
    real(c_double), allocatable, target :: b(:, :)
    integer :: k
    a = reshape([(k * k, k = 1, size(a))], shape(a))
    expected = -1
    allocate (b, source=expected)
    expected(1:n, 1:m) = a(-1:n - 2, 1:m) + 2 * a(3:, 1:m) + 3 * a(1:n, -1:m - 2) + 4 * a(1:n, 3:)
    call smooth_launch(queue, weft_range2(1, n + 1, 1, m + 1), n, m, a, b)
    call expect(all(b == expected), "plain arrays hold the result on return")

    b = -1
    call weft_buffer_wrap(b)
    call smooth_launch(queue, weft_range2(1, n + 1, 1, m + 1), n, m, a, b)
    call weft_buffer_unwrap(b)
    call expect(all(b == expected), "a wrapped array holds the result once unwrapped")
  end subroutine

  subroutine ranges_may_have_many_dimensions()
    integer(c_int32_t) :: a(4, 2, 3, 4, 2)
    integer :: k, stat
    call label_launch(queue, weft_range5(0, 4, 0, 2, 0, 3, 0, 4, 0, 2), 4, a)
    call expect(all([a] == [(k, k = 0, size(a) - 1)]), "each of five indices has its dimension")
    call label_launch(queue, weft_range5(0, 4, 0, 2, 0, 3, 0, 5, 0, 2), 4, a, stat)
    call expect_refusal(stat, WEFT_ERROR_BOUNDS, "subscript 2 reaches 4")
  end subroutine

  subroutine complex_numbers_are_fortrans()
    complex(c_double_complex), pointer :: z(:)
    complex(c_double_complex) :: total
    call weft_buffer_alloc(z, 1, 2)
    z = [(1, 2), (3, -5)]
    call rotate_launch(queue, weft_range1(0, 2), 2, cmplx(0, 1, c_float_complex), z, total)
    call weft_buffer_access(z)
    call expect(all(z == [(-2, 1), (5, 3)]) .and. total == (3, 4), "complex numbers cross whole")
    call weft_buffer_free(z)
  end subroutine

  subroutine arrays_may_be_empty()
    real(c_double), target :: a(1:0), full(4)
    real(c_double), pointer :: p(:, :)
    type(particle), allocatable :: none(:)
    real(c_double) :: total
    integer :: stat, last
    full = 1
    allocate (none(0))
    call weft_buffer_wrap(a)
    call twice_launch(queue, weft_range1(0, 0), 0, a, a)
    do last = 2, -2, -1
      call twice_launch(queue, weft_range1(0, 0), 0, full(3:last:2), full(3:last))
      ! gfortran describes full(3:1) as it does an array of assumed size, which a copy refuses.
      if (last /= 1) call weft_copy(queue, full(3:last), a)
    end do
    total = 5
    call weigh_launch(queue, weft_range1(0, 0), 0, none, total)
    call expect(total == 0 .and. all(full == 1), "a launch over nothing gives the identity")
    call twice_launch(queue, weft_range1(0, 1), 1, a, full, stat)
    call expect_refusal(stat, WEFT_ERROR_BOUNDS, 'twice: parameter "x" has the shape (0)')
    call weft_buffer_access(a)
    call weft_buffer_unwrap(a)

    call weft_buffer_alloc(p, [1, 5], [3, 0])
    call expect(associated(p) .and. all(shape(p) == [3, 0]), "a buffer may be empty")
    call weft_fill(queue, p, 1d0)
    call weft_buffer_free(p)
  end subroutine

  subroutine through_a_dummy(y, stat)
    real(c_double), intent(inout) :: y(:)
    integer, intent(out) :: stat
    call twice_launch(queue, weft_range1(0, 2), 2, [1d0, 2d0], y, stat)
  end subroutine

  subroutine sections_with_gaps_are_refused()
    character(*), parameter :: gaps = " is a section that is not contiguous"
    type, bind(c) :: tagged
      type(particle) :: body
      real(c_double) :: tag
    end type
    real(c_double) :: a(8), b(8), wide(6, 5), total
    type(tagged) :: many(4)
    integer :: stat
    a = 1
    b = 0
    wide = 0
    many = tagged(particle(0, 1), 0)
    call twice_launch(queue, weft_range1(0, 4), 4, a(1:8:2), b, stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, 'twice: parameter "x"' // gaps)
    call twice_launch(queue, weft_range1(0, 8), 8, a, b(8:1:-1), stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, 'twice: parameter "y"' // gaps)
    call twice_launch(queue, weft_range1(0, 4), 4, wide(1, :), b, stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, 'parameter "x"' // gaps)
    call twice_launch(queue, weft_range1(0, 4), 4, a, many%tag, stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, 'parameter "y"' // gaps)
    call weigh_launch(queue, weft_range1(0, 4), 4, many%body, total, stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, 'weigh: parameter "p"' // gaps)
    call smooth_launch(queue, weft_range2(1, 2, 1, 2), 1, 1, wide(1:5, :), wide, stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, 'smooth: parameter "a"' // gaps)
    call through_a_dummy(b(::4), stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, 'parameter "y"' // gaps)
    call expect(all(b == 0) .and. all(many%tag == 0), "a refused launch changes nothing")
  end subroutine

  subroutine contiguous_sections_are_used_in_place()
    real(c_double), pointer :: a(:, :)
    call weft_buffer_alloc(a, 1, [4, 3])
    a(:, 1) = [1, 2, 3, 4]
    call twice_launch(queue, weft_range1(0, 4), 4, a(:, 1), a(:, 2))
    call twice_launch(queue, weft_range1(0, 1), 1, a(4:4:3, 2), a(2:, 3))
    call weft_buffer_access(a, WEFT_READ)
    call expect(all(a(:, 2) == [2, 4, 6, 8]) .and. all(a(:, 3) == [0, 16, 0, 0]), "columns of a buffer")
    call weft_buffer_free(a)
  end subroutine

  subroutine wrong_shapes_are_refused()
    real(c_double) :: right(6, 5), turned(5, 6), padded(7, 5), longer(6, 9), x(4)
    integer :: stat
    right = 1
    x = 1
    call smooth_launch(queue, weft_range2(1, 2, 1, 2), 2, 1, right, turned, stat)
    call expect_refusal(stat, WEFT_ERROR_BOUNDS, &
                        '"b" has the shape (5, 6), but the kernel''s extents make it (6, 5)')
    call smooth_launch(queue, weft_range2(1, 2, 1, 2), 2, 1, right, padded, stat)
    call expect_refusal(stat, WEFT_ERROR_BOUNDS, '"b" has the shape (7, 5)')
    call twice_launch(queue, weft_range1(0, 1), 4, x(:3), x, stat)
    call expect_refusal(stat, WEFT_ERROR_BOUNDS, '"x" has the shape (3)')
    call smooth_launch(queue, weft_range2(1, 2, 1, 2), 2, 1, right, longer, stat)
    call expect(stat == WEFT_OK .and. longer(3, 3) == 10, "the last dimension may be larger")
  end subroutine

  subroutine bounds_in_the_wrong_order_are_named()
    integer, parameter :: n = 6, m = 9
    real(c_double) :: a(n + 4, m + 4), b(n + 4, m + 4)
    real(c_double), pointer :: p(:, :), cube(:, :, :)
    integer :: stat, j
    a = 1
    call smooth_launch(queue, weft_range2(1, 1, n + 1, m + 1), n, m, a, b, stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, "lo, hi, lo, hi, as in weft_range2(1, 7, 1, 10)")
    do j = 1, n
      call smooth_launch(queue, weft_range2(1, 1, j, m + 1), n, m, a, b, stat)
      call expect(stat == WEFT_OK, "an empty strip is allowed")
    end do

    call weft_buffer_alloc(p, [1, m], [1, n], stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, "from 9 to 6, so the bounds seem to be in a range's order")
    call weft_buffer_alloc(p, [0, n], [0, n], stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, "give all lower bounds first")
    call weft_buffer_alloc(cube, [1, n, 1], [m, 1, 4], stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, "give all lower bounds first")
    call weft_buffer_alloc(p, [-1, n + 2], [-1, m + 2])
    call expect(all(shape(p) == [1, 4]), "a strip may be meant")
    call smooth_launch(queue, weft_range2(1, n + 1, 1, m + 1), n, m, a, p, stat)
    call expect_refusal(stat, WEFT_ERROR_BOUNDS, "weft_buffer_alloc, that takes all lower bounds first")
    call weft_buffer_free(p)
  end subroutine

  subroutine reductions_come_back()
    real(c_double), parameter :: x(4) = [1d0, 1d100, -1d100, 2d0]
    type(weft_loc) :: most
    type(weft_exact) :: total, both
    integer :: counts(0:1), stat
    call survey_launch(queue, weft_range1(0, size(x, kind=c_int64_t)), 4, x, counts, most, total)
    call weft_exact_merge(both, total)
    call weft_exact_merge(both, total)
    call expect(all(counts == [3, 1]) .and. most%index == 1 .and. most%value == 1d100, "folds")
    call expect(weft_exact_round(both) == 6, "exact sums merge")
    call survey_launch(queue, weft_range1(0, 0), 4, x, counts(:0), most, total, stat)
    call expect_refusal(stat, WEFT_ERROR_BOUNDS, '"counts" has the shape (1)')
  end subroutine

  subroutine other_reducers_come_back()
    integer(c_int32_t), parameter :: k(4) = [3, -2, 7, 5]
    integer(c_int32_t) :: hash, ends(2)
    real(c_double) :: total
    logical :: positive
    type(tally) :: gained
    call digest_launch(queue, weft_range1(0, 4), 4, k, total, hash, positive, ends)
    call expect(total == product(k) .and. hash == iparity(k), "a product and an exclusive or")
    call expect(.not. positive .and. all(ends == [-2, 7]), "an and, a minimum and a maximum")
    call gains_launch(queue, weft_range1(0, 4), 4, k, gained)
    call expect(gained%total == 15 .and. gained%count == 3, "a reducer of the user's own")
  end subroutine

  subroutine structs_keep_their_members()
    real(c_double), target :: from(2)
    type(particle), target :: to(2)
    type(plan) :: p
    from = [1, 2]
    to = particle(at=0, mass=0)
    call weft_buffer_wrap(from)
    call weft_buffer_wrap(to)
    p = plan(is_on=.true., inner=plan_inner(offset=100, weights=[0, 10]), way=BACKWARD, &
             from=c_loc(from), to=weft_address(to))
    call follow_launch(queue, weft_range1(0, 2), p, 3_c_int8_t)
    call weft_buffer_unwrap(from)
    call weft_buffer_unwrap(to)
    call expect(all(to%mass == [93, 83]), "nested members arrive")
    call expect(to(2)%at(1, 2) == 7 .and. sum(to(2)%at) == 7, "C's at[1][0] is Fortran's at(1, 2)")
  end subroutine

  subroutine a_bare_pointer_counts_from_an_element()
    integer(c_int64_t), pointer :: k(:)
    integer(c_int64_t) :: plain(2, 2)
    integer :: stat
    call weft_buffer_alloc(k, -2, 2)
    call number_launch(queue, weft_range1(-2, 3), k(0))
    call weft_buffer_access(k)
    call expect(all(k == [-2, -1, 0, 1, 2]), "the kernel's index is Fortran's")
    call number_launch(queue, weft_range1(0, 1), k(1:0), stat)
    call expect_refusal(stat, WEFT_ERROR_BOUNDS, '"origin" is NULL')
    call number_launch(queue, weft_range1(0, 4), plain, stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, '"origin" is not in a buffer')
    call weft_buffer_free(k)
  end subroutine
end module
