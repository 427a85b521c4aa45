/*
 * intern.h
 *		Numbers byte strings densely, so that the mathematics can work with integers.
 */
#ifndef MATCHMAKE_INTERN_H
#define MATCHMAKE_INTERN_H

#include "postgres.h"

typedef struct Interner Interner;

/* It lives, and keeps its copies of the strings, in the current memory context. */
extern Interner *interner_create(void);

/* The string's number. Numbers count from 0 in order of first sight. */
extern int intern(Interner *interner, const char *bytes, int length);

/* As intern, but -1 for a string not seen before. */
extern int intern_find(const Interner *interner, const char *bytes, int length);

extern int interned_count(const Interner *interner);
extern text *interned_text(const Interner *interner, int number);

static inline int
intern_text(Interner *interner, const text *string)
{
	return intern(interner, VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string));
}

#endif
