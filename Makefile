SHELL := bash
.SHELLFLAGS := -o pipefail -c

PREFIX ?= /usr/local
# Sessions look for autostart entries only here, whatever the prefix.
AUTOSTARTDIR ?= $(if $(filter /usr /usr/local,$(PREFIX)),/etc,$(PREFIX)/etc)/xdg/autostart
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
FUZZ_SECONDS ?= 60
# 0 lets libFuzzer choose.
FUZZ_SEED ?= 0
SANITIZED_TESTS ?= ^(EndToEnd|Window)Tests\.
WAYLAND_ROOT ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/ckbell-tests/debian-13
DESKTOPS ?= gnome kde sway
# With `no`, the window is left out and nothing needs GTK. Package.swift reads it too.
export WINDOW ?= yes
# `need` fills this folder with pkg-config files that have no flag which SwiftPM would warn of.
export PKG_CONFIG_PATH := $(if $(PKG_CONFIG_PATH),$(PKG_CONFIG_PATH):)$(CURDIR)/.build/pkgconfig
need = @scripts/need $(1) && scripts/plain-pkgconfig .build/pkgconfig

ID := org.ckbell.Agent
BINARY := .build/release/ckbell
WINDOW_BINARY := .build/release/ckbell-inbox
WITH_WINDOW := $(filter-out no,$(WINDOW))
PROGRAMS := $(BINARY) $(if $(WITH_WINDOW),$(WINDOW_BINARY))
VERSION := $(shell sed -n 's/.*let version: String = "\(.*\)"/\1/p' Sources/Packaging/PackagedFile.swift)
SOURCES := Package.swift $(shell find Sources packaging po -type f -not -path 'packaging/debian/*')
DEB = .build/ckbell_$(VERSION)_$(shell dpkg --print-architecture).deb
WINDOW_DEB = $(subst ckbell_,ckbell-inbox_,$(DEB))
ARCHIVE = .build/ckbell-$(VERSION)-$(shell uname -m)
SHARE = $(DESTDIR)$(PREFIX)/share

SWIFT_BUILD := swift build -Xswiftc -warnings-as-errors
# Finding the tests needs an index of our own code alone.
BUILD_TESTS := $(SWIFT_BUILD) --build-tests -Xswiftc -index-ignore-system-modules
# The unit tests compute. The others mostly wait, so more of them run at once.
CORES := $(shell nproc)
JOBS ?= $(shell echo $$((2 * $(CORES))))
SUITES := scripts/run-suites
# The unit tests that push whole days or the largest inputs through the product.
VOLUME := Simulation|aDayOf|aListingThatPassesItsLimit|aSteadyStream|aBurstThatOverflows|aBusyRecordIsCalm

.PHONY: build demo test test-unit soak test-window test-newest test-desktops wayland-root test-wayland test-ntfy test-packaging build-sanitized test-sanitized fuzz bench lint format pot install install-window uninstall dist deb clean

build: $(PROGRAMS)

# A real file target, so that `sudo make install` needs no toolchain after `make build`.
$(BINARY): $(SOURCES)
	$(call need,build)
	$(SWIFT_BUILD) -c release --product ckbell --static-swift-stdlib
	scripts/compile-translations .build/release/..
	@touch $@

$(WINDOW_BINARY): $(SOURCES) | $(BINARY)
	$(call need,window)
	$(SWIFT_BUILD) -c release --product ckbell-inbox --static-swift-stdlib
	@touch $@

demo: $(PROGRAMS)
ifeq ($(DISPLAY)$(WAYLAND_DISPLAY),)
	@scripts/need screen
	@scripts/with-desktop dunst -- scripts/click-through-demo "$(CURDIR)/$(BINARY)" "$(CURDIR)/.build/demo"
else
	@$(BINARY) demo
endif

test:
	$(call need,build window screen test)
	$(BUILD_TESTS)
	$(SUITES) $(JOBS) '^(Unit|EndToEnd)Tests\.'

# Needs no bus, desktop or server. It leaves out what takes seconds by its size.
test-unit:
	$(call need,build window)
	$(BUILD_TESTS)
	$(SUITES) $(CORES) '^UnitTests\.' '$(VOLUME)'

soak: export CKBELL_SCHEDULES ?= 5000
soak:
	$(call need,build window)
	$(BUILD_TESTS)
	$(SUITES) $(CORES) '^UnitTests\..*Simulation'

test-window:
	$(call need,build window screen test window-test)
	$(BUILD_TESTS)
	$(SUITES) $(CORES) '^WindowTests\.'

# Compiles the window, and with it the one module that imports GLib, against the newest GLib, GTK and libadwaita.
test-newest:
	$(call need,build)
	scripts/newest-pkgconfig .build/newest-pkgconfig
	PKG_CONFIG_PATH="$(CURDIR)/.build/newest-pkgconfig:$$PKG_CONFIG_PATH" \
		$(SWIFT_BUILD) --disable-index-store --scratch-path .build/newest -debug-info-format none --target ckbell-inbox

# Needs root. The first run builds a Debian 13 root of 2.3 GB.
wayland-root:
	@scripts/need wayland
	scripts/make-root "$(WAYLAND_ROOT)"

test-wayland: deb dist wayland-root
	$(BUILD_TESTS)
	WINDOW_PACKAGE=$(WINDOW_DEB) scripts/test-in-wayland "$(WAYLAND_ROOT)" $(DEB) $(DESKTOPS)

test-desktops: $(BINARY)
	$(call need,window screen test desktops)
	$(BUILD_TESTS)
	CKBELL_BINARY="$(CURDIR)/$(BINARY)" $(SUITES) 1 '^DesktopTests\.'

test-ntfy:
	$(call need,build window screen test)
	$(BUILD_TESTS)
	NTFY="$$(scripts/find-ntfy)" && export NTFY && $(SUITES) $(JOBS) '^NtfyTests\.'

test-packaging: deb dist
	@scripts/need screen test validators
	$(BUILD_TESTS)
	$(SUITES) $(CORES) '^PackagingTests\.'

# One build for the sanitizers and the fuzzer. Whole modules compile faster, and the coverage guides libFuzzer.
build-sanitized:
	$(call need,build window)
	for product in ckbell ckbell-inbox Fuzzer; do \
		CKBELL_FUZZ=1 $(SWIFT_BUILD) -c release -Xswiftc -Onone --sanitize address --scratch-path .build/sanitized --product $$product \
			-Xswiftc -sanitize-coverage=edge,inline-8bit-counters,pc-table,trace-cmp || exit; \
	done

# The end-to-end tests and the window's, with both programs under AddressSanitizer and LeakSanitizer.
test-sanitized: build-sanitized
	@scripts/need screen test window-test
	$(BUILD_TESTS)
	CKBELL_BINARY="$(CURDIR)/.build/sanitized/release/ckbell" CKBELL_SANITIZED=1 $(SUITES) $(CORES) '$(SANITIZED_TESTS)'

fuzz: build-sanitized
	@mkdir -p .build/fuzz/corpus
	G_DEBUG=fatal-criticals ASAN_OPTIONS=detect_leaks=0 .build/sanitized/release/Fuzzer -seed=$(FUZZ_SEED) -max_total_time=$(FUZZ_SECONDS) -timeout=5 -max_len=2048 \
		-dict=Tests/Fuzzer/words.dict -artifact_prefix=.build/fuzz/ .build/fuzz/corpus Tests/Fuzzer/seeds

bench: $(PROGRAMS)
	@scripts/need screen bench window-test
	$(SWIFT_BUILD) -c release --product Benchmarks --static-swift-stdlib
	NTFY="$$(scripts/find-ntfy)" && export NTFY && CKBELL_BINARY="$(CURDIR)/$(BINARY)" .build/release/Benchmarks $(ONLY)

lint:
	$(call need,build)
	scripts/update-translations --check
	swift format lint --strict --parallel --recursive Package.swift Sources Tests

pot:
	$(call need,build)
	scripts/update-translations

format:
	swift format --in-place --parallel --recursive Package.swift Sources Tests

# $(call place,SOURCE,DESTINATION) installs a file with the binary's path filled in.
place = sed 's|@CKBELL@|$(COMMAND)|' packaging/$(1) | install -Dm644 /dev/stdin "$(2)"
COMMAND = $(if $(word 2,$(PREFIX)),"$(PREFIX)/bin/ckbell",$(PREFIX)/bin/ckbell)
remove = rm -f "$(2)"
# $(call manual,SECTION,PAGE,SUMMARY)
manual = scripts/markdown-to-man $(1) '$(3)' docs/$(2) | \
	install -Dm644 /dev/stdin "$(SHARE)/man/man$(1)/ckbell.$(1)"

define each_file
	$(call $(1),$(ID).desktop,$(SHARE)/applications/$(ID).desktop)
	$(call $(1),autostart.desktop,$(DESTDIR)$(AUTOSTARTDIR)/$(ID).desktop)
	$(call $(1),$(ID).service,$(SHARE)/dbus-1/services/$(ID).service)
	$(call $(1),$(ID).xml,$(SHARE)/dbus-1/interfaces/$(ID).xml)
	$(call $(1),ckbell.service,$(DESTDIR)$(PREFIX)/lib/systemd/user/ckbell.service)
	$(call $(1),$(ID).svg,$(SHARE)/icons/hicolor/scalable/apps/$(ID).svg)
	$(call $(1),completions/ckbell.bash,$(SHARE)/bash-completion/completions/ckbell)
	$(call $(1),completions/_ckbell,$(DESTDIR)$(ZSHDIR)/_ckbell)
	$(call $(1),completions/ckbell.fish,$(SHARE)/fish/vendor_completions.d/ckbell.fish)
	$(if $(DESTDIR),,@if command -v update-desktop-database >/dev/null; then update-desktop-database "$(SHARE)/applications"; fi)
endef

install-window: $(WINDOW_BINARY)
	install -Dm755 -s $(WINDOW_BINARY) "$(DESTDIR)$(PREFIX)/bin/ckbell-inbox"

install: $(BINARY) $(if $(WITH_WINDOW),install-window)
	install -Dm755 -s $(BINARY) "$(DESTDIR)$(PREFIX)/bin/ckbell"
	$(call manual,1,commands.md,CloudKit notifications on the desktop)
	$(call manual,5,configuration.md,the configuration file of ckbell)
	install -Dm644 -t "$(SHARE)/doc/ckbell" docs/*.md CHANGELOG.md
	install -Dm755 -t "$(SHARE)/doc/ckbell/examples" docs/examples/*
	$(call each_file,place)
	scripts/compile-translations "$(DESTDIR)$(PREFIX)"
	msgfmt --xml --template=packaging/$(ID).metainfo.xml -d po --output-file=- | \
		install -Dm644 /dev/stdin "$(SHARE)/metainfo/$(ID).metainfo.xml"

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)"/bin/ckbell{,-inbox} "$(SHARE)"/man/man[15]/ckbell.[15]
	rm -rf "$(SHARE)/doc/ckbell" "$(SHARE)"/locale/*/LC_MESSAGES/ckbell.mo "$(SHARE)/metainfo/$(ID).metainfo.xml"
	$(call each_file,remove)

dist: $(BINARY) $(WINDOW_BINARY)
	$(call need,dist)
	rm -rf $(ARCHIVE)
	$(MAKE) --silent install DESTDIR="$(CURDIR)/$(ARCHIVE)" PREFIX=
	scripts/make-archive $(ARCHIVE)
	@echo $(ARCHIVE).tar.xz

deb: $(BINARY) $(WINDOW_BINARY)
	$(call need,build window deb)
	rm -rf .build/deb .build/ckbell*.deb && mkdir -p .build/deb/source
	cp -R packaging/debian .build/deb/source
	cd .build/deb/source && CHECKOUT="$(CURDIR)" MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign
	mv .build/deb/*.deb .build

clean:
	rm -rf .build
