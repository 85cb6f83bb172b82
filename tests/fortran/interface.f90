! Runs the tests of algorithms.f90, launches.f90, logicals.f90 and runtime.f90 on $WEFT_DEVICE.
program interface
  use algorithms
  use checks
  use launches
  use logicals
  use runtime
  use weft
  implicit none

  call weft_queue_create(queue)
  call arrays_may_have_any_bounds()
  call arrays_may_be_empty()
  call sections_with_gaps_are_refused()
  call contiguous_sections_are_used_in_place()
  call wrong_shapes_are_refused()
  call bounds_in_the_wrong_order_are_named()
  call reductions_come_back()
  call ranges_may_have_many_dimensions()
  call complex_numbers_are_fortrans()
  call other_reducers_come_back()
  call structs_keep_their_members()
  call a_bare_pointer_counts_from_an_element()

  call logicals_may_be_of_any_kind()
  call a_result_may_be_a_logical()
  call logicals_may_be_buffers()
  call what_is_no_logical_is_refused()

  call scans_take_their_type_from_the_array()
  call compaction_keeps_whole_columns()
  call sorts_carry_values_of_any_type()
  call a_graph_records_a_sort_and_a_scan()
  call bad_sorts_and_scans_are_refused()

  call buffers_are_arrays_with_bounds()
  call bad_buffer_calls_are_refused()
  call devices_are_listed_and_chosen()
  call a_graph_replays_and_is_timed()
  call native_handles_are_shared()
  call warnings_reach_the_callback()
  call weft_queue_release(queue)
  call weft_queue_release(queue)
end program
