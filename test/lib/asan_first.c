/*
 * asan_first.c
 *		Preloaded into a server, starts AddressSanitizer before any other library.
 *
 * Left to the first malloc, it would start inside p11-kit's call of newlocale, and spoil a lock in
 * the C library, on which the server then hangs.
 */
extern void __asan_init(void);

__attribute__((constructor)) static void
start_sanitizer(void)
{
	__asan_init();
}
