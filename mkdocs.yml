site_name: actr-parse
site_description: ACT-R models of parsing and reading
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

# The site must work from a folder, with no server and no network.
theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]
extra:
  polyfills: [assets/iframe-worker.js]
extra_css: [assets/manual.css]

hooks: [docs/hooks.py]
exclude_docs: |
  *.py
  __pycache__/
not_in_nav: /files/
watch: [README.md, CHANGELOG.md, actr_parse]

plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            separate_signature: true
            line_length: 88
            filters: ["!^_"]
            members_order: source

markdown_extensions:
  - pymdownx.highlight:
      extend_pygments_lang: [{name: console, lang: bash}]
  - pymdownx.superfences
  - toc:
      permalink: true

nav:
  - Home: index.md
  - tutorial.md
  - How to:
      - how-to/garden-paths.md
      - how-to/experiment.md
      - how-to/fit.md
      - how-to/add-a-rule.md
      - how-to/compare-predictors.md
      - how-to/parsers.md
      - how-to/own-parser.md
      - how-to/clusters.md
  - Cookbook:
      - cookbook/index.md
      - reader: cookbook/reader.md
      - reader-surprisal: cookbook/reader-surprisal.md
      - paper: cookbook/paper.md
      - wrap-up: cookbook/wrap-up.md
      - lv05: cookbook/lv05.md
      - interference: cookbook/interference.md
      - race: cookbook/race.md
  - Explanation:
      - explanation/theory.md
      - explanation/reader.md
      - explanation/left-corner.md
      - explanation/shift-reduce.md
      - explanation/neural.md
      - explanation/fitting.md
      - explanation/architecture.md
  - Evidence:
      - results.md
      - replication.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/model-files.md
      - reference/texts.md
      - reference/reading-times.md
      - reference/treebanks.md
      - reference/outputs.md
      - reference/compare.md
      - reference/training.md
  - Project:
      - contributing.md
      - files/CHANGELOG.md
