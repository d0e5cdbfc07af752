# Each target first installs what it needs, and no more.
PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
MMSEM := $(BIN)/mmsem
PIP_INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable

CONFIG ?= configs/best.toml
DATA ?= data
OUT ?= runs/$(basename $(notdir $(CONFIG)))
MEN := $(DATA)/benchmarks/MEN/MEN_dataset_lemma_form
# The articles that `mmsem download` fetches; or else whatever text has been put in wikipedia/.
ARTICLES := $(DATA)/wikipedia-2018
CORPUS ?= $(firstword $(wildcard $(ARTICLES) $(DATA)/wikipedia) $(ARTICLES))
DATASET ?= $(DATA)/flickr8k
TUNE ?= $(MEN).dev
BENCHMARKS ?= $(MEN).dev $(MEN).test $(addprefix $(DATA)/benchmarks/,wordsim353.csv SimLex-999.txt ap.csv BLESS.txt)
# Those that `study` takes, which are all but categories and relations.
STUDIED ?= $(filter-out $(TUNE) %/ap.csv %/battig.csv %/BLESS.txt,$(BENCHMARKS))
EMBEDDINGS ?=
TEXT ?= $(OUT)/text.h5
IMAGES ?= $(OUT)/images.h5
# Leave empty for photos that have no captions.
CAPTIONER ?= $(OUT)/captioner.h5

HAS_TABLE = $(shell grep -sio '^[^#]*\[ *$(1) *\]' $(CONFIG) configs/$(CONFIG).toml)
# A config with an [encode] table uses a pretrained encoder; any other uses visual words.
PHOTO_STAGE = $(if $(call HAS_TABLE,encode),encode,visual-words)
# One with an [embed] table adds a block of pretrained word vectors.
WORDS ?= $(if $(call HAS_TABLE,embed),$(OUT)/words.h5)
# The lists and benchmarks whose words it has, beside the text's most frequent ones.
EMBEDDED ?= $(sort $(TUNE) $(BENCHMARKS))
WRITE = --config $(CONFIG) -o $@

.PHONY: install test check bench results calibration demo run ALWAYS

run: $(OUT)/report.html
	@echo "Report: $(abspath $<)"

install: $(VENV)/installed
$(VENV)/installed: .python-version pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP_INSTALL) .
	touch $@

# An extra of pyproject.toml, such as the tools of the tests.
$(VENV)/installed-%: $(VENV)/installed
	$(PIP_INSTALL) '.[$*]'
	touch $@

test: $(VENV)/installed-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

check: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/installed-dev
	$(BIN)/python -m benchmarks.speed --data $(DATA) --work runs/bench $(ONLY)

results: $(VENV)/installed-dev
	$(BIN)/python -m benchmarks.results --data $(DATA) --work runs/results $(ONLY)

calibration: install
	$(BIN)/python -m benchmarks.calibration --data $(DATA) --work runs/calibration $(ONLY)

WORLD := runs/demo/world
demo: install
	$(MMSEM) demo-data $(WORLD)
	@echo "The scores below are synthetic: they come from a generated world."
	@$(MAKE) --no-print-directory run CONFIG=configs/demo.toml OUT=runs/demo CORPUS=$(WORLD)/corpus.txt \
		DATASET=$(WORLD) TUNE=$(WORLD)/synthetic-dev.csv BENCHMARKS=$(WORLD)/synthetic-test.csv

# Every stage is always called. It knows from its inputs' contents whether its output is current.
$(OUT)/text.h5: $(filter-out -,$(CORPUS)) ALWAYS | install
	$(MMSEM) count $(CORPUS) $(WRITE)

$(OUT)/images.h5: $(DATASET) ALWAYS | install
	$(MMSEM) $(PHOTO_STAGE) $(DATASET) $(WRITE)

$(OUT)/words.h5: $(EMBEDDED) $(TEXT) ALWAYS | install
	$(MMSEM) embed $(TEXT) $(EMBEDDED) $(WRITE)

$(OUT)/study.h5: $(STUDIED) $(TEXT) $(IMAGES) ALWAYS | install
	$(MMSEM) study $(TEXT) $(IMAGES) $(addprefix -b ,$(STUDIED)) $(WRITE)

$(OUT)/mixed.h5: $(TEXT) $(IMAGES) $(WORDS) ALWAYS | install
	$(MMSEM) mix $(TEXT) $(IMAGES) $(WORDS) $(WRITE)

$(OUT)/fused.h5: $(TUNE) $(OUT)/mixed.h5 ALWAYS
	$(MMSEM) fuse $(OUT)/mixed.h5 $(addprefix --tune ,$(TUNE)) $(WRITE)

$(OUT)/captioner.h5: $(IMAGES) $(EMBEDDINGS) ALWAYS | install
	$(MMSEM) train-mlbl $(IMAGES) $(addprefix --embeddings ,$(EMBEDDINGS)) $(WRITE)

$(OUT)/scores.h5: $(BENCHMARKS) $(OUT)/fused.h5 $(CAPTIONER) ALWAYS
	$(MMSEM) evaluate $(OUT)/fused.h5 $(CAPTIONER) $(addprefix -b ,$(BENCHMARKS)) \
		$(if $(CAPTIONER),--images $(IMAGES)) $(WRITE)

$(OUT)/report.html: $(if $(STUDIED),$(OUT)/study.h5) $(OUT)/scores.h5 ALWAYS
	$(MMSEM) report $(filter %.h5,$^) $(OUT)/mixed.h5 $(OUT)/fused.h5 $(IMAGES) $(CAPTIONER) $(WRITE)

$(ARTICLES): | install
	$(MMSEM) download wikipedia --to $(DATA)

# It comes as two archives, so one folder of the two means that a download broke off.
$(DATA)/flickr8k: $(if $(filter 1,$(words $(wildcard $(DATA)/flickr8k/Flick*8k_*))),ALWAYS) | install
	$(MMSEM) download flickr8k --to $(DATA)

$(DATA)/benchmarks/%: | install
	$(MMSEM) download benchmarks --to $(DATA)
