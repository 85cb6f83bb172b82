! A kernel's bool takes a logical of any kind.
module logicals
  use, intrinsic :: iso_c_binding
  use checks
  use kernels_weft
  use weft
  implicit none

  logical, parameter :: pattern(3, 2) = reshape([.true., .false., .true., .true., .false., .false.], [3, 2])

contains

  subroutine logicals_may_be_of_any_kind()
    logical :: plain(0:2, 2), none(3, 0)
    logical(c_bool) :: narrow(3, 2)
    logical(8) :: wide(3, 4)
    type(weft_range) :: cells
    cells = weft_range2(0, 3, 0, 2)
    plain = .false.
    narrow = .false.
    wide = .true.
    call mark_launch(queue, cells, 3, 2, .true., .true., pattern, plain)
    call expect(all(plain .neqv. pattern), "default logicals, in and out")
    call mark_launch(queue, cells, 3, 2, .true._c_bool, size(plain) > 0, plain, narrow)
    call expect(all(narrow .eqv. pattern), "kinds may be mixed")
    call mark_launch(queue, cells, 3, 2, .false._c_bool, .true._c_bool, narrow, wide(:, 2:))
    call expect(logical(all(wide(:, 2:3) .eqv. pattern) .and. all(wide(:, 1::3))), "the rest is kept")
    call mark_launch(queue, cells, 3, 2, .false., .false., .not. pattern, narrow)
    call expect(all(narrow .eqv. pattern), "false arrives too")
    call mark_launch(queue, cells, 3, 2, .true., .true., plain, plain)
    call expect(all(plain .eqv. pattern), "an array may be given twice")
    call mark_launch(queue, weft_range2(0, 3, 0, 0), 3, 0, .true., .true., none, none)
  end subroutine

  subroutine a_result_may_be_a_logical()
    logical :: some
    logical(c_bool) :: every
    call judge_launch(queue, weft_range2(0, 3, 0, 2), 3, 2, pattern, some, every)
    call expect(some .and. .not. logical(every), "some are true")
    call judge_launch(queue, weft_range2(1, 2, 0, 1), 3, 2, pattern, some, every)
    call expect(.not. some, "none is true")
    call judge_launch(queue, weft_range2(0, 1, 0, 2), 3, 2, pattern, every, some)
    call expect(some .and. logical(every), "all are true")
  end subroutine

  subroutine logicals_may_be_buffers()
    logical, target :: plain(3, 2)
    logical(c_bool), pointer :: narrow(:, :)
    type(weft_graph) :: graph
    type(weft_range) :: cells
    integer :: stat
    cells = weft_range2(0, 3, 0, 2)
    plain = .false.
    call weft_buffer_alloc(narrow, 1, [3, 2])
    call weft_buffer_wrap(plain)
    call weft_fill(queue, narrow(:, 1), .true.)
    call weft_fill(queue, plain(:, 2), .true._c_bool)
    call weft_error_set("an earlier failure")
    call mark_launch(queue, weft_range2(0, 1, 0, 2), 3, 2, .false., .true., narrow, plain)
    call mark_launch(queue, weft_range2(0, 1, 0, 1), 3, 2, .false., .true., pattern, narrow)
    call expect(weft_error_message() == "an earlier failure", "a launch that works leaves the message")
    call weft_buffer_unwrap(plain)
    call expect(all(pack(plain, .true.) .eqv. [1, 0, 0, 0, 1, 1] > 0), "fills and launches keep their order")

    call weft_graph_begin(queue)
    call mark_launch(queue, cells, 3, 2, .true., .true., narrow, plain, stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, '"to" is converted by each launch')
    call mark_launch(queue, cells, 3, 2, .true., .true., narrow, narrow)
    call weft_graph_end(queue, graph)
    call weft_graph_launch(queue, graph)
    call weft_graph_release(graph)
    call weft_buffer_access(narrow)
    call expect(all(narrow(:, 2)) .and. count(narrow) == 3, "a graph keeps a value")
    call weft_buffer_free(narrow)
  end subroutine

  subroutine what_is_no_logical_is_refused()
    logical :: to(6, 2)
    type(weft_range) :: cells
    integer :: stat
    cells = weft_range2(0, 3, 0, 2)
    to = .false.
    call mark_launch(queue, cells, 3, 2, 1, .true., pattern, to(:3, :), stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, 'mark: parameter "inverts" is a bool')
    call mark_launch(queue, cells, 3, 2, .true., [.true.], pattern, to(:3, :), stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, '"is_on" takes one logical')
    call mark_launch(queue, cells, 3, 2, .true., .true., merge(1, 0, pattern), to(:3, :), stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, '"from" is a bool')
    call mark_launch(queue, cells, 3, 2, .true., .true., pattern, to(::2, :), stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, '"to" is a section that is not contiguous')
    call mark_launch(queue, cells, 3, 2, .true., .true., pattern, to, stat)
    call expect_refusal(stat, WEFT_ERROR_BOUNDS, '"to" has the shape (6, 2)')
    call expect(.not. any(to), "a refused launch changes nothing")
  end subroutine
end module
