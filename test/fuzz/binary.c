/*
 * binary.c
 *		What the targets need to reach binary formats from SQL, and to get past their checksums.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "lib/stringinfo.h"
#include "port/pg_crc32c.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "pg/backend.h"
#include "pg/tune/state.h"

/* crc32c(bytea), for a target to give damaged bytes a checksum that lets them in. */
PG_FUNCTION_INFO_V1(matchmake_fuzz_crc32c);
Datum
matchmake_fuzz_crc32c(PG_FUNCTION_ARGS)
{
	bytea *bytes = PG_GETARG_BYTEA_PP(0);
	pg_crc32c crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes));
	FIN_CRC32C(crc);
	PG_RETURN_TEXT_P(cstring_to_text_with_len((char *) &crc, sizeof(crc)));
}

/* stamp(bytea): that of a tuner's checkpoint, as in pg/tune/image.c. */
PG_FUNCTION_INFO_V1(matchmake_fuzz_stamp);
Datum
matchmake_fuzz_stamp(PG_FUNCTION_ARGS)
{
	bytea *change = PG_GETARG_BYTEA_P(0);

	PG_RETURN_INT64(hash_bytes_extended((unsigned char *) change, VARSIZE(change), 0) | 1);
}

/* receive(bytea, regtype): a value from its binary form, as text. */
PG_FUNCTION_INFO_V1(matchmake_fuzz_receive);
Datum
matchmake_fuzz_receive(PG_FUNCTION_ARGS)
{
	bytea *bytes = PG_GETARG_BYTEA_PP(0);
	StringInfo message = makeStringInfo();
	Oid receive, output, parameter;
	bool is_varlena;

	appendBinaryStringInfo(message, VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes));
	getTypeBinaryInputInfo(PG_GETARG_OID(1), &receive, &parameter);
	getTypeOutputInfo(PG_GETARG_OID(1), &output, &is_varlena);
	PG_RETURN_TEXT_P(cstring_to_text(
		OidOutputFunctionCall(output, OidReceiveFunctionCall(receive, message, parameter, -1))));
}

static QueueTuner *
tuner_arg(FunctionCallInfo fcinfo)
{
	return load_tuner(queue_by_name(PG_GETARG_TEXT_PP(0)), clock_now());
}

/* tuner_part(queue text, part integer): its stored bytes. */
PG_FUNCTION_INFO_V1(matchmake_fuzz_tuner_part);
Datum
matchmake_fuzz_tuner_part(PG_FUNCTION_ARGS)
{
	size_t size;
	const char *bytes = tuner_save(tuner_arg(fcinfo)->tuner, PG_GETARG_INT32(1), &size);

	PG_RETURN_TEXT_P(cstring_to_text_with_len(bytes, (int) size));
}

/* put_tuner_part(queue text, bytes bytea): stores them, if they load as any part. */
PG_FUNCTION_INFO_V1(matchmake_fuzz_put_tuner_part);
Datum
matchmake_fuzz_put_tuner_part(PG_FUNCTION_ARGS)
{
	QueueTuner *state = tuner_arg(fcinfo);
	bytea *bytes = PG_GETARG_BYTEA_PP(1);
	bool loaded = false;

	for (int part = 0; part < TUNER_PARTS; part++)
		loaded |= tuner_load(state->tuner, part, VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes));
	if (loaded)
		save_tuner(state);
	PG_RETURN_BOOL(loaded);
}
