name: Test and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: bash .ci/run
      - run: make book
        env:
          BOOK_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
      - uses: actions/upload-artifact@v4
        with:
          name: notebooks
          path: _build/html/_sources/book/**/*.ipynb
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  notebooks:  # the launch buttons open these copies, whose first cell installs rankcf
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - run: git switch --orphan notebooks
      - uses: actions/download-artifact@v4
        with:
          name: notebooks
          path: book
      - run: |
          git add book
          git -c user.name=github-actions -c user.email=github-actions@users.noreply.github.com commit -m "Publish the notebooks"
          git push --force origin notebooks

  publish:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
