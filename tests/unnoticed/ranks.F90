! MPI from Fortran, on two ranks. BINDING is mpi or mpi_f08.
program ranks
    use BINDING
    use device_data
    implicit none
    integer, pointer, contiguous, asynchronous :: sent(:), got(:)
    integer :: rank, peer, error
    REQUEST :: requests(2)
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    peer = 1 - rank
    sent => new_array(10 + rank)
    got => new_array(0)

    call MPI_Sendrecv(sent, words, MPI_INTEGER, peer, 0, got, words, MPI_INTEGER, peer, 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    call require(got, 10 + peer, 'blocking')

    call data_renew(sent, 20 + rank)
    call MPI_Irecv(got, words, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, requests(1), error)
    call MPI_Isend(sent, words, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    call require(got, 20 + peer, 'immediate')
    if (.not. data_stays_away(sent)) error stop 'the send is still held'

    call data_renew(got, 30 + rank)
    call MPI_Bcast(got, words, MPI_INTEGER, 1, MPI_COMM_WORLD, error)
    call require(got, 31, 'broadcast')

    call data_renew(got, 40 + rank)
    call MPI_Allreduce(MPI_IN_PLACE, got, words, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, error)
    call require(got, 41, 'in place')
    call MPI_Finalize(error)
end program
