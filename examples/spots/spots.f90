! Two chemicals react and spread until they form spots: the Gray-Scott equations, on a torus.
! It is plain Fortran with OpenMP, and knows nothing of Weft.
!
!     weft wrap make && ./spots [CELLS [STEPS]]
module chemistry
    use, intrinsic :: iso_fortran_env, only: real64
    implicit none
    real(real64), parameter :: feed = 0.03_real64, kill = 0.062_real64
    real(real64), parameter :: u_diffusion = 0.16_real64, v_diffusion = 0.08_real64

    ! Each has a ring of ghost cells.
    type :: mixture
        real(real64), allocatable :: u(:, :), v(:, :)
    end type

contains

    function seeded_mixture(n) result(dish)
        integer, intent(in) :: n
        type(mixture) :: dish
        integer :: i, j

        allocate (dish%u(0:n + 1, 0:n + 1), source=1.0_real64)
        allocate (dish%v(0:n + 1, 0:n + 1), source=0.0_real64)
        do concurrent(j=1:n, i=1:n, mod(i, 50) < 8 .and. mod(j, 40) < 6)
            dish%u(i, j) = 0.5_real64
            dish%v(i, j) = 0.25_real64
        end do
    end function

    subroutine join_edges(n, a)
        integer, intent(in) :: n
        real(real64), intent(inout) :: a(0:n + 1, 0:n + 1)
        integer :: k

        !$omp parallel
        !$omp do
        do k = 1, n
            a(0, k) = a(n, k)
            a(n + 1, k) = a(1, k)
        end do
        !$omp do
        do k = 1, n
            a(k, 0) = a(k, n)
            a(k, n + 1) = a(k, 1)
        end do
        !$omp end parallel
    end subroutine

    subroutine react(n, old, new)
        integer, intent(in) :: n
        type(mixture), intent(inout) :: old, new
        real(real64) :: u, v, u_around, v_around
        integer :: i, j

        call join_edges(n, old%u)
        call join_edges(n, old%v)
        !$omp parallel do private(u, v, u_around, v_around)
        do j = 1, n
            do i = 1, n
                u = old%u(i, j)
                v = old%v(i, j)
                u_around = old%u(i - 1, j) + old%u(i + 1, j) + old%u(i, j - 1) + old%u(i, j + 1)
                v_around = old%v(i - 1, j) + old%v(i + 1, j) + old%v(i, j - 1) + old%v(i, j + 1)
                new%u(i, j) = u + u_diffusion*(u_around - 4*u) - u*v**2 + feed*(1 - u)
                new%v(i, j) = v + v_diffusion*(v_around - 4*v) + u*v**2 - (feed + kill)*v
            end do
        end do
    end subroutine
end module

program spots
    use, intrinsic :: iso_fortran_env, only: error_unit, int64
    use chemistry
    implicit none
    type(mixture) :: dish, next
    integer :: n, step
    integer(int64) :: start, finish, rate

    n = argument(1, 2000)
    dish = seeded_mixture(n)
    next = dish

    call system_clock(start, rate)
    do step = 1, argument(2, 200)
        call react(n, dish, next)
        call react(n, next, dish)
    end do
    print '(a, f8.6, a, f8.6)', 'v has the mean ', sum(dish%v(1:n, 1:n))/n/n, &
        ' and the peak ', maxval(dish%v(1:n, 1:n))
    call system_clock(finish)
    print '(f8.3, a)', real(finish - start)/real(rate), ' seconds'
    deallocate (dish%u, dish%v, next%u, next%v)

contains

    integer function argument(position, default)
        integer, intent(in) :: position, default
        character(32) :: word
        integer :: status

        argument = default
        if (position > command_argument_count()) return
        call get_command_argument(position, word)
        read (word, '(i32)', iostat=status) argument
        if (status == 0 .and. argument > 0) return
        write (error_unit, '(3a)') 'usage: spots [CELLS [STEPS]], each above 0; not "', trim(word), '"'
        stop 2
    end function
end program
