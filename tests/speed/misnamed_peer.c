// A solver that links LAPACK, and whose function has the wrong name, as it has in C++ without
// extern "C".
void dgeev_(void);

void misnamed_eigvals(void) { dgeev_(); }
