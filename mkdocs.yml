# `mkdocs build` writes site/, which opens from disk and loads nothing from the network.
site_name: rescca
strict: true
use_directory_urls: false
hooks: [docs/hooks.py]
exclude_docs: |
  hooks.py
  __pycache__/
validation:
  omitted_files: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warn_missing_types: false}
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - index.md
  - Start:
      - tutorial.md
      - python.md
      - results.md
  - Use:
      - inputs.md
      - configuration.md
      - weights.md
      - sampling.md
      - questions.md
      - scan.md
      - comparing.md
      - states.md
      - outputs.md
      - report.md
      - cluster.md
  - Python reference:
      - api/ensembles.md
      - api/results.md
      - api/states.md
      - api/studies.md
  - Background:
      - method.md
      - validation.md
      - validation/comparing.md
      - validation/sampling.md
      - validation/states.md
      - performance.md
      - development.md
