// The OpenBLAS that the solvers and the float64 algebra call.
#pragma once

#include <string>

namespace qkspec::eig {

/// OpenBLAS would start threads of its own inside ours, and round differently for each count. Its
/// setting belongs to the whole process, so the last of these to end puts it back.
struct OneBlasThread {
  OneBlasThread();
  OneBlasThread(const OneBlasThread&) = delete;
  OneBlasThread& operator=(const OneBlasThread&) = delete;
  ~OneBlasThread();
};

/// OpenBLAS's version and the kernel that it chose for this CPU.
std::string blas_kernel();

}  // namespace qkspec::eig
