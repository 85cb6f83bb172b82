! Each kind of Fortran I/O, from and to arrays that are newer on the device.
program files
    use device_data
    implicit none
    integer, pointer, contiguous, asynchronous :: x(:), y(:)
    x => new_array(1)
    y => new_array(0)

    open (10, status='scratch', form='unformatted', access='stream')
    write (10) x
    read (10, pos=1) y
    call finish('stream')

    open (10, status='scratch', form='unformatted')
    write (10) x
    rewind (10)
    read (10) y
    call finish('sequential')

    open (10, status='scratch', form='unformatted', access='direct', recl=4*words)
    write (10, rec=2) x
    read (10, rec=2) y
    call finish('direct')

    open (10, status='scratch', form='unformatted', access='stream', asynchronous='yes')
    write (10, asynchronous='yes') x
    wait (10)
    read (10, pos=1, asynchronous='yes') y
    wait (10)
    call finish('asynchronous')

    open (10, status='scratch')
    write (10, '(8i8)') x
    rewind (10)
    read (10, *) y
    call finish('formatted')
contains
    subroutine finish(what)
        character(*), intent(in) :: what
        close (10)
        call require(y, 1, what)
        call data_renew(x, 1)
    end subroutine
end program
