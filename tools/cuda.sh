# The parts of ./dev that need CUDA.

OFFLINE=$PWD/build/offline

need_nvcc() {
  PATH=$PATH:/usr/local/cuda/bin
  command -v nvcc >/dev/null || conda_packages build/nvcc cuda-version=13.0 cuda-nvcc cuda-cudart-static cuda-cccl
}

test_cuda() {
  need "${TEST_PACKAGES[@]}"
  need_nvcc
  { command -v cuobjdump && command -v nvdisasm; } >/dev/null ||
    conda_packages build/cuda-tools cuda-cuobjdump=13 cuda-nvdisasm=13
  build cuda all_cuda_tests
  ctest --preset cuda --parallel "$(cores)" "$@"
  (($# == 0)) || return 0

  need_python_env
  echo "Building the Python module for the simulated GPU"
  CUDAARCHS=90 quietly "$PYTHON" -m pip install --no-build-isolation --no-deps --upgrade \
    --target build/cuda-module -Cbuild-dir=build/cuda-python -Ccmake.define.STRIDEWISE_CUDA=ON \
    -Ccmake.define.STRIDEWISE_SIMULATED_GPU=ON -Ccmake.define.STRIDEWISE_WERROR="${STRIDEWISE_WERROR:-OFF}" .
  PYTHONPATH=build/cuda-module "$PYTHON" -m pytest --quiet tests/cuda/test_module.py
}

# Unpacks the libraries that the build needs, for a machine without a network.
prepare_gpu() {
  rm -rf "$OFFLINE"
  mkdir -p "$OFFLINE"
  local package
  for package in libhwy-dev libfmt-dev libgtest-dev; do
    need "$package"
    dpkg-query --listfiles "$package" $(dpkg-query -W -f '${Depends}' "$package" | grep -oE 'lib(hwy|fmt)[^ ,]*') |
      grep -E '^/usr/(include|lib)/' | tar --create --no-recursion --files-from - 2>/dev/null | tar --extract -C "$OFFLINE"
  done
  echo "Copy build/offline ($(du -sh "$OFFLINE" | cut -f1)) with the checkout, and run ./dev gpu there."
}

gpu() {
  PATH=$PATH:/usr/local/cuda/bin
  [[ ! -d $OFFLINE ]] || export CMAKE_PREFIX_PATH=$OFFLINE/usr
  local found
  if ! python3 -c 'import nanobind, pytest, torch' 2>/dev/null; then
    echo "./dev gpu: python3 needs nanobind, pytest and a PyTorch for CUDA" >&2
    exit 1
  fi
  found=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | head -1 | tr -d .) || true
  configure gpu -DCMAKE_CUDA_ARCHITECTURES="${found:-90}" -DPython_EXECUTABLE="$(command -v python3)" \
    -Dnanobind_DIR="$(python3 -m nanobind --cmake_dir)"
  cmake --build --preset gpu --parallel "$(cores)" --target gpu_tests _core
  mkdir -p build/gpu/module/stridewise
  cp python/stridewise/*.py build/gpu/python/_core*.so build/gpu/module/stridewise
  if [[ -z $found ]]; then
    echo "./dev gpu: the programs are built, but this machine has no GPU" >&2
    exit 1
  fi
  export PYTHONPATH=build/gpu/module
  local tests=build/gpu/tests/cuda/gpu_tests status=0
  python3 bench/gpu_peers.py || status=1
  python3 -m pytest --quiet tests/cuda || status=1
  run_sharded $tests || status=1
  # A sample, since a sanitized launch is slow.
  local sample='*.Values/add:*.Strategies/expm1:*/var:*/cumsum:*/unique:Devices.*:Layouts.*:Reductions.*:Sorting.*:Prepared.*'
  printf '%s\n' memcheck racecheck synccheck |
    xargs -P 3 -I {} compute-sanitizer --tool {} --error-exitcode 1 $tests --gtest_brief=1 --gtest_filter="$sample" || status=1
  return $status
}
