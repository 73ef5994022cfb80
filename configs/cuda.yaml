doc: CUDA C++, with large matrix products on cuBLAS.
extends: cpp
writer: cuda
