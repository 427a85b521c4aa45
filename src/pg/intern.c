/*
 * intern.c
 *		Numbers byte strings densely.
 */
#include "pg/intern.h"

#include "common/hashfn.h"
#include "utils/builtins.h"

typedef struct Bytes
{
	const char *data;
	int length;
} Bytes;

typedef struct InternEntry
{
	Bytes key;
	uint32 hash;
	int number : 31;
	uint32 status : 1;
} InternEntry;

#define SH_PREFIX strings
#define SH_ELEMENT_TYPE InternEntry
#define SH_KEY_TYPE Bytes
#define SH_KEY key
#define SH_HASH_KEY(table, key) hash_bytes((const unsigned char *) (key).data, (key).length)
#define SH_EQUAL(table, a, b)                                                                      \
	((a).length == (b).length && memcmp((a).data, (b).data, (a).length) == 0)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) (entry)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct Interner
{
	strings_hash *numbers;
	text **strings;
	int count;
	int capacity;
};

Interner *
interner_create(void)
{
	Interner *interner = palloc0(sizeof(Interner));

	interner->capacity = 8;
	interner->numbers = strings_create(CurrentMemoryContext, interner->capacity, NULL);
	interner->strings = palloc(interner->capacity * sizeof(text *));
	return interner;
}

int
intern(Interner *interner, const char *bytes, int length)
{
	bool found;
	InternEntry *entry = strings_insert(interner->numbers, (Bytes){bytes, length}, &found);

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
	entry->key.data = VARDATA(copy);
	entry->number = interner->count++;
	return entry->number;
}

int
intern_find(const Interner *interner, const char *bytes, int length)
{
	InternEntry *entry = strings_lookup(interner->numbers, (Bytes){bytes, length});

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
