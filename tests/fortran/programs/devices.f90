! `target`, OpenACC and `workshare`.
! flags: -O2 -fopenmp -fopenacc
program devices
  implicit none
  integer, parameter :: n = 30, m = 12
  real :: a(n, m), b(n, m), row(n), sums(m), t, total
  integer :: i, j, k, ticket, next, hits(0:4)

  !$omp target teams distribute parallel do simd collapse(2) map(from:a)
  do j = 1, m ! kernel
    do i = 1, n
      a(i, j) = i - 2*j
    end do
  end do
  !$omp target teams distribute private(t) map(tofrom:sums)
  do j = 1, m ! kernel
    t = 0
    !$omp parallel do reduction(+:t)
    do i = 1, n
      t = t + a(i, j)
    end do
    sums(j) = t
  end do
  total = 0
  !$omp target teams loop reduction(+:total)
  do j = 1, m ! kernel
    total = total + sums(j)
  end do
  print *, sums, total

  t = -1
  !$acc data copy(a) create(b)
  !$acc parallel loop gang private(row)
  do j = 1, m ! kernel
    !$acc loop vector
    do i = 1, n
      t = a(i, j)*a(i, j)
      row(i) = t
    end do
    b(:, j) = row(n:1:-1)
  end do
  print *, t
  !$acc kernels
  do k = 1, 2
    do j = 1, m, 2 ! kernel
      do i = 1, n
        a(i, j) = a(i, j) + b(i, j)
      end do
    end do
    b = b/2 ! kernel
  end do
  !$acc end kernels
  !$acc end data
  print *, a, j

  hits = 0; next = 0; total = 0
  !$acc parallel loop copy(hits, next) reduction(max:total)
  do i = 1, n ! kernel
    !$acc atomic update
    hits(mod(i, 5)) = hits(mod(i, 5)) + i
    !$acc atomic capture
    next = next + 1
    ticket = next
    !$acc end atomic
    total = max(total, real(ticket))
  end do
  print *, hits, next, total

  sums = 0
  !$acc parallel loop
  do j = 1, m ! kernel: index j
    do i = 1, n ! only this iteration adds to its sum, so the order holds
      !$acc atomic
      sums(j) = sums(j) + a(i, j)/7
    end do
  end do
  print *, sums

  next = 0
  !$omp parallel do private(ticket, k)
  do i = 1, n ! host: waiting for another
    k = -1
    ticket = 0
    do while (k /= ticket)
      k = ticket
      !$omp atomic compare capture
      if (next == k) then
        next = k + i
      else
        ticket = next
      end if
      !$omp end atomic
    end do
  end do
  print *, next

  next = 0
  k = 0
  !$omp parallel do private(ticket) reduction(+:k)
  do i = 1, n ! kernel: atomics
    ticket = 0
    !$omp atomic compare capture
    if (next == 0) then
      next = 7
    else
      ticket = next
    end if
    !$omp end atomic
    k = k + ticket
  end do
  print *, next, k

  !$omp parallel workshare
  b = a + 1 ! kernel
  a(2:n, :) = b(:n - 1, :)*2 ! kernel
  !$omp end parallel workshare
  print *, a
end program
