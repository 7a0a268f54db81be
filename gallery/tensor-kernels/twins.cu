// The library's products are timed beside cuBLAS, so they have no C++ baselines.
//
// No twin: matmul_rows_*, matmul_tiles_*
