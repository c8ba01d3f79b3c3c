# Each target installs what it needs, through sudo unless run as root.
MOUNT ?= /.journal
PREFIX ?= /usr/local
ARGS ?=
TEST_DB_URL ?=

setup := scripts/setup.sh
bin := node_modules/.bin
addon := native/build/Release/fuse_bridge.node
database_suites := test/api/ test/archive/ test/blobs/ test/log/ test/service/ test/store/ test/stored/

.PHONY: build run test faults lint format bench check-install clean modules
.NOTPARALLEL:

build: modules $(addon)
	npm run --silent build

# Links the journal command into $(PREFIX)/bin and mounts $(MOUNT) in the background.
run: build
	@PREFIX="$(PREFIX)" $(setup) link
	@$(setup) mount "$(MOUNT)"

# make test ARGS=test/mount
# make test TEST_DB_URL=mysql://root@127.0.0.1:4000/ runs the database suites on that server.
test: build
	@$(setup) packages test
	@$(setup) agents
	$(bin)/vitest run $(or $(ARGS),$(if $(TEST_DB_URL),$(database_suites)))

# The long versions of test/faults. make faults ARGS=test/faults/disk FAULT_SEED=7
faults: build
	@$(setup) packages test
	FAULTS=long $(bin)/vitest run $(or $(ARGS),test/faults)

# Installs the package outside the checkout, in each way that a user can.
check-install: build
	scripts/check-install.sh

lint: modules
	@$(setup) packages lint
	$(bin)/biome ci --error-on-warnings .
	shellcheck .ci/run scripts/*.sh
	$(bin)/tsc
	$(bin)/tsc -p tsconfig.scripts.json
	$(bin)/tsc -p src/viewer/page
	$(bin)/tsx scripts/check-imports.ts

# Formats the code, sorts its imports and applies the linter's safe fixes.
format: modules
	$(bin)/biome check --write .

# make bench ARGS=--quick, or name groups and rows: ARGS="clients mount-bulk"
bench: build
	@$(setup) packages bench
	@$(setup) agents
	$(bin)/tsx scripts/bench/main.ts $(ARGS)

clean:
	rm -rf dist native/build

modules:
	@$(setup) packages build
	@$(setup) modules

$(addon): native/binding.gyp $(wildcard native/*.c native/*.h) | modules
	npm run --silent build:addon
