name: recfolio
channels:
  - conda-forge
dependencies:
  - python=3.11  # Binder takes only an exact minor version
  - pip
  - pip:
      - -e .[dev]
