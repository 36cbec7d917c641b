! Prints the same line as world.c.
program world
  use mpi_f08
  implicit none
  integer :: rank, ranks, total, node_size
  type(MPI_Comm) :: node

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)

  call MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, node)
  call MPI_Comm_size(node, node_size)
  call MPI_Comm_free(node)

  print '(4(a,i0),a)', 'rank ', rank, ' of ', ranks, ': sum ', total, ', ', node_size, ' on this node'
  call MPI_Finalize()
end program world
