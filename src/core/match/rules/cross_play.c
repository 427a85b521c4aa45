/*
 * cross_play.c
 *		Players on different platforms meet only if each consents to the other's.
 *
 * Consent is the player's own, so no queue's rule widens it. A player may give it at once, after
 * a wait, or for some platforms only. Members of one party have consented to each other.
 */
#include "core/match/rule.h"

#define CONSENT_ATTRIBUTE "cross_play"

typedef struct Platforms
{
	AttributeColumn platform;
	AttributeColumn consent;
} Platforms;

static void
reads(const MatchSettings *settings, AttributeList *attributes)
{
	if (settings->cross_play.attribute == NULL)
		return;
	want_attribute(attributes, settings->cross_play.attribute, ATTRIBUTE_LABEL);
	want_attribute(attributes, CONSENT_ATTRIBUTE, ATTRIBUTE_CONSENT);
}

static void
start(Pass *pass)
{
	const char *attribute = pass->settings->cross_play.attribute;

	if (attribute == NULL)
		return;

	Platforms *platforms = pass_array(pass, Platforms, 1);

	platforms->platform = find_column(pass, attribute, ATTRIBUTE_LABEL);
	platforms->consent = find_column(pass, CONSENT_ATTRIBUTE, ATTRIBUTE_CONSENT);
	for (int i = 0; i < pass->ticket_count && !pass->timed; i++)
		for (int player = 0; player < pass->pool->tickets[i].size; player++)
		{
			AttributeValue consent = value_of(&pass->pool->tickets[i], player, platforms->consent);

			pass->timed |= consent.count == VALUE_NUMBER && consent.number > 0;
		}
	enforce(pass, &cross_play_rule, platforms, attribute);
}

/* Players who name no platform count as being on one of their own. */
static int32
platform_of(const Platforms *platforms, const Entry *entry, int player)
{
	AttributeValue value = value_of(entry->ticket, player, platforms->platform);

	return value.count > 0 ? value.labels[0] : NO_LABEL;
}

static bool
consents(const Platforms *platforms, const Entry *entry, int player, int32 platform)
{
	AttributeValue consent = value_of(entry->ticket, player, platforms->consent);

	return consent.count == VALUE_NUMBER ? entry->wait >= consent.number
										 : has_label(consent, platform);
}

static bool
all_consent(const void *state, const Entry *a, const Entry *b, double wait)
{
	for (int i = 0; i < a->size; i++)
		for (int j = 0; j < b->size; j++)
		{
			int32 platform_a = platform_of(state, a, i);
			int32 platform_b = platform_of(state, b, j);

			if (platform_a != platform_b &&
				!(consents(state, a, i, platform_b) && consents(state, b, j, platform_a)))
				return false;
		}
	return true;
}

const Rule cross_play_rule = {
	.name = "cross_play",
	.reads = reads,
	.start = start,
	.allows_pair = all_consent,
	.objection = "the platforms differ, and not everyone consents to that",
};
