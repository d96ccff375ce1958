site_name: iggp
site_description: Turn a game's GDL rules into benchmarks for rule learning and reinforcement learning
extra_css: [style.css]
use_directory_urls: false  # so that the site can be read from a folder, with no server
exclude_docs: hooks.py
hooks: [docs/hooks.py]
watch: [gdl, iggp, CHANGELOG.md]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # or each page would load fonts from Google
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, toc.follow]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # the anchors that GitHub makes

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_options: {returns_multiple_items: false}
            docstring_section_style: list
            extensions: [docs/hooks.py]
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            line_length: 80
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_labels: false
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Guides:
      - Games:
          - guides/games.md
          - guides/gdl.md
          - guides/fresh.md
          - guides/play.md
      - Datasets:
          - guides/datasets.md
          - guides/matches.md
          - guides/covering.md
      - Rule learning:
          - guides/learner.md
          - guides/scoring.md
          - guides/proofs.md
          - guides/evaluate.md
          - guides/protocols.md
          - guides/own-learner.md
          - guides/ilp-systems.md
          - guides/language-models.md
          - guides/networks.md
          - guides/cluster.md
      - Reinforcement learning:
          - guides/environments.md
          - guides/mdp.md
          - guides/mdp-analysis.md
          - guides/studies.md
  - Reference:
      - reference/commands.md
      - Python:
          - reference/api/iggp.md
          - reference/api/mdp.md
          - reference/api/studies.md
          - reference/api/gdl.md
          - reference/api/search.md
      - Languages:
          - reference/gdl.md
          - reference/syntaxes.md
          - reference/types.md
          - reference/programs.md
      - Games and methods:
          - reference/games.md
          - reference/fresh.md
          - reference/sampler.md
          - reference/scores.md
      - Files:
          - reference/dataset-files.md
          - reference/match-records.md
          - reference/exports.md
          - reference/prompts.md
          - reference/result-files.md
          - reference/mdp-files.md
          - reference/run-folders.md
  - Results:
      - results/index.md
      - The toolkit:
          - results/speed.md
          - results/timings.md
          - results/compatibility.md
      - The benchmarks:
          - results/datasets.md
          - results/fresh.md
          - results/scoring.md
          - results/mdp.md
      - Learners:
          - results/learner.md
          - results/ilp-systems.md
          - results/language-models.md
      - Studies:
          - results/study-horizon.md
          - results/study-preferences.md
          - results/study-reward-access.md
          - results/study-batch.md
          - results/study-learned-game.md
  - The project:
      - architecture.md
      - changelog.md
      - credits.md
