/*
 * state.c
 *		A queue's tuner, with what the server keeps beside it, in memory and in storage.
 *
 * The image is a ledger, then the names of the regions, then the tuner's parts, each padded to a
 * whole word. A tuner can always be learned again, so one that cannot be read is no error.
 */
#include "pg/tune/state.h"

#include "common/hashfn.h"

#include "core/bounds.h"
#include "pg/backend.h"
#include "pg/ladder/definition.h"
#include "pg/tune/image.h"

#define LEDGER_VERSION 1
#define SIGHT_SLOTS 1024

#define padded(bytes) TYPEALIGN(sizeof(uint64), bytes)

struct Ledger
{
	uint32 version;
	int32 ladder_id;
	Passes passes;
	uint32 region_count;
	uint32 name_bytes; /* each name ends with a zero */
	uint32 part_bytes[TUNER_PARTS];

	/*
	 * The highest ticket id seen with each remainder. One highest id would hide every ticket that
	 * commits late; this hides only one that is overtaken by a thousand others.
	 */
	int64 sighted[SIGHT_SLOTS];
};

static const char *
names_of(const Ledger *ledger)
{
	return (const char *) (ledger + 1);
}

/* For TUNER_PARTS, the size of the image. */
static size_t
part_offset(const Ledger *ledger, int part)
{
	size_t offset = padded(sizeof(Ledger) + ledger->name_bytes);

	for (int i = 0; i < part; i++)
		offset += padded(ledger->part_bytes[i]);
	return offset;
}

static bool
has_its_names(const Ledger *ledger)
{
	uint32 count = 0;

	for (uint32 i = 0; i < ledger->name_bytes; i++)
		count += names_of(ledger)[i] == '\0';
	return count == ledger->region_count && count <= MAX_REGIONS;
}

static const Ledger *
ledger_of(Image image, const Queue *queue)
{
	const Ledger *ledger = image.data;

	if (image.bytes < sizeof(Ledger) || ledger->version != LEDGER_VERSION ||
		ledger->ladder_id != queue->ladder_id || part_offset(ledger, TUNER_PARTS) != image.bytes ||
		!has_its_names(ledger))
		return NULL;
	return ledger;
}

TunerSettings
tuner_settings(const QueueSettings *settings, int32 ladder_id)
{
	const Jsonb *document = settings->document;
	const Ladder *ladder = ladder_by_id(ladder_id);

	return (TunerSettings){
		.match = &settings->match,
		.policy = settings->policy,
		.mode = settings->tuning,
		.timeout = settings->timeout,
		.beta = ladder_beta(ladder),
		.new_skill = ladder->model.mu,
		.revision = hash_bytes((const unsigned char *) document, (int) VARSIZE(document)),
	};
}

static bool
load_parts(Tuner *tuner, const Ledger *ledger)
{
	for (int part = 0; part < TUNER_PARTS; part++)
		if (!tuner_load(tuner, part, (const char *) ledger + part_offset(ledger, part),
						ledger->part_bytes[part]))
			return false;
	return true;
}

QueueTuner *
load_tuner(const Queue *queue, TimestampTz now)
{
	QueueTuner *state = palloc(sizeof(QueueTuner));
	TunerSettings settings = tuner_settings(queue->settings, queue->ladder_id);
	Image image = image_read(queue->id);
	const Ledger *stored = ledger_of(image, queue);

	*state = (QueueTuner){.queue = queue,
						  .now = now,
						  .settings = settings,
						  .tuner = tuner_create(backend_host, &settings),
						  .regions = interner_create(),
						  .damaged = image.damaged,
						  .ledger = palloc(sizeof(Ledger))};
	if (stored != NULL && load_parts(state->tuner, stored))
	{
		*state->ledger = *stored;
		state->passes = stored->passes;

		const char *name = names_of(stored);

		for (uint32 i = 0; i < stored->region_count; i++, name += strlen(name) + 1)
			intern(state->regions, name, (int) strlen(name));
		state->known_regions = interned_count(state->regions);
		return state;
	}

	/* Some of the parts may have been loaded. */
	if (stored != NULL)
		state->tuner = tuner_create(backend_host, &settings);
	state->damaged |= stored != NULL;
	*state->ledger = (Ledger){LEDGER_VERSION, queue->ladder_id};
	state->passes = (Passes){DT_NOBEGIN, DT_NOBEGIN, DT_NOBEGIN, DT_NOEND};
	return state;
}

void
save_tuner(QueueTuner *state)
{
	Ledger *ledger = state->ledger;
	const void *parts[TUNER_PARTS];

	if (state->passes.first_at == DT_NOBEGIN)
		state->passes.first_at = state->now;
	state->passes.last_at = state->now;
	ledger->passes = state->passes;
	ledger->region_count = Min(interned_count(state->regions), MAX_REGIONS);
	ledger->name_bytes = 0;
	for (int i = 0; i < (int) ledger->region_count; i++)
		ledger->name_bytes += VARSIZE_ANY_EXHDR(interned_text(state->regions, i)) + 1;
	for (int part = 0; part < TUNER_PARTS; part++)
	{
		size_t size;

		parts[part] = tuner_save(state->tuner, part, &size);
		ledger->part_bytes[part] = size;
	}

	size_t bytes = part_offset(ledger, TUNER_PARTS);
	char *image = memcpy(palloc0(bytes), ledger, sizeof(Ledger));
	char *next = image + sizeof(Ledger);

	for (int i = 0; i < (int) ledger->region_count; i++)
	{
		const text *name = interned_text(state->regions, i);

		memcpy(next, VARDATA_ANY(name), VARSIZE_ANY_EXHDR(name));
		next += VARSIZE_ANY_EXHDR(name) + 1;
	}
	for (int part = 0; part < TUNER_PARTS; part++)
		memcpy(image + part_offset(ledger, part), parts[part], ledger->part_bytes[part]);
	image_write(state->queue->id, image, bytes);
}

bool
is_first_sight(QueueTuner *state, int64 ticket_id)
{
	int64 *highest = &state->ledger->sighted[(uint64) ticket_id % SIGHT_SLOTS];

	if (ticket_id <= *highest)
		return false;
	*highest = ticket_id;
	return true;
}

text *
tuner_region_name(const QueueTuner *state, int region)
{
	return region == NO_REGION ? NULL : interned_text(state->regions, region);
}

StoredForecast
load_forecast(const Queue *queue)
{
	/* What is driven by hand must not depend on how fast it runs. */
	Image image = clock_is_set() ? image_read(queue->id) : image_read_recent(queue->id);
	const Ledger *ledger = ledger_of(image, queue);

	if (ledger == NULL)
		return (StoredForecast){0};
	return (StoredForecast){(const char *) ledger + part_offset(ledger, TUNER_FORECAST),
							ledger->part_bytes[TUNER_FORECAST], ledger};
}

int
forecast_region(const StoredForecast *forecast, const text *name)
{
	if (name == NULL || forecast->ledger == NULL)
		return NO_REGION;

	const char *known = names_of(forecast->ledger);
	size_t bytes = VARSIZE_ANY_EXHDR(name);

	for (int region = 0; region < (int) forecast->ledger->region_count; region++)
	{
		size_t known_bytes = strlen(known);

		if (known_bytes == bytes && memcmp(known, VARDATA_ANY(name), bytes) == 0)
			return region;
		known += known_bytes + 1;
	}
	return MAX_REGIONS;
}

int
forecast_region_count(const StoredForecast *forecast)
{
	return forecast->ledger != NULL ? (int) forecast->ledger->region_count : 0;
}
