# Programs that run src/core without a server:
#   build/unit/NAME   from test/unit/NAME.c, under ASan and UBSan
#   build/bench/NAME  from bench/NAME.c, on the very objects that the extension is made of

CORE_SOURCES = $(filter src/core/%,$(SOURCES))
PROGRAM_LIBS = -L$(pkglibdir) -L$(libdir) -Wl,-rpath,$(libdir) -lpgcommon -lpgport $(CORE_LIBS)
SANITIZE = -O1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
COMPILE_PROGRAM = $(CC) $(CFLAGS) $(CPPFLAGS) -Itest/lib

build/sanitized/%.o: %.c build/toolchain
	@mkdir -p $(@D)
	$(COMPILE_PROGRAM) $(SANITIZE) -c $< -o $@

build/sanitized/core.a: $(patsubst %.c,build/sanitized/%.o,$(CORE_SOURCES) test/lib/test_host.c)
build/plain/core.a: $(CORE_SOURCES:.c=.o) build/plain/test_host.o
build/sanitized/core.a build/plain/core.a:
	rm -f $@ && $(AR) rcs $@ $^

build/plain/test_host.o: test/lib/test_host.c build/toolchain
	@mkdir -p $(@D)
	$(COMPILE_PROGRAM) -c $< -o $@

build/unit/%: test/unit/%.c build/sanitized/core.a
	@mkdir -p $(@D)
	$(COMPILE_PROGRAM) $(SANITIZE) $< build/sanitized/core.a -lcmocka $(PROGRAM_LIBS) -o $@

build/bench/%: bench/%.c build/plain/core.a
	@mkdir -p $(@D)
	$(COMPILE_PROGRAM) -Ibench/lib $< build/plain/core.a $(PROGRAM_LIBS) -o $@

build/bench/cpu_time.so: bench/lib/cpu_time.c build/toolchain
	@mkdir -p $(@D)
	$(COMPILE_PROGRAM) -fPIC -shared $< -o $@

# Libraries that tests preload into a server.
build/%.so: test/lib/%.c build/toolchain
	$(CC) $(CFLAGS) -fvisibility=default -fPIC -shared -Wl,-z,initfirst $< -o $@

# The extension under the sanitizers and with libFuzzer, for scripts/fuzz and scripts/test --sanitize.
FENCED = palloc palloc0 palloc_extended MemoryContextAlloc MemoryContextAllocZero
INSTRUMENT = clang $(SANITIZE) -fsanitize=fuzzer-no-link -shared-libasan -fPIC -gline-tables-only

build/instrumented/%.o: %.c build/toolchain
	@mkdir -p $(@D)
	$(INSTRUMENT) $(CPPFLAGS) -U_FORTIFY_SOURCE -w -MMD -MP -fwrapv -fno-strict-aliasing \
		-ffp-contract=off -c $< -o $@

build/instrumented/matchmake.so: \
		$(patsubst %.c,build/instrumented/%.o,$(SOURCES) test/lib/fence.c $(wildcard test/fuzz/*.c))
	$(INSTRUMENT) -shared $^ $(FENCED:%=-Wl,--wrap=%) $(SHLIB_LINK) -lstdc++ -o $@ \
		$$(clang -print-file-name=libclang_rt.fuzzer_no_main-$$(uname -m).a)

-include $(shell find build -name '*.d' 2>/dev/null)
