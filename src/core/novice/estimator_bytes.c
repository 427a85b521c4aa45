/*
 * estimator_bytes.c
 *		An estimator as bytes: a version, a CRC-32C of the rest, the design, and the numbers.
 *
 * Everything is a little-endian word of 32 bits, but for the names' own bytes. One set of functions
 * both reads and writes, so the two cannot disagree.
 */
#include "core/novice/estimator.h"

#include <math.h>

#include "port/pg_bswap.h"
#include "port/pg_crc32c.h"

#define FORMAT_VERSION 1
#define HEADER_BYTES (2 * sizeof(uint32))

/* Reads if it has a host, else writes if it has memory, else only counts. */
typedef struct Stream
{
	Host *host;
	char *memory;
	size_t size;
	size_t position;
	bool failed;
} Stream;

static void
transfer_bytes(Stream *stream, void *bytes, size_t count)
{
	if (stream->host != NULL)
	{
		stream->failed |= count > stream->size - stream->position;
		if (stream->failed)
			return;
		memcpy(bytes, stream->memory + stream->position, count);
	}
	else if (stream->memory != NULL)
		memcpy(stream->memory + stream->position, bytes, count);
	stream->position += count;
}

static void
transfer_words(Stream *stream, void *words, size_t count)
{
#ifdef WORDS_BIGENDIAN
	for (uint32 *word = words; word < (uint32 *) words + count; word++)
	{
		uint32 swapped = pg_bswap32(*word);

		transfer_bytes(stream, &swapped, sizeof(swapped));
		*word = pg_bswap32(swapped);
	}
#else
	transfer_bytes(stream, words, count * sizeof(uint32));
#endif
}

/* A count past its limit fails the stream, and reads as 0. */
static void
transfer_count(Stream *stream, int *count, int limit)
{
	transfer_words(stream, count, 1);
	stream->failed |= *count < 0 || *count > limit;
	if (stream->failed)
		*count = 0;
}

static void
transfer_name(Stream *stream, const char **name)
{
	int length = stream->host == NULL ? (int) strlen(*name) : 0;

	transfer_count(stream, &length, MAX_NAME_BYTES);
	if (stream->host != NULL)
		*name = host_array(stream->host, char, length + 1);
	transfer_bytes(stream, unconstify(char *, *name), length);
}

static void
transfer_vocabulary(Stream *stream, Vocabulary *vocabulary, int limit)
{
	transfer_count(stream, &vocabulary->count, limit);
	if (stream->host != NULL)
		vocabulary->names = host_array(stream->host, const char *, vocabulary->count);
	for (int i = 0; i < vocabulary->count; i++)
		transfer_name(stream, &vocabulary->names[i]);
}

static void
transfer_design(Stream *stream, EstimatorDesign *design)
{
	NetworkShape *shape = &design->shape;
	int *const numbers[] = {&design->form,		  &design->novice_games,  &design->label_game,
							&design->taper_games, &design->layout.slices, &shape->architecture,
							&shape->bins,		  &shape->embedding,	  &shape->width,
							&shape->layers,		  &shape->heads,		  &shape->feed_forward};

	for (size_t i = 0; i < lengthof(numbers); i++)
		transfer_count(stream, numbers[i], PG_INT16_MAX);
	transfer_name(stream, &design->rating_model);
	transfer_vocabulary(stream, &design->layout.statistics, MAX_STATISTICS);
	transfer_vocabulary(stream, &design->layout.modes, MAX_LAYOUT_MODES);
	transfer_vocabulary(stream, &design->layout.characters, MAX_CHARACTERS - 1);
}

static void
transfer_reals(Stream *stream, float *reals, size_t count)
{
	transfer_words(stream, reals, count);
	for (size_t i = 0; i < count && stream->host != NULL; i++)
		stream->failed |= !isfinite(reals[i]);
}

static void
transfer_numbers(Stream *stream, const Estimator *estimator)
{
	transfer_reals(stream, estimator->calibration, calibration_size(estimator));
	transfer_reals(stream, network_weights(estimator->network),
				   network_parameters(estimator->network));
}

static uint32
checksum(const char *bytes, size_t size)
{
	pg_crc32c crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, bytes + HEADER_BYTES, size - HEADER_BYTES);
	FIN_CRC32C(crc);
	return crc;
}

size_t
estimator_write(const Estimator *estimator, char *memory)
{
	Stream stream = {.memory = memory, .position = HEADER_BYTES};
	EstimatorDesign design = estimator->design;

	transfer_design(&stream, &design);
	transfer_numbers(&stream, estimator);
	if (memory != NULL)
		transfer_words(&(Stream){.memory = memory},
					   (uint32[]){FORMAT_VERSION, checksum(memory, stream.position)}, 2);
	return stream.position;
}

static Estimator *
refuse(const char **fault, const char *reason)
{
	*fault = reason;
	return NULL;
}

Estimator *
estimator_read(Host *host, const char *bytes, size_t size, const char **fault)
{
	Stream stream = {host, unconstify(char *, bytes), size};
	uint32 header[2] = {0};
	EstimatorDesign design = {0};

	transfer_words(&stream, header, 2);
	if (header[0] != FORMAT_VERSION)
		return refuse(fault, "It does not begin with a known version of the format.");
	if (header[1] != checksum(bytes, size))
		return refuse(fault, "Its checksum is wrong.");
	transfer_design(&stream, &design);
	design = complete_design(design);
	if (stream.failed || !design_is_valid(&design))
		return refuse(fault, "Its sizes are out of range.");

	Estimator *estimator = estimator_create(host, &design);

	transfer_numbers(&stream, estimator);
	if (stream.failed || stream.position != size)
		return refuse(fault, "Its weights are too few, too many or not finite.");
	network_prepare(estimator->network);
	return estimator;
}
