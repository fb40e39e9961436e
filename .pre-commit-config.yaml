# The hooks use the tools of the development environment, so they run offline and at the versions that CI runs.
repos:
  - repo: local
    hooks:
      - { id: ruff-check, name: ruff check, entry: ruff check --fix, language: system, types: [python] }
      - { id: ruff-format, name: ruff format, entry: ruff format, language: system, types: [python] }
      - { id: mypy, name: mypy, entry: mypy, language: system, files: ^src/.*\.py$, pass_filenames: false }
      - { id: layers, name: import layers, entry: lint-imports, language: system, files: ^src/.*\.py$, pass_filenames: false }
