/*
 * driver.c
 *		Runs libFuzzer inside a backend, so that a target is any SQL function of one argument.
 *
 * Each input gets a subtransaction, which is rolled back. An error is a fine answer to bad input,
 * unless it is an internal one.
 */
#include "postgres.h"

#include <signal.h>

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/resowner.h"

#include "pg/argument.h"

extern int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*test)(const uint8 *, size_t));
extern size_t LLVMFuzzerMutate(uint8 *data, size_t size, size_t max_size);
extern size_t LLVMFuzzerCustomMutator(uint8 *data, size_t size, size_t max_size, unsigned seed);

static Oid target;
static Oid input_type;

/* What a cast would do, but bytes are taken as they are. */
static Datum
read_input(const char *data, int size)
{
	Oid function, parameter;

	if (input_type == BYTEAOID)
		return PointerGetDatum(cstring_to_text_with_len(data, size));
	pg_verifymbstr(data, size, false);
	getTypeInputInfo(input_type, &function, &parameter);
	return OidInputFunctionCall(function, pnstrdup(data, size), parameter, -1);
}

static int
test_one_input(const uint8 *data, size_t size)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;

	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		OidFunctionCall1(target, read_input((const char *) data, (int) size));
	}
	PG_CATCH();
	{
		if (geterrcode() == ERRCODE_INTERNAL_ERROR || geterrcode() == ERRCODE_ASSERT_FAILURE)
		{
			EmitErrorReport();
			abort();
		}
		FlushErrorState();
	}
	PG_END_TRY();
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return 0;
}

/* Blind edits mostly spoil a document's syntax, so half of them swap a number for an odd value. */
size_t
LLVMFuzzerCustomMutator(uint8 *data, size_t size, size_t max_size, unsigned seed)
{
	static const char *const values[] = {
		"0",	 "1",	   "-1",   "2",			 "3",		   "0.5",	"0.999",
		"1e-6",	 "1e-320", "17",   "64",		 "100",		   "256",	"1000",
		"60000", "1e9",	   "-1e9", "1e15",		 "1e39",	   "1e308", "1e999",
		"null",	 "true",   "\"\"", "2147483647", "4294967296", "[]",	"{}"};
	const char *value = values[seed / 2 % lengthof(values)];
	size_t length = strlen(value);
	size_t from = murmurhash32(seed) % Max(size, 1);

	while (from < size && !(from > 0 && isdigit(data[from]) && strchr(" ,:[(", data[from - 1])))
		from++;
	if (input_type == BYTEAOID || seed % 2 == 0 || from == size || size + length > max_size)
		return LLVMFuzzerMutate(data, size, max_size);

	size_t to = from;

	while (to < size && (isalnum(data[to]) || data[to] == '.'))
		to++;
	memmove(data + from + length, data + to, size - to);
	memcpy(data + from, value, length);
	return size - (to - from) + length;
}

/* fuzz(target regproc, options text[]) ends the backend when libFuzzer is done. */
PG_FUNCTION_INFO_V1(matchmake_fuzz);
Datum
matchmake_fuzz(PG_FUNCTION_ARGS)
{
	int argc, count;
	text **options = array_names(PG_GETARG_DATUM(1), "options", &argc);
	char **argv = palloc0((argc + 1) * sizeof(char *));
	Oid *types;

	target = PG_GETARG_OID(0);
	get_func_signature(target, &types, &count);
	input_type = types[0];
	for (int i = 0; i < argc; i++)
		argv[i] = text_to_cstring(options[i]);

	/* libFuzzer times its inputs only if the signal is free. */
	signal(SIGALRM, SIG_DFL);
	PG_RETURN_INT32(LLVMFuzzerRunDriver(&argc, &argv, test_one_input));
}
