module physics
  use iso_c_binding
  implicit none
  private
  public :: gas, pressure, norm, blend, clamp, configure
  type :: gas
    real(8) :: gamma
    real(8), allocatable :: density(:)
  end type
  real(8) :: floor_value = 0
  real(8), allocatable :: offsets(:)
  interface
    pure real(c_double) function clamp(x, limits) bind(c)
      import :: c_double
      real(c_double), value :: x
      real(c_double), intent(in) :: limits(2)
    end function
  end interface
contains
  subroutine configure()
    floor_value = 0.125d0
    offsets = [1d0, 2d0, 4d0]
  end subroutine

  elemental real(8) function pressure(density, gamma)
    real(8), intent(in) :: density, gamma
    pressure = max(floored(density)*gamma, floor_value)
  end function

  pure real(8) function floored(x)
    real(8), intent(in) :: x
    floored = x
    if (x > 0) return
    floored = offsets(2)
  end function

  pure real(8) function norm(v, scale)
    real(8), intent(in) :: v(:)
    real(8), intent(in), optional :: scale
    norm = sqrt(dot_product(v, v))
    if (present(scale)) norm = norm*scale
  end function

  subroutine blend(g, i, n, out)
    class(gas), intent(in) :: g
    integer, intent(in) :: i, n
    real(8), intent(out) :: out
    real(8) :: window(n)
    window = g%density(i:i + n - 1)*g%gamma
    out = window(1) - window(n)
  end subroutine
end module
