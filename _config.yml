title: Ranking with collaborative filtering
author: the rankcf authors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", "_build", "rankcf-output", "lib", "tests", "data", "**.ipynb_checkpoints"]

# The committed notebooks are already executed, and nbval proves them current.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [dollarmath, amsmath]

html:
  use_multitoc_numbering: false
  home_page_in_navbar: true

sphinx:
  extra_extensions: [sphinx-mathjax-offline]
  config:
    html_static_path: [book/_static]
    html_css_files: [book.css]
    myst_heading_anchors: 2
    smartquotes_action: q  # or --option becomes a dash
    nb_render_markdown_format: myst
    html_theme_options:
      navbar_persistent: []
      use_download_button: true
      home_page_in_toc: true
