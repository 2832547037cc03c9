PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

# The shell gets these as variables, so that any file name stays one word.
export BOOK_DATA := $(value DATA)
export BOOK_READING := $(value READING)
export BOOK_RESULTS := $(value RESULTS)
unexport DATA READING RESULTS

.PHONY: book lint quick test site lab refresh benchmark requirements

book: $(READY)  ## Build the book. DATA=my.csv adds your ratings, and RESULTS=FOLDER your records.
ifeq ($(value DATA)$(value RESULTS),)
	$(BIN)/rankcf run compare -o _build/experiment/compare.ipynb
endif
	@$(MAKE) --no-print-directory site

site: $(READY)  ## From a clean slate, or an earlier build's pages about your data would stay.
	rm -rf _build/source _build/html _build/.doctrees _build/jupyter_execute
	$(BIN)/python book/assemble.py _build/source --data="$$BOOK_DATA" --reading="$$BOOK_READING" --results="$$BOOK_RESULTS"
	$(BIN)/jupyter-book build _build/source --path-output . --warningiserror --keep-going --quiet > /dev/null
	@echo "Open the book: file://$(CURDIR)/_build/html/index.html"

lab: $(READY)  ## Open the book's notebooks in JupyterLab.
	$(BIN)/uv pip install --python $(BIN)/python --quiet --constraint requirements.txt jupyterlab
	$(BIN)/jupyter lab $$(test "$$(id -u)" = 0 && echo --allow-root) $(LAB_OPTIONS) \
		--ServerApp.root_dir=. --LabApp.default_url=/lab/tree/book/index.ipynb

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

QUICK := tests/experiments/test_staleness.py::test_every_shipped_study_and_accuracy_benchmark_is_current \
	tests/evaluation tests/data/test_splits.py tests/data/test_ratings.py \
	$(addprefix tests/methods/test_,blend_parts.py gp.py lists.py models.py neighbors.py)

quick: lint  ## For the edit loop: the formulas' tests, and whether any record has gone stale.
	env -u RANKCF_DATA $(BIN)/pytest --quiet --numprocesses 2 --dist worksteal $(QUICK)

test: lint  ## Files run in the order given, so that the many short notebooks even out the two workers.
	$(BIN)/pytest --nbval --numprocesses 2 --dist loadfile --no-loadscope-reorder tests book

refresh: $(READY)  ## Execute the chapters again; PAGES=book/methods/listcf.py for some only.
	$(BIN)/python book/refresh.py $(PAGES)

benchmark: $(READY)  ## Needs the data sets that accuracy.py names, and an otherwise idle machine.
	$(BIN)/uv venv --allow-existing --python $(BIN)/python .venv-peers
	$(BIN)/uv pip install --python .venv-peers --compile-bytecode --torch-backend cpu --editable . --group peers
	$(BIN)/uv venv --allow-existing --python $(BIN)/python .venv-sasrec
	$(BIN)/uv pip install --python .venv-sasrec --torch-backend cpu 'rectools[torch]==0.19.0'
	for part in speed calls reading accuracy scale; do .venv-peers/bin/python tests/benchmarks/$$part.py || exit; done

requirements: $(READY)
	$(BIN)/uv pip compile pyproject.toml --all-extras --group test --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.txt

$(READY): requirements.txt pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --python $(BIN)/python --quiet --compile-bytecode -r requirements.txt --editable .
	touch $@
