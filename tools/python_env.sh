# The Python environment of ./dev, with the peers and the linters. It lives in build/env.

PYTHON=$PWD/build/env/bin/python
PYTHON_PACKAGES=(numpy=2.5 array-api-strict=2.5 nanobind=2.12 scikit-build-core=1 pytest=9 ruff=0.16 mypy=1 mpmath=1
  numexpr=2 distributed=2026 pytest-xdist=3)
# PyTorch's OpInfo database imports the first, which conda-forge lacks. Its second would bring in much more.
PIP_PACKAGES=("expecttest==0.3.*" "transformers==5.27.*")
TORCH_VERSION=2.13
TORCH_BUILD=${TORCH_BUILD:-cpu_generic}

# Takes PyTorch from conda-forge if it can, since that build is far smaller than PyPI's.
need_python_env() {
  local wanted="$TORCH_VERSION $TORCH_BUILD ${PYTHON_PACKAGES[*]} ${PIP_PACKAGES[*]}" conda
  [[ $(cat build/env/packages.txt 2>/dev/null) != "$wanted" ]] || return 0
  echo "Setting up the Python environment in build/env"
  rm -rf build/env
  if conda=$(type -P micromamba || type -P mamba || type -P conda); then
    quietly "$conda" create --yes --prefix "$PWD/build/env" --override-channels --channel conda-forge \
      python=3.12 pip "pytorch-cpu=$TORCH_VERSION=$TORCH_BUILD*" "${PYTHON_PACKAGES[@]}"
  else
    need python3-venv python3-dev
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 12) and "This needs micromamba, conda or Python 3.12.")'
    python3 -m venv build/env
    local pins=("torch=$TORCH_VERSION" "${PYTHON_PACKAGES[@]}")
    pins=("${pins[@]/=/==}")
    quietly "$PYTHON" -m pip install "${pins[@]/%/.*}"
  fi
  quietly "$PYTHON" -m pip install "${PIP_PACKAGES[@]}"
  echo "$wanted" >build/env/packages.txt
}

# Builds the module and installs it there.
need_python_module() {
  need "${LIBRARY_PACKAGES[@]}" git
  need_python_env
  use_ccache
  echo "Building the Python module"
  quietly "$PYTHON" -m pip install --no-build-isolation --no-deps -Cbuild-dir=build/python \
    -Ccmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON \
    -Ccmake.define.STRIDEWISE_WERROR="$WERROR" .
}

test_python() {
  need_python_module
  need "${TEST_PACKAGES[@]}"
  configure_with_libtorch
  quietly build dev torch_op huber_aten huber_port
  "$PYTHON" -m pytest --quiet --numprocesses "$(cores)" "$@"
}

# The tests of what NumPy users do, with the oldest NumPy that the manual names.
test_oldest_numpy() {
  [[ -d build/oldest-numpy ]] || quietly "$PYTHON" -m pip install --target build/oldest-numpy numpy==1.26.0
  PYTHONPATH=build/oldest-numpy "$PYTHON" -m pytest --quiet tests/python/test_{habits,fusion,fused_meaning}.py
}

check_python_installs() { STRIDEWISE_WERROR=$WERROR tests/python/check_install "$PYTHON"; }
