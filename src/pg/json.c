/*
 * json.c
 *		Checked reading of jsonb values, and building small documents.
 */
#include "pg/json.h"

#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/numeric.h"

#include "core/bounds.h"
#include "pg/argument.h"

#define EXCERPT_BYTES 60

JsonbValue
json_root(Jsonb *document)
{
	JsonbValue value;

	if (!JsonbExtractScalar(&document->root, &value))
		JsonbToJsonbValue(document, &value);
	return value;
}

bool
json_is_object(const JsonbValue *value)
{
	return value->type == jbvBinary && JsonContainerIsObject(value->val.binary.data);
}

bool
json_is_array(const JsonbValue *value)
{
	return value->type == jbvBinary && JsonContainerIsArray(value->val.binary.data);
}

char *
json_excerpt(const JsonbValue *value)
{
	Jsonb *document = JsonbValueToJsonb(unconstify(JsonbValue *, value));
	char *whole = JsonbToCString(NULL, &document->root, (int) VARSIZE(document));
	int bytes = (int) strlen(whole);

	if (bytes <= EXCERPT_BYTES)
		return whole;
	return psprintf("%.*s...", pg_mbcliplen(whole, bytes, EXCERPT_BYTES), whole);
}

void
json_wrong_type(const JsonbValue *value, const char *what, const char *wanted)
{
	invalid_input("%s must be %s, not %s", what, wanted, json_excerpt(value));
}

JsonbContainer *
json_as_object(const JsonbValue *value, const char *what)
{
	if (!json_is_object(value))
		json_wrong_type(value, what, "an object");
	return value->val.binary.data;
}

JsonbContainer *
json_as_array(const JsonbValue *value, const char *what)
{
	if (!json_is_array(value))
		json_wrong_type(value, what, "an array");
	return value->val.binary.data;
}

JsonbContainer *
json_as_list(const JsonbValue *value, const char *what, int most, int *count)
{
	JsonbContainer *array = json_as_array(value, what);

	*count = JsonContainerSize(array);
	check_count(*count, most, what);
	return array;
}

bool
json_as_bool(const JsonbValue *value, const char *what)
{
	if (value->type != jbvBool)
		json_wrong_type(value, what, "true or false");
	return value->val.boolean;
}

double
json_number(const JsonbValue *value)
{
	return DatumGetFloat8(
		DirectFunctionCall1(numeric_float8_no_overflow, NumericGetDatum(value->val.numeric)));
}

double
json_as_real(const JsonbValue *value, const char *what, double min, double max)
{
	if (value->type != jbvNumeric)
		json_wrong_type(value, what, "a number");

	double number = json_number(value);

	if (isinf(number))
		json_wrong_type(value, what, "a smaller number");
	check_range(number, min, max, what);
	return number;
}

int64
json_as_integer(const JsonbValue *value, const char *what, double min, double max)
{
	double number = json_as_real(value, what, min, max);

	if (number != floor(number))
		json_wrong_type(value, what, "a whole number");
	return DatumGetInt64(DirectFunctionCall1(numeric_int8, NumericGetDatum(value->val.numeric)));
}

text *
json_as_name(const JsonbValue *value, const char *what)
{
	if (value->type != jbvString)
		json_wrong_type(value, what, "a string");
	check_name(value->val.string.val, value->val.string.len, what);
	return cstring_to_text_with_len(value->val.string.val, value->val.string.len);
}

text *
json_as_label(const JsonbValue *value, const char *what)
{
	if (value->type != jbvNumeric)
		return json_as_name(value, what);

	JsonbValue digits = json_string(
		DatumGetCString(DirectFunctionCall1(numeric_out, NumericGetDatum(value->val.numeric))));

	return json_as_name(&digits, what);
}

bool
json_member(JsonbContainer *object, const char *key, JsonbValue *value)
{
	return getKeyJsonValueFromContainer(object, key, (int) strlen(key), value) != NULL &&
		   value->type != jbvNull;
}

bool
json_next(JsonbIterator **iterator, JsonbValue *key, JsonbValue *value)
{
	JsonbIteratorToken token;

	while ((token = JsonbIteratorNext(iterator, value, true)) != WJB_DONE)
	{
		if (token == WJB_KEY && key != NULL)
			*key = *value;
		else if (token == WJB_VALUE || token == WJB_ELEM)
			return true;
	}
	return false;
}

bool
json_string_is(const JsonbValue *value, const char *word)
{
	return value->type == jbvString && strlen(word) == (size_t) value->val.string.len &&
		   memcmp(value->val.string.val, word, value->val.string.len) == 0;
}

void
json_unknown_key(const JsonbValue *key, const char *what, const char *const *keys, int count)
{
	const char *given = key->val.string.val;
	int bytes = pg_mbcliplen(given, key->val.string.len, EXCERPT_BYTES);

	refuse_unknown(what, pnstrdup(given, bytes), keys, count);
}

void
json_check_size(size_t bytes, const char *what)
{
	if (bytes > MAX_DOCUMENT_BYTES)
		past_limit("%s has %zu bytes, but the limit is %d", what, bytes, MAX_DOCUMENT_BYTES);
}

JsonbValue
json_string(const char *string)
{
	return (JsonbValue){.type = jbvString,
						.val.string = {(int) strlen(string), unconstify(char *, string)}};
}

JsonbValue
json_text(const text *string)
{
	return (JsonbValue){.type = jbvString,
						.val.string = {VARSIZE_ANY_EXHDR(string), VARDATA_ANY(string)}};
}

JsonbValue
json_real(double number)
{
	if (!isfinite(number))
		return (JsonbValue){.type = jbvNull};

	/* The cast from float8 keeps 15 digits; the shortest exact text reads back the same. */
	char digits[DOUBLE_SHORTEST_DECIMAL_LEN];

	double_to_shortest_decimal_buf(number, digits);
	return (JsonbValue){
		.type = jbvNumeric,
		.val.numeric = DatumGetNumeric(DirectFunctionCall3(
			numeric_in, CStringGetDatum(digits), ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)))};
}

JsonbValue
json_integer(int64 number)
{
	return (JsonbValue){.type = jbvNumeric, .val.numeric = int64_to_numeric(number)};
}

void
json_push_key(JsonbParseState **state, const char *key)
{
	JsonbValue name = json_string(key);

	pushJsonbValue(state, WJB_KEY, &name);
}

void
json_push_member(JsonbParseState **state, const char *key, JsonbValue value)
{
	json_push_key(state, key);
	pushJsonbValue(state, WJB_VALUE, &value);
}

void
json_push_element(JsonbParseState **state, JsonbValue value)
{
	pushJsonbValue(state, WJB_ELEM, &value);
}

JsonbContainer **
json_by_player(JsonbContainer *object, int count, text *const *players, const char *what)
{
	JsonbContainer **objects = palloc0(count * sizeof(JsonbContainer *));
	JsonbIterator *members = JsonbIteratorInit(object);
	JsonbValue key;
	JsonbValue value;

	while (json_next(&members, &key, &value))
	{
		int i = 0;

		while (i < count &&
			   !(VARSIZE_ANY_EXHDR(players[i]) == (size_t) key.val.string.len &&
				 memcmp(VARDATA_ANY(players[i]), key.val.string.val, key.val.string.len) == 0))
			i++;
		if (i == count)
			invalid_input("%s names %s, who is not among the players", what, json_excerpt(&key));
		if (json_is_object(&value))
			objects[i] = value.val.binary.data;
		else if (value.type != jbvNull)
			json_wrong_type(&value, psprintf("%s of %s", what, json_excerpt(&key)), "an object");
	}
	return objects;
}

void
json_split_fields(JsonbContainer *object, const char *what, const char *const *keys, int count,
				  int required, JsonbValue *fields)
{
	JsonbIterator *members = JsonbIteratorInit(object);
	JsonbValue key = {0};
	JsonbValue value;

	for (int i = 0; i < count; i++)
		fields[i].type = jbvNull;
	while (json_next(&members, &key, &value))
	{
		int i = 0;

		while (i < count && !json_string_is(&key, keys[i]))
			i++;
		if (i == count)
			json_unknown_key(&key, what, keys, count);
		fields[i] = value;
	}
	for (int i = 0; i < required; i++)
		if (fields[i].type == jbvNull)
			refuse_null(keys[i]);
}

/* Pushes an object: the members of target, which may be NULL, with the patch applied. */
static JsonbValue *
push_patched(JsonbParseState **state, JsonbContainer *target, JsonbContainer *patch)
{
	JsonbIterator *members;
	JsonbValue key = {0}, value, other;

	check_stack_depth();
	pushJsonbValue(state, WJB_BEGIN_OBJECT, NULL);

	for (members = target ? JsonbIteratorInit(target) : NULL; json_next(&members, &key, &value);)
	{
		if (getKeyJsonValueFromContainer(patch, key.val.string.val, key.val.string.len, &other))
			continue;
		pushJsonbValue(state, WJB_KEY, &key);
		pushJsonbValue(state, WJB_VALUE, &value);
	}

	for (members = JsonbIteratorInit(patch); json_next(&members, &key, &value);)
	{
		bool known = target != NULL && getKeyJsonValueFromContainer(target, key.val.string.val,
																	key.val.string.len, &other);

		if (value.type == jbvNull)
			continue;
		pushJsonbValue(state, WJB_KEY, &key);
		if (json_is_object(&value))
			push_patched(state, known && json_is_object(&other) ? other.val.binary.data : NULL,
						 value.val.binary.data);
		else
			pushJsonbValue(state, WJB_VALUE, &value);
	}
	return pushJsonbValue(state, WJB_END_OBJECT, NULL);
}

Jsonb *
json_merge_patch(Jsonb *object, Jsonb *patch)
{
	JsonbParseState *state = NULL;

	return JsonbValueToJsonb(
		push_patched(&state, object != NULL ? &object->root : NULL, &patch->root));
}

Jsonb *
object_arg(FunctionCallInfo fcinfo, int position, const char *what)
{
	Jsonb *document = DatumGetJsonbP(required_arg(fcinfo, position, what));
	JsonbValue root = json_root(document);

	json_check_size(VARSIZE(document), what);
	json_as_object(&root, what);
	return document;
}

Jsonb *
optional_jsonb_arg(FunctionCallInfo fcinfo, int position)
{
	if (PG_ARGISNULL(position))
		return NULL;

	Jsonb *document = PG_GETARG_JSONB_P(position);
	JsonbValue scalar;

	return JsonbExtractScalar(&document->root, &scalar) && scalar.type == jbvNull ? NULL : document;
}

JsonbIterator *
batch_arg(FunctionCallInfo fcinfo, int position, const char *what, int *count)
{
	JsonbValue given = json_root(DatumGetJsonbP(required_arg(fcinfo, position, what)));

	return JsonbIteratorInit(json_as_list(&given, what, MAX_BATCH, count));
}
