format: jb-book
root: book/index
parts:
  - caption: Foundations
    chapters:
      - file: book/foundations/field
      - file: book/foundations/ranking
      - file: book/foundations/data
      - file: book/foundations/metrics
      - file: book/methods/baselines
      - file: book/foundations/protocols
  - caption: Ordering by neighbours
    chapters:
      - file: book/foundations/similarity
      - file: book/methods/pointcf
      - file: book/methods/overlap
      - file: book/methods/ibcf
      - file: book/methods/eigenrank
      - file: book/methods/vsrank
      - file: book/methods/listcf
  - caption: Ordering by models
    chapters:
      - file: book/methods/cluster
      - file: book/methods/trees
      - file: book/methods/factorization
      - file: book/methods/cofirank
      - file: book/methods/listrank
      - file: book/methods/tastes
      - file: book/methods/gprank
  - caption: Finding items
    chapters:
      - file: book/methods/svd
      - file: book/methods/nmf
      - file: book/methods/donmf
      - file: book/methods/ease
      - file: book/methods/als
      - file: book/methods/bpr
      - file: book/methods/shortlist
      - file: book/methods/graph
      - file: book/methods/blend
  - caption: Findings
    chapters:
      - file: book/findings/thesis
      - file: book/findings/audit
      - file: book/findings/verdict
      - file: book/findings/tuning
      - file: book/findings/performance
      - file: book/findings/exhibits
      - file: book/findings/errata
  - caption: Studies
    chapters:
      - file: book/studies/ingredients
      - file: book/studies/thesis
      - file: book/studies/program
      - file: book/studies/neighborhood-size
      - file: book/studies/personal-scales
      - file: book/studies/defaults
      - file: book/studies/tuning
      - file: book/studies/tuned
      - file: book/studies/ablation
      - file: book/studies/listcf-top-k
      - file: book/studies/given-n
      - file: book/studies/finding-items
      - file: book/studies/losses
      - file: book/studies/paper
      - file: book/studies/paper-audit
      - file: book/studies/donmf-variants
  - caption: Data sets
    chapters:
      - file: book/datasets/ml-small
      - file: book/datasets/ml-100k
      - file: book/datasets/ml-1m
      - file: book/datasets/ml-latest-small
      - file: book/datasets/eachmovie-sample
      - file: book/datasets/netflix-sample
      - file: book/datasets/movietweetings-100k
      - file: book/datasets/jester5k
      - file: book/datasets/amazon-office
      - file: book/datasets/coat
  - caption: Manual
    chapters:
      - file: book/manual/choosing
      - file: book/manual/own-data
      - file: book/manual/reading
      - file: book/manual/comparing
      - file: book/manual/models
      - file: book/manual/nightly
      - file: book/manual/rerunning
        sections:
          - file: book/experiments/compare
          - file: book/experiments/top-n
      - file: book/manual/adding-a-method
      - file: book/manual/cli
      - file: book/manual/api
      - file: book/manual/limits
      - file: book/manual/faq
  - caption: Reference
    chapters:
      - file: book/reference/lecturers
      - file: book/reference/glossary
      - file: book/reference/notation
      - file: book/reference/bibliography
      - file: genindex
