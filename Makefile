PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: book test site refresh benchmark requirements

book: $(READY)  ## Run the comparison on the bundled ratings, then build the book.
	$(BIN)/rankcf run compare -o _build/experiment/compare.ipynb
	@$(MAKE) --no-print-directory site

site: $(READY)
	$(BIN)/jupyter-book build . --all --warningiserror --keep-going --quiet > /dev/null
	@echo "Open the book: file://$(CURDIR)/_build/html/index.html"

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --nbval tests book

refresh: $(READY)  ## Execute the chapters again; PAGES=book/methods/listcf.py for some only.
	$(BIN)/python book/refresh.py $(PAGES)

benchmark: $(READY)  ## Needs ml-100k and ml-1m, and an otherwise idle machine.
	$(BIN)/uv venv --allow-existing --python $(BIN)/python .venv-peers
	$(BIN)/uv pip install --python .venv-peers --compile-bytecode --torch-backend cpu --editable . --group peers
	for part in speed accuracy scale; do .venv-peers/bin/python tests/benchmarks/$$part.py || exit; done

requirements: $(READY)
	$(BIN)/uv pip compile pyproject.toml --all-extras --group test --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.txt

$(READY): requirements.txt pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --python $(BIN)/python --quiet --compile-bytecode -r requirements.txt --editable .
	touch $@
