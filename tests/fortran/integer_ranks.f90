! Every call of weft_mpi that takes a communicator, with the integers of `use mpi`. Each rank of the
! world is in one of two halves, so a call that ignored its communicator would be seen.
program integer_ranks
  use, intrinsic :: iso_c_binding
  use checks
  use kernels_weft
  use mpi
  use weft
  use weft_mpi
  implicit none
  type(weft_mpi_mesh) :: mesh
  type(weft_range) :: part
  type(weft_loc) :: high, low
  type(weft_exact) :: total
  real(c_double) :: one, least(2), most(2)
  integer :: half, world_rank, rank, count, counts(2), stat, failure

  call MPI_Init(failure)
  call MPI_Comm_rank(MPI_COMM_WORLD, world_rank, failure)
  call MPI_Comm_split(MPI_COMM_WORLD, mod(world_rank, 2), 0, half, failure)
  call MPI_Comm_rank(half, rank, failure)
  call MPI_Comm_size(half, count, failure)

  call weft_mpi_queue_create(MPI_COMM_WORLD, queue, selector="serial")
  call weft_mpi_mesh_create(half, weft_range1(0, 10 * count), mesh)
  part = weft_mpi_mesh_part(mesh)
  call expect(part%lo(1) == 10 * rank .and. part%hi(1) == 10 * rank + 10, "a half shares a mesh")
  call weft_mpi_mesh_release(mesh)

  one = rank + 1
  least = [rank, -rank]
  most = least
  call survey_launch(queue, weft_range1(0, 1), 1, [one], counts, high, total)
  high%index = rank
  low = high
  call weft_mpi_sum(half, one)
  call weft_mpi_sum_exact(half, total)
  call weft_mpi_min(half, least)
  call weft_mpi_max(half, most)
  call weft_mpi_loc_max(half, high)
  call weft_mpi_loc_min(half, low)
  call expect(2 * one == count * (count + 1) .and. weft_exact_round(total) == one, "sums")
  call expect(all(least == [0, 1 - count]) .and. all(most == [count - 1, 0]), "extremes")
  call expect(high%index == count - 1 .and. low%index == 0, "locations")
  most = 1
  call weft_mpi_sum(half, most)
  call expect(all(most == count), "a second call in a file")

  call weft_error_set("the deck is missing")
  stat = merge(WEFT_ERROR_FILE, WEFT_OK, world_rank == 0)
  call weft_mpi_agree(half, stat)
  call expect((stat == WEFT_ERROR_FILE) .eqv. mod(world_rank, 2) == 0, "only that half fails")
  call weft_mpi_check(half, WEFT_OK)
  call weft_mpi_sum(MPI_COMM_NULL, one, stat)
  call expect_refusal(stat, WEFT_ERROR_INVALID, "MPI_COMM_NULL")

  call weft_queue_release(queue)
  call MPI_Comm_free(half, failure)
  call MPI_Finalize(failure)
end program
