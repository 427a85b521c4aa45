/*
 * state.c
 *		The parts of a tuner as blocks of bytes: making, growing, saving and loading them.
 *
 * A part holds no pointers, so its bytes are its stored form. They are in the machine's own order;
 * on a machine of the other order the version does not match, and the tuner learns afresh.
 */
#include "core/tune/state.h"

#include "port/pg_crc32c.h"

#define STATE_VERSION 1

static const struct
{
	size_t head, row, pair;
} layouts[TUNER_PARTS] = {
	[TUNER_PULSE] = {offsetof(Pulse, rows), sizeof(Arrivals), 0},
	[TUNER_MEMORY] = {offsetof(Memory, rows), sizeof(RegionMemory), sizeof(Route)},
	[TUNER_RULES] = {offsetof(Rules, rows), sizeof(RegionRules), sizeof(float)},
	[TUNER_FORECAST] = {offsetof(Forecast, rows), sizeof(RegionForecast), 0},
};

static uint32
crc_of(const void *bytes, size_t size)
{
	pg_crc32c crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, bytes, size);
	return FIN_CRC32C(crc);
}

/* Where the pairs of one row begin; for the row after the last, the size of the part. */
static size_t
pairs_offset(TunerPart part, int rows, int row)
{
	return layouts[part].head + rows * (layouts[part].row + row * layouts[part].pair);
}

#define part_size(part, rows) pairs_offset(part, rows, rows)

/* Replaces a part by a copy of these bytes, which may be NULL or have fewer rows. */
static void
set_part(Tuner *tuner, TunerPart part, const char *bytes, int rows)
{
	PartHeader *old = tuner->parts[part];
	char *block = tuner->host->allocate(tuner->host, part_size(part, tuner->rows));

	if (bytes != NULL)
		memcpy(block, bytes, pairs_offset(part, rows, 0));
	for (int row = 0; bytes != NULL && row < rows; row++)
		memcpy(block + pairs_offset(part, tuner->rows, row), bytes + pairs_offset(part, rows, row),
			   rows * layouts[part].pair);
	tuner->parts[part] = (PartHeader *) block;
	*tuner->parts[part] = (PartHeader){STATE_VERSION, 0, part, tuner->rows};
	tuner->host->release(tuner->host, old);
}

void
grow_rows(Tuner *tuner, int rows)
{
	int before = tuner->rows;

	if (rows <= before)
		return;
	tuner->rows = rows;
	for (int part = 0; part < TUNER_PARTS; part++)
		set_part(tuner, part, (const char *) tuner->parts[part], before);

	/* A new region has had no tickets for as long as the others have been watched. */
	for (int row = Max(before, 1); row < rows; row++)
		memcpy(tuner->pulse->rows[row].seconds, tuner->pulse->rows[0].seconds,
			   sizeof(float) * RATE_WINDOWS);
}

Tuner *
tuner_create(Host *host, const TunerSettings *settings)
{
	Tuner *tuner = host_array(host, Tuner, 1);
	double key[] = {settings->policy, settings->mode, settings->timeout, settings->beta,
					settings->revision};

	tuner->host = host;
	tuner->settings = *settings;
	tuner->settings_key = crc_of(key, sizeof(key));
	grow_rows(tuner, 1);
	return tuner;
}

Tuner *
copy_tuner(const Tuner *tuner, const TunerSettings *settings)
{
	Tuner *copy = tuner_create(tuner->host, settings);

	copy->rows = tuner->rows;
	for (int part = 0; part < TUNER_PARTS; part++)
		set_part(copy, part, (const char *) tuner->parts[part], tuner->rows);
	return copy;
}

void
tuner_free(Tuner *tuner)
{
	for (int part = 0; part < TUNER_PARTS; part++)
		tuner->host->release(tuner->host, tuner->parts[part]);
	tuner->host->release(tuner->host, tuner);
}

bool
tuner_changed(const Tuner *tuner, TunerPart part)
{
	return tuner->changed[part];
}

static uint32
checksum(const void *bytes, size_t size)
{
	size_t skipped = offsetof(PartHeader, part);

	return crc_of((const char *) bytes + skipped, size - skipped);
}

const void *
tuner_save(Tuner *tuner, TunerPart part, size_t *size)
{
	PartHeader *header = tuner->parts[part];

	*size = part_size(part, tuner->rows);
	header->checksum = checksum(header, *size);
	tuner->changed[part] = false;
	return header;
}

/* Whether the header and the size are right. */
bool
is_part(const void *bytes, size_t size, TunerPart part)
{
	PartHeader header;

	if (size < sizeof(header))
		return false;
	memcpy(&header, bytes, sizeof(header));
	return header.version == STATE_VERSION && header.part == (int) part && header.rows >= 1 &&
		   header.rows <= row_of(MAX_REGIONS) && size == part_size(part, header.rows);
}

/* The checksum finds damage. This keeps what indexes an array in range even without it. */
static bool
has_sound_indexes(const void *bytes, TunerPart part, int rows)
{
	Pulse pulse;
	Rules rules;

	if (part == TUNER_RULES)
	{
		memcpy(&rules, bytes, layouts[part].head);
		return rules.policy >= 0 && rules.policy < POLICY_COUNT;
	}
	if (part != TUNER_PULSE)
		return true;
	memcpy(&pulse, bytes, layouts[part].head);
	if (pulse.note_count < 0 || pulse.note_count > MAX_NOTES)
		return false;
	for (int i = 0; i < pulse.note_count; i++)
		if (pulse.notes[i].row >= rows || pulse.notes[i].size < 1)
			return false;
	return true;
}

/* Nor may a bool be other than 0 or 1. */
static bool
has_sound_flags(const uint8 *bytes, TunerPart part, int rows)
{
	uint8 bits = 0;

	if (part == TUNER_PULSE)
		bits = bytes[offsetof(Pulse, started)];
	if (part == TUNER_MEMORY)
		bits = bytes[offsetof(Memory, sample.changed)];
	for (int row = 0; part == TUNER_RULES && row < rows; row++)
		bits |= bytes[offsetof(Rules, rows[row].solved)];
	return bits <= 1;
}

bool
tuner_load(Tuner *tuner, TunerPart part, const void *bytes, size_t size)
{
	PartHeader header;

	if (!is_part(bytes, size, part))
		return false;
	memcpy(&header, bytes, sizeof(header));
	if (header.checksum != checksum(bytes, size) || !has_sound_indexes(bytes, part, header.rows) ||
		!has_sound_flags(bytes, part, header.rows))
		return false;
	grow_rows(tuner, header.rows);
	set_part(tuner, part, bytes, header.rows);
	tuner->changed[part] = false;
	return true;
}
