# `make event-tables LINUX=DIR` rewrites the event tables and docs/cpus.md from a Linux source tree.
.PHONY: event-tables

$(BUILD)/eventgen: $(call objects,linux,$(EVENTGEN_SOURCES) lib/text/string_utils.c pmu/events/evtsel.c)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $^ -ljansson -o $@

test: $(BUILD)/eventgen

event-tables: $(BUILD)/eventgen
	@test -f '$(LINUX)/Makefile' || { echo 'Name a Linux source tree: make event-tables LINUX=DIR' >&2; exit 2; }
	$(Q)$< '$(LINUX)/tools/perf/pmu-events/arch/x86' \
	    "Linux $$(sed -nE 's/^(VERSION|PATCHLEVEL|SUBLEVEL) = //p' '$(LINUX)/Makefile' | paste -sd.)$$( \
	    sed -n 's/^EXTRAVERSION = *//p' '$(LINUX)/Makefile')" \
	    pmu/events/generated docs/cpus.md
