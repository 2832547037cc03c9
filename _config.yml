title: Ranking with collaborative filtering
author: the rankcf authors
copyright: "2027"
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

bibtex_bibfiles: [book/reference/references.bib]

sphinx:
  extra_extensions: [sphinx-mathjax-offline]
  local_extensions:
    notebooks: book/_extensions
  config:
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    suppress_warnings: [mystnb.unknown_mime_type]  # Plotly's, which is for JupyterLab
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    myst_heading_anchors: 2
    smartquotes_action: q  # or --option becomes a dash
    nb_render_markdown_format: myst
    html_theme_options:
      navbar_persistent: []
      use_download_button: true
      home_page_in_toc: true
