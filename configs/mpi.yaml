doc: C++17 for a grid of MPI processes, each of which holds and computes its own blocks.
extends: cpp
writer: mpi
