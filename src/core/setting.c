/*
 * setting.c
 *		Defaults of described settings.
 */
#include "core/setting.h"

void
setting_defaults(const Setting *settings, void *target)
{
	for (const Setting *setting = settings; setting->name != NULL; setting++)
	{
		void *field = (char *) target + setting->offset;

		switch (setting->type)
		{
			case SETTING_BOOL:
				*(bool *) field = setting->fallback != 0;
				break;
			case SETTING_INT:
			case SETTING_CHOICE:
				*(int *) field = (int) setting->fallback;
				break;
			case SETTING_REAL:
				*(double *) field = setting->fallback;
				break;
			case SETTING_TEXT:
			case SETTING_JSON:
				*(const void **) field = NULL;
				break;
			case SETTING_CURVE:
				*(Curve *) field = setting->fallback_curve;
				break;
			case SETTING_REALS:
			case SETTING_TEXTS:
			case SETTING_LIST:
				*(SettingList *) field = (SettingList){0};
				break;
			case SETTING_OBJECT:
				setting_defaults(setting->members, field);
				break;
		}
	}
}
