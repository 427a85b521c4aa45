/*
 * image.h
 *		Keeps one block of bytes per queue, which changes a little at a time, in a logged table.
 */
#ifndef MATCHMAKE_IMAGE_H
#define MATCHMAKE_IMAGE_H

#include "postgres.h"

typedef struct Image
{
	size_t bytes; /* a multiple of 8; 0 if the queue has none */
	const void *data;
	bool damaged; /* what was stored could not be read, and counts as none */
} Image;

/* As last committed. Valid until the next call of any of these. */
extern Image image_read(int32 queue_id);

/* Likewise, or as this backend saw it up to a tenth of a second ago, which opens no table. */
extern Image image_read_recent(int32 queue_id);

/* These need the queue's LOCK_PASS, and image_write() must follow that queue's image_read(). */
extern void image_write(int32 queue_id, const void *data, size_t bytes);
extern void image_delete(int32 queue_id);

#endif
