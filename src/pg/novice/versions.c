/*
 * versions.c
 *		A ladder's stored novice models, and which of them is active.
 */
#include "pg/novice/versions.h"

#include "access/sysattr.h"
#include "access/xact.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/resowner.h"
#include "utils/timestamp.h"

#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/store.h"

#define SERVING_BATCH 16

enum
{
	MODEL_LADDER_ID,
	MODEL_VERSION,
	MODEL_TRAINED_AT,
	MODEL_ACTIVATED_AT,
	MODEL_HOLDOUT_FROM,
	MODEL_FORM,
	MODEL_ARCHITECTURE,
	MODEL_PARAMETERS,
	MODEL_STEPS,
	MODEL_MATCHES,
	MODEL_LOG_LOSS,
	MODEL_LADDER_LOG_LOSS,
	MODEL_SETTINGS,
	MODEL_BYTES,
	MODEL_COLUMNS
};

static StoreKey
version_key(const Ladder *ladder, int32 version)
{
	return STORE_KEY("novice_model_pkey", Int32GetDatum(ladder->id), Int32GetDatum(version));
}

/*
 * Writing
 */

static int32
latest_version(Store *store, const Ladder *ladder)
{
	StoreScan *scan = store_scan(store, STORE_KEY("novice_model_pkey", Int32GetDatum(ladder->id)));
	int32 version = 0;

	for (Row *row; (row = store_next(scan)) != NULL;)
		version = DatumGetInt32(row_get(row, MODEL_VERSION));
	store_end_scan(scan);
	return version;
}

static bytea *
estimator_bytes(const Estimator *estimator)
{
	size_t size = VARHDRSZ + estimator_write(estimator, NULL);
	bytea *bytes = palloc(size);

	SET_VARSIZE(bytes, size);
	estimator_write(estimator, VARDATA(bytes));
	return bytes;
}

static Row *
model_row(Store *store, const Ladder *ladder, const NoviceModel *model)
{
	const EstimatorDesign *design = &model->estimator->design;
	const Score *score = &model->score;
	Row *row = store_new_row(store);

	row_set(row, MODEL_LADDER_ID, Int32GetDatum(ladder->id));
	row_set(row, MODEL_VERSION, Int32GetDatum(model->version));
	row_set(row, MODEL_TRAINED_AT, TimestampTzGetDatum(clock_now()));
	row_set(row, MODEL_HOLDOUT_FROM, TimestampTzGetDatum(model->holdout_from));
	row_set_pointer(row, MODEL_FORM, cstring_to_text(form_names[design->form]));
	row_set_pointer(row, MODEL_ARCHITECTURE,
					cstring_to_text(architecture_names[design->shape.architecture]));
	row_set(row, MODEL_PARAMETERS,
			Int32GetDatum((int32) network_parameters(model->estimator->network)));
	row_set(row, MODEL_STEPS, Int32GetDatum(model->steps));
	row_set(row, MODEL_MATCHES, Int64GetDatum(score->contests));
	for (int source = SOURCE_ESTIMATE; source <= SOURCE_LADDER && score->contests > 0; source++)
		row_set(row, MODEL_LOG_LOSS + source,
				Float8GetDatum(score->verdicts[source].log_loss / (double) score->contests));
	row_set_pointer(row, MODEL_SETTINGS, model->settings);
	row_set_pointer(row, MODEL_BYTES, estimator_bytes(model->estimator));
	return row;
}

void
store_novice_model(const Ladder *ladder, NoviceModel *model)
{
	Store *store = store_open("novice_model", STORE_WRITE);

	do
		model->version = latest_version(store, ladder) + 1;
	while (!store_insert_if_absent(store, model_row(store, ladder, model)));
	store_close(store);
}

/*
 * Reading
 */

static Estimator *
parse_estimator(Datum stored, const char **fault)
{
	bytea *bytes = DatumGetByteaPCopy(stored);
	Estimator *estimator =
		estimator_read(backend_host, VARDATA(bytes), VARSIZE(bytes) - VARHDRSZ, fault);

	pfree(bytes);
	return estimator;
}

/* Raises an error unless the row holds a model for the ladder. */
static Estimator *
read_estimator(const Ladder *ladder, int32 version, const Row *row)
{
	const char *fault = "Its row is missing.";
	Estimator *estimator = NULL;

	if (row != NULL && !row_is_null(row, MODEL_BYTES))
		estimator = parse_estimator(row_get(row, MODEL_BYTES), &fault);
	if (estimator == NULL)
		ereport(ERROR,
				(errcode(ERRCODE_DATA_CORRUPTED),
				 errmsg("novice model %d of ladder \"%s\" is damaged", version, ladder->name),
				 errdetail("%s", fault), errhint("Activate another version, or train a new one.")));
	if (strcmp(estimator->design.rating_model, model_name(&ladder->model)) != 0)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("novice model %d of ladder \"%s\" was trained on %s, not on %s", version,
						ladder->name, estimator->design.rating_model, model_name(&ladder->model))));
	return estimator;
}

static Row *
find_version(Store *store, const Ladder *ladder, int32 version)
{
	Row *row = store_find(store, version_key(ladder, version));

	if (row == NULL)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT),
						errmsg("ladder \"%s\" has no novice model %d", ladder->name, version)));
	return row;
}

NoviceModel *
novice_model_arg(const Ladder *ladder, FunctionCallInfo fcinfo, int position)
{
	if (PG_ARGISNULL(position) && ladder->novice_model == 0)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("ladder \"%s\" has no active novice model", ladder->name),
						errhint("Name a version from matchmake.novice_models.")));

	NoviceModel *model = palloc0(sizeof(NoviceModel));
	Store *store = store_open("novice_model", STORE_READ);

	model->version = PG_ARGISNULL(position) ? ladder->novice_model : PG_GETARG_INT32(position);

	Row *row = find_version(store, ladder, model->version);

	model->holdout_from = DatumGetTimestampTz(row_get(row, MODEL_HOLDOUT_FROM));
	model->estimator = read_estimator(ladder, model->version, row);
	store_close(store);
	return model;
}

/* Like a function's cached plan, an entry is valid for as long as it names the row's version. */
typedef struct CachedModel
{
	int32 ladder_id;
	TransactionId row_xmin;
	ItemPointerData row_id;
	MemoryContext context;
	ActiveModel model; /* with no estimator if that is unusable */
} CachedModel;

static CachedModel *
cache_entry(int32 ladder_id)
{
	static HTAB *cache;
	bool found;

	if (cache == NULL)
		cache = hash_create("matchmake novice models", 8,
							&(HASHCTL){.keysize = sizeof(int32), .entrysize = sizeof(CachedModel)},
							HASH_ELEM | HASH_BLOBS);

	CachedModel *entry = hash_search(cache, &ladder_id, HASH_ENTER, &found);

	if (!found)
		*entry = (CachedModel){ladder_id};
	return entry;
}

/* Reading the bytes can fail too, if their pages are damaged, and that must not lose a result. */
static void
load_into(CachedModel *entry, const Ladder *ladder, const Row *row)
{
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;

	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		MemoryContextSwitchTo(entry->context);

		Estimator *estimator = read_estimator(ladder, ladder->novice_model, row);

		entry->model.pass = pass_create(backend_host, estimator->network, SERVING_BATCH, false);
		entry->model.estimator = estimator;
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(caller);

		ErrorData *error = CopyErrorData();

		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
		if (error->sqlerrcode == ERRCODE_QUERY_CANCELED)
			ReThrowError(error);
		error->elevel = WARNING;
		ThrowErrorData(error);
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	CurrentResourceOwner = owner;
}

const ActiveModel *
active_novice_model(const Ladder *ladder)
{
	if (ladder->novice_model == 0)
		return NULL;

	Store *store = store_open("novice_model", STORE_READ);
	Row *row = store_find(store, version_key(ladder, ladder->novice_model));
	CachedModel *entry = cache_entry(ladder->id);
	CachedModel wanted = {ladder->id, .model.version = ladder->novice_model};
	bool is_null;

	if (row != NULL)
	{
		wanted.row_xmin =
			DatumGetTransactionId(slot_getsysattr(row, MinTransactionIdAttributeNumber, &is_null));
		wanted.row_id = row->tts_tid;
	}
	if (entry->model.version != wanted.model.version || entry->row_xmin != wanted.row_xmin ||
		memcmp(&entry->row_id, &wanted.row_id, sizeof(ItemPointerData)) != 0)
	{
		wanted.context = AllocSetContextCreate(CurrentMemoryContext, "matchmake novice model",
											   ALLOCSET_DEFAULT_SIZES);
		load_into(&wanted, ladder, row);
		MemoryContextSetParent(wanted.context, TopMemoryContext);
		if (entry->context != NULL)
			MemoryContextDelete(entry->context);
		*entry = wanted;
	}
	store_close(store);
	return entry->model.estimator != NULL ? &entry->model : NULL;
}

double
active_debut_shift(const Ladder *ladder)
{
	const ActiveModel *model = active_novice_model(ladder);

	return model != NULL ? debut_shift(model->estimator, &ladder->model) : 0;
}

/*
 * Choosing
 */

void
note_activation(const Ladder *ladder, int32 version)
{
	Store *store = store_open("novice_model", STORE_WRITE);
	Row *stored = store_find_for_update(store, version_key(ladder, version));
	Row *row = store_copy_row(store, stored, MODEL_COLUMNS);

	row_set(row, MODEL_ACTIVATED_AT, TimestampTzGetDatum(clock_now()));
	store_update(store, &stored->tts_tid, row);
	store_close(store);
}

PG_FUNCTION_INFO_V1(matchmake_drop_novice_model);
Datum
matchmake_drop_novice_model(PG_FUNCTION_ARGS)
{
	int32 version = DatumGetInt32(required_arg(fcinfo, 1, "version"));
	const Ladder *ladder = ladder_lock(ladder_arg(fcinfo, 0), ExclusiveLock);
	Store *store = store_open("novice_model", STORE_WRITE);
	Row *row = find_version(store, ladder, version);

	if (version == ladder->novice_model)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_IN_USE),
						errmsg("novice model %d of ladder \"%s\" is active", version, ladder->name),
						errhint("Activate another version, or none, first.")));
	store_delete(store, &row->tts_tid);
	store_close(store);
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(matchmake_novice_model_damage);
Datum
matchmake_novice_model_damage(PG_FUNCTION_ARGS)
{
	const char *fault;

	if (parse_estimator(PG_GETARG_DATUM(0), &fault) != NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(fault));
}
