# A thin front for CMake. `make demo` and `make test` install the packages that they lack.
BUILD ?= build
JOBS ?= $(shell nproc)
TEST_JOBS ?= 2
PREFIX ?= /usr/local
CMAKE_FLAGS ?=

VENV := $(BUILD)/venv
DEMO := $(BUILD)/demo
TOMOLITH := $(BUILD)/tomolith

.PHONY: all packages test-packages demo test lint install clean
.NOTPARALLEL:

all:
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS) -- $(if $(wildcard $(BUILD)/build.ninja),,--no-print-directory)

packages:
	scripts/install-packages build

test-packages:
	scripts/install-packages build test

demo: packages all
	mkdir -p $(DEMO)
	$(TOMOLITH) simulate ct -o $(DEMO)/scan.h5 --force --geometry fan --detector curved \
	    --shape 1152,16,736 --center 371.25 --noise --flats 50000 --darks 100
	$(TOMOLITH) ct $(DEMO)/scan.h5 -o $(DEMO)/volume.tif --force --preview $(DEMO)/ct.png
	$(TOMOLITH) simulate oct -o $(DEMO)/mirrors.npy --force --phantom mirrors --noise
	$(TOMOLITH) simulate oct -o $(DEMO)/spectra.npy --force --noise
	$(TOMOLITH) calibrate $(DEMO)/mirrors.npy -o $(DEMO)/instrument.json --force
	$(TOMOLITH) oct $(DEMO)/spectra.npy --calibration $(DEMO)/instrument.json -o $(DEMO)/oct.png --force
	@echo "The pictures are $(DEMO)/ct.png and $(DEMO)/oct.png"

$(VENV)/installed: tests/requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement $<
	touch $@

# Tests run side by side, so threads that wait must give up their core.
test: export OMP_WAIT_POLICY = passive
test: test-packages $(VENV)/installed
	$(MAKE) --no-print-directory all CMAKE_FLAGS="$(CMAKE_FLAGS) -DTOMOLITH_TESTS=ON"
	ctest --test-dir $(BUILD) --output-on-failure --parallel $(TEST_JOBS)
	TOMOLITH_BUILD=$(abspath $(BUILD)) $(VENV)/bin/pytest -n $(TEST_JOBS)

lint: $(VENV)/installed
	scripts/install-packages lint
	scripts/lint $(BUILD)

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(BUILD)
