/*
 * intern.c
 *		Numbers byte strings densely.
 */
#include "pg/intern.h"

#include "common/hashfn.h"
#include "utils/builtins.h"

/* The key that stands for the string which is being looked for. */
#define SOUGHT (-1)

/* It holds no pointer, so that a table of very many strings stays in the cache. */
typedef struct InternEntry
{
	uint32 hash;
	int number : 31;
	uint32 status : 1;
} InternEntry;

struct Interner
{
	struct strings_hash *numbers;
	text **strings;
	int count;
	int capacity;
	const char *sought;
	int sought_length;
};

static inline uint32
hash_sought(const Interner *interner)
{
	return hash_bytes((const unsigned char *) interner->sought, interner->sought_length);
}

static inline bool
is_sought(const Interner *interner, int number)
{
	const text *string = interner->strings[number];

	return (int) VARSIZE(string) - VARHDRSZ == interner->sought_length &&
		   memcmp(VARDATA(string), interner->sought, interner->sought_length) == 0;
}

#define SH_PREFIX strings
#define SH_ELEMENT_TYPE InternEntry
#define SH_KEY_TYPE int
#define SH_KEY number
#define SH_HASH_KEY(table, key) hash_sought((table)->private_data)
#define SH_EQUAL(table, stored, key) is_sought((table)->private_data, stored)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) (entry)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

Interner *
interner_create(void)
{
	Interner *interner = palloc0(sizeof(Interner));

	interner->capacity = 8;
	interner->numbers = strings_create(CurrentMemoryContext, interner->capacity, interner);
	interner->strings = palloc(interner->capacity * sizeof(text *));
	return interner;
}

static inline strings_hash *
seek(const Interner *interner, const char *bytes, int length)
{
	Interner *seeker = interner->numbers->private_data;

	seeker->sought = bytes;
	seeker->sought_length = length;
	return interner->numbers;
}

int
intern(Interner *interner, const char *bytes, int length)
{
	bool found;
	InternEntry *entry = strings_insert(seek(interner, bytes, length), SOUGHT, &found);

	if (found)
		return entry->number;

	if (interner->count == interner->capacity)
	{
		interner->capacity *= 2;
		interner->strings = repalloc_huge(interner->strings, interner->capacity * sizeof(text *));
	}

	MemoryContext caller = MemoryContextSwitchTo(interner->numbers->ctx);
	text *copy = cstring_to_text_with_len(bytes, length);

	MemoryContextSwitchTo(caller);
	interner->strings[interner->count] = copy;
	entry->number = interner->count++;
	return entry->number;
}

int
intern_find(const Interner *interner, const char *bytes, int length)
{
	InternEntry *entry = strings_lookup(seek(interner, bytes, length), SOUGHT);

	return entry != NULL ? entry->number : -1;
}

int
interned_count(const Interner *interner)
{
	return interner->count;
}

text *
interned_text(const Interner *interner, int number)
{
	return interner->strings[number];
}
