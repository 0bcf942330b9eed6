#define CATCH_CONFIG_MAIN  // version 3 ignores this, and brings its own main
#include "tests/support/catch.hpp"
