! The module `weft`: scans, compaction and sorts.
module algorithms
  use, intrinsic :: ieee_arithmetic
  use, intrinsic :: iso_c_binding
  use checks
  use weft
  implicit none

contains

  subroutine scans_take_their_type_from_the_array()
    integer :: counts(3), starts(3)
    integer(c_int64_t) :: large(2)
    real(c_float) :: table(2, 2)
    real(c_double) :: mass(4)
    counts = [3, 1, 4]
    large = [2_c_int64_t**40, -1_c_int64_t]
    table = 0.5
    mass = [3, 1, 4, 9]
    call weft_scan_exclusive(queue, counts, starts)
    call weft_scan_inclusive(queue, large)
    call weft_scan_inclusive(queue, table)
    call weft_scan_inclusive(queue, mass(:3))
    call weft_scan_inclusive(queue, mass(1:0))
    call expect(all(starts == [0, 3, 4]) .and. all(counts == [3, 1, 4]), "an exclusive scan")
    call expect(large(2) == 2_c_int64_t**40 - 1, "a scan of 64-bit integers")
    call expect(all([table] == [0.5, 1.0, 1.5, 2.0]), "a scan runs in array element order")
    call expect(all(mass == [3, 4, 8, 9]), "a scan of a section, in place")
  end subroutine

  subroutine compaction_keeps_whole_columns()
    integer :: in(2, 3), out(2, 3)
    integer(c_int64_t) :: kept
    in = reshape([1, 2, 3, 4, 5, 6], [2, 3])
    out = 0
    call weft_compact(queue, in, logical([.true., .false., .true.], c_bool), out, kept)
    call expect(kept == 2 .and. all([out] == [1, 2, 5, 6, 0, 0]), "columns are compacted")
  end subroutine

  subroutine sorts_carry_values_of_any_type()
    type :: particle
      real(c_double) :: mass
      integer :: name
    end type
    type(particle) :: particles(3)
    integer :: cells(3)
    integer(c_int64_t) :: large(3)
    real(c_float) :: depth(3)
    real(c_double) :: time(3), position(2, 3)
    cells = [7, -2, 7]
    particles = [particle(0.5, 1), particle(1.5, 2), particle(2.5, 3)]
    call weft_sort_by_key(queue, cells, particles)
    call expect(all(cells == [-2, 7, 7]) .and. all(particles%name == [2, 1, 3]), "a stable sort")

    time = [ieee_value(1d0, ieee_quiet_nan), 2d0, -3d0]
    position = reshape([1, 2, 3, 4, 5, 6], [2, 3])
    call weft_sort_by_key(queue, time, position)
    call expect(all(time(:2) == [-3, 2]) .and. ieee_is_nan(time(3)), "a NaN comes last")
    call expect(all([position] == [5, 6, 3, 4, 1, 2]), "a column is one value")

    large = [2_c_int64_t**40, -1_c_int64_t, 5_c_int64_t]
    depth = [-1.0, -2.0, -9.0]
    call weft_sort(queue, large)
    call weft_sort(queue, depth(:2))
    call weft_sort_by_key(queue, depth(1:0), cells(1:0))
    call expect(all(large == [-1_c_int64_t, 5_c_int64_t, 2_c_int64_t**40]), "64-bit keys")
    call expect(all(depth == [-2, -1, -9]), "a section is sorted in place")
  end subroutine

  subroutine a_graph_records_a_sort_and_a_scan()
    integer, parameter :: n = 5000
    integer, pointer :: keys(:), values(:)
    integer(c_int8_t), pointer :: scratch(:)
    type(weft_graph) :: graph
    integer :: k, stat
    call weft_buffer_alloc(keys, 1, n)
    call weft_buffer_alloc(values, 1, n)
    call weft_buffer_alloc(scratch, 1, &
      max(weft_sort_scratch_bytes(keys, values), weft_scan_scratch_bytes(values)))
    call weft_graph_begin(queue)
    call weft_sort(queue, keys, stat=stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, "a graph needs scratch")
    call weft_sort_by_key(queue, keys, values, scratch)
    call weft_scan_inclusive(queue, values, scratch=scratch)
    call weft_graph_end(queue, graph)

    call weft_buffer_access(keys)
    call weft_buffer_access(values)
    keys = [(k, k = n, 1, -1)]
    values = keys
    call weft_graph_launch(queue, graph)
    call weft_buffer_access(values, WEFT_READ)
    call expect(all(values == [(k * (k + 1) / 2, k = 1, n)]), "a replay sorts and then scans")
    call weft_graph_release(graph)
    call weft_buffer_free(keys)
    call weft_buffer_free(values)
    call weft_buffer_free(scratch)
  end subroutine

  subroutine bad_sorts_and_scans_are_refused()
    integer :: keys(4), stat
    integer(c_int16_t) :: short(4)
    integer(c_int8_t) :: scratch(8)
    real :: reals(4)
    keys = [4, 3, 2, 1]
    call weft_sort(queue, short, stat=stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, '"keys" must be integer or real, of 32 or 64')
    call weft_sort(queue, keys(::2), stat=stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, 'weft_sort: "keys" is a section')
    call weft_sort_by_key(queue, keys, reals(:3), stat=stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, '"values" has 3 elements')
    call weft_sort(queue, keys, scratch, stat)
    call expect_refusal(stat, WEFT_ERROR_BOUNDS, '"scratch" has 8 bytes, but needs')
    call weft_scan_exclusive(queue, keys, reals, stat=stat)
    call expect_refusal(stat, WEFT_ERROR_INVALID, '"out" must have the type, kind and size')
    call expect(all(keys == [4, 3, 2, 1]), "a refusal changes nothing")
  end subroutine
end module
