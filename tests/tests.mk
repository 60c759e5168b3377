# Tests, the linter and the benchmarks.
.PHONY: test fuzz test-kvm lint bench

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/*_test.c))
# The slowest scripts start first, so that no core is idle at the end of the run.
SLOW_TESTS := tests/cli/reproducible_test.sh $(patsubst %,tests/boot/%_test.sh,selftest docs selftest_cpus soak prompt \
    machine counting command firmware usb secure_boot)
SCRIPT_TESTS := $(SLOW_TESTS) $(filter-out $(SLOW_TESTS),$(sort $(wildcard tests/*/*_test.sh)))
SOURCES_WITHOUT_MAIN := $(filter-out tools/pmuboot/cli/main.c,$(LINUX_SOURCES))

$(BUILD)/sanitized/%.c.o: %.c
	$(call compile,-Wall -Wextra $(SANITIZE))

$(BUILD)/sanitized/support.a: $(call objects,sanitized,$(wildcard tests/support/*.c) $(SIM_SOURCES))
	$(Q)rm -f $@ && $(AR) rcs $@ $^

# One object instead of an archive: nothing refers to the registry entries, so the linker would not extract them.
$(BUILD)/sanitized/product.o: tests/support/mockable_symbols.txt $(call program_objects,sanitized,$(SOURCES_WITHOUT_MAIN))
	$(Q)$(LD) --relocatable $(filter %.o,$^) -o $@
	$(Q)$(OBJCOPY) --weaken-symbols=$< $@

$(BUILD)/tests/%: $(BUILD)/sanitized/tests/unit/%.c.o $(BUILD)/sanitized/support.a $(BUILD)/sanitized/product.o
	@mkdir -p $(@D)
	$(Q)$(CC) $(SANITIZE) $(LDFLAGS) $^ $(LINUX_LIBRARIES) -lcmocka -lZydis -lpfm -o $@

$(BUILD)/firmware_shim.elf: $(BUILD)/image/tests/boot/firmware_shim.c.o
$(BUILD)/console_shim.elf: $(BUILD)/image/tests/boot/console_shim.c.o

TESTS ?= $(SCRIPT_TESTS) $(UNIT_TESTS)
test: all $(BUILD)/firmware_shim.efi $(BUILD)/console_shim.efi $(TESTS)
	@BUILD=$(BUILD) tests/run.sh $(TESTS)

test-kvm: all
	@BUILD=$(BUILD) tests/run.sh tests/kvm/run.sh

# Runs each parser under libFuzzer for FUZZ_SECONDS. Crashing inputs and the corpus are saved in $(BUILD)/fuzz.
FUZZERS ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SECONDS ?= 60
$(BUILD)/fuzzed/%.c.o: override CC := clang-22
$(BUILD)/fuzzed/%.c.o: %.c
	$(call compile,$(SANITIZE) -fsanitize=fuzzer-no-link)
$(BUILD)/fuzz/%: $(BUILD)/fuzzed/tests/fuzz/%_fuzz.c.o \
    $(call program_objects,fuzzed,$(SOURCES_WITHOUT_MAIN) tests/support/cpus.c tools/sim/cpuid_dump.c tools/sim/options.c)
	@mkdir -p $@.corpus
	$(Q)clang-22 $(SANITIZE) -fsanitize=fuzzer $^ $(LINUX_LIBRARIES) -o $@
fuzz: $(FUZZERS:%=$(BUILD)/fuzz/%)
	@BUILD=$(BUILD) tests/fuzz/run.sh $(FUZZ_SECONDS) $(FUZZERS)

$(BUILD)/schedule_time: $(call program_objects,linux,tests/perf/schedule_time.c tests/support/cpus.c $(SOURCES_WITHOUT_MAIN))
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LINUX_LIBRARIES) -o $@

bench: all $(BUILD)/schedule_time
	@for script in $(sort $(wildcard tests/perf/*_bench.sh)); do BUILD=$(BUILD) $$script || exit; done

lint:
	@IMAGE_FLAGS='$(IMAGE_FLAGS)' tests/lint.sh $(FILES)
