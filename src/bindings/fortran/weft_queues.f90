! Queues, and the graphs that they record. Releasing a handle makes it null.
module weft_queues
  use, intrinsic :: iso_c_binding
  use weft_support
  use weft_types
  implicit none
  private
  public :: weft_queue_create, weft_queue_wait, weft_queue_release, weft_queue_device, &
    weft_queue_is_recording, weft_graph_begin, weft_graph_end, weft_graph_launch, &
    weft_graph_release, weft_graph_nodes

  type, public :: weft_graph_node
    character(:), allocatable :: name, reason
    logical :: fused = .false.
  end type

  type, bind(c) :: c_node
    integer(c_size_t) :: size
    type(c_ptr) :: name, reason
    integer(c_int32_t) :: fused
  end type

  abstract interface
    integer(c_int32_t) function of_handle(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function

    subroutine releaser(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine
  end interface

  procedure(of_handle), bind(c, name="weft_queue_wait") :: c_wait
  procedure(of_handle), bind(c, name="weft_queue_is_recording") :: c_is_recording
  procedure(of_handle), bind(c, name="weft_graph_begin") :: c_begin
  procedure(releaser), bind(c, name="weft_queue_release") :: c_queue_release
  procedure(releaser), bind(c, name="weft_graph_release") :: c_graph_release

  interface
    integer(c_int32_t) function c_create(selector, flags, queue) bind(c, name="weft_queue_create")
      import
      character(kind=c_char), intent(in) :: selector(*)
      integer(c_int32_t), value :: flags
      type(c_ptr), intent(inout) :: queue
    end function

    type(c_ptr) function c_device(queue) bind(c, name="weft_queue_device")
      import
      type(c_ptr), value :: queue
    end function

    integer(c_int32_t) function c_end(queue, graph) bind(c, name="weft_graph_end")
      import
      type(c_ptr), value :: queue
      type(c_ptr), intent(inout) :: graph
    end function

    integer(c_int32_t) function c_launch(queue, graph) bind(c, name="weft_graph_launch")
      import
      type(c_ptr), value :: queue, graph
    end function

    integer(c_size_t) function c_node_count(graph) bind(c, name="weft_graph_node_count")
      import
      type(c_ptr), value :: graph
    end function

    integer(c_int32_t) function c_node_get(graph, index, node) bind(c, name="weft_graph_node_get")
      import
      type(c_ptr), value :: graph
      integer(c_size_t), value :: index
      type(c_node), intent(inout) :: node
    end function
  end interface

contains

  subroutine weft_queue_create(queue, selector, flags, stat)
    type(weft_queue), intent(out) :: queue
    character(*), intent(in), optional :: selector
    integer(c_int32_t), intent(in), optional :: flags
    integer(c_int32_t), intent(out), optional :: stat
    character(:), allocatable :: text
    integer(c_int32_t) :: chosen
    chosen = 0
    if (present(flags)) chosen = flags
    call to_c(selector, text)
    call conclude(c_create(text, chosen, queue%handle), stat)
  end subroutine

  subroutine weft_queue_wait(queue, stat)
    type(weft_queue), intent(in) :: queue
    integer(c_int32_t), intent(out), optional :: stat
    call conclude(c_wait(queue%handle), stat)
  end subroutine

  subroutine weft_queue_release(queue)
    type(weft_queue), intent(inout) :: queue
    call c_queue_release(queue%handle)
    queue%handle = c_null_ptr
  end subroutine

  type(weft_device) function weft_queue_device(queue) result(device)
    type(weft_queue), intent(in) :: queue
    device%handle = c_device(queue%handle)
  end function

  logical function weft_queue_is_recording(queue)
    type(weft_queue), intent(in) :: queue
    weft_queue_is_recording = c_is_recording(queue%handle) /= 0
  end function

  subroutine weft_graph_begin(queue, stat)
    type(weft_queue), intent(in) :: queue
    integer(c_int32_t), intent(out), optional :: stat
    call conclude(c_begin(queue%handle), stat)
  end subroutine

  subroutine weft_graph_end(queue, graph, stat)
    type(weft_queue), intent(in) :: queue
    type(weft_graph), intent(out) :: graph
    integer(c_int32_t), intent(out), optional :: stat
    call conclude(c_end(queue%handle, graph%handle), stat)
  end subroutine

  subroutine weft_graph_launch(queue, graph, stat)
    type(weft_queue), intent(in) :: queue
    type(weft_graph), intent(in) :: graph
    integer(c_int32_t), intent(out), optional :: stat
    call conclude(c_launch(queue%handle, graph%handle), stat)
  end subroutine

  subroutine weft_graph_release(graph)
    type(weft_graph), intent(inout) :: graph
    call c_graph_release(graph%handle)
    graph%handle = c_null_ptr
  end subroutine

  function weft_graph_nodes(graph) result(nodes)
    type(weft_graph), intent(in) :: graph
    type(weft_graph_node), allocatable :: nodes(:)
    type(c_node) :: raw
    integer(c_size_t) :: k
    allocate (nodes(c_node_count(graph%handle)))
    do k = 1, size(nodes)
      raw%size = c_sizeof(raw)
      call conclude(c_node_get(graph%handle, k - 1, raw))
      call from_c(raw%name, nodes(k)%name)
      call from_c(raw%reason, nodes(k)%reason)
      nodes(k)%fused = raw%fused /= 0
    end do
  end function
end module
