// The BLAS and LAPACK routines that we call. Trailing arguments are the lengths of the strings.
#pragma once

#include <cstddef>

#include "qk/eig/solvers.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void dgemm_(const char* transpose_a, const char* transpose_b, const int* m, const int* n,
            const int* k, const double* alpha, const double* a, const int* lda, const double* b,
            const int* ldb, const double* beta, double* c, const int* ldc, std::size_t,
            std::size_t);
qkspec::eig::Dgeev dgeev_;
void dsyev_(const char* vectors, const char* triangle, const int* n, double* a, const int* lda,
            double* values, double* work, const int* work_size, int* info, std::size_t,
            std::size_t);
void dgesvd_(const char* left, const char* right, const int* m, const int* n, double* a,
             const int* lda, double* values, double* u, const int* ldu, double* vt, const int* ldvt,
             double* work, const int* work_size, int* info, std::size_t, std::size_t);
void dgeqrt_(const int* m, const int* n, const int* block, double* a, const int* lda, double* t,
             const int* ldt, double* work, int* info);
void dtrsm_(const char* side, const char* triangle, const char* transpose, const char* unit,
            const int* m, const int* n, const double* alpha, const double* a, const int* lda,
            double* b, const int* ldb, std::size_t, std::size_t, std::size_t, std::size_t);
void dtrmm_(const char* side, const char* triangle, const char* transpose, const char* unit,
            const int* m, const int* n, const double* alpha, const double* a, const int* lda,
            double* b, const int* ldb, std::size_t, std::size_t, std::size_t, std::size_t);
void dsyrk_(const char* triangle, const char* transpose, const int* n, const int* k,
            const double* alpha, const double* a, const int* lda, const double* beta, double* c,
            const int* ldc, std::size_t, std::size_t);
void dpotrf_(const char* triangle, const int* n, double* a, const int* lda, int* info, std::size_t);
void dgehrd_(const int* n, const int* low, const int* high, double* a, const int* lda,
             double* scales, double* work, const int* work_size, int* info);
void openblas_set_num_threads(int count);
int openblas_get_num_threads();
char* openblas_get_config();
char* openblas_get_corename();
}
// NOLINTEND(readability-identifier-naming)
