PYTHON ?= python3
JOBS := 4
ARCHITECTURE := arm64
# The default build goes where SAM's other commands look for one.
INTO := .aws-sam$(if $(filter-out arm64,$(ARCHITECTURE)),/$(ARCHITECTURE))
BIN := .venv/bin
READY := .venv/ready
# These make and fill the environment of a `ready` file. `.ci/run` has uv do both.
VENV = $(PYTHON) -m venv $(@D)
INSTALL = $(@D)/bin/pip install -q
WEB_READY := web/node_modules/.package-lock.json
SAM := SAM_CLI_TELEMETRY=0 AWS_EC2_METADATA_DISABLED=true .venv-sam/bin/sam

.PHONY: run demo-federation test bytecode lint docs web web-check bench faults soak fuzz validate build artifacts lock

run: $(READY)  ## Start the local stack and chat with it
	@$(BIN)/threadcrew up --chat

demo-federation: $(READY)  ## Start a hub and two peers, and call one's bot from the other
	@$(BIN)/python examples/federation/demo.py

test: $(READY) .venv-lark/ready  ## ARGS="..." goes to pytest
	$(BIN)/pytest --numprocesses=$(JOBS) --dist=loadgroup $(ARGS)

bytecode: $(READY)  ## Compile what the tests import once, and not in each of their processes, which report any error
	-$(BIN)/pytest --collect-only >/dev/null

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)  ## Generate the manual's reference pages from the code
	$(BIN)/python -m scripts.reference

web: $(READY) $(WEB_READY)  ## Build the front end into functions/web/static; needs npm
	cd web && npm run --silent schema && npm run --silent build

web-check: $(READY) $(WEB_READY)  ## Lint the front end, and check that what is built matches its source; needs npm
	cd web && npm run --silent check
	cd web && npm run --silent schema -- --check
	fresh=$$(mktemp -d) && trap 'rm -r $$fresh' EXIT && cd web && npm run --silent build -- $$fresh && \
		{ diff -rq $$fresh ../functions/web/static || { echo 'Run `make web`, and commit the result.' >&2; false; }; }

bench: $(READY)  ## Each figure beside its target; fails on a miss
	@$(BIN)/python -m tests.bench

faults: $(READY)  ## 10,000 seeded schedules of faults, and then each protection removed in turn
	@$(BIN)/python -m tests.faults $(ARGS)

soak: $(READY)  ## 2,000 messages through a local stack that is being disturbed
	@$(BIN)/python -m tests.soak $(ARGS)

fuzz: $(READY)  ## 4,000 inputs to each parser, and then the largest under a cap on memory and time; needs Linux
	$(MAKE) test ARGS="tests/fuzz --examples=4000"
	$(BIN)/python -m tests.fuzz.heavy

validate: $(READY) .venv-sam/ready .venv-asl/ready  ## Check the template and the state machines; needs npm
	$(BIN)/cfn-lint template.yaml
	$(SAM) validate --lint --region us-east-1
	@# The validator takes a substitution for a whole ARN, but not for a part of one.
	for machine in statemachines/*.json; do \
		.venv-asl/node_modules/.bin/asl-validator --json-definition "$$(sed 's/$${Partition}/aws/g' $$machine)" || exit; \
	done

build: $(READY) .venv-sam/ready  ## Build for AWS; needs python3.13 on the path
	PATH="$(CURDIR)/.venv-sam/bin:$$PATH" $(BIN)/python -m threadcrew_infra.cloud.sam_build . $(INTO) $(ARCHITECTURE)

artifacts: $(addprefix build-for-,arm64 $(filter x86_64,$(shell uname -m))) .venv-runtime/ready  ## All that tests/artifacts needs; needs python3.13 on the path

build-for-%: $(READY) .venv-sam/ready
	$(MAKE) build ARCHITECTURE=$*

lock:  ## Pin the dependencies again; needs uv
	uv pip compile -q --no-header --no-annotate --universal --python-version 3.11 --extra dev pyproject.toml -o requirements.txt
	for layer in layers/*; do \
		uv pip compile -q --no-header --no-annotate --python-platform linux --python-version 3.13 \
			-c requirements.txt $$layer/requirements.in -o $$layer/requirements.txt; \
	done

$(READY): pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Threadcrew needs Python 3.11 or later: set PYTHON.")'
	@echo "Installing into .venv, which takes a few minutes the first time…" >&2
	@$(VENV)
	@$(INSTALL) -r requirements.txt
	@$(INSTALL) --no-deps -e .
	@touch $@

$(WEB_READY): web/package-lock.json
	cd web && npm ci --silent

# The SAM CLI pins libraries that we use in other versions.
.venv-sam/ready:
	$(VENV)
	$(INSTALL) aws-sam-cli==1.170.0
	@touch $@

# Lambda's Python with its runtime client and nothing else, not even pip.
.venv-runtime/ready: tests/artifacts/requirements.txt
	python3.13 -m venv --clear --without-pip .venv-runtime
	python3.13 -m pip --python .venv-runtime/bin/python install -q -r $<
	@touch $@

# Feishu's SDK, which tests run as the other side, needs an older websockets than ours.
.venv-lark/ready: tests/fakes/feishu/requirements.txt
	$(VENV)
	$(INSTALL) -r $<
	@touch $@

.venv-asl/ready:
	npm install --silent --no-audit --no-fund --prefix .venv-asl asl-validator@4.0.0
	@touch $@
