/*
 * attribute.c
 *		Turns tickets' attributes into the values that rules read, and matches' choices back.
 *
 * Most tickets of a pool repeat a few objects, so each object is parsed once and then known by its
 * bytes. Enqueue runs the same code strictly, so what it accepts is what a pass understands.
 */
#include "pg/queue/attribute.h"

#include "common/hashfn.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/json.h"

/* An explicit refusal of consent, which must not fall back on the party's as a missing one does. */
#define NEVER ((AttributeValue){.number = INFINITY, .count = VALUE_NUMBER})

struct AttributeReader
{
	const MatchSettings *match;
	const AttributeList *attributes;
	const char *const *equal;
	bool strict;

	Arena *arena;
	StringInfoData spelling;
	Interner *labels;
	Interner *kinds; /* each is the labels of its "equal" attributes */
	uint32 *kind_keys;
	Memo objects;
	Memo choices;
};

/* One player's attributes, or those that a party shares. */
typedef struct Parsed
{
	AttributeValue *values;
	int32 *equal; /* a label for each, or NO_LABEL */
	int kind;	  /* of a ticket that has these alone; -1 until one has */
} Parsed;

AttributeReader *
attribute_reader(const QueueSettings *settings, Arena *arena)
{
	if (settings->attributes.count == 0 && settings->match.equal.count == 0)
		return NULL;

	AttributeReader *reader = palloc(sizeof(AttributeReader));

	*reader = (AttributeReader){.match = &settings->match,
								.attributes = &settings->attributes,
								.equal = settings->match.equal.items,
								.arena = arena,
								.labels = interner_create(),
								.kinds = interner_create(),
								.objects.context = arena->context,
								.choices.context = arena->context};
	initStringInfo(&reader->spelling);
	return reader;
}

int
label_count(const AttributeReader *reader)
{
	return interned_count(reader->labels);
}

/* Spells a value so that equal values, such as 1 and 1.0, have equal bytes. */
static int32
label_of(AttributeReader *reader, const JsonbValue *value)
{
	StringInfo bytes = &reader->spelling;

	resetStringInfo(bytes);
	if (value->type == jbvString)
	{
		appendStringInfoChar(bytes, '"');
		appendBinaryStringInfo(bytes, value->val.string.val, value->val.string.len);
	}
	else if (value->type == jbvNumeric)
		appendStringInfoString(bytes, numeric_normalize(value->val.numeric));
	else
		JsonbToCString(bytes, &JsonbValueToJsonb(unconstify(JsonbValue *, value))->root, 0);

	return intern(reader->labels, bytes->data, bytes->len);
}

static JsonbValue
value_of_label(const AttributeReader *reader, int32 label)
{
	char *spelling = text_to_cstring(interned_text(reader->labels, label));

	if (spelling[0] == '"')
		return json_string(spelling + 1);
	return json_root(DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(spelling))));
}

static AttributeValue
unusable(const AttributeReader *reader, const Attribute *attribute, const JsonbValue *value,
		 const char *wanted)
{
	if (reader->strict)
		json_wrong_type(value, psprintf("attribute \"%s\"", attribute->name), wanted);
	return (AttributeValue){.count = VALUE_MISSING};
}

static AttributeValue
parse_number(const AttributeReader *reader, const Attribute *attribute, const JsonbValue *value)
{
	bool amount = attribute->type != ATTRIBUTE_NUMBER;
	double number = value->type == jbvNumeric		   ? json_number(value)
					: value->type == jbvBool && amount ? (double) value->val.boolean
													   : NAN;

	if (number <= MAX_ATTRIBUTE_NUMBER && number >= (amount ? 0 : -MAX_ATTRIBUTE_NUMBER))
		return (AttributeValue){.number = number, .count = VALUE_NUMBER};
	return unusable(reader, attribute, value,
					psprintf("a number from %g to %g", amount ? 0 : -MAX_ATTRIBUTE_NUMBER,
							 MAX_ATTRIBUTE_NUMBER));
}

/* The elements of an array, or else the value itself. Returns how many, at most MAX_LABELS. */
static int
list_items(const AttributeReader *reader, const Attribute *attribute, const JsonbValue *value,
		   JsonbValue *items)
{
	if (!json_is_array(value))
	{
		items[0] = *value;
		return 1;
	}

	int count = JsonContainerSize(value->val.binary.data);
	JsonbIterator *elements = JsonbIteratorInit(value->val.binary.data);

	if (count > MAX_LABELS && reader->strict)
		past_limit("attribute \"%s\" has %d values, but the limit is %d", attribute->name, count,
				   MAX_LABELS);
	for (int i = 0; i < Min(count, MAX_LABELS); i++)
		json_next(&elements, NULL, &items[i]);
	return Min(count, MAX_LABELS);
}

static bool
is_label(const JsonbValue *value)
{
	return value->type == jbvNumeric ||
		   (value->type == jbvString && value->val.string.len <= MAX_NAME_BYTES);
}

static AttributeValue
parse_labels(AttributeReader *reader, const Attribute *attribute, const JsonbValue *value)
{
	bool single = attribute->type == ATTRIBUTE_LABEL;
	JsonbValue items[MAX_LABELS];
	int given = list_items(reader, attribute, value, items);
	int32 *labels = arena_array(reader->arena, int32, given);
	int count = 0;
	bool usable = given > 0 && !(single && json_is_array(value));

	for (int i = 0; i < given && (usable &= is_label(&items[i])); i++)
	{
		int seen = 0;

		labels[count] = label_of(reader, &items[i]);
		while (labels[seen] != labels[count])
			seen++;
		count += seen == count;
	}
	if (usable)
		return (AttributeValue){.labels = labels, .count = count};
	return unusable(reader, attribute, value,
					single ? "a name or a number" : "one or more names or numbers");
}

static void
refuse_choice(const Attribute *attribute, const JsonbValue *item)
{
	const char *names[MAX_RULE_ITEMS];

	for (int i = 0; i < attribute->choice_count; i++)
		names[i] = attribute->choices[i].name;
	json_unknown_key(item, "role", names, attribute->choice_count);
}

static AttributeValue
parse_choices(const AttributeReader *reader, const Attribute *attribute, const JsonbValue *value)
{
	JsonbValue items[MAX_LABELS];
	int count = list_items(reader, attribute, value, items);
	uint32 choices = 0;

	for (int i = 0; i < count; i++)
	{
		uint32 named = 0;

		if (items[i].type != jbvString)
			return unusable(reader, attribute, value, "one or more names");
		for (int j = 0; j < attribute->choice_count; j++)
			named |= (uint32) json_string_is(&items[i], attribute->choices[j].name) << j;
		if (named == 0 && reader->strict)
			refuse_choice(attribute, &items[i]);
		choices |= named;
	}
	if (choices == 0)
		return unusable(reader, attribute, value, "one or more names");
	return (AttributeValue){.choices = choices, .count = VALUE_CHOICES};
}

static AttributeValue
parse_consent(AttributeReader *reader, const Attribute *attribute, const JsonbValue *value)
{
	if (value->type == jbvBool)
		return value->val.boolean ? (AttributeValue){.count = VALUE_NUMBER} : NEVER;
	if (json_is_array(value) && JsonContainerSize(value->val.binary.data) == 0)
		return NEVER;

	AttributeValue consent = value->type == jbvNumeric ? parse_number(reader, attribute, value)
													   : parse_labels(reader, attribute, value);

	return consent.count == VALUE_MISSING ? NEVER : consent;
}

static AttributeValue
parse_value(AttributeReader *reader, const Attribute *attribute, const JsonbValue *value)
{
	switch (attribute->type)
	{
		case ATTRIBUTE_NUMBER:
		case ATTRIBUTE_AMOUNT:
			return parse_number(reader, attribute, value);
		case ATTRIBUTE_LABEL:
		case ATTRIBUTE_LABELS:
			return parse_labels(reader, attribute, value);
		case ATTRIBUTE_CHOICES:
			return parse_choices(reader, attribute, value);
		case ATTRIBUTE_CONSENT:
			return parse_consent(reader, attribute, value);
	}
	pg_unreachable();
}

/* The object may be null. */
static Parsed *
parse_object(AttributeReader *reader, const JsonbValue *given)
{
	JsonbContainer *object = given->type == jbvBinary ? given->val.binary.data : NULL;
	const void *key = object != NULL ? (const void *) object : "";
	size_t bytes = object != NULL ? given->val.binary.len : 0;
	Parsed *parsed = memo_find(&reader->objects, key, bytes);
	JsonbValue value;

	if (parsed != NULL)
		return parsed;
	parsed = arena_array(reader->arena, Parsed, 1);
	parsed->values = arena_array(reader->arena, AttributeValue, reader->attributes->count);
	parsed->equal = arena_array(reader->arena, int32, reader->match->equal.count);
	parsed->kind = -1;

	for (int i = 0; i < reader->attributes->count; i++)
	{
		const Attribute *attribute = &reader->attributes->items[i];

		parsed->values[i] = object != NULL && json_member(object, attribute->name, &value)
								? parse_value(reader, attribute, &value)
								: (AttributeValue){.count = VALUE_MISSING};
	}
	for (int i = 0; i < reader->match->equal.count; i++)
		parsed->equal[i] = object != NULL && json_member(object, reader->equal[i], &value)
							   ? label_of(reader, &value)
							   : NO_LABEL;
	return reader->strict ? parsed : memo_keep(&reader->objects, key, bytes, parsed);
}

static Parsed *
parse_player(AttributeReader *reader, const Attributes *given, int player)
{
	JsonbValue own = {.type = jbvNull};

	if (given->by_player != NULL)
		getKeyJsonValueFromContainer(&given->by_player->root, VARDATA_ANY(given->players[player]),
									 VARSIZE_ANY_EXHDR(given->players[player]), &own);
	return parse_object(reader, &own);
}

/* Count is one more than the attributes for a party that disagrees, which makes it a kind apart. */
static int
kind_of(AttributeReader *reader, const int32 *labels, int count)
{
	int known = interned_count(reader->kinds);
	int kind = intern(reader->kinds, (const char *) labels, count * (int) sizeof(int32));

	if (kind < known)
		return kind;
	if ((kind & (kind - 1)) == 0)
		reader->kind_keys =
			arena_grow(reader->arena, reader->kind_keys, (2 * (size_t) kind + 1) * sizeof(uint32));

	uint32 key = 0;

	for (int i = 0; i < reader->match->equal.count; i++)
	{
		const text *spelling =
			labels[i] != NO_LABEL ? interned_text(reader->labels, labels[i]) : NULL;

		key = hash_combine(key, spelling == NULL
									? 0
									: hash_bytes((const unsigned char *) VARDATA(spelling),
												 VARSIZE(spelling) - VARHDRSZ));
	}
	reader->kind_keys[kind] = key;
	return kind;
}

static const AttributeValue *
merge_players(AttributeReader *reader, const Attributes *given, const Parsed *shared, int *kind)
{
	int count = reader->attributes->count;
	int equal_count = reader->match->equal.count;
	AttributeValue *values =
		arena_array(reader->arena, AttributeValue, (size_t) count * given->size);
	int32 equal[MAX_RULE_ITEMS + 1];
	bool agree = true;

	for (int player = 0; player < given->size; player++)
	{
		const Parsed *own = parse_player(reader, given, player);

		for (int i = 0; i < count; i++)
			values[player * count + i] =
				own->values[i].count != VALUE_MISSING ? own->values[i] : shared->values[i];
		for (int i = 0; i < equal_count; i++)
		{
			int32 label = own->equal[i] != NO_LABEL ? own->equal[i] : shared->equal[i];

			agree &= player == 0 || label == equal[i];
			if (!agree && reader->strict)
				invalid_input("the players of a party must all have the same \"%s\"",
							  reader->equal[i]);
			equal[i] = label;
		}
	}
	equal[equal_count] = interned_count(reader->kinds);
	*kind = kind_of(reader, equal, equal_count + !agree);
	return values;
}

static uint32
role_key(const AttributeReader *reader, const AttributeValue *values, int size)
{
	int count = reader->attributes->count;
	uint32 key = 0;

	for (int i = 0; reader->match->roles.count > 0 && i < count * size; i++)
		if (values[i].count == VALUE_CHOICES)
			key += murmurhash32(values[i].choices);
	return key;
}

const AttributeValue *
read_attributes(AttributeReader *reader, const Attributes *given, Ticket *ticket)
{
	JsonbValue root = given->shared != NULL ? json_root(given->shared) : (JsonbValue){jbvNull};
	Parsed *shared = parse_object(reader, &root);
	const AttributeValue *values = shared->values;

	if (given->size > 1 || given->by_player != NULL)
		values = merge_players(reader, given, shared, &ticket->kind);
	else
	{
		if (shared->kind < 0)
			shared->kind = kind_of(reader, shared->equal, reader->match->equal.count);
		ticket->kind = shared->kind;
	}
	ticket->kind_key = reader->kind_keys[ticket->kind];
	ticket->role_key = role_key(reader, values, given->size);
	return reader->attributes->count > 0 ? values : NULL;
}

Jsonb *
write_choices(AttributeReader *reader, int kind, const int32 *choices)
{
	const AttributeRule *overlap = reader->match->overlap.items;
	int equal_count = reader->match->equal.count;
	int count = equal_count + (choices != NULL ? reader->match->overlap.count : 0);
	int32 labels[2 * MAX_RULE_ITEMS];

	if (count == 0)
		return NULL;
	memcpy(labels, VARDATA(interned_text(reader->kinds, kind)), equal_count * sizeof(int32));
	for (int i = equal_count; i < count; i++)
		labels[i] = choices[i - equal_count];

	Jsonb *document = memo_find(&reader->choices, labels, count * sizeof(int32));
	JsonbParseState *state = NULL;

	if (document != NULL)
		return document;
	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	for (int i = 0; i < count; i++)
		if (labels[i] != NO_LABEL)
			json_push_member(
				&state, i < equal_count ? reader->equal[i] : overlap[i - equal_count].attribute,
				value_of_label(reader, labels[i]));
	document = JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL));
	return memo_keep(&reader->choices, labels, count * sizeof(int32),
					 arena_copy(reader->arena, document, VARSIZE(document)));
}

const int32 *
read_choices(AttributeReader *reader, Jsonb *attributes)
{
	const AttributeRule *overlap = reader->match->overlap.items;
	int32 *choices = arena_array(reader->arena, int32, reader->match->overlap.count);
	JsonbValue value;

	for (int i = 0; i < reader->match->overlap.count; i++)
		choices[i] =
			attributes != NULL && json_member(&attributes->root, overlap[i].attribute, &value)
				? label_of(reader, &value)
				: NO_LABEL;
	return choices;
}

void
check_attributes(const QueueSettings *settings, Request *request)
{
	static const double no_skills[MAX_MATCH_PLAYERS];

	if (request->player_attributes == NULL &&
		(request->attributes == NULL ||
		 settings->attributes.count + settings->match.equal.count == 0))
		return;

	Arena arena = {AllocSetContextCreate(CurrentMemoryContext, "matchmake attributes",
										 ALLOCSET_DEFAULT_SIZES)};
	MemoryContext caller = MemoryContextSwitchTo(arena.context);
	AttributeReader *reader = attribute_reader(settings, &arena);

	if (reader != NULL)
	{
		Attributes given = {request->size, request->attributes, request->player_attributes,
							request->players};
		TicketDetails details = {0};
		Ticket ticket = {
			.size = request->size, .skills = no_skills, .home = NO_REGION, .details = &details};
		Reason reason;

		reader->strict = true;
		details.values = read_attributes(reader, &given, &ticket);
		request->kind_key = ticket.kind_key;
		request->role_key = ticket.role_key;
		if (ticket_conflicts(backend_host, &settings->match, settings->timeout,
							 &(Pool){&ticket, 1, .beta = 1, .label_count = label_count(reader)},
							 &reason))
			invalid_input("%s", reason.text);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(arena.context);
}
