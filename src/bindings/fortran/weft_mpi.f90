! <weft/mpi.h> for the communicators of mpi_f08, mpi and mpif.h. ranks.c and halos.c hold the code.
! Without `stat`, a failure that all ranks share is printed by one, and ends them all.
module weft_mpi
  use, intrinsic :: iso_c_binding
  use mpi_f08, only: MPI_Comm
  use weft, only: weft_exact, weft_loc, weft_queue, weft_range
  implicit none
  private
  public :: weft_mpi_agree, weft_mpi_check, weft_mpi_queue_create, weft_mpi_mesh_create, &
    weft_mpi_mesh_part, weft_mpi_mesh_release, weft_mpi_halo_create, weft_mpi_halo_begin, &
    weft_mpi_halo_end, weft_mpi_halo_release, weft_mpi_sum, weft_mpi_sum_exact, weft_mpi_min, &
    weft_mpi_max, weft_mpi_loc_min, weft_mpi_loc_max

  integer(c_int32_t), parameter, public :: WEFT_MPI_PERIODIC_I = 1, WEFT_MPI_PERIODIC_J = 2, &
    WEFT_MPI_PERIODIC_K = 4

  type, bind(c), public :: weft_mpi_mesh
    type(c_ptr), private :: state = c_null_ptr
  end type

  type, bind(c), public :: weft_mpi_halo
    type(c_ptr), private :: state = c_null_ptr
  end type

  ! Where an array is, and its shape. weft_mpi_field(array) makes one.
  type, bind(c), public :: weft_mpi_field
    private
    type(c_ptr) :: data
    integer(c_int64_t) :: element_bytes, extents(3), rank, is_contiguous
  end type

  interface weft_mpi_field
    function weft_mpi_fortran_field(array) result(field) bind(c)
      import
      type(*), intent(inout), target :: array(..)
      type(weft_mpi_field) :: field
    end function
  end interface

  include "weft_mpi_comm.inc"

  interface
    ! The cells of that rank, or else of this one.
    function weft_mpi_mesh_part(mesh, rank) result(cells) bind(c, name="weft_mpi_fortran_mesh_part")
      import
      type(weft_mpi_mesh), intent(in) :: mesh
      integer(c_int32_t), intent(in), optional :: rank
      type(weft_range) :: cells
    end function

    subroutine weft_mpi_mesh_release(mesh) bind(c, name="weft_mpi_fortran_mesh_release")
      import
      type(weft_mpi_mesh), intent(inout) :: mesh
    end subroutine

    subroutine weft_mpi_halo_create(mesh, queue, depth, fields, halo, stat) &
        bind(c, name="weft_mpi_fortran_halo_create")
      import
      type(weft_mpi_mesh), intent(in) :: mesh
      type(weft_queue), intent(in) :: queue
      integer(c_int32_t), intent(in) :: depth
      type(weft_mpi_field), intent(in) :: fields(:)
      type(weft_mpi_halo), intent(out) :: halo
      integer(c_int32_t), intent(out), optional :: stat
    end subroutine

    ! The fields may be other arrays than those that it was made with, of the same shapes.
    subroutine weft_mpi_halo_begin(halo, fields, stat) bind(c, name="weft_mpi_fortran_halo_begin")
      import
      type(weft_mpi_halo), intent(in) :: halo
      type(weft_mpi_field), intent(in) :: fields(:)
      integer(c_int32_t), intent(out), optional :: stat
    end subroutine

    subroutine weft_mpi_halo_end(halo, stat) bind(c, name="weft_mpi_fortran_halo_end")
      import
      type(weft_mpi_halo), intent(in) :: halo
      integer(c_int32_t), intent(out), optional :: stat
    end subroutine

    subroutine weft_mpi_halo_release(halo) bind(c, name="weft_mpi_fortran_halo_release")
      import
      type(weft_mpi_halo), intent(inout) :: halo
    end subroutine
  end interface
end module
