EXTENSION = matchmake
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(EXTENSION).control)
MODULE_big = matchmake

SOURCES = $(sort $(shell find src -name '*.c'))
OBJS = $(SOURCES:.c=.o)

# The install script is the numbered files of sql/, joined in order.
SQL_PARTS = $(sort $(wildcard sql/[0-9]*.sql))
INSTALL_SQL = $(EXTENSION)--$(EXTVERSION).sql

# sql/upgrades/FROM--TO.sql ends with the same steps as the install script.
UPGRADE_SQL = $(patsubst sql/upgrades/%,$(EXTENSION)--%,$(wildcard sql/upgrades/*.sql))
DATA_built = $(INSTALL_SQL) $(UPGRADE_SQL)

REGRESS = $(sort $(basename $(notdir $(wildcard test/sql/*.sql))))
REGRESS_OPTS = --inputdir=test --load-extension=$(EXTENSION) --encoding=UTF8 --no-locale
ISOLATION = $(sort $(basename $(notdir $(wildcard test/specs/*.spec))))
ISOLATION_OPTS = --inputdir=test --outputdir=. --load-extension=$(EXTENSION)

PG_CPPFLAGS = -Isrc -isystem $(includedir_server) -DLIBRARY_VERSION='"$(EXTVERSION)"'

# No contraction into fused multiply-adds: a rating must not depend on the machine.
PG_CFLAGS = -std=gnu11 -Wextra -Wno-unused-parameter -Wno-declaration-after-statement \
	-Wno-missing-field-initializers -ffp-contract=off -fno-semantic-interposition -MMD -MP
# These two let marked loops be vectorized; they start no threads and change no other result.
PG_CFLAGS += -fopenmp-simd -fno-math-errno

# Debian's alternatives may point libblis at a build that starts threads, so name the serial one.
BLIS_DIR := $(shell gcc -print-multiarch)/blis-serial
BLIS_CPPFLAGS ?= -isystem /usr/include/$(BLIS_DIR)
BLIS_LIBS ?= -L/usr/lib/$(BLIS_DIR) -Wl,-rpath,/usr/lib/$(BLIS_DIR) -lblis
PG_CPPFLAGS += $(BLIS_CPPFLAGS)

CORE_LIBS = -lnlopt $(BLIS_LIBS) -lm
SHLIB_LINK = -Wl,--version-script=src/pg/exports.map $(CORE_LIBS)
EXTRA_CLEAN = $(OBJS:.o=.d) build

# Nothing here gains from being inlined by the JIT.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# Version 16 moved the varlena macros out of postgres.h.
ifneq ($(MAJORVERSION),15)
src/pg/%.o: override CPPFLAGS += -include postgres.h -include varatt.h
endif

src/pg/store/version.o build/instrumented/src/pg/store/version.o: $(EXTENSION).control

# The dashboard's files, each as a C string.
build/dashboard_page.h: $(wildcard dashboard/page.*)
	@mkdir -p $(@D)
	for file in $^; do echo "static const char page_$${file##*.}[] = {"; \
		od -An -v -td1 $$file | sed 's/[0-9]\+/&,/g'; echo '0};'; done > $@
src/pg/analysis/dashboard.o tidy/src/pg/analysis/dashboard.c: build/dashboard_page.h

$(INSTALL_SQL): $(SQL_PARTS) sql
	cat $(SQL_PARTS) > $@

$(UPGRADE_SQL): $(EXTENSION)--%: sql/upgrades/% sql/99_finish.sql
	cat $^ > $@

# tidy/FILE runs clang-tidy on one file, with the build's include paths.
tidy/%: FORCE
	clang-tidy --quiet $* -- -std=gnu11 -fno-caret-diagnostics $(CPPFLAGS) -U_FORTIFY_SOURCE

# The archive for PGXN.
.PHONY: dist
dist:
	git archive --prefix=$(EXTENSION)-$(EXTVERSION)/ -o $(EXTENSION)-$(EXTVERSION).zip HEAD

# Objects made for one server, or with other flags, are not reused for another.
TOOLCHAIN := $(VERSION) $(CC) $(CFLAGS)
build/toolchain: FORCE
	@mkdir -p $(@D); echo '$(TOOLCHAIN)' | cmp -s - $@ || echo '$(TOOLCHAIN)' > $@
$(OBJS): build/toolchain
.PHONY: FORCE
FORCE:

-include $(OBJS:.o=.d)
include test/programs.mk
