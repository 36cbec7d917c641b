! Makes one allreduce of 1,000 doubles through each of Fortran's three bindings, and checks it.

subroutine check(values, ranks, binding)
  implicit none
  double precision, intent(in) :: values(1000)
  integer, intent(in) :: ranks
  character(*), intent(in) :: binding
  if (any(nint(values) /= ranks * (ranks + 1) / 2)) error stop 'a wrong sum through ' // binding
end subroutine

subroutine through_header(rank, ranks)
  implicit none
  include 'mpif.h'
  integer, parameter :: n = 1000
  integer, intent(in) :: rank, ranks
  double precision :: values(n)
  integer :: error
  values = rank + 1
  call MPI_Allreduce(MPI_IN_PLACE, values, n, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  call check(values, ranks, 'mpif.h')
end subroutine

subroutine through_module(rank, ranks)
  use mpi
  implicit none
  integer, parameter :: n = 1000
  integer, intent(in) :: rank, ranks
  double precision :: own(n), values(n)
  integer :: error
  own = rank + 1
  call MPI_Allreduce(own, values, n, MPI_REAL8, MPI_SUM, MPI_COMM_WORLD, error)
  call check(values, ranks, 'mpi')
end subroutine

program collectives
  use mpi_f08
  implicit none
  integer, parameter :: n = 1000
  integer :: rank, ranks
  double precision :: values(n)
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call through_header(rank, ranks)
  call through_module(rank, ranks)
  values = rank + 1
  call MPI_Allreduce(MPI_IN_PLACE, values, n, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
  call check(values, ranks, 'mpi_f08')
  print '(a, i0, a, i0, a)', 'rank ', rank, ' of ', ranks, ' passed'
  call MPI_Finalize()
end program
