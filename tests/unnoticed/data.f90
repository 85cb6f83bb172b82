! data.h, for Fortran.
module device_data
    use, intrinsic :: iso_c_binding
    implicit none
    integer, parameter :: words = 2**17
    interface
        type(c_ptr) function data_new(first) bind(c)
            import
            integer(c_int), value :: first
        end function
        subroutine data_renew(x, first) bind(c)
            import
            integer(c_int) :: x(*)
            integer(c_int), value :: first
        end subroutine
        logical(c_bool) function data_is_on_device(x, lo, hi, first) bind(c)
            import
            integer(c_int) :: x(*)
            integer(c_int64_t), value :: lo, hi
            integer(c_int), value :: first
        end function
        logical(c_bool) function data_stays_away(x) bind(c)
            import
            integer(c_int) :: x(*)
        end function
    end interface
contains
    function new_array(first) result(x)
        integer, intent(in) :: first
        integer, pointer, contiguous :: x(:)
        call c_f_pointer(data_new(first), x, [words])
    end function

    subroutine require(x, first, what)
        integer, contiguous :: x(:)
        integer, intent(in) :: first
        character(*), intent(in) :: what
        if (.not. data_is_on_device(x, 0_c_int64_t, int(words, c_int64_t), first)) error stop what
        if (.not. data_stays_away(x)) error stop what // ': still held'
    end subroutine
end module
