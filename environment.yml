# The tested versions of all that qkspec is built with. Where the system's packages do not serve,
# make installs these into build/conda-forge. tests/conda/run tests a change to them.
name: qkspec
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc=15.3.0
  - gxx=15.3.0
  - conda-gcc-specs=15.3.0 # with which programs find these libraries without activation
  - binutils=2.46.1
  - cmake=4.4.4
  - ninja=1.13.2
  - pkg-config=0.29.2

  - armadillo=15.6.0
  - benchmark=1.9.5
  - catch2=3.16.0
  - cpp-httplib=0.43.2
  - eigen=5.0.1
  - fmt=12.2.0
  - libboost-devel=1.91.0
  - libcurl=8.23.0
  - libhwy=1.4.0
  - libsentencepiece=0.2.1
  - nlohmann_json=3.12.0
  - openblas=0.3.34
  - openssl=3.6.5
  - snappy=1.2.2
  - zlib=1.3.2

  # For the Python package alone.
  - python=3.12.15
  - pip=26.2.1
