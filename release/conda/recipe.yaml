# For rattler-build. It packages the wheel that release/build.sh makes, and is run by that script.
context:
  version: ${{ env.get("PSRSM_VERSION") }}

package:
  name: psrsm
  version: ${{ version }}

source:
  path: ${{ env.get("PSRSM_WHEEL") }}

build:
  number: 0
  script: pip install --no-deps --no-index psrsm-*.whl
  # The wheel links only against glibc.
  dynamic_linking:
    binary_relocation: false
  python:
    version_independent: true
    entry_points:
      - psrsm = psrsm.__main__:main

requirements:
  host:
    - python 3.11.*
    - pip
  run:
    - python >=3.10
    - numpy >=1.23
  ignore_run_exports:
    from_package:
      - python

about:
  summary: Predicts protein secondary structure, and trains and serves such predictors
  license: MIT
